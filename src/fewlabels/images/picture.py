"""Pixels, and what every file format needs done to them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewlabels.core.arrays import chunks
from fewlabels.core.errors import InputError

Pixels = NDArray[Any]
"""An image of shape (height, width, channels), in the file's own number type."""

MAX_PIXELS = 80_000_000
MAX_VALUES = 4 * MAX_PIXELS
MAX_CHANNELS = 100
ORIENTATION = 274
"""The number of the tag, in EXIF and TIFF alike."""


class BadImage(InputError):
    """A file that cannot be an item. The message gives the reason and the remedy, but not the file's name."""


@dataclass(frozen=True)
class Picture:
    """Pixels, with the names of the channels unless these are plain grey or red, green and blue."""

    pixels: Pixels
    channels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Header:
    """A file whose size is known but whose pixels are not yet read. One past the limits cannot be made."""

    pixels: int
    values: int
    decode: Callable[[], Picture]

    def __post_init__(self) -> None:
        if self.pixels > MAX_PIXELS or self.values > MAX_VALUES:
            raise too_large()


def too_large() -> BadImage:
    """The refusal of an image past the limits."""
    return BadImage(
        f"it is over the limit of {MAX_PIXELS:,} pixels, or {MAX_VALUES:,} values in all channels. Add "
        "--tile 256 to cut it into tiles, or shrink it"
    )


def not_single(what: str) -> BadImage:
    """The refusal of a file that holds more than one image."""
    return BadImage(f"it holds {what}. Save each as a file of its own, or save a projection")


def full_scale(pixels: Pixels) -> float:
    """The value that stands for white. Wide integers are counts, which have none."""
    return float(np.iinfo(pixels.dtype).max) if pixels.dtype.kind in "ui" and pixels.itemsize <= 2 else 1.0


def on_white(pixels: Pixels, premultiplied: bool = False) -> Pixels:
    """Lay an image whose last channel is its opacity on white."""
    white = np.float32(full_scale(pixels))
    shown = pixels[..., :-1].copy()
    for rows in chunks(len(pixels), pixels[0].size):
        opacity = pixels[rows, :, -1:] / white
        if opacity.min() < 1:
            blend = shown[rows] * (np.float32(1) if premultiplied else opacity) + white * (1 - opacity)
            shown[rows] = blend if pixels.dtype.kind == "f" else np.rint(blend).clip(0, white)
    return shown


def upright(pixels: Pixels, orientation: int | None) -> Pixels:
    """Apply an orientation tag, from 1 to 8."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
