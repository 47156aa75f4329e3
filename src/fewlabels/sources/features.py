"""Saving items as one table of raw features."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from fewlabels.core.errors import InputError
from fewlabels.core.items import Items
from fewlabels.core.outputs import whole_file
from fewlabels.sources.anndata import add_predictions, is_h5ad, write_anndata
from fewlabels.sources.columns import column_numbers
from fewlabels.sources.instances import origin_of
from fewlabels.sources.items import as_tiles, read_items
from fewlabels.sources.raw import metadata_of
from fewlabels.sources.tabled import cells_of
from fewlabels.tables.read import is_path
from fewlabels.tables.write import check_table_path, write_table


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
