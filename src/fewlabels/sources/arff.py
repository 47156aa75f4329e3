"""Weka's ARFF files. A relational attribute holds the instances of a bag."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from fewlabels.core.errors import InputError, count, listing
from fewlabels.sources.raw import Raw
from fewlabels.tables.headers import distinct_names
from fewlabels.tables.table import Table, trimmed
from fewlabels.tables.text import utf8_bytes

_QUOTED = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_VALUE = re.compile(rf"(?:^|[,\t])[ ]*({_QUOTED}|[^,\t%]*)[ ]*(?:%.*)?")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

Row = list[str]


@dataclass
class _Attribute:
    name: str
    kind: str
    inner: list["_Attribute"] = field(default_factory=list)


def read_arff(path: Path) -> Raw:
    """A row for each instance. As in Weka, the first attribute names the bag and the last is its class."""
    try:
        text = utf8_bytes(path).decode().removeprefix("\ufeff")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    stripped = enumerate(map(str.strip, text.split("\n")), start=1)
    lines = ((number, line) for number, line in stripped if line and not line.startswith("%"))
    outer = _attributes(lines, path, "@data")
    rows = {n: _checked([_unquoted(v) for v in _VALUE.findall(line)], outer, path, n) for n, line in lines}
    nested = [at for at, attribute in enumerate(outer) if attribute.kind == "relational"]
    if not nested:
        return Raw(_table(outer, list(rows.values()), list(rows), path))
    at = nested[0]
    if len(nested) > 1 or at == 0:
        raise InputError(f"{path} must have the bag's name, one relational attribute, and the class. Correct it.")
    inner, others = outer[at].inner, [*outer[1:at], *outer[at + 1 :]]
    if at < len(outer) - 1:
        others[-1] = _Attribute("label", "string")
    flat: list[Row] = []
    numbers: list[int] = []
    first: dict[str, int] = {}
    for number, row in rows.items():
        if first.setdefault(row[0], number) != number:
            raise InputError(f"{path}, row {number}: bag {row[0]!r} is also in row {first[row[0]]}. Rename one.")
        held = [line for line in row[at].split("\n") if line.strip() not in ("", "?")]
        instances = list(csv.reader(held, quotechar="'", escapechar="\\", skipinitialspace=True))
        # An empty bag is a row with no features.
        for position, values in enumerate(instances or [["?"] * len(inner)]):
            values = _checked(values, inner, path, number)
            flat.append([f"{row[0]}:{position}", row[0], *values, *row[1:at], *row[at + 1 :]])
            numbers.append(number)
    names = [_Attribute("id", "string"), _Attribute("bag", "string"), *inner, *others]
    return Raw(_table(names, flat, numbers, path), ours=True)


def _attributes(lines: Iterator[tuple[int, str]], path: Path, end: str) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        word = line.split()[0].lower()
        if word == end and attributes:
            return attributes
        if declared := _ATTRIBUTE.match(line):
            kind = declared[2].split()[0].lower()
            inner = _attributes(lines, path, "@end") if kind == "relational" else []
            attributes.append(_Attribute(_unquoted(declared[1]), kind, inner))
        elif word != "@relation":
            raise InputError(f"{path}, row {number}: expected @attribute or {end}, not {listing([line])}. Correct it.")
    raise InputError(f"{path} ends before {end}, so it is not a whole ARFF file. Save it from Weka again.")


def _unquoted(value: str) -> str:
    value = value.strip()
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])


def _checked(values: Row, attributes: list[_Attribute], path: Path, number: int) -> Row:
    if values[0].startswith("{"):
        raise InputError(f"{path}, row {number} is in sparse form. Convert it with Weka's SparseToNonSparse filter.")
    if len(values) != len(attributes):
        raise InputError(
            f"{path}, row {number} has {count(len(values), 'value')} where {len(attributes):,} are declared. "
            "Correct the row."
        )
    return values


def _table(attributes: list[_Attribute], rows: list[Row], numbers: list[int], path: Path) -> Table:
    names = distinct_names([attribute.name for attribute in attributes])
    cells = trimmed(pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row"))
    columns = []
    for attribute, column in zip(attributes, cells.select(pl.all().replace("?", None)), strict=True):
        read = column.cast(pl.Float64, strict=False) if attribute.kind in ("numeric", "real", "integer") else column
        if len(odd := (read.is_null() & column.is_not_null()).arg_true()):
            raise InputError(
                f"{path}, row {numbers[odd[0]]}: {attribute.name!r} is numeric, but holds "
                f"{listing([column[odd[0]]])}. Correct it, or write ? for a gap."
            )
        columns.append(read)
    return Table(pl.DataFrame(columns), np.array(numbers, np.int32), str(path))
