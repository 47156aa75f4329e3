"""Scores and classes as a picture of their image."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np
from PIL import Image

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.images.display import for_screen
from fewlabels.images.picture import Pixels
from fewlabels.report.colours import class_colours, rgb
from fewlabels.report.map_page import SCORES, SIDE, MapPage
from fewlabels.report.raster import Window, paint, size_of
from fewlabels.sources.places import Layout

_MOST_PANELS = 8
_OPACITY = 0.62
_BLANK, _DARK = (242, 242, 242), 76
_LARGE = 2**24
_one_large_image = Lock()  # so that memory does not grow with the cores


@dataclass(frozen=True, eq=False)
class View:
    """The part of an image that holds its items, at the size of a picture."""

    layout: Layout

    @cached_property
    def window(self) -> Window:
        """It shrinks by a whole number, which is quickest."""
        layout = self.layout
        low = np.floor(layout.corners.min(axis=0))
        high = np.ceil((layout.corners + layout.sizes[:, None]).max(axis=0))
        if layout.scene:
            margin = 0.03 * (high - low).max()
            low, high = np.maximum(low - margin, 0), np.minimum(high + margin, layout.scene().size)
        x, y, width, height = np.r_[low, np.maximum(high - low, 1)].astype(int).tolist()
        return x, y, width, height, max(1, math.ceil(max(width, height) / (1.5 * SIDE)))

    @cached_property
    def tissue(self) -> Pixels | None:
        """The image itself in red, green and blue, if it is at hand."""
        if self.layout.scene is None:
            return None
        scene = self.layout.scene()
        with _one_large_image if math.prod(scene.size) > _LARGE else nullcontext():
            pixels = scene.read(*self.window)
        return np.ascontiguousarray(np.broadcast_to(for_screen(pixels), (*pixels.shape[:2], 3)))

    def painted(self, values: Floats, side: float) -> Floats:
        """Values for each item as pixels, no finer than a picture with this longer side shows."""
        x, y, width, height, shrink = self.window
        shrink = shrink if self.layout.cells else max(shrink, max(width, height) / side)
        return paint(self.layout, (x, y, width, height, shrink), values)

    def over_tissue(self, colours: Pixels, covered: Bools) -> Pixels:
        """Colours, where they cover it, laid over the image in grey."""
        opacity = 1 if self.tissue is None else 0.9 if self.layout.cells else _OPACITY
        mask = Image.fromarray(covered * np.uint8(round(255 * opacity)))
        grey = self._grey.resize(mask.size, Image.Resampling.NEAREST)
        return np.asarray(Image.composite(Image.fromarray(colours), grey, mask))

    @cached_property
    def _grey(self) -> Image.Image:
        if self.tissue is None:
            return Image.new("RGB", size_of(self.window), _BLANK)
        grey = np.asarray(Image.fromarray(self.tissue).convert("L"))
        dark = np.quantile(grey[::8, ::8], 0.75) < _DARK  # dark colours would be lost on fluorescence
        return Image.fromarray(255 - grey // 2 if dark else grey).convert("RGB")

    def heat(self, scores: Floats, limits: Any = (0, 1), side: float = SIDE) -> Pixels:
        """A score for each item in colour, over the image."""
        shares = (scores - limits[0]) / max(limits[1] - limits[0], 1e-12)
        painted = self.painted(shares[:, None], side)[..., 0]
        return self.over_tissue(SCORES.take(_bytes(255 * painted), axis=0), ~np.isnan(painted))

    def page(self, title: str, picture: Pixels, small: int = 0) -> MapPage:
        """A map, beside the image if that is at hand."""
        return MapPage(title, self.window[:4], [picture] if self.tissue is None else [self.tissue, picture], small)


def heat_map(layout: Layout, scores: Floats, limits: Any, title: str, meaning: str) -> bytes:
    """A PNG file of one score."""
    view = View(layout)
    page = view.page(title, view.heat(scores, limits))
    page.colour_bar(limits, meaning)
    return page.png()


def class_map(layout: Layout, codes: Ints, proba: Floats, classes: Sequence[Any], title: str) -> bytes:
    """A PNG file of each item's class. Tiles also get a heat map for each of the commonest classes."""
    view, counts = View(layout), np.bincount(codes, minlength=len(classes))
    colours = np.array(list(map(rgb, class_colours(len(classes)))), np.uint8)
    commonest = np.argsort(-counts, kind="stable")
    panels = [] if layout.cells else sorted(commonest[:_MOST_PANELS].tolist())
    painted = view.painted(colours[codes].astype(np.float32), SIDE)
    page = view.page(title, view.over_tissue(_bytes(painted), ~np.isnan(painted[..., 0])), len(panels))
    listed = sorted(commonest[:20].tolist())
    page.key([f"{str(classes[code])[:22]} ({counts[code]:,})" for code in listed], colours[listed])
    for place, code in enumerate(panels):
        page.small(place, view.heat(proba[:, code], side=page.small_side), f"Probability of {str(classes[code])[:22]}")
    return page.png()


def _bytes(levels: Floats) -> Pixels:
    """The nearest of 0 to 255, and 0 for NaN."""
    return np.rint(np.nan_to_num(levels).clip(0, 255)).astype(np.uint8)
