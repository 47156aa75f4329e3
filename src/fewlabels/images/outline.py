"""An object that was cut out and laid on black, as segmented cells often are."""

import numpy as np

from fewlabels.core.arrays import Bools, Floats
from fewlabels.images.ellipse import PIXEL_VARIANCE, axis_variances

_RIM = 3  # pixels at the cut that blending and JPEG ringing spoil


def find_objects(light: Floats) -> dict[int, Bools]:
    """The pixels of the cut-out object in each image that has one, given a stack of each pixel's brightest channel.

    The dark background of fluorescence is part of the picture. It is told apart by its soft edges, which
    leave many dim pixels, or by its extent.
    """
    peaks = light.max((1, 2))
    border = np.concatenate([light[:, 0], light[:, -1], light[:, :, 0], light[:, :, -1]], axis=1)
    on_black = (peaks > 0) & ((border <= 0.02 * peaks[:, None]).sum(1) >= 0.3 * border.shape[1])
    objects = {}
    for image in np.flatnonzero(on_black).tolist():
        lit = light[image] > 0.1 * peaks[image]
        area = np.count_nonzero(lit)
        if area >= 0.25 * lit.size and np.count_nonzero(light[image] > 0.35 * peaks[image]) >= 0.95 * area:
            objects[image] = _spanned(lit) & _spanned(lit.T).T
    return objects


def interior(shape: Bools) -> Bools:
    """The object less its rim, or all of it where it is too thin to have an inside."""
    inner = np.pad(shape, _RIM)
    for _ in range(_RIM):
        inner = inner[1:-1, 1:-1] & inner[:-2, 1:-1] & inner[2:, 1:-1] & inner[1:-1, :-2] & inner[1:-1, 2:]
    return inner if inner.any() else shape


def measure_outline(shape: Bools) -> Floats:
    """The log of the area, the log ratio of the axes, and the area over that of the matching ellipse."""
    weights = shape.astype(np.float32)
    rows, columns = weights.sum(1, dtype=float), weights.sum(0, dtype=float)
    area = rows.sum()
    y, x = (np.arange(len(sums)) - np.arange(len(sums)) @ sums / area for sums in (rows, columns))
    yy, xx = y**2 @ rows / area + PIXEL_VARIANCE, x**2 @ columns / area + PIXEL_VARIANCE
    long, short = np.sqrt(axis_variances(xx, yy, np.einsum("y,yx,x", y, weights, x) / area))
    return np.array([np.log(area), np.log(long / short), area / (4 * np.pi * long * short)])


def _spanned(lit: Bools) -> Bools:
    """From the first lit pixel of each row to the last, so that dark spots within the object belong to it."""
    columns = np.arange(lit.shape[1])
    first, last = lit.argmax(1), lit.shape[1] - 1 - lit[:, ::-1].argmax(1)
    return (columns >= first[:, None]) & (columns <= last[:, None]) & lit.any(1, keepdims=True)
