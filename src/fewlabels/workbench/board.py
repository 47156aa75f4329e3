"""A project's items by row, with what the server has to know of each at once."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from fewlabels.assessment.audit import audit_order
from fewlabels.core.answers import Level
from fewlabels.core.arrays import Bools, Ints, as_values, chunks, members
from fewlabels.core.ids import id_key
from fewlabels.project import Project
from fewlabels.project.labels import Target
from fewlabels.sources.places import Layout, layouts
from fewlabels.sources.sheet import MAX_SHOWN
from fewlabels.sources.tabled import cells_of

_FIRST_CHECKS, _MOST_CHECKS, _HINTED_FOR_A_CHECK = 20, 100, 20


class Board:
    """For one version of the items. Use it inside the log's `reading` or `writing`, and `catch_up` first.

    Attributes
    ----------
    labelled, settled, hinted : arrays of bool
        Which rows have a label from anyone, which have a label or a skip, and which have only hinted labels.
    kept : array of bool
        The start of the audit's order. No guess for these rows is ever shown, so that there is always a fair
        sample to be asked with no hint. As the pool grows, rows only leave it.
    """

    def __init__(self, project: Project) -> None:
        settings = project.log.settings
        self.items, self.file = project.items, settings["items"]["file"]
        self.share, seed, n = settings["model"]["audit"], settings["model"]["random_state"], len(self.items)
        self.ids = self.items.index.keys
        self.rows = dict(zip(self.ids, range(n), strict=True))
        self.bags = [name for name in self.items.bag_index.keys if name]
        self.level = Level.BAG if settings["items"]["bags"] else Level.ITEM
        self.audit_order, self.spare_order = audit_order(self.items, seed), self.items.shuffled(f"spare {seed}")
        kept_share = min(1 / 4, max(1 / 10, 40 / n), 1000 / n) if self.share else 0
        self.kept: Bools = self.items.index.lots(f"audit {seed}") < kept_share * 2.0**64
        self.labelled, self.settled, self.hinted = np.zeros((3, n), bool)
        self.labelled_bags: set[str] = set()
        self._log, self._seen, self._bags = project.log, 0, set(self.bags)

    def catch_up(self) -> None:
        """Follow the labels."""
        labels = self._log.labels
        for target in labels.changed[self._seen :]:
            if (row := self.row(target)) is not None:
                self.labelled[row], self.settled[row] = bool(labels.classes(target)), target in labels.standing
                self.hinted[row] = self.settled[row] and all(label.hinted for label in labels.standing[target])
            elif self.has(target):
                (self.labelled_bags.add if labels.classes(target) else self.labelled_bags.discard)(target[1])
        self._seen = len(labels.changed)

    def walk(self, order: Ints, closed: Bools) -> Iterator[Target]:
        """The items in an order, less the closed rows. It costs only as much as is taken of it."""
        for part in chunks(len(order), 1, cells=1024):
            rows = order[part]
            yield from ((int(Level.ITEM), self.ids[row]) for row in rows[~closed[rows]].tolist())

    def unchecked(self) -> Iterator[Target]:
        """The open items in the audit's order, up to where hints have taken some out: they leave the hard part."""
        for part in chunks(len(self.ids), 1, cells=1024):
            rows = self.audit_order[part]
            spoilt = np.flatnonzero(self.hinted[rows] & ~self.kept[rows])
            yield from self.walk(rows[: spoilt[0]] if len(spoilt) else rows, self.settled)
            if len(spoilt):
                return

    @property
    def audit_is_behind(self) -> bool:
        """Whether so much has been labelled after hints, which test nothing, that more audit labels are due."""
        hinted, checked, kept = (int(np.count_nonzero(r)) for r in (self.hinted, self.kept & self.settled, self.kept))
        return bool(hinted and checked < min(_FIRST_CHECKS + hinted // _HINTED_FOR_A_CHECK, _MOST_CHECKS, kept))

    @property
    def counts(self) -> tuple[int, int]:
        """How many things there are to label, and how many of those have a label."""
        if self.level == Level.BAG:
            return len(self.bags), len(self.labelled_bags)
        return len(self.ids), int(np.count_nonzero(self.labelled))

    def row(self, target: Target) -> int | None:
        """The row of a target that is one of the items."""
        return self.rows.get(target[1]) if target[0] == Level.ITEM else None

    def marked(self, targets: Iterable[Target]) -> Bools:
        """For each row, whether it is one of these targets."""
        marks = np.zeros(len(self.ids), bool)
        marks[[row for row in map(self.row, targets) if row is not None]] = True
        return marks

    def has(self, target: Target) -> bool:
        """Whether a target is one of the items or their bags."""
        return target[1] in (self.rows if target[0] == Level.ITEM else self._bags)

    def card(self, row: int) -> list[tuple[str, Any]]:
        """The columns of a table's row that a person may see."""
        if self.items.pixels is not None:
            return []
        cells = cells_of(self.items)
        # Cell by cell: a gather waits for polars' threads, and so for a core that the trainer may have.
        return [(name, plain(cells.raw.table.columns[name][row])) for name in cells.shown[:MAX_SHOWN]]

    @cached_property
    def scenes(self) -> dict[str, Layout]:
        """The images that items lie in and that can be shown."""
        return layouts(self.items) if self.items.scenes else {}

    @cached_property
    def _members(self) -> dict[str, Ints]:
        assert self.items.bag is not None
        codes = self.items.bag_index.find(as_values(self.items.bag))
        return dict(zip(self.items.bag_index.keys, members(codes), strict=False))

    def members(self, bag: str) -> Ints:
        """The rows in a bag."""
        return self._members[bag]

    def bag_of(self, layout: Layout) -> str | None:
        """The bag that an image's items are in, if they are all in one."""
        if self.items.bag is None:
            return None
        bags = self.items.bag[layout.rows]
        return id_key(bags[0]) or None if (bags == bags[0]).all() else None

    def files(self, target: Target) -> list[str]:
        """The images that an item, or the items of a bag, lie in."""
        if not self.scenes or self.items.places is None or not self.has(target):
            return []
        rows = [self.rows[target[1]]] if target[0] == Level.ITEM else self.members(target[1])
        return [id_key(file) for file in dict.fromkeys(self.items.places.file[rows].tolist())]


def plain(value: Any) -> Any:
    """A cell as JSON can hold it."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else str(value)[:2000]
