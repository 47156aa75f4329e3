"""From a raw table to Items, and from Items back to the raw columns behind them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabels.core.arrays import Bools, Ints, Values
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.items import Items, Recipe
from fewlabels.core.spill import let_go
from fewlabels.sources.columns import A_COUNTER, expects_gaps, gaps_and_novelties
from fewlabels.sources.copies import A_COPY, label_copies
from fewlabels.sources.encoding import encode, fit_recipe, identity_recipe, match_columns, unknown_columns
from fewlabels.sources.images import measured_alike
from fewlabels.sources.item_columns import item_roles, loose_groups, not_features, notes_on
from fewlabels.sources.long import ids_in, long_answers
from fewlabels.sources.raw import Raw, place_columns, places_in
from fewlabels.sources.roles import Options, Roles, identifiers, is_sheet
from fewlabels.tables.blocks import whole_of
from fewlabels.tables.read import read_table
from fewlabels.tables.table import Table


@dataclass(frozen=True, eq=False)
class Cells:
    """The raw columns behind some Items. Called with rows, it gives those that a person may see."""

    raw: Raw
    roles: Roles
    inputs: list[str]
    shown: list[str]

    def __call__(self, rows: Ints) -> dict[str, list[Any]]:
        columns = self.raw.table.columns
        return {name: columns[name].gather(np.asarray(rows, np.intp)).to_list() for name in self.shown}


def cells_of(items: Items) -> Cells:
    """The raw columns of any Items. Those made by hand have only their features."""
    if isinstance(items.cells, Cells):
        return items.cells
    if items.recipe:
        raise InputError(
            f"The features of {items.source} were made for another model, and their raw columns are gone. "
            "Give the table or the folder that they came from."
        )
    table = read_table(items.features)
    return Cells(Raw(table, named=False), Roles(), list(table.columns), [])


def broken_rows(items: Items) -> Bools:
    """Rows with many empty cells, or with text that the recipe's pool never had. Features show neither."""
    broken = np.zeros(len(items), bool)
    empty, unexpected = np.zeros((2, len(items)), np.int32)
    if not (isinstance(items.cells, Cells) and items.recipe):
        return broken
    steps, table = items.recipe["steps"], items.cells.raw.table
    for step, name in zip(steps, match_columns(items.recipe, table, items.cells.inputs), strict=True):
        gaps, novel = gaps_and_novelties(step, table, name)
        empty += gaps
        unexpected += gaps & (not expects_gaps(step))
        broken |= novel & (not step.get("other"))
        let_go()
    return broken | (2 * empty > len(steps)) | (unexpected > max(1, len(steps) / 4))


def suits(recipe: Recipe, raw: Raw) -> bool:
    """Whether a source was measured as a recipe needs."""
    return not raw.recipe or measured_alike(recipe.get("measured", raw.recipe), raw.recipe)


def follow(recipe: Recipe, raw: Raw, inputs: list[str]) -> tuple[Any, tuple[str, ...]]:
    """The features that a recipe makes of a source, and their names."""
    if not suits(recipe, raw):
        raise InputError(
            f"The features in {raw.table.source} were measured in another way than the model's. Give the "
            "images themselves."
        )
    recipe = recipe or identity_recipe(inputs)
    return encode(recipe, raw.table, match_columns(recipe, raw.table, inputs))


def from_raw(raw: Raw, recipe: Recipe | None, options: Options, ignore: list[str]) -> Items:
    """Give each column its role, and make features by the recipe or by one that is fitted here."""
    table, whole = raw.table, whole_of(raw.table)
    if not len(table):
        raise InputError(f"{table.source} has no rows. Give a row for each item.")
    ignored = [table.require(name, "--ignore") for name in ignore if recipe is None or table.find(name)]
    kept = [table.require(name, "--keep") for name in raw.kept if recipe is None]
    roles = whole.settled("roles", lambda: item_roles(raw, recipe, options, [*ignored, *kept]))
    left_out = not_features(table, roles, ignored)
    places = place_columns(table)
    left_out |= {name: "only X makes features" for name in raw.aside if name not in (*roles.columns.values(), *places)}
    taken = {*roles.columns.values(), *left_out, *places}
    inputs = [name for name in table.columns if name not in taken]
    ids = _distinct_ids(table, roles)
    label = roles.get("label")
    doubted = [name for name in inputs if name not in kept]
    copies = list(label_copies(table, table.text(label), doubted)) if label and table.within is None else []
    notes = [*table.notes, *roles.notes]
    if recipe is None:
        left_out |= dict.fromkeys(identifiers(table, doubted, options), "an identifier. If it is none, use --keep")
        left_out |= dict.fromkeys(copies, A_COPY)
        recipe = fit_recipe(table, inputs, raw.named, left_out, bool(roles.get("bag")), raw.intensities, kept)
        recipe["roles"] = {role: roles.columns[role] for role in options if options[role] and roles.get(role)}
        recipe |= {"measured": raw.recipe} if raw.recipe else {}
        # Nobody chose the features of tiles, so those that go unused are no news.
        told = {name: why for name, why in left_out.items() if name in ignored or "slides" not in raw.recipe}
        notes += notes_on(recipe, told)
        notes += [] if raw.ours else loose_groups(table, roles)
    elif recipe and (unknown := unknown_columns(recipe, table, match_columns(recipe, table, inputs))):
        notes.append(f"No value that the model knows is in {listing(unknown, 20)}. Check how they are filled in.")
    features, names = follow(recipe, raw, inputs)
    hidden = {*copies, *(name for name, why in left_out.items() if why in ("empty", A_COUNTER))}
    shown = places + [name for name in inputs if name not in hidden and (not raw.recipe or name in raw.channels)]
    labels = long_answers(table, ids, roles) if label else None
    if label and labels is not None and not is_sheet(table):
        labels = labels[table.text(label).is_not_null().to_numpy()] or None
    group, bag = (table.values(name) if (name := roles.get(role)) else None for role in ("group", "bag"))
    return Items(
        ids,
        features,
        names,
        recipe,
        group=group,
        bag=bag,
        places=places_in(table),
        pixels=raw.pixels,
        cells=Cells(raw, roles, inputs, shown),
        labels=labels,
        source=table.source,
        notes=tuple(notes),
        channels=raw.channels,
        scenes=raw.scenes,
    )


def _distinct_ids(table: Table, roles: Roles) -> Values:
    name = roles.get("id")
    if name is None:
        return table.row_numbers()
    ids, column, whole = ids_in(table, name), table.columns[name], whole_of(table)
    if (text := column if column.dtype.is_integer() else table.text(name)).has_nulls():
        raise InputError(f"{table.where(text.is_null().arg_true()[0])} has no {name}. Add it, or remove the row.")
    n, first = whole.settled(("repeats", name), lambda: whole.repeats(name, most=8))
    if n:
        more = f" and {n - len(first):,} more" if n > len(first) else ""
        raise InputError(
            f"{table.source}, row {first['row'][0]}: column {name!r} has {count(n, 'id')} more than once: "
            f"{listing(first['cell'])}{more}. Give each item its own id, or name another column with --id-column "
            "(none for row numbers)."
        )
    return ids
