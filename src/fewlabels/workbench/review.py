"""The labels that the owner should look at again."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fewlabels.project.labels import Target
from fewlabels.project.people import OWNER
from fewlabels.workbench.desk import Desk
from fewlabels.workbench.fits import Suspect


def doubtful(desk: Desk) -> dict[Target, Callable[[], dict[str, Any]]]:
    """Targets on which labels differ, then those that the model contradicts, each with a way to its details.

    Those that the owner has settled are left out, and so are those that wait in the owner's own queue.
    """
    log, report = desk.log, desk.background.report
    standing, now = log.labels.standing, log.classes.now
    suspects = {(suspect.level, suspect.id): suspect for suspect in report.suspects} if report else {}
    waiting = {question.target for question in desk.asked.open(OWNER)}

    def classes(target: Target) -> set[int]:
        return {now[label.label] for label in standing.get(target, ()) if label.label is not None}

    why = {target: "disputed" for target, some in standing.items() if len(some) > 1 and len(classes(target)) > 1}
    for target, suspect in suspects.items():
        if classes(target) - {now[suspect.guess]}:  # it may have been corrected since the fit
            why.setdefault(target, "suspect")
    return {
        target: partial(_details, desk, target, reason, suspects.get(target))
        for target, reason in why.items()
        if desk.board.has(target) and target not in waiting and not any(label.gold for label in standing[target])
    }


def _details(desk: Desk, target: Target, why: str, suspect: Suspect | None) -> dict[str, Any]:
    log, row, model = desk.log, desk.board.row(target), desk.model
    guess, confidence = (suspect.guess, suspect.confidence) if suspect else (None, None)
    if suspect is None and model and row is not None and model.items.best[row] >= 0:
        guess, confidence = model.items.classes[model.items.best[row]], float(model.items.confidence[row])
    return {
        "why": why,
        "labels": [
            {"rater": log.people.all[label.rater].name, "label": log.classes.name(label.label)}
            for label in log.labels.standing[target]
        ],
        "guess": None if guess is None else log.classes.name(guess),
        "confidence": confidence,
    }
