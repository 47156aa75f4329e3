"""One run: a method labels one pool, and is tested after each round."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewlabels.active.loop import ActiveLearner
from fewlabels.active.strategies import Strategy
from fewlabels.core.arrays import Ints
from fewlabels.core.decision import Objective, decide
from fewlabels.core.errors import InputError
from fewlabels.core.estimator import clone
from fewlabels.core.items import Items
from fewlabels.core.predictions import Predictions
from fewlabels.core.progress import showing
from fewlabels.core.roc import roc
from fewlabels.core.threads import serial_libraries
from fewlabels.studies.design import Method
from fewlabels.studies.policies import Policy
from fewlabels.studies.simulation import play
from fewlabels.studies.splits import Split

MEASURES = ("accuracy", "balanced_accuracy", "auc")
SPENT = "cost_"
"""How the name of a note on what one rater has cost begins."""

_MOST_NOTED_RATERS = 12

Figures = dict[str, list[float]]
"""Each of `MEASURES` and of the strategy's notes, after each round. NaN where there is none."""


@dataclass(frozen=True, eq=False)
class Run:
    """All that one run depends on. `rounds` has the labels after each round or, with a team's `policy`, the cost."""

    method: Method
    strategy: Strategy
    learner: Any
    split: Split
    rounds: Ints
    audit: float
    objective: Objective
    policy: Policy | None = None

    def play(self) -> Figures:
        """The run's figures. It uses one thread, since sums that are shared out among threads round differently."""
        split = self.split
        # Fresh copies, so that nothing which one run works out or changes can reach the next.
        pool, test = (replace(part, features=part.features.copy(), _derived={}) for part in (split.pool, split.test))
        rounds = []
        try:
            loop = ActiveLearner(
                *(pool, split.scale.classes, clone(self.strategy), self.learner, self.audit, split.seed),
                kind=split.scale.kind,
                objective=self.objective,
                consensus="majority" if self.policy and self.policy.votes and pool.features.size else "auto",
            )
            with serial_libraries(), showing(None):
                for notes in self._rounds(loop):
                    rounds.append({**notes, **score(_tested(loop, test), split.test_truth)})
        except Exception as error:
            fault = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            raise InputError(
                f"The strategy {self.method.strategy!r} with the learner {self.method.learner!r} failed on "
                f"{pool.source}, in round {len(rounds) + 1}. {fault.rstrip('.')}."
            ) from error
        names = dict.fromkeys(name for figures in rounds for name in figures)
        return {name: [float(figures.get(name, np.nan)) for figures in rounds] for name in names}

    def _rounds(self, loop: ActiveLearner) -> Iterator[dict[str, float]]:
        split, script = self.split, self.split.script
        if self.policy is None or script is None:
            for _ in play(loop, split.scale.values[split.pool_truth], int(self.rounds[-1]), int(self.rounds[0])):
                yield loop.notes
            return
        for spent in self.policy.play(loop, script, self.rounds.tolist()):
            noted = zip(script.names.tolist(), spent.tolist(), strict=True) if len(spent) <= _MOST_NOTED_RATERS else ()
            yield {f"{SPENT}{name}": cost for name, cost in noted}


def _tested(loop: ActiveLearner, test: Items) -> Predictions:
    """With no features, the consensus on the test's rows of the pool. With no label yet, a guess."""
    scale, k = loop.ratings.scale, len(loop.classes_)
    if not len(loop.ratings):
        return Predictions(test.ids, np.full((len(test), k), 1 / k), scale, np.ones(k))
    if test.features.size:
        return loop.predictions(test)
    every = loop.predictions()
    return Predictions(test.ids, every.proba[test.ids], scale, every.class_weights)


def score(predictions: Predictions, truth: Ints) -> dict[str, float]:
    """Each of `MEASURES`, over the classes that occur in `truth`. The AUC is the mean of each against the rest."""
    proba = predictions.proba
    if not np.isfinite(proba).all():
        raise ValueError("its probabilities are not finite")
    right = decide(proba, predictions.class_weights) == truth
    members = np.bincount(truth)
    present = np.flatnonzero(members)
    # With two classes, one curve mirrors the other.
    curves = [roc(proba[:, c], 1.0 * (truth == c), 1.0 * (truth != c)) for c in present[proba.shape[1] == 2 :]]
    areas = [curve.area for curve in curves if curve is not None]
    return {
        "accuracy": float(right.mean()),
        "balanced_accuracy": float(np.mean(np.bincount(truth, right)[present] / members[present])),
        "auc": sum(areas) / len(areas) if areas else np.nan,
    }
