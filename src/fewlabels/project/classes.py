"""A project's classes. A label holds its class's number, so a rename or a merge rewrites nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from fewlabels.core.errors import InputError, listing
from fewlabels.core.scale import MAX_CLASSES, Scale
from fewlabels.project.names import checked_name

SKIP = "skip"
_SKIPS = Scale("categorical", (SKIP, "?"))


class Classes:
    """The classes as the log leaves them.

    >>> classes = Classes()
    >>> classes.add(["tumor", "stroma", "muscle"])
    >>> classes.rename(0, "tumour")
    >>> classes.merge(2, 1)
    >>> classes.names, classes.number("Tumor"), classes.number("muscle")
    ({0: 'tumour', 1: 'stroma'}, 0, 1)
    """

    def __init__(self) -> None:
        self.names: dict[int, str] = {}
        self.now: list[int] = []
        """For each number that was ever given out, the class that it has been merged into, or itself."""
        self._former: dict[str, int] = {}

    def add(self, names: Sequence[str]) -> None:
        """Follow an event."""
        for name in names:
            self.names[len(self.now)] = name
            self.now.append(len(self.now))

    def rename(self, number: int, to: str) -> None:
        """Follow an event."""
        self._former[self.names[number]] = number
        self.names[number] = to

    def merge(self, number: int, into: int) -> None:
        """Follow an event."""
        self._former[self.names.pop(number)] = into
        self.now = [into if old == number else old for old in self.now]

    def name(self, number: int | None) -> str:
        """What a label is called today."""
        return SKIP if number is None else self.names[self.now[number]]

    def named(self, tally: Mapping[int | None, int]) -> Counter[str]:
        """Counts by a class's number, as counts by today's names."""
        counts = Counter[str]()
        for number, times in tally.items():
            counts[self.name(number)] += times
        return counts

    def number(self, name: Any) -> int:
        """The class of this name, in any letter case. A label that was on its way may still have a former name."""
        if not self.names:
            raise InputError("The project has no classes yet. Its owner can add them.")
        scale, former = Scale("categorical", tuple(self.names.values())), Scale("categorical", tuple(self._former))
        if name not in scale and name in former:
            return self.now[list(self._former.values())[former.code(name)]]
        return list(self.names)[scale.code(name)]

    def knows(self, name: Any) -> bool:
        """Whether a class has this name, or once had."""
        return any(name in Scale("categorical", tuple(names)) for names in (self.names.values(), self._former))

    def answer(self, label: Any) -> int | None:
        """A label's class, or None for a skip."""
        return None if label in _SKIPS else self.number(label)

    def fresh(self, names: Sequence[Any], besides: int | None = None) -> list[str]:
        """Names that are fit for new classes. Only in one list may they differ by letter case alone (AA, Aa)."""
        names = [checked_name(name, "class") for name in names]
        if len(self.now) + len(names) > MAX_CLASSES:
            raise InputError(f"A project can have up to {MAX_CLASSES:,} classes. Give fewer.")
        taken = Scale("categorical", tuple(name for number, name in self.names.items() if number != besides))
        for place, name in enumerate(names):
            if name in _SKIPS:
                raise InputError(f"{name!r} says that a rater cannot tell, so it cannot be a class. Give another name.")
            if name in taken or name in names[:place]:
                raise InputError(f"There is already a class {listing([name])}. Give another name, or merge the two.")
        return names
