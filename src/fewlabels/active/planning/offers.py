"""The questions of one level that may be asked, each with its expected gain."""

import numpy as np

from fewlabels.active.planning.noise import Noise
from fewlabels.active.planning.skills import Skills
from fewlabels.active.planning.targets import Targets
from fewlabels.core.arrays import Floats, Ints

_CURIOSITY = 0.5
_WAITING = 0.5


class Offers:
    """Pairs of a target, by its position in `targets.rows`, and a rater, by position in the team.

    `seats` has each member's position among the raters of `targets.ratings`, or -1. `costs` is infinite for those who
    do not work at this level. `pairs` lists those that may be asked, as positions in `ratings.ids` and in the team.
    """

    def __init__(
        self,
        targets: Targets,
        seats: Ints,
        costs: Floats,
        pairs: tuple[Ints, Ints] | None,
        pending: tuple[Ints, Ints],
        n: int,
    ) -> None:
        ratings, rows, size = targets.ratings, targets.rows, len(seats)
        place = np.full(len(ratings.ids), -1)
        place[rows] = np.arange(len(rows))
        seen = ratings[place[ratings.target] >= 0]
        model = Noise if ratings.scale.kind == "continuous" else Skills
        known = model(seen, place[seen.target], targets.prior, len(rows))
        self.targets, self.costs = targets, costs
        open_ = np.ones(len(rows), bool)
        open_[place[seen.target[seen.gold]]] = False

        member = np.full(len(ratings.raters), -1)
        member[seats[seats >= 0]] = np.flatnonzero(seats >= 0)
        gaps = ratings.unanswered
        spent_target = place[np.r_[ratings.target, gaps.target[gaps.skipped], pending[0]]]
        spent_rater = np.r_[member[ratings.rater], member[gaps.rater[gaps.skipped]], pending[1]]
        spent = np.unique((spent_target * size + spent_rater)[(spent_target >= 0) & (spent_rater >= 0)])
        if pairs is None:
            working = np.flatnonzero(np.isfinite(costs))
            open_ &= np.bincount(spent[np.isfinite(costs[spent % size])] // size, minlength=len(rows)) < len(working)
            listed = np.flatnonzero(open_)
            kept = _shortlist(listed, targets.queue, targets.worth * known.left, targets.worth * known.check, n)
            codes = (kept[:, None] * size + working).ravel()
        else:
            allowed = (place[pairs[0]] >= 0) & open_[place[pairs[0]]] & np.isfinite(costs[pairs[1]])
            codes = np.unique((place[pairs[0]] * size + pairs[1])[allowed])
        target, self.rater = np.divmod(codes[~np.isin(codes, spent)], size)
        self._starts = np.searchsorted(target, np.arange(len(rows) + 1))
        self._settled = known.settled(target, seats[self.rater])
        self._left, self._check = known.left + 1e-12, known.check.copy()
        self._worth, self._spread = targets.worth.astype(float), known.spread[seats]
        self._open, self._target = np.ones(len(target), bool), target
        self._usual = float(np.mean(targets.worth[: targets.queue or None])) if len(rows) else 0.0
        self._turns = np.zeros(size)
        for waiting, rater in zip(place[pending[0]].tolist(), pending[1].tolist(), strict=True):
            if waiting >= 0:
                self._worth[waiting] *= _WAITING**2
            if rater >= 0:
                self._turns[rater] += 1

    def _values(self, pairs: slice, target: Ints | int) -> Floats:
        rater = self.rater[pairs]
        lesson = _CURIOSITY * self._usual * self._spread[rater] * self._check[target] / (1 + self._turns[rater])
        gain = self._worth[target] * self._settled[pairs] + lesson + 1e-12
        return gain * (1 + 1e-6 / (1 + self._turns[rater])) / self.costs[rater] * self._open[pairs]

    def ceilings(self) -> Floats:
        """The best gain for the cost on each target."""
        best = np.zeros(len(self._worth))
        np.maximum.at(best, self._target, self._values(slice(None), self._target))
        return best

    def best(self, target: int, free: Floats) -> tuple[float, int]:
        """The best gain for the cost on a target, or 0, and its pair. `free` is 1 for the raters who can be asked."""
        pairs = slice(self._starts[target], self._starts[target + 1])
        if pairs.start == pairs.stop:
            return 0.0, -1
        values = self._values(pairs, target) * free[self.rater[pairs]]
        best = int(values.argmax())
        return float(values[best]), pairs.start + best

    def take(self, target: int, pair: int) -> None:
        """Allow for a question that is now in the plan. Another on the same target would do better to await it."""
        share = min(self._settled[pair] / self._left[target], 1)
        self._open[pair] = False
        self._worth[target] *= _WAITING * (1 - share) + 1e-6
        self._check[target] += (1 - self._check[target]) * share
        self._turns[self.rater[pair]] += 1


def _shortlist(listed: Ints, queue: int, promise: Floats, check: Floats, n: int) -> Ints:
    """Of the `listed` targets: the queue, those with most left to gain, and some on which raters can be checked."""
    rest = listed[listed >= queue]
    best = [
        rest[np.argsort(-values[rest], kind="stable")[:size]] for values, size in ((promise, 2 * n + 500), (check, 50))
    ]
    return np.unique(np.concatenate([listed[listed < queue], *best]))
