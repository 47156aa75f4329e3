import colorsys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage, stats
from skimage.color import rgb_from_hed
from skimage.filters import gabor

from fewlabels.images import haralick
from fewlabels.images.describer import Describer
from fewlabels.images.texture_bank import ORIENTATIONS, WAVELENGTHS, gabor_responses

TEXTURE = Describer(("texture",))


def named(pixels, channels=()):
    return dict(zip(TEXTURE.names(channels), TEXTURE.describe(np.atleast_3d(pixels)[None], channels)[0], strict=True))


def test_first_order_and_haralick_agree_with_their_definitions(tile):
    found, plane = named(tile(0, 40, 50)), tile(0, 40, 50).mean(2) / 255
    gradient = np.hypot(*(ndimage.sobel(plane, axis, mode="nearest") for axis in (0, 1))) / 8
    expected = {
        "mean": plane.mean(),
        "deviation": plane.std(),
        "skew": np.arcsinh(stats.skew(plane, None)),
        "kurtosis": np.arcsinh(stats.kurtosis(plane, None)),
        "p90": np.quantile(plane, 0.9, method="higher"),
        "gradient": gradient.mean(),
        "gradient_deviation": gradient.std(),
    }
    assert {name: found[f"intensity_first_order_{name}"] for name in expected} == pytest.approx(expected, abs=1e-5)
    grey = (128 + 256 / 6 * stats.zscore(plane, None)).clip(0, 255).astype(np.uint8)
    assert found["intensity_haralick_contrast"] == pytest.approx(haralick(grey[None])[0, 1], rel=1e-2)


@pytest.mark.parametrize("hue", [0, 1 / 12, 1 / 2, 2 / 3, 5 / 6, 11 / 12])
def test_hue_runs_from_magenta_with_no_jump_at_red(hue):
    colour = np.float32(colorsys.hsv_to_rgb(hue, 0.5, 0.8))
    found = named(np.tile(colour, (4, 4, 1)))
    assert found["hue_first_order_mean"] == pytest.approx((hue - 5 / 6 + 0.5) % 1 - 0.5, abs=1e-5)
    assert found["saturation_first_order_mean"] == pytest.approx(1 - colour.min() / colour.mean(), abs=1e-5)


def test_each_stain_keeps_its_own_texture():
    y, x = np.indices((96, 96))
    amounts = np.dstack([0.5 + 0.3 * np.sin(2 * np.pi * x / 6), 0.5 + 0.3 * np.sin(2 * np.pi * y / 24)])
    found = named(np.exp(-amounts @ rgb_from_hed[:2]))
    for stain, own, other in [("haematoxylin", "6px", "24px"), ("eosin", "24px", "6px")]:
        assert found[f"{stain}_gabor_{own}_strength"] ** 3 > 10 * found[f"{stain}_gabor_{other}_strength"] ** 3
        assert found[f"{stain}_gabor_{own}_direction"] > 1


def test_gabor_responses_agree_with_filtering():
    plane = np.zeros((96, 96), np.float32)
    plane[24:72, 24:72] = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(48, 48)), (0.5, 1.5))
    found = gabor_responses(plane[None])[..., 0]
    for scale in (1, 2):
        for turn in range(ORIENTATIONS):
            parts = gabor(plane, 1 / WAVELENGTHS[scale], np.pi * turn / ORIENTATIONS, n_stds=4, mode="constant")
            window = (96 * 11 / 16) ** 2  # the sum of the squares of Tukey's window
            assert found[scale, turn] == pytest.approx(np.sqrt(np.square(parts).sum() / window), rel=0.02)


def test_binary_patterns_agree_with_counting(tile):
    plane, counts = tile()[..., 0], np.zeros(10)
    ring = np.array([(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)])
    for y, x in np.ndindex(22, 30):
        bits = plane[y + 1 + ring[:, 0], x + 1 + ring[:, 1]] > plane[y + 1, x + 1]
        counts[bits.sum() if (bits != np.roll(bits, 1)).sum() <= 2 else 9] += 1
    found = named(np.dstack([plane, plane * 0]), ("a", "b"))
    assert_allclose([found[f"a_lbp{k}"] ** 2 for k in range(10)], counts / counts.sum(), rtol=1e-5)


def test_turning_and_mirroring_change_little(tile):
    upright = tile(0, 45, 45)
    values = TEXTURE.describe(np.array([upright, np.rot90(upright), upright[::-1]]))
    assert_allclose(values[1:], values[[0, 0]], rtol=0.02, atol=0.02)
