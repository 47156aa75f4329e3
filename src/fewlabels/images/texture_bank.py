"""The texture set of Doyle and Madabhushi: first-order, Haralick, Gabor and binary patterns, on each plane."""

from functools import lru_cache

import numpy as np
from scipy.fft import rfft2

from fewlabels.core.arrays import Floats
from fewlabels.images.colour_texture import normalised_haralick
from fewlabels.images.pyramid import binary_patterns
from fewlabels.images.texture import HARALICK
from fewlabels.images.tiles import Block, Tiles, as_colour, separate_stains

PLANES = ("hue", "saturation", "intensity", "haematoxylin", "eosin")
WAVELENGTHS = (3, 6, 12, 24)
ORIENTATIONS = 6

_FIRST_ORDER = ("mean", "deviation", "skew", "kurtosis", "p10", "median", "p90", "gradient", "gradient_deviation")
_SIGMA = 0.56  # of the envelope, in wavelengths: a bandwidth of one octave
_TINY = np.float32(1e-30)


def texture_bank(tiles: Tiles) -> list[Block]:
    """40 features of each of hue, saturation, intensity and the two stains, or of each other channel."""
    planes = tiles.planes if tiles.channels else colour_planes(tiles.planes)
    scales = [f"{wavelength}px" for wavelength in WAVELENGTHS]
    inside = np.ones(planes.shape[2:], bool)
    blocks: list[Block] = []
    for name, stack in zip(tiles.channels or PLANES, planes, strict=True):
        corner = stack[:, :1, :1]
        stack = stack - corner  # a blank plane becomes exactly zero
        mean, deviation = stack.mean((1, 2), keepdims=True), stack.std((1, 2), keepdims=True)
        standard = (stack - mean) / (deviation + _TINY)
        first = _first_order(standard, (corner + mean).ravel(), deviation.ravel())
        responses = gabor_responses(standard)
        strength = responses.mean(1)
        gabor = [np.cbrt(strength * deviation.ravel()), responses.std(1) / (strength + _TINY)]
        blocks += [
            (((name,), ("first_order",), _FIRST_ORDER), first),
            (((name,), ("haralick",), HARALICK), normalised_haralick(stack, inside)),
            (((name,), ("gabor",), scales, ("strength", "direction")), np.stack(gabor, axis=1)),
            (((name,), [f"lbp{k}" for k in range(10)]), np.sqrt(binary_patterns(stack, inside))),
        ]
    return blocks


def colour_planes(planes: Floats) -> Floats:
    """The five `PLANES`. Hue is in turns from magenta, so that its jump lies at green, which tissue does not have."""
    red, green, blue = planes = np.maximum(as_colour(planes), 0)
    darkest = planes.min(0)
    intensity = darkest + (planes - darkest).mean(0)
    hue = np.arctan2(np.float32(3**0.5) * (red - blue), (red - green) + (blue - green)) / np.float32(2 * np.pi)
    saturation = (intensity - darkest) / (intensity + _TINY)
    return np.stack([hue, saturation, intensity, *separate_stains(planes)])


def gabor_responses(stack: Floats) -> Floats:
    """The root mean square of each Gabor filter's response, with the axes (wavelength, orientation, tile).

    By Parseval's theorem it is a weighted sum of the power spectrum, so one transform serves the whole bank.
    """
    window, bank = _bank(*stack.shape[1:])
    spectrum = rfft2(stack * window).reshape(len(stack), -1)
    power = spectrum.real**2 + spectrum.imag**2
    return np.sqrt(np.einsum("nf,gf->gn", power, bank)).reshape(len(WAVELENGTHS), ORIENTATIONS, -1)


@lru_cache(2)
def _bank(height: int, width: int) -> tuple[Floats, Floats]:
    """A window that fades the edges, which the transform would join, and each filter's weight on each frequency."""
    window = np.outer(_taper(height), _taper(width)).astype(np.float32)
    v, u = np.fft.fftfreq(height).astype(np.float32)[:, None], np.fft.rfftfreq(width).astype(np.float32)
    copies = np.where((u == 0) | (u == 0.5), 1, 2)  # the half spectrum stands for its mirror image too
    bank = np.zeros((len(WAVELENGTHS), ORIENTATIONS, height, len(u)), np.float32)
    for filters, wavelength in zip(bank, WAVELENGTHS, strict=True):
        narrowness = (2 * np.pi * _SIGMA * wavelength) ** 2
        for step in range(2 * ORIENTATIONS):
            centre = np.exp(1j * np.pi * step / ORIENTATIONS) / wavelength
            across, down = np.exp(-narrowness * (u - centre.real) ** 2), np.exp(-narrowness * (v - centre.imag) ** 2)
            filters[step % ORIENTATIONS] += across * down * copies / 2
    bank[bank < 1e-12] = 0  # subnormal numbers are slow
    return window, bank.reshape(-1, height * len(u)) / (window.size * (window**2).sum())


def _taper(n: int) -> Floats:
    """Tukey's window, flat over the middle half."""
    place = (np.arange(n) + 0.5) / n
    return np.sin(2 * np.pi * np.minimum(np.minimum(place, 1 - place), 0.25)) ** 2


def _first_order(standard: Floats, mean: Floats, deviation: Floats) -> Floats:
    """The skew and the excess kurtosis pass through arcsinh, since one speck can make them huge."""
    values = standard.reshape(len(standard), -1)
    squares = values * values
    shape = np.arcsinh([(squares * values).mean(1), (squares * squares).mean(1) - 3 * squares.mean(1)])
    tones = np.sort(values)[:, [int(share * values.shape[1]) for share in (0.1, 0.5, 0.9)]].T
    padded = np.pad(standard, ((0, 0), (1, 1), (1, 1)), "edge")
    across, down = padded[:, :, 2:] - padded[:, :, :-2], padded[:, 2:] - padded[:, :-2]
    across = across[:, 2:] + 2 * across[:, 1:-1] + across[:, :-2]
    down = down[:, :, 2:] + 2 * down[:, :, 1:-1] + down[:, :, :-2]
    sobel = np.sqrt(across * across + down * down).reshape(values.shape) / 8
    gradient = deviation * np.array([sobel.mean(1), sobel.std(1)])
    return np.array([mean, deviation, *shape, *(mean + deviation * tones), *gradient])
