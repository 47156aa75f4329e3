"""A support vector machine with a Gaussian kernel, whose cost grows in step with the number of instances.

Rows are mapped onto the span of some landmarks (the Nyström method), where the machine is linear. That is exact
while every training instance is a landmark.
"""

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.optimize import minimize

from fewlabels.bags.ordering import draw
from fewlabels.core.arrays import Floats, chunks
from fewlabels.core.bags import Bags
from fewlabels.learners.kernels import squared_distances
from fewlabels.learners.settings import check_number

LANDMARKS = 1024
MARGIN_ODDS = 2.0
"""Under the squared hinge a score estimates 2p − 1, so near the boundary twice the score is the log-odds."""


class KernelMap:
    """Features whose inner products are exp(−γ‖x − y‖²). γ is `sharpness` over the number of features."""

    def __init__(self, bags: Bags, sharpness: float, seed: int | None) -> None:
        check_number("sharpness", sharpness)
        self.landmarks = np.unique(bags.instances[draw(bags, LANDMARKS, seed)], axis=0)
        self.gamma = sharpness / bags.instances.shape[1]
        gram = similarities(self.landmarks.astype(float), self.landmarks.astype(float), self.gamma)
        gram[np.diag_indices_from(gram)] += 1e-4
        self.basis = lapack.dtrtri(cholesky(gram))[0].astype(np.float32)

    def __call__(self, instances: Floats) -> Floats:
        features = np.empty((len(instances), len(self.basis)), np.float32)
        for part in chunks(*features.shape):
            features[part] = similarities(instances[part], self.landmarks, self.gamma) @ self.basis
        return features


def similarities(a: Floats, b: Floats, gamma: float) -> Floats:
    """The Gaussian kernel, held above the denormal numbers that would slow a product with it."""
    kernel = squared_distances(a, b)
    kernel *= -gamma
    return np.exp(np.maximum(kernel, -40, out=kernel), out=kernel)


def expansion(instances: Floats, landmarks: Floats, gamma: float, dual: Floats) -> Floats:
    """Σ dual · exp(−γ‖x − landmark‖²) for each instance x."""
    wide = landmarks.astype(float)
    parts = chunks(len(instances), len(landmarks))
    return np.concatenate([similarities(instances[part].astype(float), wide, gamma) @ dual for part in parts])


def fit_svm(features: Floats, costs: Floats, start: Floats | None = None) -> Floats:
    """The weights, and last the intercept, that minimise ‖w‖² / 2 + Σ cost · max(0, 1 − y f)².

    `costs` has a column for y = −1 and one for y = 1, so a row may count for both classes.
    """
    weights = costs.sum(axis=1)
    # Kernel features share a large mean, which would tie the weights to the intercept.
    centre = (weights / weights.sum()).astype(features.dtype) @ features
    unit = 1 / np.sqrt(1 + weights.sum() / 16)

    def loss(theta: Floats) -> tuple[float, Floats]:
        coef = theta[:-1]
        scores = features @ coef.astype(features.dtype) + (unit * theta[-1] - centre @ coef)
        above, below = np.maximum(1 + scores, 0), np.maximum(1 - scores, 0)
        pull = 2 * (costs[:, 0] * above - costs[:, 1] * below)
        gradient = coef + pull.astype(features.dtype) @ features - pull.sum() * centre
        return coef @ coef / 2 + costs[:, 0] @ above**2 + costs[:, 1] @ below**2, np.append(gradient, unit * pull.sum())

    theta = np.zeros(features.shape[1] + 1) if start is None else start.copy()
    theta[-1] = (theta[-1] + centre @ theta[:-1]) / unit
    theta = minimize(loss, theta, jac=True, method="L-BFGS-B", options={"maxiter": 200, "ftol": 1e-6}).x
    theta[-1] = unit * theta[-1] - centre @ theta[:-1]
    return theta
