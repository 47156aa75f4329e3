"""The one way in for every table."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from fewlabels.core import spill
from fewlabels.core.arrays import chunks
from fewlabels.core.errors import InputError
from fewlabels.tables.delimited import read_delimited
from fewlabels.tables.frames import from_polars, from_python
from fewlabels.tables.table import Table

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
SUFFIXES = {".csv", ".tsv", ".txt", ".parquet", *_WORKBOOKS}
"""How the names of tables end."""

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_IMAGE_MARKS = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")
_FOREIGN = {".json", ".jsonl", ".xml", ".html", ".pdf", ".docx", ".gz", ".zip", ".npy", ".npz", ".fewlabels"}


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def read_table(
    source: Any, *, sheet: str | int | None = None, keep_text: Callable[[str], bool] = lambda name: True
) -> Table:
    """Read a CSV, TSV, Excel, ods or Parquet file, a dataframe, an array or a list of rows.

    Parameters
    ----------
    source : path, dataframe, dict of columns, 2-D array or list of rows
    sheet : str or int, optional
        A workbook's sheet, by name or by its number from 1.
    keep_text : callable
        Whether the column with this name must stay as typed. The others may come as numbers, which is faster.

    Examples
    --------
    >>> read_table({"id": ["007", "A.1"], "size": [3, None]}).values("id").tolist()
    ['007', 'A.1']
    """
    if not is_path(source):
        return from_python(source)
    path = Path(source).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a table: CSV, TSV, xlsx or Parquet.")
    try:
        with path.open("rb") as file:
            mark = file.read(4)
        if mark == b"PAR1" or path.suffix.lower() == ".parquet":
            return _read_parquet(path)
        if path.suffix.lower() in _FOREIGN:
            raise InputError(f"{path} is not a kind of table that can be read. Save it as CSV or xlsx.")
        if mark.startswith(_IMAGE_MARKS):
            raise InputError(f"{path} is an image, not a table. For images, give the folder that holds them.")
        if mark in _WORKBOOK_MARKS or path.suffix.lower() in _WORKBOOKS - {".xls"}:
            from fewlabels.tables.workbook import read_workbook

            return read_workbook(path, sheet)
        return read_delimited(path, keep_text)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error


def _frame_of(file: pl.LazyFrame) -> pl.DataFrame:
    """Features, which are float32 with no gaps, are read a few at a time into a matrix that may lie on disk."""
    kinds, rows = file.collect_schema().dtypes(), file.select(pl.len()).collect().item()
    numeric = [at for at, kind in enumerate(kinds) if kind == pl.Float32]
    if rows * len(numeric) <= spill.LARGE:
        return file.collect()
    matrix, columns = spill.spilled(rows, len(numeric)), {}
    for some in chunks(len(numeric), rows, 2**23):
        for at, kept, column in zip(
            numeric[some], matrix.T[some], file.select(pl.nth(numeric[some])).collect(), strict=True
        ):
            kept[:] = column.to_numpy()
            columns[at] = column if column.has_nulls() else pl.Series(column.name, kept)
        spill.let_go()
    others = [at for at in range(len(kinds)) if at not in columns]
    columns |= zip(others, file.select(pl.nth(others)).collect(), strict=True)
    return pl.DataFrame([columns[at] for at in range(len(kinds))])


def _read_parquet(path: Path) -> Table:
    try:
        with path.open("rb") as file:  # polars would take brackets in a path for a pattern
            metadata = pl.read_parquet_metadata(file)
        frame = _frame_of(pl.scan_parquet(path, glob=False))
        levels = json.loads(metadata.get("pandas", "{}")).get("index_columns", [])
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not a Parquet file. Write it again.") from error
    index = levels[0] if len(levels) == 1 and levels[0] in frame.columns else None
    return from_polars(frame, str(path), from_file=True, metadata=metadata, index=index)
