import math
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from fewlabels.core.errors import InputError
from fewlabels.images.reading import read_image
from fewlabels.images.slides import open_scene
from fewlabels.images.slides import scene as scene_module
from fewlabels.images.slides.tiff_scene import TiffScene

LAYOUTS = {
    "plain": {},
    "big-endian": {"byteorder": ">"},
    "strips": {"rowsperstrip": 7, "compression": "lzw", "predictor": True},
    "one strip": {"rowsperstrip": 1000, "compression": "zlib"},
    "tiles": {"tile": (32, 48), "compression": "zlib", "bigtiff": True},
    "bare tiles": {"tile": (16, 16)},
}


def means(pixels, step):
    rows, columns = pixels.shape[0] // step, pixels.shape[1] // step
    return pixels[: rows * step, : columns * step].reshape(rows, step, columns, step, -1).mean((1, 3))


def write_svs(path, pixels, mpp=0.5):
    said = f"Aperio Image Library\n{pixels.shape[1]}x{pixels.shape[0]}|MPP = {mpp}"
    options = {"tile": (64, 64), "compression": "zlib", "description": said, "metadata": None}
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(pixels, **options)
        tiff.write(pixels[::4, ::4] // 2, **options)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("planar", [False, True])
def test_any_rectangle_of_a_colour_tiff_is_its_pixels_on_white(tmp_path, tile, layout, planar):
    pixels = tile(0, 100, 130)
    stored = {"data": np.moveaxis(pixels, 2, 0), "planarconfig": "separate"} if planar else {"data": pixels}
    tifffile.imwrite(tmp_path / "a.tif", photometric="rgb", **stored, **LAYOUTS[layout])
    scene, padded = open_scene(tmp_path / "a.tif"), np.pad(pixels, ((99, 199), (99, 199), (0, 0)), constant_values=255)
    assert (scene.size, scene.channels, scene.mpp) == ((130, 100), (), None)
    for x, y, width, height in np.random.default_rng(0).integers((-40, -40, 1, 1), 140, (30, 4)).tolist():
        assert np.array_equal(scene.read(x, y, width, height), padded[y + 99 :, x + 99 :][:height, :width])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_five_channels_keep_their_names_and_raw_values(tmp_path, layout):
    planes = np.random.default_rng(0).integers(300, 4000, (5, 60, 70), np.uint16)
    said = {"axes": "CYX", "Channel": {"Name": list("abcde")}, "PhysicalSizeX": 650, "PhysicalSizeXUnit": "nm"}
    tifffile.imwrite(tmp_path / "a.ome.tif", planes, metadata=said, **LAYOUTS[layout])
    scene, pixels = open_scene(tmp_path / "a.ome.tif"), np.moveaxis(planes, 0, 2)
    assert (scene.channels, scene.mpp, scene.dtype) == (tuple("abcde"), 0.65, np.uint16)
    assert np.array_equal(scene.read(5, 9, 60, 40), pixels[9:49, 5:65])
    assert np.array_equal(scene.read(5, 9, 60, 40, only=[3, 1]), pixels[9:49, 5:65, [3, 1]])
    assert np.abs(scene.read(0, 0, 70, 60, 5) - means(pixels, 5)).max() <= 0.51
    assert not scene.read(-9, -9, 9, 9).any()


@pytest.mark.parametrize("shrink", [0.4, 1.5, 2, 3.3, 8, 1000])
def test_a_smaller_view_shows_each_place_where_it_is(tmp_path, shrink):
    y, x = np.mgrid[:300, :400].astype(np.float32) + 0.5
    tifffile.imwrite(tmp_path / "a.tif", np.stack([x, y]), tile=(64, 64), photometric="minisblack")
    view = open_scene(tmp_path / "a.tif").read(41, 23, 200, 150, shrink)
    assert view.shape == (math.ceil(150 / shrink), math.ceil(200 / shrink), 2)
    if shrink < 100:
        rows, columns = np.indices(view.shape[:2]) + 0.5
        assert np.abs(view - np.dstack([41 + columns * shrink, 23 + rows * shrink])).max() < 0.15


@pytest.mark.parametrize("shrink", [128, 2**20])
def test_a_view_may_be_a_single_pixel(tmp_path, tile, shrink):
    tifffile.imwrite(tmp_path / "a.tif", pixels := tile(0, 128, 128))
    expected = pixels.mean((0, 1)) if shrink == 128 else 255
    assert np.abs(open_scene(tmp_path / "a.tif").read(0, 0, 128, 128, shrink) - expected).max() <= 1


def test_a_pyramid_is_used_and_a_label_is_not(tmp_path, tile):
    pixels = tile(0, 256, 512)
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as tiff:
        tiff.write(pixels, tile=(64, 64), subifds=1)
        tiff.write(pixels[::4, ::4] // 2, tile=(64, 64), subfiletype=1)
        tiff.write(np.zeros((16, 32, 3), np.uint8), metadata={"Name": "label"})
    scene = open_scene(tmp_path / "a.ome.tif")
    assert np.abs(scene.read(0, 0, 512, 256, 2) - means(pixels, 2)).max() <= 0.5
    assert np.abs(scene.read(0, 0, 512, 256, 16) - means(pixels[::4, ::4] // 2, 4)).max() <= 0.5


def test_an_image_with_no_pyramid_is_read_through_once(tmp_path, tile, monkeypatch):
    monkeypatch.setattr(scene_module, "_OVERVIEW_VALUES", 4 * 64 * 64)
    pixels = tile(0, 256, 256)
    tifffile.imwrite(tmp_path / "a.tif", pixels, tile=(64, 64))
    assert np.abs(open_scene(tmp_path / "a.tif").read(0, 0, 256, 256, 4) - means(pixels, 4)).max() <= 0.5
    monkeypatch.setattr(scene_module, "_OVERVIEWS", scene_module.Memory(0))
    monkeypatch.setattr(TiffScene, "_stored", None)
    assert np.abs(open_scene(tmp_path / "a.tif").read(64, 0, 64, 64, 8) - means(pixels[:64, 64:128], 8)).max() <= 1


def test_a_scanner_file_goes_through_openslide_from_many_threads(tmp_path, tile):
    pytest.importorskip("openslide")
    pixels = tile(0, 256, 320)
    write_svs(tmp_path / "a.svs", pixels, 0.25)
    scene = open_scene(tmp_path / "a.svs", slide_mpp=9)
    assert (scene.size, scene.mpp) == ((320, 256), 0.25)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda x: scene.read(x, 0, 20, 256), range(0, 320, 20)))
    assert np.array_equal(np.hstack(parts), pixels)
    assert np.array_equal(scene.read(0, 0, 320, 256, 4), pixels[::4, ::4] // 2)


def test_without_openslide_the_message_names_the_install_command(tmp_path, tile, monkeypatch):
    monkeypatch.setitem(sys.modules, "openslide", None)
    write_svs(tmp_path / "a.svs", tile(0, 64, 64))
    with pytest.raises(InputError, match=r'a\.svs needs OpenSlide.*pip install "\.\[slides\]"'):
        open_scene(tmp_path / "a.svs")
    assert open_scene((tmp_path / "a.svs").rename(tmp_path / "a.tif")).mpp == 0.5


@pytest.mark.parametrize("name", ["a.tif", "a.svs"])
def test_damage_is_cornered(tmp_path, tile, name):
    pytest.importorskip("openslide")
    pixels, path = tile(0, 256, 512), tmp_path / name
    write_svs(path, pixels) if name == "a.svs" else tifffile.imwrite(path, pixels, tile=(64, 64), compression="zlib")
    with tifffile.TiffFile(path) as tiff, path.open("r+b") as file:
        file.seek(tiff.pages[0].dataoffsets[2 * 8 + 4])
        file.write(bytes(100))
    scene = open_scene(path)
    with pytest.raises(InputError, match=f"{name} is cut off or damaged near x 256, y 128"):
        scene.read(0, 0, 512, 256)
    read, damage = scene.salvage(0, 0, 512, 256)
    pixels[128:, 256:384] = 255
    assert damage == [(256, 128, 384, 256)]
    assert np.array_equal(read, pixels)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_a_turned_image_is_upright(tmp_path, tile, name):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(tile(0, 40, 60)).save(tmp_path / name, exif=exif)
    scene = open_scene(tmp_path / name)
    assert scene.size == (40, 60)
    assert np.array_equal(scene.read(0, 0, 40, 60), ImageOps.exif_transpose(Image.open(tmp_path / name)))


@pytest.mark.parametrize("mode", ["P", "CMYK", "L", "1", "RGBA"])
def test_a_tiff_in_parts_looks_as_it_does_whole(tmp_path, tile, mode):
    image = Image.fromarray(np.dstack([tile(0, 40, 60), tile(1, 40, 60)[..., 0]]))
    (image if mode == "RGBA" else image.convert("RGB").convert(mode)).save(tmp_path / "a.tif", compression="tiff_lzw")
    assert np.array_equal(
        open_scene(tmp_path / "a.tif").read(3, 4, 50, 30), read_image(tmp_path / "a.tif").pixels[4:34, 3:53]
    )


@pytest.mark.parametrize(
    ("options", "mpp"),
    [
        ({"resolution": (40000, 40000), "resolutionunit": "centimeter"}, 0.25),
        ({"resolution": (50800, 50800), "resolutionunit": "inch"}, 0.5),
        ({"resolution": (300, 300), "resolutionunit": "inch"}, None),
        ({"resolution": (4, 4), "imagej": True, "metadata": {"unit": "micron"}}, 0.25),
    ],
)
def test_the_resolution_is_read_but_a_printer_s_is_not(tmp_path, tile, options, mpp):
    tifffile.imwrite(tmp_path / "a.tif", tile(), **options)
    assert open_scene(tmp_path / "a.tif").mpp == mpp


def test_a_stack_and_a_slide_without_its_folder_are_refused(tmp_path):
    pytest.importorskip("openslide")
    tifffile.imwrite(tmp_path / "z.tif", np.zeros((5, 8, 8), np.uint8), imagej=True, metadata={"axes": "ZYX"})
    with pytest.raises(InputError, match=r"z\.tif: it holds 5 slices"):
        open_scene(tmp_path / "z.tif")
    Image.new("RGB", (8, 8)).save(tmp_path / "a.mrxs", "JPEG")
    with pytest.raises(InputError, match="its folder 'a' is missing"):
        open_scene(tmp_path / "a.mrxs")
