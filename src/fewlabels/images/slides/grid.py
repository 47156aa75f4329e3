"""Which squares of a grid from the origin hold tissue, and how they are grouped for reading."""

import math
from collections.abc import Iterator

import numpy as np

from fewlabels.core.arrays import Bools, Floats, Ints, chunks
from fewlabels.core.spill import let_go
from fewlabels.images.picture import BadImage
from fewlabels.images.slides.scene import Box, LayeredScene

MOST_SQUARES = 100_000_000

_LEAST_TISSUE = 0.25
_BRIGHT = 128
_VIEW_PIXELS, _VIEW_VALUES = 6_000_000, 2**26
_BLOCK_PIXELS = 2**20


def tissue_grid(scene: LayeredScene, side: int) -> tuple[Bools, bool]:
    """For each whole square of `side` pixels, whether it is a tile; and whether the view showed damage."""
    from fewlabels.images.slides.tissue import find_tissue

    width, height = scene.size
    shape = height // side, width // side
    if not math.prod(shape):
        raise BadImage(f"at {width:,} × {height:,} px it is smaller than a tile of {side:,} px. Give a smaller --tile")
    if math.prod(shape) > MOST_SQUARES:
        raise BadImage(f"its grid would have over {MOST_SQUARES:,} squares. Give a larger --tile or --mpp")
    shrink = 2 ** int(math.log2(min(max(side / 4, 1), 32, max(width / 256, height / 256, 1))))
    while width * height / shrink**2 > min(_VIEW_PIXELS, _VIEW_VALUES / scene.layout[2]):
        shrink *= 2
    view, damage = scene.glance(shrink)
    # Some converters store the red, green and blue of a stained slide as three channels. Markers are never this bright.
    bright = len(scene.channels) == 3 and view.dtype == np.uint8 and np.median(view, axis=(0, 1)).min() > _BRIGHT
    tissue = find_tissue(view, bool(scene.channels) and not bright, largest_hole=(2 * max(side, 128) / shrink) ** 2)
    shares = _shares(tissue, side / shrink, shape)
    # A fragment smaller than a tile still makes its slide a bag.
    grid = shares >= (_LEAST_TISSUE if shares.max() >= _LEAST_TISSUE else max(0.02, shares.max() / 2))
    # The damage may be in this level alone. If it is not, measuring names it.
    return grid | touched(damage, side, shape), bool(damage)


def _shares(tissue: Bools, step: float, shape: tuple[int, int]) -> Floats:
    """The mean of the pixels under each square, whose side of `step` pixels may be less than one."""
    shares = tissue.astype(np.float32)
    for axis, squares in enumerate(shape):
        edges = np.rint(np.arange(squares + 1) * step).astype(np.intp)
        starts = np.minimum(edges[:-1], tissue.shape[axis] - 1)
        covered = shares.take(np.arange(max(edges[-1], starts[-1] + 1)), axis, mode="clip")
        counts = np.maximum(np.diff(starts, append=covered.shape[axis]), 1).astype(np.float32)
        shares = np.add.reduceat(covered, starts, axis) / np.expand_dims(counts, 1 - axis)
    return shares


def touched(boxes: list[Box], side: int, shape: tuple[int, ...], row: int = 0, column: int = 0) -> Bools:
    """Which squares overlap any box, in the part of the grid that starts at this row and column.

    >>> touched([(5, 0, 11, 10)], 10, (2, 3)).astype(int).tolist()
    [[1, 1, 0], [0, 0, 0]]
    """
    hit = np.zeros(shape, bool)
    for left, top, right, bottom in boxes:
        rows = slice(max(0, top // side - row), max(0, -(-bottom // side) - row))
        hit[rows, max(0, left // side - column) : max(0, -(-right // side) - column)] = True
    return hit


def blocks(rows: Ints, columns: Ints, tile: int, channels: int) -> Iterator[Ints]:
    """The positions of tiles that lie together, a band of the slide at a time, as strips and tiles are stored."""
    high = max(1, (512 if channels <= 4 else 64) // tile)
    wide = max(1, _BLOCK_PIXELS * 4 // max(channels, 4) // (high * tile**2))
    block = rows // high * (columns.max() // wide + 1) + columns // wide
    order = np.argsort(block, kind="stable")
    yield from np.split(order, np.flatnonzero(np.diff(block[order])) + 1)


def neighbour_means(rows: Ints, columns: Ints, values: Floats, out: Floats) -> None:
    """Write to `out` the mean of each tile's values and those of the up to eight tiles around it.

    >>> out = np.empty((3, 1))
    >>> neighbour_means(np.array([0, 0, 1]), np.array([0, 1, 2]), np.array([[1.0], [3.0], [8.0]]), out)
    >>> out.ravel().tolist()
    [2.0, 4.0, 5.5]
    """
    from scipy.sparse import csr_array

    position = np.full((rows.max() + 3, columns.max() + 3), -1, np.int32)
    position[rows + 1, columns + 1] = np.arange(len(rows))
    around = np.stack([position[rows + down, columns + across] for down, across in np.ndindex(3, 3)], axis=1)
    counts = (around >= 0).sum(1)
    weights = np.repeat(1 / counts, counts)
    means = csr_array(
        (weights, around[around >= 0], np.append(0, counts.cumsum()).astype(np.int32)), (len(rows), len(rows))
    )
    for some in chunks(values.shape[1], len(rows), 2**22):
        out[:, some] = means @ values[:, some]
        let_go()
