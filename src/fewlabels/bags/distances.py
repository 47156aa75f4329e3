"""Distances between instances, reduced over bags."""

from collections.abc import Callable

import numpy as np

from fewlabels.core.arrays import Floats
from fewlabels.core.bags import Bags
from fewlabels.learners.kernels import squared_distances


def by_blocks(bags: Bags, points: Floats, reduce: Callable[[Bags, Floats], Floats]) -> Floats:
    """Stack `reduce(block, squared distances from its instances to the points)` over blocks of whole bags."""
    blocks = (bags[part] for part in bags.blocks(len(points), cells=2**21))
    return np.concatenate([reduce(block, squared_distances(block.instances, points)) for block in blocks])


def nearest(bags: Bags, points: Floats) -> Floats:
    """The squared distance from each bag's nearest instance to each point.

    >>> nearest(Bags.of([np.array([[0.0], [4.0]])]), np.array([[1.0], [6.0]])).tolist()
    [[1.0, 4.0]]
    """
    return by_blocks(bags, points, Bags.min)
