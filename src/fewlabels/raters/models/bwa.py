"""Bayesian weighted average (Li, Rubinstein and Cohn 2019)."""

import numpy as np
from scipy import sparse

from fewlabels.core.arrays import Floats
from fewlabels.raters.models.base import TINY, ClassModel
from fewlabels.raters.panel import Panel

_SHAPE = 15.0


class WeightedAverage(ClassModel):
    """A weighted vote for each class against the rest. A rater's weight is the inverse of the squared error.

    Attributes
    ----------
    weight_ : array of shape (raters, classes)
    """

    generative = False

    def __init__(self, panel: Panel, start: Floats | None = None) -> None:
        super().__init__(panel, start)
        self._score = self.start
        disagreement = float(np.mean(panel.vote * (1 - panel.vote)))
        rate = 4 * _SHAPE * max(disagreement, 1e-6) * (1 - 1 / panel.n_classes)
        cells, shape = panel.cells, (panel.n_targets, panel.n_raters)
        self._given = sparse.csr_array((np.ones(len(panel.rater)), panel.rater, panel.first), shape)
        self._counted = sparse.csr_array((1.0 * panel.counted, panel.rater, panel.first), shape).T
        self._place = panel.target.astype(np.intp) * panel.n_classes + panel.label
        # An imagined wrong answer is an error of 1 in two classes: the true one, and the one given.
        wrong, times = cells.stated * ~cells.right, np.bincount(cells.of, panel.counted, len(cells.rater))
        self._shape = _SHAPE + (cells.by_rater @ (times + cells.stated.sum(axis=1)))[:, None]
        self._rate = rate + cells.by_rater @ (wrong + cells.right * (times + wrong.sum(axis=1))[:, None])

    def weigh(self, belief: Floats) -> Floats:
        panel, cells, score = self.panel, self.panel.cells, self._score
        # An answer's squared error is score² in every class, and 1 − 2 × score more in its own. The rate holds the 1.
        errors = self._counted @ np.square(score)
        agreed = np.bincount(cells.of, score.take(self._place) * panel.counted, len(cells.rater))
        errors[cells.rater, cells.label] -= 2 * agreed
        self.weight_ = self._shape / (self._rate + errors)
        votes = np.bincount(self._place, self.weight_[cells.rater, cells.label].take(cells.of), score.size)
        score = (np.ones(len(score)) @ score / len(score) + votes.reshape(score.shape)) / (
            1 + self._given @ self.weight_
        )
        score[panel.known] = panel.vote[panel.known]
        self._score = score
        return np.log(score + TINY) - np.log(self.shares(belief) + TINY)
