"""From tiles or slides to Items with a row for each bag."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from fewlabels.core.arrays import Floats, Ints, Values, factorize, members, narrowed
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.ids import id_key
from fewlabels.core.items import Items, Recipe
from fewlabels.core.progress import track
from fewlabels.core.spill import let_go
from fewlabels.sources.columns import apply_step, feature_names
from fewlabels.sources.encoding import match_columns
from fewlabels.sources.instances import Instances, instances_of, origin_of
from fewlabels.sources.tabled import cells_of
from fewlabels.tables.read import read_table

By = Literal["bag", "group"]

UNSCALED = "unscaled features"
"""The key of `unscaled` in `Items.derived`."""


def as_bags(items: Items, by: By | None = None) -> Items:
    """A row for each bag, or for each patient. Its features are its mean instance, standardised.

    The recipe gains `bags`, so that `read_items` gathers new data in the same way.

    >>> from fewlabels.sources import read_items
    >>> bags = as_bags(read_items({"bag": ["a", "b", "a"], "size": [1, 2, 4]}))
    >>> bags.ids.tolist(), bags.instances[0].tolist()
    (['a', 'b'], [[1.0], [4.0]])
    """
    source = origin_of(items)
    by = by or source.recipe.get("bags", {}).get("by", "bag")
    codes, ids = _codes(source, by)
    key = ("bags", by, codes.tobytes(), tuple(ids.tolist()))
    bags = source.derived(key, lambda: _gathered(source, codes, ids, by))
    notes = [*source.notes, *bags.notes]
    if by == "group" and source.group is None:
        notes.append("The model learnt from whole patients, but no group is given: each bag is taken on its own.")
    instances = instances_of(bags)
    if instances.origin is not source:
        instances = replace(instances, origin=source)
    return replace(bags, group=_groups(source, codes, ids), notes=tuple(notes), instances=instances)


def _keys(values: Values) -> Values:
    """Each value as the text on which it joins."""
    codes, distinct = factorize(values)
    return np.array(list(map(id_key, distinct.tolist())), object)[codes]


def _codes(source: Items, by: By) -> tuple[Ints, Values]:
    """Each row's bag, and the bags' names. A slide that belongs to nothing larger is a bag on its own."""
    names = np.full(len(source), None)
    whole = None if source.instances is None else source.ids
    for given in (whole, source.bag, source.group if by == "group" else None):
        if given is not None:
            names = np.where(_keys(given) != "", given.astype(object), names)
    keys = _keys(names)
    if (keys == "").all():
        raise InputError(
            f"There are no bags in {source.source}. Add a bag column, name it with --bag-column, or give --meta."
        )
    if (loose := keys == "").any():
        raise InputError(
            f"{count(int(loose.sum()), 'item')} of {source.source} in no bag: {listing(source.ids[loose])}. "
            "Give each its bag, or remove it."
        )
    codes = factorize(keys)[0]
    return codes, narrowed(names[np.unique(codes, return_index=True)[1]])


def _groups(source: Items, codes: Ints, ids: Values) -> Values | None:
    if source.group is None:
        return None
    keys, group = _keys(source.group), np.full(len(ids), None)
    named = np.flatnonzero(keys != "")
    group[codes[named]] = source.group[named]
    if len(torn := np.unique(codes[named][_keys(group)[codes[named]] != keys[named]])):
        raise InputError(
            f"In {source.source}, the bags {listing(ids[torn])} each have more than one group. A bag belongs to one "
            "patient: correct the groups, or give the bags of different patients different names."
        )
    return group


def _gathered(source: Items, codes: Ints, ids: Values, by: By) -> Items:
    parts = members(codes)
    instances = _of_tiles(source, parts) if source.instances is None else _of_slides(source, parts)
    slides = len(source.bag_ids)
    instances = replace(instances, origin=source, merged=slides > len(ids) or (by == "group" and slides > 0))
    names = tuple(name for step in _steps(source.recipe) for name in feature_names(step))
    means = np.full((len(ids), len(names) or instances[int(instances.sizes.argmax())].shape[1]), np.nan)
    held = np.flatnonzero(instances.sizes).tolist()
    for row in track(held, "Looking through the bags", len(held)):
        means[row] = _mean(instances[row])
    known = source.recipe.get("bags")
    if known is None:
        centre = np.nan_to_num(_mean(means))
        unit = np.sqrt(np.nan_to_num(_mean((means - centre) ** 2)))
        known = {
            "by": by,
            "centre": centre.tolist(),
            "unit": np.where(unit > 1e-6 * np.abs(centre), unit, 1).tolist(),
        }
    features = np.nan_to_num((means - known["centre"]) / known["unit"]).clip(-1e6, 1e6).astype(np.float32)
    return Items(
        *(ids, features, names, {**source.recipe, "bags": known}),
        cells=lambda rows: {"instances": instances.sizes[rows].tolist()},
        labels=source.labels,
        source=source.source,
        notes=tuple(_notes(source, ids, instances)),
        instances=instances,
    )


def _mean(rows: Floats) -> Floats:
    """The mean of each column's known values, or NaN."""
    mean = rows.mean(axis=0, dtype=float)
    if not np.isnan(mean).any():
        return mean
    known = np.count_nonzero(~np.isnan(rows), axis=0)
    return np.nansum(rows, axis=0, dtype=float) / np.where(known, known, np.nan)


