"""What the methods share that label instances and hand them to an ordinary classifier."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fewlabels.bags.concepts.base import ConceptLearner
from fewlabels.bags.svm import MARGIN_ODDS, KernelMap, expansion, fit_svm
from fewlabels.core.arrays import Floats
from fewlabels.core.bags import Bags
from fewlabels.core.items import Items
from fewlabels.core.learner import Learner
from fewlabels.learners import make_learner
from fewlabels.learners.settings import check_number

MOST_ROUNDS = 20
"""How often instances are relabelled, unless their labels settle sooner."""


class InstanceLearner(ConceptLearner):
    """A concept method over any classifier, which is by default a support vector machine."""

    learner_: Learner | None

    _calibrates = True

    def __init__(
        self,
        learner: Any = None,
        cost: float = 10.0,
        sharpness: float = 1.0,
        positive: Any = None,
        random_state: int | None = None,
    ) -> None:
        self.learner = learner
        self.cost = cost
        self.sharpness = sharpness
        self.positive = positive
        self.random_state = random_state

    def _trainer(self, bags: Bags) -> Callable[[Floats], Floats]:
        """A function that fits the classifier to targets for the instances, and gives their scores.

        A row of the targets sums to the weight of its instance, which may be 0. A whole bag weighs about 1.
        """
        if self.learner is None:
            return self._svm_trainer(bags)
        items = Items.ready(bags.instances)

        def train(targets: Floats) -> Floats:
            rows = np.flatnonzero(targets.any(axis=1))
            self.learner_ = make_learner(self.learner, self.random_state or 0)
            self.learner_.learn(items, rows, targets[rows] * (len(rows) / targets.sum()))
            return self._evidence(bags.instances)

        return train

    def _svm_trainer(self, bags: Bags) -> Callable[[Floats], Floats]:
        check_number("cost", self.cost)
        kernel = KernelMap(bags, self.sharpness, self.random_state)
        features, theta = kernel(bags.instances), None
        self.learner_, self.landmarks_, self.gamma_ = None, kernel.landmarks, kernel.gamma

        def train(targets: Floats) -> Floats:
            nonlocal theta
            theta = fit_svm(features, self.cost * targets, theta)
            self.dual_, self.intercept_ = kernel.basis @ theta[:-1], float(theta[-1])
            return MARGIN_ODDS * (features @ theta[:-1].astype(np.float32) + self.intercept_)

        return train

    def _evidence(self, instances: Floats) -> Floats:
        if self.learner_ is None:
            return MARGIN_ODDS * (expansion(instances, self.landmarks_, self.gamma_, self.dual_) + self.intercept_)
        logs = np.log(self.learner_.proba(Items.ready(instances)) + 1e-9)
        return logs[:, 1] - logs[:, 0]
