"""Small classification tasks, drawn from cells of known types and augmented."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.fewshot.settings import Settings

_TYPES_A_STEP = 5


@dataclass(frozen=True, eq=False)
class View:
    """How the crops of a task are changed, all alike: the order of the channels, their gains, and quarter turns."""

    order: Ints
    gains: Floats
    turns: int

    @classmethod
    def drawn(cls, channels: int, settings: Settings, rng: np.random.Generator) -> "View":
        """Each change is made with the probability that the settings give it."""
        order = rng.permutation(channels) if rng.random() < settings.shuffle else np.arange(channels)
        gains = rng.lognormal(0, settings.gain, channels).astype(np.float32)
        return cls(order, gains, int(rng.integers(4)) if rng.random() < settings.rotate else 0)

    def of(self, crops: Floats) -> Floats:
        """A changed copy of crops of shape (cells, channels, side, side).

        >>> View(np.array([1, 0]), np.array([1, 10]), 1).of(np.arange(8).reshape(1, 2, 2, 2)).tolist()
        [[[[5, 7], [4, 6]], [[10, 30], [0, 20]]]]
        """
        return np.multiply(np.rot90(crops[:, self.order], self.turns, (2, 3)), self.gains[:, None, None], order="C")


@dataclass(frozen=True, eq=False)
class Task:
    """Rows to adapt on and rows to be tested on, each of shape (classes, cells)."""

    support: Ints
    query: Ints
    view: View


def draw_tasks(members: Sequence[Ints], channels: int, settings: Settings, rng: np.random.Generator) -> list[Task]:
    """The tasks of one meta-step, from the rows of each type.

    They draw on one small sample of cells, so that a network which adapts only its head embeds a cell once for all.
    """
    ways = settings.ways if not isinstance(settings.ways, str) else _TYPES_A_STEP
    types = np.sort(rng.permutation(len(members))[: max(ways, _TYPES_A_STEP)])
    most = settings.support[1] + settings.queries
    sample = [rng.choice(members[code], min(most, len(members[code])), replace=False) for code in types]
    tasks: list[Task] = []
    for number in range(settings.tasks):
        if settings.ways == "rest" or (settings.ways == "mixed" and rng.random() < 0.5):
            one = int(rng.integers(len(sample)))
            classes = [np.concatenate(sample[:one] + sample[one + 1 :]), sample[one]]
        else:
            classes = [sample[place] for place in np.sort(rng.permutation(len(sample))[:ways])]
        if rng.random() < settings.flip:
            shift = int(rng.integers(1, len(classes)))
            classes = classes[shift:] + classes[:shift]
        size = min(map(len, classes))
        shots = min(
            int(rng.integers(settings.support[0], settings.support[1] + 1)), max(size // 2, size - settings.queries)
        )
        rows = np.array([rng.permutation(cells)[: min(size, shots + settings.queries)] for cells in classes])
        view = tasks[0].view if number and not settings.adapts_body else View.drawn(channels, settings, rng)
        tasks.append(Task(rows[:, :shots], rows[:, shots:], view))
    return tasks
