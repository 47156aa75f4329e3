"""How good each rater is, and any classifier beside them."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from fewlabels.core.arrays import Ints, Values
from fewlabels.core.cause import plain_cause
from fewlabels.core.errors import InputError, listing
from fewlabels.core.ratings import rater_key
from fewlabels.raters.accuracy import RaterAccuracy
from fewlabels.raters.agreement import Agreement, agreement
from fewlabels.raters.comparison import Comparison, calls, paired
from fewlabels.raters.evaluation import Evaluation, Marking
from fewlabels.raters.measuring import RaterErrors
from fewlabels.raters.resampling import Scenario, Truths
from fewlabels.raters.study import Scores, Study, by_name

MODEL = "model"
_MOST_CLASSES_LISTED = 20


class Quality:
    """Each figure is worked out when it is first asked for.

    With two classes, `positive` is the position of the positive one. By default it is the one opposite
    "normal" or the like, and else the last.
    """

    def __init__(self, study: Study, positive: int | None = None) -> None:
        ratings = study.ratings
        self.study, self.scale, self.names = study, ratings.scale, ratings.raters
        if positive is None and len(self.scale.classes) == 2:
            positive = int(plain_cause(self.scale.classes) != 0)
        self.positive = positive if len(self.scale.classes) == 2 else None
        self.measured = self.scale.kind == "continuous"
        self.given = np.bincount(ratings.rater[~ratings.gold], minlength=len(self.names))
        self._last: tuple[Scores, Truths] | None = None

    @cached_property
    def listed(self) -> Ints:
        """The raters who have ratings or a prior, in order of name."""
        return np.array([j for j in by_name(self.names) if self.given[j] or j in self.study.stated], np.intp)

    @cached_property
    def accuracy(self) -> RaterAccuracy:
        """The raters' figures, for classes."""
        return RaterAccuracy(self.study)

    @cached_property
    def errors(self) -> RaterErrors:
        """The raters' figures, for measurements."""
        return RaterErrors(self.study)

    @cached_property
    def agreement(self) -> Agreement:
        """Fleiss' kappa and Krippendorff's alpha."""
        return agreement(self.study.ratings, self.study.units)

    @cached_property
    def columns(self) -> dict[str, Values]:
        """A table with a row for each of the `listed` raters."""
        columns: dict[str, Values] = {"rater": self.names, "ratings": self.given}
        if self.measured:
            errors = self.errors
            columns |= {"checked": errors.checked, **errors.bias.columns("bias"), **errors.sd.columns("sd")}
            columns |= errors.precision.columns("precision")
        else:
            found = self.accuracy
            columns["checked"] = found.checked
            if self.positive is not None:
                columns |= found.recall[self.positive].columns("sensitivity")
                columns |= found.recall[1 - self.positive].columns("specificity")
            columns |= found.accuracy.columns("accuracy")
            columns |= {"spammer_score": found.spammer_score, "verdict": np.array(found.verdict, object)}
            if 2 < len(self.scale.classes) <= _MOST_CLASSES_LISTED:
                for name, recall in zip(self.scale.classes, found.recall, strict=True):
                    columns |= recall.columns(f"sensitivity_{name}")
        return {name: column[self.listed] for name, column in columns.items()}

    @property
    def assumes(self) -> str:
        """What the raters' figures rest on."""
        rows, _, identified = self.study.checked()
        gold = self.study.has_gold[rows]
        if not len(rows):
            return "No item has gold or two raters, so nothing shows how good a rater is."
        if gold.all():
            return "Every item that counts has gold."
        if not (identified if self.measured else self.study.truths.identified):
            return (
                "These ratings cannot tell who is wrong when two disagree: that takes more items with gold or three "
                "raters. The intervals allow for either rater being always right."
            )
        if self.measured:
            against = "gold" if gold.any() else "the average rater, since an offset that all share cannot be seen"
            return f"Bias is measured against {against}. The raters' errors are assumed to be independent."
        correlation = self.study.truths.scenarios[0].correlation
        if correlation == 0:
            together = "The figures take them to err independently; the intervals allow for their erring together."
        else:
            together = f"{'Some' if correlation is None else 'The'} raters err together, which the figures allow for."
        rest = "Where there is no gold, the" if gold.any() else "There is no gold, so the"
        return (
            f"{rest} truth is estimated from the raters, who are assumed to beat chance on the whole. {together} "
            "A mistake that nearly all of them make passes for a right answer: only gold can show it."
        )

    def position(self, name: Any) -> int:
        """Where a rater stands in `names`."""
        found = {rater_key(self.names[j]): int(j) for j in self.listed}.get(rater_key(name))
        if found is None:
            raise InputError(f"There is no rater {listing([name])}. Choose from {listing(self.names[self.listed])}.")
        return found

    def confusion(self, name: Any) -> dict[str, Any]:
        """A rater's confusion matrix, as a table with a row for each true class and answer."""
        rater, k = self.position(name), len(self.check_classes())
        rows = [self.accuracy.answers(rater, true).columns("chance") for true in range(k)]
        return {
            "truth": np.repeat(self.scale.values, k),
            "answer": np.tile(self.scale.values, k),
            **{column: np.concatenate([row[column] for row in rows]) for column in rows[0]},
        }

    def check_classes(self) -> tuple[Any, ...]:
        """The classes, if there are enough for a figure that needs them."""
        if len(self.scale.classes) < 2:
            raise InputError(f"This needs two or more classes, and the labels were taken as {self.scale}. Set --kind.")
        return self.scale.classes

    def _truths(self, scores: Scores) -> Truths:
        self.check_classes()
        if self._last is None or self._last[0] is not scores:
            self._last = scores, self.study.given(scores)
        if (self._last[1].positions(scores.rows) < 0).all():
            raise InputError(
                "Every scored item was labelled after a hint, so none can test the scores. Label some blind."
            )
        return self._last[1]

    def evaluate(self, scores: Scores) -> Evaluation:
        """How good some scores are."""
        return Marking(self._truths(scores), scores).evaluation(self.scale, self.positive)

    def compare(self, first: Any, second: Any, scores: Scores | None = None) -> Comparison:
        """Two raters by name. With `scores`, one of the names may be "model"."""
        blind, names = self.study.blind, (first, second)
        raters = [None if scores is not None and rater_key(name) == MODEL else self.position(name) for name in names]
        if raters[0] == raters[1]:
            raise InputError(f"{listing([first])} is to be compared with itself. Name two different raters.")
        said = [
            (scores.rows, scores.called)
            if j is None and scores
            else (blind.target[blind.rater == j], blind.label[blind.rater == j])
            for j in raters
        ]
        shared = len(np.intersect1d(said[0][0], said[1][0]))
        if not shared:
            raise InputError(f"{listing(names)} have no item in common, so they cannot be paired. Name two who have.")
        if self.measured:
            return Comparison(first, second, shared, self.errors.differences(*map(self.position, names)))
        self.check_classes()
        truths = self._truths(scores) if scores and None in raters else self.study.truths
        if scores and None in raters and not truths.identified:
            # Measured against one rater's labels, that rater would always win. It may be the model that is right.
            draws, place = truths.scenarios[0].draws.copy(), truths.positions(scores.rows)
            free = (place >= 0) & ~self.study.has_gold[scores.rows]
            draws[place[free]] = scores.called[free, None]
            truths = replace(truths, scenarios=[*truths.scenarios, Scenario(draws)])
        one, other = (calls(truths, *answers) for answers in said)
        return Comparison(first, second, shared, paired(truths, one, other, self.scale, self.positive))
