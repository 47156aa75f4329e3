"""Cells that are already cut out: an .npz file, or an array, of shape (cells, channels, height, width)."""

import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewlabels.core.arrays import Bools, Floats, Values, chunks, factorize, members
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.ids import id_key
from fewlabels.images.cells.panel import Panel, positions
from fewlabels.images.cells.recipe import MAX_CROP, CellRecipe, normalised
from fewlabels.images.cells.segmentation import SHAPES, Segmentation
from fewlabels.images.channel_names import distinct, numbered
from fewlabels.images.extracted import Extracted
from fewlabels.images.imaging import Imaging, as_typed
from fewlabels.images.picture import BadImage, Pixels

MAX_BYTES = 8 * 2**30

_COLUMNS = {"id": ("ids", "id"), "label": ("labels", "label"), "group": ("group", "groups"), "bag": ("bag", "bags")}
_USED = {"images", "masks", "channels", *(key for keys in _COLUMNS.values() for key in keys)}


@dataclass(frozen=True, eq=False)
class ArrayCrops:
    """Called with a row, gives that crop with its channels last."""

    images: NDArray[Any]
    picked: list[int]
    masks: Bools | None

    def __call__(self, row: int) -> Pixels:
        return self.images[row][self.picked].transpose(1, 2, 0)


def load_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """The arrays that are of use in an .npz file. Nothing is unpickled."""
    arrays, key = {}, ""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
            if "images" not in entries:
                raise InputError(
                    f"{path} has no array called images, only {listing(entries) or 'an empty archive'}. Save the "
                    "crops with numpy.savez(file, images=crops), of shape (cells, channels, height, width)."
                )
            if sum(entries[key].file_size for key in _USED & set(entries)) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES >> 30} GB. Save fewer cells.")
            for key in _USED & set(entries):
                with archive.open(entries[key]) as file:
                    arrays[key] = np.lib.format.read_array(file, allow_pickle=False)
    except InputError:
        raise
    except (OSError, EOFError, ValueError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                f"The array {key!r} in {path} holds Python objects, which are not safe to load. Save it as numbers "
                "or as text, with .astype(str)."
            ) from error
        raise InputError(f"{path} cannot be read, is damaged or is not an .npz file. Save it again.") from error
    return arrays


def read_crops(
    arrays: Mapping[str, NDArray[Any]], source: str, imaging: Imaging, recipe: dict[str, Any] | None = None
) -> Extracted:
    """Items from `images`, and any of `masks`, `channels`, `ids`, `labels`, `group` and `bag`.

    Examples
    --------
    >>> cells = read_crops({"images": np.ones((3, 2, 8, 8)), "channels": np.array(["CD3", "CD8"])}, "", Imaging())
    >>> cells.names, cells.pixels(0).shape
    (('CD3', 'CD8'), (8, 8, 2))
    """
    for name, value in imaging.given.items():
        if name not in ("channels", "normalise"):
            raise InputError(f"{as_typed(name, value)} does not apply to {source}, which holds crops. Leave it out.")
    images, masks = _images(arrays, source), _masks(arrays, source)
    own = distinct(_column(arrays, "channels", images.shape[1], "channel", source)) if "channels" in arrays else None
    own = own or numbered(images.shape[1])
    try:
        channels = Panel.read(imaging.channels).channels(own) if imaging.channels else {n: c for c, n in enumerate(own)}
        if recipe is None:
            made = CellRecipe(tuple(channels), max(images.shape[2:]), bool(imaging.normalise))
        else:
            made = CellRecipe.from_plain(recipe, imaging)
        picked = list(positions(channels, made.channels, "the model"))
    except BadImage as error:
        raise InputError(f"Cannot use {source}: {error}.") from error
    if made.neighbours:
        raise InputError(f"The model uses each cell's neighbours, which {source} lacks. Give the images and masks.")
    columns = {
        role: np.array([cell or None for cell in _column(arrays, key, len(images), "cell", source)], object)
        for role, keys in _COLUMNS.items()
        if (key := next((key for key in keys if key in arrays), None))
    }
    means = _means(images, picked, masks)
    if made.normalise:
        for rows in members(factorize(columns.get("group", np.zeros(len(images))))[0]):
            means[rows] = normalised(means[rows])
    values = means if masks is None else np.hstack([means, _shapes(masks)], dtype=np.float32)
    ids: Values = columns.pop("id", np.arange(len(images)).astype(str).astype(object))
    notes = ["There are no masks, so each marker is measured around the middle of the crop."] * (masks is None)
    names, crops = made.names(() if masks is None else SHAPES), ArrayCrops(images, picked, masks)
    return Extracted(ids, names, values, made.to_plain(), crops, tuple(notes), columns, made.pixel_channels)


