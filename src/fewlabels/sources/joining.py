"""Making sure that each row of a labels table meets the item that it is about."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from fewlabels.core.answers import Answers, Level
from fewlabels.core.arrays import Bools, Ints
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.ids import IdIndex
from fewlabels.core.items import Items
from fewlabels.sources.columns import is_counter, spelt_alike
from fewlabels.sources.named_bags import bags_named
from fewlabels.sources.roles import CHECK, Roles, is_sheet
from fewlabels.sources.tabled import Cells
from fewlabels.tables.headers import is_index, name_key
from fewlabels.tables.numbers import parse_numbers
from fewlabels.tables.table import Table

_COMPARED = 24
"""So many of the shared columns are enough to tell rows apart."""

_MOVED = (
    "The two are joined by row number, so were the items sorted, or rows removed? Give the items as they were, or "
    "give both files an id column."
)
_REWRITTEN = "Did a spreadsheet program rewrite its id, as from 007 to 7? Put the id back."


def joined_to(items: Items, answers: Answers, table: Table, roles: Roles) -> Answers:
    """A table's answers with the ids of `items`, or a refusal if they might land on the wrong ones."""
    if not len(answers) or answers.level.any():
        return answers
    key, cells = roles.get("id"), items.cells
    if key is None:
        return _by_position(items, answers, table, roles)
    if (bags := bags_named(items, answers, table, roles)) is not None:
        return replace(answers, id=bags, level=np.full(len(answers), Level.BAG, np.int8))
    if not isinstance(cells, Cells) or key == roles.get("bag") or not table.named:
        return answers
    own, shared = cells.roles.get("id"), cells.raw.table.find(key)
    by_name = name_key(key) != "id" and not is_index(key) and key != roles.get("group")
    if shared and shared != own and by_name and not is_sheet(table):
        return _by_column(items, cells, answers, shared)
    if own is None or is_index(own):
        compared = _check_cells(cells, items.index.find(answers.id), answers, table, roles)
        if own is None and table.from_file and not (compared or is_sheet(table) or key == roles.get("group")):
            _doubt_counter(cells, answers)
    elif is_sheet(table) and not table.find(CHECK):
        _check_cells(cells, _of_twins(items, answers), answers, table, roles, _REWRITTEN)
    return answers


def _of_twins(items: Items, answers: Answers) -> Ints:
    """The rows of the items whose id is the same number as another's, as with 7 and 007. -1 for the other answers."""
    numbers = pl.Series(items.index.keys, dtype=pl.String).cast(pl.Float64, strict=False)
    rows = items.index.find(answers.id)
    return np.where((numbers.is_duplicated() & numbers.is_not_null()).to_numpy()[rows], rows, -1)


def _by_position(items: Items, answers: Answers, table: Table, roles: Roles) -> Answers:
    cells, rows = items.cells, np.searchsorted(table.rows, answers.row)
    if len(table) != len(items) and roles.get("group") and items.group is not None:
        return answers  # a row for each patient, or else the groups check the join
    inside = np.where(rows < len(items), rows, -1)
    compared = isinstance(cells, Cells) and _check_cells(cells, inside, answers, table, roles)
    if len(table) != len(items) and not (compared and len(table) < len(items)):
        raise InputError(
            f"{table.source} has no id column, and {count(len(table), 'row')} for {count(len(items), items.noun)}, "
            "so it is unclear which they label. Add an id column, or name one with --labels-id-column."
        )
    # Files in a folder have no order that a user could rely on.
    return replace(answers, id=items.ids[rows]) if isinstance(cells, Cells) and not cells.raw.images else answers


