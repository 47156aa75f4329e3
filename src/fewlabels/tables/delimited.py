"""Reading CSV, TSV and other text tables."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

import polars as pl

from fewlabels.core.errors import InputError
from fewlabels.core.progress import track
from fewlabels.tables.blocks import Blocks, block_rows
from fewlabels.tables.formulas import restored
from fewlabels.tables.grid import blocks_below, refuse_overhang
from fewlabels.tables.headers import HEAD_ROWS, find_header
from fewlabels.tables.spool import Spool
from fewlabels.tables.text import OpenQuote, Text

_PARSED, _PARSED_A_COLUMN = 2**23, 2**13
"""So many bytes are parsed at a time, or more where the table is wide."""

_SEPARATORS = ",;\t|"
_SHEET_IN_ONE_COLUMN = re.compile(rb'"?(?:id|bag),label,selected,[^\n;\t]*(?:audit_weight|id_check)"?([;\t])')
_POINT_NUMBER = re.compile(r"(-?\d+(\.\d+)?([eE][+-]?\d+)?|NA)?")
_COMMA_NUMBER = re.compile(r"-?\d+,\d+([eE][+-]?\d+)?")
_ENDS_IN_COMMA_DIGITS = re.compile(r"^[-+\d.]*,\d+([eE][+-]?\d+)?$")


def open_delimited(path: Path, keep_text: Callable[[str], bool], on_disk: bool) -> Blocks:
    """Read a text table. A column that need not stay text is read as numbers if it plainly holds them."""
    source, text = str(path), Text.of(path)
    separator = _separator(text.lines())
    head = list(islice(_records(text, separator), HEAD_ROWS))
    found = find_header([cells for cells, _ in head], source)
    skip, header = found.skip, found.cells
    sample = [cells for cells, _ in head[skip:] if any(cells)]
    if len(sample) > 1 and all(len(cells) == len(header) + 1 and cells[-1] for cells in sample):
        header = ["", *header]  # R leaves out the cell above its row names
    numeric, comma = _plain_numbers(sample, len(header), separator)
    typed = {j for j in numeric if j and not keep_text(header[j])}
    size = max(_PARSED, _PARSED_A_COLUMN * len(header))
    if any("'" in cell for cell in header):
        header = restored(pl.DataFrame({"": header})).to_series().to_list()

    def parse(pieces: list[bytes], width: int, numbers: set[int]) -> pl.DataFrame:
        schema = {str(j): pl.Float64 if j in numbers else pl.String for j in range(width)}
        # polars treats a first line as it does no other, so each part gets one of its own.
        data = b"".join([f"{separator.join(schema)}\n".encode(), *pieces])
        pieces.clear()
        # As R writes them. The search for one byte is many times quicker.
        gaps = {str(j): "NA" for j in numbers} if b"N" in data and b"NA" in data else {}
        body = pl.read_csv(
            data,
            separator=separator,
            schema=schema,
            null_values=gaps or None,
            decimal_comma=comma,
            truncate_ragged_lines=False,
        )
        return restored(body) if b"'" in data else body

    def evened() -> Iterator[pl.DataFrame]:
        records, step = islice(_records(text, separator), skip, None), block_rows(4 * len(header))
        for row in count(skip + 1, step):
            body = parse([_evened(islice(records, step), len(header), separator)], len(header) + 1, set())
            refuse_overhang(body, len(header), row, source)
            yield body
            if body.height < step:
                return

    def below(bodies: Iterable[pl.DataFrame]) -> Blocks:
        return blocks_below(found._replace(cells=header), bodies, source, Spool(on_disk), separator)

    if separator != " " and not re.search(re.escape(separator).encode() + b' +"', next(text.pieces())[:65536]):
        for numbers in (typed, set()) if typed else (typed,):
            with suppress(pl.exceptions.PolarsError, OpenQuote):
                parts = track(
                    text.rows(head[skip - 1][1] if skip else 0, size), "Reading", 1 + path.stat().st_size // size
                )
                return below(parse(pieces, len(header), numbers) for pieces in parts)
    return below(evened())


def _separator(start: Iterable[bytes]) -> str:
    start = list(islice(start, 40))
    if start and (beside := _SHEET_IN_ONE_COLUMN.match(start[0])):
        return beside[1].decode()
    lines = [line[:400].decode(errors="ignore").strip("\r\n") for line in start]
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


def _records(text: Text, separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and the line on which it ends. Unlike polars, this takes stray quotes."""
    lines = map(bytes.decode, text.lines())
    padding = re.compile(f'" +(?={re.escape(separator)}|\r?$)') if separator != " " else re.compile('"$')
    tight = (padding.sub('"', line) if line.count('"') > 1 and '"" ' not in line else line for line in lines)
    reader = csv.reader(tight, delimiter=separator, skipinitialspace=True, strict=True)
    row = 0
    try:
        for cells in reader:
            row += 1
            yield cells, reader.line_num
    except csv.Error as error:
        long = f"a cell of over {csv.field_size_limit():,} characters, or " if "field limit" in str(error) else ""
        raise InputError(
            f"{text.path}, row {row + 1} has {long}a quotation mark that does not close at the end of its cell. "
            "Remove it, or save the file again from a spreadsheet program."
        ) from error


def _evened(records: Iterator[tuple[list[str], int]], width: int, separator: str) -> bytes:
    """The rows written again with proper quotes, and one more column for all that overhangs the header."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [*cells[:width], *[""] * (width - len(cells)), "".join(cells[width:])] for cells, _ in records
    )
    return text.getvalue().encode()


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
