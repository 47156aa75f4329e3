"""Calibrated probabilities from the held-out predictions of several members."""

import numpy as np
from scipy.special import log_softmax

from fewlabels.core.arrays import Floats

_USUAL_TOTAL = 2.5
_TOTAL_DEVIATION = 2.0
_EVENNESS = 1.0
_LEAST = 1e-3


def fit_blend(held_out: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """A positive weight for each member and an intercept for each class, for a softmax of the weighted sum.

    `held_out` has the shape (bags, classes, members), and estimates each class's share less its prior. The
    weights maximise the likelihood under a prior that they are even and of a usual total, which decides where
    bags are too few for validation to.
    """
    from scipy.optimize import minimize

    _, k, m = held_out.shape
    weights, log_prior = targets.sum(axis=1, keepdims=True), np.log(targets.sum(axis=0))

    def loss(theta: Floats) -> tuple[float, Floats]:
        w, shift = theta[:m], theta[m:]
        log_proba = log_softmax(held_out @ w + log_prior + shift, axis=1)
        excess = weights * np.exp(log_proba) - targets
        uneven, surplus = w - w.mean(), (w.sum() - _USUAL_TOTAL) / _TOTAL_DEVIATION
        value = (_EVENNESS * uneven @ uneven + surplus**2 + shift @ shift) / 2 - np.vdot(targets, log_proba)
        slope = np.tensordot(excess, held_out) + _EVENNESS * uneven + surplus / _TOTAL_DEVIATION
        return value, np.r_[slope, excess.sum(axis=0) + shift]

    start = np.r_[np.full(m, _USUAL_TOTAL / m), np.zeros(k)]
    bounds = [(_LEAST, None)] * m + [(None, None)] * k
    theta = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return theta[:m], log_prior + theta[m:]


def fit_link(scores: Floats, targets: Floats) -> dict[str, Floats]:
    """For each class, a bounded rising map from its score to its share less its prior."""
    weights = targets.sum(axis=1)
    middle = np.median(scores, axis=0)
    link = {"middle": middle, "width": 1.5 * np.abs(scores - middle).mean(axis=0) + 1e-3}
    bounded = np.tanh((scores - middle) / link["width"])
    mean = weights @ bounded / weights.sum()
    slope = ((bounded - mean) * targets).sum(axis=0) / (weights @ (bounded - mean) ** 2 + 1e-3)
    return {**link, "mean": mean, "slope": np.maximum(slope, 0)}


def linked(link: dict[str, Floats], scores: Floats) -> Floats:
    """Scores through the map of `fit_link`."""
    return link["slope"] * (np.tanh((scores - link["middle"]) / link["width"]) - link["mean"])
