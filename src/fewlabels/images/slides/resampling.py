"""Pixels of any type and any number of channels, at another scale."""

import math
from functools import partial

import numpy as np
from PIL import Image

from fewlabels.images.picture import Pixels


def source_span(start: float, steps: int, factor: float) -> tuple[int, int]:
    """The first source pixel, and the one past the last, that `steps` resampled pixels from `start` draw on.

    >>> source_span(8, 4, 2), source_span(8, 4, 1.5)
    ((8, 16), (5, 17))
    """
    margin = 0 if start % 1 == factor % 1 == 0 else math.ceil(factor) + 1
    return math.floor(start) - margin, math.ceil(start + steps * factor) + margin


def resampled(pixels: Pixels, x: float, y: float, columns: int, rows: int, factor: float) -> Pixels:
    """From (x, y) on, `factor` pixels make one. A whole factor on the pixel grid gives plain means.

    >>> resampled(np.arange(8, dtype=np.float32).reshape(2, 4, 1), 0, 0, 2, 1, 2).ravel().tolist()
    [2.5, 4.5]
    """
    if x % 1 == y % 1 == factor % 1 == 0:
        step = int(factor)
        pixels = pixels[int(y) : int(y) + rows * step, int(x) : int(x) + columns * step]
        if step == 1:
            return pixels
        scale = partial(Image.Image.reduce, factor=step)
    else:
        # Hamming's window is about as sharp as a plain mean, so the texture is alike whichever applies.
        how = Image.Resampling.HAMMING if factor > 1 else Image.Resampling.BICUBIC
        box = (x, y, x + columns * factor, y + rows * factor)
        scale = partial(Image.Image.resize, size=(columns, rows), resample=how, box=box)
    if pixels.dtype == np.uint8 and pixels.shape[2] == 3:
        return np.asarray(scale(Image.fromarray(pixels)))
    images = (Image.fromarray(plane.astype(np.float32)) for plane in np.moveaxis(pixels, 2, 0))
    planes = np.dstack([np.asarray(scale(image)) for image in images])
    if pixels.dtype.kind in "ui":
        planes = np.rint(planes, dtype=float).clip(np.iinfo(pixels.dtype).min, np.iinfo(pixels.dtype).max)
    return planes.astype(pixels.dtype)
