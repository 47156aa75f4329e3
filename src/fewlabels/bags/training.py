"""What a bag learner is given to learn from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fewlabels.bags.preparation import read_bag
from fewlabels.core.arrays import Floats, Ints, Values, as_values
from fewlabels.core.bags import Bags
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.folds import folds
from fewlabels.core.items import Items

Marks = Mapping[int, tuple[Ints, Floats]]
"""Known instances. For a bag's row: their positions in that bag, and their soft targets."""


@dataclass(frozen=True)
class Training:
    """Scaled float32 bags, none empty and none large, with soft targets over two or more classes.

    Attributes
    ----------
    bags : Bags
    targets : array of shape (bags, classes)
        A row's sum is its weight, which is above 0. Every class has some weight.
    units : array of shape (bags,)
        Bags with the same code, such as one patient's, stay on one side of any inner validation.
    marked : array of shape (known instances, features)
    marked_targets : array of shape (known instances, classes)
    marked_bags : array of shape (known instances,)
        The bag of each known instance.
    """

    bags: Bags
    targets: Floats
    units: Ints
    marked: Floats
    marked_targets: Floats
    marked_bags: Ints

    def one_against_rest(self, k: int) -> Self:
        """The same bags with two classes, of which the second is class k."""

        def two(targets: Floats) -> Floats:
            return np.c_[np.delete(targets, k, axis=1).sum(axis=1), targets[:, k]]

        return replace(self, targets=two(self.targets), marked_targets=two(self.marked_targets))

    def folds(self, n_folds: int, seed: int = 0) -> Iterator[tuple[Ints, Ints]]:
        """The training and test bags of each inner fold."""
        rows = np.arange(len(self.bags))
        items = Items(rows, self.bags.mean(self.bags.instances), group=self.units)
        return folds(items, rows, strata=self.targets.argmax(axis=1), n_folds=n_folds, seed=seed)

    def marks_as_bags(self) -> "Training":
        """With each known instance as a further bag of one."""
        if not len(self.marked):
            return self
        ones = np.ones(len(self.marked), int)
        bags = Bags(
            np.vstack([self.bags.instances, self.marked]),
            np.append(self.bags.offsets, self.bags.offsets[-1] + np.cumsum(ones)),
            None if self.bags.counts is None else np.append(self.bags.counts, ones),
        )
        targets = np.vstack([self.targets, self.marked_targets])
        units = np.append(self.units, self.units[self.marked_bags])
        return Training(bags, targets, units, self.marked[:0], self.marked_targets[:0], self.marked_bags[:0])


def is_unknown(label: Any) -> bool:
    """Whether a label is None, NaN or pandas' NA."""
    return label is None or (not isinstance(label, str) and str(label) in ("nan", "<NA>"))


def as_marks(instance_labels: Any, classes: Values, items: Items) -> Marks:
    """Marks from one entry a bag: None, a mapping from position to label, or labels with None where unknown."""
    if instance_labels is None:
        return {}
    if isinstance(instance_labels, Mapping) or len(instance_labels) != len(items):
        raise InputError(
            f"`instance_labels` must be a list with one entry for each of the {count(len(items), 'bag')}. "
            "Give None for a bag in which no instance is known."
        )
    codes = {name: code for code, name in enumerate(classes.tolist())}
    marks = {}
    for row, entry in enumerate(instance_labels):
        given = entry if isinstance(entry, Mapping) else dict(enumerate(as_values(entry).tolist()))
        known = {position: label for position, label in given.items() if not is_unknown(label)}
        if known and given is not entry and len(given) != (size := len(read_bag(items, row))):
            raise InputError(
                f"Bag '{row}' has {count(size, 'instance')} and {count(len(given), 'instance label')}. "
                "Give one for each instance, with None where it is not known."
            )
        if strange := {label for label in known.values() if label not in codes}:
            raise InputError(
                f"Bag '{row}' has the instance labels {listing(strange)}, but the classes are {listing(classes)}. "
                "Give None for an instance that is not known."
            )
        if known:
            marks[row] = np.array(list(known)), np.eye(len(codes))[[codes[label] for label in known.values()]]
    return marks
