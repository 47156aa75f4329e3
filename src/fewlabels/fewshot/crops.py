"""Crops as a network sees them: one size, channels found by name, and intensities in units of each channel's level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice
from typing import Any

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.items import Items
from fewlabels.images.cells.panel import positions
from fewlabels.images.channel_names import numbered
from fewlabels.images.picture import BadImage
from fewlabels.tables.headers import name_key

CELL_RADIUS = 0.62
"""How far a typical cell reaches from the middle of its crop, whose edge is at 1."""

_FLOOR_QUANTILE = 0.02
_PIXELS_AT_ONCE = 2**17


def as_crops(images: Any, channels: Sequence[str] | None = None) -> Items:
    """Items with no features from an array of shape (cells, channels, height, width). Items pass through.

    >>> crops = as_crops(np.zeros((5, 2, 8, 8)), ["DNA", "CD8"])
    >>> len(crops), crops.pixels(0).shape
    (5, (8, 8, 2))
    """
    if isinstance(images, Items):
        return images
    try:
        array = np.asarray(images)
    except ValueError as error:
        raise InputError("The images differ in shape. Cut them all to one size.") from error
    if array.ndim != 4 or not all(array.shape[1:]) or array.dtype.kind not in "buif":
        raise InputError(
            f"The images have the shape {array.shape} and the type {array.dtype}. Give numbers, of shape (cells, "
            "channels, height, width), or Items from `read_items`."
        )
    names = () if channels is None else tuple(map(str, channels))
    if channels is not None and not len(names) == len(set(map(name_key, names))) == array.shape[1]:
        raise InputError(
            f"The images have {count(array.shape[1], 'channel')}, and the names are {listing(names)}. Give each "
            "channel a name of its own."
        )
    if array.shape[1] == array.shape[2] != array.shape[3] and not names:
        raise InputError(
            f"The images have the shape {array.shape}, so their channels seem to come last. Put them second, with "
            "images.transpose(0, 3, 1, 2)."
        )
    rows, features = np.arange(len(array)), np.empty((len(array), 0))
    return Items(rows, features, pixels=lambda row: array[row].transpose(1, 2, 0), channels=names, source="the images")


def channels_of(items: Items) -> tuple[str, ...]:
    """The names of the items' channels, which are numbered where they have none."""
    if items.pixels is None:
        raise InputError(
            f"AGILE learns from images, and none come with {items.source}. Give multiplex images with --masks, an "
            ".npz file of crops or a folder of images, and put back any that have moved. Or use the learner 'auto'."
        )
    return items.channels or numbered(np.atleast_3d(items.pixels(0)).shape[2])


def matched(own: Sequence[str], wanted: Sequence[str]) -> dict[int, int]:
    """For the position of each `wanted` channel that is among `own`, its position there.

    Names match in any order and letter case. Channels with no names match by position, if there are as many.

    >>> matched(["cd8", "SMA", "dna"], ["DNA", "CD3", "CD8"])
    {0: 2, 2: 0}
    """
    if any(tuple(names) == numbered(len(names)) for names in (own, wanted)):
        return {place: place for place in range(len(own))} if len(own) == len(wanted) else {}
    at = {name_key(name): place for place, name in enumerate(own)}
    return {place: at[name_key(name)] for place, name in enumerate(wanted) if name_key(name) in at}


def picked(items: Items, wanted: Sequence[str]) -> list[int]:
    """Where the items have each wanted channel. It is an error if one is missing."""
    own = channels_of(items)
    if len(found := matched(own, wanted)) == len(wanted):
        return list(found.values())
    try:
        return list(positions({name: place for place, name in enumerate(own)}, wanted, "the network"))
    except BadImage as error:
        raise InputError(f"Cannot use {items.source}: {error}.") from error


def read(items: Items, rows: Ints, channels: Sequence[int], side: int) -> Floats:
    """Raw crops of shape (rows, channels, side, side). A pixel is the mean over its area, and a NaN counts as 0."""
    assert items.pixels is not None
    crops, done = np.empty((len(rows), len(channels), side, side), np.float32), 0
    for (height, width, *depth), alike in groupby(map(items.pixels, rows.tolist()), np.shape):
        while block := list(islice(alike, max(1, _PIXELS_AT_ONCE // (height * width * math.prod(depth))))):
            planes = np.array([np.atleast_3d(crop).transpose(2, 0, 1) for crop in block]).take(channels, axis=1)
            if planes.dtype.kind == "f" and not np.isfinite(planes).all():
                planes = np.nan_to_num(planes, posinf=0, neginf=0)
            narrow = planes.reshape(-1, width).astype(np.float32) @ _shares(width, side).T
            np.matmul(
                _shares(height, side), narrow.reshape(len(block), -1, height, side), out=crops[done:][: len(block)]
            )
            done += len(block)
    return crops


@cache
def _shares(old: int, new: int) -> Floats:
    """How much of each new pixel each old one covers, along one axis."""
    edges = np.linspace(0, old, new + 1)[:, None]
    overlap = np.minimum(edges[1:], np.arange(old) + 1) - np.maximum(edges[:-1], np.arange(old))
    return (np.maximum(overlap, 0) * new / old).astype(np.float32)


def radii(side: int) -> Floats:
    """Each pixel's distance from the middle of a crop, whose edge is at 1."""
    axis = (np.arange(side, dtype=np.float32) + 0.5) * 2 / side - 1
    return np.hypot(axis[:, None], axis)


def _cell_means(crops: Floats) -> Floats:
    return crops[:, :, radii(crops.shape[-1]) < CELL_RADIUS].mean(axis=2, dtype=np.float64)


def backgrounds(crops: Floats) -> tuple[Floats, Floats]:
    """The range in which each channel's background can lie: from its darkest pixel to its middle cell."""
    return crops.min(axis=(0, 2, 3)), np.median(_cell_means(crops), axis=0)


@dataclass(frozen=True, eq=False)
class Levels:
    """Each channel's background, and its typical signal above that, which is 0 where all the cells are alike."""

    floor: Floats
    unit: Floats

    @classmethod
    def of(cls, crops: Floats) -> "Levels":
        """From the mean of each cell. Most cells lack most markers, so the unit is a mean of square roots.

        >>> levels = Levels.of(np.array([300.0, 300, 300, 700]).repeat(16).reshape(4, 1, 4, 4))
        >>> levels.floor.tolist(), levels.unit.tolist()
        ([300.0], [25.0])
        """
        means = _cell_means(crops)
        floor = np.quantile(means, _FLOOR_QUANTILE, axis=0, method="lower")
        unit = np.sqrt(np.maximum(means - floor, 0)).mean(axis=0) ** 2
        return cls(floor.astype(np.float32), np.where(unit > 1e-6 * np.abs(floor), unit, 0).astype(np.float32))

    def applied(self, crops: Floats) -> Floats:
        """The crops, changed in place."""
        crops -= self.floor[:, None, None]
        crops /= np.where(self.unit > 0, self.unit, np.abs(self.floor) + (self.floor == 0))[:, None, None]
        return crops
