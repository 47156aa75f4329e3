"""Predictions for labelled items by models that did not train on them."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from fewlabels.assessment.sample import Method, Sample
from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.decision import decide
from fewlabels.core.estimator import clone
from fewlabels.core.folds import cross_fit, folds
from fewlabels.core.items import Items
from fewlabels.core.learner import Learner
from fewlabels.core.scale import Scale
from fewlabels.raters.vote import sole_leader

if TYPE_CHECKING:
    from fewlabels.raters.evaluation import Marking
    from fewlabels.raters.resampling import Truths

_FEW_LABELS = 500
_MIXED_CURVE_FOLDS = 4


@dataclass(frozen=True, eq=False)
class Trial:
    """Predictions beside labels. For measurements, `truth` and `proba` hold a mean and a precision.

    `skipped_weights` and `skipped_units` belong to sampled items that got no label. Where raters disagree, `truths`
    stands in for `truth`, and `assumes` says on what that rests.
    """

    method: Method
    scale: Scale
    class_weights: Floats
    rows: Ints
    truth: Floats
    proba: Floats
    weights: Floats
    units: Ints
    skipped_weights: Floats
    skipped_units: Ints
    truths: "Truths | None" = None
    assumes: str = ""

    @classmethod
    def of(
        cls, items: Items, sample: Sample, scale: Scale, class_weights: Floats, truth: Floats, proba: Floats
    ) -> "Trial":
        """`truth` and `proba` have a row for each answered row of the sample."""
        rows, skipped = sample.rows[sample.answered], sample.rows[~sample.answered]
        weights, skipped_weights = sample.weights[sample.answered], sample.weights[~sample.answered]
        return cls(
            *(sample.method, scale, class_weights, rows, truth, proba),
            *(weights, items.units[rows], skipped_weights, items.units[skipped]),
        )

    @property
    def predicted(self) -> Ints:
        """The class that the model gives each row."""
        return decide(self.proba, self.class_weights)

    @property
    def marking(self) -> "Marking | None":
        """What gives the figures where the truth is uncertain."""
        if self.truths is None:
            return None
        from fewlabels.raters.evaluation import Marking
        from fewlabels.raters.study import Scores

        return Marking(self.truths, Scores(self.rows, self.proba, self.predicted), self.weights)

    def only(self, kept: Bools) -> "Trial":
        """The trial on some of its rows."""
        columns = ("rows", "truth", "proba", "weights", "units")
        return replace(self, **{name: getattr(self, name)[kept] for name in columns})


@dataclass(frozen=True, eq=False)
class Training:
    """What a model was trained on, so that it can be trained again on a part of it.

    `rows` are in the order in which they were labelled. `targets` is what the learner fits, and `truth` what the
    raters alone say.
    """

    items: Items
    rows: Ints
    targets: Floats
    truth: Floats
    scale: Scale
    class_weights: Floats
    learner: Learner
    seed: int

    def positions(self, rows: Ints) -> Ints:
        """Where some labelled rows stand in `self.rows`."""
        order = np.argsort(self.rows)
        return order[np.searchsorted(self.rows, rows, sorter=order)]

    def refit(self, positions: Ints) -> Learner:
        """A fresh learner, fitted to some of the labels."""
        return clone(self.learner).learn(self.items, self.rows[positions], self.targets[positions])

    def trial(self, sample: Sample, first: int | None = None) -> Trial:
        """Test on a sample by cross-fitting, so that its labels still train the final model.

        With `first`, the models see only so many of the labels, less their own fold.
        """
        items, rows, tested = self.items, self.rows, self.positions(sample.rows[sample.answered])
        strata = None if self.scale.kind == "continuous" else sole_leader(self.truth)
        # While labels are few, each fold's loss of them shows as gloom in the estimate.
        n_folds = 20 if sample.method == "audit" and first is None and len(rows) < _FEW_LABELS else None
        if items.across is not None:  # each fit also learns from the other level, at ten times the cost
            n_folds = None if first is None else _MIXED_CURVE_FOLDS
        parts = folds(items, rows, tested=tested, strata=strata, n_folds=n_folds, seed=self.seed)
        early = ((train[train < (first or len(rows))], test) for train, test in parts)
        proba = cross_fit(self.learner, items, rows, self.targets, early, f"Testing on {first or len(rows):,} labels")
        trial = Trial.of(items, sample, self.scale, self.class_weights, self.truth[tested], proba[tested])
        return trial.only(~np.isnan(trial.proba[:, 0]))
