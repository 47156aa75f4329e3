"""What a feature set is given, what it gives back, and the planes that the sets share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from PIL import Image

from fewlabels.core.arrays import Floats, Ints
from fewlabels.images.picture import Pixels, full_scale

WORKING_PIXELS = 1024**2

# From optical density to haematoxylin and eosin, with the stain vectors of Ruifrok and Johnston (2001).
_UNMIX = np.linalg.inv([[0.65, 0.70, 0.29], [0.07, 0.99, 0.11], [0.27, 0.57, 0.78]]).T[:2].astype(np.float32)

Block: TypeAlias = tuple[tuple[Sequence[str], ...], Floats]
"""Features, with the words for each axis but the last, which join into their names. The last axis is the tile."""


@dataclass(frozen=True, eq=False)
class Tiles:
    """Images of one size. No feature of one may depend on the others.

    Attributes
    ----------
    pixels : array of shape (n, height, width, channels)
    channels : tuple of str
        None for grey and colour.
    nuclei : integer array of shape (n, height, width), optional
        The user's masks, with a number for each nucleus.
    """

    pixels: Pixels
    channels: tuple[str, ...] = ()
    nuclei: Ints | None = None

    @cached_property
    def planes(self) -> Floats:
        """The pixels as `to_planes` gives them at the working size."""
        return to_planes(self.pixels, WORKING_PIXELS)


def to_planes(pixels: Pixels, most: int) -> Floats:
    """Finite float32 of shape (channels, n, height, width) with white at 1, shrunk to at most this many pixels."""
    n, height, width, channels = pixels.shape
    shrink = max(1, (height * width / most) ** 0.5)
    size = (max(1, round(width / shrink)), max(1, round(height / shrink)))
    planes = np.empty((channels, n, *size[::-1]), np.float32)
    for channel in range(channels):
        stack = pixels[..., channel]
        if stack.dtype.kind == "f":  # the bound keeps sums of squares within float32
            stack = np.where(np.isfinite(stack), stack, 0).clip(np.float32(-1e15), np.float32(1e15))
        if shrink > 1:
            images = (Image.fromarray(plane.astype(np.float32)) for plane in stack)
            stack = np.array([np.asarray(image.resize(size, Image.Resampling.BOX)) for image in images])
        planes[channel] = stack
    planes /= np.float32(full_scale(pixels))
    return planes


def as_colour(planes: Floats) -> Floats:
    """Red, green and blue, of planes that may be grey."""
    return np.broadcast_to(planes, (3, *planes.shape[1:]))


def separate_stains(planes: Floats) -> Floats:
    """Haematoxylin and eosin, of shape (2, n, height, width), from red, green and blue."""
    floor = np.maximum(0.02 * planes.max((0, 2, 3), keepdims=True), np.float32(1e-30))
    density = np.maximum(planes, 0)
    density += floor
    return np.einsum("sc,cnyx->snyx", -_UNMIX, np.log(density, out=density))
