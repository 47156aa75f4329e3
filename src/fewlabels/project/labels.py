"""Which of the log's labels stand."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

Target = tuple[int, str]
"""A `Level` and an id: item 1 is not bag 1."""


class Label(NamedTuple):
    """A row of the table `labels`. `label` is the number of a class, or None for a skip."""

    rater: int
    level: int
    id: str
    label: int | None
    selected: int
    weight: float = 1.0
    hinted: bool = False
    gold: bool = False
    group: str | None = None
    event: int = 0
    number: int = 0

    @property
    def target(self) -> Target:
        """What was labelled."""
        return self.level, self.id


@dataclass
class Batch:
    """The labels of one request or one import. Those of a request correct what their rater said before."""

    who: int
    at: str
    imported: bool
    labels: Sequence[Label]
    undone: bool = False


class Labels:
    """The labels as the log leaves them.

    Attributes
    ----------
    batches : dict
        By the number of their event.
    standing : dict
        For each target, the labels and skips that are neither undone nor corrected.
    tally : Counter
        How many of those have each class's number, or None.
    differing : dict
        As keys, the targets whose standing labels have more than one class's number.
    own : dict
        For each rater and target, their latest standing answer that is not gold.
    own_tally : dict
        For each rater, how many of those have each class's number, or None.
    hinted : Counter
        For each rater, how many of those are labels that followed a hint.
    changed : list
        Each target whose labels changed, in turn, for those who keep figures up to date.

    Examples
    --------
    >>> labels = Labels()
    >>> for event in (1, 2):
    ...     labels.add(event, Batch(0, "", False, [Label(0, 0, "a", label=event, selected=0, event=event)]))
    >>> labels.undo(2)
    >>> [label.label for label in labels]
    [1]
    """

    def __init__(self) -> None:
        self.batches: dict[int, Batch] = {}
        self.standing: dict[Target, list[Label]] = {}
        self.tally: Counter[int | None] = Counter()
        self.differing: dict[Target, None] = {}
        self.own: defaultdict[int, dict[Target, Label]] = defaultdict(dict)
        self.own_tally: defaultdict[int, Counter[int | None]] = defaultdict(Counter)
        self.hinted: Counter[int] = Counter()
        self.changed: list[Target] = []
        self._ever: defaultdict[Target, list[Label]] = defaultdict(list)

    def __iter__(self) -> Iterator[Label]:
        return iter(sorted((label for some in self.standing.values() for label in some), key=attrgetter("number")))

    def add(self, event: int, batch: Batch) -> None:
        """Follow an event."""
        self.batches[event] = batch
        for label in batch.labels:
            self._ever[label.target].append(label)
            self._stand(label)

    def undo(self, event: int) -> None:
        """Follow an event."""
        self.batches[event].undone = True
        for target in {label.target for label in self.batches[event].labels}:
            for label in self.standing.pop(target, ()):
                self.tally[label.label] -= 1
                self._disown(label.rater, target)
            self.differing.pop(target, None)
            self.changed.append(target)
            self._ever[target] = [label for label in self._ever[target] if label.event != event]
            for label in self._ever[target]:
                self._stand(label)

    def ever(self, target: Target) -> Sequence[Label]:
        """A target's labels, corrected ones included."""
        return self._ever.get(target, ())

    def classes(self, target: Target) -> set[int]:
        """The class's number of each of a target's standing labels that is no skip."""
        return {label.label for label in self.standing.get(target, ()) if label.label is not None}

    def given(self, rater: int) -> int:
        """How many of a rater's `own` are no skips."""
        return len(self.own[rater]) - self.own_tally[rater][None]

    def _count_own(self, label: Label, times: int) -> None:
        self.own_tally[label.rater][label.label] += times
        if label.hinted and label.label is not None:
            self.hinted[label.rater] += times

    def _disown(self, rater: int, target: Target) -> None:
        if old := self.own[rater].pop(target, None):
            self._count_own(old, -1)

    def _stand(self, label: Label) -> None:
        target = label.target
        others, self.standing[target] = self.standing.get(target, ()), [label]
        self.tally[label.label] += 1
        if others:
            corrects = not self.batches[label.event].imported
            gone = [old for old in others if corrects and (old.rater, old.gold) == (label.rater, label.gold)]
            self.tally.subtract(old.label for old in gone)
            self.standing[target] = [*(old for old in others if old not in gone), label]
            if len(self.classes(target)) > 1:
                self.differing[target] = None
            else:
                self.differing.pop(target, None)
        if not label.gold:
            self._disown(label.rater, target)
            self.own[label.rater][target] = label
            self._count_own(label, 1)
        self.changed.append(target)
