"""Refusing a workbook that would not fit in memory, before any of it is loaded."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from fewlabels.core.errors import InputError

MAX_UNPACKED_BYTES = 2 * 10**9
MAX_SPAN = 20_000_000
"""A sheet is loaded as a full grid from A1 to its last row and column. A larger one must be filled in."""

_BYTES_A_CELL = 10
"""No cell that holds a value takes less XML."""

_DECLARED = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED = re.compile(rb' r="([A-Za-z]{1,20})(\d{1,20})"[^>/]*><(?!/)')
_LONGER = rb'c r="(?:[A-Za-z]{%d}|[A-Za-z]+\d{%d})'
_XLSB_RECORD = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\x7f])")
_XLSB_ROW, _XLSB_VALUES = b"\0", {bytes([kind]) for kind in range(2, 12)}
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell)?(?=[\s/>])([^>]*)>")
_REPEATED = re.compile(rb'-repeated="(\d{1,18})"')


def refuse_vast(path: Path) -> None:
    """Refuse a workbook that unpacks to too much, or that has a stray cell far from its table."""
    if not zipfile.is_zipfile(path):
        return  # the old xls format ends at 65,536 rows and 256 columns, which is within the limit
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path} unpacks to more than the limit of 2 GB. Save it as CSV.")
        for part in archive.infolist():
            if part.filename == "content.xml":
                reaches = _ods_reaches(archive.read(part))
            elif re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                reaches = _xlsx_reaches(archive, part)
            elif re.fullmatch(r"xl/worksheets/[^/]+\.bin", part.filename):
                reaches = _xlsb_reaches(archive.read(part))
            else:
                continue
            for columns, rows in reaches:
                if columns * rows > max(MAX_SPAN, part.file_size // _BYTES_A_CELL):
                    raise InputError(
                        f"{path} has values as far out as column {columns:,} and row {rows:,}, past the limit of "
                        f"{MAX_SPAN:,} cells for a sheet that is mostly empty. Delete the stray cells (Ctrl+End "
                        "goes there), or copy the table to a new workbook."
                    )


def _xlsx_reaches(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[tuple[int, int]]:
    """How many columns and rows the values span, as the sheet is read."""
    with archive.open(part) as file:
        text, columns, rows = file.read(2**16), 0, 0
        suspect = _FILLED
        # The size that a sheet declares also counts the cells that are only formatted. Where it is small, only
        # an address that is longer than the last one calls for a closer look.
        if (declared := _DECLARED.search(text)) and _number(declared[1]) * int(declared[2]) <= MAX_SPAN:
            columns, rows = _number(declared[1]), int(declared[2])
            suspect = re.compile(_LONGER % (len(declared[1]) + 1, len(declared[2]) + 1))
        while text:
            if suspect.search(text) and (cells := _FILLED.findall(text)):
                columns = max(columns, *map(_number, {letters.upper() for letters, _ in cells}))
                rows = max(rows, *map(int, {digits for _, digits in cells}))
                if columns > _number(b"XFD"):
                    raise zipfile.BadZipFile("a cell lies past the last column")
                yield columns, rows
            text = (more := file.read(2**22)) and text[-200:] + more


def _number(column: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(column[::-1]))


def _xlsb_reaches(sheet: bytes) -> Iterator[tuple[int, int]]:
    """The same for xlsb, whose records have a type and a length of seven bits to a byte ([MS-XLSB] 2.1.4)."""
    at = columns = rows = row = 0
    while record := _XLSB_RECORD.match(sheet, at):
        kind, at = record[1], record.end()
        place = int.from_bytes(sheet[at : at + 4], "little") + 1
        at += sum((byte & 127) << 7 * power for power, byte in enumerate(record[2]))
        if kind == _XLSB_ROW:
            row = place
        elif kind in _XLSB_VALUES and (place > columns or row > rows):
            columns, rows = max(columns, place), max(rows, row)
            yield columns, rows


def _ods_reaches(content: bytes) -> Iterator[tuple[int, int]]:
    """The same for ods, where a row or a cell says how often it is repeated."""
    columns = rows = at = 0
    for tag in _ODS_TAG.finditer(content):
        times = int(repeated[1]) if (repeated := _REPEATED.search(tag[2])) else 1
        if not tag[1]:
            columns = rows = 0
        elif tag[1] == b"-row":
            rows, at = rows + times, 0
        else:
            at += times
            if b"value-type" in tag[2]:
                columns = max(columns, at)
                yield columns, rows
