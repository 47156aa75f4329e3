"""Scores and classes as a picture of their image."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from fewlabels.core.arrays import Floats, Ints
from fewlabels.images.display import for_screen
from fewlabels.report.colours import class_colours, rgb
from fewlabels.report.map_files import PICTURE_MARK
from fewlabels.sources.places import Layout

_SIDE = 720
_DPI = 130
_MOST_PANELS = 8
_OPACITY = 0.62
_SCORES = colormaps["viridis"]
"""From dark to light, which colour-blind readers can follow."""


@dataclass(frozen=True, eq=False)
class View:
    """The part of an image that holds its items, at the size of a picture."""

    layout: Layout

    @cached_property
    def window(self) -> tuple[int, int, int, int, float]:
        """The x, y, width and height, and how many times smaller they are drawn."""
        layout = self.layout
        low = np.floor(layout.corners.min(axis=0))
        high = np.ceil((layout.corners + layout.sizes[:, None]).max(axis=0))
        if layout.scene:
            margin = 0.03 * (high - low).max()
            low, high = np.maximum(low - margin, 0), np.minimum(high + margin, layout.scene().size)
        x, y, width, height = np.r_[low, np.maximum(high - low, 1)].astype(int).tolist()
        return x, y, width, height, max(1.0, max(width, height) / _SIDE)

    @cached_property
    def tissue(self) -> Floats | None:
        """The image itself in red, green and blue from 0 to 1, if it is at hand."""
        if self.layout.scene is None:
            return None
        return for_screen(self.layout.scene().read(*self.window)) / np.full(3, 255)

    def paint(self, values: Floats) -> Floats:
        """For each pixel, the mean of each column of `values` over the items that cover it, or NaN.

        >>> tiles = Layout("a", np.arange(2), np.arange(2), np.array([[0, 0], [128, 0.0]]), np.full(2, 256.0))
        >>> View(tiles).paint(np.array([[0.0], [1.0]]))[0, ::128, 0].tolist()
        [0.0, 0.5, 1.0]
        """
        if self._cells is not None:
            return np.r_[values, np.full_like(values[:1], np.nan)][self._cells]
        x, y, width, height, shrink = self.window
        layout, shape = self.layout, (math.ceil(width / shrink), math.ceil(height / shrink))
        half = layout.sizes[:, None] / (3 if layout.cells else 2)
        start = np.rint((layout.centres - half - (x, y)) / shrink).astype(int).clip(0, np.subtract(shape, 1))
        stop = np.rint((layout.centres + half - (x, y)) / shrink).astype(int).clip(start + 1, shape)
        # Each tile adds its values at two corners and takes them away at the others; running sums then fill it in.
        sums, values = np.zeros((shape[1] + 1, shape[0] + 1, values.shape[1] + 1)), np.c_[values, np.ones(len(values))]
        for rows, columns, sign in ((start, start, 1), (start, stop, -1), (stop, start, -1), (stop, stop, 1)):
            np.add.at(sums, (rows[:, 1], columns[:, 0]), sign * values)
        sums = sums.cumsum(axis=0).cumsum(axis=1)[:-1, :-1]
        return sums[..., :-1] / np.where(sums[..., -1:] > 0, sums[..., -1:], np.nan)

    @cached_property
    def _cells(self) -> Ints | None:
        return self.layout.in_mask(*self.window)

    def over_tissue(self, colours: Floats) -> Floats:
        """Colours, with NaN for none, laid over the image in grey."""
        if self.tissue is None:
            return np.where(np.isnan(colours), 0.95, colours)
        grey = self.tissue.mean(axis=2, keepdims=True)
        if np.quantile(grey[::8, ::8], 0.75) < 0.3:  # dark colours would be lost on fluorescence
            grey = 1 - grey / 2
        opacity = 0.9 if self.layout.cells else _OPACITY
        return np.where(np.isnan(colours), grey, opacity * colours + (1 - opacity) * grey)

    def heat(self, scores: Floats, limits: Any = (0, 1)) -> Floats:
        """A painted score in colour, over the image."""
        colours = _SCORES((scores - limits[0]) / max(limits[1] - limits[0], 1e-12))[..., :3]
        return self.over_tissue(np.where(np.isnan(scores)[..., None], np.nan, colours))


def heat_map(layout: Layout, scores: Floats, limits: Any, title: str, meaning: str) -> bytes:
    """A PNG file of one score, beside the image if that is at hand."""
    view = View(layout)
    page = _Page(view, title)
    page.main(view.heat(view.paint(scores[:, None])[..., 0], limits))
    page.colour_bar(limits, meaning)
    return page.png()


def class_map(layout: Layout, codes: Ints, proba: Floats, classes: Sequence[Any], title: str) -> bytes:
    """A PNG file of each item's class. Tiles also get a heat map for each of the commonest classes."""
    view, counts = View(layout), np.bincount(codes, minlength=len(classes))
    colours = np.array(list(map(rgb, class_colours(len(classes))))) / 255
    commonest = np.argsort(-counts, kind="stable")
    panels = [] if layout.cells else sorted(commonest[:_MOST_PANELS].tolist())
    page = _Page(view, title, len(panels))
    painted = view.paint(np.c_[colours[codes], proba[:, panels]])
    page.main(view.over_tissue(painted[..., :3]))
    listed = sorted(commonest[:20].tolist())
    page.key([f"{str(classes[code])[:22]} ({counts[code]:,})" for code in listed], colours[listed])
    for place, code in enumerate(panels):
        page.small(place, view.heat(painted[..., 3 + place]), f"Probability of {str(classes[code])[:22]}")
    return page.png()


