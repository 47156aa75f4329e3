"""The naive method: instances take their bag's label."""

from typing import Any

import numpy as np
from scipy.special import expit

from fewlabels.bags.concepts.instance_classifier import InstanceLearner
from fewlabels.core.arrays import Floats
from fewlabels.core.bags import Bags
from fewlabels.core.errors import InputError, listing
from fewlabels.learners.settings import check_number

RULES = ("max", "mean", "vote", "quantile")


class Naive(InstanceLearner):
    """Copy each bag's label to its instances, train a classifier on them, and combine its outputs for a bag.

    Inner validation sets the threshold on the combined output: a half would suit only bags in which nearly
    every instance shows the label.

    Parameters
    ----------
    rule : {"max", "mean", "vote", "quantile"}
        The highest output, the mean probability, the share of instances called positive, or a quantile.
    quantile : float
        For the rule "quantile".
    learner, cost, sharpness, positive, random_state
        As for `WitnessSVM`.

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.2], [1.0]], [[0.1], [1.0]], [[0.3], [0.0]]] * 2
    >>> Naive("max", learner="logistic").fit(bags, [1, 1, 0, 0] * 2).predict([[[0.0], [5.0]], [[0.0]]]).tolist()
    [1, 0]
    """

    def __init__(
        self,
        rule: str = "mean",
        quantile: float = 0.9,
        learner: Any = None,
        cost: float = 10.0,
        sharpness: float = 1.0,
        positive: Any = None,
        random_state: int | None = None,
    ) -> None:
        super().__init__(learner, cost, sharpness, positive, random_state)
        self.rule = rule
        self.quantile = quantile

    def _find(self, bags: Bags, targets: Floats) -> None:
        if self.rule not in RULES:
            raise InputError(f"There is no rule {self.rule!r}. Choose from {listing(RULES)}.")
        check_number("quantile", self.quantile, below=1)
        self._trainer(bags)(targets[bags.owner] * bags.shares[:, None])

    def _pooled(self, bags: Bags) -> Floats:
        odds = self._evidence(bags.instances)
        if self.rule == "max":
            return bags.max(odds)
        if self.rule == "quantile":
            pairs = zip(bags.split(odds), bags.split(bags.shares), strict=True)
            return np.array([np.quantile(part, self.quantile, weights=w, method="inverted_cdf") for part, w in pairs])
        return bags.mean(expit(odds) if self.rule == "mean" else (odds > 0).astype(float))
