"""Asking, labelling and taking back."""

from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel

from fewlabels.core.answers import Level
from fewlabels.workbench.grids import grid
from fewlabels.workbench.queues import next_questions
from fewlabels.workbench.recording import record, undo
from fewlabels.workbench.routes.common import (
    MOST_ITEMS,
    Caller,
    Labelling,
    LevelName,
    TheDesk,
    described,
    existing,
    own_label,
)

router = APIRouter()


class Undoing(BaseModel):
    batch: int


@router.get("/next")
def get_next(desk: TheDesk, me: Caller, n: Annotated[int, Query(ge=0)] = 5, audit: bool = False) -> dict[str, Any]:
    """The head of the caller's queue."""
    with desk.reading():
        questions = next_questions(desk, me.number, min(n, MOST_ITEMS), audit)
        total, labelled = desk.board.counts
        return {"items": described(desk, [question.target for question in questions]), "left": total - labelled}


@router.get("/item")
def get_item(desk: TheDesk, me: Caller, id: str, level: LevelName = None) -> dict[str, Any]:
    """One item, with the caller's own label."""
    with desk.reading():
        target = existing(desk, me.number, id, level)
        return {**described(desk, [target])[0], "mine": own_label(desk, me.number, target)}


@router.post("/labels")
def post_labels(desk: TheDesk, me: Caller, body: Labelling) -> dict[str, Any]:
    """Take labels, and answer once they are on disk."""
    return record(desk, me.number, body.key, lambda: body.said(desk, me.number))


@router.post("/undo")
def post_undo(desk: TheDesk, me: Caller, body: Undoing) -> dict[str, Any]:
    """Take a batch back."""
    targets = undo(desk, me.number, body.batch)
    with desk.reading():
        return {"undone": len(targets), "items": described(desk, targets[:100])}


@router.get("/history")
def get_history(desk: TheDesk, me: Caller, n: Annotated[int, Query(ge=0, le=MOST_ITEMS)] = 20) -> dict[str, Any]:
    """The caller's batches that can be taken back, each with its first label."""
    with desk.reading():
        own = (
            {
                "batch": event,
                "at": batch.at,
                "count": len(batch.labels),
                "id": batch.labels[0].id,
                "level": Level(batch.labels[0].level).name.lower(),
                "label": desk.log.classes.name(batch.labels[0].label),
            }
            for event, batch in reversed(desk.log.labels.batches.items())
            if batch.who == me.number and batch.labels and not (batch.undone or batch.imported)
        )
        return {"batches": list(islice(own, n))}


@router.get("/grid")
def get_grid(
    desk: TheDesk,
    me: Caller,
    label: str | None = None,
    n: Annotated[int, Query(ge=1, le=200)] = 24,
    order: Literal["sure", "unsure"] = "sure",
) -> dict[str, Any]:
    """Items that the model takes for one class."""
    with desk.reading():
        number, targets, counts = grid(desk, me.number, label, n, order == "sure")
        names = desk.log.classes.names
        return {
            "label": None if number is None else names[number],
            "items": described(desk, targets),
            "counts": {name: counts[each] for each, name in names.items()},
        }
