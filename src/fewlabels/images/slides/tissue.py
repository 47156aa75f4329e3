"""Where the tissue is, in a small view of a slide.

A threshold that follows from the histogram, such as Otsu's, splits an image that is all tissue in two. So the rules
here describe what is empty (glass, ink, black), and all else is tissue. Where they are in doubt, they keep.
"""

import numpy as np
from scipy import ndimage

from fewlabels.core.arrays import Bools, Floats
from fewlabels.images.picture import Pixels

_FIELD = 0.75  # with this share of tissue, the image is a field of view, and its lumens belong to it
_SQUARE = np.ones((3, 3), bool)
# Colours are in levels of 255.
_BLACK, _DULLEST_GLASS, _PADDING = 30, 175, 254
_LEAST_STAIN, _LEAST_FIBRE, _SMOOTH = 7, 10, 3


def find_tissue(view: Pixels, markers: bool, largest_hole: float) -> Bools:
    """For each pixel, whether it is tissue.

    Parameters
    ----------
    view : array of shape (height, width, channels)
    markers : bool
        Whether the channels are markers, and not grey or red, green and blue.
    largest_hole : float
        Gaps in the tissue, such as fat cells and lumens, belong to it up to this many pixels.

    Examples
    --------
    >>> view = np.full((8, 8, 3), 244, np.uint8)
    >>> view[:, 4:] = 235, 215, 230
    >>> find_tissue(view, False, 4)[0].astype(int).tolist()
    [0, 0, 0, 0, 1, 1, 1, 1]
    """
    tissue, padding = None, np.zeros(view.shape[:2], bool)
    if not markers and (view.shape[2] == 3 or view.dtype == np.uint8):
        colours = _as_levels(view)
        tissue = _on_glass(colours)
        padding = _at_the_edge((colours.min(0) >= _PADDING) | (colours.max(0) < _BLACK))
    if tissue is None:
        tissue = _in_the_dark(view)
    closed = ndimage.minimum_filter(ndimage.maximum_filter(tissue, 3), 3)
    if closed.mean() >= _FIELD:
        closed |= ~padding
    gaps = ndimage.label(~closed)[0]
    return closed | ((np.bincount(gaps.ravel()) <= largest_hole)[gaps] & ~_at_the_edge(~closed))


def _as_levels(view: Pixels) -> Floats:
    """Planes with white at 255. A camera may fill only 12 of 16 bits, so the image shows what white is."""
    planes = np.nan_to_num(np.moveaxis(view, 2, 0).astype(np.float32, order="C"), copy=False, posinf=0, neginf=0)
    if view.dtype != np.uint8:
        planes *= np.float32(255 / max(np.quantile(planes.max(0), 0.999), 1e-30))
    return planes


def _on_glass(colours: Floats) -> Bools | None:
    """Whatever is stained, darker than the glass or fibrous, less ink. None for an image that glows on black."""
    brightness, chroma = colours.mean(0), np.ptp(colours, axis=0)
    roughness, black = _roughness(brightness), colours.max(0) < _BLACK
    bright = colours.min(0) >= _DULLEST_GLASS
    red, green, blue = np.broadcast_to(colours, (3, *brightness.shape))
    # A lamp may make the glass yellow, but only a stain makes it pink.
    yellowish = (blue < green) & (red - green < 10) & (chroma <= 35)
    glass = (
        bright & (roughness < _SMOOTH) & ((chroma <= 12) | yellowish) & (np.minimum(red, blue) - green <= _LEAST_STAIN)
    )
    if black.mean() > 0.02 and glass.mean() < (0.02 if chroma.any() else black.mean() / 2):
        return None
    if not glass.any():
        return ~black
    noise = 6 * min(float(np.quantile(roughness[glass], 0.1)), 2.0)
    fibres = ndimage.grey_closing(brightness, 5) - brightness > _LEAST_FIBRE + noise
    flat_black = ndimage.binary_opening(black & (roughness < 1), _SQUARE)
    border = ndimage.maximum_filter(ndimage.binary_propagation(flat_black, mask=black), 3) if black.any() else black
    # Scanners fill what they skip with pure white, which is not the colour of the glass.
    for sample in (glass & (colours.min(0) < _PADDING), glass):
        if sample is glass or sample.mean() > 0.02:
            tissue = (fibres | _unlike_glass(colours, sample, noise)) & ~border
            if tissue.mean() > 1e-4:
                break
    if not tissue.any() and black.mean() > 0.02:  # what looked like glass was all that glows
        return None if black.mean() > 0.5 else tissue
    unmarked = tissue & ~_ink(red, green, blue, roughness) if chroma.any() else tissue
    return unmarked if unmarked.any() else tissue