def _notes(source: Items, ids: Values, instances: Instances) -> Iterator[str]:
    slides = source.instances is not None
    if len(empty := source.ids[instances_of(source).sizes == 0] if slides else ids[instances.sizes == 0]):
        yield f"Empty: {listing(empty, 50)}. An empty bag teaches nothing, and its prediction is the classes' shares."
    if source.places is None and {"x", "y"} <= set(source.names):
        yield "The columns x and y are features. If they are places, add a file column, and you get heat maps."


def _steps(recipe: Recipe) -> list[Recipe]:
    """A bag learner fills gaps itself, so they need no features of their own."""
    steps = recipe.get("steps", [])
    return [step if step["kind"] == "text" else {**step, "scaling": {}, "gaps": False, "root": False} for step in steps]


def unscaled(tiles: Items) -> Floats:
    """The features in their own units, with NaN for a gap. Standard scores would blow up the rarest sparse ones."""

    def encoded() -> Floats:
        if not tiles.recipe:
            return tiles.features
        cells, steps = cells_of(tiles), _steps(tiles.recipe)
        table = cells.raw.table
        features, filled = np.empty((len(table), sum(len(feature_names(step)) for step in steps)), np.float32), 0
        if not steps:
            raise InputError(f"There are no features in {tiles.source}, so there is nothing to learn from.")
        for step, at in zip(steps, match_columns(tiles.recipe, table, cells.inputs), strict=True):
            for column, _ in apply_step(step, table, at):
                features[:, filled] = np.where(np.abs(column) < 1e38, column, np.nan)
                filled += 1
            let_go()
        return features

    return tiles.derived(UNSCALED, encoded)


def _of_tiles(tiles: Items, parts: list[Ints]) -> Instances:
    features = unscaled(tiles)
    # A row with no features is how a table says that a bag is empty.
    held = np.asarray(~np.isnan(features).all(axis=1))
    parts = [rows[held[rows]] for rows in parts]
    slides = tiles.group if tiles.bag is None else tiles.bag
    assert slides is not None
    frame = pl.DataFrame({"id": tiles.index.keys, "bag": _keys(slides).tolist()})
    frame = frame.with_columns(row=pl.int_range(pl.len()).over("bag"))
    if (places := tiles.places) is not None:
        numbers = {"x": places.x, "y": places.y, "size": np.where(places.size > 0, places.size, np.nan)}
        frame = frame.with_columns(file=pl.Series(_keys(places.file).tolist()), **numbers).fill_nan(None)
    return Instances(np.array(list(map(len, parts))), lambda row: features[parts[row]], lambda row: frame[parts[row]])


def _of_slides(slides: Items, parts: list[Ints]) -> Instances:
    each, columns = instances_of(slides), _columns(slides)

    def read(row: int) -> Floats:
        held = [each[part] for part in parts[row] if each.sizes[part]] or [np.empty((0, len(slides.names)))]
        bag = np.asarray(held[0] if len(held) == 1 else np.concatenate(held))[:, columns]
        return np.where(np.isinf(bag), np.nan, bag) if np.isinf(bag).any() else bag

    def listed(row: int) -> pl.DataFrame:
        return pl.concat([each.members(part) for part in parts[row].tolist()], how="diagonal")

    return Instances(np.array([each.sizes[rows].sum() for rows in parts]), read, listed)


def _columns(slides: Items) -> slice | list[int]:
    """The arrays' columns that the recipe uses. A model that learnt from a table may have left some out."""
    if not slides.recipe:
        return slice(None)
    if worded := [step["name"] for step in slides.recipe["steps"] if step["kind"] == "text"]:
        raise InputError(f"The model needs the text columns {listing(worded)}, which arrays lack. Give a table.")
    header = replace(read_table(np.zeros((1, len(slides.names)))), source=slides.source)
    position = {name: at for at, name in enumerate(slides.names)}
    used = [position[name] for name in match_columns(slides.recipe, header, slides.names)]
    return slice(None) if used == list(range(len(position))) else used
