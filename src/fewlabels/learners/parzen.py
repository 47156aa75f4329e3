"""The Parzen window classifier."""

import numpy as np

from fewlabels.core.arrays import Floats
from fewlabels.core.items import Items
from fewlabels.learners.base import VotingLearner
from fewlabels.learners.kernels import chosen_gamma


class Parzen(VotingLearner):
    """Each label votes with the weight exp(−γ · squared distance).

    Parameters
    ----------
    gamma : float, optional
        By default it follows from the distances within the pool.

    Examples
    --------
    >>> Parzen(gamma=np.log(3)).fit([[0], [1]], ["a", "b"]).predict_proba([[0]]).round(2).tolist()
    [[0.75, 0.25]]
    """

    def __init__(self, gamma: float | None = None) -> None:
        self.gamma = gamma

    def _learn(self, features: Floats, targets: Floats, items: Items) -> None:
        self.gamma_ = chosen_gamma(self.gamma, items)
        super()._learn(features, targets, items)

    def _poll(self, squares: Floats, lengths: Floats) -> Floats:
        squares -= squares.min(axis=0)  # or every vote would round to 0 far from the labels
        squares *= -self.gamma_
        return (self.votes_.T @ np.exp(squares, out=squares)).T
