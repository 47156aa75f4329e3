"""Texture at several scales: the compiled loops over a Gaussian pyramid (Burt and Adelson 1983)."""

import math
from dataclasses import dataclass

import numpy as np

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.compiled import kernel

_TINY = 1e-100  # makes 0 / 0 be 0, and is lost beside any real sum


def _pattern(code: int) -> int:
    changes = code ^ (code >> 1 | (code & 1) << 7)
    return code.bit_count() if changes.bit_count() <= 2 else 9


_PATTERNS = np.array([_pattern(code) for code in range(256)], np.uint8)


@dataclass(frozen=True)
class Octaves:
    """Measures of each plane at each scale. Every array has the axes (plane, scale, measure, tile).

    Attributes
    ----------
    detail : array
        Of the detail that is lost on the way to the next scale: its mean size, skew, highest and lowest.
    shares, weights, tones : array
        For each local shape (slope, dark spot, light spot, dark line, light line, saddle): its share of the
        pixels, its share of the contrast, and its mean value in standard deviations of the plane.
    geometry : array
        How far edges run alike, how curved they are, and how round the curvature is.
    """

    detail: Floats
    shares: Floats
    weights: Floats
    tones: Floats
    geometry: Floats


def octaves(planes: Floats, inside: Bools, scales: int, shaped: int) -> Octaves:
    """Measure float32 planes of shape (planes, tiles, height, width). Only the first `shaped` get local shapes."""
    tiles = planes.shape[1]
    planes, shaped = planes.reshape(-1, *inside.shape), shaped * tiles
    moments = np.zeros((len(planes), scales, 6))
    by_shape = np.zeros((shaped, scales, 3, 7))
    totals = np.zeros((shaped, scales, 7))
    for scale in range(scales):
        smooth = blurred(planes)
        _sum_detail(planes, smooth, inside, scale, moments)
        tensor = np.zeros((shaped, 3, (planes.shape[1] + 1) // 2, (planes.shape[2] + 1) // 2), np.float32)
        _sum_shapes(smooth, inside, scale, by_shape, totals, tensor)
        tensor = blurred(tensor.reshape(-1, *tensor.shape[2:])).reshape(shaped, 3, -1).astype(float)
        totals[:, scale, 5] = np.sqrt(tensor[:, 0] ** 2 + tensor[:, 1] ** 2).sum(1)
        totals[:, scale, 6] = tensor[:, 2].sum(1)
        planes, inside = smooth[:, ::2, ::2].copy(), inside[::2, ::2].copy()

    n, size, squares, cubes, highest, lowest = moments.transpose(2, 0, 1)
    n = np.maximum(n, 1)
    detail = [size / n, cubes / n / ((squares / n) ** 1.5 + _TINY), highest, -lowest]
    counts, contrasts, sums = by_shape.transpose(2, 0, 1, 3)
    total, total_squares, slope, bend, bowl, aligned, energy = totals.transpose(2, 0, 1)
    n = n[:shaped]
    mean = total / n
    deviation = np.sqrt(np.maximum(total_squares / n - mean**2, 0)) + 1e-6 * np.abs(mean) + _TINY
    # Three imagined pixels of average tone steady the mean of a rare shape.
    tones = (sums - counts * mean[..., None]) / (counts + 3) / deviation[..., None]
    geometry = [aligned / (energy + _TINY), bend / (bend + slope + _TINY), bowl / (bowl + bend + _TINY)]
    measures = {
        "detail": np.stack(detail, axis=-1),
        "shares": counts[..., :6] / n[..., None],
        "weights": contrasts[..., :6] / (contrasts.sum(-1, keepdims=True) + _TINY),
        "tones": tones[..., :6],
        "geometry": np.stack(geometry, axis=-1),
    }
    return Octaves(**{name: np.moveaxis(v.reshape(-1, tiles, *v.shape[1:]), 1, -1) for name, v in measures.items()})


def binary_patterns(stack: Floats, inside: Bools) -> Floats:
    """The shares of the 10 rotation-invariant uniform patterns of 8 neighbours (Ojala et al. 2002), by tile."""
    counts = np.zeros((len(stack), 10), np.int64)
    _count_patterns(stack, inside, _PATTERNS, np.empty(stack.shape[2], np.uint8), counts)
    return counts.T / np.maximum(1, counts.sum(1))


def blurred(planes: Floats) -> Floats:
    """Float32 planes of shape (planes, height, width), blurred with a deviation of one pixel."""
    smooth = np.empty_like(planes)
    _blur(planes, np.empty(planes.shape[2] + 4, np.float32), smooth)
    return smooth


@kernel
def _blur(planes: Floats, row: Floats, out: Floats) -> None:
    """The binomial filter 1 4 6 4 1 on both axes, with the edge pixels repeated."""
    count, height, width = planes.shape
    near, middle, far = np.float32(4 / 16), np.float32(6 / 16), np.float32(1 / 16)
    for p in range(count):
        for y in range(height):
            a, b, c = planes[p, max(y - 2, 0)], planes[p, max(y - 1, 0)], planes[p, y]
            d, e = planes[p, min(y + 1, height - 1)], planes[p, min(y + 2, height - 1)]
            for x in range(width):
                row[x + 2] = far * (a[x] + e[x]) + near * (b[x] + d[x]) + middle * c[x]
            row[0] = row[1] = row[2]
            row[width + 3] = row[width + 2] = row[width + 1]
            for x in range(width):
                out[p, y, x] = far * (row[x] + row[x + 4]) + near * (row[x + 1] + row[x + 3]) + middle * row[x + 2]


@kernel
def _sum_detail(planes: Floats, smooth: Floats, inside: Bools, scale: int, out: Floats) -> None:
    count, height, width = planes.shape
    for p in range(count):
        n = size = squares = cubes = highest = lowest = 0.0
        for y in range(height):
            for x in range(width):
                if inside[y, x]:
                    detail = np.float64(planes[p, y, x] - smooth[p, y, x])
                    n += 1
                    size += abs(detail)
                    squares += detail * detail
                    cubes += detail * detail * detail
                    highest = detail if detail > highest else highest
                    lowest = detail if detail < lowest else lowest
        sums = out[p, scale]
        sums[0], sums[1], sums[2], sums[3], sums[4], sums[5] = n, size, squares, cubes, highest, lowest


@kernel
def _sum_shapes(smooth: Floats, inside: Bools, scale: int, by_shape: Floats, totals: Floats, tensor: Floats) -> None:
    """Sort pixels into the basic image features of Crosier and Griffin (2010), with flat ones seventh.

    Also sums the structure tensor over cells of 2 by 2 pixels.
    """
    _, height, width = smooth.shape
    around = np.empty((3, width + 2), np.float32)
    above, row, below = around[0], around[1], around[2]
    # A row's arithmetic has a loop of its own, which the compiler can turn into vector instructions.
    slope, bend, bowl, contrast = np.empty(width), np.empty(width), np.empty(width), np.empty(width)
    across, down, shapes = np.empty(width), np.empty(width), np.empty(width, np.uint64)
    for p in range(len(totals)):
        sums, cells = by_shape[p, scale], tensor[p]
        total = squares = slopes = bends = bowls = 0.0
        for y in range(height):
            for k in range(3):
                source, padded = smooth[p, min(max(y + k - 1, 0), height - 1)], around[k]
                for x in range(width):
                    padded[x + 1] = source[x]
                padded[0], padded[width + 1] = source[0], source[width - 1]
            for x in range(width):
                value = np.float64(row[x + 1])
                dx, dy = 0.5 * (row[x + 2] - row[x]), 0.5 * (below[x + 1] - above[x + 1])
                dxx, dyy = row[x + 2] + row[x] - 2 * value, below[x + 1] + above[x + 1] - 2 * value
                twist = 0.5 * ((below[x + 2] - below[x]) - (above[x + 2] - above[x]))
                steep = math.sqrt(dx * dx + dy * dy)
                bent = math.sqrt((dxx - dyy) * (dxx - dyy) + twist * twist)
                deep, light = abs(dxx + dyy), int(dxx + dyy < 0)
                line = (bent + deep) * math.sqrt(0.5)
                most = max(max(1.5 * steep, deep), max(line, bent))
                shape = 5
                shape = 3 + light if most == line else shape
                shape = 1 + light if most == deep else shape
                shape = 0 if most == 1.5 * steep else shape
                shapes[x] = 6 if most == 0 else shape
                slope[x], bend[x], bowl[x], contrast[x], across[x], down[x] = steep, bent, deep, most, dx, dy
            stretch, shear, energy = cells[0, y >> 1], cells[1, y >> 1], cells[2, y >> 1]
            for x in range(width):
                if inside[y, x]:
                    value, dx, dy, column, cell = (
                        np.float64(row[x + 1]),
                        across[x],
                        down[x],
                        shapes[x],
                        np.uint64(x >> 1),
                    )
                    sums[0, column] += 1
                    sums[1, column] += contrast[x]
                    sums[2, column] += value
                    total += value
                    squares += value * value
                    slopes += slope[x]
                    bends += bend[x]
                    bowls += bowl[x]
                    stretch[cell] += dx * dx - dy * dy
                    shear[cell] += 2 * dx * dy
                    energy[cell] += dx * dx + dy * dy
        out = totals[p, scale]
        out[0], out[1], out[2], out[3], out[4] = total, squares, slopes, bends, bowls


@kernel
def _count_patterns(stack: Floats, inside: Bools, patterns: Ints, codes: Ints, counts: Ints) -> None:
    tiles, height, width = stack.shape
    for tile in range(tiles):
        for y in range(height - 2):
            above, row, below = stack[tile, y], stack[tile, y + 1], stack[tile, y + 2]
            for x in range(width - 2):
                centre = row[x + 1]
                code = (above[x] > centre) + 2 * (above[x + 1] > centre) + 4 * (above[x + 2] > centre)
                code += 8 * (row[x + 2] > centre) + 16 * (below[x + 2] > centre) + 32 * (below[x + 1] > centre)
                codes[x] = code + 64 * (below[x] > centre) + 128 * (row[x] > centre)
            for x in range(width - 2):
                counts[tile, patterns[codes[x]]] += inside[y + 1, x + 1]
