"""AnnData files and objects, in and out."""

import json
import os
import warnings
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabels.core.arrays import Floats
from fewlabels.core.errors import InputError, listing, missing_extra
from fewlabels.core.outputs import need_room, whole_file
from fewlabels.images.channel_names import distinct
from fewlabels.sources.raw import METADATA_KEY, Raw
from fewlabels.tables.frames import from_python, to_polars
from fewlabels.tables.headers import SYNONYMS, distinct_names, name_key, synonym_key
from fewlabels.tables.table import Table

MAX_VALUES = 500_000_000

_PLACE = ("file", "x", "y", "size")
_IMAGES = ("file", "imageid", "image", "imagename", "libraryid", "fov", "roi", "roiid", "sampleid", "sample")
_MOST_CLASSES = 100
_PREFIX = "fewlabels_"


def read_anndata(source: Any) -> Raw:
    """A row for each observation of an .h5ad file or an AnnData object. Only `X` makes features."""
    if not isinstance(source, Path):
        return _raw(source, "the AnnData object", from_file=False)
    with _library(source) as anndata:
        try:
            data = anndata.read_h5ad(source, backed="r")
            try:
                return _raw(data, str(source), from_file=True)
            finally:
                data.file.close()
        except (InputError, MemoryError):
            raise
        except Exception as error:  # the library meets damage with errors of every type
            if not source.is_file():
                raise InputError(f"Cannot read {source}: there is no such file. Check the path.") from error
            raise InputError(
                f"{source} is damaged, is open in another program, or is not an AnnData file with X. Write it again."
            ) from error


def _raw(data: Any, source: str, from_file: bool) -> Raw:
    values = _matrix(data, source)
    names = distinct([*SYNONYMS, *_PLACE, *distinct_names(list(map(str, data.var_names)))])[-values.shape[1] :]
    obs = from_python(data.obs.reset_index(drop=True)).columns if data.obs.shape[1] else {}
    by_key = {name_key(name): column for name, column in obs.items()}
    own = {"id": pl.Series(list(map(str, data.obs_names)), dtype=pl.String)}
    if own["id"].is_duplicated().any():
        raise InputError(
            f"In {source}, the cells {listing(own['id'].filter(~own['id'].is_first_distinct()), 3)} share their "
            "names with others. Call obs_names_make_unique() and write it again."
        )
    image = next((by_key[key] for key in _IMAGES if key in by_key), None)
    grouped = {"group", "sampleid", "imageid", *SYNONYMS["group"]} & set(map(synonym_key, obs))
    if image is not None and not grouped and 1 < image.n_unique() < len(image):
        own["group"] = image
    taken = {*own, *map(name_key, names)}
    if "spatial" in data.obsm and data.obsm["spatial"].shape[1] > 1 and not set(_PLACE[:3]) <= set(by_key):
        x, y = np.asarray(data.obsm["spatial"], np.float64).T[:2]
        file = pl.repeat(Path(source).stem, len(x), eager=True) if image is None else image
        own |= {"file": file, "x": pl.Series(x), "y": pl.Series(y)}
        taken |= set(_PLACE)
    if "label" in by_key and by_key["label"].dtype.is_numeric() and by_key["label"].n_unique() > _MOST_CLASSES:
        taken.add("label")  # each cell's number in its mask
    obs = {f"obs {name}" if name_key(name) in taken else name: column for name, column in obs.items()}
    features = {name: pl.Series(column, nan_to_null=True) for name, column in zip(names, values.T, strict=True)}
    said = json.loads(data.uns[METADATA_KEY]) if isinstance(data.uns.get(METADATA_KEY), str) else {}
    # Once X has been changed, it no longer stands for the images that it was measured in.
    metadata = said["metadata"] if from_file and said and said["checksum"] == _checksum(values) else {}
    rows = np.arange(len(values), dtype=np.int32) + from_file
    table = Table(pl.DataFrame(own | obs | features), rows, source, from_file, metadata=metadata)
    return Raw(table, ours=True, aside=tuple(obs), intensities=True)


