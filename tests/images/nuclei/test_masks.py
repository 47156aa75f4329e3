import numpy as np
import pytest
import tifffile
from PIL import Image

from fewlabels.core.errors import InputError
from fewlabels.images.folder import read_folder
from fewlabels.images.imaging import Imaging
from fewlabels.images.nuclei.masks import read_nuclei

Y, X = np.indices((40, 80))
PAIR_AND_OVAL = np.select(
    [np.hypot(Y - 20, X - 12) < 9, np.hypot(Y - 20, X - 27) < 9, np.hypot(Y - 20, (X - 60) / 2.5) < 6], [1, 2, 3]
).astype(np.uint8)


def dots(count):
    mask = np.zeros((24, 32), np.uint8)
    mask[10, 2 : 2 + 4 * count : 4] = 255
    return Image.fromarray(mask)


def counts(found):
    return dict(zip(found.ids, found.values[:, found.names.index("nuclei_count")], strict=True))


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("ones.png", PAIR_AND_OVAL.clip(0, 1)),
        ("bits.png", PAIR_AND_OVAL > 0),
        ("lossy.jpg", 255 * PAIR_AND_OVAL.clip(0, 1)),
        ("numbered.png", PAIR_AND_OVAL.astype("u2") * 999),
        ("floats.tif", PAIR_AND_OVAL.astype("f4")),
        ("colours.png", np.uint8([(0, 0, 0), (9, 0, 0), (0, 9, 0), (0, 0, 9)])[PAIR_AND_OVAL]),
    ],
)
def test_every_kind_of_mask_gives_the_same_nuclei(tmp_path, name, pixels):
    Image.fromarray(pixels).save(tmp_path / name)
    areas = np.bincount(read_nuclei(tmp_path / name, (40, 80)).ravel())
    assert np.sort(areas) == pytest.approx(np.sort(np.bincount(PAIR_AND_OVAL.ravel())), rel=0.07)


def test_numbered_nuclei_are_not_cut(tmp_path):
    Image.fromarray(np.uint8([0, 1, 1, 2])[PAIR_AND_OVAL]).save(tmp_path / "mask.png")
    assert read_nuclei(tmp_path / "mask.png", (40, 80)).max() == 2


@pytest.mark.parametrize(
    ("pixels", "fault"),
    [
        (PAIR_AND_OVAL[:20], "80 × 20 px, but the image is 80 × 40"),
        (np.uint8(PAIR_AND_OVAL == 0), "background is not black"),
        (np.float32(PAIR_AND_OVAL / 4), "whole numbers"),
    ],
)
def test_what_is_no_mask_is_named(tmp_path, pixels, fault):
    tifffile.imwrite(tmp_path / "a.tif", pixels)
    with pytest.raises(InputError, match=rf"its mask a\.tif cannot be used: .*{fault}"):
        read_nuclei(tmp_path / "a.tif", (40, 80))


@pytest.mark.parametrize("place", ["../masks", "masks", "."])
def test_masks_pair_by_name_wherever_they_lie(folder, place):
    masks = (folder / place).resolve()
    masks.mkdir(exist_ok=True)
    for number in range(3):
        dots(number).save(masks / f"{number}_mask.tif")
    found = read_folder(folder, Imaging(nuclei_masks=masks))
    assert counts(found) == {"0.png": 0, "1.png": 1, "2.png": 2}
    assert [note.split(". ")[0] for note in found.notes] == ["3.png is left out: it has no mask"]
    dots(6).save(masks / "1_mask.tif")  # a mended mask is measured again
    assert counts(read_folder(folder, Imaging(nuclei_masks=masks), found.recipe))["1.png"] == 6


def test_masks_that_fit_no_image_are_an_error(folder, tmp_path):
    (tmp_path / "masks").mkdir()
    dots(1).save(tmp_path / "masks/other.png")
    with pytest.raises(InputError, match=r"No mask in .* fits an image"):
        read_folder(folder, Imaging(nuclei_masks=tmp_path / "masks"))
