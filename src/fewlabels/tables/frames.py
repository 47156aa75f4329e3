"""Tables from dataframes, arrays and lists, and dataframes for callers."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from fewlabels.core.arrays import Ints, Values, as_values, factorize
from fewlabels.core.errors import InputError
from fewlabels.tables.headers import distinct_names, position_names
from fewlabels.tables.table import Table, trimmed

Coded = tuple[Ints, Values]
"""Codes, and the Python objects that they stand for."""

_NUMBERS = (pl.Float64, pl.Float32, pl.Int64)


def from_python(data: Any) -> Table:
    """A table from a dataframe, a dict of columns, a 2-D array or a list of rows. Nothing is changed."""
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        data = {key: [row.get(key) for row in data] for key in dict.fromkeys(k for row in data for k in row)}
    if nw.dependencies.is_pandas_series(data):
        data = data.to_frame()
    if nw.dependencies.is_pandas_dataframe(data):
        return _from_pandas(data)
    if isinstance(data, Mapping):
        if any(isinstance(column, str) or not np.iterable(column) for column in data.values()):
            raise InputError("A dict must hold columns, as in {'id': ['a', 'b'], 'label': ['x', 'y']}.")
        columns = [as_values(column) for column in data.values()]
        if len({len(column) for column in columns}) > 1:
            raise InputError("The columns differ in length. Give each a value for every row.")
        return _table(list(map(str, data)), list(map(_from_numpy, columns)), "the table")
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, nw.DataFrame):
        return from_polars(frame.to_polars(), "the dataframe")
    matrix = _matrix(data)
    names = position_names(matrix.shape[1])
    return _table(names, list(map(_from_numpy, matrix.T)), "the array", height=len(matrix), named=False)


def as_row(data: Any, columns: Collection[str]) -> Any:
    """A pandas series that is indexed by some of these names is a row, and not a column."""
    if nw.dependencies.is_pandas_series(data) and data.index.isin(columns).any():
        return data.to_frame().T.infer_objects()
    return data


def from_polars(frame: pl.DataFrame, source: str, **fields: Any) -> Table:
    return _table(frame.columns, list(frame), source, **fields)


def table_like(caller_object: Any, columns: Mapping[str, Any]) -> Any:
    """The columns as a pandas dataframe for a caller who gave pandas, and otherwise as a polars one.

    >>> table_like(None, {"id": ["a", "b"], "confidence": [0.5, 1.0]}).shape
    (2, 2)
    """
    if nw.dependencies.is_pandas_dataframe(caller_object) or nw.dependencies.is_pandas_series(caller_object):
        frame = nw.dependencies.get_pandas().DataFrame({k: as_values(v) for k, v in columns.items()})
        return frame.infer_objects()
    return to_polars(columns)


def to_polars(columns: Mapping[str, Any]) -> pl.DataFrame:
    """Columns of any kind as a frame. A column of mixed types becomes text, and NaN becomes null."""
    return pl.DataFrame({name: _column(values) for name, values in columns.items()})


def _column(given: Any) -> pl.Series:
    if isinstance(given, pl.Series):
        return given
    values = as_values(given)
    if values.dtype == object and set(map(type, cells := values.tolist())) == {str}:
        return pl.Series(cells, dtype=pl.String)
    return _series(_from_numpy(values))


def _table(header: list[str], parts: list[pl.Series | Coded], source: str, height: int = 0, **fields: Any) -> Table:
    named = dict(zip(distinct_names(header), parts, strict=True))
    # Coded columns are trimmed before they are spelt out, which spares a copy of every cell.
    columns, untrimmed = [], []
    for name, part in named.items():
        column = _series(part, trim=True)
        column = column if column.name == name else column.alias(name)
        if isinstance(column.dtype, _NUMBERS):
            columns.append(column)
            continue
        columns += (flat := list(_flat(column)))
        untrimmed += [] if isinstance(part, tuple) else [each for each in flat if each.dtype == pl.String]
    frame = pl.DataFrame(columns)
    if untrimmed:
        frame = frame.with_columns(trimmed(untrimmed))
    objects = {name: part for name, part in named.items() if isinstance(part, tuple)}
    from_file = fields.pop("from_file", False)
    rows = np.arange(max(height, frame.height), dtype=np.int32) + from_file
    return Table(frame, rows, source, from_file, objects=objects, **fields)


def _flat(column: pl.Series) -> Iterator[pl.Series]:
    """A column in the few types that later steps know. An embedding becomes a column for each number."""
    dtype = column.dtype
    if dtype == pl.List or dtype == pl.Array:
        lists = column.arr.to_list() if dtype == pl.Array else column
        lengths = [dtype.size] if isinstance(dtype, pl.Array) else lists.list.len().drop_nulls().unique()
        if len(lengths) == 1:
            for j in range(lengths[0]):
                yield from _flat(lists.list.get(j).alias(f"{column.name}_{j}"))
            return
    if dtype == pl.Float16:
        yield column.cast(pl.Float32)
    elif dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        yield pl.Series(column.name, [None if v is None else str(v)[:200] for v in column.to_list()], pl.String)
    elif dtype in (pl.Categorical, pl.Enum, pl.Null, pl.Decimal, pl.Time):
        yield column.cast(pl.String)
    elif dtype == pl.Duration:
        yield column.dt.total_milliseconds() / 86_400_000
    else:
        yield column


def _from_pandas(frame: Any) -> Table:
    index = frame.index
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    columns = [column for _, column in frame.items()]
    default = index.dtype.kind == "i" and index.equals(nw.dependencies.get_pandas().RangeIndex(len(index)))
    levels = [] if default and index.name is None else range(index.nlevels)
    header = [
        str(index.names[j] or (f"level_{j}" if j or "index" in names else "index"))
        for j in levels
        if index.names[j] not in names
    ]
    columns = [index.get_level_values(j) for j in levels if index.names[j] not in names] + columns
    parts = list(map(_from_pandas_column, columns))
    index_name = distinct_names(header)[0] if len(header) == 1 else None
    return _table(header + names, parts, "the dataframe", height=len(frame), index=index_name)


def _from_pandas_column(column: Any) -> pl.Series | Coded:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return _from_numpy(column.to_numpy())
    if column.dtype.kind == "f":
        return _from_numpy(column.to_numpy(float, na_value=np.nan))
    try:
        # Left to itself, pandas sizes its hash table for a column in which no cell repeats.
        cells = column.to_numpy() if column.dtype == object else column
        codes, distinct = nw.dependencies.get_pandas().factorize(cells, size_hint=1024)
    except TypeError:
        return _from_numpy(column.to_numpy())
    codes[codes < 0] = len(distinct)  # a gap
    return codes.astype(np.uint32), np.fromiter([*distinct.tolist(), None], object)


def _from_numpy(values: Values) -> pl.Series | Coded:
    if values.dtype.kind in "biu":
        return pl.Series(values)
    if values.dtype.kind == "f":
        return pl.Series(values if values.itemsize in (4, 8) else values.astype(float), nan_to_null=True)
    if values.dtype.kind in "Mm":
        return pl.Series(values.astype(f"{values.dtype.kind}8[us]"))
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported. Give the real and imaginary parts a column each.")
    try:
        codes, distinct = factorize(values)
    except TypeError:  # cells that hold lists
        return pl.Series([v.tolist() if isinstance(v, np.ndarray) else v for v in values], strict=False)
    return codes, as_values(None if _is_gap(value) else value for value in distinct)


def _is_gap(value: object) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _series(part: pl.Series | Coded, trim: bool = False) -> pl.Series:
    if isinstance(part, pl.Series):
        return part
    codes, distinct = part
    values = distinct.tolist()
    types = set(map(type, values)) - {type(None)}
    if types == {bool} or (types == {int} and all(abs(v or 0) < 2**63 for v in values)):
        return pl.Series(values).gather(codes)
    if float in types and types <= {int, float}:
        return pl.Series(values, dtype=pl.Float64, strict=False).gather(codes)
    texts = values if types == {str} else [None if v is None else str(v) for v in values]
    column = pl.Series(texts, dtype=pl.String)
    return (trimmed([column]).to_series() if trim else column).gather(codes)


def _matrix(data: Any) -> Values:
    if hasattr(data, "toarray"):
        data = data.toarray()
    if np.ma.isMaskedArray(data):
        data = np.ma.filled(data.astype(object), np.nan)
    matrix = np.array(data, object) if isinstance(data, list | tuple) else np.asarray(data)
    if matrix.ndim == 2:
        return matrix
    if matrix.ndim == 1 and len(matrix) and isinstance(matrix[0], list | tuple | np.ndarray):
        odd = next((i for i, row in enumerate(matrix) if np.size(row) != np.size(matrix[0])), None)
        if odd is None:
            return np.stack(matrix.tolist())
        raise InputError(f"Row {odd} differs in length from row 0. Put None where a value is missing.")
    what = f"an array of shape {matrix.shape}" if matrix.ndim else f"a {type(data).__name__}"
    raise InputError(
        f"Expected a path, a dataframe or a 2-D array, not {what}. Reshape your data to a row for each "
        "entry, as in X.reshape(len(X), -1)."
    )
