"""The default classifier's instance scores, from its matched filters and from any known instances."""

from typing import Any

import numpy as np
from scipy.special import expit

from fewlabels.core.arrays import Floats
from fewlabels.core.roc import roc

Map = dict[str, Any]
"""`weights` has a matrix for each description of the instances. The scores are linear in those."""

_CLEAR_GAIN = (0.04, 0.08)
_CHANGE = 1.5
"""The prior variance of the change that each description makes to an instance's log-odds."""
_INTERCEPT = 2.0


def fit_map(filters: dict[str, Any], pooled: dict[str, Floats], targets: Floats) -> Map:
    """Mix the filters by their held-out bag scores `pooled`.

    The curved filter and the model of the mean also learn whatever merely comes with the cause, so each takes
    over only where it is clearly better at telling the bags apart: the one with two unlike causes, the other
    with a cause too faint to pick out. Of two classes, the one whose witnesses stand out further from the
    background is taken to be the one that has a cause.
    """
    auc = {name: class_areas(scores, targets) for name, scores in pooled.items()}
    curved = np.interp(auc["curved"] - auc["straight"], _CLEAR_GAIN, (0, 1))
    mean = np.interp(auc["mean"] - np.maximum(auc["curved"], auc["straight"]), _CLEAR_GAIN, (0, 1))
    shares = {"straight": (1 - mean) * (1 - curved), "curved": (1 - mean) * curved, "mean": mean}
    sides = np.eye(len(curved))
    if len(curved) == 2:
        standing = np.maximum(sum(shares[name] * _gaps(pooled[name], targets) for name in shares), 1e-3) ** 2
        sides = (standing * [-1, 1] / standing.sum())[:, None]
    return {
        "weights": {name: filters[name]["weights"] * shares[name] @ sides for name in shares},
        "offsets": sum(filters[name]["offsets"] * shares[name] @ sides for name in shares),
    }


def map_scores(found: Map, instances: dict[str, Floats]) -> Floats:
    """Shape (instances, classes), or (instances, 1) for the second of two."""
    return sum(features @ found["weights"][name] for name, features in instances.items()) - found["offsets"]


def class_areas(scores: Floats, targets: Floats) -> Floats:
    """For each class, the AUC of its column of scores against the rest. A half where either side is empty."""
    each = zip(scores.T, targets.T, (targets.sum(axis=1, keepdims=True) - targets).T, strict=True)
    return np.array([0.5 if (curve := roc(*columns)) is None else curve.area for columns in each])


def _gaps(scores: Floats, targets: Floats) -> Floats:
    """For each class, the mean score of its bags less that of the others."""
    rest = targets.sum(axis=1, keepdims=True) - targets
    return (scores * (targets / targets.sum(axis=0) - rest / rest.sum(axis=0))).sum(axis=0)


def corrected(found: Map, instances: dict[str, Floats], marked: dict[str, Floats], known: Floats) -> Map:
    """The map after logistic regression on the known instances, whose prior mean is the map from the bags.

    Both are put on the scale of the training `instances`, so the prior has the same strength on any data.
    """
    if not len(known):
        return found
    from scipy.optimize import minimize

    spread = np.maximum(map_scores(found, instances).std(axis=0), 1e-3)
    before = map_scores(found, marked) / spread
    before -= before.mean(axis=0)
    weights, own = known.sum(axis=1, keepdims=True), known[:, -len(spread) :]
    units = {name: (_CHANGE / max(instances[name].var(axis=0).sum(), 1e-6)) ** 0.5 for name in ("straight", "curved")}
    design = np.hstack([marked[name] * unit for name, unit in units.items()])
    design = np.c_[design - design.mean(axis=0), np.full(len(design), _INTERCEPT)]

    def loss(flat: Floats) -> tuple[float, Floats]:
        theta = flat.reshape(design.shape[1], -1)
        odds = before + design @ theta
        value = (weights * np.logaddexp(0, odds) - own * odds).sum() + flat @ flat / 2
        return value, (design.T @ (weights * expit(odds) - own) + theta).ravel()

    start = np.zeros(design.shape[1] * len(spread))
    theta = minimize(loss, start, jac=True, method="L-BFGS-B").x.reshape(design.shape[1], -1)
    parts = zip(units, np.split(theta[:-1] * spread, [marked["straight"].shape[1]]), strict=True)
    changes = {name: (units[name] * part).astype(np.float32) for name, part in parts}
    return {
        "weights": {name: weights + changes.get(name, 0) for name, weights in found["weights"].items()},
        "offsets": found["offsets"] + sum(instances[name].mean(axis=0) @ change for name, change in changes.items()),
    }
