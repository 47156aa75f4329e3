"""Saying what was read."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewlabels.core.arrays import factorize
from fewlabels.core.errors import count
from fewlabels.core.items import Items
from fewlabels.sources.instances import instances_of
from fewlabels.sources.tabled import Cells

_NOUNS = {"images": "image", "slides": "tile", "cells": "cell"}


@dataclass(frozen=True)
class Census:
    """The counts of some items. `units` has those of their groups and bags, where they have any."""

    source: str
    noun: str
    rows: int
    instances: int | None
    features: int
    columns: int
    units: dict[str, int]
    labels: int
    of_bags: bool

    @classmethod
    def of(cls, items: Items) -> Self:
        """Count."""
        images = items.cells.raw.images if isinstance(items.cells, Cells) else None
        named = {role: factorize(names)[1] for role in ("group", "bag") if (names := getattr(items, role)) is not None}
        return cls(
            items.source,
            _NOUNS[images.kind] if images else items.noun,
            len(items),
            None if items.instances is None else int(instances_of(items).sizes.sum()),
            items.features.shape[1],
            len(items.recipe.get("steps", items.features.T)),
            {role: int(np.not_equal(names, np.array(None)).sum()) for role, names in named.items()},
            len(items.labels or ()),
            items.labels is not None and bool(items.labels.level.any()),
        )

    def joined(self, more: Self) -> Self:
        """With the rows, instances and labels of a further block."""
        instances = None if self.instances is None else self.instances + (more.instances or 0)
        return replace(self, rows=self.rows + more.rows, instances=instances, labels=self.labels + more.labels)

    def __str__(self) -> str:
        parts = [] if self.instances is None else [count(self.instances, "instance")]
        parts.append(count(self.features, "feature"))
        if self.columns != self.features:
            parts[-1] += f" from {count(self.columns, 'column')}"
        parts += [count(n, role) for role, n in self.units.items()]
        if self.labels:
            parts.append(count(self.labels, "bag label" if self.of_bags else "label"))
        return f"Read {count(self.rows, self.noun)} from {self.source}: {', '.join(parts)}."


def describe(items: Items) -> str:
    """One line on what was read. What was left out, and why, is in `items.notes`.

    >>> from fewlabels.sources import read_items
    >>> describe(read_items({"patient": ["p", "p", "q"], "size": [1, 2, 4], "label": ["x", None, "y"]}))
    'Read 3 items from the table: 1 feature, 2 groups, 2 labels.'
    """
    return str(Census.of(items))
