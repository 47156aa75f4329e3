"""A label mask, held as runs of pixels along its rows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewlabels.core.arrays import Floats, Ints, chunks
from fewlabels.images.ellipse import PIXEL_VARIANCE, axis_variances
from fewlabels.images.picture import BadImage

SHAPES = ("area", "major_axis", "minor_axis", "eccentricity", "compactness")

_ON = (1, 255, 65535)
_SCATTERED = 0.1  # a cell fills most of its ellipse, and the pixels of one grey level fill next to none of theirs


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The cells of one image. Memory grows with their outlines, and not with the image or their numbers.

    Attributes
    ----------
    width : int
    starts, stops : arrays of int
        Where each run begins and ends among the image's pixels, counted row by row. They ascend.
    cells : array of int
        For each run, its cell's position in `numbers`.
    numbers : array of int
        The distinct positive values of the mask, ascending.
    """

    width: int
    starts: Ints
    stops: Ints
    cells: Ints
    numbers: Ints

    @classmethod
    def of(cls, bands: Iterable[NDArray[Any]]) -> Self:
        """From the bands of rows that make up a mask, top first. Zero and below is background.

        >>> Segmentation.of([np.array([[0, 7, 7], [9, 9, 0]])]).numbers.tolist()
        [7, 9]
        """
        parts, before, width = [], 0, 0
        for band in (whole[rows] for whole in bands for rows in chunks(len(whole), whole.shape[1], 2**22)):
            width, flat = band.shape[1], band.ravel()
            if flat.dtype.kind == "f":
                flat = np.nan_to_num(flat, posinf=0, neginf=0)
            new = np.r_[True, flat[1:] != flat[:-1]]
            new[::width] = True
            edges = np.r_[np.flatnonzero(new), flat.size]
            values = flat[edges[:-1]]
            if values.dtype.kind == "f" and (values != np.rint(values)).any():
                raise BadImage("it has values that are not whole numbers. Give a mask in which each cell has a number")
            held = np.flatnonzero(values > 0)
            parts.append((edges[held] + before, edges[held + 1] + before, values[held].astype(np.uint64)))
            before += flat.size
        starts, stops, values = map(np.concatenate, zip(*parts, strict=True))
        numbers, cells = np.unique(values, return_inverse=True)
        return cls(width, starts, stops, cells.astype(np.int32), numbers)

    def separated(self) -> Self:
        """If the mask is black and white, number its islands from 1 in reading order."""
        if len(self.numbers) != 1 or self.numbers[0] not in _ON:
            return self
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        runs = np.arange(len(self.starts))
        first = np.searchsorted(self.stops, self.starts + self.width, side="right")
        below = np.searchsorted(self.starts, self.stops + self.width) - first
        upper = np.repeat(runs, below)
        lower = np.arange(len(upper)) + np.repeat(first - np.cumsum(below) + below, below)
        islands, cells = connected_components(coo_array((np.ones(len(upper)), (upper, lower)), (len(runs),) * 2))
        numbers = np.arange(1, islands + 1, dtype=np.uint64)
        return self if islands == 1 else type(self)(self.width, self.starts, self.stops, cells, numbers)

    def read(self, x: int, y: int, width: int, height: int, shrink: float = 1) -> NDArray[Any]:
        """The number at each pixel of a rectangle made `shrink` times smaller, and 0 outside the image."""
        columns, rows = (
            start + np.minimum((np.arange(math.ceil(size / shrink)) + 0.5) * shrink, size - 1).astype(np.int64)
            for start, size in ((x, width), (y, height))
        )
        places = rows[:, None] * self.width + columns
        runs = np.searchsorted(self.starts, places, side="right") - 1
        inside = (runs >= 0) & (places < self.stops[runs]) & (columns >= 0) & (columns < self.width)
        return np.where(inside, self.numbers[self.cells[runs]], 0).astype(np.min_scalar_type(self.numbers[-1]))

    def geometry(self) -> tuple[Floats, Floats]:
        """Each cell's centroid as (column, row), and its `SHAPES`. The axes are of the ellipse with its moments."""
        rows, left = np.divmod(self.starts, self.width)
        length = (self.stops - self.starts).astype(np.float64)
        area = np.bincount(self.cells, length)

        def mean(values: Floats) -> Floats:
            return np.bincount(self.cells, length * values) / area

        middle = left + (length - 1) / 2
        x, y = mean(middle), mean(rows)
        dx, dy = middle - x[self.cells], rows - y[self.cells]
        xx, yy, xy = mean(dx**2 + (length**2 - 1) / 12), mean(dy**2), mean(dx * dy)
        major, minor = axis_variances(xx, yy, xy)
        eccentricity = np.sqrt(1 - np.divide(minor, major, out=np.ones_like(major), where=major > 0))
        compactness = area / (4 * np.pi * np.sqrt((major + PIXEL_VARIANCE) * (minor + PIXEL_VARIANCE)))
        return np.c_[x, y], np.c_[area, 4 * np.sqrt(major), 4 * np.sqrt(minor), eccentricity, compactness]

    def checked(self) -> Self:
        """Refuse what is not a mask of cells."""
        if not len(self.numbers):
            raise BadImage("it has no cells: no value is above 0. Segment the image again")
        if len(self.starts) > 20 * len(self.numbers) and np.median(self.geometry()[1][:, -1]) < _SCATTERED:
            raise BadImage("its numbers are scattered, as in a picture. Give a mask in which each cell has a number")
        return self
