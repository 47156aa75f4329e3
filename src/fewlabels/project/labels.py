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
    labelled : set
        The targets with a standing label that is no skip.
    own : dict
        For each rater and target, their latest standing answer that is not gold.
    skips : dict
        How many of each rater's `own` are skips.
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
        self.labelled: set[Target] = set()
        self.own: defaultdict[int, dict[Target, Label]] = defaultdict(dict)
        self.skips: Counter[int] = Counter()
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
                self._disown(label.rater, target)
            self.labelled.discard(target)
            self.changed.append(target)
            self._ever[target] = [label for label in self._ever[target] if label.event != event]
            for label in self._ever[target]:
                self._stand(label)

    def ever(self, target: Target) -> Sequence[Label]:
        """A target's labels, corrected ones included."""
        return self._ever.get(target, ())

    def _disown(self, rater: int, target: Target) -> None:
        if old := self.own[rater].pop(target, None):
            self.skips[rater] -= old.label is None

    def _stand(self, label: Label) -> None:
        target = label.target
        others = self.standing.get(target, [])
        if not self.batches[label.event].imported:
            others = [other for other in others if (other.rater, other.gold) != (label.rater, label.gold)]
        self.standing[target] = now = [*others, label]
        if not label.gold:
            self._disown(label.rater, target)
            self.own[label.rater][target] = label
            self.skips[label.rater] += label.label is None
        (self.labelled.add if any(each.label is not None for each in now) else self.labelled.discard)(target)
        self.changed.append(target)
