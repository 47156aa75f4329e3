"""From any source to Items."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewlabels.core.answers import Level
from fewlabels.core.arrays import Bools, Ints, Values, as_values, factorize
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.items import Items, Recipe
from fewlabels.images.imaging import Imaging
from fewlabels.sources.columns import expects_gaps, gaps_and_novelties
from fewlabels.sources.encoding import encode, fit_recipe, identity_recipe, label_copies, match_columns, unknown_columns
from fewlabels.sources.images import measured_alike
from fewlabels.sources.instances import origin_of
from fewlabels.sources.item_columns import item_roles, not_features, notes_on
from fewlabels.sources.long import ids_in, long_answers
from fewlabels.sources.meta import with_meta
from fewlabels.sources.raw import Raw, place_columns, places_in, read_raw, refuse_image_options
from fewlabels.sources.roles import Options, Roles, identifiers, is_sheet, keeps_text
from fewlabels.sources.slides import open_slides, tiles_of
from fewlabels.tables.frames import as_row
from fewlabels.tables.read import is_path, read_table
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


def read_items(
    source: Any,
    *,
    recipe: Recipe | None = None,
    meta: Any = None,
    id_column: str | None = None,
    label_column: str | None = None,
    group_column: str | None = None,
    bag_column: str | None = None,
    ignore: Sequence[str] = (),
    sheet: str | int | None = None,
    tile: int | None = None,
    mpp: float | None = None,
    slide_mpp: float | None = None,
    masks: str | os.PathLike[str] | None = None,
    channels: str | os.PathLike[str] | None = None,
    normalise: bool | None = None,
    neighbours: bool | None = None,
    features: str | Sequence[str] | None = None,
    nuclei_masks: str | os.PathLike[str] | None = None,
    embed: str | os.PathLike[str] | None = None,
) -> Items:
    """Read the things to be classified, and make features that suit any learner.

    Parameters
    ----------
    source : path, dataframe, 2-D array, list of rows or Items
        The path of a table, an ARFF, MATLAB or AnnData file, an image or a folder of images. Where there is no id,
        it is the row number from 0. A folder of HDF5 files, or a list of 2-D arrays, gives a row for each bag.
    recipe : dict, optional
        The `recipe` of other Items, to give these the same treatment.
    meta : path or dataframe, optional
        A table that gives a `group` or a `bag` for each id.
    id_column, label_column, group_column, bag_column : str, optional
        For a column with a name of its own. "none" says that there is no such column.
    ignore : list of str
        Columns that are not to be features.
    sheet : str or int, optional
        A workbook's sheet.
    tile : int, optional
        Cut the tissue of slides or large images into squares of this many pixels.
    mpp : float, optional
        Cut tiles at this resolution, in µm a pixel.
    slide_mpp : float, optional
        The resolution of the images that do not state theirs.
    masks : path, optional
        Label masks, which pair with the images by name. Each cell is then an item.
    channels : path, optional
        A file of the channels' names.
    normalise, neighbours : bool, optional
        Whether to even out the markers between images, and to add the features of the cells or tiles around.
    features : list of str, optional
        The families of image features.
    nuclei_masks : path, optional
        Masks of the nuclei, in place of finding them.
    embed : str or path, optional
        A Hugging Face model, by name or folder, whose embeddings are to be features.

    Examples
    --------
    >>> items = read_items({"id": ["a", "b", "c"], "size": [1, None, 3], "stain": ["HE", "he", "IHC"]})
    >>> items.names
    ('size', 'size=(missing)', 'stain=ihc')
    >>> read_items({"Stain": ["IHC"], "Size": [3]}, recipe=items.recipe).features.tolist()
    [[1.0, 0.0, 1.0]]
    """
    given, options = source, {"id": id_column, "label": label_column, "group": group_column, "bag": bag_column}
    ignore = [name for name in as_values(ignore).tolist() if name is not None]
    if meta is not None:
        meta = read_table(meta)
        meta_options = {r: name if name and meta.find(name) else None for r, name in options.items()}
        del meta_options["label"]
        options |= {role: None for role in ("group", "bag") if meta_options[role]}
    plain = not (ignore or any(options.values()))
    imaging = Imaging.of(
        tile=tile, mpp=mpp, slide_mpp=slide_mpp, masks=masks, channels=channels, normalise=normalise,
        neighbours=neighbours, features=features, nuclei_masks=nuclei_masks, embed=embed,
    )  # fmt: skip
    measured = (recipe or {}).get("measured", {})
    # Slides may have HDF5 files beside them.
    if not (isinstance(source, Items) or (is_path(source) and (imaging.given or "slides" in measured))):
        source = open_slides(source) or source
    if isinstance(source, Items):
        refuse_image_options(imaging, source.source)
        if plain and meta is None and recipe in (None, source.recipe) and source is given:
            return source
        source = origin_of(source)
    if isinstance(source, Items) and source.instances is not None:
        if not plain:
            raise InputError(
                f"There are no columns in {source.source}. Give groups in the labels file, or with --meta."
            )
        items = replace(source, recipe=recipe or source.recipe, _derived={})
    elif isinstance(source, Items) and plain:
        items = source if recipe is None or recipe == source.recipe else _encoded_again(source, recipe)
    else:
        recalled = (recipe or {}).get("roles", {})
        keep_text = keeps_text(*options.values(), *recalled.values())
        source = as_row(source, (recipe or {}).get("inputs", ()))
        ready = cells_of(source).raw if isinstance(source, Items) else None
        raw = ready or read_raw(source, measured, sheet, keep_text, imaging)
        items = _from_raw(raw, recipe, options, ignore)
    if meta is not None:
        items = with_meta(items, meta, meta_options)
    return _at_its_level(_with_bag_labels(items), recipe)


def _at_its_level(items: Items, recipe: Recipe | None) -> Items:
    """A row for each bag or for each instance: as the recipe has it, and else as the source does."""
    from fewlabels.sources.gathering import as_bags

    if (items.instances is not None and recipe is None) or "bags" in (recipe or {}):
        return as_bags(items)
    return items if items.instances is None else as_tiles(items, recipe)


def as_tiles(slides: Items, recipe: Recipe | None = None) -> Items:
    """A row for each instance of some slides."""
    return _from_raw(tiles_of(slides), recipe, dict.fromkeys(("id", "label", "group", "bag")), [])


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
    return broken | (2 * empty > len(steps)) | (unexpected > max(1, len(steps) / 4))


def _encoded_again(items: Items, recipe: Recipe) -> Items:
    cells = cells_of(items)
    if (images := cells.raw.images) and not _suits(recipe, cells.raw):
        again = read_items(images.path, recipe=recipe, **images.imaging.given)
        if np.array_equal(again.ids, items.ids):
            return replace(again, group=items.group, bag=items.bag, labels=items.labels)
    features, names = _follow(recipe, cells.raw, cells.inputs)
    return replace(items, features=features, names=names, recipe=recipe, _derived={})


def _suits(recipe: Recipe, raw: Raw) -> bool:
    return not raw.recipe or measured_alike(recipe.get("measured", raw.recipe), raw.recipe)


def _follow(recipe: Recipe, raw: Raw, inputs: list[str]) -> tuple[Any, tuple[str, ...]]:
    if not _suits(recipe, raw):
        raise InputError(
            f"The features in {raw.table.source} were measured in another way than the model's. Give the "
            "images themselves."
        )
    recipe = recipe or identity_recipe(inputs)
    return encode(recipe, raw.table, match_columns(recipe, raw.table, inputs))


def _from_raw(raw: Raw, recipe: Recipe | None, options: Options, ignore: list[str]) -> Items:
    table = raw.table
    if not len(table):
        raise InputError(f"{table.source} has no rows. Give a row for each item.")
    ignored = [table.require(name, "--ignore") for name in ignore if recipe is None or table.find(name)]
    roles = item_roles(raw, recipe, options, ignored)
    left_out = not_features(table, roles, ignored)
    places = place_columns(table)
    left_out |= {name: "only X makes features" for name in raw.aside if name not in (*roles.columns.values(), *places)}
    taken = {*roles.columns.values(), *left_out, *places}
    inputs = [name for name in table.columns if name not in taken]
    ids = _distinct_ids(table, roles)
    label = roles.get("label")
    copies = list(label_copies(table, table.text(label), inputs)) if label else []
    notes = [*table.notes, *roles.notes]
    if recipe is None:
        left_out |= dict.fromkeys(identifiers(table, inputs, options), "an identifier")
        left_out |= dict.fromkeys(copies, "a copy of the label")
        recipe = fit_recipe(table, inputs, raw.named, left_out, bool(roles.get("bag")), raw.intensities)
        recipe["roles"] = {role: roles.columns[role] for role in options if options[role] and roles.get(role)}
        recipe |= {"measured": raw.recipe} if raw.recipe else {}
        # Nobody chose the features of tiles, so those that go unused are no news.
        told = {name: why for name, why in left_out.items() if name in ignored or "slides" not in raw.recipe}
        notes += notes_on(recipe, told, has_label=bool(label))
    elif recipe and (unknown := list(unknown_columns(recipe, table, match_columns(recipe, table, inputs)))):
        notes.append(f"No value that the model knows is in {listing(unknown, 20)}. Check how they are filled in.")
    features, names = _follow(recipe, raw, inputs)
    hidden = {*copies, *(name for name, why in left_out.items() if why in ("empty", "a row counter"))}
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
    ids, text = ids_in(table, name), table.text(name)
    if text.has_nulls():
        raise InputError(f"{table.where(text.is_null().arg_true()[0])} has no {name}. Add it, or remove the row.")
    if text.n_unique() < len(text):
        again = (~text.is_first_distinct()).arg_true()
        repeated = text.gather(again).unique(maintain_order=True)
        raise InputError(
            f"{table.where(again[0])}: column {name!r} has {count(len(repeated), 'id')} more than once: "
            f"{listing(repeated)}. Give each item its own id, or name another column with --id-column "
            "(none for row numbers)."
        )
    return ids


def _with_bag_labels(items: Items) -> Items:
    """Labels that are constant within each bag are the bags' labels."""
    labels = items.labels
    if labels is None or items.bag is None or labels.level[0] == Level.BAG or None in items.bag_ids.tolist():
        return items
    bags = factorize(items.bag)[0]
    rows = np.arange(len(items)) if len(labels) == len(items) else items.index.find(labels.id)
    codes = np.full(len(items), -1)
    codes[rows] = factorize(labels.label)[0]
    first = np.unique(bags, return_index=True)[1]
    if (codes != codes[first][bags]).any():
        return items
    chosen = np.flatnonzero(np.isin(rows, first))
    level = np.full(len(chosen), Level.BAG, np.int8)
    return replace(items, labels=replace(labels[chosen], id=items.bag[rows[chosen]], level=level))
