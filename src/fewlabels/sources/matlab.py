"""Bags in MATLAB files: a cell array with a row for each bag, or a PRTools dataset."""

import io
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabels.core.arrays import Floats
from fewlabels.core.errors import InputError, listing
from fewlabels.core.ids import id_key
from fewlabels.sources.raw import Raw
from fewlabels.tables.headers import position_names
from fewlabels.tables.table import Table

_REMEDY = (
    "In MATLAB, make a cell array with a row for each bag, as in data(i, :) = {instances, label}, where instances "
    "is a matrix with a row for each instance. Then run save('bags.mat', 'data', '-v7'). Or write a CSV file with "
    "the columns bag and label, and one for each feature."
)
_MATRIX, _COMPRESSED, _SPARSE, _COMPLEX = 14, 15, 5, 8
_KINDS = {*range(1, 8), 9, *range(12, 19)}
"""From MathWorks' MAT-File Format, tables 1-1 and 1-3."""


def read_matlab(path: Path) -> Raw:
    """A row for each instance, with its bag and that bag's label."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatlabOpaque

    try:
        data = path.read_bytes()
        if data[124:128] == b"\0\1IM":
            _check_elements(memoryview(data)[128:], padded=False)
        variables = {name: value for name, value in loadmat(io.BytesIO(data)).items() if not name.startswith("__")}
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except Exception as error:  # scipy raises errors of many kinds for a damaged file
        raise InputError(f"{path} is damaged, or is not a MATLAB file of version 7 or before. {_REMEDY}") from error
    found = {name: value for name, value in variables.items() if _is_cells(value) or _is_dataset(value)}
    if len(found) > 1:
        raise InputError(f"{path} holds more than one set of bags: {listing(found)}. Save each in a file of its own.")
    if not found:
        if any(isinstance(value, MatlabOpaque) for value in variables.values()):
            raise InputError(f"{path} holds a MATLAB object, which only MATLAB can open. {_REMEDY}")
        raise InputError(f"{path} holds no bags, only {listing(variables) or 'an empty workspace'}. {_REMEDY}")
    [value] = found.values()
    try:
        return _from_cells(value, path) if _is_cells(value) else _from_dataset(value.flat[0], path)
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(f"The bags in {path} cannot be read: {error}. {_REMEDY}") from error


def _check_elements(data: memoryview, padded: bool) -> None:
    """Refuse elements whose types or sizes make no sense. scipy trusts them, and would end the process."""
    elements = []
    while len(data):
        kind, size = struct.unpack_from("<II", data)
        if kind >> 16:  # a small element, with its size and its value inside the tag
            kind, size = kind & 0xFFFF, 0
        body = data[8 : 8 + size]
        if kind not in _KINDS or len(body) < size:
            raise ValueError("a damaged element")
        if kind == _COMPRESSED:
            _check_elements(memoryview(zlib.decompress(body)), padded=False)
        elif kind == _MATRIX and size:
            _check_elements(body, padded=True)
        elements.append((kind, body))
        data = data[8 + size + (-size % 8 if padded else 0) :]
    if padded:
        form, flags = elements[0][1][:2]
        parts = (3 if form == _SPARSE else 1) + bool(flags & _COMPLEX)
        nested = any(kind in (_MATRIX, _COMPRESSED) for kind, _ in elements)
        if 4 <= form <= 15 and (nested or len(elements) != 3 + parts):  # text and numbers: flags, shape, name, values
            raise ValueError("a damaged matrix")


def _is_cells(value: Any) -> bool:
    return getattr(value, "dtype", None) == np.dtype(object) and value.shape[1:] == (2,) and len(value) > 0


def _is_dataset(value: Any) -> bool:
    return {"data", "nlab", "lablist", "ident"} <= set(getattr(getattr(value, "dtype", None), "names", None) or ())


def _dense(matrix: Any) -> Floats:
    if np.iscomplexobj(matrix):
        raise ValueError("they hold complex numbers")
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, float)


def _from_cells(cells: Any, path: Path) -> Raw:
    bags, labels = list(map(_dense, cells[:, 0])), [cell.item() if cell.size else None for cell in cells[:, 1]]
    width = max(bag.shape[1] for bag in bags)
    if odd := [row + 1 for row, bag in enumerate(bags) if bag.size and bag.shape[1] != width]:
        raise ValueError(f"the bags {listing(odd)} have fewer than {width:,} columns")
    notes = []
    if width > 1 and _ends_with_label(bags, labels):
        width, notes = width - 1, ["Left out the last column of each bag: it is the label."]
    # An empty bag is a row with no features.
    bags = [bag[:, :width] if bag.size else np.full((1, width), np.nan) for bag in bags]
    owner = np.repeat(np.arange(len(bags)), list(map(len, bags)))
    return _raw(path, [str(row + 1) for row in owner], [labels[row] for row in owner], np.vstack(bags), notes)


def _ends_with_label(bags: list[Floats], labels: list[Any]) -> bool:
    """Whether the last column holds only labels, and its largest value in a bag follows from the bag's label."""
    held = [(bag[:, -1], label) for bag, label in zip(bags, labels, strict=True) if bag.size]
    only_labels = set(np.concatenate([last for last, _ in held]).tolist()) <= {-1, 0, 1, *labels}
    pairs = {(label, last.max()) for last, label in held if label is not None}
    return only_labels and len(pairs) == len({label for label, _ in pairs})


def _from_dataset(dataset: Any, path: Path) -> Raw:
    if "milbag" not in (dataset["ident"].dtype.names or ()):
        raise ValueError("the dataset has no milbag identifiers")
    bags = list(map(id_key, dataset["ident"]["milbag"].item().ravel().tolist()))
    classes = dataset["lablist"].flat[0] if dataset["lablist"].dtype == object else dataset["lablist"]
    names = [None, *map(id_key, classes.ravel().tolist())]  # the number 0 stands for no label
    labels = [names[number] for number in dataset["nlab"][:, 0].astype(int)]
    notes = []
    if set(names) <= {None, "positive", "negative"}:
        positive = {bag for bag, label in zip(bags, labels, strict=True) if label == "positive"}
        whole = ["positive" if bag in positive else label for bag, label in zip(bags, labels, strict=True)]
        if whole != labels:
            notes.append("A bag with a positive instance is taken as positive. The instances' labels are not used.")
        labels = list(whole)
    return _raw(path, bags, labels, _dense(dataset["data"]), notes)


def _raw(path: Path, bags: list[str], labels: list[Any], features: Floats, notes: list[str]) -> Raw:
    if not len(bags) == len(labels) == len(features):
        raise ValueError("the numbers of instances, labels and bag names differ")
    label = pl.Series([id_key(label) or None for label in labels], dtype=pl.String)
    frame = pl.DataFrame({"bag": bags, "label": label})
    frame = frame.with_columns(id=pl.concat_str("bag", pl.int_range(pl.len()).over("bag"), separator=":"))
    names = position_names(features.shape[1])
    frame = frame.hstack([pl.Series(n, f, nan_to_null=True) for n, f in zip(names, features.T, strict=True)])
    rows = np.arange(1, len(frame) + 1, dtype=np.int32)
    return Raw(Table(frame, rows, str(path), named=False, notes=tuple(notes)), named=False, ours=True)
