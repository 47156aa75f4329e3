"""From the cells below a header to a table: what CSV files and workbooks share."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from fewlabels.core.arrays import Bools, Ints
from fewlabels.core.errors import InputError, listing
from fewlabels.tables.blocks import Blocks, block_rows
from fewlabels.tables.headers import UNNAMED, Header, distinct_names, is_number
from fewlabels.tables.numbers import GAPS
from fewlabels.tables.spool import Spool
from fewlabels.tables.table import Table, trimmed

_TOTALS = {"total", "totals", "grand total"}
_AVERAGES = {"sum", "mean", "average"}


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
        repeats.append(spool.height + _repeated_headers(frame))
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


def _repeated_headers(frame: pl.DataFrame) -> Ints:
    if any(dtype != pl.String for dtype in frame.dtypes):
        return np.empty(0, np.intp)
    named = [column for column in frame if not column.name.startswith(UNNAMED)][:5]
    return np.flatnonzero(bool(named) & np.logical_and.reduce(list(map(_says_its_name, named))))


def _says_its_name(column: pl.Series) -> Bools:
    """In files that were joined, a header may come in another letter case, or after its byte-order mark."""
    return column.str.contains(f"(?i)^\ufeff?{pl.escape_regex(column.name)}$").fill_null(False).to_numpy()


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
    """The first row, if it has no id and has words above columns of numbers."""
    if len(table) < 3 or (head := table.take(0, 2).frame).item(0, 0) is not None:
        return []
    above = [str(a) for a, b in zip(*head.rows(), strict=True) if a is not None and is_number(str(b))]
    units = [cell for cell in above if not is_number(cell) and cell.casefold() not in (*GAPS, "skip")]
    return [table.take(0, 1)] if len(units) == len(above) > 1 else []


def _footer(table: Blocks) -> list[Table]:
    """The last rows, if they are totals or lone remarks."""
    footer: list[Table] = []
    tail = table.take(min(len(table), max(1, len(table) - 6)))
    if tail.frame.width < 2 or tail.frame.dtypes[0] != pl.String:
        return footer
    name = tail.frame.columns[0]
    spaced_ids = table.take(0, 2, [name]).text(name).str.contains(" ").any()
    for at in reversed(range(len(tail))):
        first, *rest = tail.frame.row(at)
        text, rest = (first or "").casefold().rstrip(":"), [str(cell) for cell in rest if cell is not None]
        prose = " " in text and (tail.rows[at] - tail.rows[0] > at or not spaced_ids)
        remark = not rest and (prose or text.startswith(("#", "`")))
        summary = text in _TOTALS or (text in _AVERAGES and table.n_distinct(name) == table.count(name))
        if not (remark or (summary and not any(map(str.isalpha, rest)))):
            break
        if sum((cells == first).sum() for cells in table.texts(name)) > 1:
            break
        footer.append(table.take(tail.start + at, tail.start + at + 1))
    return footer
