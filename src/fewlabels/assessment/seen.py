"""What a model trained on, so that a test can leave it out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewlabels.core.arrays import Bools, Ints, Values
from fewlabels.core.ids import IdIndex
from fewlabels.core.items import Items

Hashes = NDArray[np.uint64]

_DISTINCT = 0.95


@dataclass(frozen=True, eq=False)
class Seen:
    """Hashes of the items and groups that a model trained on.

    An item is known by its features. Where different items of the pool often have equal features, as with a few
    coarse scores, it is known by its id as well.
    """

    items: Hashes
    groups: Hashes
    by_id: bool

    @classmethod
    def of(cls, items: Items, rows: Ints) -> "Seen":
        """Remember some rows of a pool."""
        by_id = len(np.unique(items.fingerprints)) < _DISTINCT * len(items)
        groups = np.empty(0, np.uint64) if items.group is None else np.unique(_hashes(items.group[rows]))
        return cls(np.unique(_marks(items, rows, by_id)), groups, by_id)

    def has_items(self, items: Items, rows: Ints) -> Bools:
        """Which rows were trained on."""
        return np.isin(_marks(items, rows, self.by_id), self.items)

    def has_groups(self, items: Items, rows: Ints) -> Bools:
        """Which rows belong to a group that was trained on."""
        if items.group is None:
            return np.zeros(len(rows), bool)
        return np.isin(_hashes(items.group[rows]), np.setdiff1d(self.groups, _hashes(np.array([None]))))


def _hashes(names: Values) -> Hashes:
    return IdIndex(names).lots("seen")


def _marks(items: Items, rows: Ints, by_id: bool) -> Hashes:
    return items.fingerprints[rows] ^ _hashes(items.ids[rows]) if by_id else items.fingerprints[rows]
