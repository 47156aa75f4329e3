"""From the cells below a header to a table: what CSV files and workbooks share."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from fewlabels.core.arrays import Ints
from fewlabels.core.errors import InputError, listing
from fewlabels.tables.blocks import Blocks, block_rows
from fewlabels.tables.headers import SYNONYMS, UNNAMED, Header, distinct_names, is_number, name_key, synonym_key
from fewlabels.tables.numbers import GAPS
from fewlabels.tables.spool import Spool
from fewlabels.tables.table import Table, trimmed

_TOTALS = {"total", "totals", "grand total"}
_AVERAGES = {"sum", "mean", "average", "avg", "count"}
_BESIDE_AVERAGES = {"sd", "std", "stdev", "sem", "median", "min", "max", "n"}
"""On their own, these may be ids."""

_IDS = {"id", "file", *(name for name in SYNONYMS["id"] + SYNONYMS["bag"] if name.endswith(("id", "name")))}
"""Unlike `sample` or `task`, these headings are never a value in their own column."""


def table_below(header: Header, body: pl.DataFrame, source: str) -> Table:
    """Name the columns, and drop empty rows and columns, repeated headers and a footer."""
    return blocks_below(header, [body], source, Spool()).take()


def blocks_below(
    header: Header, bodies: Iterable[pl.DataFrame], source: str, spool: Spool, separator: str = ""
) -> Blocks:
    """The same for cells that come in parts, which are kept in the `spool`."""
    blanks, repeats = [], []
    for body in bodies:
        names = distinct_names([*header.cells, *[""] * (body.width - len(header.cells))])
        frame = trimmed(column.alias(name) for column, name in zip(body, names, strict=False))
        blanks.append(spool.height + _blank_rows(frame))
        repeats.append(spool.height + _repeated_headers(frame, header, spool.height, source))
        spool.append(frame)
    notes = [] if header.named else [f"{source} has no header, so its columns are x0, x1 and so on."]
    if header.skip > 1:
        notes.append(f"The data of {source} start at row {header.skip + 1}.")

    def without(dropped: Ints) -> Blocks:
        kept_above = dropped - np.arange(len(dropped))

        def read(start: int, stop: int, wanted: Sequence[str] | None) -> Table:
            at = np.arange(start, stop)
            at += np.searchsorted(kept_above, at, side="right")
            first, last = (int(at[0]), int(at[-1]) + 1) if len(at) else (0, 0)
            cells = spool.rows(first, last, wanted or (None if len(names) == frame.width else names))
            cells = cells if cells.height == len(at) else cells[at - first]
            rows: Ints = (header.skip + 1 + at).astype(np.int32 if spool.height < 2**30 else np.int64)
            return Table(cells, rows, source, named=header.named, separator=separator, notes=tuple(notes))

        return Blocks(read, spool.height - len(dropped), block_rows(len(names)))

    def filled(table: Blocks) -> list[str]:
        return [name for name in names if not name.startswith(UNNAMED) or any(map(len, table.texts(name)))]

    blank = np.concatenate(blanks)
    names = filled(without(blank))
    if len(names) == 1:  # here an empty row is a gap, and later rows keep their number
        dropped = blank[blank - np.arange(len(blank)) == spool.height - len(blank)]
    else:
        dropped = np.union1d(blank, np.concatenate(repeats))
    table = without(dropped)
    for row in (*_units(table), *_footer(table)):
        dropped = np.union1d(dropped, row.rows - header.skip - 1)
        shown = listing([cell for cell in row.frame.row(0) if cell is not None], 3)
        notes.append(f"Passed over row {row.rows[0]} of {source} ({shown}): it is not data.")
    names = filled(without(dropped))
    return without(dropped)


def _blank_rows(frame: pl.DataFrame) -> Ints:
    if not (frame.width and all(column.has_nulls() for column in frame)):
        return np.empty(0, np.intp)
    return np.flatnonzero(np.logical_and.reduce([column.is_null().to_numpy() for column in frame]))


def _repeated_headers(frame: pl.DataFrame, header: Header, above: int, source: str) -> Ints:
    """Where files were joined. One with other columns is refused, since its cells lie under the wrong names."""
    named = {column.name: name_key(cell) for column, cell in zip(frame, header.cells, strict=False) if cell.strip()}
    if len(named) < 2 or any(dtype != pl.String for dtype in frame.dtypes):
        return np.empty(0, np.intp)
    first, second = (frame.get_column(name) for name in list(named)[:2])
    spellings = [mark + name.lower() for name in named for mark in ("", "\ufeff")]
    found = first.str.to_lowercase().is_in(spellings)
    if found.any():
        says_id = (first.str.strip_prefix("\ufeff") == first.name) & (synonym_key(first.name) in _IDS)
        found &= says_id | (second.str.to_lowercase().is_in(spellings) & (first != second))
    rows = found.arg_true().to_numpy().astype(np.intp)
    for at in rows.tolist():
        cells = frame.row(at, named=True)
        if odd := [name for name, key in named.items() if cells[name] and name_key(cells[name]) != key]:
            raise InputError(
                f"{source}, row {header.skip + above + at + 1} is a second header, with {cells[odd[0]]!r} in column "
                f"{odd[0]!r}. Give all the rows the same columns in the same order, or keep the files apart."
            )
    return rows


def refuse_overhang(body: pl.DataFrame, width: int, first_row: int, source: str) -> None:
    """A row with more cells than the header has an unquoted separator in it, so its cells are shifted."""
    for column in body.get_columns()[width:]:
        filled = (column.cast(pl.String).str.strip_chars() != "").arg_true()
        if len(filled):
            raise InputError(
                f"{source}, row {first_row + filled[0]} has more cells than the header's {width}. Put quotes "
                "around a cell that holds the separator, or name the extra column."
            )


def _units(table: Blocks) -> list[Table]:
    """The first row, if it underlines the header, or has no id and has words above columns of numbers."""
    if len(table) < 3:
        return []
    head = table.take(0, 2).frame
    if head.width > 1 and all(re.fullmatch("[-=:]{2,}", str(cell)) for cell in head.row(0)):
        return [table.take(0, 1)]
    if head.item(0, 0) is not None:
        return []
    above = [str(a) for a, b in zip(*head.rows(), strict=True) if a is not None and is_number(str(b))]
    units = [cell for cell in above if not is_number(cell) and cell.casefold() not in (*GAPS, "skip")]
    return [table.take(0, 1)] if len(units) == len(above) > 1 else []


def _footer(table: Blocks) -> list[Table]:
    """The last rows, if they are totals, averages or lone remarks."""
    footer: list[Table] = []
    tail = table.take(min(len(table), max(1, len(table) - 6)))
    if tail.frame.width < 2 or tail.frame.dtypes[0] != pl.String:
        return footer
    name = tail.frame.columns[0]
    spaced_ids = table.take(0, 2, [name]).text(name).str.contains(" ").any()
    averaged = tail.text(name).str.to_lowercase().str.strip_suffix(":").is_in(_AVERAGES).any()
    figures = _AVERAGES | _BESIDE_AVERAGES if averaged else set()
    for at in reversed(range(len(tail))):
        first, *rest = tail.frame.row(at)
        text, rest = (first or "").casefold().rstrip(":"), [str(cell) for cell in rest if cell is not None]
        prose = " " in text and (tail.rows[at] - tail.rows[0] > at or not spaced_ids)
        remark = not rest and (prose or text.startswith(("#", "`")))
        summary = text in _TOTALS or (text in figures and table.n_distinct(name) == table.count(name))
        if not (remark or (summary and not any(map(str.isalpha, rest)))):
            break
        if sum((cells == first).sum() for cells in table.texts(name)) > 1:
            break
        footer.append(table.take(tail.start + at, tail.start + at + 1))
    return footer
