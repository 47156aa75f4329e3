"""A table as it was read, whatever it came from."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from fewlabels.core.arrays import Floats, Ints, Values
from fewlabels.core.errors import InputError, listing
from fewlabels.tables.headers import COPY, name_key, synonym_key

if TYPE_CHECKING:
    from fewlabels.tables.blocks import Blocks


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns, with what a message needs to point at a cell.

    Attributes
    ----------
    frame : polars.DataFrame
        Text has no outer spaces, and an empty cell is null.
    rows : array of int
        Each row's number: as a spreadsheet shows it for a file, and from 0 for a Python object.
    source : str
        What messages call the table.
    from_file, named : bool
        Whether it came from a file, and whether its columns had names.
    separator : str
        That of a text file, which hints at its decimal mark.
    index : str, optional
        The column that was a dataframe's index.
    objects : dict
        For a column of Python objects: codes, and the objects that they stand for.
    metadata : dict
        That of a Parquet file.
    within : Blocks, optional
        The larger table of which this is a block, from the position `start` on. See `blocks.whole_of`.
    """

    frame: pl.DataFrame
    rows: Ints
    source: str
    from_file: bool = True
    named: bool = True
    separator: str = ""
    index: str | None = None
    objects: dict[str, tuple[Ints, Values]] = field(default_factory=dict)
    metadata: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    within: "Blocks | None" = None
    start: int = 0

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def columns(self) -> dict[str, pl.Series]:
        """The columns by name, in order."""
        return self.frame.to_dict()

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.columns:
            names.setdefault(name_key(name.split(COPY)[0]), []).append(name)
        return names

    @cached_property
    def parsed(self) -> dict[str, Floats]:
        """Where a block keeps the numbers that were made of its text, since they are wanted more than once."""
        return {}

    def spelt_like(self, name: str) -> list[str]:
        """The columns with this name, whatever the letter case and spaces."""
        return self._by_key.get(name_key(name), [])

    @cached_property
    def by_synonym(self) -> dict[str, list[str]]:
        """The columns under each `synonym_key`."""
        names: dict[str, list[str]] = {}
        for key, columns in self._by_key.items():
            names.setdefault(synonym_key(key), []).extend(columns)
        return names

    def part(self, names: Iterable[str], positions: Ints) -> "Table":
        """Some columns and rows."""
        frame = pl.DataFrame([self.columns[name].gather(positions) for name in names])
        return replace(self, frame=frame, rows=self.rows[positions], objects={})

    def find(self, name: str) -> str | None:
        """The column with this name, in the exact spelling if there is a choice."""
        return name if name in self.columns else next(iter(self.spelt_like(name)), None)

    def require(self, name: object, option: str) -> str:
        """The column that an option names."""
        found = self.find(str(name))
        if found is None:
            near = get_close_matches(str(name), list(self.columns), n=1)
            hint = f"The nearest is {listing(near)}" if near else f"It has {listing(self.columns)}"
            raise InputError(f"{self.source} has no column {listing([name])}. {hint}. Correct {option}.")
        return found

    def where(self, position: int) -> str:
        """Where a row stands, to begin a message."""
        return f"{self.source}, row {self.rows[position]}"

    def text(self, name: str) -> pl.Series:
        """A column as text. A whole number has no decimal point."""
        return as_text(self.columns[name])

    def values(self, name: str) -> Values:
        """Ids or labels: as text from a file, and in the caller's type from Python. A gap is None."""
        if name in self.objects:
            codes, distinct = self.objects[name]
            return distinct[codes]
        column = self.text(name) if self.from_file else self.columns[name]
        if column.dtype == pl.String and column.head(5000).is_duplicated().any():
            # Equal cells share one Python string.
            texts, places = coded(column)
            return np.array([*texts.to_list(), None], object)[places.cast(pl.Int32).fill_null(-1).to_numpy()]
        if (column.dtype.is_numeric() or column.dtype == pl.Boolean) and not column.has_nulls():
            return column.to_numpy(writable=True)
        return np.fromiter(column.to_list(), object, len(column))

    def row_numbers(self) -> Values:
        """The ids of a table that has none: 0, 1, 2 and so on."""
        numbers = pl.int_range(self.start, self.start + len(self), eager=True)
        return (numbers.cast(pl.String) if self.from_file else numbers).to_numpy(writable=True)


def as_text(column: pl.Series) -> pl.Series:
    """A column as a person would type it."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype == pl.Datetime:
        return column.dt.to_string("%Y-%m-%d %H:%M:%S").str.strip_suffix(" 00:00:00")
    return column.cast(pl.String)


def coded(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct values in order of appearance, and each cell's place among them.

    Work on text is done once for each value, and then spread with `gather`.

    >>> [part.to_list() for part in coded(pl.Series(["b", None, "a", "b"]))]
    [['b', 'a'], [0, None, 1, 0]]
    """
    distinct = text.drop_nulls().unique(maintain_order=True)
    return distinct, text.cast(pl.Enum(distinct)).to_physical()


def trimmed(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """A frame whose text has no outer spaces, and is null where empty."""
    text = pl.col(pl.String).str.strip_chars()
    return pl.DataFrame(list(columns)).with_columns(pl.when(text != "").then(text))
