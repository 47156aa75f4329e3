"""The one way in for every table."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabels.core import spill
from fewlabels.core.arrays import chunks
from fewlabels.core.errors import InputError
from fewlabels.tables.blocks import Blocks, block_rows, whole_of
from fewlabels.tables.delimited import open_delimited
from fewlabels.tables.frames import from_polars, from_python
from fewlabels.tables.headers import distinct_names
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
        return source if isinstance(source, Table) else from_python(source)
    return open_table(source, sheet, keep_text, on_disk=False).take()


def open_table(
    source: str | os.PathLike[str], sheet: str | int | None, keep_text: Callable[[str], bool], on_disk: bool = True
) -> Blocks:
    """A file's table, to be read a block at a time. Of a text file, the cells are kept `on_disk` or in memory."""
    path = Path(source).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a table: CSV, TSV, xlsx or Parquet.")
    try:
        with path.open("rb") as file:
            mark = file.read(4)
        if mark == b"PAR1" or path.suffix.lower() == ".parquet":
            return _open_parquet(path)
        if path.suffix.lower() in _FOREIGN:
            raise InputError(f"{path} is not a kind of table that can be read. Save it as CSV or xlsx.")
        if mark.startswith(_IMAGE_MARKS):
            raise InputError(f"{path} is an image, not a table. For images, give the folder that holds them.")
        if mark in _WORKBOOK_MARKS or path.suffix.lower() in _WORKBOOKS - {".xls"}:
            from fewlabels.tables.workbook import read_workbook

            return whole_of(read_workbook(path, sheet))
        return open_delimited(path, keep_text, on_disk)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error


def _frame_of(file: pl.LazyFrame, rows: int) -> pl.DataFrame:
    """Features, which are float32 with no gaps, are read a few at a time into a matrix that may lie on disk."""
    kinds = file.collect_schema().dtypes()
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


def _open_parquet(path: Path) -> Blocks:
    with _sound(path):
        with path.open("rb") as opened:  # polars would take brackets in a path for a pattern
            metadata = pl.read_parquet_metadata(opened)
        file = _with_arrays(pl.scan_parquet(path, glob=False))
        schema, height = file.collect_schema(), file.select(pl.len()).collect().item()
        levels = json.loads(metadata.get("pandas", "{}")).get("index_columns", [])
    index = levels[0] if len(levels) == 1 and levels[0] in schema.names() else None
    places = {name: at for at, name in enumerate(distinct_names(schema.names()))}

    def read(start: int, stop: int, wanted: Sequence[str] | None) -> Table:
        part, names = file.slice(start, stop - start), list(places)
        if wanted and places.keys() >= set(wanted):  # the numbers of an embedding have no columns of their own
            part, names = part.select(pl.nth([places[name] for name in wanted])), list(wanted)
        with _sound(path):
            frame = _frame_of(part, stop - start)
        frame.columns = names
        table = from_polars(frame, str(path), from_file=True, metadata=metadata, index=index)
        return replace(table, rows=table.rows + np.int64(start)) if start else table

    return Blocks(read, height, block_rows(sum(getattr(kind, "size", 1) for kind in schema.dtypes())))


def _with_arrays(file: pl.LazyFrame) -> pl.LazyFrame:
    """Lists that are all of one length are an embedding."""
    for at, kind in enumerate(file.collect_schema().dtypes()):
        if isinstance(kind, pl.List):
            lengths = file.select(pl.nth(at).list.len().drop_nulls().unique()).collect(engine="streaming").to_series()
            if len(lengths) == 1 and lengths[0]:
                file = file.with_columns(pl.nth(at).list.to_array(lengths[0]))
    return file


@contextmanager
def _sound(path: Path) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError, OSError) as error:
        raise InputError(f"{path} is damaged, or is not a Parquet file. Write it again.") from error
