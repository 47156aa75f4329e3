from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import ConvexHull, HalfspaceIntersection
from scipy.spatial.distance import cdist, pdist

from fewlabels.images.nuclei.graphs import graph_quantities, summarise


def test_a_square_lattice():
    found = graph_quantities(np.indices((5, 5)).reshape(2, -1).T * 10 + 5, (50, 50))
    assert_allclose(found["voronoi_area"], [100] * 9)
    assert_allclose(found["voronoi_perimeter"], [40] * 9)
    assert_allclose(np.sort(found["voronoi_chord"]), [10] * 36 + [200**0.5] * 18)
    assert_allclose(np.sort(found["delaunay_side"]), [10] * 40 + [200**0.5] * 16)
    assert_allclose(found["delaunay_area"], [50] * 32)
    assert_allclose(found["tree_edge"], [10] * 24)
    assert found["within_10px"].sum() == 2 * 40
    assert summarise(found["voronoi_area"]) == pytest.approx([100, 0, 1, 0])


@pytest.mark.parametrize("seed", range(3))
def test_random_centres_agree_with_brute_force(seed):
    points = np.random.default_rng(seed).uniform(0, (99, 149), (22, 2))
    found, apart = graph_quantities(points, (100, 150)), cdist(points, points)

    sides, areas = set(), []
    for corners in combinations(range(22), 3):  # a Delaunay triangle has no point within its circle
        a, *others = points[list(corners)]
        centre = a + np.linalg.solve(2 * (others - a), ((others - a) ** 2).sum(1))
        if (np.linalg.norm(points - centre, axis=1) > np.linalg.norm(a - centre) - 1e-6).all():
            sides |= set(combinations(corners, 2))
            areas.append(abs(np.linalg.det(others - a)) / 2)

    cells = []
    for k, point in enumerate(points):  # a cell is what is nearer to its point than to any other
        others = np.delete(points, k, 0)
        nearer = np.c_[others - point, (point @ point - (others**2).sum(1)) / 2]
        far_box = np.c_[[*np.eye(2), *-np.eye(2)], [-1e4] * 4]
        corners = HalfspaceIntersection(np.r_[nearer, far_box], point).intersections
        if ((corners >= -0.5) & (corners <= (99.5, 149.5))).all():
            cells.append(ConvexHull(corners))

    expected = {
        "voronoi_area": [cell.volume for cell in cells],
        "voronoi_perimeter": [cell.area for cell in cells],
        "voronoi_chord": np.concatenate([pdist(cell.points) for cell in cells]),
        "delaunay_side": [apart[side] for side in sides],
        "delaunay_area": areas,
        "tree_edge": minimum_spanning_tree(apart).data,
        **{f"within_{radius}px": (apart <= radius).sum(1) - 1 for radius in (10, 20, 30, 40, 50)},
        **{f"distance_to_neighbour{rank}": np.sort(apart)[:, rank] for rank in (3, 5, 7)},
    }
    assert list(found) == list(expected)
    for name, values in expected.items():
        assert_allclose(np.sort(found[name]), np.sort(values), err_msg=name)


TURNS = np.arange(12) * np.pi / 6


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("points", "tree", "area"),
    [
        ([], 0, 0),
        ([(5, 5)], 0, 0),
        ([(5, 5)] * 4, 0, 0),
        ([(0, 0), (3, 4)], 5, 0),
        ([(0, 0), (3, 0), (0, 4)], 7, 6),
        ([(0, 0), (6, 8), (3, 4)], 10, 0),
        ([(7, k) for k in (9, 1, 30, 4, 2)], 29, 0),
        ([(0.3 * k, 0.4 * k) for k in range(21)], 10, 0),
        ([(0, 0), (0, 9), (9, 0), (9, 9)], 27, 81),
        (20 + 10 * np.c_[np.sin(TURNS), np.cos(TURNS)], 220 * np.sin(np.pi / 12), 300),
    ],
)
def test_few_nuclei_a_line_and_a_circle(points, tree, area):
    found = graph_quantities(np.array(points, float), (30, 40))
    assert np.isfinite([summarise(values) for values in found.values()]).all()
    assert (found["tree_edge"].sum(), found["delaunay_area"].sum()) == pytest.approx((tree, area))
    assert summarise(found["voronoi_area"]) == [0, 0, 0, 0]
    assert len(points) > 7 or (found["distance_to_neighbour7"] == 50).all()
