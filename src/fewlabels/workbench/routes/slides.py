"""Deep zoom, what is laid over it, and labelling by pointing."""

from itertools import accumulate
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query, Request
from PIL import Image
from pydantic import BaseModel, Field
from starlette.responses import Response

from fewlabels.core.answers import Level
from fewlabels.core.arrays import Floats, Values
from fewlabels.core.errors import InputError, listing
from fewlabels.core.scene import Scene
from fewlabels.project.asked import SCENE
from fewlabels.sources.places import Layout
from fewlabels.workbench.desk import Desk
from fewlabels.workbench.guard import Refusal
from fewlabels.workbench.overlays import colours_of, painted, part_of, within
from fewlabels.workbench.recording import Said, record
from fewlabels.workbench.routes.common import Caller, Key, Text, TheDesk, drawn, own_label
from fewlabels.workbench.views import TILE, scene_picture, tile_window, top_level

router = APIRouter()

_MOST_CROSSINGS = 1000

Place = Annotated[int, Query(ge=0, le=10**6)]
Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]


class Region(BaseModel):
    file: Text
    points: list[tuple[Coordinate, Coordinate]] = Field(min_length=1, max_length=5000)
    label: Text
    key: Key = None


def layout_of(desk: Desk, file: str) -> Layout:
    """The items of one of the project's images."""
    if file not in desk.board.scenes:
        raise Refusal(404, f"The project has no image {listing([file])}.")
    return desk.board.scenes[file]


def _opened(desk: Desk, file: str) -> tuple[Layout, Scene]:
    with desk.reading():
        layout = layout_of(desk, file)
    assert layout.scene is not None
    return layout, layout.scene()


def _whole(desk: Desk, rater: int, layout: Layout) -> dict[str, Any]:
    bag = desk.board.bag_of(layout)
    return {"file": layout.file, "bag": bag, "mine": bag and own_label(desk, rater, (Level.BAG, bag))}


@router.get("/scenes")
def get_scenes(desk: TheDesk, me: Caller) -> dict[str, Any]:
    """The images that items lie in."""
    with desk.reading():
        board, own = desk.board, desk.log.labels.own[me.number]
        mine = board.marked(target for target, label in own.items() if label.label is not None)
        return {
            "scenes": [
                {**_whole(desk, me.number, layout), "items": len(layout.rows), "labelled": int(mine[layout.rows].sum())}
                for layout in board.scenes.values()
            ]
        }


@router.get("/scene")
def get_scene(desk: TheDesk, me: Caller, file: str) -> dict[str, Any]:
    """One image's size and resolution."""
    layout, scene = _opened(desk, file)
    sizes = {"width": scene.size[0], "height": scene.size[1], "tile_size": TILE, "max_level": top_level(scene)}
    with desk.reading():
        return {**_whole(desk, me.number, layout), **sizes, "mpp": scene.mpp, "cells": layout.cells}


@router.get("/scene/tile")
async def get_tile(
    request: Request,
    desk: TheDesk,
    file: str,
    level: Place,
    col: Place,
    row: Place,
    channels: str | None = None,
    outline: bool = False,
) -> Response:
    """A Deep Zoom tile."""

    def draw() -> Image.Image:
        scene = _opened(desk, file)[1]
        return scene_picture(desk.board.items, file, scene, tile_window(scene, level, col, row), channels, outline)

    return await drawn(request, draw)


@router.get("/scene/overlay")
async def get_overlay(
    request: Request,
    desk: TheDesk,
    me: Caller,
    file: str,
    level: Place,
    col: Place,
    row: Place,
    show: Literal["mine", "guess"] = "mine",
    label: str | None = None,
) -> Response:
    """The same tile of the caller's labels, perhaps among the model's guesses."""

    def draw() -> Image.Image:
        window = tile_window(_opened(desk, file)[1], level, col, row)
        with desk.reading():
            layout = layout_of(desk, file)
            at = within(layout, window)
            colours = colours_of(desk, me.number, layout, at, show == "guess", label)
        return painted(layout, window, at, colours)

    return await drawn(request, draw)


@router.get("/scene/guess")
def get_guess(desk: TheDesk, me: Caller, file: str) -> dict[str, Any]:
    """The model's class for a whole slide, and how many of its items are of each: as the caller says, or else it."""
    with desk.reading():
        layout, classes, model = layout_of(desk, file), desk.log.classes, desk.model
        answer: dict[str, Any] = {"label": None, "confidence": None, "counts": dict.fromkeys(classes.names.values(), 0)}
        answer["kept_back"] = desk.on_trial(me.number, layout)
        if model is None or answer["kept_back"]:
            return answer
        if bag := desk.board.bag_of(layout):
            desk.shown.add(me.number, [(int(Level.BAG), bag)])
        best, mine = model.items.best[layout.rows], desk.own_classes(me.number, layout.rows)
        numbers = np.where((mine >= 0) | (best < 0), mine, model.items.classes[best])
        for number, times in enumerate(np.bincount(numbers[numbers >= 0]).tolist()):
            answer["counts"][classes.name(number)] += times
        if (bags := model.bags) and bag in bags.ids and bags.best[at := bags.ids.index(bag)] >= 0:
            answer |= {"label": classes.name(bags.classes[bags.best[at]]), "confidence": float(bags.confidence[at])}
        return answer


@router.post("/scene/labels")
def post_region(desk: TheDesk, me: Caller, body: Region) -> dict[str, Any]:
    """Label what lies under a point or in a polygon."""
    layout = _opened(desk, body.file)[0]
    pointed = [(int(Level.ITEM), name) for name in _pointed(layout, np.array(body.points)).tolist()]

    def said() -> tuple[Said, dict[str, Any]]:
        label, found = desk.log.classes.answer(body.label), list(filter(desk.board.has, pointed))
        # Amid the guesses around it, an audit item would no longer be labelled blind.
        kept = desk.withheld(me.number) & ((SCENE, body.file) in desk.shown.to[me.number])
        targets = [target for target in found if not kept[desk.board.row(target)]]
        return dict.fromkeys(targets, label), {"kept_back": len(found) - len(targets)}

    return record(desk, me.number, body.key, said, picked=True)


def _pointed(layout: Layout, points: Floats) -> Values:
    """The ids under a point or in a polygon."""
    import shapely

    from fewlabels.sources.coverage import covered, pointed_at

    if len(points) == 2:
        raise InputError("Two points are no region. Give one point, or the corners of a polygon.")
    (x, y), (width, height) = points.min(axis=0) - 1, np.ptp(points, axis=0) + 2
    near = part_of(layout, within(layout, (x, y, width, height, 1)))
    if not len(near.ids):
        return near.ids
    if len(points) == 1:
        found = pointed_at(near, points)
        return near.ids[found[found >= 0]]
    _check_untangled(points)
    return near.ids[covered(near, np.array([shapely.make_valid(shapely.Polygon(points))]))[0]]


def _check_untangled(points: Floats) -> None:
    """Each crossing makes a further part, and some thousand points can make millions."""
    import shapely

    edges = shapely.linestrings(np.stack([points, np.roll(points, -1, axis=0)], axis=1))
    tree = shapely.STRtree(edges)
    crossings = accumulate(len(tree.query(edge, "crosses")) / 2 for edge in edges)
    if any(so_far > _MOST_CROSSINGS for so_far in crossings):
        raise InputError(f"The outline crosses itself more than {_MOST_CROSSINGS:,} times. Draw round the region once.")