def _by_column(items: Items, cells: Cells, answers: Answers, name: str) -> Answers:
    """The labels name their items by a column that the items have too, though not as their id."""
    index = IdIndex(cells.raw.table.values(name))
    rows = index.find(answers.id)
    if (rows < 0).any():
        if cells.roles.get("id") and (items.index.find(answers.id) >= 0).any():
            return answers
        at = int(rows.argmin())
        raise InputError(
            f"{answers.where(at)}: no item in {items.source} has the {name} {listing([answers.id[at]])}. Correct "
            "or remove that label."
        )
    if set(index.repeated()) <= {""}:
        return replace(answers, id=items.ids[rows])
    if name in (cells.roles.get("group"), cells.roles.get("bag")):
        return replace(answers, level=np.full(len(answers), Level.BAG, np.int8))
    raise InputError(
        f"{answers.file[0]} names its items by {name!r}, but several in {items.source} have the same. Give both "
        "files an id column or, if the labels are for all that share a value, use --bag-column."
    )


def _doubt_counter(cells: Cells, answers: Answers) -> None:
    """Ids such as 1, 2, 3 may be row numbers from 0, or the numbers in the items' first column."""
    table = cells.raw.table
    name = next(iter(table.columns), "")
    if "id" in cells.roles.declined or not cells.raw.named or not table.from_file or name not in cells.inputs:
        return
    numbers = table.columns[name].cast(pl.Float64, strict=False).to_numpy()
    shifted = is_counter(numbers) and (numbers != np.arange(len(numbers))).any()
    if shifted and (IdIndex(numbers).find(answers.id) >= 0).all():
        raise InputError(
            f"The ids in {answers.file[0]} may be those in column {name!r} of {table.source}, or its row numbers "
            f"from 0. Say which, with --id-column {name!r} or --id-column none."
        )


def _check_cells(cells: Cells, rows: Ints, answers: Answers, table: Table, roles: Roles, why: str = _MOVED) -> bool:
    why += " If only the values changed, delete the items' columns from the labels file."
    return check_same_items(cells, rows, table, np.searchsorted(table.rows, answers.row), roles, why)


def check_same_items(cells: Cells, rows: Ints, table: Table, places: Ints, roles: Roles, why: str) -> bool:
    """Refuse `places` in a table that show other values than the items in `rows`. True if they are seen to agree."""
    shared = [(name, at) for name in cells.shown if (at := table.find(name)) and at not in roles.columns.values()]
    shared = list({at: (name, at) for name, at in shared[:: 1 + len(shared) // _COMPARED]}.values())
    known = np.flatnonzero(rows >= 0)
    known = known[:: 1 + len(known) // 2000]
    if not shared or not len(known) or not table.named:
        return False
    ours = cells.raw.table.part([name for name, _ in shared], rows[known])
    theirs = table.part([at for _, at in shared], places[known])
    agree, differ = np.zeros((2, len(known)), int)
    for name, at in shared:
        with suppress(InputError):  # numbers that can be read in two ways
            same, other = _compared(ours, name, theirs, at)
            agree, differ = agree + same, differ + other
    # A corrected cell or a rescaled column does not make another item.
    if len(moved := np.flatnonzero((differ >= min(2, len(shared))) & (3 * differ > agree))):
        raise InputError(f"{theirs.where(moved[0])} shows other values than {ours.where(moved[0])}. {why}")
    return bool(agree.any())


def _compared(ours: Table, name: str, theirs: Table, at: str) -> tuple[Bools, Bools]:
    """Which cells agree and which differ. Gaps, shared zeros and what may be a reformatted date do neither."""
    a, b = (parse_numbers(t, n)[0].cast(pl.Float64).to_numpy() for t, n in ((ours, name), (theirs, at)))
    decimals = theirs.text(at).str.extract(r"[.,](\d+)$").str.len_chars().fill_null(0).to_numpy().astype(float)
    numbers = np.isfinite(a) & np.isfinite(b)
    with np.errstate(invalid="ignore"):
        close = np.abs(a - b) <= np.maximum(0.51 * 10**-decimals, 0.005 * np.abs(a))
    before, after = spelt_alike(ours.columns[name]), spelt_alike(theirs.columns[at])
    words = ~(before.str.contains(r"\d|^\(missing") | after.str.contains(r"\d|^\(missing")).to_numpy()
    equal = (before == after).to_numpy()
    return (numbers & close & (a != 0)) | (words & equal), (numbers & ~close) | (words & ~equal)
