"""Two readers, or a reader and a model, on the items that both saw."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.errors import count
from fewlabels.core.scale import Scale
from fewlabels.raters.resampling import Difference, Truths, is_among


@dataclass(frozen=True)
class Comparison:
    """The first reader's figures less the second's. Print it to get a sentence.

    Attributes
    ----------
    first, second : names
    items : int
        How many items both saw.
    differences : dict of Difference
        Each has a `value`, a 95% interval from `low` to `high`, and a two-sided `p_value`, which is not adjusted for
        there being several. They are `sensitivity`, `specificity` and `accuracy`; for more classes, `accuracy` and
        `sensitivity_CLASS`; for measurements, `bias` and `sd`. One is None where the items cannot give it.
    """

    first: Any
    second: Any
    items: int
    differences: Mapping[str, Difference | None]

    def __getitem__(self, name: str) -> Difference | None:
        return self.differences[name]

    def __str__(self) -> str:
        parts = [
            f"{name} {d.value:+.3g} ({d.low:+.3g} to {d.high:+.3g}, p = {d.p_value:.2g})"
            for name, d in self.differences.items()
            if d is not None and not name.startswith("sensitivity_")
        ]
        return f"{self.first} less {self.second}, on {count(self.items, 'item')}: {', '.join(parts)}."


def calls(truths: Truths, rows: Ints, labels: Ints) -> Floats:
    """One reader's answers as a share of each class for each item. It is all zero for an item not seen."""
    item, shares = truths.positions(rows), np.zeros((len(truths.rows), truths.n_classes))
    np.add.at(shares, (item[item >= 0], labels[item >= 0]), 1)
    return shares / np.maximum(shares.sum(axis=1, keepdims=True), 1)


def paired(
    truths: Truths, first: Floats, second: Floats, scale: Scale, positive: int | None
) -> dict[str, Difference | None]:
    """The differences between two readers' `calls`."""
    both, gaps, belief = first.any(axis=1) & second.any(axis=1), first - second, truths.belief

    def among(classes: Bools) -> Difference | None:
        def tally(truth: Ints, weights: Floats) -> tuple[Floats, Floats]:
            members = weights[both] * is_among(truth[both], classes)
            return np.sum(members * np.take_along_axis(gaps[both], truth[both], axis=1), axis=0), members.sum(axis=0)

        return truths.difference(tally, both * (belief @ classes))

    each = np.eye(truths.n_classes, dtype=bool)
    accuracy = {"accuracy": among(np.ones(len(each), bool))}
    if positive is not None:
        return {"sensitivity": among(each[positive]), "specificity": among(~each[positive]), **accuracy}
    return {**accuracy, **{f"sensitivity_{name}": among(own) for name, own in zip(scale.classes, each, strict=True)}}