class _Page:
    """The figure: the image and its map side by side, and below them any small maps. Lengths are in inches."""

    def __init__(self, view: View, title: str, small: int = 0) -> None:
        x, y, width, height, _ = view.window
        self.view, self.title, self.extent = view, title, (x, x + width, y + height, y)
        self.wide, self.high = np.maximum(np.array([width, height]) * 5 / max(width, height), (2.4, 2.4)).tolist()
        self.right = 0.7 + self.wide + (view.tissue is not None) * (self.wide + 0.12)
        self.columns = min(4, max(3, small))
        self.cell = (self.right - 0.7) / self.columns * np.array([1, self.high / self.wide]) + (0, 0.3)
        self.below = 0.4 + math.ceil(small / self.columns) * self.cell[1] + 0.1 * (small > 0)
        self.size = np.array(
            [self.right + (1.1 if not (small or view.layout.cells) else 2.3), self.below + self.high + 0.65]
        )
        self.figure = Figure(figsize=tuple(self.size))
        self.figure.text(0.7 / self.size[0], 1 - 0.12 / self.size[1], title, va="top", size=11, parse_math=False)

    def _axes(self, left: float, bottom: float, width: float, height: float) -> Axes:
        return self.figure.add_axes(tuple(np.array([left, bottom, width, height]) / np.tile(self.size, 2)))

    def main(self, colours: Floats) -> None:
        for place, picture in enumerate([colours] if self.view.tissue is None else [self.view.tissue, colours]):
            axes = self._axes(0.7 + place * (self.wide + 0.12), self.below, self.wide, self.high)
            axes.imshow(_bytes(picture), extent=self.extent, interpolation="nearest")
            axes.locator_params(nbins=4)
            axes.tick_params(labelsize=8, left=not place, labelleft=not place)

    def small(self, place: int, colours: Floats, title: str) -> None:
        row, column = divmod(place, self.columns)
        bottom = self.below - 0.35 - (row + 1) * self.cell[1]
        axes = self._axes(0.7 + column * self.cell[0], bottom, self.cell[0] - 0.08, self.cell[1] - 0.3)
        axes.imshow(_bytes(colours), interpolation="nearest")
        axes.set_title(title, fontsize=8, pad=3, parse_math=False)
        axes.set_axis_off()
        if not place:
            self.colour_bar((0, 1), "Probability", bottom, self.cell[1] - 0.3)

    def colour_bar(self, limits: Any, meaning: str, bottom: float | None = None, height: float | None = None) -> None:
        bar = self._axes(self.right + 0.15, self.below if bottom is None else bottom, 0.15, height or self.high)
        bar.imshow(np.linspace(1, 0, 256)[:, None], _SCORES, aspect="auto", extent=(0, 1, limits[0], limits[1]))
        bar.set_xticks([])
        bar.yaxis.set(ticks_position="right", label_position="right")
        bar.tick_params(labelsize=8)
        bar.set_ylabel(meaning[:60], fontsize=9, parse_math=False)

    def key(self, names: list[str], colours: Floats) -> None:
        corner = (self.right + 0.05) / self.size[0], (self.below + self.high) / self.size[1]
        patches = [Patch(color=colour) for colour in colours]
        legend = self.figure.legend(patches, names, loc="upper left", bbox_to_anchor=corner, fontsize=8, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)

    def png(self) -> bytes:
        file, about = BytesIO(), {"Software": PICTURE_MARK, "Title": self.title}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Attempting to set identical")
            self.figure.savefig(file, format="png", dpi=_DPI, pil_kwargs={"compress_level": 2}, metadata=about)
        return file.getvalue()


def _bytes(colours: Floats) -> Any:
    return np.rint(255 * colours.clip(0, 1)).astype(np.uint8)
