"""MILES: multiple-instance learning by embedded instance selection (Chen, Bi and Wang 2006)."""

import numpy as np
from scipy.special import expit

from fewlabels.bags.base import BagLearner
from fewlabels.bags.distances import nearest
from fewlabels.bags.ordering import draw
from fewlabels.bags.training import Training
from fewlabels.bags.whole.embedding import BagEmbedding
from fewlabels.bags.whole.sparse_logistic import fit_sparse_logistic
from fewlabels.core.arrays import Floats, chunks
from fewlabels.core.bags import Bags
from fewlabels.learners.kernels import squared_distances
from fewlabels.learners.settings import check_count, check_number


class MILESEmbedding(BagEmbedding):
    """Each bag as the similarity exp(−‖x − c‖² / σ²) of its nearest instance x to each training instance c.

    Parameters
    ----------
    sigma2 : float, optional
        σ², on standardised features. By default half the mean squared distance between two instances.
    max_instances : int
        Where there are more training instances than this, a random choice serves, spread evenly over the bags.
    random_state : int, optional

    Examples
    --------
    >>> MILESEmbedding(sigma2=4.0).fit_transform([[[-1.0]], [[1.0]]]).round(2).tolist()
    [[1.0, 0.37], [0.37, 1.0]]
    """

    def __init__(self, sigma2: float | None = None, max_instances: int = 4000, random_state: int | None = None) -> None:
        self.sigma2 = sigma2
        self.max_instances = max_instances
        self.random_state = random_state

    def prepare(self, bags: Bags) -> None:
        check_count("max_instances", self.max_instances)
        self.sigma2_ = float(bags.instances.shape[1] if self.sigma2 is None else self.sigma2)
        check_number("sigma2", self.sigma2_)
        rows = draw(bags, self.max_instances, self.random_state)
        self.prototypes_ = bags.instances[np.sort(rows)]

    def embed(self, bags: Bags) -> Floats:
        return np.exp(nearest(bags, self.prototypes_) / -self.sigma2_)


class MILES(BagLearner):
    """L1 logistic regression on `MILESEmbedding`, which selects a few training instances as prototypes.

    An instance's score is the sum of weight × similarity over the prototypes to which it is the bag's nearest,
    shared among ties. So the scores and `intercept_` add up to the bag's log-odds, unless the bag is so large
    that it is classified by its summary.

    Parameters
    ----------
    sigma2, max_instances
        As in `MILESEmbedding`.
    C : float
        The inverse of the L1 penalty. A higher value keeps more prototypes.
    random_state : int, optional

    Examples
    --------
    >>> model = MILES().fit([[[0.0], [5.0]], [[0.0], [1.0]]] * 3, [1, 0] * 3)
    >>> int(model.score_instances([[[0.0], [5.0], [1.0]]])[0].argmax())
    1
    """

    def __init__(
        self, sigma2: float | None = None, C: float = 30.0, max_instances: int = 4000, random_state: int | None = None
    ) -> None:
        self.sigma2 = sigma2
        self.C = C
        self.max_instances = max_instances
        self.random_state = random_state

    def _learn(self, training: Training) -> None:
        check_number("C", self.C)
        embedding = MILESEmbedding(self.sigma2, self.max_instances, self.random_state)
        embedding.prepare(training.bags)
        similarities = embedding.embed(training.bags).astype(float)
        centre = similarities.mean(axis=0)
        similarities -= centre
        k = training.targets.shape[1]
        sides = [training.one_against_rest(c).targets for c in range(k == 2, k)]
        weights, intercepts = zip(*(fit_sparse_logistic(similarities, side, 1 / self.C) for side in sides), strict=True)
        coef = np.column_stack(weights)
        self.intercept_ = np.array(intercepts) - centre @ coef
        chosen = np.flatnonzero(coef.any(axis=1)) if coef.any() else [0]
        self.coef_, self.prototypes_, self.sigma2_ = coef[chosen], embedding.prototypes_[chosen], embedding.sigma2_

    def _proba(self, bags: Bags) -> Floats:
        odds = np.exp(nearest(bags, self.prototypes_.astype(float)) / -self.sigma2_) @ self.coef_ + self.intercept_
        return expit(np.c_[-odds, odds] if odds.shape[1] == 1 else odds) + 1e-300

    def _instance_scores(self, bags: Bags) -> Floats:
        scores = np.zeros((len(bags.instances), self.coef_.shape[1]))
        instances = bags.instances.astype(float)
        for part in chunks(len(self.prototypes_), len(instances), cells=2**22):
            squares = squared_distances(instances, self.prototypes_[part].astype(float))
            least = bags.min(squares)
            tied = (squares <= least[bags.owner] + 1e-9).astype(float)
            scores += (tied * (np.exp(least / -self.sigma2_) / bags.sum(tied))[bags.owner]) @ self.coef_[part]
        return scores
