"""Writing a table, whole or not at all."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from fewlabels.core.arrays import chunks
from fewlabels.core.errors import InputError
from fewlabels.core.outputs import whole_file
from fewlabels.core.spill import let_go
from fewlabels.tables.formulas import disarmed
from fewlabels.tables.frames import to_polars
from fewlabels.tables.spool import Spool

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
_GROUP_CELLS = 2**21


def check_table_path(path: str | os.PathLike[str], rows: int = 0) -> None:
    """Refuse a name under which no table, of so many rows, can be written. Call it before long work.

    >>> check_table_path("predictions.csv")
    """
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file for the output.")
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot write a table as {path}. End the name with .csv, .tsv, .xlsx or .parquet.")
    if rows and Path(path).suffix.lower() == ".xlsx":
        from fewlabels.tables.spreadsheet import check_size

        check_size(Path(path), rows, 0)


def write_table(
    path: str | os.PathLike[str], columns: Mapping[str, Any], *, metadata: dict[str, str] | None = None
) -> None:
    """Write columns in the format that the name ends with. No text will run as a formula.

    Parameters
    ----------
    path : path ending in .csv, .tsv, .xlsx or .parquet
    columns : dict of array-like
    metadata : dict, optional
        Kept only in Parquet.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "labels.csv"
    >>> write_table(path, {"id": ["007", "=A1"], "label": ["+", "-1"]})
    >>> path.read_text().split()
    ['id,label', '007,+', "'=A1,-1"]
    """
    write_frames(path, [to_polars(columns)], metadata)


def write_frames(
    path: str | os.PathLike[str], parts: Spool | list[pl.DataFrame], metadata: dict[str, str] | None = None
) -> None:
    """Write one or more frames as one table. Only a workbook needs them in memory together."""
    check_table_path(path, parts.height if isinstance(parts, Spool) else 0)
    suffix = Path(path).suffix.lower()
    empty = pl.concat([part.clear() for part in parts], how="diagonal_relaxed")

    def frames() -> Iterator[pl.DataFrame]:
        for part in parts:
            yield part if part.schema == empty.schema else pl.concat([empty, part], how="diagonal_relaxed")

    with whole_file(path) as draft:
        if suffix == ".xlsx":
            from fewlabels.tables.spreadsheet import spreadsheet

            with spreadsheet(draft, pl.concat(frames())):
                return
        try:
            if suffix == ".parquet":
                _write_parquet(draft, frames(), empty.schema, metadata)
            else:
                _write_text(draft, frames, empty.columns, "," if suffix == ".csv" else "\t")
        except pl.exceptions.ComputeError as error:  # how polars reports a full disk
            raise OSError(str(error)) from error


def _write_parquet(
    path: Path, frames: Iterable[pl.DataFrame], schema: pl.Schema, metadata: dict[str, str] | None
) -> None:
    """A group of rows at a time, since the columns may lie on disk and polars would hold them all."""

    def groups(*_: object) -> Iterator[pl.DataFrame]:
        for frame in frames:
            for rows in chunks(frame.height, frame.width, _GROUP_CELLS):
                let_go()
                yield frame[rows]

    rows = max(1, _GROUP_CELLS // max(1, len(schema)))
    register_io_source(groups, schema=schema).sink_parquet(path, metadata=metadata, row_group_size=rows)


def _write_text(path: Path, frames: Callable[[], Iterable[pl.DataFrame]], names: list[str], separator: str) -> None:
    def cells(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """The columns go by number, since polars takes a name such as ^a$ for a pattern."""
        return (pl.DataFrame([column.alias(str(j)) for j, column in enumerate(frame)]) for frame in frames)

    header, bom, quote = pl.DataFrame({"": names}), False, False
    for text in (text for frame in cells(chain([header], frames())) for text in frame.select(pl.col(pl.String))):
        # Excel takes UTF-8 for UTF-8 only after a byte-order mark, which plain ASCII is better without.
        bom = bom or (text.str.len_bytes() != text.str.len_chars()).any()
        # LibreOffice splits at all of these unless they are quoted, which would bare a formula after one.
        quote = quote or text.str.contains(r"[;\t,]\s*[=+\-@]").any()
    style: dict[str, Any] = {"separator": separator, "quote_style": "non_numeric" if quote else None}
    with path.open("wb") as file:
        first = pl.DataFrame([disarmed(header).to_series().to_list()], orient="row")
        first.write_csv(file, include_header=False, include_bom=bom, **style)
        for frame in cells(frames()):
            disarmed(frame).write_csv(file, include_header=False, **style)
