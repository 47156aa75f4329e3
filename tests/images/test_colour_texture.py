import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import correlate1d, gaussian_filter

from fewlabels.images import tiles
from fewlabels.images.describer import VERSION, Describer
from fewlabels.images.outline import find_objects
from fewlabels.images.picture import Picture

feature_names = Describer().names


def describe(picture):
    return Describer().describe(picture.pixels[None], picture.channels)[0]


def named(pixels, channels=()):
    return dict(zip(feature_names(channels), describe(Picture(np.atleast_3d(pixels), channels)), strict=True))


def disc(side, radius):
    return np.hypot(*(np.indices((side, side)) - side // 2)) <= radius


def test_tones_and_detail_agree_with_scipy(tile):
    found, plane = named(tile()), tile().mean(2) / 255
    assert found["brightness_median"] == pytest.approx(np.median(plane), abs=1e-3)
    for scale in ("1px", "2px", "4px"):
        smooth = plane
        for axis in (0, 1):
            smooth = correlate1d(smooth, np.array([1, 4, 6, 4, 1]) / 16, axis, mode="nearest")
        assert found[f"brightness_{scale}_detail"] ** 3 == pytest.approx(abs(plane - smooth).mean(), rel=1e-3)
        plane = smooth[::2, ::2]


def test_local_shapes_mean_what_they_say():
    y, x = np.indices((64, 64))
    stripes = named(np.uint8(128 + 100 * np.sin(x)))
    spots = named(np.uint8(220 - 200 * gaussian_filter(1.0 * ((x % 8 == 4) & (y % 8 == 4)), 1) * 6))
    assert stripes["brightness_1px_alignment"] == pytest.approx(1)
    assert stripes["brightness_1px_dark_line"] > 0.3 > 0 == stripes["brightness_1px_saddle"]
    assert stripes["brightness_1px_dark_line_tone"] < 0 < stripes["brightness_1px_light_line_tone"]
    assert spots["brightness_1px_alignment"] < 0.5
    assert spots["haematoxylin_1px_dark_spot"] > spots["haematoxylin_1px_light_spot"]
    assert spots["brightness_1px_skew"] < 0


def test_turning_an_image_changes_little(tile):
    images = [tile(seed, 65, 97) for seed in range(12)]
    upright = np.array([describe(Picture(each)) for each in images])
    turned = np.array([describe(Picture(np.rot90(each))) for each in images])
    assert np.median(abs(upright - turned) / (upright.std(0) + 1e-6)) < 0.01
    assert_allclose(upright, turned, atol=0.1)


def test_bit_depth_and_grey_stored_as_colour_do_not_matter(tile):
    assert_allclose(describe(Picture(tile().astype("u2") * 257)), describe(Picture(tile())), atol=1e-6)
    grey = tile()[..., :1]
    assert named(grey) == named(grey.repeat(3, 2))
    assert {value for name, value in named(grey).items() if "redness" in name or "yellow" in name} == {0}


def test_dim_16_bit_images_keep_their_level_and_texture(tile):
    dim = tile()[..., 0].astype("u2") * 8 + 300
    once, twice = named(dim), named(2 * dim)
    assert twice["brightness_median"] == pytest.approx(2 * once["brightness_median"])
    assert twice["haematoxylin_entropy"] == pytest.approx(once["haematoxylin_entropy"], abs=0.01)
    assert once["haematoxylin_entropy"] > 5


def test_a_cell_on_black_is_measured_without_its_background():
    cell = disc(61, 29)[..., None] * np.uint8([200, 150, 160])
    found = named(cell)
    assert found["brightness_p1"] == pytest.approx(170 / 255)
    assert found["brightness_2px_detail"] == 0
    assert np.exp(found["outline_area"]) == pytest.approx(disc(61, 29).sum())
    assert (found["outline_elongation"], found["outline_fullness"]) == pytest.approx((0, 1), abs=0.01)
    assert named(cell[:, ::2])["outline_elongation"] == pytest.approx(np.log(2), abs=0.03)
    cell[29:32, 29:32] = 0
    assert named(cell)["brightness_2px_lowest"] > 0.3


def test_fluorescence_keeps_its_background():
    assert list(find_objects(np.array([gaussian_filter(1.0 * disc(61, 22), 3), disc(61, 5), disc(61, 22)]))) == [2]


def test_each_marker_has_its_own_features():
    pixels = np.zeros((30, 30, 2), "u2")
    pixels[10:20, 10:20, 1] = 1000
    found = named(pixels, ("CD3", "CD8"))
    assert found["CD3_centre"] == found["CD3_1px_detail"] == 0
    assert found["CD8_centre"] ** 3 == pytest.approx(1000 / 65535, rel=1e-4)


def test_large_images_are_shrunk(tile, monkeypatch):
    small = tile()
    monkeypatch.setattr(tiles, "WORKING_PIXELS", 24 * 32)
    assert named(small.repeat(2, 0).repeat(2, 1)) == named(small)


def test_features_do_not_change_within_a_version():
    """Saved models rely on this. If the sums must change, so must the version."""
    pixels = (np.arange(40 * 40 * 3).reshape(40, 40, 3) ** 2 // 97 % 251).astype("u1")
    sums = [describe(Picture(pixels, channels)).sum() for channels in [(), ("a", "b", "c")]]
    assert sums == pytest.approx({1: [250.84, 210.12]}[VERSION], abs=0.1)
