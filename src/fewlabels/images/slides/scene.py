"""What all large images share: any rectangle at any scale, from the best level, in bounded memory."""

import json
import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.core.cache import Cache
from fewlabels.core.errors import InputError
from fewlabels.core.progress import track
from fewlabels.core.threads import mapped
from fewlabels.core.workers import spread
from fewlabels.images.contents import stamp_of
from fewlabels.images.picture import BadImage, Pixels
from fewlabels.images.slides.memory import Memory
from fewlabels.images.slides.resampling import resampled, source_span

Box = tuple[int, int, int, int]
"""Left, top, right and bottom."""
Only = Sequence[int] | None

_PIECE_ROWS, _PIECE_VALUES = 512, 2**23
_LARGEST_STEP = 64
_OVERVIEW_VALUES = 2**26
_LEAST_DAMAGE, _MOST_DAMAGES = 128, 500
_OVERVIEWS = Memory(2**28)
_OVERVIEW_DAMAGE: dict[str, list[Box]] = {}


class LayeredScene(ABC):
    """A `Scene` that is stored at one or more levels. A subclass says how to read a part of one level."""

    mpp: float | None = None
    channels: tuple[str, ...] = ()
    _options: tuple[object, ...] = ()

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._stamp = stamp_of(path)

    def __reduce__(self) -> tuple[object, ...]:
        """Another process opens the file again, with the `_options` that follow the path."""
        return type(self), (self.path, *self._options), {"mpp": self.mpp, "channels": self.channels}

    @property
    @abstractmethod
    def layout(self) -> tuple[list[tuple[int, int]], np.dtype[Any], int]:
        """The width and height of each level from full resolution down, the number type, and how many channels."""

    @abstractmethod
    def _stored(self, level: int, box: Box, only: Only) -> Pixels:
        """A box that lies within a level, in that level's pixels. Damage raises `BadImage`."""

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height."""
        return self.layout[0][0]

    @property
    def dtype(self) -> np.dtype[Any]:
        """The number type of the pixels."""
        return self.layout[1]

    def mask(self, x: int, y: int, width: int, height: int, shrink: float = 1) -> None:
        """There are no cells."""
        return

    def read(self, x: int, y: int, width: int, height: int, shrink: float = 1, only: Only = None) -> Pixels:
        """A rectangle made `shrink` times smaller, with all channels or `only` those at these positions.

        Damage is an error at full resolution, and shows as background in a smaller view.
        """
        pixels, damage = self.salvage(x, y, width, height, shrink, only)
        if damage and shrink == 1:
            raise InputError(
                f"{self.path} is cut off or damaged near x {damage[0][0]:,}, y {damage[0][1]:,}. Copy or export it "
                "again."
            )
        return pixels

    def salvage(
        self, x: int, y: int, width: int, height: int, shrink: float = 1, only: Only = None
    ) -> tuple[Pixels, list[Box]]:
        """As `read`, with the full-resolution boxes that could not be read."""
        level = max(k for k, scale in enumerate(self._scales) if k == 0 or scale <= 1.01 * shrink)
        if level < len(self.layout[0]):
            return self._painted(level, (x, y, width, height), shrink, only)
        self._overview()
        return self._painted(level, (x, y, width, height), shrink, only)[0], _OVERVIEW_DAMAGE.get(self._stamp, [])

    def glance(self, shrink: int) -> tuple[Pixels, list[Box]]:
        """The whole image, as from `salvage`, but only to find the tissue in: a rougher copy may stand in."""
        return self.salvage(0, 0, *self.size, shrink)

    def _painted(
        self, level: int, area: Sequence[float], shrink: float, only: Only, task: str = ""
    ) -> tuple[Pixels, list[Box]]:
        """Long work has a `task`, which names it in the progress. Any cluster then shares it."""
        x, y, width, height = area
        columns, rows = (max(0, math.ceil(round(side / shrink, 6))) for side in (width, height))
        depth, factor = self.layout[2] if only is None else len(only), shrink / self._scales[level]
        pixels, damage = np.full((rows, columns, depth), self._background, self.dtype), []
        across, down = _inside(x, columns, self.size[0], shrink), _inside(y, rows, self.size[1], shrink)
        high = max(1, min(len(down), int(_PIECE_ROWS * min(1, 4 / depth) / factor)))
        wide = max(1, int(_PIECE_VALUES / depth / high / max(1, factor) ** 2))
        pieces = [
            (a, b, min(a + wide, across.stop), min(b + high, down.stop)) for b in down[::high] for a in across[::wide]
        ]
        paint = partial(self._piece, level, (x, y), shrink, only, [])
        if task:
            parts = spread(paint, pieces, threads=True, processes=False, reads=[self.path])
        else:
            parts = mapped(paint, pieces, threaded=len(pieces) > 4)
        with closing(parts):
            done = track(parts, task, len(pieces)) if task else parts
            for (part, damaged), (left, top, right, bottom) in zip(done, pieces, strict=True):
                pixels[top:bottom, left:right] = part
                damage += damaged
        return pixels, damage

    def _piece(
        self, level: int, origin: tuple[float, float], shrink: float, only: Only, so_far: list[Box], piece: Box
    ) -> tuple[Pixels, list[Box]]:
        """A box of the smaller view, with its damage. Once there is much damage `so_far`, it is no longer cornered."""
        left, top, right, bottom = piece
        x, y, columns, rows = origin[0] + left * shrink, origin[1] + top * shrink, right - left, bottom - top
        scale = self._scales[level]
        factor = shrink / scale
        if factor > _LARGEST_STEP:  # one pixel may cover more than fits in memory
            finer, damage = self._painted(level, (x, y, columns * shrink, rows * shrink), shrink / 8, only)
            return resampled(finer, 0, 0, columns, rows, 8), damage
        (x0, x1), (y0, y1) = source_span(x / scale, columns, factor), source_span(y / scale, rows, factor)
        damage = so_far[:_MOST_DAMAGES]
        known = len(damage)
        source = self._padded(level, (x0, y0, x1, y1), only, damage)
        so_far += damage[known:]
        return resampled(source, x / scale - x0, y / scale - y0, columns, rows, factor), damage[known:]

    @cached_property
    def _background(self) -> float:
        if self.channels or self.layout[2] != 3:
            return 0
        return np.iinfo(self.dtype).max if self.dtype.kind in "ui" else 1

    @cached_property
    def _scales(self) -> list[float]:
        """How many times smaller each level is. Past the file's own may come an overview that is made here."""
        levels, _, depth = self.layout
        scales: list[float] = []
        for level in levels:
            full, side = max(zip(self.size, level, strict=True))
            whole = round(full / side)
            scales.append(whole if abs(full / whole - side) < 1.01 else full / side)
        excess = math.prod(levels[-1]) * max(depth, 4) / _OVERVIEW_VALUES
        return [*scales, scales[-1] * 2 ** math.ceil(math.log2(excess) / 2)] if excess > 1 else scales

    def _overview(self) -> Pixels:
        return _OVERVIEWS.get(self._stamp, self._made_overview)

    def _made_overview(self) -> Pixels:
        """Reading every pixel of a large image with no pyramid takes many seconds, so the result stays on disk."""
        scale, key = self._scales[-1], f"{self._stamp} {self._scales[-1]}".encode()
        with Cache("overviews-1") as cache:
            if saved := cache.get(key):
                shape, _, packed = saved.partition(b"\n")
                return np.frombuffer(zlib.decompress(packed), self.dtype).reshape(json.loads(shape))
            smallest, task = len(self.layout[0]) - 1, f"Reading {self.path.name}"
            pixels, damage = self._painted(smallest, (0, 0, *self.size), scale, None, task)
            if damage:
                _OVERVIEW_DAMAGE[self._stamp] = damage
            else:
                cache.put(key, json.dumps(pixels.shape).encode() + b"\n" + zlib.compress(pixels.data, 1))
        return pixels

    def _padded(self, level: int, box: Box, only: Only, damage: list[Box]) -> Pixels:
        """Where the box overhangs its level, the edge is repeated, so that no background bleeds in."""
        overview = self._overview() if level == len(self.layout[0]) else None
        width, height = self.layout[0][level] if overview is None else overview.shape[1::-1]
        left, top = min(max(box[0], 0), width - 1), min(max(box[1], 0), height - 1)
        right, bottom = max(min(box[2], width), left + 1), max(min(box[3], height), top + 1)
        if overview is None:
            pixels = self._intact(level, (left, top, right, bottom), only, damage)
        else:
            pixels = chosen(overview[top:bottom, left:right], only)
        if (left, top, right, bottom) == box:
            return pixels
        pixels = pixels[np.arange(box[1], box[3]).clip(top, bottom - 1) - top]
        return pixels.take(np.arange(box[0], box[2]).clip(left, right - 1) - left, axis=1)

    def _intact(self, level: int, box: Box, only: Only, damage: list[Box]) -> Pixels:
        """What cannot be read is halved until the damage is cornered."""
        try:
            return self._stored(level, box, only)
        except BadImage:
            pass
        blocks = [(box[axis] // _LEAST_DAMAGE, (box[axis + 2] - 1) // _LEAST_DAMAGE) for axis in (0, 1)]
        axis = int(blocks[1][1] - blocks[1][0] > blocks[0][1] - blocks[0][0])
        left, top, right, bottom = box
        if blocks[axis][0] == blocks[axis][1] or len(damage) >= _MOST_DAMAGES:
            left_0, top_0, right_0, bottom_0 = (round(side * self._scales[level]) for side in box)
            damage.append((left_0, top_0, right_0, bottom_0))
            depth = self.layout[2] if only is None else len(only)
            return np.full((bottom - top, right - left, depth), self._background, self.dtype)
        cut = (sum(blocks[axis]) + 1) // 2 * _LEAST_DAMAGE
        halves = [(left, top, right, cut), (left, cut, right, bottom)]
        halves = halves if axis else [(left, top, cut, bottom), (cut, top, right, bottom)]
        return np.concatenate([self._intact(level, half, only, damage) for half in halves], axis=1 - axis)


def chosen(pixels: Pixels, only: Only) -> Pixels:
    """All channels, or only some."""
    return pixels if only is None else pixels[..., list(only)]


def _inside(start: float, steps: int, side: int, shrink: float) -> range:
    """The steps along one axis that fall on the image."""
    return range(max(0, math.floor(-start / shrink)), min(steps, math.ceil(round((side - start) / shrink, 6))))
