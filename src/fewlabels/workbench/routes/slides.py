"""Deep zoom, what is laid over it, and labelling by pointing."""

from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query, Request
from PIL import Image
from pydantic import BaseModel, Field
from starlette.responses import Response

from fewlabels.core.answers import Level
from fewlabels.core.arrays import Ints
from fewlabels.core.errors import InputError, listing
from fewlabels.core.scene import Scene
from fewlabels.project.asked import SCENE
from fewlabels.sources.places import Layout
from fewlabels.workbench.desk import Desk
from fewlabels.workbench.guard import Refusal
from fewlabels.workbench.recording import Said, record
from fewlabels.workbench.routes.common import Caller, Key, Text, TheDesk, drawn, own_label
from fewlabels.workbench.views import TILE, scene_picture, tile_window, top_level

router = APIRouter()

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
        mine = np.zeros(len(board.ids), bool)
        mine[np.array(board.rows_of(target for target in own if own[target].label is not None), np.intp)] = True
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
        from fewlabels.workbench.overlays import colours_of, painted, within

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
    pointed = layout.ids[_pointed(layout, body.points)].tolist()

    def said() -> tuple[Said, dict[str, Any]]:
        label, board = desk.log.classes.answer(body.label), desk.board
        rows = np.array(board.rows_of((Level.ITEM, name) for name in pointed), np.intp)
        # Amid the guesses around it, an audit item would no longer be labelled blind.
        kept = desk.withheld(me.number)[rows] & ((SCENE, body.file) in desk.shown.to[me.number])
        targets = [(int(Level.ITEM), board.ids[row]) for row in rows[~kept].tolist()]
        return dict.fromkeys(targets, label), {"kept_back": int(kept.sum())}

    return record(desk, me.number, body.key, said, picked=True)


def _pointed(layout: Layout, points: list[tuple[float, float]]) -> Ints:
    import shapely

    from fewlabels.sources.coverage import covered, pointed_at

    if len(points) == 2:
        raise InputError("Two points are no region. Give one point, or the corners of a polygon.")
    if len(points) > 2:
        return covered(layout, np.array([shapely.make_valid(shapely.Polygon(points))]))[0]
    found = pointed_at(layout, np.array(points))
    return found[found >= 0]
