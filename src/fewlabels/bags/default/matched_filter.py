"""For each class, the direction in which its bags' most telling instances differ from the background.

This is Fisher's discriminant with the witnesses found on the way, after the multiple-instance matched filter of
Zare, Jiao and Glenn (2018). All classes and all inner folds advance together, as columns of one matrix.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from fewlabels.bags.training import Training
from fewlabels.core.arrays import Floats, Ints, chunks
from fewlabels.core.bags import Bags

_ROUNDS = 12
_SHARPNESS = 2.0
_RIVALRY = 0.9


def soft_maximum(bags: Bags, weights: Floats) -> Floats:
    """The log-mean-exp of each bag's scores under each filter."""
    top, total, _ = _exponentials(bags, weights)
    return top + np.log(total) / _SHARPNESS


def _exponentials(bags: Bags, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Each bag's top score and its total of the terms, and the terms with a row for each filter."""
    terms = weights.T @ bags.instances.T  # numpy reduces a long axis far faster than a short one
    top = bags.max(terms.T)
    terms -= top.T.repeat(bags.sizes, axis=1)
    terms *= _SHARPNESS
    np.exp(np.maximum(terms, -30, out=terms), out=terms)
    terms *= bags.shares.astype(np.float32)
    return top, bags.sum(terms.T), terms


def fit_filters(training: Training, fold: Ints, shrinkage: float) -> tuple[Floats, Floats, Floats]:
    """Weights of shape (features, classes), their offsets, and each bag's held-out soft maximum of the scores.

    A score counts standard deviations from the mean of the other classes' instances.
    """
    bags, k = training.bags, training.targets.shape[1]
    # The last model leaves out no fold.
    used = fold[:, None] != np.arange(fold.max() + 2)
    n_models = used.shape[1]
    own, rest = _sides(training.targets, used)
    means = bags.mean(bags.instances)
    background = means.T @ _to_one(rest)
    marked_own, marked_rest = _sides(training.marked_targets, used[training.marked_bags])
    own_total, rest_total = (np.maximum(a.sum(0) + b.sum(0), 1e-9) for a, b in ((own, marked_own), (rest, marked_rest)))
    pull = (own / own_total - _RIVALRY * rest / rest_total).astype(np.float32)
    fixed = training.marked.T @ (marked_own / own_total - _RIVALRY * marked_rest / rest_total)
    fixed -= (1 - _RIVALRY) * background
    # With more classes, all but one are nearly all, so one background serves them.
    sides = training.targets[:, ::-1] if k == 2 else training.targets.sum(axis=1, keepdims=True)
    factors = [factor for side in sides.T for factor in _whiteners(bags, side, fold, shrinkage)]

    def filters(contrasts: Floats) -> Floats:
        weights = np.empty(contrasts.shape, np.float32)
        for i, factor in enumerate(factors):
            weights[:, i :: len(factors)] = cho_solve(factor, contrasts[:, i :: len(factors)], check_finite=False)
        return weights / np.sqrt(np.maximum((weights * contrasts).sum(axis=0), 1e-12))

    fixed = fixed.astype(np.float32)
    weights = filters(means.T @ pull + fixed)
    for _ in range(_ROUNDS):
        _, total, terms = _exponentials(bags, weights)
        terms *= (pull / total).T.repeat(bags.sizes, axis=1)
        weights = filters((terms @ bags.instances).T + fixed)
    offsets = (background * weights).sum(axis=0)
    pooled = (soft_maximum(bags, weights) - offsets).reshape(len(bags), k, n_models)
    last = slice(n_models - 1, None, n_models)
    return weights[:, last].copy(), offsets[last].copy(), pooled[np.arange(len(bags)), :, fold]


def _sides(targets: Floats, used: np.ndarray) -> tuple[Floats, Floats]:
    """Each row's weight for a class and against it, with a column for each class and model."""
    shape = len(targets), targets.shape[1] * used.shape[1]
    rest = targets.sum(axis=1, keepdims=True) - targets
    return (targets[:, :, None] * used[:, None]).reshape(shape), (rest[:, :, None] * used[:, None]).reshape(shape)


def _to_one(weights: Floats) -> Floats:
    return (weights / np.maximum(weights.sum(axis=0), 1e-9)).astype(np.float32)


def _whiteners(bags: Bags, weights: Floats, fold: Ints, shrinkage: float) -> list[tuple[Floats, bool]]:
    """The Cholesky factor of the instances' shrunk covariance without each fold, and then with all."""
    d = bags.instances.shape[1]
    # Rows count alike: by their shares, a summary's cluster means would hide the noise of single instances.
    weights = (weights / bags.sizes)[bags.owner]
    centre = (weights / weights.sum()).astype(np.float32) @ bags.instances
    moments = np.zeros((fold.max() + 2, d + 1, d + 1), np.float32)
    for i, moment in enumerate(moments[:-1]):
        rows = np.flatnonzero((fold[bags.owner] == i) & (weights > 0))
        for part in chunks(len(rows), d, cells=2**22):
            block = np.c_[bags.instances[rows[part]] - centre, np.ones(len(rows[part]), np.float32)]
            block *= np.sqrt(weights[rows[part], None]).astype(np.float32)
            moment += block.T @ block
    whole = moments.sum(axis=0)
    floor = 0.01 * np.einsum("ij,ij->", bags.instances, bags.instances) / bags.instances.size
    factors = []
    for moment in moments:
        moment = (whole - moment) / max(whole[-1, -1] - moment[-1, -1], 1e-3 * whole[-1, -1])
        covariance = moment[:-1, :-1] - np.outer(moment[-1, :-1], moment[-1, :-1])
        covariance.flat[:: d + 1] += shrinkage * max(np.trace(covariance) / d, floor, 1e-12)
        factors.append(cho_factor(covariance.T, overwrite_a=True, check_finite=False))
    return factors
