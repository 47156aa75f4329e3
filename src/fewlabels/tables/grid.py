"""From the cells below a header to a table: what CSV files and workbooks share."""

import numpy as np
import polars as pl

from fewlabels.core.arrays import Bools, Ints
from fewlabels.core.errors import InputError, listing
from fewlabels.tables.headers import UNNAMED, Header, distinct_names, is_number
from fewlabels.tables.numbers import GAPS
from fewlabels.tables.table import Table, trimmed

_TOTALS = {"total", "totals", "grand total"}
_AVERAGES = {"sum", "mean", "average"}


def table_below(header: Header, body: pl.DataFrame, source: str) -> Table:
    """Name the columns, and drop empty rows and columns, repeated headers and a footer."""
    first_row = header.skip + 1
    names = distinct_names([*header.cells, *[""] * (body.width - len(header.cells))])
    frame = trimmed(column.alias(name) for column, name in zip(body, names, strict=False))
    frame = _without_empty_columns(frame)
    blank = np.zeros(frame.height, bool)
    if frame.width and all(column.has_nulls() for column in frame):
        blank[:] = np.logical_and.reduce([column.is_null().to_numpy() for column in frame])
    keep = ~blank
    if frame.width == 1 and keep.any():
        keep[: np.flatnonzero(keep)[-1]] = True  # here an empty row is a gap, and later rows keep their number
    elif frame.width and all(dtype == pl.String for dtype in frame.dtypes):
        named = [c for c in frame if not c.name.startswith(UNNAMED)][:5]
        if named:
            keep &= ~np.logical_and.reduce([c.eq_missing(c.name).to_numpy() for c in named])
    notes = [] if header.named else [f"{source} has no header, so its columns are x0, x1 and so on."]
    if header.skip > 1:
        notes.append(f"The data of {source} start at row {first_row}.")
    kept = np.flatnonzero(keep)
    for position in (*_units(frame, kept), *_footer(frame, kept, blank)):
        keep[position] = False
        shown = listing([cell for cell in frame.row(position) if cell is not None], 3)
        notes.append(f"Passed over row {first_row + position} of {source} ({shown}): it is not data.")
    rows = first_row + np.flatnonzero(keep).astype(np.int32)
    frame = frame if keep.all() else _without_empty_columns(frame.filter(keep))
    return Table(frame, rows, source, named=header.named, notes=tuple(notes))


def _without_empty_columns(frame: pl.DataFrame) -> pl.DataFrame:
    empty = [name for name in frame.columns if name.startswith(UNNAMED) and not frame[name].count()]
    return frame.drop(empty) if empty else frame


def refuse_overhang(body: pl.DataFrame, width: int, first_row: int, source: str) -> None:
    """A row with more cells than the header has an unquoted separator in it, so its cells are shifted."""
    for column in body.get_columns()[width:]:
        filled = (column.cast(pl.String).str.strip_chars() != "").arg_true()
        if len(filled):
            raise InputError(
                f"{source}, row {first_row + filled[0]} has more cells than the header's {width}. Put quotes "
                "around a cell that holds the separator, or name the extra column."
            )


def _units(frame: pl.DataFrame, kept: Ints) -> list[int]:
    """The first row, if it has no id and has words above columns of numbers."""
    if len(kept) < 3 or frame.item(int(kept[0]), 0) is not None:
        return []
    first, second = frame.row(int(kept[0])), frame.row(int(kept[1]))
    above = [str(a) for a, b in zip(first, second, strict=True) if a is not None and is_number(str(b))]
    units = [cell for cell in above if not is_number(cell) and cell.casefold() not in (*GAPS, "skip")]
    return [int(kept[0])] if len(units) == len(above) > 1 else []


def _footer(frame: pl.DataFrame, kept: Ints, blank: Bools) -> list[int]:
    """The last rows, if they are totals or lone remarks."""
    footer: list[int] = []
    if frame.width < 2 or frame.dtypes[0] != pl.String:
        return footer
    names, tail = frame.to_series(), kept[1:][-6:].tolist()
    spaced_ids = names.gather(kept[:2]).str.contains(" ").any()
    for position in reversed(tail):
        first, *rest = frame.row(position)
        text, rest = (first or "").casefold().rstrip(":"), [str(cell) for cell in rest if cell is not None]
        prose = " " in text and (blank[tail[0] : position].any() or not spaced_ids)
        remark = not rest and (prose or text.startswith(("#", "`")))
        summary = text in _TOTALS or (text in _AVERAGES and not names.drop_nulls().is_duplicated().any())
        if not (remark or (summary and not any(map(str.isalpha, rest)))) or (names == first).sum() > 1:
            break
        footer.append(position)
    return footer
