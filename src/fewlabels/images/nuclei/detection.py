"""Finding nuclei in H&E: blobs of haematoxylin, at the size that the image itself shows them to have."""

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.segmentation import watershed

from fewlabels.core.arrays import Floats, Ints
from fewlabels.images.picture import Pixels
from fewlabels.images.pyramid import blurred
from fewlabels.images.tiles import as_colour, separate_stains, to_planes

_MOST_PIXELS = 4096**2
_OCTAVES = 5  # blobs of 1 to 23 px deviation, which is nuclei of about 4 to 90 px across
_WORKING_SCALE = 2.0  # larger nuclei are shrunk to this deviation
_SMALL_FIRST = 0.25  # glands and clumps are blobs too: of two scales that respond alike, the finer is the nuclei's
_NEAR, _FAR = 0.8, 5.0  # the blurs whose difference shows a nucleus, in units of its scale
_WEAKEST = 0.4  # of the contrast of the strong nuclei
_FAINTEST = 0.04  # in optical density: less is noise on empty glass or in stroma
_PLAINLY_DENSE = 0.3  # in optical density above the background: keeps nuclei too few to reach a percentile
_RIM = 0.3  # of a nucleus's own peak


def find_nuclei(pixels: Pixels) -> Ints:
    """Number the nuclei of an H&E image. Neither the magnification nor the strength of the stain need be known.

    Parameters
    ----------
    pixels : array of shape (height, width, 3), or grey with dark nuclei

    Returns
    -------
    int32 array of shape (height, width)
        0 for the background, and from 1 up for the nuclei. Those that touch have different numbers.

    Examples
    --------
    >>> y, x = np.indices((90, 90))
    >>> dots = np.hypot(y % 30 - 15, x % 30 - 15) < 6
    >>> int(find_nuclei(np.where(dots[..., None], np.uint8([80, 50, 130]), np.uint8([235, 180, 210]))).max())
    9
    """
    pixels = np.atleast_3d(pixels)
    stain = separate_stains(as_colour(to_planes(pixels[None], _MOST_PIXELS)))[0, 0]
    # Without a floor, any tissue beside a hole would stand out. Without a ceiling, specks of dust or pigment would.
    middle, dense = np.quantile(stain[::2, ::2], (0.5, 0.995)).tolist()
    stain = stain.clip(middle, max(dense, middle + _PLAINLY_DENSE))
    scale = nuclear_scale(stain)
    if scale > _WORKING_SCALE:
        size = [max(1, round(side * _WORKING_SCALE / scale)) for side in stain.shape]
        stain, scale = _resized(stain, size, Image.Resampling.BICUBIC), _WORKING_SCALE
    contrast = ndimage.gaussian_filter(stain, _NEAR * scale) - ndimage.gaussian_filter(stain, _FAR * scale, truncate=3)

    usual, strong = np.quantile(contrast, (0.5, 0.99))
    peaks = contrast == ndimage.maximum_filter(contrast, 2 * round(scale) + 1)
    peaks &= contrast > max(usual + _WEAKEST * (strong - usual), _FAINTEST)
    seeds, count = ndimage.label(peaks, np.ones((3, 3)))
    heights = np.zeros(count + 1, np.float32)
    heights[seeds[peaks]] = contrast[peaks]
    labels = watershed(-contrast, seeds, mask=contrast > _RIM * heights[1:].min(initial=np.inf))
    labels[contrast < _RIM * heights[labels]] = 0
    return _resized(labels.astype(np.int32), list(pixels.shape[:2]), Image.Resampling.NEAREST)


def nuclear_scale(stain: Floats) -> float:
    """The blur, in pixels, at which dense spots stand out most: Lindeberg's (1998) determinant of the Hessian."""
    responses = []
    smooth = blurred(stain[None])
    for _ in range(_OCTAVES):
        for variance in (1, 2):
            responses.append(np.log(_blobness(smooth[0]) * variance + 1e-12))
            for _ in range(variance):
                smooth = blurred(smooth)
        smooth = smooth[:, ::2, ::2].copy()
    scores = np.array(responses) - _SMALL_FIRST * np.log(2) / 2 * np.arange(len(responses))
    best = int(scores.argmax())
    if not 0 < best < len(scores) - 1:
        return 2 ** (best / 2)
    before, top, after = scores[best - 1 : best + 2]  # the top of the parabola through these
    return float(2 ** ((best + (before - after) / (before - 2 * top + after) / 2) / 2))


def _blobness(smooth: Floats) -> float:
    """In units of the stain. The fourth power lets a few nuclei outweigh much faint texture."""
    twice = 2 * smooth[1:-1, 1:-1]
    xx, yy = smooth[1:-1, 2:] + smooth[1:-1, :-2] - twice, smooth[2:, 1:-1] + smooth[:-2, 1:-1] - twice
    xy = (smooth[2:, 2:] + smooth[:-2, :-2] - smooth[2:, :-2] - smooth[:-2, 2:]) / 4
    determinant = np.maximum(xx * yy - xy * xy, 0) * (xx < 0)
    return float(np.square(determinant, dtype=float).sum() / smooth.size) ** 0.25


def _resized(plane: Pixels, shape: list[int], how: Image.Resampling) -> Pixels:
    return np.array(Image.fromarray(plane).resize((shape[1], shape[0]), how))
