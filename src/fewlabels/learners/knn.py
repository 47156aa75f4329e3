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

    def _proba(self, features: Floats) -> Floats:
        k, n, points = min(self.k, len(self.points_)), len(features), self.points_
        centred = features - self.centre_
        own = np.einsum("ij,ij->i", centred, centred)
        squares = np.c_[-2 * centred, own, np.ones(n)] @ np.c_[points, np.ones(len(points)), (points**2).sum(axis=1)].T
        # The kth least of some groups' minima is no less than the kth least of all, and far quicker to find.
        size = min(_GROUP, len(points) // k)
        minima = squares[:, : len(points) // size * size].reshape(n, size, -1).min(axis=1)
        bound = np.partition(minima, k - 1, axis=1)[:, k - 1]
        row, label = np.divmod(np.flatnonzero(squares <= (bound + _ROUNDING * (bound + own))[:, None]), len(points))
        near = squares[row, label]
        last = near[np.lexsort((near, row))][np.searchsorted(row, np.arange(n)) + k - 1]
        tied = np.abs(near - last[row]) <= (_ROUNDING * (last + own))[row]
        nearer = (near < last[row]) & ~tied
        share = nearer + tied * ((k - np.bincount(row, nearer)) / np.bincount(row, tied))[row]
        votes = np.column_stack([np.bincount(row, share * column[label]) for column in self.votes_.T])
        return votes / votes.sum(axis=1, keepdims=True)
