"""Kernel ridge regression on class shares, with its leave-one-out predictions."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from fewlabels.core.arrays import Floats, chunks
from fewlabels.learners.geometry import matern
from fewlabels.learners.kernels import over_distances, squared_distances
from fewlabels.learners.logistic import softmax

_MOST_CENTRES = 1000
_NOISE = 0.15


def fit_kernel_ridge(points: Floats, targets: Floats, checked: int) -> tuple[dict[str, Floats], Floats]:
    """The model, and for each of the first `checked` rows the probabilities that it would give without that row.

    The first rows are the centres of the kernel, and all rows are fitted (Nyström's method), which is exact
    while every row is a centre.
    """
    centres, weights = points[:_MOST_CENTRES].copy(), targets.sum(axis=1)
    m, k = len(centres), targets.shape[1]
    normal, moments = _NOISE * (_kernel(centres, centres) + 1e-4 * np.eye(m)), np.zeros((m, k))
    for part in chunks(len(points), m, cells=2**21):
        design = _kernel(points[part], centres)
        moments += design.T @ targets[part]
        design *= np.sqrt(weights[part, None])
        normal += design.T @ design
    lower = cholesky(normal + 1e-14 * np.trace(normal) * np.eye(m), lower=True, check_finite=False)
    dual = cho_solve((lower, True), moments, check_finite=False)
    design = _kernel(points[:checked], centres)
    reach = np.square(solve_triangular(lower, design.T, lower=True, check_finite=False)).sum(axis=0)[:, None]
    held_out = (design @ dual - reach * targets[:checked]) / np.maximum(1 - reach * weights[:checked, None], 1e-6)
    return {"centres": centres, "dual": dual}, _proba(held_out)


def kernel_ridge_proba(model: dict[str, Floats], points: Floats) -> Floats:
    """Class probabilities."""
    dual = model["dual"]
    shares = over_distances(lambda squares, _: matern(np.abs(squares, out=squares)).T @ dual, points, model["centres"])
    return _proba(shares + dual.sum(axis=0))


def _kernel(points: Floats, centres: Floats) -> Floats:
    kernel = matern(squared_distances(points, centres))
    kernel += 1  # the intercept
    return kernel


def _proba(shares: Floats) -> Floats:
    # The slope grows with the classes, or a hundred shares of 0 would together outweigh one share of 1.
    return softmax((4 + 2 * np.log(shares.shape[1] / 2)) * shares)
