"""Rows that are put aside on disk, to be read again by range and by column."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from tempfile import TemporaryFile
from typing import IO
from weakref import finalize

import numpy as np
import polars as pl

from fewlabels.core.arrays import Ints
from fewlabels.core.cache import cache_folder
from fewlabels.core.errors import InputError


class Spool:
    """Frames in turn. The first stays in memory. The others lie in a file with no name, if they are to be `on_disk`.

    >>> spool = Spool()
    >>> spool.append(pl.DataFrame({"a": [1, 2], "b": [3, 4]})), spool.append(pl.DataFrame({"a": [5], "b": [6]}))
    (0, 1)
    >>> spool.rows(1, 3, ["b"]).rows()
    [(4,), (6,)]
    """

    def __init__(self, on_disk: bool = True) -> None:
        self._on_disk, self._edges = on_disk, [0]
        self._frames: list[pl.DataFrame | tuple[dict[str, int], Ints]] = []
        self._places: dict[str, int] = {}

    @property
    def height(self) -> int:
        """How many rows there are in all."""
        return self._edges[-1]

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return map(self.frame, range(len(self._frames)))

    def append(self, frame: pl.DataFrame) -> int:
        """Put a frame aside, and return its position."""
        self._frames.append(self._written(frame) if self._on_disk and self._frames else frame)
        self._edges.append(self.height + frame.height)
        return len(self._frames) - 1

    def frame(self, position: int, names: Sequence[str] | None = None) -> pl.DataFrame:
        """One frame, or some of its columns."""
        kept = self._frames[position]
        if isinstance(kept, pl.DataFrame):
            return kept if names is None else pl.DataFrame([kept.get_column(name) for name in names])
        places, offsets = kept
        wanted = places.values() if names is None else map(places.__getitem__, names)
        return pl.DataFrame([self._column(offsets[at], offsets[at + 1]) for at in wanted])

    def rows(self, start: int, stop: int, names: Sequence[str] | None = None) -> pl.DataFrame:
        """A range of rows, from frames that have the same columns."""
        first = min(bisect_right(self._edges, start), len(self._frames)) - 1
        frames = [self.frame(at, names) for at in range(first, max(first + 1, bisect_left(self._edges, stop)))]
        frame = pl.concat(frames)
        return frame if stop - start == frame.height else frame.slice(start - self._edges[first], stop - start)

    @cached_property
    def _file(self) -> IO[bytes]:
        """It is in the cache's folder if it may be, since the system's temporary folder may itself be in memory."""
        with suppress(OSError):
            cache_folder().mkdir(parents=True, exist_ok=True)
            return self._owned(TemporaryFile(dir=cache_folder()))
        return self._owned(TemporaryFile())

    def _owned(self, file: IO[bytes]) -> IO[bytes]:
        finalize(self, getattr(file, "raw", file).close)  # not the buffer, which would write to a full disk again
        return file

    def _written(self, frame: pl.DataFrame) -> tuple[dict[str, int], Ints]:
        if frame.columns != list(self._places):
            self._places = {name: at for at, name in enumerate(frame.columns)}
        try:
            offsets = [self._file.seek(0, 2)]
            offsets += [self._file.write(column.to_frame().write_ipc_stream(None).getbuffer()) for column in frame]
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot put a large table's rows aside in {cache_folder()}: {error.strerror}. Make room there, or "
                "set FEWLABELS_CACHE to a folder on another disk."
            ) from error
        return self._places, np.cumsum(offsets)

    def _column(self, start: int, stop: int) -> pl.Series:
        self._file.seek(start)
        return pl.read_ipc_stream(self._file.read(stop - start)).to_series()
