"""The labels that the owner should look at again."""

from typing import Any

from fewlabels.project.labels import Target
from fewlabels.project.people import OWNER
from fewlabels.workbench.desk import Desk
from fewlabels.workbench.fits import Suspect


def doubtful(desk: Desk) -> dict[Target, Suspect | None]:
    """Targets on which labels differ, then those that the model contradicts, each with any doubt of the model's.

    Those that the owner has settled are left out, and so are those that wait in the owner's own queue.
    """
    labels, report = desk.log.labels, desk.background.report
    suspects = {(suspect.level, suspect.id): suspect for suspect in report.suspects} if report else {}
    waiting = {question.target for question in desk.asked.open(OWNER)}
    disputed = [target for target in labels.differing if len(_classes(desk, target)) > 1]
    # A suspect label may have been corrected since the fit.
    doubted = [
        target for target, each in suspects.items() if _classes(desk, target) - {desk.log.classes.now[each.guess]}
    ]
    return {
        target: suspects.get(target)
        for target in (*disputed, *doubted)
        if desk.board.has(target) and target not in waiting and not any(label.gold for label in labels.standing[target])
    }


def _classes(desk: Desk, target: Target) -> set[int]:
    return {desk.log.classes.now[number] for number in desk.log.labels.classes(target)}


def details(desk: Desk, target: Target, suspect: Suspect | None) -> dict[str, Any]:
    """Why a target is doubtful, and what each rater and the model say of it."""
    log, row, model = desk.log, desk.board.row(target), desk.model
    guess, confidence = (suspect.guess, suspect.confidence) if suspect else (None, None)
    if suspect is None and model and row is not None and model.items.best[row] >= 0:
        guess, confidence = model.items.classes[model.items.best[row]], float(model.items.confidence[row])
    return {
        "why": "disputed" if len(_classes(desk, target)) > 1 else "suspect",
        "labels": [
            {"rater": log.people.all[label.rater].name, "label": log.classes.name(label.label)}
            for label in log.labels.standing[target]
        ],
        "guess": None if guess is None else log.classes.name(guess),
        "confidence": confidence,
    }
