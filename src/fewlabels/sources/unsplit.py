"""A CSV sheet that was filled in by a spreadsheet program which expects semicolons.

Such a program shows each line as one cell, and the labels are then typed in the column beside it.
"""

import csv
from dataclasses import replace

import polars as pl

from fewlabels.core.errors import InputError
from fewlabels.tables.formulas import restored
from fewlabels.tables.headers import WHOLE_LINE, distinct_names
from fewlabels.tables.table import Table, trimmed


def split_again(table: Table) -> Table:
    """The table in its own columns, with the labels from beside them. Any other table stays as it is."""
    columns = list(table.columns.values())
    if not (table.from_file and columns and WHOLE_LINE.match(columns[0].name)):
        return table
    frame, typed = trimmed(_split(table)), [column for column in columns[1:] if column.count()]
    if len(typed) + bool(frame["label"].count()) > 1:
        raise _refusal(table.source)
    frame = restored(frame.with_columns(column.alias("label") for column in typed))
    note = f"{table.source} had all its columns in one, and was split again. An xlsx sheet opens rightly anywhere."
    return replace(table, frame=frame, notes=(*table.notes, note))


def _split(table: Table) -> list[pl.Series]:
    name = next(iter(table.columns))
    try:
        header, *rows = (next(csv.reader([line])) for line in [name, *table.text(name).fill_null(" ")])
    except csv.Error as error:
        raise _refusal(table.source) from error
    for at, row in enumerate(rows):
        if len(row) != len(header):
            raise _refusal(table.where(at))
    return pl.DataFrame(rows, dict.fromkeys(distinct_names(header), pl.String), orient="row").get_columns()


def _refusal(where: str) -> InputError:
    return InputError(
        f"{where} has all its columns in one, as a spreadsheet program shows them if it expects semicolons. Leave "
        "that column as it was, with only the labels beside it. Next time, ask for an xlsx sheet."
    )