def _images(arrays: Mapping[str, NDArray[Any]], source: str) -> NDArray[Any]:
    images = arrays["images"]
    if images.ndim not in (3, 4) or not images.size or images.dtype.kind not in "buif":
        raise InputError(
            f"The images in {source} have the shape {images.shape} and the type {images.dtype}. Give numbers, of "
            "shape (cells, channels, height, width)."
        )
    images = images[:, None] if images.ndim == 3 else images
    if images.shape[1] == images.shape[2] != images.shape[3] and len(arrays.get("channels", ())) != images.shape[1]:
        raise InputError(
            f"The images in {source} have the shape {images.shape}, so their channels seem to come last. Put them "
            "second, with images.transpose(0, 3, 1, 2)."
        )
    if max(images.shape[2:]) > MAX_CROP:
        raise InputError(f"The crops in {source} are over the limit of {MAX_CROP} pixels a side. Cut them smaller.")
    return images


def _masks(arrays: Mapping[str, NDArray[Any]], source: str) -> Bools | None:
    """Each crop's own cell. Where a mask numbers the neighbours too, that is the one in the middle."""
    if (masks := arrays.get("masks")) is None:
        return None
    shape = (len(arrays["images"]), *arrays["images"].shape[-2:])
    masks = masks[:, 0] if masks.ndim == 4 and masks.shape[1] == 1 else masks
    if masks.shape != shape or masks.dtype.kind not in "buif":
        raise InputError(f"The masks in {source} have the shape {masks.shape}. Give numbers, of shape {shape}.")
    middle = masks[:, shape[1] // 2, shape[2] // 2, None, None]
    own = np.where(middle > 0, masks == middle, masks > 0)
    if len(empty := np.flatnonzero(~own.any(axis=(1, 2)))):
        raise InputError(f"In {source}, the masks of the cells {listing(empty)} are empty. Remove those cells.")
    return own


def _column(arrays: Mapping[str, NDArray[Any]], key: str, n: int, noun: str, source: str) -> list[str]:
    if arrays[key].size != n:
        raise InputError(
            f"{source} has {count(n, noun)} in images, but {arrays[key].size:,} values in {key}. Give one for each "
            f"{noun}, with images of shape (cells, channels, height, width)."
        )
    cells = arrays[key].ravel().tolist()
    return [id_key(cell.decode(errors="replace") if isinstance(cell, bytes) else cell) for cell in cells]


def _means(images: NDArray[Any], picked: list[int], masks: Bools | None) -> Floats:
    """The mean within each mask. With none, the weights fall from the middle, as the edges hold other cells."""
    height, width = images.shape[2:]
    bell = np.outer(*(np.exp(-0.5 * ((np.arange(n) - (n - 1) / 2) / (n / 8)) ** 2) for n in (height, width)))
    means = np.empty((len(images), len(picked)), np.float32)
    for rows in chunks(len(images), images[0].size):
        weights = (bell if masks is None else masks[rows]).reshape(-1, height * width, 1).astype(np.float64)
        pixels = images[rows][:, picked].reshape(-1, len(picked), height * width)
        if pixels.dtype.kind == "f":
            pixels = np.nan_to_num(pixels, posinf=0, neginf=0)
        means[rows] = (pixels @ weights)[..., 0] / weights.sum(axis=1)
    return means


def _shapes(masks: Bools) -> Floats:
    """Measured as one tall mask, with the crops one below the other."""
    numbers = np.arange(1, len(masks) + 1, dtype=np.int32)[:, None, None]
    bands = ((masks[rows] * numbers[rows]).reshape(-1, masks.shape[2]) for rows in chunks(len(masks), masks[0].size))
    return Segmentation.of(bands).geometry()[1]
