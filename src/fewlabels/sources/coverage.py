"""Which tiles or cells a region, a line or a point stands for."""

from itertools import product

import numpy as np
import shapely
from scipy.spatial import KDTree

from fewlabels.core.arrays import Floats, Ints, Values, chunks
from fewlabels.sources.places import Layout

_SAMPLES = (np.array(list(product(range(5), repeat=2))) + 0.5) / 5
"""Points spread over a tile. Their number is odd, so that two classes cannot tie."""

_ROUNDING = 2.0
"""Programs differ by up to a pixel each way on where a centroid is."""


def covered(layout: Layout, regions: Values, classes: Ints | None = None) -> tuple[Ints, Ints]:
    """The items that some polygons cover, as positions in the layout, and for each the polygon that decides.

    A cell is covered if its centre is, and a tile if one class has more than half of it. Where polygons overlap,
    the smallest counts, as for a focus of tumour that is drawn inside a region of stroma.

    >>> tiles = Layout("a", np.arange(3), np.arange(3), np.array([[0, 0], [10, 0], [20, 0.0]]), np.full(3, 10.0))
    >>> covered(tiles, np.array([shapely.box(0, 0, 23, 10)]))[0].tolist()
    [0, 1]
    """
    classes = np.zeros(len(regions), np.intp) if classes is None else classes
    order = np.lexsort((classes, shapely.area(regions)))
    regions, samples = regions[order], np.full((1, 2), 0.5) if layout.cells else _SAMPLES
    shapely.prepare(regions)
    low, high = (layout.corners + share * layout.sizes[:, None] for share in (samples.min(), samples.max()))
    item, region = shapely.STRtree(regions).query(shapely.box(*low.T, *high.T))
    near, item = np.unique(item, return_inverse=True)
    smallest = np.full((len(near), len(samples)), len(regions), np.int32)
    for part in chunks(len(item), len(samples)):
        rows = near[item[part]]
        points = layout.corners[rows, None] + samples * layout.sizes[rows, None, None]
        inside = shapely.intersects_xy(regions[region[part], None], points[..., 0], points[..., 1])
        np.minimum.at(smallest, item[part], np.where(inside, region[part, None], len(regions)).astype(np.int32))
    votes = np.append(classes[order], -1).astype(np.int32)[smallest]
    # A class that has more than half of the votes is their median.
    winner = np.sort(votes, axis=1)[:, len(samples) // 2]
    agree = votes == winner[:, None]
    won = np.flatnonzero((winner >= 0) & (2 * agree.sum(axis=1) > len(samples)))
    return near[won], order[smallest[won, agree[won].argmax(axis=1)]]


def pointed_at(layout: Layout, points: Floats) -> Ints:
    """For each point, the position of the item that it lies in, or -1. A tile's own corner names that tile."""
    if layout.cells:
        distance, found = KDTree(layout.centres).query(points)
        found[distance > layout.sizes[found]] = -1
        # Off its own cell's centre, a point may be nearer to the next one's. A mask settles that.
        for at in np.flatnonzero((distance > _ROUNDING) & (found >= 0)).tolist():
            x, y = np.floor(points[at]).astype(int).tolist()
            if (under := layout.in_mask(x, y, 1, 1)) is None:
                break
            found[at] = under.item()
        return found
    off, cornered = KDTree(layout.corners).query(points)
    # The nudge gives a point on an edge to the tile that starts there.
    distance, found = KDTree(layout.centres).query(points + 1e-3, p=np.inf)
    return np.where(off < 1e-3, cornered, np.where(distance <= layout.sizes[found] / 2, found, -1))


def marked(layout: Layout, shapes: Values, classes: Ints) -> tuple[Ints, Ints]:
    """Pairs of an item and a shape that labels it, for shapes of any kind. An item has one pair for each class.

    A point or a line is more exact than a region around it, and takes its place.
    """
    flat = shapely.get_dimensions(shapes) < 2
    step = float(layout.sizes.min()) / (8 if layout.cells else 2)
    points, owner = shapely.get_coordinates(shapely.segmentize(shapes[flat], step), return_index=True)
    hit = pointed_at(layout, points)
    item, shape = hit[hit >= 0], np.flatnonzero(flat)[owner[hit >= 0]]
    inside, region = covered(layout, shapes[~flat], classes[~flat])
    free = ~np.isin(inside, item)
    item, shape = np.r_[item, inside[free]], np.r_[shape, np.flatnonzero(~flat)[region[free]]]
    first = np.unique(np.c_[item, classes[shape]], axis=0, return_index=True)[1]
    return item[first], shape[first]
