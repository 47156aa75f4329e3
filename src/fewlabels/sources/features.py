"""Saving items as one table of raw features, and saying what was read."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabels.core.arrays import factorize
from fewlabels.core.errors import InputError, count
from fewlabels.core.items import Items
from fewlabels.core.outputs import whole_file
from fewlabels.sources.anndata import add_predictions, is_h5ad, write_anndata
from fewlabels.sources.columns import column_numbers
from fewlabels.sources.instances import instances_of, origin_of
from fewlabels.sources.items import as_tiles, read_items
from fewlabels.sources.raw import metadata_of
from fewlabels.sources.tabled import Cells, cells_of
from fewlabels.tables.read import is_path
from fewlabels.tables.write import check_table_path, write_table

_NOUNS = {"images": "image", "slides": "tile", "cells": "cell"}


def write_features(source: Any, out: str | os.PathLike[str], **options: Any) -> Items:
    """Write a source's ids and raw features as a table that reads back as the same items.

    A Parquet or AnnData file also says how images were measured, so a model trained on it predicts on the images.

    Parameters
    ----------
    source, **options
        As for `read_items`.
    out : path ending in .parquet, .h5ad, .csv, .tsv or .xlsx

    Examples
    --------
    >>> out = getfixture("tmp_path") / "items.parquet"
    >>> items = write_features({"Item": ["a", "b"], "size": ["1,5", "2,5"]}, out)
    >>> read_items(out).features.tolist()
    [[-1.0], [1.0]]
    """
    if not is_h5ad(out):
        check_table_path(out)
    for given in (source, options.get("meta")):
        if given is not None and is_path(given) and Path(given).resolve() == Path(out).resolve():
            raise InputError(f"{out} is also an input. Give another name for the output.")
    return _write(origin_of(read_items(source, **options)), Path(out))


def write_annotated(items: Items, out: Path, predictions: Mapping[str, Any]) -> None:
    """Write an .h5ad file with each column of predictions in `obs`, as fewlabels_NAME.

    It is a copy of the .h5ad file that the items came from, or else what `write_features` would write.
    """
    if items.instances is not None:
        raise InputError(f"The model labels bags, which are not the rows of {out}. End the name with .csv.")
    source = Path(items.source)
    with whole_file(out) as draft:
        if source.suffix.lower() == ".h5ad":
            shutil.copyfile(source, draft)
        else:
            _write(items, draft)
        add_predictions(draft, predictions)


def _write(items: Items, out: Path) -> Items:
    items = items if items.instances is None else as_tiles(items)
    cells = cells_of(items)
    table = cells.raw.table
    ids = table.columns["id"] if cells.raw.images and cells.roles.get("id") == "id" else items.ids  # spares a copy
    columns: dict[str, Any] = {"id": ids, "group": items.group, "bag": items.bag}
    columns |= {role: table.columns[name] for role in ("label", "rater") if (name := cells.roles.get(role))}
    if items.places is not None:
        columns |= vars(items.places)
    columns = {name: column for name, column in columns.items() if column is not None}
    columns |= {name: table.columns[name] for name in cells.inputs}
    for step in items.recipe.get("steps", ()):
        name = table.find(step["name"]) or ""
        if step["kind"] == "number" and name in cells.inputs and table.columns[name].dtype == pl.String:
            columns[name] = column_numbers(step, table, name)
    if is_h5ad(out):
        write_anndata(out, columns, cells.inputs, metadata_of(cells.raw, out))
    else:
        write_table(out, columns, metadata=metadata_of(cells.raw, out))
    return items


def describe(items: Items) -> str:
    """One line on what was read. What was left out, and why, is in `items.notes`.

    >>> describe(read_items({"patient": ["p", "p", "q"], "size": [1, 2, 4], "label": ["x", None, "y"]}))
    'Read 3 items from the table: 1 feature, 2 groups, 2 labels.'
    """
    parts = [count(items.features.shape[1], "feature")]
    if items.instances is not None:
        parts.insert(0, count(int(instances_of(items).sizes.sum()), "instance"))
    columns = len(items.recipe.get("steps", items.features.T))
    if columns != items.features.shape[1]:
        parts[-1] += f" from {count(columns, 'column')}"
    for noun, values in (("group", items.group), ("bag", items.bag)):
        if values is not None:
            parts.append(count(int(np.not_equal(factorize(values)[1], np.array(None)).sum()), noun))
    if items.labels is not None:
        parts.append(count(len(items.labels), "bag label" if items.labels.level.any() else "label"))
    images = items.cells.raw.images if isinstance(items.cells, Cells) else None
    noun = _NOUNS[images.kind] if images else items.noun
    return f"Read {count(len(items), noun)} from {items.source}: {', '.join(parts)}."
