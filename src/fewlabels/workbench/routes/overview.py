"""The project, the state of its training, and its progress."""

from typing import Any

from fastapi import APIRouter

from fewlabels.core.answers import Level
from fewlabels.project.intake import images_of
from fewlabels.project.people import Rater
from fewlabels.workbench.desk import Desk
from fewlabels.workbench.fits import Report, no_report
from fewlabels.workbench.routes.common import Caller, TheDesk, classes_of

router = APIRouter()

_FEWEST_CHECKED = 20
"""On fewer labels, a rater's own accuracy would tell them what the others said."""


@router.get("/project")
def get_project(desk: TheDesk, me: Caller) -> dict[str, Any]:
    """What the pages need to start."""
    with desk.reading():
        board, items, warning = desk.board, desk.board.items, desk.project.warning
        images = images_of(items)
        return {
            "id": desk.log.settings["id"],
            "name": desk.log.settings.get("name") or desk.project.folder.resolve().name.removesuffix("-project"),
            "me": {"name": me.name, "owner": me.owner},
            "classes": classes_of(desk),
            "items": board.counts[0],
            "shows": "picture" if items.pixels else "card",
            "channels": items.channels if items.pixels else (),
            "scenes": len(board.scenes),
            "bags": len(board.bags),
            "growable": bool(images and images.path.is_dir()),
            "warning": warning and (warning if me.owner else "The images have moved. Tell the project's owner."),
        }


@router.get("/status")
def get_status(desk: TheDesk, me: Caller) -> dict[str, Any]:
    """What the pages poll."""
    with desk.reading():
        background, labels = desk.background, desk.log.labels
        state, error = background.state
        return {
            "state": state,
            # The reason may quote a label.
            "error": error and (error if me.owner else "The model could not be trained. Your labels are safe."),
            "model": background.fits if desk.model else 0,
            "setup": desk.log.setup,
            "labelled": desk.board.counts[1],
            "mine": labels.given(me.number),
            "check": desk.board.audit_is_behind and not (background.queues and background.queues.level == Level.BAG),
            "intake": background.intake._asdict() if me.owner else {"state": "idle", "message": None},
        }


@router.get("/progress")
def get_progress(desk: TheDesk, me: Caller) -> dict[str, Any]:
    """The figures. A rater gets no count by class but their own, since a change in one gives a label away."""
    with desk.reading():
        log, report = desk.log, desk.background.report or no_report("the model has not been tested so far.")
        mine, team = map(log.classes.named, (log.labels.own_tally[me.number], log.labels.tally))
        people = [rater for rater in log.people.all if log.labels.own[rater.number]] if me.owner else [me]
        advice = report.advice
        if not me.owner and len(log.people.all) > 1:  # the reason may name the classes that are short of labels
            advice = {**advice, "text": advice["text"].partition(", but ")[0].rstrip(".") + "."}
        return {
            "estimate": report.estimate,
            "curve": report.curve,
            "updating": bool(desk.model) and report.evidence != log.evidence,
            "advice": advice,
            "counts": [
                {**each, "mine": mine[each["name"]], "team": team[each["name"]] if me.owner else None}
                for each in classes_of(desk)
            ],
            "items": desk.board.counts[0],
            "labelled": desk.board.counts[1],
            "slides": len(desk.board.labelled_bags) if desk.board.level == Level.ITEM else 0,
            "skipped": log.labels.own_tally[me.number][None],
            "hinted": log.labels.hinted[me.number],
            "raters": [{**_counts(desk, rater), **_quality(report, rater, me.owner)} for rater in people],
        }


def _counts(desk: Desk, rater: Rater) -> dict[str, Any]:
    labels = desk.log.labels
    return {"name": rater.name, "labels": labels.given(rater.number), "hinted": labels.hinted[rater.number]}


def _quality(report: Report, rater: Rater, for_owner: bool) -> dict[str, float | None]:
    figures = report.raters.get(rater.name, {"checked": 0})
    shown = figures["checked"] >= (1 if for_owner else _FEWEST_CHECKED)
    return {name: figures[name] if shown else None for name in ("accuracy", "low", "high")}
