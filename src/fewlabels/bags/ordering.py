"""Orders of instances: one that follows from the values alone, and random ones that start from it.

Draws by position then fall alike however the rows were given.
"""

from typing import Any

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.bags import Bags


def instance_order(instances: Floats, owner: Ints) -> Ints:
    """The rows of scaled instances, bag by bag."""
    return np.lexsort((*_keys(instances).T, owner))


def in_order(bags: Bags, ties: Any = ()) -> tuple[Bags, Ints]:
    """Scaled bags with them and their instances sorted, and where each bag was. Copies are sorted by `ties`.

    >>> bags, order = in_order(Bags.of([np.array([[3.0], [2.0]]), np.array([[1.0]])]))
    >>> bags.instances.ravel().tolist(), order.tolist()
    ([1.0, 2.0, 3.0], [1, 0])
    """
    keys = _keys(bags.instances)
    rows = np.lexsort((*keys.T, bags.owner))
    order = np.lexsort((*ties, bags.sizes, *(bags.sum(keys[rows]) / bags.sizes[:, None]).T))
    rows = rows[bags.rows(order)]
    counts = None if bags.counts is None else bags.counts[rows]
    return Bags(bags.instances[rows], np.append(0, np.cumsum(bags.sizes[order])), counts), order


def draw(bags: Bags, most: int, seed: int | None, weights: Floats | float = 1.0) -> Ints:
    """Up to `most` different rows. Each bag gives rows in proportion to its weight, whatever its size."""
    chances = (weights / bags.sizes)[bags.owner]
    rows = np.flatnonzero(chances)
    # The first to finish an exponential race are a weighted sample without replacement.
    race = np.random.default_rng(seed or 0).exponential(size=len(rows)) / chances[rows]
    return rows[np.argsort(race)[:most]]


def _keys(instances: Floats) -> Floats:
    """The last column leads. It is the squared length, which unlike a hash survives a change of units or columns."""
    direction = np.random.default_rng(0).standard_normal(instances.shape[1:]).astype(instances.dtype)
    return np.c_[np.einsum("ij,j->i", instances, direction), np.einsum("ij,ij->i", instances, instances)].astype(float)
