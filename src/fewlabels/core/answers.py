"""What people said, as they said it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any, Self

import numpy as np

from fewlabels.core.arrays import Bools, Floats, Ints, Values, as_values
from fewlabels.core.errors import InputError


class Level(IntEnum):
    """What kind of thing an id names: item 1 is not bag 1."""

    ITEM = 0
    BAG = 1


_LEVELS = {"item": Level.ITEM, "tile": Level.ITEM, "instance": Level.ITEM, "bag": Level.BAG, "slide": Level.BAG}


def as_level(name: Any, where: str = "") -> Level:
    """The level that a user's word stands for. `where` begins the message if there is none."""
    level = name if isinstance(name, Level) else _LEVELS.get(str(name).strip().lower())
    if level is None:
        raise InputError(f"{where}There is no level {name!r}. Give 'item' or 'bag'.")
    return level


class Selected(IntEnum):
    """How a target came to be labelled, which decides what its label can say about accuracy."""

    GIVEN = 0
    """The user brought it."""
    CHOSEN = 1
    """A strategy chose it."""
    AUDIT = 2
    """It was drawn at random, with a known weight."""


@dataclass(frozen=True, eq=False)
class Answers:
    """A log of answers in the user's own spelling, skips and blanks included. `Ratings` is its coded form.

    Each attribute has one entry for each answer. `rater` and `group` are None where not named; `weight` is
    an audit draw's sampling weight; `file` and `row` say where the answer stands, for messages.
    """

    id: Values
    label: Values
    rater: Values
    level: Ints
    selected: Ints
    weight: Floats
    hinted: Bools
    gold: Bools
    group: Values
    file: Values
    row: Ints

    @classmethod
    def of(
        cls,
        ids: Any = (),
        labels: Any = (),
        *,
        rater: Any = None,
        level: Any = Level.ITEM,
        selected: Any = Selected.GIVEN,
        weight: Any = 1.0,
        hinted: Any = False,
        gold: Any = False,
        group: Any = None,
        file: Any = None,
        row: Any = 0,
    ) -> Self:
        """Build a log. Each keyword takes one value for all the answers, or one for each."""
        ids, labels = as_values(ids), as_values(labels)
        if len(ids) != len(labels):
            raise InputError(f"There are {len(ids)} ids but {len(labels)} labels. Give a label for each id.")

        def each(name: str, values: Any, dtype: type | None = None) -> Any:
            column = as_values(values) if dtype is None else np.asarray(values, dtype).reshape(-1)
            if len(column) not in (1, len(ids)):
                raise InputError(
                    f"There are {len(ids)} labels but {len(column)} values of {name}. "
                    "Give one value, or one for each label."
                )
            return column if len(column) == len(ids) else np.broadcast_to(column, len(ids))

        return cls(
            ids,
            labels,
            each("rater", rater),
            each("level", level, np.int8),
            each("selected", selected, np.int8),
            each("weight", weight, np.float64),
            each("hinted", hinted, np.bool_),
            each("gold", gold, np.bool_),
            each("group", group),
            each("file", file),
            each("row", row, np.int32),
        )

    @classmethod
    def joined(cls, logs: Sequence["Answers"]) -> Self:
        """Several logs, one after another, in new arrays."""
        logs = [log for log in logs if len(log)] or [NO_ANSWERS]

        def column(name: str) -> Values:
            parts = [getattr(log, name) for log in logs]
            return np.concatenate(parts, dtype=object if len({p.dtype for p in parts}) > 1 else None)

        return cls(*(column(f.name) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, which: Ints | Bools) -> Self:
        return type(self)(*(getattr(self, f.name)[which] for f in fields(self)))

    def where(self, position: int) -> str:
        """Where an answer stands, to begin a message."""
        if self.file[position] is None:
            return f"The label for id {str(self.id[position])!r}"
        return f"{self.file[position]}, row {self.row[position]}"


NO_ANSWERS = Answers.of()
