"""What every kind of source gives before encoding, and which reader takes which source."""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fewlabels.core.errors import InputError
from fewlabels.core.items import Places, Recipe
from fewlabels.core.scene import Scene
from fewlabels.images.extracted import Extracted
from fewlabels.images.finding import folder_of
from fewlabels.images.imaging import Imaging, as_typed
from fewlabels.sources.images import ImageSource
from fewlabels.tables.numbers import parse_numbers
from fewlabels.tables.read import as_path, is_path, read_table
from fewlabels.tables.table import Table

METADATA_KEY = "fewlabels"
FORMAT = 1
"""That of a features file's metadata."""

_READERS = {
    ".arff": "fewlabels.sources.arff:read_arff",
    ".h5ad": "fewlabels.sources.anndata:read_anndata",
    ".mat": "fewlabels.sources.matlab:read_matlab",
}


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
    images : ImageSource, optional
        The images that the items were cut from, if they are at hand.
    aside : tuple of str
        The user's own columns among ours. They may take a role, but are never features.
    intensities : bool
        Whether the features are the brightness or the counts of markers.
    kept : tuple of str
        The columns that the user said are features.
    """

    table: Table
    recipe: Recipe = field(default_factory=dict)
    named: bool = True
    ours: bool = False
    pixels: Callable[[int], NDArray[Any]] | None = None
    images: ImageSource | None = None
    channels: tuple[str, ...] = ()
    scenes: Callable[[str], Scene] | None = None
    aside: tuple[str, ...] = ()
    intensities: bool = False
    kept: tuple[str, ...] = ()

    @property
    def folder(self) -> Path | None:
        """Where the ids are paths, the folder that they are below."""
        return folder_of(self.images.path) if self.images and self.images.kind == "images" else None


def read_raw(
    source: Any, recipe: Recipe, sheet: str | int | None, keep_text: Callable[[str], bool], imaging: Imaging
) -> Raw:
    """Read a source. `recipe` is the `Raw.recipe` of the data that this must match."""
    path = as_path(source) if is_path(source) else None
    if path and (images := ImageSource.of(path, imaging, recipe)):
        return from_images(images, recipe)
    if isinstance(source, np.ndarray) and source.ndim == 4:
        from fewlabels.images.cells.arrays import read_crops

        crops = read_crops({"images": source}, "the array", imaging, recipe.get("cells"))
        return _from_extracted(replace(crops, ids=np.arange(len(source))), {"cells": crops.recipe}, None)
    if path and (reader := _READERS.get(path.suffix.lower())):
        raw = resolve_name(reader)(path)
    elif isinstance(source, getattr(sys.modules.get("anndata"), "AnnData", ())):
        raw = resolve_name(_READERS[".h5ad"])(source)
    else:
        table = read_table(source, sheet=sheet, keep_text=keep_text)
        raw = Raw(table, named=table.named)
    if (path or isinstance(source, Table)) and METADATA_KEY in raw.table.metadata:
        return _from_features_file(raw, path or Path(source.source), imaging)
    refuse_image_options(imaging, raw.table.source)
    return raw


def refuse_image_options(imaging: Imaging, source: str, used: Imaging | None = None) -> None:
    """Features that are already there cannot be measured in another way. `used` is how they were."""
    typed = [as_typed(name, v) for name, v in imaging.given.items() if not _same(v, getattr(used, name, None))]
    if typed:
        raise InputError(
            f"{' '.join(typed)} is for images, and {source} already holds features. Leave it out, or give the "
            "images themselves."
        )


def _same(given: Any, used: Any) -> bool:
    return given.resolve() == used.resolve() if isinstance(given, Path) and used else given == used


def metadata_of(raw: Raw, path: str | os.PathLike[str]) -> dict[str, str]:
    """What a features file at `path` must carry to stand in for its source."""
    # The images are found again whether they move with the file or stay behind.
    folders = (Path(path).resolve().parent, None)
    images = [raw.images.to_plain(folder) for folder in folders] if raw.images else []
    said = {"format": FORMAT, "recipe": raw.recipe, "named": raw.named, "channels": raw.channels, "images": images}
    return {METADATA_KEY: json.dumps(said | {"intensities": raw.intensities, "kept": raw.kept})}


def from_images(images: ImageSource, recipe: Recipe) -> Raw:
    """Measure images, tiles or cells."""
    return _from_extracted(*images.read(recipe), images)


def _from_extracted(found: Extracted, measured: Recipe, images: ImageSource | None) -> Raw:
    known = {"id": found.ids, **found.columns}
    columns = [pl.Series(name, v.tolist() if v.dtype == object else v) for name, v in known.items()]
    columns += [pl.Series(name, v) for name, v in zip(found.names, found.values.T, strict=True)]
    rows = np.arange(1, len(found.ids) + 1, dtype=np.int32)
    source = str(images.path) if images else "the array"
    table = Table(pl.DataFrame(columns), rows, source, from_file=images is not None, notes=tuple(found.notes))
    raw = Raw(table, measured, True, True, found.pixels, images and images.absolute(), found.channels, found.scenes)
    return replace(raw, intensities="cells" in measured)


def place_columns(table: Table) -> list[str]:
    """The columns file, x, y and perhaps size, if the table has them."""
    file, x, y, size = map(table.find, ("file", "x", "y", "size"))
    return [name for name in (file, x, y, size) if name] if file and x and y else []


def places_in(table: Table) -> Places | None:
    """Where a table's items lie, if it says."""
    if not (columns := place_columns(table)):
        return None
    x, y, *size = (parse_numbers(table, name)[0].cast(pl.Float64).to_numpy() for name in columns[1:])
    return Places(table.values(columns[0]), x, y, size[0] if size else np.zeros(len(table)))


def _from_features_file(raw: Raw, path: Path, imaging: Imaging) -> Raw:
    table = raw.table
    try:
        said = json.loads(table.metadata[METADATA_KEY])
        if not (newer := said.get("format", 1) > FORMAT):
            raw = replace(raw, recipe={**said["recipe"]}, named=said["named"], ours=True)
            raw = replace(raw, channels=tuple(said.get("channels", ())), kept=tuple(said.get("kept", ())))
            raw = replace(raw, intensities=said.get("intensities", False))
            sources = [ImageSource.from_plain(plain, path.resolve().parent) for plain in said.get("images", ())]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged: it does not say how its features were made. Write it again.") from error
    if newer:
        raise InputError(f"{path} has format {said['format']}, and this version reads {FORMAT}. Upgrade fewlabels.")
    refuse_image_options(imaging, table.source, sources[0].imaging if sources else None)
    if not sources or "id" not in table.columns or not len(table):
        return raw
    ids, places = table.values("id"), places_in(table)
    if not (images := next((source for source in sources if source.holds(ids, places)), None)):
        return raw
    pixels, scenes = images.view(raw.recipe, ids, places)
    return replace(raw, pixels=pixels, images=images, scenes=scenes)
