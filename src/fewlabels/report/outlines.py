"""The outlines of the cells in a mask."""

import numpy as np

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.compiled import kernel

_STEPS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])


def outlines(places: Ints, cells: int) -> tuple[Floats, Ints]:
    """The corners (x, y) of each cell's longest outline, cell after cell, and how many each cell has.

    An outline is closed, and joins the middles of the pixels' outer edges. Pixels that touch at a corner are one part.

    Parameters
    ----------
    places : array of shape (height, width)
        Each pixel's cell, from 0, or -1.
    cells : int

    Examples
    --------
    >>> outlines(np.array([[0, -1]]), 2)[0].tolist()
    [[1.0, 0.5], [0.5, 1.0], [0.0, 0.5], [0.5, 0.0], [1.0, 0.5]]
    """
    padded = np.pad(places.astype(np.int32), 1, constant_values=-1)
    points, counts = _traced(padded, cells, _STEPS)
    return points - 1, counts


@kernel
def _traced(places: Ints, cells: int, steps: Ints) -> tuple[Floats, Ints]:
    seen = np.zeros(places.shape, np.bool_)
    longest, starts, nowhere = np.zeros(cells, np.int64), np.zeros((cells, 2), np.int64), np.empty((0, 2))
    counts = np.zeros(cells, np.int64)
    for y in range(1, places.shape[0] - 1):
        for x in range(1, places.shape[1] - 1):
            cell = places[y, x]
            if cell >= 0 and places[y - 1, x] != cell and not seen[y, x]:
                edges, corners = _walk(places, x, y, steps, seen, nowhere)
                if edges > longest[cell]:
                    longest[cell], counts[cell], starts[cell, 0], starts[cell, 1] = edges, corners + 1, x, y
    points, first = np.empty((counts.sum(), 2)), 0
    for cell in range(cells):
        if counts[cell]:
            last = first + counts[cell] - 1
            _walk(places, starts[cell, 0], starts[cell, 1], steps, seen, points[first:last])
            points[last, 0], points[last, 1], first = points[first, 0], points[first, 1], last + 1
    return points, counts


@kernel
def _walk(places: Ints, left: int, top: int, steps: Ints, seen: Bools, out: Floats) -> tuple[int, int]:
    """Go round from a pixel's top edge, with the cell on the right hand. Count the edges and the corners."""
    cell, x, y, way = places[top, left], left, top, 0
    edges = corners = 0
    before_x = before_y = 0.0
    at_x, at_y, end = x + 0.5, y + 0.0, -1
    while edges != end:
        seen[y, x] |= way == 0
        dx, dy = steps[way, 0], steps[way, 1]
        if places[y + dy - dx, x + dx + dy] == cell:
            x, y, way = x + dx + dy, y + dy - dx, (way + 3) % 4
        elif places[y + dy, x + dx] == cell:
            x, y = x + dx, y + dy
        else:
            way = (way + 1) % 4
        move_x, move_y = x + 0.5 + steps[way, 1] / 2 - at_x, y + 0.5 - steps[way, 0] / 2 - at_y
        if edges and before_x * move_y != before_y * move_x:
            if len(out):
                out[corners, 0], out[corners, 1] = at_x, at_y
            corners += 1
        at_x, at_y, before_x, before_y, edges = at_x + move_x, at_y + move_y, move_x, move_y, edges + 1
        if end < 0 and x == left and y == top and way == 0:
            end = edges + 1  # one more shows whether the start is a corner
    return edges - 1, corners
