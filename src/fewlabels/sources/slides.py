"""Sources that have an array for each bag: CLAM's and Trident's HDF5 files, and lists of arrays."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabels.core.arrays import Floats, as_values
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.ids import id_key
from fewlabels.core.items import Items
from fewlabels.core.progress import track
from fewlabels.sources.encoding import identity_recipe
from fewlabels.sources.instances import Instances, by_place, instances_of, numbered
from fewlabels.sources.raw import Raw
from fewlabels.tables.headers import position_names
from fewlabels.tables.read import as_path, is_path
from fewlabels.tables.table import Table

MOST_NUMBERS = 250_000_000
"""Tiles that are items of their own must fit in memory together. This many numbers take 1 GB."""

_SUFFIXES = (".h5", ".hdf5")
_LAYOUT = "Give the feature files of CLAM or Trident, with `features` of shape (tiles, features)."


def open_slides(source: Any) -> Items | None:
    """Items with a row for each bag and no features yet, or None for a source of another kind."""
    if is_path(source):
        path = as_path(source)
        files = _files(path)
        return _from_files(path, files) if files else None
    listed = isinstance(source, Sequence) or (isinstance(source, np.ndarray) and source.ndim)
    if listed and any(_is_matrix(source[row]) for row in range(min(len(source), 20))):
        return _from_arrays(source)
    return None


def _is_matrix(bag: Any) -> bool:
    return len(getattr(bag, "shape", ())) == 2 or (isinstance(bag, list) and all(map(np.ndim, bag or [0])))


def _files(path: Path) -> list[Path]:
    """CLAM keeps its files in `h5_files`, beside the same features in another format."""
    if path.is_file():
        return [path] if path.suffix.lower() in _SUFFIXES else []
    for folder in (path, path / "h5_files"):
        if files := [file for file in folder.glob("[!.]*") if file.suffix.lower() in _SUFFIXES]:
            return sorted(files)
    return []


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import h5py

    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except OSError as error:
        raise InputError(f"{path} is damaged, or is not an HDF5 file. Write it again, or move it away.") from error


def _shape(path: Path) -> tuple[int, int]:
    with _opened(path) as file:
        features, coords = file.get("features"), file.get("coords")
        if not hasattr(features, "shape"):
            raise InputError(f"{path} has no `features`, only {listing(file) or 'an empty file'}. {_LAYOUT}")
        if not features.size:
            return 0, 0
        if features.ndim != 2 or features.dtype.kind not in "biuf":
            raise InputError(f"{path} has `features` of shape {features.shape} and type {features.dtype}. {_LAYOUT}")
        if coords is not None and (getattr(coords, "shape", None) != (len(features), 2)):
            raise InputError(
                f"{path} has {count(len(features), 'tile')} in `features`, but `coords` is not an x and a y for "
                "each. Extract this slide's features again."
            )
        return features.shape


def _from_files(path: Path, files: list[Path]) -> Items:
    names = [id_key(file.stem) for file in files]
    if twice := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"{path} has more than one file for {listing(twice)}. Keep one for each slide.")
    shapes = np.array([_shape(file) for file in track(files, "Opening slides", len(files))])
    width, files = _common_width(shapes, names, str(path)), [file.resolve() for file in files]

    def read(row: int) -> Floats:
        with _opened(files[row]) as file:
            return np.asarray(file["features"][()] if shapes[row, 0] else np.empty((0, width)), np.float32)

    def members(row: int) -> pl.DataFrame:
        frame = numbered(names[row], shapes[row, 0])
        with _opened(files[row]) as file:
            if "coords" not in file or not len(frame):
                return frame
            (x, y), size = np.asarray(file["coords"], float).T, _tile_size(dict(file["coords"].attrs))
        frame = frame.with_columns(file=pl.col("bag"), x=x, y=y, size=pl.lit(size, pl.Float64))
        # Two tiles may lie at one place, but ids must differ.
        ids = by_place(frame)
        return frame.with_columns(id=ids.zip_with(ids.is_first_distinct(), frame["id"]))

    return _slides(names, width, Instances(shapes[:, 0], read, members, path=str(path.resolve())), str(path))


def _tile_size(attributes: dict[str, Any]) -> float | None:
    """A tile's side at level 0. CLAM's `patch_size` is in the pixels of the level that the tiles were cut from."""
    size = attributes.get("patch_size_level0", None if attributes.get("patch_level") else attributes.get("patch_size"))
    sides = np.ravel(np.asarray(size))
    return float(sides[0]) if sides.dtype.kind in "iuf" and len(sides) and sides[0] > 0 else None


def _from_arrays(arrays: Any) -> Items:
    def read(row: int) -> Floats:
        try:
            bag = np.asarray(arrays[row].toarray() if hasattr(arrays[row], "toarray") else arrays[row], np.float32)
            if bag.size and bag.ndim != 2:
                raise ValueError(f"its shape is {bag.shape}")
        except (TypeError, ValueError) as error:
            raise InputError(f"Bag {row} is not a table of numbers ({error}). Give a 2-D array a bag.") from error
        return bag if bag.size else np.empty((0, 0), np.float32)

    names = range(len(arrays))
    shapes = np.array([read(row).shape for row in names])
    instances = Instances(shapes[:, 0], read, lambda row: numbered(str(row), shapes[row, 0]))
    return _slides(names, _common_width(shapes, names, "the list"), instances, "the list")


def _common_width(shapes: Any, names: Sequence[Any], source: str) -> int:
    widths = shapes[shapes[:, 0] > 0, 1]
    if not len(widths):
        raise InputError(f"Every bag in {source} is empty. Give bags that hold instances.")
    width = int(np.bincount(widths).argmax())
    if odd := [name for name, shape in zip(names, shapes, strict=True) if shape[0] and shape[1] != width]:
        raise InputError(
            f"The bags in {source} have {count(width, 'feature')}, but not {listing(odd)}. Make the features of "
            "all bags in the same way."
        )
    return width


def _slides(names: Sequence[Any], width: int, instances: Instances, source: str) -> Items:
    columns = position_names(width)
    return Items(
        as_values(names),
        np.empty((len(names), 0)),
        tuple(columns),
        identity_recipe(columns),
        source=source,
        instances=instances,
    )


def tiles_of(slides: Items) -> Raw:
    """All the instances as one table, for when each is an item with a label of its own."""
    instances = instances_of(slides)
    total, rows = int(instances.sizes.sum()), np.flatnonzero(instances.sizes).tolist()
    if total * len(slides.names) > MOST_NUMBERS:
        raise InputError(
            f"{slides.source} has {count(total, 'tile')} of {count(len(slides.names), 'feature')}, too many to hold "
            f"together: the limit is {MOST_NUMBERS:,} numbers. Give labels for whole slides, or fewer slides at a time."
        )
    frame = pl.concat([instances.members(row) for row in rows], how="diagonal").drop("row")
    for role in ("group", "bag"):
        if (values := getattr(slides, role)) is not None:
            named = pl.Series([None if v is None else str(v) for v in values], dtype=pl.String)
            each = named.gather(np.repeat(np.arange(len(slides)), instances.sizes))
            frame = frame.with_columns((each.fill_null(frame["bag"]) if role == "bag" else each).alias(role))
    features = np.empty((total, len(slides.names)), np.float32, order="F")
    ends = np.cumsum(instances.sizes)
    for row in track(rows, "Reading slides", len(rows)):
        features[ends[row] - instances.sizes[row] : ends[row]] = instances[row]
    frame = frame.hstack([pl.Series(n, f, nan_to_null=True) for n, f in zip(slides.names, features.T, strict=True)])
    table = Table(frame, np.arange(1, total + 1, dtype=np.int32), slides.source, named=False, notes=slides.notes)
    return Raw(table, named=False, ours=True)
