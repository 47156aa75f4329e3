"""How cells were measured, and the features that follow from their marker means and shapes."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from fewlabels.core.arrays import Floats
from fewlabels.core.errors import InputError
from fewlabels.images.channel_names import distinct, numbered
from fewlabels.images.imaging import Imaging
from fewlabels.tables.headers import SYNONYMS

VERSION = 1
COLOURS = ("red", "green", "blue")
MAX_CROP = 512

_NEIGHBOURS = 6  # as many as touch a cell in packed tissue
_RESERVED = (*SYNONYMS, "file", "x", "y", "size")


@dataclass(frozen=True)
class CellRecipe:
    """The markers in order, the side of a crop, and the options that change the features."""

    channels: tuple[str, ...]
    crop: int
    normalise: bool = False
    neighbours: bool = False

    def to_plain(self) -> dict[str, Any]:
        """As plain JSON."""
        return {**asdict(self), "channels": list(self.channels), "version": VERSION}

    @classmethod
    def from_plain(cls, plain: dict[str, Any], imaging: Imaging) -> Self:
        """A model's recipe, once the options are seen to agree with it."""
        try:
            recipe = cls(tuple(plain["channels"]), int(plain["crop"]), plain["normalise"], plain["neighbours"])
        except (KeyError, TypeError, ValueError):
            recipe = None
        if recipe is None or recipe.to_plain() != plain or not 0 < recipe.crop <= MAX_CROP:
            raise InputError(
                "The model's cells were measured in a way that this release of fewlabels does not know. Use the "
                "release that made the model, or train the model again."
            )
        imaging.check_against(tile=recipe.crop, normalise=recipe.normalise, neighbours=recipe.neighbours)
        return recipe

    @property
    def pixel_channels(self) -> tuple[str, ...]:
        """The channels as `Items` names them."""
        return () if self.channels == COLOURS else self.channels

    def names(self, others: Sequence[str]) -> tuple[str, ...]:
        """The markers, the `others`, then the neighbours' markers. A marker called size or id gets a number."""
        around = [f"{name}_neighbours" for name in self.channels] * self.neighbours
        names = distinct([*_RESERVED, *others, *self.channels, *around])[len(_RESERVED) + len(others) :]
        return (*names[: len(self.channels)], *others, *names[len(self.channels) :])

    def features(self, means: Floats, others: Floats, centres: Floats) -> Floats:
        """The features of all the cells of one image."""
        if self.normalise:
            means = normalised(means)
        return np.hstack([means, others, *([_around(means, centres)] if self.neighbours else [])], dtype=np.float32)


def same_but_for_markers(first: dict[str, Any], second: dict[str, Any]) -> bool:
    """Whether two plain recipes give the same features to each marker that both have by name."""
    named = all(tuple(recipe["channels"]) != numbered(len(recipe["channels"])) for recipe in (first, second))
    return named and {**first, "channels": ()} == {**second, "channels": ()}


def normalised(means: Floats) -> Floats:
    """Each marker as a multiple of its mean over these cells, which takes out the strength of the staining.

    >>> normalised(np.array([[1.0, 0.0], [3.0, 0.0]])).tolist()
    [[0.5, 0.0], [1.5, 0.0]]
    """
    usual = np.abs(means).mean(axis=0, dtype=np.float64)
    return means / np.where(usual > 0, usual, 1)


def _around(means: Floats, centres: Floats) -> Floats:
    """The mean over the nearest other cells. A lone cell has only itself."""
    from scipy.spatial import KDTree

    others = min(_NEIGHBOURS, len(means) - 1)
    if not others:
        return means
    total = -means.astype(np.float64)
    for nearest in KDTree(centres).query(centres, others + 1)[1].T:
        total += means[nearest]
    return total / others
