"""Items that the model takes for one class, to be labelled at a glance."""

import time

import numpy as np

from fewlabels.core.answers import Level
from fewlabels.project.labels import Target
from fewlabels.workbench.desk import Desk
from fewlabels.workbench.queues import in_others_grids


def grid(desk: Desk, rater: int, label: str | None, n: int, sure: bool) -> tuple[int | None, list[Target], list[int]]:
    """A class, its items, and how many each class has to offer. They go on record as hinted. Use it in `reading`."""
    board, classes = desk.board, desk.log.classes
    number = None if label is None else classes.number(label)
    if desk.model is None:
        return None, [], [0] * len(classes.now)
    guesses = desk.model.items
    busy = [question.target for who in {rater, *desk.asked.present()} for question in desk.asked.open(who)]
    taken = board.settled | desk.withheld(rater) | board.marked([*busy, *in_others_grids(desk, rater)])
    free = ~taken & (guesses.best >= 0)
    taken_for = np.array(classes.now)[guesses.classes][guesses.best]
    counts = np.bincount(taken_for[free], minlength=len(classes.now)).tolist()
    if number is None:
        mine = classes.named(desk.log.labels.own_tally[rater])
        number = min(classes.names, key=lambda each: (-min(counts[each], n), mine[classes.names[each]]))
    rows = np.flatnonzero(free & (taken_for == number))
    doubt = -guesses.confidence[rows] if sure else guesses.confidence[rows]
    first = np.argpartition(doubt, n)[:n] if len(rows) > n else np.arange(len(rows))
    targets = [(int(Level.ITEM), board.ids[row]) for row in rows[first[np.argsort(doubt[first])]].tolist()]
    desk.shown.add(rater, targets)
    desk.grids[rater] = time.monotonic(), targets
    return number, targets, counts
