"""The default head on a real task: logistic regression, steadied by the unlabelled cells."""

from dataclasses import dataclass

import numpy as np

from fewlabels.core.arrays import Floats
from fewlabels.learners.logistic import fit_logistic, softmax

_ROUNDS = 2
_SHARPNESS = 4.0
_SHRINKAGE = 0.05
_FADING_LABELS = 200
_PRIOR_CELLS = 20


@dataclass(frozen=True, eq=False)
class Head:
    """Class scores are `(embedding - centre) @ coef + intercept + log(prior)`."""

    centre: Floats
    coef: Floats
    intercept: Floats
    prior: Floats


def fit_head(labelled: Floats, targets: Floats, pool: Floats) -> Head:
    """Fit to embeddings with soft targets, given a sample of unlabelled ones, which may be empty.

    Chosen labels lie at the boundary, and say little about where the bulk of each class is. The pool says that:
    its cells are shared out by the scores so far, and the linear discriminant of those shares is added to the
    scores. Every class counts alike in both fits, so a rare one is not swamped. How common each is goes in `prior`.

    >>> head = fit_head(np.array([[0.0], [2.0]]), np.eye(2), np.array([[0.1], [-0.1], [0.0], [1.9]]))
    >>> (np.array([[0.5], [1.5]] - head.centre) @ head.coef + head.intercept).argmax(axis=1).tolist()
    [0, 1]
    """
    cells, shares = (
        np.vstack([labelled, pool], dtype=np.float64),
        np.vstack([targets, np.zeros((len(pool), targets.shape[1]))]),
    )
    cells -= (centre := cells.mean(axis=0))
    n, known = targets.sum(), slice(len(targets))
    first = fit_logistic(cells[known], evened(targets), 1.0)
    coef, intercept = first
    say, sharpness, prior = _FADING_LABELS / (_FADING_LABELS + n), _SHARPNESS, np.ones(targets.shape[1])
    for _ in range(_ROUNDS if len(pool) else 0):
        shares[known.stop :] = softmax(sharpness * (cells[known.stop :] @ coef + intercept + np.log(prior)))
        direction, offset = _discriminant(cells, shares)
        scale = say * min(1, _spread(cells @ first[0]) / (_spread(cells @ direction) + 1e-12))
        coef, intercept = first[0] + scale * direction, first[1] + scale * offset
        sharpness, prior = _SHARPNESS / (1 + say), shares.sum(axis=0)
    return Head(centre, coef, intercept, prior_of(shares))


def evened(targets: Floats) -> Floats:
    """Targets weighed so that every class counts alike, as in the tasks of meta-training.

    >>> evened(np.eye(2)[[0, 0, 0, 0, 1]]).sum(axis=0).tolist()
    [2.5, 2.5]
    """
    return targets * (targets.sum() / targets.shape[1] / targets.sum(axis=0))


def prior_of(shares: Floats) -> Floats:
    """How common each class is. A few labels say little of that, so it starts out even."""
    sizes = shares.sum(axis=0) + _PRIOR_CELLS
    return sizes / sizes.sum()


def _discriminant(cells: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The scores of a Gaussian for each class, all with the mean of the classes' covariances."""
    shares, classes = shares / shares.sum(axis=0), shares.shape[1]
    means, weighed = cells.T @ shares, cells * np.sqrt(shares.sum(axis=1, keepdims=True))
    within = (weighed.T @ weighed - means @ means.T) / classes
    direction = np.linalg.solve(within + _SHRINKAGE * np.eye(len(within)), means)
    return direction, -(means * direction).sum(axis=0) / 2


def _spread(scores: Floats) -> float:
    return float(np.linalg.norm(scores - scores.mean(axis=1, keepdims=True)))