def _unlike_glass(colours: Floats, sample: Bools, noise: float) -> Bools:
    """Pale tissue may be in the sample too, so its brightest part stands for the glass."""
    brightness = colours.mean(0)
    level = np.quantile(brightness[sample], 0.8)
    tint = np.median(colours[:, sample & (brightness >= level)], axis=1)[:, None, None]
    stain = np.minimum(np.ptp(colours, axis=0), np.ptp(colours - tint, axis=0))
    shade = level - brightness
    # Uneven light shades the glass too, but leaves its colour alone.
    return (
        (stain > _LEAST_STAIN + noise)
        | (shade > 0.15 * level)
        | ((stain >= 3 + noise) & (shade > _LEAST_STAIN + noise))
    )


def _ink(red: Floats, green: Floats, blue: Floats, roughness: Floats) -> Bools:
    """Long, smooth strokes of green, blue or black. Trichrome's collagen has such hues too, but is not smooth."""
    greenish = (green > red + 20) & (green > blue - 20)
    bluish = (blue > red + 60) & (green > red - 10)
    dark = np.maximum(np.maximum(red, green), blue) < 70
    marks = ndimage.label(greenish | bluish | (dark & (np.abs(red - green) < 12) & (np.abs(blue - green) < 20)))[0]
    ink = np.zeros(marks.shape, bool)
    large = np.bincount(marks.ravel())[1:] >= 30
    for number, box in enumerate(ndimage.find_objects(marks)):
        if large[number]:
            mark = marks[box] == number + 1
            depth = ndimage.distance_transform_cdt(np.pad(mark, 1))[1:-1, 1:-1]
            # A square has 4 squared half-widths of area, so 12 is three times as long as it is wide.
            if mark.sum() >= 12 * depth.max() ** 2 and np.median(roughness[box][2 * depth > depth.max()]) < _SMOOTH:
                ink[box] |= mark
    return ndimage.maximum_filter(ink, 5) if ink.any() else ink


def _in_the_dark(view: Pixels) -> Bools:
    """Whatever stands above the background in any channel, if there is a background at all."""
    tissue, contrasted, lit = np.zeros(view.shape[:2], bool), False, False
    for channel in range(view.shape[2]):
        plane = np.nan_to_num(view[..., channel].astype(np.float32), copy=False, posinf=0, neginf=0)
        low, high = np.quantile(plane, (0.05, 0.999))
        high = plane.max() if high <= low else high
        lit |= bool(high > 0)
        if low <= 0.2 * high and high > low:
            noise = max(
                float(np.quantile(_roughness(plane), 0.05)), 0.25 * (view.dtype.kind != "f")
            )  # that of rounding
            tissue |= plane > low + max(0.03 * (high - low), min(10 * noise, 0.25 * (high - low)))
            contrasted = True
    if not contrasted:
        return np.full(tissue.shape, lit)
    # Cells glow one by one, with dark between them.
    return ndimage.minimum_filter(ndimage.maximum_filter(tissue, 7), 7)


def _roughness(plane: Floats) -> Floats:
    """How far pixels stray from the mean of their neighbours, averaged over a few of them."""
    return ndimage.uniform_filter(np.abs(plane - ndimage.uniform_filter(plane, 3)), 3)


def _at_the_edge(mask: Bools) -> Bools:
    """The parts of a mask that reach the edge of the image."""
    parts, n = ndimage.label(mask)
    reaching = np.zeros(n + 1, bool)
    reaching[np.concatenate([parts[0], parts[-1], parts[:, 0], parts[:, -1]])] = True
    return reaching[parts] & mask
