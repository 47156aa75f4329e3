"""Graphs over the centres of nuclei (Doyle et al. 2008)."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import Delaunay, KDTree, QhullError, Voronoi

from fewlabels.core.arrays import Floats, Ints

RADII = (10, 20, 30, 40, 50)
RANKS = (3, 5, 7)
STATISTICS = ("mean", "deviation", "min_max_ratio", "disorder")


def graph_quantities(centres: Floats, shape: tuple[int, ...]) -> dict[str, Floats]:
    """Each quantity's values, one for each cell, triangle, edge or nucleus. There may be none.

    Parameters
    ----------
    centres : array of shape (n, 2)
        Rows and columns, in pixels.
    shape : (height, width)
        Of the image. A Voronoi cell counts if it lies within it, and a neighbour that is lacking is a diagonal away.
    """
    centres = np.unique(centres.reshape(-1, 2).astype(float), axis=0)
    try:
        triangles = Delaunay(centres).simplices if len(centres) > 2 else np.empty((0, 3), int)
        areas, perimeters, chords = _voronoi(centres, shape) if len(centres) > 3 else np.empty((3, 0))
    except QhullError:  # all on a line
        triangles, (areas, perimeters, chords) = np.empty((0, 3), int), np.empty((3, 0))
    first, second = _edges(triangles, centres)
    sides = np.hypot(*(centres[first] - centres[second]).T)
    corners = centres[triangles]
    quantities = {
        "voronoi_area": areas,
        "voronoi_perimeter": perimeters,
        "voronoi_chord": chords,
        "delaunay_side": sides,
        "delaunay_area": abs(_cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])) / 2,
        # The shortest spanning tree of points in a plane uses only Delaunay edges.
        "tree_edge": minimum_spanning_tree(coo_array((sides, (first, second)), (len(centres) + 1,) * 2)).data,
    }
    tree = KDTree(centres)
    for radius in RADII:
        quantities[f"within_{radius}px"] = tree.query_ball_point(centres, radius, return_length=True) - 1.0
    distances = np.minimum(tree.query(centres, [rank + 1 for rank in RANKS])[0], np.hypot(shape[0], shape[1]))
    return quantities | {f"distance_to_neighbour{rank}": distances[:, k] for k, rank in enumerate(RANKS)}


def summarise(values: Floats) -> list[float]:
    """The four `STATISTICS` of values that are not negative. With no values, or only zeros, all are 0.

    >>> summarise(np.array([1.0, 3.0]))
    [2.0, 1.0, 0.3333333333333333, 0.3333333333333333]
    """
    if not values.any():
        return [0.0] * len(STATISTICS)
    mean, deviation = float(values.mean()), float(values.std())
    return [mean, deviation, float(values.min() / values.max()), deviation / (mean + deviation)]


def _edges(triangles: Ints, centres: Floats) -> tuple[Ints, Ints]:
    """Each side once. Points on a line are joined in their order along it."""
    if not len(triangles):
        order = np.argsort(centres[:, np.ptp(centres, axis=0).argmax()]) if len(centres) else np.arange(0)
        return order[:-1], order[1:]
    ends = np.sort(triangles).astype(np.int64)
    return np.divmod(np.unique(ends[:, [0, 0, 1]] * len(centres) + ends[:, [1, 2, 2]]), len(centres))


def _voronoi(centres: Floats, shape: tuple[int, ...]) -> list[Floats]:
    """Areas, perimeters, and the distances between all pairs of a cell's corners."""
    diagram = Voronoi(centres)
    # The added last entry is for the corner at infinity, which is numbered -1.
    within = np.append(((diagram.vertices >= -0.5) & (diagram.vertices <= np.array(shape) - 0.5)).all(1), False)
    found = [[np.empty(0)] * 3]
    for sides in sorted({len(region) for region in diagram.regions} - {0, 1, 2}):
        cells = np.array([region for region in diagram.regions if len(region) == sides])
        corners = diagram.vertices[cells[within[cells].all(1)]]
        corners -= corners.mean(1, keepdims=True)
        order = np.arctan2(corners[..., 0], corners[..., 1]).argsort(1)
        corners = np.take_along_axis(corners, order[..., None], 1)
        following = np.roll(corners, 1, 1)
        first, second = np.triu_indices(sides, 1)
        areas = abs(_cross(corners, following).sum(1)) / 2
        perimeters = np.linalg.norm(corners - following, axis=2).sum(1)
        found.append([areas, perimeters, np.linalg.norm(corners[:, first] - corners[:, second], axis=2).ravel()])
    return [np.concatenate(parts) for parts in zip(*found, strict=True)]


def _cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
