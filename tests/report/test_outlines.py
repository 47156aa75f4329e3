import numpy as np
import pytest
from shapely import Polygon
from skimage.measure import find_contours

from fewlabels.report.outlines import outlines


@pytest.mark.parametrize("seed", range(20))
def test_an_outline_is_the_longest_contour_of_scikit_image(seed):
    places = np.random.default_rng(seed).integers(-1, 3, (9, 12))
    points, counts = outlines(places, 4)
    assert counts[3] == 0
    for cell, ring in enumerate(np.split(points, np.cumsum(counts))[:3]):
        contours = find_contours(np.pad(places == cell, 1), 0.5, fully_connected="high")
        longest = [contour for contour in contours if len(contour) == max(map(len, contours))]
        assert (ring[0] == ring[-1]).all()
        assert any(Polygon(ring).equals(Polygon(contour[:, ::-1] - 0.5)) for contour in longest)
