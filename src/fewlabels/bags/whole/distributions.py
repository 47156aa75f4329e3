"""Dissimilarities that see a bag as a distribution (Cheplygina, Tax and Loog 2015)."""

import numpy as np
from scipy.linalg import lapack, qr

from fewlabels.bags.distances import by_blocks
from fewlabels.core.arrays import Floats
from fewlabels.core.bags import Bags
from fewlabels.core.progress import track
from fewlabels.learners.kernels import squared_distances

RIDGE = 1.0
"""Added to each variance, as a bag seldom has more instances than features. The features have a variance of 1."""


def mahalanobis(bags: Bags, others: Bags) -> Floats:
    """δᵀ (Σa / 2 + Σb / 2 + I)⁻¹ δ, where δ is the difference of the bags' means and Σ are their covariances."""
    (means, roots), (other_means, other_roots) = _moments(bags), _moments(others)
    table = np.empty((len(bags), len(others)))
    for i in track(range(len(bags)), "Comparing bags", len(bags)):
        # Whitening by Σa / 2 + I leaves only Σb, whose low rank the Woodbury identity uses.
        _, sizes, axes = np.linalg.svd(roots[i], full_matrices=False)
        shrink = (1 - np.sqrt(RIDGE / (RIDGE + sizes**2)))[:, None] * axes
        for j, root in enumerate(other_roots):
            rows = np.vstack([means[i] - other_means[j], root])
            rows -= rows @ axes.T @ shrink
            gram = rows @ rows.T / RIDGE
            solved = lapack.dposv(gram[1:, 1:] + np.eye(len(root)), gram[0, 1:])[1]
            table[i, j] = gram[0, 0] - gram[0, 1:] @ solved
    return np.maximum(table, 0)


def _moments(bags: Bags) -> tuple[Floats, list[Floats]]:
    """Each bag's mean, and a matrix R with RᵀR = Σ / 2 that has no more rows than columns."""
    instances = bags.instances.astype(float)
    means = bags.mean(instances)
    roots = bags.split((instances - means[bags.owner]) * np.sqrt(bags.shares / 2)[:, None])
    return means, [qr(root, mode="r")[0][: root.shape[1]] for root in roots]


def cauchy_schwarz(bags: Bags, others: Bags) -> Floats:
    """−log(K(a, b) / √(K(a, a) K(b, b))), where K is the mean over pairs of exp(−‖x − y‖² / features)."""
    gamma = 1 / bags.instances.shape[1]

    def log_means(block: Bags, squares: Floats) -> Floats:
        nearest = others.min(block.min(squares).T)
        kernel = np.exp(gamma * (nearest.T[block.owner][:, others.owner] - squares))
        return (np.log(others.mean(block.mean(kernel).T)) - gamma * nearest).T

    def log_lengths(some: Bags) -> Floats:
        pairs = zip(some.split(some.instances.astype(float)), some.split(some.shares), strict=True)
        return np.log([shares @ np.exp(-gamma * squared_distances(bag, bag)) @ shares for bag, shares in pairs]) / 2

    return np.maximum(
        log_lengths(bags)[:, None] + log_lengths(others) - by_blocks(bags, others.instances, log_means), 0
    )


def earth_movers(bags: Bags, others: Bags) -> Floats:
    """The least mean Euclidean distance over which one bag's mass can be moved onto the other's."""
    from fewlabels.bags.whole.transport import transport_costs

    wide, table = others.instances.astype(float), np.empty((len(bags), len(others)))
    for i, shares in track(enumerate(bags.split(bags.shares)), "Comparing bags", len(bags)):
        costs = np.sqrt(squared_distances(bags[i].astype(float), wide))
        table[i] = transport_costs(costs, shares, others.shares, others.offsets)
    return table
