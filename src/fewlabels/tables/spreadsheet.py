"""Writing xlsx workbooks."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.image import Image

from fewlabels.core.errors import InputError
from fewlabels.tables.formulas import shielded
from fewlabels.tables.table import as_text

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
"""Excel's own limits."""


CHOICES = "choices"


def check_size(path: Path, rows: int, columns: int) -> None:
    """Refuse a table that no worksheet holds."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        size = f"{rows:,} rows" if rows > MAX_ROWS else f"{columns:,} columns"
        raise InputError(f"{path.name} would have {size}, more than Excel holds. End the name with .csv or .parquet.")


@contextmanager
def spreadsheet(path: Path, frame: pl.DataFrame, name: str = "table") -> Iterator[tuple[Any, Any]]:
    """Write the frame under a frozen header, and yield the workbook and its sheet for more.

    Text is written as text, so it never runs. What is later typed in a text column stays as typed.
    """
    check_size(path, frame.height, frame.width)
    book = xlsxwriter.Workbook(path, {"tmpdir": str(path.parent)})
    sheet = book.add_worksheet(name)
    heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#EEF1F5"})
    typed = book.add_format({"num_format": "@", "valign": "vcenter"})
    plain = book.add_format({"valign": "vcenter", "align": "left"})
    for j, column in enumerate(frame):
        title, column = column.name, column.alias("")  # polars takes a name such as ^a$ for a pattern
        long_digits = column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 1e15).any()
        if long_digits or not column.dtype.is_numeric():
            column = shielded(as_text(column))
            if (column.str.len_chars() > MAX_CHARACTERS).any():
                raise InputError(f"Column {title!r} has text too long for Excel. Write a .csv file.")
        elif column.dtype == pl.Float32:
            column = as_text(column).cast(pl.Float64)  # 0.1, not 0.10000000149
        style = typed if column.dtype == pl.String else plain
        longest = max([len(title), *map(len, as_text(column.head(1000)).drop_nulls())])
        sheet.set_column(j, j, min(max(longest, 8) + 2, 60 if column.dtype == pl.String else 28), style)
        sheet.write_string(0, j, shielded(pl.Series([title]))[0] if title.startswith("'") else title, heading)
        for i, value in enumerate(column.to_list(), start=1):
            if value is None or value != value:
                sheet.write_blank(i, j, None, style)
            elif isinstance(value, str) or math.isinf(value):
                sheet.write_string(i, j, str(value), style)
            else:
                sheet.write_number(i, j, value, style)
    sheet.freeze_panes(1, 0)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    yield book, sheet
    try:
        book.close()
    except FileCreateError as error:
        raise OSError(str(error)) from error


def add_choices(book: Any, sheet: Any, column: int, rows: int, choices: Sequence[str], strict: bool) -> None:
    """Give a column a drop-down. The list is on a hidden sheet: one in the rule holds 255 characters."""
    listed = book.add_worksheet(CHOICES)
    for i, choice in enumerate(choices):
        listed.write_string(i, 0, choice)
    listed.hide()
    rule = {
        "validate": "list",
        "source": f"={CHOICES}!$A$1:$A${len(choices)}",
        "show_error": strict,
        "error_title": "Not one of the classes",
        "error_message": "Pick a class from the list, or skip.",
    }
    sheet.data_validation(1, column, max(rows, 1), column, rule)
    width = min(max(14, *map(len, choices)) + 4, 50)
    sheet.set_column(column, column, width, book.add_format({"num_format": "@", "valign": "vcenter"}))


def add_pictures(sheet: Any, column: int, pictures: Sequence[bytes], side: int) -> None:
    """Put a picture in each row of a column, fitted to a square of `side` pixels."""
    sheet.set_column_pixels(column, column, side + 8)
    for i, picture in enumerate(pictures, start=1):
        image = Image(io.BytesIO(picture))
        scale = side / max(image.width, image.height)
        sheet.set_row_pixels(i, side + 8)
        size = {"x_scale": scale * image.x_dpi / 96, "y_scale": scale * image.y_dpi / 96}
        # Position 1 ties the picture to its cell, so that it follows when rows are sorted.
        sheet.insert_image(i, column, image, {"x_offset": 4, "y_offset": 4, "object_position": 1, **size})
