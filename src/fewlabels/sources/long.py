"""Answers from a table with a row for each: a long labels file, a filled-in sheet, or labelled items."""

from dataclasses import replace

import numpy as np
import polars as pl

from fewlabels.core.answers import Answers, Level, Selected
from fewlabels.core.arrays import Bools, Floats, Ints, Values
from fewlabels.core.errors import InputError, listing
from fewlabels.sources.checks import checked_ids
from fewlabels.sources.columns import spelt_alike
from fewlabels.sources.roles import CHECK, Roles, is_sheet
from fewlabels.tables.numbers import GAPS, parse_numbers
from fewlabels.tables.table import Table

_YES = ["1", "true", "yes", "y", "x", "gold", "wahr", "vrai"]
_NO = ["0", "false", "no", "n", "-", "falsch", "faux", *GAPS]


def ids_in(table: Table, name: str) -> Values:
    """A column of ids, restored from the check column where a sheet has one."""
    check = table.find(CHECK)
    return table.values(name) if check is None else checked_ids(table, name, check)


def long_answers(table: Table, ids: Values, roles: Roles, level: Level = Level.ITEM) -> Answers:
    """An answer for each row, blank ones included."""
    rater, group = (table.values(name) if (name := roles.get(role)) else None for role in ("rater", "group"))
    selected, weights = _draws(table)
    return Answers.of(
        ids,
        table.values(roles.columns["label"]),
        rater=rater,
        level=level,
        selected=selected,
        weight=weights,
        group=group,
        file=table.source,
        row=table.rows,
    )


def with_flags(answers: Answers, table: Table, taken: Roles) -> Answers:
    """Add the `level`, `hinted` and `gold` columns. Where `gold` holds labels, each is one more answer."""
    found = map(table.find, ("level", "hinted", "gold"))
    level, hinted, gold = (None if name in taken.columns.values() else name for name in found)
    if level and (levels := table.text(level).str.to_lowercase()).is_in(["item", "bag"]).fill_null(False).all():
        answers = replace(answers, level=answers.level | (levels == "bag").to_numpy())
    if hinted:
        answers = replace(answers, hinted=_flags(table, hinted))
    if not gold:
        return answers
    cells = table.text(gold).str.to_lowercase()
    if cells.is_in(_YES + _NO).all() and not _holds_labels(table, gold, taken):
        return replace(answers, gold=_flags(table, gold))
    pairs = pl.DataFrame({"id": table.text(taken.get("id") or gold), "gold": cells})
    first = pairs.select(pl.struct("id", "gold").is_first_distinct()).to_series() | (not taken.get("id"))
    rows = (first & cells.is_not_null()).arg_true().to_numpy()
    given, labels = answers[rows], table.values(gold)[rows]
    truth = Answers.of(given.id, labels, level=given.level, gold=True, file=table.source, row=given.row)
    return Answers.joined([answers, truth])


def _holds_labels(table: Table, gold: str, roles: Roles) -> bool:
    """With labels such as 0 and 1, a gold column that is the same for all of an item's raters is its truth."""
    id_name = roles.get("id")
    labels, cells = (table.text(name).str.to_lowercase() for name in (roles.columns["label"], gold))
    if not id_name or not cells.is_in(labels.unique().implode()).all():
        return False
    rows = pl.DataFrame({"id": table.text(id_name), "gold": cells}).drop_nulls()
    return len(rows) > rows.n_unique() == rows["id"].n_unique()


def _flags(table: Table, name: str) -> Bools:
    cells = table.text(name).str.to_lowercase()
    odd = (~cells.is_in(_YES + _NO)).arg_true()
    if len(odd):
        raise InputError(f"{table.where(odd[0])}: {name} is {listing([cells[odd[0]]])}. Write yes or no.")
    return cells.is_in(_YES).fill_null(False).to_numpy()


def _selected(table: Table) -> Ints:
    name = table.find("selected")
    if name is None:
        # A sheet that has lost this column must not pass for a fair sample. Its weights still show the audit.
        weights = table.find("audit_weight")
        drawn = table.text(weights).is_not_null().to_numpy() if weights else np.zeros(1, bool)
        return np.where(drawn, Selected.AUDIT, Selected.CHOSEN if is_sheet(table) else Selected.GIVEN).astype(np.int8)
    codes = {"audit": int(Selected.AUDIT), "chosen": int(Selected.CHOSEN)}
    cells = spelt_alike(table.columns[name])
    return cells.replace_strict(codes, default=int(Selected.GIVEN), return_dtype=pl.Int8).to_numpy()


def _draws(table: Table) -> tuple[Ints, Floats | float]:
    """How each row was selected, and its weight. Any one weight for those that were lost would bias the estimate."""
    selected, name = _selected(table), table.find("audit_weight")
    audit = selected == Selected.AUDIT
    if name is None:
        return np.where(audit, Selected.GIVEN, selected), 1.0
    weights, lost = parse_numbers(table, name)[0].cast(pl.Float64).to_numpy(), table.text(name).is_null().to_numpy()
    bad = np.flatnonzero(audit & ~lost & ~(np.isfinite(weights) & (weights > 0)))
    if len(bad):
        raise InputError(
            f"{table.where(bad[0])} is an audit row, but its audit_weight is not a positive number. Put back "
            "the number that the sheet came with, or empty the cell."
        )
    return np.where(audit & lost, Selected.GIVEN, selected), np.where(audit & ~lost, weights, 1.0)
