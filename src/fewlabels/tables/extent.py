"""Refusing a workbook that would not fit in memory, before any of it is loaded."""

import re
import zipfile
from pathlib import Path

from fewlabels.core.errors import InputError

MAX_UNPACKED_BYTES = 2 * 10**9
MAX_SPAN = 20_000_000
"""A sheet is loaded as a full grid from A1 to its last row and column. A larger one must be filled in."""

_BYTES_A_CELL = 10
"""No cell that holds a value takes less XML."""

_DECLARED = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^>/]*><(?!/)')


def refuse_vast(path: Path) -> None:
    """Refuse a workbook that unpacks to too much, or that has a stray cell far from its table."""
    if not zipfile.is_zipfile(path):
        return  # the old xls format ends at 65,536 rows and 256 columns
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path} unpacks to more than the limit of 2 GB. Save it as CSV.")
        for part in archive.infolist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                _refuse_far_cell(archive, part, path)


def _refuse_far_cell(archive: zipfile.ZipFile, part: zipfile.ZipInfo, path: Path) -> None:
    most = max(MAX_SPAN, part.file_size // _BYTES_A_CELL)
    with archive.open(part) as file:
        text = file.read(2**16)
        # The size that a sheet declares also counts the cells that are only formatted.
        if (declared := _DECLARED.search(text)) and _span(declared[1], int(declared[2])) <= most:
            return
        column, row = b"A", 1
        while text:
            cells = _FILLED.findall(text)
            column = max({column, *(letters for letters, _ in cells)}, key=lambda letters: _span(letters, 1))
            row = max([row, *(int(digits) for _, digits in cells[-1:])])
            if _span(column, row) > most:
                raise InputError(
                    f"{path} has values as far out as column {column.decode()} and row {row:,}, past the limit of "
                    f"{MAX_SPAN:,} cells for a sheet that is mostly empty. Delete the stray cells (Ctrl+End goes "
                    "there), or copy the table to a new workbook."
                )
            text = (more := file.read(2**22)) and text[-200:] + more


def _span(column: bytes, rows: int) -> int:
    return rows * sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(column[::-1]))
