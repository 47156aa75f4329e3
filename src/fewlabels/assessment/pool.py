"""Assessing a model from the labels of its own pool."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from fewlabels.assessment.audit import History
from fewlabels.assessment.curve import Advice, CurvePoint, advise, learning_curve
from fewlabels.assessment.estimate import Estimate, estimate_from, population, too_few
from fewlabels.assessment.sample import MIN_LABELS, Sample, fair_sample
from fewlabels.assessment.summary import Assessment
from fewlabels.assessment.suspects import suspects
from fewlabels.assessment.trial import Training, Trial
from fewlabels.assessment.uncertain import allowing_for_raters
from fewlabels.core.learner import Learner
from fewlabels.core.ratings import Ratings

_OUTGROWN = (
    "The pool has grown since the audit began, or a sheet is missing, so the earlier draws no longer stand for it. "
    "A round with an audit share of 1 (--audit 1) catches up soonest."
)


class PoolAssessor:
    """Works each figure out when it is first asked for, since each costs some fits."""

    def __init__(self, training: Training, fitted: Learner, history: History, ratings: Ratings) -> None:
        items, self._about = training.items, population(training.items)
        if (items.group is not None or items.bag is not None) and not np.ptp(items.units):
            # With one slide there is no other to test on, and no other that the figure could be about.
            whole = "bag" if items.group is None else "group"
            training = replace(training, items=replace(items, group=None, bag=None, across=None))
            self._about = f"other {items.noun}s of this one {whole}, not on new {whole}s"
        self._training, self._fitted, self._ratings = training, fitted, ratings
        self._sample, self._hinted = fair_sample(training.items, history, training.seed), history.hinted

    @cached_property
    def _trial(self) -> Trial | None:
        if self._sample.answered.sum() < MIN_LABELS:
            return None
        return allowing_for_raters(self._training.trial(self._sample), self._ratings, self._training)

    @cached_property
    def _curve(self) -> list[CurvePoint]:
        if self._trial is None or self.estimate.interval is None:
            return []
        return learning_curve(self._training, self._sample, self._trial)

    @cached_property
    def estimate(self) -> Estimate:
        """The accuracy with its interval."""
        answered = self._sample.answered
        if self._trial is None:
            none = too_few(self._sample.method, int(answered.sum()), int((~answered).sum()))
            return replace(none, note=f"{_OUTGROWN} {none.note}") if self._sample.outgrown else none
        return estimate_from(self._trial, self._about)

    @cached_property
    def advice(self) -> Advice:
        """Whether to go on labelling."""
        if self._sample.outgrown and self._trial is None:
            return Advice(False, "the pool has new items, on which the model has not been tested.")
        return advise(self._training, self._fitted, self._curve, self._hinted)

    @cached_property
    def cross_validated(self) -> Trial:
        """Each labelled item, predicted by a model that trained on neither it nor its group."""
        training, every = self._training, self._trial
        if every is None or len(every.rows) < len(training.rows):
            ones = np.ones(len(training.rows))
            every = training.trial(Sample("cross-validation", training.rows, ones, ones > 0))
        return every

    @cached_property
    def assessment(self) -> Assessment:
        """Everything."""
        training = self._training
        doubts = suspects(training.items, self.cross_validated)
        return Assessment.of(
            self.estimate, training.scale, self._trial, suspects=doubts, curve=self._curve, advice=self.advice
        )
