import numpy as np
import pytest
from tifffile import imwrite

from fewlabels.images.cells.reading import read_cells
from fewlabels.images.imaging import Imaging
from fewlabels.images.reading import read_image
from fewlabels.images.slides import open_scene

MASK = np.pad(np.full((3, 3), 7, np.uint8), 3)
MARKERS, SAMPLES = ("CD3", "DAPI", "HLA_DR"), ("fov1", "fov10", "tumour_b")


def write(folder, form, mask, masked=SAMPLES):
    for part in ("images", "masks"):
        (folder / part).mkdir()
    for s, sample in enumerate(SAMPLES):
        for m, marker in enumerate(MARKERS):
            imwrite(folder / "images" / form.format(sample, marker), np.full(MASK.shape, 10 * s + m, np.uint16))
        if sample in masked:
            imwrite(folder / "masks" / mask.format(sample), MASK)
    return read_cells(folder / "images", Imaging(masks=folder / "masks"))


@pytest.mark.parametrize("form", ["{}_{}.tif", "{}-{}.ome.tif", "{1}_{0}.tif"])
def test_one_folder_holds_the_markers_of_several_samples(tmp_path, form):
    cells = write(tmp_path, form, "{}_mask.tif")
    assert cells.ids.tolist() == [f"{sample}:7" for sample in SAMPLES]
    assert cells.channels == MARKERS
    assert cells.values[:, :3].tolist() == [[0, 1, 2], [10, 11, 12], [20, 21, 22]]


def test_the_mask_of_a_nuclear_stain_is_its_samples(tmp_path):
    cells = write(tmp_path, "{}_{}.tif", "{}_DAPI_cp_masks.tif")
    assert cells.values[:, :3].tolist() == [[0, 1, 2], [10, 11, 12], [20, 21, 22]]


def test_samples_with_no_mask_do_not_become_markers_of_one_that_has(tmp_path):
    cells = write(tmp_path, "{}_{}.tif", "{}_mask.tif", masked=["fov10"])
    assert (cells.ids.tolist(), cells.channels) == (["fov10:7"], MARKERS)
    assert any("fov1_CD3.tif is left out: it has no mask" in note for note in cells.notes)


def test_marker_files_that_share_one_ome_description(tmp_path):
    links = "".join(
        f'<TiffData FirstC="{c}" IFD="0" PlaneCount="1"><UUID FileName="{name}.ome.tif">urn:uuid:{c}</UUID></TiffData>'
        for c, name in enumerate(MARKERS)
    )
    sizes = 'DimensionOrder="XYCZT" Type="uint16" SizeX="9" SizeY="9" SizeC="3" SizeZ="1" SizeT="1"'
    for c, name in enumerate(MARKERS):
        said = f'<?xml version="1.0"?><OME UUID="urn:uuid:{c}"><Image><Pixels {sizes}>{links}</Pixels></Image></OME>'
        imwrite(tmp_path / f"{name}.ome.tif", np.full(MASK.shape, c + 1, np.uint16), description=said, metadata=None)
    imwrite(tmp_path / "mask.tif", MASK)
    cells = read_cells(tmp_path, Imaging(masks=tmp_path))
    assert (cells.channels, cells.values[0, :3].tolist()) == (MARKERS, [1, 2, 3])


def test_an_array_that_was_saved_with_its_channels_last(tmp_path):
    pixels, mask = np.random.default_rng(0).poisson(9, (120, 9, 5)).astype(np.uint16), np.pad(MASK, ((0, 111), (0, 0)))
    imwrite(tmp_path / "a.tif", pixels)
    imwrite(tmp_path / "a_mask.tif", mask)
    cells = read_cells(tmp_path, Imaging(masks=tmp_path))
    np.testing.assert_allclose(cells.values[0, :5], pixels[mask > 0].mean(axis=0), rtol=1e-6)
    scene, picture = open_scene(tmp_path / "a.tif"), read_image(tmp_path / "a.tif")
    assert scene.channels == picture.channels == cells.channels
    np.testing.assert_array_equal([scene.read(0, 0, 9, 120), picture.pixels], [pixels, pixels])
