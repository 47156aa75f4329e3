"""A table that is read a block of rows at a time, and what can be asked of all its rows in little memory.

Whatever is decided from a whole column, such as its decimal mark or its role, must be asked of `whole_of(table)`.
A block is then read just as it would be in one piece with the others.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import polars as pl

from fewlabels.core.arrays import Ints
from fewlabels.tables.spool import Spool
from fewlabels.tables.table import Table

T = TypeVar("T")

_CELLS, _FEWEST_ROWS, _MOST_ROWS = 2**22, 1000, 2**16
_COMPARED = 2**20
"""So many cells are compared with each other at a time."""


def block_rows(width: int) -> int:
    """How many rows of this many columns make a block."""
    return min(max(_CELLS // max(width, 1), _FEWEST_ROWS), _MOST_ROWS)


@dataclass(frozen=True, eq=False)
class Blocks:
    """A table of any length.

    Attributes
    ----------
    read : callable
        From a start, a stop and the names of columns, or None for all, to a table that has at least those.
    height : int
    step : int
        The rows in a block.

    Examples
    --------
    >>> from fewlabels.tables import read_table
    >>> blocks = replace(whole_of(read_table({"slide": ["a", "a", "a", "b", "c"]})), step=2)
    >>> blocks.n_distinct("slide"), blocks.edges(), blocks.edges(together=["slide"])
    (3, [0, 2, 4, 5], [0, 3, 4, 5])
    """

    read: Callable[[int, int, Sequence[str] | None], Table]
    height: int
    step: int
    _settled: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return self.height

    def take(self, start: int = 0, stop: int | None = None, names: Sequence[str] | None = None) -> Table:
        """A range of rows, by default all."""
        stop = self.height if stop is None else min(stop, self.height)
        table = self.read(start, stop, names)
        return table if stop - start == self.height else replace(table, within=self, start=start)

    def pieces(self, *names: str) -> Iterator[Table]:
        """Every block, with at least these columns."""
        return (self.take(start, stop, names) for start, stop in pairwise(self.edges()))

    def texts(self, name: str) -> Iterator[pl.Series]:
        """A column's filled cells as text, a block at a time."""
        return (piece.text(name).drop_nulls() for piece in self.pieces(name))

    def settled(self, key: Hashable, decide: Callable[[], T]) -> T:
        """Something that holds for all blocks, and so is decided once."""
        if key not in self._settled:
            self._settled[key] = decide()
        return self._settled[key]

    def first(self, name: str, n: int) -> pl.Series:
        """A column's first filled cells, as text."""
        found = pl.Series(dtype=pl.String)
        for cells in self.texts(name):
            if len(found := found.append(cells.head(n - len(found)))) == n:
                break
        return found

    def count(self, name: str) -> int:
        """How many of a column's cells are filled."""
        return sum(map(len, self.texts(name)))

    def n_distinct(self, name: str, beside: str | None = None) -> int:
        """How many different filled cells a column has, or how many pairs they make with those `beside` them."""
        return self.settled(
            ("distinct", name, beside), lambda: sum(part["cell"].n_unique() for part in self._parts(name, beside))
        )

    def repeats(self, name: str, most: int) -> tuple[int, pl.DataFrame]:
        """How many of a column's values come again, and the `cell` and `row` of the first few to do so."""
        n, first = 0, pl.DataFrame(schema={"cell": pl.String, "row": pl.Int64})
        for part in self._parts(name):
            if not np.diff(np.sort(part["cell"].hash().to_numpy())).all():  # several times quicker than a set
                again = _second_of_each(part).cast({"cell": pl.String})
                n, first = n + again.height, pl.concat([first, again]).sort("row").head(most)
        return n, first

    def edges(self, together: Sequence[str] = ()) -> list[int]:
        """Where each block starts, and the last one stops. Rows that agree in a column of `together` share a block."""
        cuts = np.arange(self.step, self.height, self.step)
        if len(cuts) and together and len(spans := np.vstack([self._spans(name) for name in together])):
            starts, stops = spans[np.argsort(spans[:, 0])].T
            reach = np.maximum.accumulate(stops)
            ends = reach[np.r_[starts[1:] >= reach[:-1], True]]
            before = np.searchsorted(starts, cuts) - 1
            inside = (before >= 0) & (reach[before] > cuts)
            cuts[inside] = ends[np.searchsorted(ends, cuts[inside])]
        return [0, *np.unique(cuts[cuts < self.height]).tolist(), self.height]

    def _spans(self, name: str) -> Ints:
        """For each value of a column, the start and the stop of the rows that it reaches over."""

        def merged(rows: pl.DataFrame) -> pl.DataFrame:
            return rows.drop_nulls().group_by("cell").agg(pl.min("start"), pl.max("stop"))

        found = []
        for piece in self.pieces(name):
            at, cells = piece.start + np.arange(len(piece)), piece.text(name).str.normalize("NFC")
            found.append(merged(pl.DataFrame({"cell": cells, "start": at, "stop": at + 1})))
        return merged(pl.concat(found)).drop("cell").to_numpy()

    def _parts(self, name: str, beside: str | None = None) -> Iterator[pl.DataFrame]:
        """The `cell` and `row` of filled cells, in parts that have no value in common. A third copy may be left out."""

        def cells(piece: Table) -> pl.DataFrame:
            text = piece.columns[name]
            if beside is not None:
                text = piece.text(name) + "\0" + piece.text(beside).fill_null("")
            elif not text.dtype.is_integer():
                text = piece.text(name)
            return pl.DataFrame({"cell": text, "row": piece.rows.astype(np.int64)}).drop_nulls()

        frames = map(cells, self.pieces(*filter(None, (name, beside))))
        if self.height <= max(self.step, _COMPARED):
            yield pl.concat(frames)
            return
        spool, places = Spool(), [list[int]() for _ in range(0, self.height, _COMPARED)]
        for frame in frames:
            frame = pl.concat([frame.filter(pl.col("cell").is_first_distinct()), _second_of_each(frame)])
            parted = frame.with_columns(part=pl.col("cell").hash() % len(places))
            for (part,), rows in parted.partition_by("part", include_key=False, as_dict=True).items():
                places[part].append(spool.append(rows))
        yield from (pl.concat(map(spool.frame, held)) for held in places if held)


def _second_of_each(cells: pl.DataFrame) -> pl.DataFrame:
    first = pl.col("cell").is_first_distinct()
    return cells.filter(~first).filter(first)


def whole_of(table: Table) -> Blocks:
    """The table of which this is a block. One that was read whole is its own only block."""

    def read(start: int, stop: int, names: Sequence[str] | None) -> Table:
        if stop - start == len(table):
            return table
        return replace(table, frame=table.frame[start:stop], rows=table.rows[start:stop], objects={})

    return Blocks(read, len(table), max(len(table), 1)) if table.within is None else table.within
