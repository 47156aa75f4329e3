"""Reading Parquet files."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from fewlabels.core import spill
from fewlabels.core.arrays import Bools, chunks
from fewlabels.core.errors import InputError
from fewlabels.tables.blocks import Blocks, block_rows
from fewlabels.tables.frames import from_polars
from fewlabels.tables.headers import distinct_names
from fewlabels.tables.table import Table

_GROUP_ROWS = 2**20
"""The rows that pandas puts in a group. Each column of a group is fetched whole, however few of its rows are wanted."""

_FETCHED, _BLOCKS_AHEAD = 2**23, 32


def open_parquet(path: Path, on_disk: bool) -> Blocks:
    """The table in a file. Many float32, which are features, are kept on disk, and with `on_disk` any many floats."""
    with _sound(path):
        with path.open("rb") as opened:  # polars would take brackets in a path for a pattern
            metadata = pl.read_parquet_metadata(opened)
        file = _with_arrays(pl.scan_parquet(path, glob=False))
        schema, height = file.collect_schema(), file.select(pl.len()).collect().item()
        levels = json.loads(metadata.get("pandas", "{}")).get("index_columns", [])
    index = levels[0] if len(levels) == 1 and levels[0] in schema.names() else None
    places = {name: at for at, name in enumerate(distinct_names(schema.names()))}
    kinds, widths = schema.dtypes(), np.array([getattr(kind, "size", 1) for kind in schema.dtypes()], int)
    floats = np.array([kind.is_float() and (on_disk or kind == pl.Float32) for kind in kinds], bool)
    step = block_rows(int(widths.sum()))
    # A wide table has short blocks, so several are read together, as far as their cells can be kept on disk.
    ahead = min(_BLOCKS_AHEAD * step, block_rows(int(widths[~floats].sum())))
    held, window = range(0), pl.DataFrame()

    def columns(start: int, stop: int, some: list[int]) -> pl.DataFrame:
        part, fetched = file.slice(start, stop - start), chunks(len(some), min(height, _GROUP_ROWS), _FETCHED)
        found = (column for at in fetched for column in part.select(pl.nth(some[at])).collect(engine="in-memory"))
        with _sound(path):
            return pl.DataFrame(list(_spilled(found, stop - start, [kinds[at] for at in some], floats[some])))

    def read(start: int, stop: int, wanted: Sequence[str] | None) -> Table:
        nonlocal held, window
        if wanted and places.keys() >= set(wanted):  # the numbers of an embedding have no columns of their own
            frame = columns(start, stop, [places[name] for name in wanted])
            frame.columns = list(wanted)
        else:
            if start not in held or stop > held.stop:
                held, window = range(start, min(height, max(stop, start + ahead))), pl.DataFrame()
                window = columns(held.start, held.stop, list(range(len(kinds))))
            spill.let_go()
            frame = window.slice(start - held.start, stop - start)
        table = from_polars(frame, str(path), from_file=True, metadata=metadata, index=index)
        return replace(table, rows=table.rows + np.int64(start)) if start else table

    return Blocks(read, height, step)


def _spilled(columns: Iterator[pl.Series], rows: int, kinds: list[pl.DataType], floats: Bools) -> Iterator[pl.Series]:
    """The columns as they come. If the `floats` among them are many, each is moved to a matrix on disk."""
    words = np.array([1 + (kind == pl.Float64) for kind in kinds], int) * floats
    if rows * floats.sum() <= spill.LARGE:
        yield from (column.rechunk() for column in columns)  # or numpy would get a copy each time
        return
    matrix = spill.spilled(rows, int(words.sum())).T
    for column, stop, n in zip(columns, words.cumsum(), words, strict=True):
        if n:
            kept = matrix[stop - n : stop].reshape(-1).view(f"f{4 * n}")
            kept[:] = column.to_numpy()
            column = pl.Series(column.name, kept, nan_to_null=column.has_nulls())
            spill.let_go()
        yield column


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
