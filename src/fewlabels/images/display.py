"""Pixels as a small picture for a person to look at."""

import colorsys
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fewlabels.core.items import Items
from fewlabels.images.picture import Pixels

_DIM = 64  # 8-bit grey that stays below this, such as ion counts, would look black


def item_thumbnail(items: Items, row: int, size: int) -> bytes:
    """A JPEG of an item that has pixels, at most `size` pixels a side. A cell's shows its markers by name."""
    assert items.pixels is not None
    if not (items.channels and "cells" in items.recipe.get("measured", {})):
        return thumbnail(items.pixels(row), size)
    from fewlabels.images.cells.gallery import gallery

    return _jpeg(gallery(items, row, size))


def thumbnail(pixels: Pixels, size: int) -> bytes:
    """A JPEG of the image whose longer side is `size` pixels, so a small tile is enlarged.

    Images of 8 bits look as they are, unless they are grey and very dim. Others get full contrast.

    Parameters
    ----------
    pixels : array of shape (height, width, channels) or (height, width)
        One channel is grey and three are red, green and blue. Any other number get a hue each.
    size : int

    Examples
    --------
    >>> Image.open(BytesIO(thumbnail(np.zeros((30, 15, 3), np.uint8), 120))).size
    (60, 120)
    """
    pixels = np.atleast_3d(pixels)
    height, width = pixels.shape[:2]
    longer = max(height, width)
    step = max(1, longer // (8 * size))  # keeps the work on a huge image small
    shown = for_screen(pixels[::step, ::step])
    image = Image.fromarray(shown[..., 0] if shown.shape[2] == 1 else shown)
    target = (max(1, round(width * size / longer)), max(1, round(height * size / longer)))
    return _jpeg(image.resize(target, Image.Resampling.BICUBIC))


def _jpeg(image: Image.Image) -> bytes:
    file = BytesIO()
    image.save(file, "JPEG", quality=90, subsampling=0)
    return file.getvalue()


def for_screen(pixels: Pixels) -> NDArray[np.uint8]:
    """Pixels of any type and any number of channels as 8-bit grey or colour."""
    channels = pixels.shape[2]
    if pixels.dtype == np.uint8 and (channels == 3 or (channels == 1 and pixels.max() >= _DIM)):
        return pixels
    values = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    if channels in (1, 3):
        shown = _stretched(values)  # all channels alike, which keeps the hues
    else:
        hues = np.array([colorsys.hsv_to_rgb((1 / 3 + c / channels) % 1, 1, 1) for c in range(channels)])
        shown = _stretched(np.dstack([_stretched(values[..., c]) for c in range(channels)]) @ hues)
    return np.rint(255 * shown).astype(np.uint8)


def _stretched(values: Pixels) -> Pixels:
    """Values from 0 to 1. The ends are clipped, so that a hot pixel does not darken the rest."""
    low, high = np.quantile(values, (0.001, 0.999))
    if low == high:
        low, high = values.min(), values.max()
    return np.clip((values - low) / (high - low), 0, 1) if high > low else np.full_like(values, 0.5 * (low > 0))
