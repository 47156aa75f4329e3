"""The one loop that touches every pixel of every cell. It is apart so that a cached reading loads no compiler."""

import math

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.compiled import kernel
from fewlabels.images.cells.segmentation import Segmentation
from fewlabels.images.picture import Pixels


def add_sums(totals: Floats, cells: Segmentation, band: Pixels, top: int) -> None:
    """Add to each cell's total its pixels in whole rows of one channel, from row `top`. NaN and infinity count as 0.

    >>> totals = np.zeros(2)
    >>> add_sums(totals, Segmentation.of([np.array([[1, 1, 0, 2]])]), np.array([[1.0, 2, 4, np.nan]]), 0)
    >>> totals.tolist()
    [3.0, 0.0]
    """
    flat = np.ascontiguousarray(band, np.float32 if band.dtype == np.float16 else None).ravel()
    before = top * cells.width
    runs = slice(*np.searchsorted(cells.starts, (before, before + flat.size)))
    _add_runs(totals, flat, before, cells.starts[runs], cells.stops[runs], cells.cells[runs])


@kernel
def _add_runs(totals: Floats, flat: Pixels, before: int, starts: Ints, stops: Ints, cells: Ints) -> None:
    for run in range(len(starts)):
        total = 0.0
        for value in flat[starts[run] - before : stops[run] - before]:
            if math.isfinite(value):
                total += value
        totals[cells[run]] += total
