"""Instances from which to start a search."""

import numpy as np

from fewlabels.bags.distances import nearest
from fewlabels.bags.ordering import draw
from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.bags import Bags

_CANDIDATES = 1024


def promising(bags: Bags, targets: Floats, seed: int | None) -> Ints:
    """Rows of positive bags, first those to which other positive bags come closest and negative bags do not.

    Where the concept is rare, a few random starts would all miss it.

    >>> bags = Bags.of(np.array([[[0.0], [5.0]], [[5.2], [9.0]], [[0.1], [9.0]], [[0.3], [8.0]]]))
    >>> sorted(promising(bags, np.eye(2)[[1, 1, 0, 0]], seed=0)[:2].tolist())
    [1, 2]
    """
    rows = draw(bags, _CANDIDATES, seed, targets[:, 1])
    gaps = np.sqrt(nearest(bags, bags.instances[rows]))
    others = np.arange(len(bags))[:, None] != bags.owner[rows]
    negative, positive = targets.T @ (gaps * others) / np.maximum(targets.T @ others, 1e-9)
    return rows[np.argsort((positive - negative) / (gaps.std(axis=0, where=others) + 1e-6))]
