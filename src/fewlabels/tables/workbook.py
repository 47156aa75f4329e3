"""Reading xlsx, xls and ods workbooks."""

import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import fastexcel
import polars as pl

from fewlabels.core.errors import InputError, listing
from fewlabels.tables.extent import refuse_vast
from fewlabels.tables.formulas import restored
from fewlabels.tables.grid import table_below
from fewlabels.tables.headers import HEAD_ROWS, SYNONYMS, find_header, name_key, synonym_key
from fewlabels.tables.table import Table, as_text

_KEYS = {name for role in ("id", "bag", "group") for name in (role, *SYNONYMS[role])} - {"name", "group"}
_SMALL = 20


def read_workbook(path: Path, sheet: str | int | None) -> Table:
    """Read the sheet with this name or number (from 1), or else the only one that holds a table."""
    try:
        refuse_vast(path)
        book = fastexcel.read_excel(path.read_bytes())
        if not book.sheet_names:
            raise InputError(f"{path} has no sheets. Save it again as xlsx or CSV.")
        name = _only_table(book, path) if sheet is None else _named(book.sheet_names, sheet, path)
        cells = _cells(book, name)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(
            f"{path} is damaged, has a password, or is not a workbook. Save it again as xlsx or CSV."
        ) from error
    header = find_header(cells.head(HEAD_ROWS).fill_null("").rows(), str(path))
    table = table_below(header, cells.slice(header.skip), str(path))
    if sheet is None and len(book.sheet_names) > 1:
        return replace(table, notes=(f"Read the sheet {name!r} of {path} (--sheet).", *table.notes))
    return table


def sheet_names(path: Path) -> list[str]:
    """The sheets of a workbook that is known to be readable. A text file has none."""
    return fastexcel.read_excel(path.read_bytes()).sheet_names if zipfile.is_zipfile(path) else []


def _cells(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    """Every cell as text. fastexcel's own text has only nine decimals, so numbers are read as well."""
    texts, numbers = (
        pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)) for dtype in ("string", "float")
    )
    columns = []
    for text, number in zip(texts, numbers, strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != number) | text.str.contains(r"\.\d{9}$")
        exact = as_text(number).zip_with((rounded & number.is_finite()).fill_null(False), text)
        columns.append(exact.str.strip_suffix(" 00:00:00"))
    return restored(pl.DataFrame(columns))  # it may have begun as one of our CSV files


def _named(names: list[str], sheet: str | int, path: Path) -> str:
    for name in names:
        if name_key(name) == name_key(sheet):
            return name
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise InputError(f"{path} has no sheet {listing([sheet])}. It has {listing(names)}. Correct --sheet.")


class _Glance(NamedTuple):
    """What the top of a sheet shows. `stubs` are the cells that its rows start with."""

    name: str
    rank: tuple[bool, ...]
    headings: list[str]
    stubs: list[str]
    height: int

    @property
    def keyed(self) -> bool:
        return not _KEYS.isdisjoint(map(synonym_key, self.headings))

    def explains(self, other: "_Glance") -> bool:
        """Whether it has a row for each of the other's columns, as a codebook has."""
        listed = set(self.stubs[1:]) - set(self.stubs[:1])
        known = {*other.headings, *(("id", "label") if other.keyed else ())}
        return self is not other and 2 * len(listed & known) >= len(listed) > 1

    def is_beside(self, other: "_Glance") -> bool:
        """Whether it is a legend, a summary or a list of facts: a small table that names no items."""
        small = self.height <= _SMALL and self.height < other.height
        return (
            not self.keyed and self.headings != other.headings and (small or (other.keyed and len(self.headings) < 3))
        )


def _glance(book: fastexcel.ExcelReader, name: str) -> _Glance:
    sheet = book.load_sheet(name, header_row=None, n_rows=HEAD_ROWS, dtypes="string")
    rows = pl.DataFrame(sheet).fill_null("").rows()
    filled = [cells for row in rows if (cells := [name_key(cell) for cell in row if cell.strip()])]
    headings = filled[0] if filled else []
    with suppress(InputError):
        headings = [name_key(cell) for cell in find_header(rows, name).cells if cell.strip()]
    wide = [cells for cells in filled if len(cells) > 1]
    rank = bool(filled), sheet.visible == "visible", len(wide) > 1 or headings in (["id"], ["label"])
    return _Glance(name, rank, headings, [cells[0] for cells in wide], len(filled))


def _only_table(book: fastexcel.ExcelReader, path: Path) -> str:
    """The sheet with the items or labels, if the others are plainly something else."""
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    sheets = [_glance(book, name) for name in book.sheet_names]
    sheets = [sheet for sheet in sheets if sheet.rank == max(other.rank for other in sheets)]
    for lesser in (_Glance.explains, _Glance.is_beside):
        sheets = [sheet for sheet in sheets if not any(lesser(sheet, other) for other in sheets)] or sheets
    if len(sheets) > 1 and sheets[0].height:
        raise InputError(f"{path} has tables on the sheets {listing(s.name for s in sheets)}. Name one with --sheet.")
    return sheets[0].name