def _matrix(data: Any, source: str) -> Floats:
    if data.n_obs * data.n_vars > MAX_VALUES:
        raise InputError(
            f"{source} has {data.n_obs:,} cells and {data.n_vars:,} variables, which is over the limit of "
            f"{MAX_VALUES:,} values. Keep the most variable genes, or put principal components in X."
        )
    if not data.n_obs * data.n_vars or data.X is None:
        raise InputError(f"{source} has nothing in X. Put the measurements there, with a row for each cell.")
    matrix = data.X.to_memory() if hasattr(data.X, "to_memory") else data.X
    kind = np.float64 if matrix.dtype == np.float64 else np.float32
    if hasattr(matrix, "toarray"):
        return matrix.astype(kind).toarray(order="F")
    return np.array(matrix, kind, order="F")


def is_h5ad(path: str | os.PathLike[str]) -> bool:
    """Whether an output is to be an AnnData file. If so, this checks before long work that it can be written."""
    if Path(path).suffix.lower() != ".h5ad":
        return False
    with _library(Path(path)):
        return True


def write_anndata(out: Path, columns: Mapping[str, Any], features: Sequence[str], metadata: dict[str, str]) -> None:
    """Write the `features` among the columns as `X`, id as the names, and the others as `obs`."""
    frame = to_polars(columns)
    if worded := [name for name in features if not frame[name].dtype.is_numeric()]:
        raise InputError(f"X in {out} can hold only numbers, unlike {listing(worded)}. Write Parquet, or use --ignore.")
    values = frame.select(features).to_numpy() if features else np.empty((len(frame), 0))
    values = values if values.dtype == np.float32 else values.astype(np.float64)
    with _library(out) as anndata, whole_file(out) as draft:
        need_room(draft.parent, values.nbytes + _room_for(frame.drop(features)))
        data = anndata.AnnData(values)
        data.obs_names, data.var_names = frame["id"].cast(pl.String).to_list(), list(features)
        _add(data.obs, frame.drop("id", *features))
        if set(_PLACE) <= set(frame.columns):
            data.obsm["spatial"] = frame.select(pl.col("x", "y") + pl.col("size") / 2).to_numpy()
        data.uns[METADATA_KEY] = json.dumps({"metadata": metadata, "checksum": _checksum(values)})
        data.write_h5ad(draft)


def add_predictions(path: Path, predictions: Mapping[str, Any]) -> None:
    """Put each column but id into the file's `obs` as fewlabels_NAME, in place of any earlier predictions."""
    import h5py

    frame = to_polars(predictions).drop("id").select(pl.all().name.prefix(_PREFIX))
    need_room(path.parent, _room_for(frame))
    with _library(path) as anndata, h5py.File(path, "r+") as file:
        obs = anndata.io.read_elem(file["obs"])
        obs = obs.drop(columns=[name for name in obs.columns if name.startswith(_PREFIX)])
        _add(obs, frame)
        anndata.io.write_elem(file, "obs", obs)


def _room_for(obs: pl.DataFrame) -> int:
    """More bytes than HDF5 takes for these columns. It cannot even close a file once the disk is full."""
    return 2**20 + int(obs.estimated_size()) + 64 * obs.height * obs.width


def _add(obs: Any, frame: pl.DataFrame) -> None:
    import pandas as pd

    # HDF5 takes a slash for a folder.
    for name, column in zip(distinct_names([name.replace("/", "_") for name in frame.columns]), frame, strict=True):
        if column.dtype == pl.String:
            categories = pd.Index(column.drop_nulls().unique().sort().to_list(), object)
            obs[name] = pd.Categorical(column.to_list(), categories)
        else:
            obs[name] = column.to_numpy()


def _checksum(values: Floats) -> int:
    return zlib.crc32(np.asfortranarray(values).T.data)


@contextmanager
def _library(path: Path) -> Iterator[Any]:
    try:
        import anndata
    except ImportError as error:
        raise missing_extra(f"{path} needs the anndata library", "anndata") from error
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # on old formats and repeated names, in words for programmers
        with anndata.settings.override(allow_write_nullable_strings=True):
            yield anndata
