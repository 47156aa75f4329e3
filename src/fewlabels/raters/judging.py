"""The part of `Consensus` that judges raters and classifiers. Nothing heavy is imported until a figure is asked for."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fewlabels.core.answers import Answers
from fewlabels.core.arrays import Floats
from fewlabels.core.errors import InputError
from fewlabels.core.folds import cross_fit, folds
from fewlabels.core.items import Items
from fewlabels.core.ratings import Ratings, rater_key
from fewlabels.core.scale import Kind
from fewlabels.raters.evidence import Evidence
from fewlabels.raters.methods import checked_method
from fewlabels.raters.priors import Priors
from fewlabels.raters.vote import sole_leader
from fewlabels.tables import table_like

if TYPE_CHECKING:
    from fewlabels.raters.agreement import Agreement
    from fewlabels.raters.comparison import Comparison
    from fewlabels.raters.evaluation import Evaluation
    from fewlabels.raters.quality import Quality
    from fewlabels.raters.study import Scores


class Judging:
    """Figures from what `Consensus.fit` leaves."""

    method: str
    random_state: int
    evidence_: Evidence
    ratings_: Ratings
    items_: Items | None
    kind_: Kind
    _answers: Answers
    _priors: Priors
    _positive: int | None
    _like: Any

    @cached_property
    def quality_(self) -> "Quality":
        """What works out the figures below. Its `assumes` says what the raters' figures rest on."""
        from fewlabels.raters.quality import Quality
        from fewlabels.raters.study import Study

        ids, evidence = self.ratings_.ids, self.evidence_
        items = Items(ids, np.empty((len(ids), 0))) if self.items_ is None else self.items_
        if self.items_ is None and len(self._answers):
            items = items.grouped_by(self._answers)
        belief = np.zeros((len(ids), evidence.belief.shape[1]))
        belief[evidence.rows] = evidence.belief
        independent = checked_method(self.method, self.kind_) in ("dawid-skene", "raykar")
        study = Study(self.ratings_, belief, items.units, self._priors, self.random_state, independent)
        return Quality(study, self._positive)

    @cached_property
    def raters_(self) -> Any:
        """A table of each rater's quality: a pandas one if the ratings were, and otherwise a polars one.

        It has `sensitivity`, `specificity`, `accuracy`, `spammer_score` and a `verdict`; for more classes,
        `sensitivity_CLASS`; for measurements, `bias`, `sd` and `precision`. A figure's 95% interval is in the columns
        that end in `_low` and `_high`.
        """
        return table_like(self._like, self.quality_.columns)

    @property
    def agreement_(self) -> "Agreement":
        """Fleiss' kappa and Krippendorff's alpha."""
        return self.quality_.agreement

    def confusion(self, rater: Any) -> Any:
        """A rater's confusion matrix, as a table of `truth`, `answer`, and its `chance` with a 95% interval."""
        return table_like(self._like, self.quality_.confusion(rater))

    def evaluate(self, scores: Any = None, *, threshold: float | None = None) -> "Evaluation":
        """The accuracy, sensitivity, specificity and ROC curve of a classifier or a new reader. No gold is needed.

        Parameters
        ----------
        scores : path, dataframe, dict from id to score, or array in the order of `ids_`, optional
            A table has an `id`, and then a `score` for the positive or higher classes, or `p_CLASS`, or a `label`.
            They must not come from a model that trained on these ratings. By default, the learner's out-of-fold ones.
        threshold : float, optional
            A score above it calls the positive class. By default it is 0.5; for scores that are not probabilities, 0
            if they have both signs, and otherwise the middle of their range.

        Examples
        --------
        >>> from fewlabels.raters import Consensus
        >>> table = {"id": range(30), "Ann": [0, 1, 1] * 10, "Bo": [0, 1, 1] * 10, "Cy": [0, 1, 0] * 10}
        >>> Consensus().fit(table).evaluate([0.2, 0.9, 0.6] * 10).auc.value > 0.9
        True
        """
        return self.quality_.evaluate(self.scores(scores, threshold))

    def compare(self, first: Any, second: Any, *, scores: Any = None, threshold: float | None = None) -> "Comparison":
        """Two raters, on the items that both saw. One name may be "model", for the scores as in `evaluate`.

        Examples
        --------
        >>> from fewlabels.raters import Consensus
        >>> table = {"id": range(30), "Ann": [0, 1, 1] * 10, "Bo": [0, 1, 1] * 10, "Cy": [0, 1, 0] * 10}
        >>> round(Consensus().fit(table).compare("Ann", "Cy")["sensitivity"].value, 1)
        0.5
        """
        raters = set(map(rater_key, self.ratings_.raters.tolist()))
        wanted = scores is not None or "model" in {rater_key(first), rater_key(second)} - raters
        return self.quality_.compare(first, second, self.scores(scores, threshold) if wanted else None)

    def scores(self, source: Any = None, threshold: float | None = None) -> "Scores":
        """Scores as `evaluate` takes them, coded for `quality_`."""
        from fewlabels.raters.scores import read_scores

        self.quality_.check_classes()
        evidence, given = self.evidence_, self.out_of_fold() if source is None else source
        scores = read_scores(given, self.ratings_, evidence.rows, self.quality_.positive, threshold)
        if source is not None:
            return scores
        order = np.argsort(evidence.rows)
        return replace(scores, taught=evidence.opinion[order[np.searchsorted(evidence.rows[order], scores.rows)]])

    def out_of_fold(self) -> Floats:
        """A prediction for each of `ids_` by a learner that saw neither it nor its group. NaN where none could."""
        return self._out_of_fold.copy()

    @cached_property
    def _out_of_fold(self) -> Floats:
        if self.evidence_.learner is None or self.items_ is None:
            raise InputError("There are no scores to test. Give some (--scores), or features to learn from (--items).")
        rows, belief = self.evidence_.rows, self.evidence_.belief
        strata = None if self.kind_ == "continuous" else sole_leader(belief)
        parts = folds(self.items_, rows, strata=strata, seed=self.random_state)
        return cross_fit(self.evidence_.learner, self.items_, rows, belief, parts, "Testing the classifier")
