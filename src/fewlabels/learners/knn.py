"""The nearest neighbours classifier."""

import numpy as np

from fewlabels.core.arrays import Floats
from fewlabels.core.items import Items
from fewlabels.learners.base import VotingLearner
from fewlabels.learners.settings import check_count

_GROUP, _ROUNDING = 16, 1e-12


class NearestNeighbours(VotingLearner):
    """The `k` nearest labels vote. Labels that tie for the last places share them, so order does not count.

    >>> model = NearestNeighbours().fit([[0], [1], [2], [9]], ["a", "a", "b", "b"])
    >>> model.predict_proba([[0]]).round(2).tolist()
    [[0.67, 0.33]]
    """

    def __init__(self, k: int = 3) -> None:
        self.k = k

    def _learn(self, features: Floats, targets: Floats, items: Items) -> None:
        check_count("k", self.k)
        super()._learn(features, targets, items)

    def _poll(self, squares: Floats, lengths: Floats) -> Floats:
        (m, n), k = squares.shape, min(self.k, len(squares))
        # The kth least of some groups' minima is no less than the kth least of all, and far quicker to find.
        size = min(_GROUP, m // k)
        minima = squares[: m // size * size].reshape(size, -1, n).min(axis=0)
        bound = np.partition(minima, k - 1, axis=0)[k - 1]
        label, row = np.divmod(np.flatnonzero(squares <= bound + _ROUNDING * (bound + lengths)), n)
        near = squares[label, row]
        order = np.lexsort((near, row))
        last = near[order[np.searchsorted(row[order], np.arange(n)) + k - 1]]
        tied = np.abs(near - last[row]) <= (_ROUNDING * (last + lengths))[row]
        nearer = (near < last[row]) & ~tied
        share = nearer + tied * ((k - np.bincount(row, nearer)) / np.bincount(row, tied))[row]
        return np.column_stack([np.bincount(row, share * column[label]) for column in self.votes_.T])
