"""The square of pixels around each cell."""

from collections.abc import Callable
from functools import lru_cache
from tempfile import SpooledTemporaryFile
from threading import Lock
from weakref import finalize

import numpy as np
from imagecodecs import zstd_decode, zstd_encode

from fewlabels.core.arrays import Floats, Ints, Values
from fewlabels.core.errors import InputError
from fewlabels.images.cells.recipe import MAX_CROP
from fewlabels.images.cells.scene import CellScene
from fewlabels.images.picture import BadImage, Pixels

_SMALLEST_CROP = 32
_SMALLEST_BLOCK, _LARGEST_BLOCK = 256, 2048
_IN_MEMORY = 2**28


def crop_for(lengths: Floats) -> int:
    """The smallest of 32, 64, 128 and so on that holds nine cells in ten, given their major axes.

    >>> crop_for(np.array([12.0, 20.0])), crop_for(np.array([40.0]))
    (32, 64)
    """
    return int(min(MAX_CROP, 2 ** np.ceil(np.log2(max(_SMALLEST_CROP, float(np.quantile(lengths, 0.9)))))))


def corners(centres: Floats, side: int) -> Ints:
    """The top left pixel of the square whose middle is nearest to each centroid."""
    return np.floor(centres + 1 - side / 2).astype(np.int64)


class Crops:
    """Called with a row, gives that cell's raw pixels, of shape (side, side, channels). Threads may share it.

    A compressed file is decoded in large pieces. So the first call in a block of an image cuts out all its cells, and
    keeps them compressed: in memory, and past 256 MB in a temporary file. No block is read twice, in any order.
    """

    def __init__(self, ids: Values, scenes: Callable[[str], CellScene], side: int) -> None:
        self._ids, self._scenes, self._side = ids, scenes, side
        self._kept: dict[str, tuple[int, int, np.dtype]] = {}
        self._store = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115  (it lives as long as this does)
        self._cutting, self._storing = Lock(), Lock()
        self._places = lru_cache(64)(self._places_in)
        finalize(self, self._store.close)

    def __call__(self, row: int) -> Pixels:
        name = self._ids[row]
        if name not in self._kept:
            with self._cutting:
                if name not in self._kept:
                    self._cut_block_of(name)
        start, length, kind = self._kept[name]
        with self._storing:
            self._store.seek(start)
            packed = self._store.read(length)
        return (
            np.frombuffer(bytearray(zstd_decode(packed)), kind).reshape(-1, self._side, self._side).transpose(1, 2, 0)
        )

    def _places_in(self, image: str) -> tuple[Ints, Ints]:
        cells = self._scenes(image).segmentation
        return cells.numbers, corners(cells.geometry()[0], self._side)

    def _cut_block_of(self, name: str) -> None:
        image, _, number = name.rpartition(":")
        scene, side = self._scenes(image), self._side
        try:
            numbers, places = self._places(image)
        except BadImage as error:
            raise InputError(f"Cannot show the cells of {image}: {error}.") from error
        if not len(at := np.flatnonzero(numbers == int(number))):
            raise InputError(f"{scene.paths.mask} no longer has the cell {number}. Measure the images again.")
        blocks = (places + side // 2) // np.clip(scene.chunk[::-1], _SMALLEST_BLOCK, _LARGEST_BLOCK)
        together = (blocks == blocks[at[0]]).all(axis=1)
        origin, end = places[together].min(axis=0), places[together].max(axis=0) + side
        block = scene.read(*origin.tolist(), *(end - origin).tolist()).transpose(2, 0, 1)
        for cell, (x, y) in zip(numbers[together].tolist(), (places[together] - origin).tolist(), strict=True):
            packed = zstd_encode(block[:, y : y + side, x : x + side].tobytes(), level=1)
            with self._storing:
                start = self._store.seek(0, 2)
                self._store.write(packed)
            self._kept[f"{image}:{cell}"] = start, len(packed), block.dtype
