"""A team in a simulation: who would say what of each item, and at what cost."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from fewlabels.active.planning.team import Team, read_costs
from fewlabels.core.answers import Level
from fewlabels.core.arrays import Floats, Ints, Values, as_values
from fewlabels.core.errors import InputError, listing
from fewlabels.core.ratings import Ratings


@dataclass(frozen=True, eq=False)
class Script:
    """The answers that are there to be had: for each, a row of the pool, a position in `names`, and a class."""

    row: Ints
    rater: Ints
    label: Ints
    names: Values
    costs: Floats

    def __getitem__(self, which: Any) -> Self:
        return type(self)(self.row[which], self.rater[which], self.label[which], self.names, self.costs)

    def among(self, rows: Ints) -> Self:
        """The answers about some rows, which are numbered afresh."""
        place = np.full(max(self.row.max(initial=0), rows.max(initial=0)) + 1, -1)
        place[rows] = np.arange(len(rows))
        kept = self[place[self.row] >= 0]
        return type(self)(place[kept.row], kept.rater, kept.label, self.names, self.costs)

    def labels(self, rows: Ints, raters: Ints) -> Ints:
        """What these raters say of these rows. Of a rater's repeats, the first counts."""
        codes = self.row.astype(np.intp) * len(self.names) + self.rater
        order = np.argsort(codes, kind="stable")
        return self.label[order[np.searchsorted(codes[order], rows * len(self.names) + raters)]]


@dataclass(frozen=True, eq=False)
class Raters:
    """Raters with their costs. With `accuracies` they are simulated; with none, their real ratings are replayed."""

    names: Values
    costs: Floats
    accuracies: Floats | None

    @classmethod
    def of(cls, costs: Any, accuracies: Any, replay: bool) -> Self | None:
        """Check the arguments of `compare`. None if they name no team.

        >>> Raters.of({"Ann": 10, "Bo": 1}, {"Bo": 0.7, "Ann": 0.9}, False).accuracies.tolist()
        [0.9, 0.7]
        """
        if replay and accuracies is not None:
            raise InputError("Raters are either simulated or replayed. Leave out the accuracies, or --replay.")
        if not replay and accuracies is None:
            if costs is None:
                return None
            raise InputError("To simulate these raters, give --accuracies. To use their real ratings, give --replay.")
        if accuracies is not None and not (isinstance(accuracies, Mapping) and accuracies):
            raise InputError("Give the accuracies as a dict, as in {'Ann': 0.95, 'Bo': 0.75}.")
        stated = dict(accuracies or {})
        if costs is None and replay:
            return cls(as_values(()), np.empty(0), None)
        team = Team(*read_costs(dict.fromkeys(stated, 1) if costs is None else costs))
        if team.prices_level(Level.ITEM) or team.prices_level(Level.BAG):
            raise InputError(
                "A comparison asks at the level of the known labels. Give each rater one cost, with no level."
            )
        own = team.costs(Level.ITEM, Level.ITEM)
        if replay:
            return cls(team.names, own, None)
        places = team.find(as_values(stated.keys()))
        if sorted(places.tolist()) != list(range(len(team))):
            raise InputError(
                f"There are costs for {listing(team.names)}, but accuracies for {listing(stated)}. Give each both."
            )
        for name, accuracy in stated.items():
            if not isinstance(accuracy, Real) or not 0 <= float(accuracy) <= 1:
                raise InputError(f"The accuracy of {listing([name])} is {accuracy!r}. Give a share, such as 0.8.")
        return cls(team.names, own, np.array(list(stated.values()), np.float64)[np.argsort(places)])

    @property
    def cheapest(self) -> float:
        """The least that a label costs."""
        return float(self.costs.min()) if len(self.costs) else 1.0

    def simulated(self, truth: Ints, n_classes: int, seed: int) -> Script:
        """Each rater on each row. Errors are independent, and go to any other class alike."""
        assert self.accuracies is not None
        rng, (row, rater) = np.random.default_rng([seed, 1]), np.indices((len(truth), len(self.names))).reshape(2, -1)
        shift = (rng.random(len(row)) >= self.accuracies[rater]) * rng.integers(1, n_classes, len(row))
        return Script(row, rater, (truth[row] + shift) % n_classes, self.names, self.costs)

    def replayed(self, ratings: Ratings) -> Script:
        """The real ratings of these raters; of all raters, at a cost of 1, if none is named."""
        ratings = ratings[~ratings.gold & ~ratings.hinted]
        named = np.array([name is not None for name in ratings.raters.tolist()], bool)
        present = np.intersect1d(ratings.rater, np.flatnonzero(named))
        if not len(present):
            raise InputError(
                "There are no raters to replay. Give --labels a file with the columns id, rater and label."
            )
        names, costs = (self.names, self.costs) if len(self.names) else (ratings.raters[present], np.ones(len(present)))
        member = Team(names, np.empty(0)).find(ratings.raters)
        if len(missing := np.setdiff1d(np.arange(len(names)), member[present])):
            raise InputError(
                f"There are no ratings by {listing(names[missing])}, only by {listing(ratings.raters[present])}. "
                "Correct the names."
            )
        ratings = ratings[member[ratings.rater] >= 0]
        script = Script(ratings.target, member[ratings.rater], ratings.label.astype(np.intp), names, costs)
        return script[np.unique(script.row.astype(np.intp) * len(names) + script.rater, return_index=True)[1]]
