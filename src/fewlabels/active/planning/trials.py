"""Questions that are asked to learn about a rater, whatever they gain otherwise."""

from typing import Self

import numpy as np

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.ratings import Ratings

_CHECKS, _TURNS = 2.5, 1.0
_HEAD_START = 30  # ratings
_FAIR_POWER, _FULL_CHECK = 0.2, 0.5
_MOST = 1 / 4  # of a plan


def trial_weights(power: Floats, unsure: Floats, costs: Floats) -> Floats:
    """How many times the usual trials each rater needs, where there is a choice between cheap and dear.

    A best buy who may be poor takes longer to tell from a guesser, and can be checked only by someone of use. So
    the two best are tried more, however dear.

    >>> trial_weights(np.array([0.2, 0.01, 0.9]), np.full(3, 0.5), np.array([1.0, 1.0, 9.0])).round(1).tolist()
    [2.0, 2.0, 6.0]
    """
    weights, working = np.ones(len(costs)), np.flatnonzero(np.isfinite(costs))
    if len(np.unique(costs[working])) < 2:
        return weights
    best = working[np.argsort(-(power / costs)[working], kind="stable")[:2]]
    weights[best] = np.sqrt(costs[best] / costs.min())
    return weights * np.clip(_FAIR_POWER / max(power[best[0]] * (1 - unsure[best[0]]), 1e-3), 1, 3)


def rigour(ratings: Ratings, power: Floats) -> Floats:
    """How much of a check each rating has had, from 0 to 1. One guesser tells little of another."""
    own = np.where(ratings.gold, 1, power[ratings.rater])
    return np.minimum((np.bincount(ratings.target, own)[ratings.target] - own) / _FULL_CHECK, 1)


class Trials:
    """How many questions each rater is still `owed`, at these prices, while the `allowance` lasts.

    With `overlap`, only second opinions count.
    """

    def __init__(self, owed: Floats, prices: Floats, allowance: float, overlap: bool) -> None:
        self._owed, self._prices, self._allowance, self._overlap = owed, prices, allowance, overlap
        self.open = bool(allowance > 0 and (owed > 0).any())

    @classmethod
    def of(
        cls,
        ratings: Ratings,
        pending: tuple[Ints, Ints],
        prices: Floats,
        reach: Floats,
        n: int,
        *,
        overlap: bool,
        modelled: bool,
        credit: Floats | float,
    ) -> Self:
        """The trials of a plan of `n` questions. A price is a cost over the least at any level.

        A rater who is never asked is never found to be good, and raters who never meet cannot be told apart. So each
        is owed a number that grows as the square root of the ratings, and is less for one who is dear or who can
        `reach` only a part of the targets. Labels that were given after a hint do not count, and the others count
        for their `credit`.

        Where the targets are `modelled`, the model checks every rating, so fewer trials do. They wait for a first
        model, which says where a second opinion is of use.
        """
        target, rater = np.r_[ratings.target, pending[0]] + 1, np.r_[ratings.rater, pending[1]]
        counts = np.r_[credit * (~ratings.hinted & ~ratings.gold), pending[1] >= 0].astype(float)
        if overlap:
            counts *= np.bincount(target)[target] > 1
        working = np.isfinite(prices)
        least = prices[working].min() if working.any() else 1.0
        each = (len(target) + n / least) / max(working.sum(), 1)
        due = np.floor((_CHECKS if overlap and not modelled else _TURNS) * np.sqrt(each) * reach * least / prices)
        allowance = _MOST * min(n, len(target) + n - _HEAD_START * modelled)
        done = np.bincount(rater[counts > 0], counts[counts > 0], len(prices))[: len(prices)]
        return cls(due - done, prices, allowance, overlap)

    def due(self, rater: Ints, begun: Bools) -> Bools:
        """Whether each question would be a trial."""
        return (self._owed[rater] > 0) & (begun | (not self._overlap)) & self.open

    def count(self, rater: Ints, begun: Bools) -> None:
        """Allow for a question that is now in the plan."""
        if self.open and self.due(rater, begun):
            self._owed[rater] -= 1
            self._allowance -= float(self._prices[rater])
            self.open = bool(self._allowance > 0 and (self._owed > 0).any())
