"""Diverse Density (Maron and Lozano-Pérez 1998)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fewlabels.bags.concepts.base import ConceptLearner
from fewlabels.bags.concepts.noisy_or import any_odds, noisy_or_loss
from fewlabels.bags.concepts.starts import promising
from fewlabels.bags.ordering import draw
from fewlabels.core.arrays import Floats, chunks
from fewlabels.core.bags import Bags
from fewlabels.core.progress import track
from fewlabels.learners.settings import check_count, check_number

Loss = Callable[[Floats], tuple[Floats, Floats]]
"""From a row of parameters for each restart to each restart's loss and gradient."""

_NEAREST = 1e-6


class DiverseDensity(ConceptLearner):
    """The point that lies near an instance of every positive bag, and far from all negative instances.

    An instance is the concept with probability p = exp(−Σ s² (x − t)²), and a bag is positive with probability
    1 − Π (1 − p). The point t and the scales s maximise the likelihood of the bags' labels.

    Parameters
    ----------
    restarts : int
        How many instances of positive bags to start from: half at random, and half the most promising.
        The likeliest result is kept.
    steps : int
        Steps of the optimiser.
    penalty : float
        How strongly the scales are held to their common starting value.
    positive : label, optional
        The class that holds the concept.
    random_state : int, optional

    Attributes
    ----------
    concept_, scales_ : arrays of shape (features,)
        t and s, in the units of the features as given. With more than two classes, a row for each class.

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.2], [9.0]], [[0.1], [9.0]], [[0.3], [8.0]]]
    >>> DiverseDensity().fit(bags, [1, 1, 0, 0]).concept_.round().tolist()
    [5.0]
    """

    def __init__(
        self,
        restarts: int = 32,
        steps: int = 80,
        penalty: float = 0.01,
        positive: Any = None,
        random_state: int | None = None,
    ) -> None:
        self.restarts = restarts
        self.steps = steps
        self.penalty = penalty
        self.positive = positive
        self.random_state = random_state

    @property
    def concept_(self) -> Floats:
        """The concept point."""
        return self._in_given_features(
            lambda part: part.point_ * self.scaling_["unit"] + self.scaling_["origin"], np.nan
        )

    @property
    def scales_(self) -> Floats:
        """How much each feature counts: near 0 for one that does not matter."""
        return self._in_given_features(lambda part: np.sqrt(part.weights_) / self.scaling_["unit"], 0)

    def _find(self, bags: Bags, targets: Floats) -> None:
        check_count("restarts", self.restarts, most=10_000)
        check_count("steps", self.steps)
        check_number("penalty", self.penalty)
        best_first = promising(bags, targets, self.random_state)[: self.restarts // 2]
        rows = np.append(best_first, draw(bags, self.restarts - len(best_first), self.random_state, targets[:, 1]))
        points = bags.instances[rows]
        # On an instance itself the gradient is 0, even if a negative bag holds a copy of it.
        starts = np.hstack([points + 0.01, np.ones_like(points)])
        powers = np.hstack([bags.instances**2, bags.instances])
        loss = partial(self._loss, bags=bags, targets=targets, powers=powers)
        ends = [descend(loss, starts[part], self.steps) for part in chunks(len(starts), len(powers), cells=2**22)]
        best = np.concatenate([loss(theta)[0] for theta in ends]).argmin()
        self.point_, self.weights_ = (part[best] for part in _unpacked(np.vstack(ends)))

    def _loss(self, theta: Floats, bags: Bags, targets: Floats, powers: Floats) -> tuple[Floats, Floats]:
        squares = distances(powers, theta)
        # The log-odds of p = exp(−d) fall with d at the rate 1 / (1 − p).
        miss = -np.expm1(-squares)
        value, pull = noisy_or_loss(-squares - np.log(miss), bags, targets)
        return with_penalty(value, -pull / miss, powers, theta, self.penalty)

    def _evidence(self, instances: Floats) -> Floats:
        squares = np.maximum((instances - self.point_) ** 2 @ self.weights_.astype(float), _NEAREST)
        return -squares - np.log(-np.expm1(-squares))

    def _pooled(self, bags: Bags) -> Floats:
        return any_odds(self._evidence(bags.instances), bags)


def _unpacked(theta: Floats) -> tuple[Floats, Floats]:
    """The points and the squared scales. At parameters of 1, typical instances lie at a distance of about 4."""
    d = theta.shape[1] // 2
    return theta[:, :d], theta[:, d:] ** 2 * (2 / d)


def distances(powers: Floats, theta: Floats) -> Floats:
    """Σ s² (x − t)² of shape (instances, restarts), in one matrix product. `powers` has the columns x² and x."""
    points, weights = _unpacked(theta)
    squares = powers @ np.hstack([weights, -2 * weights * points]).T
    squares += (weights * points**2).sum(axis=1)
    return np.maximum(squares, _NEAREST, out=squares)


def with_penalty(value: Floats, pull: Floats, powers: Floats, theta: Floats, penalty: float) -> tuple[Floats, Floats]:
    """The penalised loss and its gradient, from `pull`, the slope of the loss in each of the `distances`."""
    # Denormal numbers would slow the product many times over.
    pull = np.where(np.abs(pull) > 1e-20, pull, 0).astype(powers.dtype, copy=False)
    moments = pull.T @ powers
    points, weights = _unpacked(theta)
    d = points.shape[1]
    scales, second, first = theta[:, d:], moments[:, :d], moments[:, d:]
    total = pull.sum(axis=0)[:, None]
    to_points = 2 * weights * (points * total - first)
    to_scales = 4 / d * scales * (second - 2 * points * first + points**2 * total) + penalty * (scales - 1)
    return value + penalty / 2 * ((scales - 1) ** 2).sum(axis=1), np.hstack([to_points, to_scales])


def descend(loss: Loss, start: Floats, steps: int) -> Floats:
    """Resilient propagation (Igel and Hüsken's iRprop−).

    Each parameter has a step size of its own and there is no line search, so restarts that share one matrix
    product cannot affect each other.
    """
    theta, sizes, before = start.copy(), np.full_like(start, 0.05), np.zeros_like(start)
    for _ in track(range(steps), "Looking for the concept", steps):
        signs = np.sign(loss(theta)[1])
        agreement = signs * before
        # 1.2 times as far while the sign holds, and half as far when it turns.
        sizes *= 1 + agreement * (0.35 - 0.15 * agreement)
        np.minimum(sizes, 0.5, out=sizes)
        before = signs * (agreement >= 0)
        theta -= before * sizes
    return theta
