"""The contract of a learner."""

from typing import Protocol, Self, runtime_checkable

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.items import Items


@runtime_checkable
class Learner(Protocol):
    """Soft targets in, class probabilities out.

    A learner is handed all the items, so it may use the unlabelled ones, their bags or their pixels. It is
    also a scikit-learn estimator in that `core.estimator.clone` gives a fresh copy.
    """

    def learn(self, items: Items, rows: Ints, targets: Floats) -> Self:
        """Fit to `targets`, of shape (len(rows), classes). A row's sum is its weight, as a rule 1.

        A class may have no weight at all. The result depends on the arguments alone, not on earlier calls.
        """
        ...

    def proba(self, items: Items, rows: Ints | None = None) -> Floats:
        """A probability for each column of the targets, for `rows` (by default all) of any items."""
        ...
