"""The sheet on which a person labels a batch."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabels.core.answers import Selected
from fewlabels.core.arrays import Ints
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.ids import id_key
from fewlabels.core.items import Items
from fewlabels.core.outputs import whole_file
from fewlabels.core.progress import track
from fewlabels.sources.checks import at_risk, check_column
from fewlabels.sources.roles import CHECK, RESERVED
from fewlabels.sources.tabled import Cells
from fewlabels.tables.frames import to_polars
from fewlabels.tables.headers import distinct_names, name_key, position_names
from fewlabels.tables.read import read_table
from fewlabels.tables.write import check_table_path, write_table

MAX_SHOWN = 200
"""A sheet shows this many of the items' columns."""

_PICTURE = "picture"
_PICTURE_SIDE = 160


def check_sheet_is_free(path: str | os.PathLike[str], shown: Collection[str] | None = None) -> None:
    """Refuse a path where a new sheet would overwrite answers, or any file but an empty sheet.

    Once it is known which of the items' columns can be `shown`, any other is seen to be someone's own.

    >>> check_sheet_is_free(getfixture("tmp_path") / "next.xlsx")
    """
    check_table_path(path)
    if not Path(path).exists():
        return
    remedy = "Give another name for the new sheet, or move that file."
    try:
        table = read_table(path)
    except InputError as error:
        raise InputError(f"{path} exists, and cannot be read to see whether it has answers. {remedy}") from error
    columns = list(table.columns)
    added_sheets = Path(path).suffix.lower() == ".xlsx" and _has_own_sheets(path)
    label = table.find("label")
    if label and table.find("selected") and (answers := table.text(label).count()):
        raise InputError(
            f"{path} has {count(answers, 'answer')} in it, so it is not overwritten. Pass it with --labels, and "
            "give another name for the new sheet."
        )
    ours = columns[:3] in (["id", "label", "selected"], ["bag", "label", "selected"]) and columns[-1] in (
        "audit_weight",
        CHECK,
    )
    if ours and shown is not None:
        known = {*distinct_names(list(shown)), *columns[:3], "rater", "audit_weight", CHECK}
        if added := [n for n in columns if n not in known and (n != _PICTURE or table.columns[n].count())]:
            raise InputError(f"{path} has {listing(added)} added to it, so it is not overwritten. {remedy}")
    if not ours or added_sheets or not table.text("selected").is_in(["chosen", "audit"]).all():
        raise InputError(f"{path} exists and is not an empty sheet as fewlabels wrote it. {remedy}")


def _has_own_sheets(path: str | os.PathLike[str]) -> bool:
    from fewlabels.tables.spreadsheet import CHOICES
    from fewlabels.tables.workbook import sheet_names

    return len(set(sheet_names(Path(path))) - {CHOICES}) > 1


def write_sheet(
    path: str | os.PathLike[str],
    items: Items,
    rows: Ints,
    selected: Any,
    weights: Any,
    classes: Sequence[Any] | None,
    *,
    strict: bool,
    rater: Any = None,
) -> None:
    """Write the items to label next, with an empty `label` column and no hint of the model's guess.

    Parameters
    ----------
    path : path ending in .csv or .xlsx
        An xlsx sheet has a drop-down of the classes, and thumbnails for images.
    items : Items
    rows : array of int
        Positions in `items`.
    selected, weights : arrays
        How each row was `Selected`, and the sampling weight of each audit row.
    classes : list
    strict : bool
        Whether the drop-down refuses a new class.
    rater : optional
        Whose sheet it is. The name stands in each row, so that the answers come back as theirs.

    Examples
    --------
    >>> from fewlabels.sources import read_items
    >>> items, path = read_items({"id": ["a", "b"], "size": [3, 4]}), getfixture("tmp_path") / "next.csv"
    >>> write_sheet(path, items, [1, 0], [Selected.CHOSEN, Selected.AUDIT], [1, 2], ["x", "y"], strict=True)
    >>> path.read_text().split()
    ['id,label,selected,size,audit_weight', 'b,,chosen,4,', 'a,,audit,3,2.0']
    """
    rows, audit = np.asarray(rows, np.intp), np.asarray(selected) == Selected.AUDIT
    shown = _shown(items, rows)
    check_sheet_is_free(path, shown_names(items))
    workbook = Path(path).suffix.lower() == ".xlsx"
    ids = pl.Series(list(map(id_key, items.ids[rows].tolist())), dtype=pl.String)
    empty = ids.clear(len(ids))
    key = "id" if items.instances is None else "bag"
    columns: dict[str, Any] = {key: ids, "label": empty, "selected": np.where(audit, "audit", "chosen")}
    if workbook and items.pixels is not None:
        columns[_PICTURE] = empty
    if rater is not None:
        columns["rater"] = pl.repeat(id_key(rater), len(rows), dtype=pl.String, eager=True)
    columns |= shown
    columns["audit_weight"] = np.where(audit, weights, np.nan)
    if not workbook:
        write_table(path, columns | ({CHECK: check_column(ids)} if at_risk(ids).any() else {}))
        return

    from fewlabels.tables.spreadsheet import add_choices, add_pictures, spreadsheet

    choices = list(dict.fromkeys([*map(id_key, () if classes is None else classes), "skip"]))
    with whole_file(path) as draft, spreadsheet(draft, to_polars(columns), "label these") as (book, sheet):
        add_choices(book, sheet, 1, len(rows), choices, strict and len(choices) > 1)
        sheet.freeze_panes(1, 2)
        if items.pixels is not None:
            from fewlabels.images.display import item_thumbnail

            steps = track(rows.tolist(), "Drawing thumbnails", len(rows))
            pictures = [item_thumbnail(items, row, 2 * _PICTURE_SIDE) for row in steps]
            add_pictures(sheet, 3, pictures, _PICTURE_SIDE)


def shown_names(items: Items) -> set[str]:
    """The columns that a sheet of these items may have beside its own."""
    return {
        *_shown(items, np.arange(min(len(items), 1))),
        *(items.cells.inputs if isinstance(items.cells, Cells) else ()),
    }


def _shown(items: Items, rows: Ints) -> dict[str, list[Any]]:
    """What the person needs to see, under names that will not be read back as part of an answer."""
    if items.cells is None:
        names = items.names or position_names(items.features.shape[1])
        cells = dict(zip(names[:MAX_SHOWN], items.features[rows, :MAX_SHOWN].T, strict=True))
    else:
        cells = items.cells(rows)
    if isinstance(items.cells, Cells) and (folder := items.cells.raw.folder):
        cells = {"path": [str(folder.resolve() / name) for name in items.ids[rows]], **cells}
    taken = {*RESERVED, _PICTURE}
    return {f"item's {n}" if name_key(n) in taken else n: cells[n] for n in list(cells)[:MAX_SHOWN]}
