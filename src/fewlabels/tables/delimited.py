"""Reading CSV, TSV and other text tables."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import polars as pl

from fewlabels.core.errors import InputError
from fewlabels.tables.formulas import restored
from fewlabels.tables.grid import refuse_overhang, table_below
from fewlabels.tables.headers import HEAD_ROWS, Header, find_header
from fewlabels.tables.table import Table

_SEPARATORS = ",;\t|"
_POINT_NUMBER = re.compile(r"(-?\d+(\.\d+)?([eE][+-]?\d+)?)?")
_COMMA_NUMBER = re.compile(r"-?\d+,\d+([eE][+-]?\d+)?")
_ENDS_IN_COMMA_DIGITS = re.compile(r"^[-+\d.]*,\d+([eE][+-]?\d+)?$")


def read_delimited(path: Path, keep_text: Callable[[str], bool]) -> Table:
    """Read a text table. A column that need not stay text is read as numbers if it plainly holds them."""
    source = str(path)
    data = utf8_bytes(path)
    separator = _separator(data)
    head = list(islice(_records(data, separator, source), HEAD_ROWS))
    skip, header, named = find_header([cells for cells, _ in head], source)
    sample = [cells for cells, _ in head[skip:] if any(cells)]
    if len(sample) > 1 and all(len(cells) == len(header) + 1 and cells[-1] for cells in sample):
        header = ["", *header]  # R leaves out the cell above its row names
    numeric, comma = _plain_numbers(sample, len(header), separator)
    typed = {j for j in numeric if j and not keep_text(header[j])}

    def parse(text: bytes, skip_lines: int, width: int, numbers: set[int]) -> pl.DataFrame:
        schema = {str(j): pl.Float64 if j in numbers else pl.String for j in range(width)}
        return pl.read_csv(
            text,
            has_header=False,
            separator=separator,
            skip_lines=skip_lines,
            schema=schema,
            decimal_comma=comma,
            raise_if_empty=False,
            truncate_ragged_lines=False,
        )

    body = None
    if separator != " " and not re.search(re.escape(separator).encode() + b' +"', data[:65536]):
        for numbers in (typed, set()) if typed else (typed,):
            with suppress(pl.exceptions.PolarsError):
                body = parse(data, head[skip - 1][1] if skip else 0, len(header), numbers)
                break
    if body is None:
        even, width = _evened(islice(_records(data, separator, source), skip, None), len(header), separator)
        body = parse(even, 0, width, set())
        refuse_overhang(body, len(header), skip + 1, source)
    if b"'" in data:
        body, header = restored(body), restored(pl.DataFrame({"": header})).to_series().to_list()
    return replace(table_below(Header(skip, header, named), body, source), separator=separator)


def utf8_bytes(path: Path) -> bytes:
    """The file in UTF-8, with line ends that polars knows."""
    data = path.read_bytes()
    if not data.isascii():
        from charset_normalizer import from_bytes

        # Valid UTF-8 is hardly ever an accident, however odd its text looks, so it comes before any score.
        matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=float("inf"))
        match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
        data = str(match).encode() if match else b"\0"
    if b"\0" in data:
        raise InputError(f"{path} is not a table in a text encoding that can be read. Save it as CSV UTF-8.")
    if b"\r" in data and data.count(b"\r") != data.count(b"\r\n"):
        data = re.sub(rb"\r*\n|\r", b"\n", data)
    return data.removesuffix(b"\x1a")


def _separator(data: bytes) -> str:
    lines = [line[:400].decode(errors="ignore").strip("\r\n") for line in islice(io.BytesIO(data), 40)]
    sample = "\n".join(line for line in lines if line)
    present = [mark for mark in _SEPARATORS if mark in sample]
    if not present:
        widths = {len(line.split()) for line in lines if line.strip()}
        return " " if len(widths) == 1 and widths != {1} and re.search(r" -?[\d.]+\b", sample) else ","
    if present == [","] and re.fullmatch(r"[^,\n]*[^\d,\n][^,\n]*(\n-?\d+(,\d+)?)+", sample):
        return ";"  # one column, with decimal commas
    if len(present) == 1:
        return present[0]
    import clevercsv

    dialect = clevercsv.Detector().detect(sample, delimiters=present)
    return dialect.delimiter if dialect and dialect.delimiter else max(present, key=sample.count)


def _records(data: bytes, separator: str, source: str) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and the line on which it ends. Unlike polars, this takes stray quotes."""
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    padding = re.compile(f'" +(?={re.escape(separator)}|\r?$)') if separator != " " else re.compile('"$')
    tight = (padding.sub('"', line) if line.count('"') > 1 and '"" ' not in line else line for line in lines)
    reader = csv.reader(tight, delimiter=separator, skipinitialspace=True, strict=True)
    row = 0
    try:
        for cells in reader:
            row += 1
            yield cells, reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{source}, row {row + 1} has a quotation mark that does not close at the end of its cell. "
            "Remove it, or save the file again from a spreadsheet program."
        ) from error


def _evened(records: Iterator[tuple[list[str], int]], width: int, separator: str) -> tuple[bytes, int]:
    """The rows written again with proper quotes, and one more column for all that overhangs the header."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [*cells[:width], *[""] * (width - len(cells)), "".join(cells[width:])] for cells, _ in records
    )
    return text.getvalue().encode(), width + 1


def _plain_numbers(sample: list[list[str]], width: int, separator: str) -> tuple[list[int], bool]:
    """The columns whose first cells are numbers that can mean only one thing, and if they have a comma."""
    columns = list(zip(*(cells for cells in sample[:20] if len(cells) == width), strict=True))
    commas = [j for j, cells in enumerate(columns) if any(map(_COMMA_NUMBER.fullmatch, cells))]
    if separator == ";" and commas:
        sure = [j for j in commas if all(_COMMA_NUMBER.fullmatch(cell) for cell in columns[j])]
        return [j for j in sure if any(cell[-4:-3] != "," for cell in columns[j])], True
    if separator == ";" or any(
        _ENDS_IN_COMMA_DIGITS.search(cell) for cells in columns for cell in cells if "," in cell
    ):
        return [], False  # 1.234 may then be in the thousands
    return [j for j, cells in enumerate(columns) if all(map(_POINT_NUMBER.fullmatch, cells))], False
