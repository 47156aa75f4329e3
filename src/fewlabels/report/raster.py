"""A value for each tile or cell, as pixels."""

import math

import numpy as np

from fewlabels.core.arrays import Floats
from fewlabels.sources.places import Layout

Window = tuple[int, int, int, int, float]
"""The x, y, width and height in full-resolution pixels, and how many times smaller they are drawn."""


def size_of(window: Window) -> tuple[int, int]:
    """The width and height at which a window is drawn."""
    _, _, width, height, shrink = window
    return math.ceil(width / shrink), math.ceil(height / shrink)


def paint(layout: Layout, window: Window, values: Floats) -> Floats:
    """For each pixel, the mean of each column of `values` over the items that cover it, or NaN.

    >>> tiles = Layout("a", np.arange(2), np.arange(2), np.array([[0, 0], [128, 0.0]]), np.full(2, 256.0))
    >>> paint(tiles, (0, 0, 384, 256, 1), np.array([[0.0], [1.0]]))[0, ::128, 0].tolist()
    [0.0, 0.5, 1.0]
    """
    if (cells := layout.in_mask(*window)) is not None:
        return np.r_[values, np.full_like(values[:1], np.nan)].take(cells, axis=0)
    (x, y, _, _, shrink), shape = window, size_of(window)
    half = layout.sizes[:, None] / (3 if layout.cells else 2)
    start = np.rint((layout.centres - half - (x, y)) / shrink).astype(int).clip(0, np.subtract(shape, 1))
    stop = np.rint((layout.centres + half - (x, y)) / shrink).astype(int).clip(start + 1, shape)
    # Nothing changes between the tiles' edges, so the work is done on the coarser grid that those make.
    across, down = (np.unique(np.r_[0, start[:, axis], stop[:, axis], shape[axis]]) for axis in (0, 1))
    left, right = np.searchsorted(across, (start[:, 0], stop[:, 0]))
    top, bottom = np.searchsorted(down, (start[:, 1], stop[:, 1]))
    # Each tile adds its values at two corners and takes them away at the others; running sums then fill it in.
    sums, values = np.zeros((len(down), len(across), values.shape[1] + 1)), np.c_[values, np.ones(len(values))]
    for rows, columns, sign in ((top, left, 1), (top, right, -1), (bottom, left, -1), (bottom, right, 1)):
        np.add.at(sums, (rows, columns), sign * values)
    sums = sums.cumsum(axis=0).cumsum(axis=1)[:-1, :-1]
    means = (sums[..., :-1] / np.where(sums[..., -1:] > 0, sums[..., -1:], np.nan)).astype(np.float32)
    return means.repeat(np.diff(across), axis=1).repeat(np.diff(down), axis=0)
