import numpy as np
import pytest
from scipy.ndimage import binary_dilation, binary_erosion, gaussian_filter
from tifffile import imwrite

from fewlabels.images.imaging import Imaging
from fewlabels.images.slides import open_scene, read_slides
from fewlabels.images.slides.grid import neighbour_means
from fewlabels.images.slides.tissue import find_tissue

Y, X = np.indices((160, 200))
SECTION = np.hypot(Y - 80, X - 100) < 45


def grain(sigma=1.0, seed=0):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=Y.shape), sigma)
    return (noise / noise.std())[..., None]


def slide(stain=(200, 120, 180), glass=(242, 242, 242), where=SECTION):
    absorbed = np.subtract(glass, stain) * (1 + 0.3 * grain())
    noise = np.random.default_rng(1).normal(0, 0.6, (*Y.shape, 3))
    return (glass - where[..., None] * absorbed + noise).clip(0, 255).astype(np.uint8)


def is_the_section(view, markers=False):
    found = find_tissue(view, markers, 30)
    return (
        found[binary_erosion(SECTION, iterations=2)].mean() > 0.99
        and not found[~binary_dilation(SECTION, iterations=4)].any()
    )


@pytest.mark.parametrize("glass", [(255, 255, 255), (242, 242, 242), (240, 235, 240), (228, 221, 202), (212, 212, 215)])
@pytest.mark.parametrize(
    "absorbed", [(40, 120, 60), (5, 18, 8), (50, 42, 15), (70, 110, 140)], ids=["H&E", "pale", "counterstain", "DAB"]
)
def test_a_section_is_found_whatever_its_stain_and_the_light(glass, absorbed):
    assert is_the_section(slide(np.subtract(glass, absorbed), glass))


def test_deep_and_grey_images_are_alike():
    assert is_the_section(slide().astype(np.uint16) * 16)
    assert is_the_section(slide()[..., 1:2])


@pytest.mark.parametrize("ink", [(40, 140, 90), (40, 70, 190), (35, 35, 40)])
def test_pen_and_borders_are_not_tissue(ink):
    view = slide()
    view[np.abs(np.hypot(Y - 80, X - 100) - 62) < 4] = ink
    view[:, :15], view[:, -15:] = 0, 255
    assert is_the_section(view)


def test_a_long_blue_core_of_trichrome_is_no_pen_mark():
    core, view = (Y >= 5) & (Y < 25), slide()
    view[core] = slide((70, 130, 200), where=core)[core]
    assert find_tissue(view, False, 30)[core].mean() > 0.99


@pytest.mark.parametrize(
    ("channels", "dtype", "offset", "signal"), [(3, "u1", 4, 120), (1, "u1", 4, 120), (5, "u2", 300, 3000)]
)
def test_fluorescence_is_what_glows(channels, dtype, offset, signal):
    view = np.random.default_rng(0).normal(offset, signal / 300, (*Y.shape, channels))
    view[..., -1:] += SECTION[..., None] * signal * (1 + 0.3 * grain())
    assert is_the_section(view.clip(0, np.iinfo(dtype).max).astype(dtype), markers=channels > 3)


def test_an_image_that_is_all_tissue_is_not_split():
    everywhere = np.ones(Y.shape, bool)
    view = np.where(
        (X < 100)[..., None], slide((90, 40, 130), where=everywhere), slide((236, 215, 230), where=everywhere)
    )
    assert find_tissue(view, False, 30).all()
    view[:30, 50:120] = 215  # a lumen, open to the edge
    assert find_tissue(view, False, 30).all()
    markers = (np.where(X < 100, 1000, 3000)[..., None] + 100 * grain()).repeat(5, 2).astype(np.uint16)
    assert find_tissue(markers, True, 30).all()


@pytest.mark.parametrize("level", [0, 240, 255])
def test_a_blank_image_has_none(level):
    assert not find_tissue(np.full((50, 50, 3), level, np.uint8), False, 30).any()


def test_neighbour_means_agree_with_brute_force():
    rng = np.random.default_rng(0)
    rows, columns = np.nonzero(rng.random((9, 12)) < 0.5)
    values = rng.normal(size=(len(rows), 40))
    near = (np.abs(rows[:, None] - rows) <= 1) & (np.abs(columns[:, None] - columns) <= 1)
    neighbour_means(rows, columns, values, out := np.empty_like(values))
    assert np.allclose(out, [values[around].mean(0) for around in near])


@pytest.mark.parametrize("names", [["Red", "Green", "Blue"], ["a", "b", "c"]])
def test_glass_is_left_out_where_colours_are_stored_as_three_channels(tmp_path, names):
    pixels = np.full((3, 128, 256), 242, np.uint8)
    pixels[..., :64] = (
        np.random.default_rng(0).normal((200, 120, 190), 12, (128, 64, 3)).transpose(2, 0, 1).clip(0, 255)
    )
    imwrite(
        tmp_path / "a.ome.tif", pixels, photometric="minisblack", metadata={"axes": "CYX", "Channel": {"Name": names}}
    )
    tiles = read_slides(tmp_path, Imaging(tile=64))
    assert tiles.ids.tolist() == ["a.ome.tif:0:0", "a.ome.tif:0:64"]
    assert tiles.channels == (() if names[0] == "Red" else tuple(names))


def test_a_scanners_thumbnail_shows_the_same_tissue_as_its_pixels(tmp_path):
    pytest.importorskip("openslide")
    pixels = slide().repeat(8, axis=0).repeat(8, axis=1)[:1270, :1590]
    said = {"description": "Aperio Image Library\n|MPP = 0.5", "metadata": None}
    imwrite(tmp_path / "a.svs", pixels, tile=(256, 256), **said)
    imwrite(tmp_path / "a.svs", pixels[::2, ::2], append=True, **said)
    scene = open_scene(tmp_path / "a.svs")
    rough, exact = scene.glance(8)[0].astype(int), scene.read(0, 0, *scene.size, 8)
    assert rough.shape == exact.shape
    assert np.abs(rough - exact).mean() < 1
