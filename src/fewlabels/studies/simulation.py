"""Plays the loop against labels that are already known, and says what it saved."""

from collections.abc import Iterator

import numpy as np

from fewlabels.active.loop import ActiveLearner
from fewlabels.core.arrays import Floats, Ints, Values


def play(loop: ActiveLearner, truth: Values, budget: int, batch: int) -> Iterator[int]:
    """Answer the loop's questions from `truth`, a label for each row of its pool, up to `budget` labels.

    The loop sees only the labels that it asks for. After each batch this yields the number of labels so far.

    >>> list(play(ActiveLearner(np.eye(9)), np.arange(9) % 2, budget=7, batch=3))
    [3, 6, 7]
    """
    told = 0
    while told < budget and len(rows := loop.questions(min(batch, budget - told)).rows):
        loop.tell(loop.items.ids[rows], truth[rows], level=loop.items.noun)
        told += len(rows)
        yield told


def labels_needed(labels: Ints | Floats, curve: Floats, level: float) -> float | None:
    """How many labels a learning curve takes to reach `level`, by its running maximum. None if it never does.

    >>> labels_needed(np.array([10, 20, 30]), np.array([0.5, 0.75, 1.0]), 0.875)
    25.0
    """
    best = np.maximum.accumulate(curve)
    first = int(np.searchsorted(best, level - 1e-12))
    if first == len(best):
        return None
    around = slice(max(first - 1, 0), first + 1)
    return float(np.interp(level, best[around], labels[around]))
