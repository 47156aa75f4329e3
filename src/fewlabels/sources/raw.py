"""What every kind of source gives before encoding, and which reader takes which source."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fewlabels.core.items import Recipe
from fewlabels.core.scene import Scene
from fewlabels.tables.read import is_path, read_table
from fewlabels.tables.table import Table

METADATA_KEY = "fewlabels"

_READERS = {".arff": "fewlabels.sources.arff:read_arff", ".mat": "fewlabels.sources.matlab:read_matlab"}


@dataclass(frozen=True, eq=False)
class Raw:
    """A table with a row for each item. A new kind of source is a function that returns one.

    Attributes
    ----------
    table : Table
        Raw features, and any of the columns id, label, group, bag, file, x, y and size.
    recipe : dict
        How the source's features were measured, under the name of its kind.
    named : bool
        Whether the columns' names are the user's, and not just their positions.
    ours : bool
        Whether this package named the columns, so that no synonym is to be sought.
    folder : Path, optional
        Where the ids are paths, the folder that they are below.
    """

    table: Table
    recipe: Recipe = field(default_factory=dict)
    named: bool = True
    ours: bool = False
    pixels: Callable[[int], NDArray[Any]] | None = None
    folder: Path | None = None
    channels: tuple[str, ...] = ()
    scenes: Callable[[str], Scene] | None = None


def read_raw(source: Any, recipe: Recipe, sheet: str | int | None, keep_text: Callable[[str], bool]) -> Raw:
    """Read a source. `recipe` is the `Raw.recipe` of the data that this must match."""
    if is_path(source) and Path(source).expanduser().is_dir():
        return _from_images(Path(source).expanduser(), recipe)
    if is_path(source) and (reader := _READERS.get(Path(source).suffix.lower())):
        return resolve_name(reader)(Path(source).expanduser())
    table = read_table(source, sheet=sheet, keep_text=keep_text)
    if METADATA_KEY in table.metadata:
        return _from_features_file(table, Path(source).expanduser())
    return Raw(table, named=table.named)


def metadata_of(raw: Raw, path: str | os.PathLike[str]) -> dict[str, str]:
    """What a features file at `path` must carry to stand in for its source."""
    folder = raw.folder and raw.folder.resolve()
    if folder and folder.drive == Path(path).resolve().drive:
        folder = Path(os.path.relpath(folder, Path(path).resolve().parent))
    said = {"recipe": raw.recipe, "named": raw.named, "folder": folder and folder.as_posix()}
    return {METADATA_KEY: json.dumps(said)}


def _from_images(folder: Path, recipe: Recipe) -> Raw:
    from fewlabels.images.folder import read_folder

    found = read_folder(folder, recipe=recipe.get("images"))
    columns = {"id": pl.Series(found.ids.tolist()), **dict(zip(found.names, found.values.T, strict=True))}
    rows = np.arange(1, len(found.ids) + 1, dtype=np.int32)
    table = Table(pl.DataFrame(columns), rows, str(folder), notes=tuple(found.notes))
    return Raw(table, {"images": found.recipe}, ours=True, pixels=found.pixels, folder=folder)


def _from_features_file(table: Table, path: Path) -> Raw:
    said = json.loads(table.metadata[METADATA_KEY])
    raw = Raw(table, said["recipe"], said["named"], ours=True)
    if not said["folder"] or "id" not in table.columns or not len(table):
        return raw
    folder, ids = (path.parent / said["folder"]).resolve(), table.text("id")
    if not (folder / ids[0]).is_file():
        return raw

    def pixels(row: int) -> NDArray[Any]:
        from fewlabels.images.reading import read_image

        return read_image(folder / ids[int(row)]).pixels

    return replace(raw, pixels=pixels, folder=folder)
