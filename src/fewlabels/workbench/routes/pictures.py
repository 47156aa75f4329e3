"""Pictures of items."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from PIL import Image
from starlette.responses import Response

from fewlabels.core.items import Items
from fewlabels.workbench.desk import Desk
from fewlabels.workbench.guard import Refusal
from fewlabels.workbench.routes.common import Caller, LevelName, TheDesk, drawn, existing
from fewlabels.workbench.routes.slides import layout_of
from fewlabels.workbench.views import channels_of, item_picture, scene_picture

router = APIRouter()


@router.get("/picture")
async def get_picture(
    request: Request,
    desk: TheDesk,
    me: Caller,
    id: str,
    level: LevelName = None,
    size: Annotated[int, Query(ge=32, le=1536)] = 512,
    context: bool = False,
    channels: str | None = None,
    outline: bool = False,
) -> Response:
    """An item, or a whole slide."""

    def draw() -> Image.Image:
        with desk.reading():
            items, target = _with_pixels(desk), existing(desk, me.number, id, level)
            row, files = desk.board.row(target), desk.board.files(target)
        if row is not None:
            return item_picture(items, row, size, context, channels, outline)
        if not (files and items.scenes):
            raise Refusal(404, "This bag is not one image, so it has no picture.")
        scene = items.scenes(files[0])
        return scene_picture(
            items, files[0], scene, (0, 0, *scene.size, max(1, max(scene.size) / size)), channels, False
        )

    return await drawn(request, draw)


@router.get("/channels")
def get_channels(desk: TheDesk, me: Caller, file: str | None = None, id: str | None = None) -> dict[str, Any]:
    """The colour and contrast that pictures have until others are asked for."""
    with desk.reading():
        items, board = _with_pixels(desk), desk.board
        target = (0, board.ids[0]) if id is None else existing(desk, me.number, id, None)
        if file is not None:
            file = layout_of(desk, file).file
        elif id is not None:
            file = next(iter(board.files(target)), None)
    channels = channels_of(items, file, board.row(target) or 0)
    names = items.channels or (["red", "green", "blue"] if len(channels) == 3 else ["grey"])
    fields = ("colour", "low", "high", "most", "on")
    return {
        "channels": [
            {"name": names[c.place] if len(names) == len(channels) else f"channel {c.place + 1}"}
            | {field: getattr(c, field) for field in fields}
            for c in channels
        ]
    }


def _with_pixels(desk: Desk) -> Items:
    if desk.board.items.pixels is None:
        raise Refusal(404, "The items have no images, or those have moved.")
    return desk.board.items
