"""From raw columns to one matrix of features, by a recipe that gives new data the same treatment."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from fewlabels.core.arrays import Floats, chunks
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.items import Recipe
from fewlabels.core.spill import let_go, spilled
from fewlabels.core.threads import mapped
from fewlabels.sources.columns import LeftOut, Step, apply_step, feature_names, fit_column, gaps_and_novelties
from fewlabels.sources.roles import only_column
from fewlabels.sources.scaling import UNCHANGED, scaled
from fewlabels.tables.blocks import whole_of
from fewlabels.tables.headers import COPY
from fewlabels.tables.table import Table

_STRIPE, _WIDEST = 2**23, 64
"""At most so many numbers, of so many features, are made at a time."""

_BLOCK = 2**16
"""So many of them are scaled and copied together, while they are in the cache."""

_MOST_IN_MEMORY = 2**27
_WORTH_THREADS = 200_000


def fit_recipe(
    table: Table,
    inputs: Sequence[str],
    named: bool,
    left_out: dict[str, str],
    bagged: bool = False,
    intensities: bool = False,
    kept: Sequence[str] = (),
) -> Recipe:
    """Fit a step for each input that is not `left_out`, and add to that why others make no features.

    In a table of bags, only a column that numbers the rows in their order is taken for a counter.
    """

    def fit(name: str) -> Step | str:
        may_count = named and len(inputs) > 1 and (not bagged or _ascends(table.columns[name]))
        try:
            return fit_column(table, name, may_count and not intensities and name not in kept, intensities)
        except LeftOut as reason:
            return str(reason)
        finally:
            let_go()

    names = [name for name in inputs if name not in left_out]
    fitted = dict(zip(names, mapped(fit, names, threaded=len(table) >= _WORTH_THREADS), strict=True))
    left_out |= {name: why for name, why in fitted.items() if isinstance(why, str)}
    steps = [step for step in fitted.values() if not isinstance(step, str)]
    return {"steps": steps, "inputs": list(inputs), "named": named}


def _ascends(column: pl.Series) -> bool:
    return column.cast(pl.Float64, strict=False).is_sorted()


def identity_recipe(inputs: Sequence[str]) -> Recipe:
    """What the empty recipe of `Items.ready` stands for: numbers that need no preparation."""
    steps = [{"name": n, "kind": "number", "words": [], "scaling": UNCHANGED, "gaps": False} for n in inputs]
    return {"steps": steps, "inputs": list(inputs), "named": False}


def match_columns(recipe: Recipe, table: Table, inputs: Sequence[str]) -> list[str]:
    """The table's column for each step: by name, or by position where either side has no names."""
    needed = [step["name"] for step in recipe["steps"]]
    found = [table.find(name) for name in needed]
    if table.named and None not in found and len(set(found)) == len(found):
        for name in {n for n in needed if len(table.spelt_like(n)) > 1 and COPY not in n}:
            only_column(table, name, taken=set(recipe["inputs"]) - {name})
        return list(map(str, found))
    if table.named and recipe["named"]:
        missing = [name for name, at in zip(needed, found, strict=True) if at is None or found.count(at) > 1]
        raise InputError(
            f"{table.source} lacks {count(len(missing), 'column')} that the model needs: {listing(missing, 20)}. "
            "Add or rename them."
        )
    for order in (recipe["inputs"], needed if recipe["named"] else None):
        if order is not None and len(order) == len(inputs):
            at = dict(zip(order, inputs, strict=True))
            return [at[name] for name in needed]
    raise InputError(
        f"{table.source} has {count(len(inputs), 'feature')}, but the model was trained with "
        f"{len(recipe['inputs']):,}. Give the same columns in the same order."
    )


def encode(recipe: Recipe, table: Table, columns: Sequence[str]) -> tuple[Floats, tuple[str, ...]]:
    """The features and their names, given the table's column for each step."""
    names = tuple(name for step in recipe["steps"] for name in feature_names(step))
    if len(table) * len(names) <= _MOST_IN_MEMORY:
        features = np.empty((len(table), len(names)), np.float32)
        _fill(features, recipe, table, columns)
        return features, names
    features, whole = spilled(len(table), len(names), "C"), whole_of(table)
    for rows in chunks(len(table), len(names), _MOST_IN_MEMORY // 8):
        _fill(features[rows], recipe, whole.take(table.start + rows.start, table.start + rows.stop), columns)
    return features, names


def _fill(features: Floats, recipe: Recipe, table: Table, columns: Sequence[str]) -> None:
    made = (f for step, at in zip(recipe["steps"], columns, strict=True) for f in apply_step(step, table, at))
    for part in chunks(features.shape[1], max(len(table), _STRIPE // _WIDEST), _STRIPE):
        stripe, scalings = zip(*islice(made, part.stop - part.start), strict=True)
        fill = partial(_fill_rows, features[:, part], stripe, scalings)
        list(mapped(fill, chunks(len(table), len(stripe), _BLOCK), threaded=len(table) >= _WORTH_THREADS))
        del stripe, fill
    let_go()


def _fill_rows(features: Floats, stripe: Sequence[Floats], scalings: Sequence[dict[str, float]], rows: slice) -> None:
    features[rows] = scaled(np.array([feature[rows] for feature in stripe], float), scalings).T


def unknown_columns(recipe: Recipe, table: Table, columns: Sequence[str]) -> list[str]:
    """The columns of new data in which no cell has a value that the model knows."""
    whole = whole_of(table)

    def unknown(step: Step, name: str, piece: Table) -> bool:
        column = piece.columns[name]
        if step["kind"] == "number" and column.dtype.is_numeric():
            return column.null_count() == len(column)
        if step["kind"] == "text" and str(column[0]).lower() in (*step["values"], *step["usual"]):
            return False
        if step["kind"] == "number" and np.isfinite(column.head(20).cast(pl.Float64, strict=False).to_numpy()).any():
            return False
        return bool(np.logical_or(*gaps_and_novelties(step, piece, name)).all())

    def found() -> list[str]:
        here = [pair for pair in zip(recipe["steps"], columns, strict=True) if unknown(*pair, table)]
        return [name for step, name in here if all(map(partial(unknown, step, name), whole.pieces(name)))]

    return whole.settled("unknown columns", found)
