"""Kernel ridge regression on bag descriptions, with its held-out predictions in closed form."""

from typing import Any

import numpy as np
from scipy.linalg import cholesky, eigh, solve_triangular

from fewlabels.core.arrays import Floats, Ints
from fewlabels.learners.geometry import matern
from fewlabels.learners.kernels import squared_distances

Ridge = dict[str, Any]

_PENALTIES = np.array([0.03, 0.1, 0.3, 1.0, 3.0])
_LINEAR_PENALTIES = np.logspace(-4, 1, 6)


def fit_ridge(
    features: Floats, targets: Floats, units: Ints, centres: Ints, linear: bool = False, standardise: bool = False
) -> tuple[Ridge, Floats]:
    """A model of each class's share less its prior, and what it predicts for each row without that row's unit.

    The kernel is centred on the rows `centres`. The penalty is the one with the least held-out error.
    """
    origin, variances = features.mean(axis=0, dtype=float), features.var(axis=0, dtype=float)
    unit = np.sqrt(variances + 1e-4) if standardise else np.ones(len(origin))
    ridge = {
        "linear": linear,
        "origin": origin,
        "unit": unit,
        # The floor keeps rounding errors from being blown up where all the bags are alike.
        "spread": max(2 * (variances / unit**2).sum(), 1e-6),
        "centres": ((features[centres] - origin) / unit).astype(np.float32),
    }
    kernel = _kernel(ridge, features)
    root = cholesky(kernel[centres] + 1e-6 * np.eye(len(centres)), lower=True)
    weights = targets.sum(axis=1)
    rooted = np.sqrt(weights)[:, None]
    mean = weights @ kernel / weights.sum()
    design = solve_triangular(root, (kernel - mean).T, lower=True).T * rooted
    # Single precision halves the time, and its errors are far below the kernel's least penalty.
    design = design.astype(float if linear else np.float32)
    strengths, axes = eigh(design.T @ design, driver="evd")
    design = design @ axes
    wanted = targets / rooted - rooted * targets.sum(axis=0) / weights.sum()
    penalties = _LINEAR_PENALTIES if linear else _PENALTIES
    gains = 1 / (strengths + penalties[:, None] * max(strengths.sum() / weights.sum(), 1e-3))
    # The intercept is one more axis, with no penalty.
    design = np.c_[design, rooted]
    gains = np.c_[gains, np.full(len(gains), 1 / weights.sum())]
    coefs = gains[:, :, None] * (design.T @ wanted)
    errors = _held_out_errors(design, gains, wanted - design @ coefs, units)
    best = (errors**2).sum(axis=(1, 2)).argmin()
    dual = solve_triangular(root.T, axes @ coefs[best, :-1])
    return {**ridge, "dual": dual, "offset": mean @ dual}, (wanted - errors[best]) / rooted


def predict_ridge(ridge: Ridge, features: Floats) -> Floats:
    """Shape (rows, classes)."""
    return _kernel(ridge, features) @ ridge["dual"] - ridge["offset"]


def as_filter(ridge: Ridge, instances: Floats) -> dict[str, Floats]:
    """A linear model of bags' means as `weights` and `offsets` that give these instances standard scores."""
    weights = (ridge["centres"].T @ ridge["dual"]).astype(np.float32)
    scores = instances @ weights
    unit = np.maximum(scores.std(axis=0), 1e-12)
    return {"weights": weights / unit, "offsets": scores.mean(axis=0) / unit}


def _kernel(ridge: Ridge, features: Floats) -> Floats:
    """Linear, or Matérn 3/2, which is as local as the Laplace kernel and as smooth at a centre as rounding needs."""
    centred = ((features - ridge["origin"]) / ridge["unit"]).astype(np.float32).astype(float)
    if ridge["linear"]:
        return centred @ ridge["centres"].T / ridge["spread"]
    return matern(squared_distances(centred, ridge["centres"].astype(float)) * (4 / 3 / ridge["spread"]))


def _held_out_errors(design: Floats, gains: Floats, residuals: Floats, units: Ints) -> Floats:
    """(I − H)⁻¹ r over the rows of each unit, where H is the hat matrix. The first axis is the penalty."""
    errors = residuals / np.maximum(1 - gains @ (design**2).T, 1e-9)[:, :, None]
    names, sizes = np.unique(units, return_counts=True)
    for name in names[sizes > 1]:
        rows = np.flatnonzero(units == name)
        hat = (design[rows] * gains[:, None]) @ design[rows].T
        errors[:, rows] = np.linalg.solve((1 + 1e-9) * np.eye(len(rows)) - hat, residuals[:, rows])
    return errors
