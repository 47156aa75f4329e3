"""From any source to Items."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fewlabels.core.answers import Level
from fewlabels.core.arrays import as_values, factorize
from fewlabels.core.errors import InputError
from fewlabels.core.items import Items, Recipe
from fewlabels.images.imaging import Imaging
from fewlabels.sources.instances import origin_of
from fewlabels.sources.meta import with_meta
from fewlabels.sources.raw import read_raw, refuse_image_options
from fewlabels.sources.roles import keeps_text
from fewlabels.sources.slides import open_slides, tiles_of
from fewlabels.sources.tabled import cells_of, follow, from_raw, suits
from fewlabels.tables.frames import as_row
from fewlabels.tables.read import is_path, read_table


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
    keep: Sequence[str] = (),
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
    keep : list of str
        Columns that are features, though they look like a copy of the label or an identifier.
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
    ignore, keep = ([name for name in as_values(names).tolist() if name is not None] for names in (ignore, keep))
    if meta is not None:
        meta = read_table(meta)
        meta_options = {r: name if name and meta.find(name) else None for r, name in options.items()}
        del meta_options["label"]
        options |= {role: None for role in ("group", "bag") if meta_options[role]}
    plain = not (ignore or keep or any(options.values()))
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
        items = from_raw(replace(raw, kept=(*raw.kept, *keep)), recipe, options, ignore)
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
    return from_raw(tiles_of(slides), recipe, dict.fromkeys(("id", "label", "group", "bag")), [])


def _encoded_again(items: Items, recipe: Recipe) -> Items:
    cells = cells_of(items)
    if (images := cells.raw.images) and not suits(recipe, cells.raw):
        again = read_items(images.path, recipe=recipe, **images.imaging.given)
        if np.array_equal(again.ids, items.ids):
            return replace(again, group=items.group, bag=items.bag, labels=items.labels)
    features, names = follow(recipe, cells.raw, cells.inputs)
    return replace(items, features=features, names=names, recipe=recipe, _derived={})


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
