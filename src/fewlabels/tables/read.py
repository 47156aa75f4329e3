"""The one way in for every table."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fewlabels.core.errors import InputError
from fewlabels.tables.blocks import Blocks, whole_of
from fewlabels.tables.delimited import open_delimited
from fewlabels.tables.frames import from_python
from fewlabels.tables.parquet import open_parquet
from fewlabels.tables.table import Table

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
SUFFIXES = {".csv", ".tsv", ".txt", ".parquet", *_WORKBOOKS}
"""How the names of tables end."""

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_IMAGE_MARKS = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")
_MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*(<(html|!doctype|\?xml|table|meta)\b|\{\\rtf|%PDF)", re.IGNORECASE)
_FOREIGN = {".json", ".jsonl", ".xml", ".html", ".pdf", ".docx", ".gz", ".zip", ".npy", ".npz", ".fewlabels"}


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def as_path(source: str | os.PathLike[str]) -> Path:
    """The path, with ~ for the home folder. Unlike pathlib, this takes a file whose name starts with a tilde."""
    return Path(os.path.expanduser(source))  # noqa: PTH111


def read_table(
    source: Any, *, sheet: str | int | None = None, keep_text: Callable[[str], bool] = lambda name: True
) -> Table:
    """Read a CSV, TSV, Excel, ods or Parquet file, a dataframe, an array or a list of rows.

    Parameters
    ----------
    source : path, dataframe, dict of columns, 2-D array or list of rows
    sheet : str or int, optional
        A workbook's sheet, by name or by its number from 1.
    keep_text : callable
        Whether the column with this name must stay as typed. The others may come as numbers, which is faster.

    Examples
    --------
    >>> read_table({"id": ["007", "A.1"], "size": [3, None]}).values("id").tolist()
    ['007', 'A.1']
    """
    if not is_path(source):
        return source if isinstance(source, Table) else from_python(source)
    return open_table(source, sheet, keep_text, on_disk=False).take()


def open_table(
    source: str | os.PathLike[str], sheet: str | int | None, keep_text: Callable[[str], bool], on_disk: bool = True
) -> Blocks:
    """A file's table, to be read a block at a time. Cells that wait to be used are kept `on_disk`."""
    path = as_path(source)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a table: CSV, TSV, xlsx or Parquet.")
    try:
        with path.open("rb") as file:
            mark = file.read(64)
        if mark.startswith(b"PAR1") or path.suffix.lower() == ".parquet":
            return open_parquet(path, on_disk)
        if path.suffix.lower() in _FOREIGN:
            raise InputError(f"{path} is not a kind of table that can be read. Save it as CSV or xlsx.")
        if _MARKUP.match(mark):
            raise InputError(
                f"{path} is a web page or a document, whatever its name. Open it in a spreadsheet program, and save "
                "it as CSV or xlsx."
            )
        if mark.startswith(_IMAGE_MARKS):
            raise InputError(f"{path} is an image, not a table. For images, give the folder that holds them.")
        if mark.startswith(_WORKBOOK_MARKS) or path.suffix.lower() in _WORKBOOKS - {".xls"}:
            from fewlabels.tables.workbook import read_workbook

            return whole_of(read_workbook(path, sheet))
        return open_delimited(path, keep_text, on_disk)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error
