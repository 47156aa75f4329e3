"""What a learner says of targets that it has not seen."""

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.folds import cross_fit, folds
from fewlabels.core.items import Items
from fewlabels.core.learner import Learner
from fewlabels.raters.vote import sole_leader

_MANY_ROWS = 3000


class OutOfFold:
    """Predicts each of `rows` from a fit to the belief about other groups.

    A flexible learner would hand a row's own belief back, and the loop would never leave the first vote. The folds
    are drawn once, class by class of the `first` belief if it is about classes, so that the rounds can settle.
    """

    def __init__(self, learner: Learner, items: Items, rows: Ints, first: Floats | None, seed: int) -> None:
        self._learner, self._items, self._rows = learner, items, rows
        strata = None if first is None else sole_leader(first)
        self._parts = list(folds(items, rows, strata=strata, n_folds=5 if len(rows) < _MANY_ROWS else 3, seed=seed))

    def predict(self, belief: Floats) -> Floats:
        """A prediction in the form of the belief. A row that shares its group with all the others gets the mean."""
        task = "Checking the raters against the features"
        predicted = cross_fit(self._learner, self._items, self._rows, belief, self._parts, task)
        return np.where(np.isnan(predicted), belief.mean(axis=0), predicted)
