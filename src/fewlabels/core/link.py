"""What ties a bag's class to those of its instances."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.bags import Bags

_EMPHASIS = 4


@dataclass(frozen=True, eq=False)
class Link:
    """A bag is of the `plain` class unless at least one of its instances is a sign of another.

    Attributes
    ----------
    plain : int
        The position of that class among the bags', or -1 if there is none.
    signs : array of bool
        For each class of instance, whether a plain bag never holds it.
    speaks : array of shape (classes of instances, classes of bags)
        The classes of bag that each class of instance speaks for. A row sums to 1, or to 0 if nothing is known.

    Examples
    --------
    >>> link = Link(0, np.array([False, True]), np.eye(2))
    >>> tiles = Bags.of([np.array([[0.9, 0.1]] * 9 + [[0.1, 0.9]]), np.array([[0.9, 0.1]] * 10)])
    >>> link.pooled(tiles).round(1).tolist()
    [[0.1, 0.9], [0.9, 0.1]]
    """

    plain: int
    signs: Bools
    speaks: Floats

    @property
    def binds(self) -> bool:
        """Whether a label at one level can rule a class out at the other."""
        return self.plain >= 0 and bool(self.signs.any())

    def pooled(self, proba: Bags) -> Floats:
        """The bags' probabilities from their instances'. With no plain class, the instances vote."""
        if not self.binds:
            votes = proba.mean(proba.instances) @ self.speaks + 1e-9
            return votes / votes.sum(axis=1, keepdims=True)
        signs = proba.instances[:, self.signs]
        found = presence(proba, signs.sum(axis=1, keepdims=True))
        votes = (proba.mean(signs**_EMPHASIS) + 1e-30) @ self.speaks[self.signs]
        votes *= found / votes.sum(axis=1, keepdims=True)
        votes[:, self.plain] = 1 - found[:, 0]
        return votes


def presence(bags: Bags, proba: Floats) -> Floats:
    """How surely each bag holds a class: a mean in which the likeliest instances count most (Lehmer's).

    A plain maximum would call every large slide positive, since some tile always looks so.
    """
    weights = proba**_EMPHASIS + 1e-30
    return np.clip(bags.mean(weights * proba) / bags.mean(weights), 0, 1)


@dataclass(frozen=True, eq=False)
class Across:
    """What is known at the other level: of the bags where the rows are instances, and of instances where they are bags.

    Attributes
    ----------
    link : Link
    owner : array of int
        The bag of each row, or -1.
    bags : array of int
        The bag of each thing that is known.
    targets : array of shape (len(bags), classes at the other level)
    positions : array of int
        For known instances, where each is in its bag.
    """

    link: Link
    owner: Ints
    bags: Ints
    targets: Floats
    positions: Ints

    def without(self, rows: Ints | Bools) -> Self:
        """Less what is known of the bags of some rows, as when those are held out."""
        kept = ~np.isin(self.bags, self.owner[rows])
        return replace(self, bags=self.bags[kept], targets=self.targets[kept], positions=self.positions[kept])
