"""What raters and scores are judged on: the ratings, any gold, the groups and the priors."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewlabels.core.arrays import Bools, Floats, Ints, Values, scramble
from fewlabels.core.ids import IdIndex
from fewlabels.core.ratings import Ratings, rater_key
from fewlabels.raters.drawing import draw_truths
from fewlabels.raters.priors import Priors, pseudo_counts
from fewlabels.raters.resampling import Truths

_FEWEST, _LEAST_SHARE = 10, 0.02  # of items that can settle a dispute


@dataclass(frozen=True, eq=False)
class Scores:
    """What is under test: for some targets, a score for each class, and the class that is called.

    Where ordered classes have just one score, that is `single`, and `proba` holds only the calls. For a model that
    learnt from raters, `taught` is what the raters alone believe of each of `rows`.
    """

    rows: Ints
    proba: Floats
    called: Ints
    single: Floats | None = None
    taught: Floats | None = None

    def at_least(self, grade: int) -> Floats:
        """The score for being of this class or a higher one."""
        return self.proba[:, grade:].sum(axis=1) if self.single is None else self.single


@dataclass(frozen=True, eq=False)
class Study:
    """Ratings, with what else bears on judging them.

    Attributes
    ----------
    ratings : Ratings
    belief : array
        The consensus, with a row for each of `ratings.ids`. It is where the draws start.
    units : array of int
        The group of each of `ratings.ids`.
    independent : bool
        Whether the user chose a method for independent raters. Dependence then only widens the intervals.
    """

    ratings: Ratings
    belief: Floats
    units: Ints
    priors: Priors = None
    seed: int = 0
    independent: bool = False

    @cached_property
    def blind(self) -> Ratings:
        """The ratings that can judge a rater: not gold, and not given after a hint."""
        return self.ratings[~self.ratings.gold & ~self.ratings.hinted]

    @cached_property
    def has_gold(self) -> Bools:
        """For each of `ratings.ids`."""
        return np.bincount(self.ratings.target[self.ratings.gold], minlength=len(self.belief)) > 0

    @cached_property
    def opinions(self) -> Ints:
        """How many different raters saw each of `ratings.ids` with no hint."""
        width = len(self.ratings.raters)
        pairs = np.sort(self.blind.target.astype(np.int64) * width + self.blind.rater)
        return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // width, minlength=len(self.belief))

    @cached_property
    def stated(self) -> dict[int, Floats]:
        """The user's priors, by rater."""
        return pseudo_counts(self.priors, self.ratings)

    @cached_property
    def _lots(self) -> NDArray[np.uint64]:
        """A hash of the id of each rated target."""
        lots, rated = np.zeros(len(self.belief), np.uint64), np.flatnonzero(np.bincount(self.ratings.target))
        lots[rated] = IdIndex(self.ratings.ids[rated]).lots("truths")
        return lots

    @cached_property
    def class_order(self) -> Ints:
        """The classes by a hash of the items to which each was given, so that names play no part. Grades stay put."""
        ratings, k = self.ratings, self.belief.shape[1]
        if ratings.scale.kind == "ordinal":
            return np.arange(k)
        return np.argsort(_totals(ratings.label.astype(np.intp), self._lots[ratings.target], k), kind="stable")

    @cached_property
    def rank(self) -> Ints:
        """Each rater's place by a hash of their ratings. A name only parts raters who said just the same."""
        blind, names = self.blind, self.ratings.raters
        continuous = blind.scale.kind == "continuous"
        said = blind.label if continuous else np.argsort(self.class_order)[blind.label.astype(np.intp)]
        marks = scramble(self._lots[blind.target] + said.astype(np.float64).view(np.uint64))
        stated = np.array([self.stated[j].sum() if j in self.stated else 0 for j in range(len(names))])
        return np.argsort(np.lexsort((IdIndex(names).lots("raters"), stated, _totals(blind.rater, marks, len(names)))))

    def checked(self, scored: Bools | bool = False) -> tuple[Ints, Ints, bool]:
        """The targets with gold or a second opinion, their groups from 0, and whether they identify the raters.

        Two opinions cannot say which of them is wrong. It takes three, or gold, or a prior.
        """
        voices = self.opinions + scored
        rows = np.flatnonzero((voices > 1) | self.has_gold)
        rows = rows[np.argsort(self._lots[rows])]
        _, first, units = np.unique(self.units[rows], return_index=True, return_inverse=True)
        voices[self.blind.target[np.isin(self.blind.rater, list(self.stated))]] += 1
        settled = int(((voices > 2) | self.has_gold)[rows].sum())
        enough = settled >= max(min(_FEWEST, len(rows)), _LEAST_SHARE * len(rows), 1)
        return rows, np.argsort(np.argsort(first))[units], enough

    @cached_property
    def truths(self) -> Truths:
        """Plausible truths from the ratings alone."""
        return self.given(None)

    def given(self, scores: Scores | None) -> Truths:
        """Plausible truths, with a score as one more rater. Leaving the score out would understate its worth."""
        return draw_truths(self, scores)


def by_name(raters: Values) -> list[int]:
    """The raters' positions in order of name, with 2 before 10."""
    keys = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), rater_key(name)) for name in raters.tolist()]
    return sorted(range(len(keys)), key=keys.__getitem__)


def _totals(codes: Ints, marks: NDArray[np.uint64], n: int) -> NDArray[np.uint64]:
    """The sum of the marks with each code. Whole numbers that wrap around add up the same in any order."""
    totals = np.zeros(n, np.uint64)
    np.add.at(totals, codes, marks)
    return totals
