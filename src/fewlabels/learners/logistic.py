"""Logistic regression on soft targets."""

import numpy as np

from fewlabels.core.arrays import Floats, chunks
from fewlabels.core.items import Items
from fewlabels.learners.base import IncrementalLearner
from fewlabels.learners.geometry import principal_axes
from fewlabels.learners.settings import check_number


class Logistic(IncrementalLearner):
    """Multinomial logistic regression with an L2 penalty on the weights, and none on the intercepts.

    Parameters
    ----------
    penalty : float
        The loss is the summed cross-entropy plus `penalty / 2` times the squared weights of all classes.

    Examples
    --------
    >>> Logistic().fit([[0.0], [1.0], [3.0], [4.0]], list("aabb")).predict([[0.5], [3.5]]).tolist()
    ['a', 'b']
    """

    def __init__(self, penalty: float = 1.0) -> None:
        self.penalty = penalty

    def _learn(self, features: Floats, targets: Floats, items: Items) -> None:
        check_number("penalty", self.penalty)
        self.coef_, self.intercept_ = fit_logistic(features, targets, self.penalty)

    def _proba(self, features: Floats) -> Floats:
        return softmax(features @ self.coef_ + self.intercept_)


def softmax(scores: Floats) -> Floats:
    """Probabilities from each row of scores."""
    # numpy reduces a long axis far faster than a short one, so the classes go first.
    odds = np.array(scores.T, order="C")
    odds -= odds.max(axis=0)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=0)
    return odds.T


def fit_logistic(features: Floats, targets: Floats, penalty: float) -> tuple[Floats, Floats]:
    """The weights, of shape (features, classes), and the intercepts.

    L-BFGS runs in the basis that makes a guess at the Hessian the identity, so it takes few steps however
    the features are scaled or correlated. The basis has no more vectors than there are rows.
    """
    from scipy.optimize import minimize  # predicting does without it

    weights = targets.sum(axis=1)
    total, k = weights.sum(), targets.shape[1]
    centre = weights @ features / total
    axes, spread = principal_axes(features, centre, weights)
    curvature = 0.1 / k
    basis = axes / np.sqrt(curvature * spread + penalty)
    design = np.empty((basis.shape[1] + 1, len(features)))
    design[-1] = unit = 1 / np.sqrt(curvature * total)
    for part in chunks(*features.shape):
        design[:-1, part] = basis.T @ (features[part] - centre).T
    ridge = np.append(penalty / (curvature * spread + penalty), 0)
    observed = targets.T @ design.T

    def loss(flat: Floats) -> tuple[float, Floats]:
        theta = flat.reshape(k, -1)
        odds = theta @ design
        top = odds.max(axis=0)
        odds -= top
        np.exp(odds, out=odds)
        norm = odds.sum(axis=0)
        odds *= weights / norm
        pull = ridge * theta
        value = weights @ (np.log(norm) + top) + np.vdot(theta, pull / 2 - observed)
        return value, (odds @ design.T - observed + pull).ravel()

    start = np.zeros((k, len(design)))
    start[:, -1] = np.log(targets.sum(axis=0) / total) / unit
    options = {"gtol": 1e-4, "ftol": 1e-10, "maxiter": 300}
    theta = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=options).x.reshape(k, -1)
    coef = basis @ theta[:, :-1].T
    return coef, unit * theta[:, -1] - centre @ coef


def held_out_logistic(
    features: Floats, targets: Floats, coef: Floats, intercept: Floats, penalty: float, checked: int
) -> Floats:
    """For each of the first `checked` rows, about the probabilities of a fit that left it out.

    It is one Newton step from the full fit, with each row's curvature averaged over the classes.
    """
    scores, weights = features @ coef + intercept, targets.sum(axis=1)
    proba = softmax(scores)
    curvature = weights * (1 + 1e-9 - np.square(proba).sum(axis=1)) / (targets.shape[1] - 1)
    centre = curvature @ features / curvature.sum()
    axes, spread = principal_axes(features, centre, curvature)
    rows = features[:checked] - centre
    reach = (np.square(rows).sum(axis=1) - np.square(rows @ axes) @ (spread / (spread + penalty))) / penalty
    reach += 1 / curvature.sum()
    step = reach / np.maximum(1 - curvature[:checked] * reach, 1e-6)
    return softmax(scores[:checked] + step[:, None] * (proba * weights[:, None] - targets)[:checked])
