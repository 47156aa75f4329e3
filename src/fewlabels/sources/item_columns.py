"""What each column of a table of items is for."""

import re

import polars as pl

from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.items import Recipe
from fewlabels.sources.columns import TINY
from fewlabels.sources.copies import LABEL_WORDS
from fewlabels.sources.raw import Raw, place_columns
from fewlabels.sources.roles import SHEET_COLUMNS, Options, Roles, find_roles, index_column, is_sheet
from fewlabels.tables.blocks import whole_of
from fewlabels.tables.headers import COPY, SYNONYMS, UNNAMED, is_index, words_in
from fewlabels.tables.table import Table

_MEASURED = re.compile(r"[<>-]?\d+[.,:/]\d")


def item_roles(raw: Raw, recipe: Recipe | None, options: Options, ignored: list[str]) -> Roles:
    """The roles that the model's own table had are recalled, and no synonym takes one of its features."""
    table, known = raw.table, recipe or {}
    recalled = {role: name for role, name in known.get("roles", {}).items() if table.find(name)}
    sought = {role: recalled.get(role) if name is None else name for role, name in options.items()}
    spared = {*ignored, *(table.find(step["name"]) or "" for step in known.get("steps", ()))}
    measured = set(table.columns) - set(raw.aside) if raw.ours else set()
    no_synonym = {*measured, *spared, *place_columns(table)}
    roles = find_roles(table, {**sought, "rater": None}, one_row_each=True, spared=no_synonym)
    index = index_column(table)
    if sought["id"] is None and index and index not in {*roles.columns.values(), *spared}:
        # Repeats in the index of a pool are to be named as a fault; new data may well be a resample.
        binding = index == table.index and not table.from_file and recipe is None
        if binding or _are_row_names(table, index):
            roles.columns.setdefault("id", index)
    if sought["id"] is None and (bag := roles.get("bag")) and _differs_in_each_row(table, bag):
        roles.columns.setdefault("id", bag)
    if sought["label"] is None and (label := table.find("label")) and _numbers_objects(table, label):
        roles.columns.pop("label", None)
        if sought["id"] is None:
            roles.columns.setdefault("id", label)
        roles.notes.append(
            f"Column {label!r} has another whole number in each row, so it names the items and holds no labels. "
            "If it does hold them, name it with --label-column."
        )
    return roles


def _numbers_objects(table: Table, name: str) -> bool:
    """In a table from scikit-image or ImageJ, `label` is the object's number in its mask."""
    whole, last, ascends, small = whole_of(table), pl.Series(dtype=pl.Int64), True, True
    if len(whole) < TINY or whole.first(name, 1000).is_duplicated().any():
        return False
    for cells in whole.texts(name):
        numbers = cells.cast(pl.Int64, strict=False)
        if numbers.has_nulls():
            return False
        ascends, last = ascends and pl.concat([last, numbers]).is_sorted(), numbers.tail(1)
        small = small and bool(numbers.is_between(0, 10 * len(whole)).all())
    return (ascends or small) and _differs_in_each_row(table, name)


def _differs_in_each_row(table: Table, name: str) -> bool:
    whole = whole_of(table)
    return whole.n_distinct(name) == len(whole)


def not_features(table: Table, roles: Roles, ignored: list[str]) -> dict[str, str]:
    """The columns with no role that are still no features, and why."""
    reasons = {name: "without a name" for name in table.columns if name.startswith(UNNAMED)}
    for name in (*SYNONYMS, *(SHEET_COLUMNS if is_sheet(table) else ())):
        reasons |= dict.fromkeys(table.spelt_like(name), "a reserved name")
    index = index_column(table)
    if index and (index == table.index or _are_row_names(table, index)):
        reasons[index] = "row names"
    reasons |= dict.fromkeys(ignored, "as asked")
    return {name: why for name, why in reasons.items() if name not in roles.columns.values()}


def notes_on(recipe: Recipe, left_out: dict[str, str]) -> list[str]:
    """What was left out and why, and what was kept but deserves a look."""
    by_reason: dict[str, list[str]] = {}
    for name, why in left_out.items():
        by_reason.setdefault(why, []).append(name)
    notes = [f"Left out {listing(names)}: {why}." for why, names in by_reason.items()]
    for step in recipe["steps"]:
        name = step["name"]
        if step.get("words"):
            notes.append(f"In column {name!r}, took {listing(step['words'], 3)} as missing.")
        if step.get("unit"):
            notes.append(f"Read column {name!r} as numbers in {step['unit']}.")
        if len(typed := list(filter(_MEASURED.match, step.get("values", ())))) >= TINY:
            notes.append(f"Took column {name!r} as text, since {listing(typed, 2)} are not numbers of one kind.")
        if COPY in name:
            notes.append(f"More than one column is called {name.split(COPY)[0]!r}. Each is a feature.")
    if telling := [step["name"] for step in recipe["steps"] if words_in(step["name"]) & LABEL_WORDS]:
        notes.append(f"Used as features: {listing(telling)}. Leave out what gives the label away, with --ignore.")
    return notes


def loose_groups(table: Table, roles: Roles) -> list[str]:
    """A note on the items that have no group. One that stands only in its first row, as in merged cells, is refused."""
    name = roles.get("group")
    if name is None or roles.get("bag") or not (loose := (cells := table.text(name)).null_count()):
        return []
    once_each = cells[0] is not None and 1 < cells.count() == cells.drop_nulls().n_unique()
    if table.from_file and once_each and 3 * loose >= max(len(cells), TINY):
        raise InputError(
            f"{table.where(cells.is_null().arg_true()[0])} has no {name}, and none stands in more than one row. "
            "If it is that of the row above, fill it down, since a group must stay in one fold. Or else use "
            "--group-column none."
        )
    return [f"Column {name!r} is empty for {count(loose, 'item')}. Each of those is taken as a group of its own."]


def _are_row_names(table: Table, name: str) -> bool:
    """A column that is only called `index` or `row` may be a measurement."""
    decimals = is_index(name) and whole_of(table).first(name, 100).str.contains(r"^-?\d*\.\d+$").any()
    return not decimals and _differs_in_each_row(table, name)
