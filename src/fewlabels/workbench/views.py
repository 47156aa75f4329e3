"""Pictures of a project's own items and images. Nothing else can be named, so nothing else is served."""

import math

import numpy as np
from PIL import Image

from fewlabels.core.arrays import Bools
from fewlabels.core.items import Items
from fewlabels.core.scene import Scene
from fewlabels.report.raster import Window
from fewlabels.workbench.guard import Refusal
from fewlabels.workbench.painting import Channel, coloured, edges, parse_channels, usual_channels

TILE = 256
_OUTLINES = (150, 150, 150)


def top_level(scene: Scene) -> int:
    """The Deep Zoom level of full size. Level 0 is one pixel."""
    return (max(scene.size) - 1).bit_length()


def tile_window(scene: Scene, level: int, column: int, row: int) -> Window:
    """What a Deep Zoom tile shows."""
    shrink = 2 ** max(0, top_level(scene) - level)
    (width, height), x, y = scene.size, column * TILE * shrink, row * TILE * shrink
    if level > top_level(scene) or x >= width or y >= height:
        raise Refusal(404, "The image has no such tile.")
    return x, y, min(TILE * shrink, width - x), min(TILE * shrink, height - y), shrink


def channels_of(items: Items, file: str | None, row: int = 0) -> list[Channel]:
    """The usual contrast: one for a whole image, or for all named channels, so that a faint cell looks faint."""
    assert items.pixels is not None
    pixels = items.pixels

    def sampled() -> list[Channel]:
        if file is not None and items.scenes and items.places is not None:
            # At full resolution, since shrinking dims small bright spots.
            rows = items.shuffled("display")
            parts = [pixels(each) for each in rows[items.places.file[rows] == file][:64].tolist()]
        else:
            parts = list(map(pixels, items.shuffled("display")[:64].tolist() if items.channels else [row]))
        flat = [part.reshape(-1, np.atleast_3d(part).shape[2]) for part in parts]
        return usual_channels(np.concatenate([part[:: len(part) // 4096 + 1] for part in flat]), items.channels)

    return items.derived(("channels", file), sampled) if file is not None or items.channels else sampled()


def _shown(items: Items, pixels: np.ndarray, asked: str | None, file: str | None, row: int = 0) -> Image.Image:
    pixels = np.atleast_3d(pixels)
    if asked is not None:
        return coloured(pixels, parse_channels(asked, pixels.shape[2]))
    if pixels.dtype == np.uint8 and pixels.shape[2] == 3 and not items.channels:
        return coloured(pixels, None)
    return coloured(pixels, [channel for channel in channels_of(items, file, row) if channel.on])


def scene_picture(
    items: Items, file: str, scene: Scene, window: Window, asked: str | None, outline: bool
) -> Image.Image:
    """A part of a large image, perhaps with every cell's outline."""
    image = _shown(items, scene.read(*window), asked, file)
    # From afar the outlines would be all that is seen.
    if outline and window[4] <= 2 and (numbers := scene.mask(*window)) is not None:
        image.paste(_OUTLINES, mask=Image.fromarray(edges(numbers)))
    return image


def item_picture(items: Items, row: int, size: int, context: bool, asked: str | None, outline: bool) -> Image.Image:
    """An item with a longer side of `size` pixels: alone, or in the middle third of its surroundings."""
    assert items.pixels is not None
    file = None if items.scenes is None or items.places is None else items.places.file[row]
    own = None
    if outline and "cells" in items.recipe.get("measured", {}):
        from fewlabels.images.cells.gallery import own_pixels

        own = own_pixels(items, row)
    if context and file is not None and items.scenes and items.places is not None:
        x, y, side = (round(column[row]) for column in (items.places.x, items.places.y, items.places.size))
        pixels = items.scenes(file).read(x - side, y - side, 3 * side, 3 * side, max(1, 3 * side / size))
        own = None if own is None else np.pad(own, len(own))
    else:
        pixels = items.pixels(row)
        step = max(1, max(pixels.shape[:2]) // (4 * size))  # keeps the work on a huge image small
        pixels = pixels[::step, ::step]
    image = _shown(items, pixels, asked, file, row)
    shape = [max(1, math.ceil(side * size / max(image.size))) for side in image.size]
    image = image.resize((shape[0], shape[1]), Image.Resampling.BICUBIC)
    if own is not None:
        _outline(image, own)
    return image


def _outline(image: Image.Image, own: Bools) -> None:
    """White with black around it, so that it shows on a bright cell too. Both lie outside the cell."""
    from scipy.ndimage import binary_dilation

    inside = np.asarray(Image.fromarray(own.astype(np.float32)).resize(image.size, Image.Resampling.BILINEAR)) >= 0.5
    width = min(3, max(2, round(max(image.size) / 200)))
    for colour, reach in (("black", width + 1), ("white", width)):
        image.paste(colour, mask=Image.fromarray(binary_dilation(inside, iterations=reach) & ~inside))
