"""EM-DD (Zhang and Goldman 2001)."""

import numpy as np

from fewlabels.bags.concepts.diverse_density import DiverseDensity, distances, with_penalty
from fewlabels.core.arrays import Floats
from fewlabels.core.bags import Bags


class EMDD(DiverseDensity):
    """Diverse Density in which each bag is represented by its instance nearest to the concept.

    The E-step picks that instance, and the M-step raises the likelihood of the picked ones. They alternate at
    every step of the optimiser. A bag's probability is that of its best instance. The settings and attributes
    are those of `DiverseDensity`.

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.2], [9.0]], [[0.1], [9.0]], [[0.3], [8.0]]]
    >>> EMDD().fit(bags, [1, 1, 0, 0]).predict([[[9.0], [5.1]], [[9.0], [0.0]]]).tolist()
    [1, 0]
    """

    def _loss(self, theta: Floats, bags: Bags, targets: Floats, powers: Floats) -> tuple[Floats, Floats]:
        squares = distances(powers, theta)
        picked, restarts = bags.argmax(-squares), np.arange(len(theta))
        nearest = squares[picked, restarts].astype(float)
        miss = -np.expm1(-nearest)
        pull = np.zeros_like(squares)
        pull[picked, restarts] = targets[:, 1:] - targets[:, :1] * (1 - miss) / miss
        return with_penalty(targets[:, 1] @ nearest - targets[:, 0] @ np.log(miss), pull, powers, theta, self.penalty)

    def _pooled(self, bags: Bags) -> Floats:
        return bags.max(self._evidence(bags.instances))
