"""A request's labels into the log, once, with how each was selected and whether it was hinted."""

from collections.abc import Callable, Mapping
from typing import Any

from fewlabels.core.answers import Selected
from fewlabels.core.errors import InputError
from fewlabels.project.labels import Label, Target
from fewlabels.workbench.desk import Desk

Said = Mapping[Target, int | None]


def record(
    desk: Desk,
    rater: int,
    key: str | None,
    said: Callable[[], tuple[Said, dict[str, Any]]],
    *,
    picked: bool = False,
    gold: bool = False,
) -> dict[str, Any]:
    """Write labels to disk, and give the answer to their request.

    `said` gives a class or None for each target, and any more for the answer. It is not called for a repeat.
    `picked` targets were pointed at on a slide: they are the clear cases, which say nothing of the accuracy.
    """
    log = desk.log
    with desk.writing():
        if repeat := log.keyed(rater, key):
            event, answer = repeat
        else:
            classes, more = said()
            made = (_label(desk, rater, target, label, picked, gold) for target, label in classes.items())
            labels = [label for label in made if label]
            event, answer = 0, {"taken": len(labels), **more}
            if labels or key:
                event = log.append("labels", rater, key, **answer)
                log.append_labels(event, labels)
    return {"batch": event if answer["taken"] else None, **answer}


def _label(desk: Desk, rater: int, target: Target, label: int | None, picked: bool, gold: bool) -> Label | None:
    """The row for the log, or None if the rater has said just this already."""
    log = desk.log
    before = [old for old in log.labels.standing.get(target, ()) if old.rater == rater and bool(old.gold) == gold]
    if before and all(log.classes.name(old.label) == log.classes.name(label) for old in before):
        return None
    hinted, group = gold or desk.hinted(rater, target), before[-1].group if before else None
    if not gold and (origin := before[-1] if before else desk.asked.ever[rater].get(target)):
        return Label(rater, *target, label, origin.selected, origin.weight, hinted, group=group)
    return Label(rater, *target, label, Selected.CHOSEN if picked or hinted else Selected.GIVEN, 1, hinted, gold, group)


def undo(desk: Desk, rater: int, event: int) -> list[Target]:
    """Take back one of a rater's own batches, and give its targets."""
    with desk.writing():
        batch = desk.log.labels.batches.get(event)
        if batch is None or batch.who != rater or batch.imported:
            raise InputError(f"You have no batch {event} to take back.")
        if not batch.undone:
            desk.log.append("undo", rater, batch=event)
    return [label.target for label in batch.labels]
