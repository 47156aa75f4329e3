"""Items whose true labels are known, from whatever the user has."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.core.answers import NO_ANSWERS, Answers
from fewlabels.core.arrays import Ints, as_values
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.items import Items
from fewlabels.core.ratings import Ratings
from fewlabels.core.scale import Kind, Scale
from fewlabels.raters import fit_evidence
from fewlabels.sources import read_items
from fewlabels.sources.answers import read_labels
from fewlabels.sources.leaks import without_label_copies
from fewlabels.sources.levels import Pool, with_levels
from fewlabels.studies.design import made_distinct
from fewlabels.tables.read import is_path

ALL = "(all)"
"""The name of the results over all data sets together."""


@dataclass(frozen=True, eq=False)
class DataSet:
    """Items, the `rows` that have a true class, and the position of each one's class on the `scale`.

    `ratings` are the labels that those classes came from. Where the labels are of bags, the rows are bags.
    """

    name: str
    items: Items
    rows: Ints
    truth: Ints
    scale: Scale
    notes: tuple[str, ...]
    ratings: Ratings

    @classmethod
    def of(
        cls, name: str, items: Items, answers: Answers | None, kind: Kind | None = None, columns: Collection[str] = ()
    ) -> "DataSet":
        """Take the answers, from the label `columns`, as the truth. Where raters differ, it is their consensus."""
        pool = Pool.of(items, with_levels(items, answers or NO_ANSWERS))
        answers = pool.of_rows
        items = without_label_copies(pool.items.grouped_by(answers), answers, columns)
        ratings = Ratings.from_answers(answers, items, kind=kind)
        if not len(ratings):
            raise InputError(
                f"There are no labels in {items.source}. A comparison hides labels that are already known: give "
                "a label column (--label-column names it) or a labels file (--labels)."
            )
        if ratings.scale.kind == "continuous":
            raise InputError(
                f"The labels of {items.source} are measurements, and a comparison needs classes. If they are "
                "classes, set the kind to 'categorical' (--kind)."
            )
        if len(ratings.scale.classes) < 2:
            raise InputError(f"Every label of {items.source} is {listing(ratings.scale.classes)}. Give two classes.")
        evidence = fit_evidence(ratings)
        second, first = np.sort(evidence.belief, axis=1)[:, -2:].T
        clear = first - second > 1e-9
        notes = []
        if unlabelled := len(items) - len(evidence.rows):
            notes.append(f"Left out {count(unlabelled, items.noun)} that nobody labelled.")
        if len(pool.of_instances):
            notes.append(f"Left out the labels of {count(len(pool.of_instances), 'instance')}: only bags are asked.")
        unsure = ratings.target[~np.isin(ratings.target, ratings.target[ratings.gold])]
        if len(unsure) > len(np.unique(unsure)):
            notes.append("Where an item has several labels, their consensus is taken as the truth.")
        if not clear.all():
            notes.append(f"Left out {count(int((~clear).sum()), items.noun)} whose labels are tied.")
        truth = evidence.belief[clear].argmax(axis=1)
        return cls(name, items, evidence.rows[clear], truth, ratings.scale, tuple(notes), ratings)


def read_data_sets(data: Any, labels: Any = None, kind: Kind | None = None) -> list[DataSet]:
    """One data set or several, each with a name of its own.

    >>> pair = [[1], [2], [4]], ["a", None, "b"]
    >>> [(found.name, found.rows.tolist()) for found in read_data_sets([pair, pair])]
    [('data', [0, 2]), ('data (2)', [0, 2])]
    """
    if isinstance(data, Mapping) and all(map(_is_source, data.values())):
        names, sources = list(map(str, data)), list(data.values())
    else:
        sources = list(data) if isinstance(data, list | tuple) and all(map(_is_source, data)) else [data]
        if _is_pair(data):
            sources = [data]
        names = list(map(name_of, sources))
    if not sources:
        raise InputError("There is no data. Give a table with a label column, or an (X, y) pair.")
    if labels is not None and (len(sources) > 1 or _is_pair(sources[0])):
        raise InputError("`labels` goes with one table or folder. Give each data set its own label column.")
    distinct = made_distinct([ALL, *names])[1:]
    return [_read(name, source, labels, kind) for name, source in zip(distinct, sources, strict=True)]


def name_of(source: Any) -> str:
    """What the results call a source."""
    if isinstance(source, DataSet):
        return source.name
    if not is_path(source):
        return "data"
    path = Path(source).expanduser().absolute()
    return path.resolve().name if path.is_dir() else path.stem


def _is_pair(source: Any) -> bool:
    """Whether this is (X, y) or (X, y, groups)."""
    if not isinstance(source, tuple) or len(source) not in (2, 3):
        return False
    X, y = source[:2]
    if isinstance(X, list):
        return bool(X) and isinstance(X[0], list | tuple | np.ndarray)
    flat = isinstance(y, list) or getattr(y, "shape", (0, 0))[1:] in ((), (1,))
    return flat and _is_source(X)


def _is_source(source: Any) -> bool:
    if isinstance(source, Mapping):
        return all(np.ndim(column) == 1 for column in source.values())
    table = len(getattr(source, "shape", ())) == 2
    return table or is_path(source) or isinstance(source, Items | DataSet) or _is_pair(source)


def _read(name: str, source: Any, labels: Any, kind: Kind | None) -> DataSet:
    if isinstance(source, DataSet):
        return replace(source, name=name)
    if not _is_pair(source):
        items = read_items(source)
        if labels is None:
            return DataSet.of(name, items, items.labels, kind)
        read = read_labels(labels, items=items)
        return DataSet.of(name, items, read.answers, kind, read.label_columns)
    items, columns = read_items(source[0]), [as_values(column) for column in source[1:]]
    for noun, column in zip(("label", "group"), columns, strict=False):
        if len(column) != len(items):
            raise InputError(
                f"{name} has {count(len(items), 'row')} but {count(len(column), noun)}. Give one for each row."
            )
    if len(columns) == 2:
        items = replace(items, group=columns[1])
    return DataSet.of(name, items, Answers.of(items.ids, columns[0]), kind)


def first_table(data: Any) -> Any:
    """The first thing in `data` that is not a collection of others: it says which dataframes the caller uses."""
    while isinstance(data, Mapping | list | tuple) and data:
        data = next(iter(data.values() if isinstance(data, Mapping) else data))
    return data
