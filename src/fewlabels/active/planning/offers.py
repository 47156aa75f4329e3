"""The questions of one level that may be asked, each with its expected gain."""

from dataclasses import replace

import numpy as np

from fewlabels.active.planning.noise import Noise
from fewlabels.active.planning.skills import Skills
from fewlabels.active.planning.targets import Targets
from fewlabels.active.planning.team import Team
from fewlabels.active.planning.trials import Trials, rigour, trial_weights
from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.ratings import Ratings

Pairs = tuple[Ints, Ints]
"""Positions in `ratings.ids`, and in the team. A rater who is not in the team is -1."""

_LUCK_ON_NEW, _LUCK_ON_RATED = 0.6, 0.2
_WAITING = 0.9
_TRIAL = 1e6
_IMAGINED_ANSWERS = 10


class Offers:
    """Pairs of a target, by its position in `targets.rows`, and a rater, by position in the team.

    `costs` is infinite for those who do not work at this level. With no `allowed` pairs, any may be asked.
    """

    def __init__(
        self, targets: Targets, team: Team, costs: Floats, allowed: Pairs | None, pending: Pairs, n: int, seed: int
    ) -> None:
        self.targets, self.costs = targets, costs
        self._fading = iter(np.ones(n + 1) if targets.fading is None else targets.fading)
        self._fade = next(self._fading)
        ratings, size, rows, working = targets.ratings, len(team), targets.rows, np.isfinite(costs)
        place = np.full(len(ratings.ids), -1)
        place[rows] = np.arange(len(rows))
        seat, seen = _seated(ratings, team, place)
        dearness = np.zeros(len(seen.raters))
        dearness[:size][working] = np.log(costs[working] / costs.min(initial=np.inf))
        known = (Noise if ratings.scale.kind == "continuous" else Skills)(seen, targets.prior, len(rows), dearness)

        gaps, waiting = ratings.unanswered, place[pending[0]]
        done = np.r_[seen.target, place[gaps.target[gaps.skipped]], waiting]
        by = np.r_[seen.rater, seat[gaps.rater[gaps.skipped]], pending[1]]
        spent = np.unique((done * size + by)[(done >= 0) & np.isin(by, np.flatnonzero(working))])
        open_ = np.bincount(spent // max(size, 1), minlength=len(rows)) < working.sum()
        open_[seen.target[seen.gold]] = False
        self._begun = np.bincount(np.r_[seen.target, waiting[waiting >= 0]], minlength=len(rows)) > 0
        if allowed is None:
            codes = _shortlist(open_, targets.queue, targets.worth * known.left, self._begun, spent, working, n)
            reach = np.ones(size)
        else:
            usable = (place[allowed[0]] >= 0) & open_[place[allowed[0]]] & working[allowed[1]]
            codes = np.unique((place[allowed[0]] * size + allowed[1])[usable])
            reach = np.bincount(allowed[1], minlength=size) / max(len(np.unique(allowed[0])), 1)
        self._target, self.rater = np.divmod(codes[~np.isin(codes, spent)], size)
        self._starts = np.searchsorted(self._target, np.arange(len(rows) + 1))
        self._settled, self._left = known.settled(self._target, self.rater), known.left + 1e-12

        # Thompson's rule: a rater who may be the best is sometimes taken for it, which also spreads the work.
        draws = np.random.default_rng([seed, targets.level, len(ratings), len(waiting)]).normal(size=len(self.rater))
        spread = np.where(self._begun, _LUCK_ON_RATED, _LUCK_ON_NEW)[self._target]
        self._luck = np.exp(draws * spread * np.minimum(known.unsure, 1)[self.rater])
        answers, skips = (
            np.bincount(who, minlength=size)[:size] for who in (seen.rater, seat[gaps.rater[gaps.skipped]])
        )
        willing = (answers + _IMAGINED_ANSWERS) / (answers + skips + _IMAGINED_ANSWERS)  # a skip is paid for too
        self._rate = (self._settled + 1e-9) * (willing / costs)[self.rater]
        self._worth = targets.worth + 1e-9
        np.multiply.at(self._worth, waiting[waiting >= 0], 0.4)
        # Labels with no name may well be those of a rater who is alone in the team.
        reach *= working.sum() + sum(name is not None for name in ratings.raters[seat >= size].tolist()) > 1
        modelled = targets.queue > 0 and isinstance(known, Skills)
        reach *= willing * trial_weights(known.power[:size], known.unsure[:size] * (not modelled), costs)
        # With no model and equal costs, second opinions can wait until every target has a first.
        overlap, prices = bool(targets.queue or dearness.any()), costs / team.prices.min(initial=1e300)
        credit = rigour(seen, known.power) if dearness.any() and not modelled else 1.0
        self._trials = Trials.of(
            seen, (waiting, pending[1]), prices, reach, n, overlap=overlap, modelled=modelled, credit=credit
        )
        # With no model to check it by, a trial teaches most where the other answers are sure.
        self._lesson = np.clip(1 - known.left, 0.05, 1) if targets.prior is None else np.ones(len(rows))

    def ceilings(self) -> Floats:
        """For each target, no less than what `best` gives."""
        best = np.zeros(len(self._worth))
        np.maximum.at(best, self._target, self._rate * self._urgency(slice(None), self._target))
        return best * self._worth * self._fade

    def _urgency(self, pairs: slice, target: Ints | int) -> Floats:
        return 1 + _TRIAL * self._lesson[target] * self._trials.due(self.rater[pairs], self._begun[target])

    def best(self, target: int, free: Bools) -> tuple[float, int]:
        """The best gain for the cost on a target from the raters who are `free`, or 0; and the pair to ask."""
        pairs = slice(self._starts[target], self._starts[target + 1])
        if pairs.start == pairs.stop:
            return 0.0, -1
        rates = self._rate[pairs] * free[self.rater[pairs]]
        if self._trials.open:
            rates *= self._urgency(pairs, target)
        gain = float(rates.max() * self._worth[target] * self._fade)
        return gain, pairs.start + int(np.argmax(rates * self._luck[pairs]))

    def take(self, target: int, pair: int) -> None:
        """Allow for a question that is now in the plan. Another on the same target would do better to await it."""
        self._trials.count(self.rater[pair], self._begun[target])
        self._rate[pair], self._begun[target], self._fade = 0, True, next(self._fading)
        self._worth[target] *= _WAITING * max(1 - self._settled[pair] / self._left[target], 1e-3)


def _seated(ratings: Ratings, team: Team, place: Ints) -> tuple[Ints, Ratings]:
    """A number for each rater, the team's first, and the ratings by those numbers and by each target's `place`."""
    seat = team.find(ratings.raters)
    seat[seat < 0] = len(team) + np.arange(np.count_nonzero(seat < 0))
    seen, seats = ratings[place[ratings.target] >= 0], max(len(team), seat.max(initial=0) + 1)
    return seat, replace(seen, target=place[seen.target], rater=seat[seen.rater], raters=np.arange(seats))


def _shortlist(open_: Bools, queue: int, promise: Floats, begun: Bools, spent: Ints, working: Bools, n: int) -> Ints:
    """The pairs of the queue, and of the new and the begun targets with most left to gain for each rater."""
    order = queue + np.argsort(-promise[queue:], kind="stable")
    order, size, most = order[open_[order]], len(working), 2 * n + 200
    firsts = np.r_[np.flatnonzero(open_[:queue]), order[~begun[order]][:most]]
    order, parts = order[begun[order]], [np.empty(0, np.intp)]
    for rater in np.flatnonzero(working).tolist():
        done = spent[spent % size == rater]
        codes = order[: most + len(done)] * size + rater
        parts += [firsts * size + rater, codes[~np.isin(codes, done)][:most]]
    return np.sort(np.concatenate(parts))
