"""Questions that are asked to learn about a rater, whatever they gain otherwise."""

import numpy as np

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.ratings import Ratings

_CHECKS = 2.5
_TURNS = 1.0
_MOST = 1 / 3  # of a plan


class Trials:
    """How many questions each rater is still owed.

    A rater who is never asked is never found to be good, and raters who never meet cannot be told apart. So each is
    owed a number that grows as the square root of the ratings, and that is less for one who is dear or who can `reach`
    only a part of the targets. With `overlap`, only second opinions count, since a plan with a model would otherwise
    have few. Labels given after a hint never count.
    """

    def __init__(
        self, ratings: Ratings, pending: tuple[Ints, Ints], costs: Floats, reach: Floats, n: int, overlap: bool
    ) -> None:
        target, rater = np.r_[ratings.target, pending[0]] + 1, np.r_[ratings.rater, pending[1]]
        counts = np.r_[~ratings.hinted & ~ratings.gold, pending[1] >= 0]
        if overlap:
            counts &= np.bincount(target)[target] > 1
        working = np.isfinite(costs)
        self._price = np.where(working, costs, np.inf) / costs[working].min(initial=1e300)
        due = (
            (_CHECKS if overlap else _TURNS) * np.sqrt((len(target) + n) / max(working.sum(), 1)) * reach / self._price
        )
        self._owed = np.round(due) - np.bincount(rater[counts], minlength=len(costs))[: len(costs)]
        self._overlap, self._allowance = overlap, _MOST * n
        self.open = bool((self._owed > 0).any())

    def due(self, rater: Ints, begun: Bools) -> Bools:
        """Whether each question would be a trial."""
        return (self._owed[rater] > 0) & (begun | (not self._overlap)) & self.open

    def count(self, rater: Ints, begun: Bools) -> None:
        """Allow for a question that is now in the plan."""
        if self.open and self.due(rater, begun):
            self._owed[rater] -= 1
            self._allowance -= self._price[rater]
            self.open = bool(self._allowance > 0 and (self._owed > 0).any())
