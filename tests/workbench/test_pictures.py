from io import BytesIO

import numpy as np
import pytest
import tifffile
from PIL import Image


def pixels(content):
    return np.asarray(Image.open(BytesIO(content))).astype(int)


def test_tiles_follow_deep_zoom(slide_bench, tmp_path):
    owner = slide_bench.owner
    scene = owner.call("scene", file="s.png")
    assert [scene[name] for name in ("width", "height", "mpp", "max_level", "bag")] == [320, 160, 0.5, 9, "s.png"]
    for level, col, shape in [(9, 0, (160, 256)), (9, 1, (160, 64)), (8, 0, (80, 160)), (2, 0, (2, 3)), (0, 0, (1, 1))]:
        for route in ("scene/tile", "scene/overlay"):
            assert pixels(owner.call(route, file="s.png", level=level, col=col, row=0)).shape[:2] == shape
    edge = pixels(owner.call("scene/tile", file="s.png", level=9, col=1, row=0))
    assert np.abs(edge - np.asarray(Image.open(tmp_path / "slides" / "s.png"))[:, 256:]).mean() < 12
    owner.call("scene/tile", status=404, file="s.png", level=8, col=1, row=0)


def test_an_item_is_in_the_middle_of_its_surroundings_and_a_slide_has_a_picture(slide_bench):
    item = slide_bench.owner.call("item", id="s.png:144:0")
    picture = pixels(slide_bench.owner.get(item["context"] + "&size=96").content)
    assert picture[:28].min() > 240
    assert picture[48, 48, 0] > 140 > picture[48, 80, 0]
    assert pixels(slide_bench.owner.call("picture", id="s.png", level="bag", size=64)).shape == (32, 64, 3)


@pytest.mark.parametrize("name", ["../study/project.sqlite", "other.png", "{folder}/other.png", "s.png/", ""])
def test_only_the_projects_own_images_are_served(slide_bench, tmp_path, name):
    Image.new("RGB", (32, 32)).save(tmp_path / "slides" / "other.png")
    name = name.format(folder=tmp_path / "slides")
    slide_bench.owner.call("picture", status=404, id=name)
    slide_bench.owner.call("scene/tile", status=404, file=name, level=0, col=0, row=0)


def test_a_deep_image_gets_full_contrast_and_a_lost_one_a_message(bench_of, tmp_path):
    (tmp_path / "images").mkdir()
    for name in "ab":
        tifffile.imwrite(
            tmp_path / "images" / f"{name}.tif", np.linspace(300, 4000, 1024, dtype=np.uint16).reshape(32, 32)
        )
    owner = bench_of(tmp_path / "images").owner
    assert np.ptp(pixels(owner.call("picture", id="a.tif"))) > 245
    (tmp_path / "images" / "b.tif").unlink()
    assert "b.tif" in owner.call("picture", status=400, id="b.tif")["error"]


def test_cells_have_channels_contrast_an_outline_and_their_own_shapes(bench_of, tmp_path):
    mask = np.zeros((64, 64), np.uint16)
    mask[8:16, 8:16], mask[40:48, 30:38], mask[40:48, 38:46] = 1, 2, 7
    stack = np.stack([100 * (mask > 0), 900 * (mask == 2), 50 * (mask == 7), mask]).astype(np.uint16)
    names = {"axes": "CYX", "Channel": {"Name": ["DAPI", "CD3", "CD20", "CK"]}}
    tifffile.imwrite(tmp_path / "m.ome.tif", stack, metadata=names, photometric="minisblack")
    tifffile.imwrite(tmp_path / "mask.tif", mask)
    owner = bench_of(tmp_path / "m.ome.tif", reading={"masks": tmp_path / "mask.tif"}).owner
    channels = owner.call("channels", file="m.ome.tif")["channels"]
    assert [(c["name"], c["high"], c["on"]) for c in channels[1::2]] == [("CD3", 900, True), ("CK", 7, False)]
    half = pixels(owner.call("picture", id="m.ome.tif:2", size=64, channels="1:ff0000:0:1800"))
    assert half[32, 32] == pytest.approx([128, 0, 0], abs=12)
    outlined = [pixels(owner.call("picture", id="m.ome.tif:2", channels="", outline=on)).max() for on in (False, True)]
    assert outlined == [0, 255]
    owner.call("picture", status=400, id="m.ome.tif:2", channels="4:ff0000:0:1")
    owner.call("scene/labels", {"file": "m.ome.tif", "points": [[38.5, 40.5]], "label": "a"})
    painted = pixels(owner.call("scene/overlay", file="m.ome.tif", level=6, col=0, row=0))
    np.testing.assert_array_equal(painted[..., 3] > 0, mask == 7)
