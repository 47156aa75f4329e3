import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist
from skimage.color import rgb_from_hed
from skimage.measure import regionprops

from fewlabels.images.describer import Describer
from fewlabels.images.nuclei.detection import find_nuclei
from fewlabels.images.nuclei.features import measure_nuclei


def tissue(centres, radius, strength=1.0):
    """Nuclei on blotchy stroma, with camera noise. The centres are in radii."""
    rng, side = np.random.default_rng(0), round(36 * radius)
    distances = cdist(np.indices((side, side)).reshape(2, -1).T, centres * radius).min(1).reshape(side, side)
    haematoxylin = 0.1 + gaussian_filter(0.9 * (distances < radius), radius / 8)
    eosin = 0.5 + radius * 0.4 * gaussian_filter(rng.normal(size=(side, side)), radius)
    light = 245 * np.exp(-strength * np.dstack([haematoxylin, eosin]) @ rgb_from_hed[:2])
    return (light + rng.normal(0, 2, light.shape)).clip(0, 255).astype(np.uint8)


GRID = np.indices((6, 6)).reshape(2, -1).T * 5.5 + 4 + np.random.default_rng(0).uniform(-0.7, 0.7, (36, 2))


@pytest.mark.parametrize(("radius", "strength"), [(2.5, 1), (6, 1), (14, 1), (6, 0.3), (6, 2)])
def test_any_magnification_and_strength_of_stain(radius, strength):
    centres, areas, _ = measure_nuclei(find_nuclei(tissue(GRID, radius, strength)))
    assert len(centres) == len(GRID)
    assert cdist(GRID * radius, centres).min(1).max() < 0.3 * radius
    assert np.median(areas) == pytest.approx(np.pi * radius**2, rel=0.4)


def test_touching_nuclei_are_split():
    centres = np.r_[GRID, GRID[::3] + np.array([0, 1.95])]
    found = measure_nuclei(find_nuclei(tissue(centres, 8)))[0]
    assert len(found) == len(centres)
    assert cdist(centres * 8, found).min(1).max() < 4


def test_black_specks_do_not_set_the_scale():
    pixels = tissue(GRID, 10, strength=0.4)
    for y, x in np.random.default_rng(0).integers(0, len(pixels), (40, 2)):
        pixels[y : y + 2, x : x + 2] = 0
    assert find_nuclei(pixels).max() == pytest.approx(len(GRID), abs=2)


def test_a_lone_nucleus_is_one():
    assert find_nuclei(tissue(GRID[14:15], 8)).max() == 1


def test_glass_and_stroma_have_no_nuclei():
    assert not find_nuclei(tissue(GRID, 4, strength=0)).any()
    assert not find_nuclei(tissue(np.array([[-9.0, -9.0]]), 4)).any()


def test_shapes_agree_with_scikit_image():
    y, x = np.indices((80, 80))
    labels = 7 * (np.hypot((x + y - 50) / 2.5, x - y) < 9) + 900 * (np.hypot(x - 60, y - 62) < 12)
    centres, areas, elongations = measure_nuclei(labels)
    regions = regionprops(labels)
    assert_allclose(centres, [region.centroid for region in regions])
    assert_allclose(areas, [region.area for region in regions])
    assert_allclose(elongations, [r.axis_major_length / r.axis_minor_length for r in regions], rtol=0.01)


def test_features_tell_order_from_disorder():
    describer = Describer(("nuclei",))
    scattered = GRID + np.random.default_rng(1).uniform(-1.5, 1.5, GRID.shape)
    values = describer.describe(np.array([tissue(GRID, 4), tissue(scattered, 4)]))
    found = dict(zip(describer.names(), values.T, strict=True))
    assert found["nuclei_count"][0] == 36
    assert found["nuclei_voronoi_area_mean"][0] == pytest.approx(22**2, rel=0.05)
    assert found["nuclei_tree_edge_disorder"][1] > 1.5 * found["nuclei_tree_edge_disorder"][0]
