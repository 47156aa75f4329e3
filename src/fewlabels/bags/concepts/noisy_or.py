"""Noisy-or logistic regression (Raykar et al. 2008), and the noisy-or likelihood."""

from typing import Any

import numpy as np
from scipy.optimize import minimize

from fewlabels.bags.concepts.base import ConceptLearner
from fewlabels.core.arrays import Floats
from fewlabels.core.bags import Bags
from fewlabels.learners.settings import check_number

_REMOTE = 30.0


class NoisyOr(ConceptLearner):
    """Logistic regression on instances, where a bag is positive with probability 1 − Π (1 − σ(w · x + b)).

    Parameters
    ----------
    penalty : float
        The loss is the bags' summed cross-entropy plus `penalty / 2` times the squared weights.
    positive : label, optional
        The class that holds the concept.

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.2], [1.0]], [[0.1], [1.0]], [[0.3], [0.0]]]
    >>> NoisyOr().fit(bags, [1, 1, 0, 0]).score_instances([[[0.0], [5.0], [1.0]]])[0].argmax().item()
    1
    """

    def __init__(self, penalty: float = 3.0, positive: Any = None) -> None:
        self.penalty = penalty
        self.positive = positive

    def _find(self, bags: Bags, targets: Floats) -> None:
        check_number("penalty", self.penalty)
        start = np.zeros(bags.instances.shape[1] + 1)
        start[-1] = -np.log(_counts(bags).sum() / len(bags))
        options = {"maxiter": 200, "ftol": 1e-7}
        theta = minimize(self._loss, start, (bags, targets), jac=True, method="L-BFGS-B", options=options).x
        self.coef_, self.intercept_ = theta[:-1], float(theta[-1])

    def _loss(self, theta: Floats, bags: Bags, targets: Floats) -> tuple[float, Floats]:
        coef, instances = theta[:-1], bags.instances
        odds = instances @ coef.astype(instances.dtype) + theta[-1]
        value, pull = noisy_or_loss(odds[:, None], bags, targets)
        gradient = np.append(pull[:, 0].astype(instances.dtype) @ instances + self.penalty * coef, pull.sum())
        return value[0] + self.penalty / 2 * coef @ coef, gradient

    def _evidence(self, instances: Floats) -> Floats:
        return instances @ self.coef_ + self.intercept_

    def _pooled(self, bags: Bags) -> Floats:
        return any_odds(self._evidence(bags.instances), bags)


def any_odds(odds: Floats, bags: Bags) -> Floats:
    """The log-odds that a bag has a positive instance, from its instances' log-odds.

    >>> np.exp(any_odds(np.zeros(2), Bags.of([np.zeros((2, 1))]))).round(6).tolist()
    [3.0]
    """
    _, hazard, lift = _hazards(odds[:, None], bags)
    return (hazard + np.log(-np.expm1(-hazard)) - lift)[:, 0]


def noisy_or_loss(odds: Floats, bags: Bags, targets: Floats) -> tuple[Floats, Floats]:
    """The bags' cross-entropy for each column of instance log-odds, and its slope in each of those."""
    chances, hazard, lift = _hazards(odds, bags)
    hit, drop = -np.expm1(-hazard), np.exp(-lift)
    value = targets[:, 0] @ (hazard * drop) - targets[:, 1] @ (np.log(hit) - lift)
    slope = targets[:, :1] * drop - targets[:, 1:] * (1 - hit) / hit
    return value, slope.astype(odds.dtype)[bags.owner] * chances


def _hazards(odds: Floats, bags: Bags) -> tuple[Floats, Floats, Floats]:
    """Each row's expected positives, and each bag's −Σ log(1 − p), both times exp(lift); and that lift.

    A bag whose instances are all remote is lifted in log space, so that it keeps its loss and its gradient
    where p itself would be 0.
    """
    lift = np.maximum(-_REMOTE - bags.max(odds), 0)
    lifted = np.maximum(odds + lift[bags.owner], -2 * _REMOTE)
    hazards = np.maximum(lifted, 0) + np.log1p(np.exp(-np.abs(lifted)))
    counts = _counts(bags).astype(odds.dtype)[:, None]
    return counts * np.exp(lifted - hazards), bags.sum(counts * hazards).astype(float), lift.astype(float)


def _counts(bags: Bags) -> Floats:
    return np.ones(len(bags.instances)) if bags.counts is None else bags.counts
