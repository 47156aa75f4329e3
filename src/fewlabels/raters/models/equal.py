"""Raters who cannot be told apart."""

import numpy as np

from fewlabels.core.arrays import Floats
from fewlabels.raters.models.base import ClassModel

_IMAGINED_RIGHT, _IMAGINED_WRONG = 4, 1


class Equal(ClassModel):
    """One accuracy for all raters and classes. The labels and ties are the vote's, and the chances are fitted."""

    def weigh(self, belief: Floats) -> Floats:
        cells = self.panel.cells
        counts = cells.counted @ belief
        right, imagined = counts.take(cells.diagonal).sum(), _IMAGINED_RIGHT + _IMAGINED_WRONG
        self.accuracy_ = max((right + _IMAGINED_RIGHT) / (counts.sum() + imagined), 1.01 / self.panel.n_classes)
        return self.held_out()

    def held_out(self) -> Floats:
        """The message itself: no one rating moves the one parameter much."""
        wrong = np.log((1 - self.accuracy_) / (self.panel.n_classes - 1))
        return self.panel.votes * (np.log(self.accuracy_) - wrong) + self.panel.times[:, None] * wrong

    def shares(self, belief: Floats) -> Floats:
        return np.full(self.panel.n_classes, 1 / self.panel.n_classes)
