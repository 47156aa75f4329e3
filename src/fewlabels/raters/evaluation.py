"""Accuracy, sensitivity, specificity and the ROC curve of a classifier or a new reader, with no gold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.errors import count, listing
from fewlabels.core.intervals import Figure
from fewlabels.core.results import ClassResult
from fewlabels.core.roc import roc
from fewlabels.core.scale import Scale
from fewlabels.raters.resampling import Truths, is_among
from fewlabels.raters.study import Scores


@dataclass(frozen=True)
class Evaluation:
    """How good some scores or labels are. Print it to get a sentence.

    Attributes
    ----------
    accuracy : Figure
        Like each figure here, it has a `value`, and a 95% interval from `low` to `high`.
    by_class : list of ClassResult
        For each class against the rest: `sensitivity`, `specificity`, `precision`, `auc` and the points of the `roc`.
    by_cut : list of ClassResult
        For ordered classes, the same for each class but the lowest, together with those above it.
    positive : int or None
        With two classes, the position of the positive one.
    items : int
        How many items it rests on.
    assumes : str
    """

    accuracy: Figure | None
    by_class: list[ClassResult]
    by_cut: list[ClassResult]
    positive: int | None
    items: int
    assumes: str

    def _of_positive(self, name: str) -> Any:
        if self.positive is None:
            raise AttributeError(f"With more than two classes, each has its own {name}. See by_class.")
        return getattr(self.by_class[self.positive], name)

    auc = property(lambda self: self._of_positive("auc"), doc="With two classes, the area under the ROC curve.")
    roc = property(lambda self: self._of_positive("roc"), doc="With two classes, (1 − specificity, sensitivity).")
    sensitivity = property(lambda self: self._of_positive("sensitivity"), doc="With two classes.")
    specificity = property(lambda self: self._of_positive("specificity"), doc="With two classes.")

    def __str__(self) -> str:
        named = {"accuracy": self.accuracy}
        if self.positive is not None:
            named = {"AUC": self.auc, "sensitivity": self.sensitivity, "specificity": self.specificity, **named}
        named |= {f"AUC for {cut.label}": cut.auc for cut in self.by_cut}
        parts = [f"{name} {f.value:.3f} ({f.low:.3f} to {f.high:.3f})" for name, f in named.items() if f]
        return f"On {count(self.items, 'item')}: {', '.join(parts)}. {self.assumes}"


def cut_name(scale: Scale, cut: int) -> str:
    """What an ordered class is called, together with those above it."""
    return f"{scale.classes[cut]}{' or higher' * (cut + 1 < len(scale.classes))}"


def assumption(truths: Truths) -> str:
    """What figures for a score rest on."""
    if truths.exact:
        return "Every item has gold."
    if not truths.identified:
        return "These ratings cannot tell who is wrong, so this measures agreement with the raters' labels."
    return (
        "The truth is estimated from the raters and the predictions together, which assumes that the raters did not "
        "see the predictions. A mistake that both share passes for a right answer."
    )


class Marking:
    """Scores beside plausible truths. `weights` are sampling weights, one for each scored item."""

    def __init__(self, truths: Truths, scores: Scores, weights: Floats | None = None) -> None:
        self.truths, self._scores, self._item = truths, scores, truths.positions(scores.rows)
        self.weights = self._placed(np.ones(len(scores.rows)) if weights is None else weights)
        self.called = self._placed(scores.called)
        # Scaled so that they add up to the number of equally weighted items that they are worth.
        self.weights *= self.weights.sum() / max(self.weights @ self.weights, 1e-300)

    def _placed(self, values: Any) -> Any:
        """Values for the scored items, in the order of the truths, with 0 for the other items."""
        placed = np.zeros(len(self.truths.rows), values.dtype)
        placed[self._item[self._item >= 0]] = values[self._item >= 0]
        return placed

    @property
    def accuracy(self) -> Figure | None:
        """The share of right calls."""

        def tally(truth: Ints, weights: Floats) -> tuple[Floats, Floats]:
            return self.weights[None] @ (weights * (truth == self.called[:, None])), self.weights[None] @ weights

        return self.truths.shares(tally, self.weights)[0]

    @property
    def confusion(self) -> Floats:
        """Expected counts, unweighted: a row for each true class and a column for each call."""
        counts = np.zeros((self.truths.n_classes,) * 2)
        np.add.at(counts, self.called, self.truths.belief * (self.weights > 0)[:, None])
        return counts.T

    def by_class(self, scale: Scale) -> list[ClassResult]:
        """The results of each class against the rest."""
        each = zip(scale.classes, np.eye(len(scale.classes), dtype=bool), self._scores.proba.T, strict=True)
        return [self._result(*one) for one in each]

    def by_cut(self, scale: Scale) -> list[ClassResult]:
        """For three or more ordered classes, the results of finding each class or a higher one."""
        codes = np.arange(len(scale.classes))
        cuts = codes[1:].tolist() if scale.kind == "ordinal" and len(codes) > 2 else []
        return [self._result(cut_name(scale, cut), codes >= cut, self._scores.at_least(cut)) for cut in cuts]

    def _result(self, label: Any, classes: Bools, score: Floats) -> ClassResult:
        belief, called, score = self.truths.belief @ classes, classes[self.called], self._placed(score)
        n, step = len(belief), np.unique(score, return_inverse=True)[1]
        steps = sparse.csr_array((self.weights, (step, np.arange(n))), (step.max() + 1, n))

        def tally(truth: Ints, weights: Floats) -> tuple[Floats, Floats]:
            positive = weights * is_among(truth, classes)
            negative = weights - positive
            (found, missed), (false, spared) = (self.weights * [called, ~called] @ x for x in (positive, negative))
            rise, run = steps @ positive, steps @ negative
            # The area is given the weight of 3mn / (m + n) items, as in `roc`.
            scale = 3 / np.maximum(found + missed + false + spared, 1e-300)
            pairs, ordered = (found + missed) * (false + spared), np.sum(rise * (run.cumsum(axis=0) - run / 2), axis=0)
            hits = [found, spared, found, scale * ordered]
            return np.array(hits), np.array([found + missed, spared + false, found + false, scale * pairs])

        positive, negative = self.weights * belief, self.weights * np.maximum(1 - belief, 0)
        figures = self.truths.shares(tally, min(positive, negative, key=np.sum))
        curve = roc(score, positive, negative)
        tested = round(float(belief @ (self.weights > 0)))
        points = [] if curve is None or figures[3] is None else curve.points
        return ClassResult(label, tested, figures[0], figures[1], figures[2], figures[3], points)

    def evaluation(self, scale: Scale, positive: int | None) -> Evaluation:
        """Everything."""
        items = int(np.count_nonzero(self.weights))
        assumes = assumption(self.truths)
        if self._scores.single is not None:
            assumes += (
                " The scores were cut into classes of the sizes that the raters use, which does not affect an AUC."
            )
        results = self.by_class(scale)
        if positive is not None and (auc := results[positive].auc) and auc.high < 0.5:
            assumes += f" High scores go with {listing([scale.classes[1 - positive]])}: is that the positive class?"
        return Evaluation(self.accuracy, results, self.by_cut(scale), positive, items, assumes)
