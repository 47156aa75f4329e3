"""Logistic regression with an L1 penalty, for far more features than rows."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from fewlabels.core.arrays import Floats

_ADDED = 30
_MOST_ROUNDS = 40
_SLACK = 1.02


def fit_sparse_logistic(features: Floats, targets: Floats, penalty: float) -> tuple[Floats, float]:
    """The weights and intercept that minimise the log loss of soft two-class `targets` plus penalty · Σ|weight|.

    Few weights end up other than zero, so each round solves for those and the features whose gradient most exceeds
    the penalty. It ends when none does by more than 2%.

    >>> weights, _ = fit_sparse_logistic(np.array([[-2.0, 0.1], [2.0, 0.0]]), np.eye(2), penalty=0.5)
    >>> weights.round(2).tolist()
    [0.97, 0.0]
    """
    own, total = targets[:, 1], targets.sum(axis=1)
    weights, intercept = np.zeros(features.shape[1]), float(np.log((own.sum() + 1e-9) / (targets[:, 0].sum() + 1e-9)))

    def loss(theta: Floats, signed: Floats) -> tuple[float, Floats]:
        odds = signed @ theta[1:] + theta[0]
        errors = total * expit(odds) - own
        value = total @ np.logaddexp(0, odds) - own @ odds + penalty * theta[1:].sum()
        return value, np.r_[errors.sum(), errors @ signed + penalty]

    for _ in range(_MOST_ROUNDS):
        slopes = (total * expit(features @ weights + intercept) - own) @ features
        excess = np.where(weights == 0, np.abs(slopes) - _SLACK * penalty, 0)
        entering = np.argsort(-excess, kind="stable")[: min(_ADDED, np.count_nonzero(excess > 0))]
        if not len(entering):
            break
        # Each weight keeps one sign within a round, which makes the penalty smooth. At zero it may change next round.
        active = np.r_[np.flatnonzero(weights), entering]
        signs = np.where(weights == 0, -np.sign(slopes), np.sign(weights))[active]
        start, bounds = np.r_[intercept, np.abs(weights[active])], [(None, None)] + [(0, None)] * len(active)
        theta = minimize(loss, start, (features[:, active] * signs,), "L-BFGS-B", True, bounds=bounds, tol=1e-7).x
        intercept, weights[active] = float(theta[0]), theta[1:] * signs
    return weights, intercept
