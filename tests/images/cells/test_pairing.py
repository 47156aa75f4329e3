import pytest

from fewlabels.images.cells.pairing import pair_masks


@pytest.mark.parametrize(
    "pairs",
    [
        {"E34_imc.tiff": "E34_mask.tiff", "E3_imc.tiff": "E3_mask.tiff"},
        {"Point2203_pt1072_31606.tiff": "Point2203_labels.tiff", "Point220_pt1_3.tiff": "Point220_labels.tiff"},
        {"well 1.tif": "well 1_cp_masks.png", "well 10.tif": "well 10_cp_masks.png"},
        {"A.1.ome.tiff": "a.1.PNG", "A.2.ome.tiff": "a.2.PNG"},
        {"img001.tif": "mask001.tif", "img002.tif": "mask002.tif"},
        {"p1/roi1.tif": "p1/roi1.tif", "p2/roi1.tif": "p2/roi1.tif"},
        {"fov1/image.tif": "fov1/mask.tif", "fov2/image.tif": "fov2/mask.tif"},
        {"fov1/TIFs": "fov1_whole_cell.tiff", "fov11/TIFs": "fov11_whole_cell.tiff"},
        {"batch1/E34.tif": "E34Mask.tif", "batch2/G01.tif": "G01Mask.tif"},
        {"s1.tif": "s1_mask.tif", "s1_2.tif": "s1_2_mask.tif"},
        {"a_raw.tif": "a_raw.tif", "a_full.tif": "a_full.tif"},
        {"s1_ac_full.tiff": "s1_ac_ilastik_s2_Probabilities_mask.tiff"},
        {"fov0.tif": "fov0_feature_0.tif", "fov1.tif": "fov1_feature_0.tif"},
    ],
)
def test_names_as_people_give_them(pairs):
    assert pair_masks(list(pairs), list(pairs.values())[::-1]) == (pairs, {})


@pytest.mark.parametrize(
    ("images", "masks", "said"),
    [
        (["G01_imc.tiff"], ["E34_mask.tiff"], "no mask"),
        (["s10.tif"], ["s1_mask.tif"], "no mask"),
        (["s1b.tif"], ["s1_mask.tif"], "no mask"),
        (["s1_roi2.tif"], ["s1_mask.tif"], "no mask"),
        (["1_2.tif"], ["2_mask.tif"], "no mask"),
        (["p1/roi1.tif"], ["p2/roi1.tif"], "no mask"),
        (["a.tif"], ["a_mask.tif", "a_mask.png"], "all fit"),
        (["s1_before.tif", "s1_after.tif"], ["s1_mask.tif"], "fits each"),
        (["p1/roi1.tif", "p2/roi1.tif"], ["roi1_mask.tif"], "fits each"),
    ],
)
def test_doubt_is_never_a_pair(images, masks, said):
    pairs, faults = pair_masks(images, masks)
    assert not pairs
    assert all(said in faults[image] for image in images)


def test_the_whole_cell_comes_before_the_nucleus():
    assert pair_masks(["f1"], ["f1_nuclear.tiff", "f1_whole_cell.tiff"])[0] == {"f1": "f1_whole_cell.tiff"}


def test_a_mask_serves_one_image():
    pairs, faults = pair_masks(["s1.tif", "s1_other.tif"], ["s1_mask.tif"])
    assert (pairs, list(faults)) == ({"s1.tif": "s1_mask.tif"}, ["s1_other.tif"])
