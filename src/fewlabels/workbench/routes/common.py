"""What several routes take and give."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

import anyio
from fastapi import Depends, Request
from PIL import Image
from pydantic import BaseModel, Field, StrictFloat, StrictInt, StringConstraints
from starlette.responses import Response

from fewlabels.core.answers import Level
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.ids import id_key
from fewlabels.project.labels import Target
from fewlabels.project.people import Rater
from fewlabels.report.colours import class_colours
from fewlabels.workbench.board import plain
from fewlabels.workbench.desk import Desk
from fewlabels.workbench.guard import Refusal
from fewlabels.workbench.painting import encoded

MOST_LABELS = 20_000
MOST_ITEMS = 1000

Text = Annotated[str, StringConstraints(max_length=2000)]
Key = Annotated[str, StringConstraints(min_length=1, max_length=100)] | None
LevelName = Literal["item", "bag"] | None


async def _desk(request: Request) -> Desk:
    return request.app.state.desk


async def _rater(request: Request) -> Rater:
    return request.state.rater


TheDesk = Annotated[Desk, Depends(_desk)]
Caller = Annotated[Rater, Depends(_rater)]


class Answer(BaseModel):
    """One label. A script may give ids and classes that are numbers as numbers."""

    id: Text | StrictInt | StrictFloat
    label: Text | bool | int | float
    level: LevelName = None


class Labelling(BaseModel):
    """A request with labels."""

    labels: list[Answer] = Field(max_length=MOST_LABELS)
    key: Key = None

    def said(self, desk: Desk, rater: int) -> tuple[dict[Target, int | None], dict[str, Any]]:
        """The class of each target, once all are seen to exist."""
        targets = [target_of(desk, rater, answer.id, answer.level) for answer in self.labels]
        if unknown := [target[1] for target in targets if not desk.board.has(target)]:
            raise InputError(f"{count(len(unknown), 'id')} not found in the project: {listing(unknown)}.")
        typed = [str(answer.label) for answer in self.labels]
        classes = {label: desk.log.classes.answer(label) for label in set(typed)}
        return dict(zip(targets, map(classes.get, typed), strict=True)), {}


def target_of(desk: Desk, rater: int, name: object, level: LevelName) -> Target:
    """What an id names. With no level it is an item's, unless only a bag has it or that bag has been asked about."""
    item, bag = (int(Level.ITEM), id_key(name)), (int(Level.BAG), id_key(name))
    if level is None and desk.board.has(bag):
        asked = desk.asked.ever[rater]
        return bag if not desk.board.has(item) or (bag in asked and item not in asked) else item
    return bag if level == "bag" else item


def existing(desk: Desk, rater: int, name: str, level: LevelName) -> Target:
    """The same, for something that must be there."""
    if not desk.board.has(target := target_of(desk, rater, name, level)):
        raise Refusal(404, f"The project has no {level or 'item'} {listing([name])}.")
    return target


def described(desk: Desk, targets: Sequence[Target]) -> list[dict[str, Any]]:
    """What a rater needs to see of each target, with no word of guesses or labels."""
    board, items = desk.board, desk.board.items
    listed = []
    for target in filter(board.has, targets):
        row, level, files = board.row(target), Level(target[0]).name.lower(), board.files(target)
        picture = f"api/picture?{urlencode({'id': target[1], 'level': level})}"
        place = None
        if row is not None and items.places is not None:
            place = {name: plain(column[[row]].tolist()[0]) for name, column in vars(items.places).items()}
        listed.append(
            {
                "id": target[1],
                "level": level,
                "picture": picture if items.pixels and (files or row is not None) else None,
                "context": f"{picture}&context=true" if files and row is not None else None,
                "card": [["items", len(board.members(target[1]))]] if row is None else board.card(row),
                "place": place,
                "scene": files[0] if files else None,
            }
        )
    return listed


def own_label(desk: Desk, rater: int, target: Target) -> str | None:
    """What the rater last said of a target."""
    label = desk.log.labels.own[rater].get(target)
    return label and desk.log.classes.name(label.label)


def classes_of(desk: Desk) -> list[dict[str, str]]:
    """The classes in order. Each keeps its colour through renames and the merges of others."""
    classes = desk.log.classes
    colours = class_colours(len(classes.now))
    return [{"name": name, "colour": colours[number]} for number, name in classes.names.items()]


async def drawn(request: Request, draw: Callable[[], Image.Image]) -> Response:
    """A picture, drawn on a few threads of their own, so that a screen of tiles never keeps a label waiting."""

    def work() -> Response:
        try:
            content, kind = encoded(draw())
        except OSError as error:
            raise Refusal(404, f"The image cannot be read: {error.strerror or error}.") from error
        return Response(content, media_type=kind)

    return await anyio.to_thread.run_sync(work, limiter=request.app.state.painters)
