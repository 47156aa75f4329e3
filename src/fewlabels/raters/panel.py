"""Ratings in the compact form that rater models work on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from fewlabels.core.arrays import Bools, Floats, Ints, Values, chunks
from fewlabels.core.ratings import Ratings
from fewlabels.raters.priors import Priors, pseudo_counts
from fewlabels.raters.vote import as_given, reconciled

IN_CACHE = 2**16
"""How many numbers a work array may hold and stay in the processor's cache."""

_FEWEST_FOR_A_PATTERN = 20  # targets
_CLEAR_CORRELATION = 0.15


@dataclass(frozen=True, eq=False)
class Panel:
    """The fallible ratings of targets 0 to `n_targets` − 1, with gold set apart.

    Attributes
    ----------
    target, rater, label : arrays
        One entry for each rating, in order of target. A label is a position in `classes`, or a measurement.
    counted : array of bool
        Whether a rating says anything of its rater's quality. One given after a hint does not.
    classes : array of int
        The classes that somebody has used, as positions on the scale. Empty for measurements.
    vote : array
        The belief that takes each label as given. It is exact for the `known` targets, which have gold.
    stated : mapping
        The user's prior for a rater: pseudo-counts by true class and answer, or a Gamma's shape and rate.
    smoothed : bool
        Whether the other raters get a model's own prior.
    linked : array like `vote`, optional
        The log-likelihood of each class from the labels at the other level. The vote allows for it.
    """

    target: Ints
    rater: Ints
    label: Values
    counted: Bools
    n_raters: int
    classes: Ints
    vote: Floats
    known: Ints
    stated: Mapping[int, Floats] = field(default_factory=dict)
    smoothed: bool = True
    linked: Floats | None = None

    @classmethod
    def of(
        cls, ratings: Ratings, target: Ints, n_targets: int, priors: Priors = None, linked: Floats | None = None
    ) -> Self:
        """Arrange ratings, given each one's position among the rated targets."""
        label: Values = ratings.label
        classes = np.empty(0, np.intp)
        stated = pseudo_counts(priors, ratings)
        if ratings.scale.kind != "continuous":
            used = np.bincount(label, minlength=len(ratings.scale.classes)) > 0
            classes = np.flatnonzero(used)
            label = label if used.all() else (np.cumsum(used) - 1)[label]
            stated = {rater: counts[np.ix_(classes, classes)] for rater, counts in stated.items()}
        gold = ratings.gold
        vote = as_given(target, label, gold, n_targets, len(classes))
        if linked is not None:
            linked = linked[:, classes]
            vote = reconciled(vote, linked, target[gold])
        fallible = np.argsort(target)
        fallible = fallible[~gold[fallible]]
        return cls(
            target=target[fallible],
            rater=ratings.rater[fallible],
            label=label[fallible],
            counted=~ratings.hinted[fallible],
            n_raters=len(ratings.raters),
            classes=classes,
            vote=vote,
            known=np.unique(target[gold]),
            stated=stated,
            smoothed=not isinstance(priors, str),
            linked=linked,
        )

    def among(self, raters: Ints) -> Self:
        """The same targets, with the ratings of some raters only."""
        kept = np.isin(self.rater, raters)
        columns = {name: getattr(self, name)[kept] for name in ("target", "rater", "label", "counted")}
        return replace(self, **columns, stated={j: prior for j, prior in self.stated.items() if j in raters})

    @property
    def n_targets(self) -> int:
        return len(self.vote)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @cached_property
    def times(self) -> Ints:
        """The number of ratings of each target."""
        return np.bincount(self.target, minlength=self.n_targets)

    @cached_property
    def first(self) -> Ints:
        """Where each target's ratings begin, and where the last one's end."""
        return np.r_[0, self.times.cumsum()].astype(np.int32)

    def runs(self) -> Iterator[tuple[slice, slice]]:
        """Runs of targets with their ratings, so short that a number for each rating and class stays in the cache."""
        for targets in chunks(self.n_targets, self.n_classes * len(self.target) // max(self.n_targets, 1), IN_CACHE):
            yield targets, slice(self.first[targets.start], self.first[targets.stop])

    @cached_property
    def votes(self) -> Floats:
        """The number of ratings of each target in each class."""
        return (self.cells.given @ self.cells.by_label.T).toarray()

    @cached_property
    def selective(self) -> bool:
        """Whether further opinions went to some targets only: to fewer than half, or mostly to the disputed ones.

        Plans and tie-breaking readers both leave this pattern, which is read from the ratings alone.
        """
        met, rated = self.times > 1, np.count_nonzero(self.times)
        if rated < _FEWEST_FOR_A_PATTERN or not self.n_classes:
            return False
        if 2 * np.count_nonzero(met) < rated:
            return True
        if not np.ptp(times := self.times[met].astype(float)):
            return False
        disputed = 1 - np.sum(self.votes[met] * (self.votes[met] - 1), axis=1) / (times * (times - 1))
        least = max(_CLEAR_CORRELATION, 3 / np.sqrt(len(times)))
        return bool(np.ptp(disputed) and np.corrcoef(times, disputed)[0, 1] > least)

    @cached_property
    def default_prior(self) -> Floats:
        """A column with 1 for each rater who gets a model's own prior, and 0 for the others."""
        weights = np.full((self.n_raters, 1), float(self.smoothed))
        weights[list(self.stated)] = 0
        return weights

    @cached_property
    def cells(self) -> "Cells":
        """The ratings as a sparse matrix."""
        return Cells(self)


class Cells:
    """The (rater, answer) pairs that occur. Models keep a row for each, so memory follows the ratings.

    Attributes
    ----------
    rater, label : arrays of int
        One entry for each cell.
    right : array of bool, cells by classes
        Whether the cell's answer is right, were the class true.
    diagonal : array of int
        The places of the right answers in a flattened array of cells by classes.
    stated : array, cells by classes
        The user's pseudo-counts. A rater who has some has a cell for every answer.
    of : array of int
        The cell of each rating.
    given : sparse matrix, targets by cells
        How often each target got each answer.
    counted : sparse matrix, cells by targets
        The same, transposed, of the ratings that count towards quality.
    by_rater, by_label : sparse matrices
        Each sums cells: those of a rater, and those of an answer.
    """

    def __init__(self, panel: Panel) -> None:
        k = panel.n_classes
        occurs = np.zeros((panel.n_raters, k), bool)
        occurs[panel.rater, panel.label] = occurs[list(panel.stated)] = True
        self.rater, self.label = np.nonzero(occurs)
        self.of = (np.cumsum(occurs, dtype=np.int32) - 1).reshape(occurs.shape)[panel.rater, panel.label]
        self.right = self.label[:, None] == np.arange(k)
        n = len(self.rater)
        self.diagonal = np.arange(n) * k + self.label
        self.stated = np.zeros((n, k)) if panel.stated else np.broadcast_to(0.0, (n, k))
        for rater, counts in panel.stated.items():
            self.stated[self.rater == rater] = counts.T

        def matrix(weights: Floats) -> sparse.csr_array:
            return sparse.csr_array((weights, self.of, panel.first), shape=(panel.n_targets, n))

        self.given = matrix(np.ones(len(self.of)))
        self.counted = (self.given if panel.counted.all() else matrix(panel.counted.astype(float))).T
        self.by_rater = sparse.csr_array((np.ones(n), (self.rater, np.arange(n))), shape=(panel.n_raters, n))
        self.by_label = sparse.csr_array((np.ones(n), (self.label, np.arange(n))), shape=(k, n))
