"""The normalised set kernel (Gärtner, Flach, Kowalczyk and Smola 2002)."""

import numpy as np
from scipy.special import expit

from fewlabels.bags.base import BagLearner
from fewlabels.bags.svm import MARGIN_ODDS, KernelMap, expansion, fit_svm, similarities
from fewlabels.bags.training import Training
from fewlabels.core.arrays import Floats
from fewlabels.core.bags import Bags
from fewlabels.learners.settings import check_number


class SetKernel(BagLearner):
    """A support vector machine on k(A, B) / √(k(A, A) k(B, B)), where k sums a Gaussian over pairs of instances.

    A bag's score is in proportion to the mean of its instances' scores, plus a constant.

    Parameters
    ----------
    cost : float
        The machine's C.
    sharpness : float
        The instance kernel is exp(−sharpness · ‖x − y‖² / features), on standardised features.
    random_state : int, optional
        Picks the landmarks when there are more than 1,024 instances.

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.2], [1.0]], [[0.1], [1.0]], [[0.3], [0.0]]]
    >>> SetKernel().fit(bags, list("bbaa")).predict([[[0.0], [5.1]], [[1.0], [0.0]]]).tolist()
    ['b', 'a']
    """

    def __init__(self, cost: float = 10.0, sharpness: float = 1.0, random_state: int | None = None) -> None:
        self.cost = cost
        self.sharpness = sharpness
        self.random_state = random_state

    def _learn(self, training: Training) -> None:
        check_number("cost", self.cost)
        bags, n_classes = training.bags, training.targets.shape[1]
        kernel = KernelMap(bags, self.sharpness, self.random_state)
        self.landmarks_, self.gamma_ = kernel.landmarks, kernel.gamma
        blocks = (bags[part] for part in bags.blocks(len(kernel.basis)))
        means = np.vstack([block.mean(similarities(block.instances, self.landmarks_, self.gamma_)) for block in blocks])
        features = means @ kernel.basis / self._lengths(bags)[:, None]
        classes = range(n_classes) if n_classes > 2 else [1]
        theta = np.column_stack([fit_svm(features, self.cost * training.one_against_rest(k).targets) for k in classes])
        self.dual_, self.intercept_ = kernel.basis @ theta[:-1], theta[-1]

    def _lengths(self, bags: Bags) -> Floats:
        """√k(A, A) for each bag."""
        pairs = zip(bags.split(bags.instances.astype(float)), bags.split(bags.shares), strict=True)
        return np.sqrt([shares @ similarities(bag, bag, self.gamma_) @ shares for bag, shares in pairs])

    def _proba(self, bags: Bags) -> Floats:
        scores = bags.mean(self._instance_scores(bags)) / self._lengths(bags)[:, None] + self.intercept_
        return expit(MARGIN_ODDS * (np.c_[-scores, scores] if scores.shape[1] == 1 else scores))

    def _instance_scores(self, bags: Bags) -> Floats:
        return expansion(bags.instances, self.landmarks_, self.gamma_, self.dual_)
