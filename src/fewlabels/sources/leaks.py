"""Leaving out a feature that is a copy of labels from another file, or from `tell`."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from fewlabels.core.answers import Answers, Level
from fewlabels.core.arrays import Ints, Values, factorize
from fewlabels.core.errors import listing
from fewlabels.core.ids import IdIndex, id_key
from fewlabels.core.items import Items
from fewlabels.sources.columns import feature_names, spelt_alike
from fewlabels.sources.copies import A_COPY, FEW, LABEL_WORDS, chance_of_match, label_copies
from fewlabels.sources.roles import NO_LABEL, YES_NO
from fewlabels.sources.tabled import Cells
from fewlabels.tables.headers import name_key, words_in
from fewlabels.tables.table import Table

_MANY, _PANEL, _PAIRS, _UNLIKELY = 100, 20, 64, 0.01
_LABEL_WORDS = {*LABEL_WORDS, "y", "gold", "answer", "dx"}
_CODES = {*YES_NO, "-1", "2"}
_MATCHED = "Every label so far follows from"
_NEARLY = "The labels so far closely follow"
_AS_READ = "with the copies of the label"


def without_label_copies(
    items: Items, answers: Answers, label_columns: Collection[str], *, so_far: bool = False
) -> Items:
    """The items, less the columns that give these labels away.

    A good feature may match some labels. So a copy must also be a code that matches more than a good feature would,
    use the labels' own words, be named like a label or one of the `label_columns`, be filled in only where there are
    labels, describe whole bags, or match very many. Any other column that matches, or nearly, is named in a note.

    With `so_far`, a later call with more labels brings back a column that those contradict.
    """
    read, seen = items._derived.get(_AS_READ, (items, 0))
    if not isinstance(read.cells, Cells) or len(answers) < max(1, seen):
        return items
    found, close = _matches(read, items.group, answers, label_columns)
    if read is items and not (found or close or items.notes):
        return items
    used = set(_owners(items))
    copies = [name for name, sure in found.items() if sure or name not in used]
    suspects = [name for name in found if name not in copies]
    before = _left_out([name for name in dict.fromkeys(_owners(read)) if name not in used])
    notes = tuple(note for note in items.notes if not note.startswith((_MATCHED, _NEARLY)) and note != before)
    for start, names in ((_NEARLY, close), (_MATCHED, suspects)):
        if names:
            notes += (f"{start} {listing(names)}. If that is a copy of the label, leave it out with --ignore.",)
    if copies:
        notes += (_left_out(copies),)
    items = items if notes == items.notes else replace(items, notes=notes)
    steps = [step for step in read.recipe.get("steps", ()) if step["name"] not in copies]
    if steps == items.recipe.get("steps", []):
        return items
    kept = np.array([owner not in copies for owner in _owners(read)])
    return replace(
        items,
        features=np.ascontiguousarray(read.features[:, kept]) if copies else read.features,
        names=tuple(name for name, keep in zip(read.names, kept, strict=True) if keep),
        recipe={**read.recipe, "steps": steps},
        cells=replace(read.cells, shown=[name for name in read.cells.shown if name not in copies]),
        _derived={_AS_READ: (read, len(answers))} if copies and so_far else {},
    )


def _left_out(copies: list[str]) -> str:
    return f"Left out {listing(sorted(copies))}: {A_COPY}."


def _owners(items: Items) -> list[str]:
    """The column that each feature is made of."""
    return [step["name"] for step in items.recipe.get("steps", ()) for _ in feature_names(step)]


def _matches(
    items: Items, group: Values | None, answers: Answers, label_columns: Collection[str]
) -> tuple[dict[str, bool], list[str]]:
    """The columns that match the labels, with whether each is surely a copy; and those that come close."""
    assert isinstance(items.cells, Cells)
    table, rows = items.cells.raw.table, items.index.find(answers.id)
    if (whole := answers.level == Level.BAG).any():
        # One instance stands for each bag, so that the evidence is counted in labels.
        places = [IdIndex(names).find(answers.id[whole]) for names in (items.bag, group) if names is not None]
        rows[whole] = max(places, key=lambda at: int((at >= 0).sum()), default=-1)
    codes, spellings = factorize(answers.label)
    labels = np.array([id_key(label).lower() for label in spellings.tolist()], object)
    real = (rows >= 0) & np.array([label not in NO_LABEL for label in labels])[codes]
    # Where raters disagree, no column repeats them all. It may still repeat one of them, or the gold.
    who, raters = factorize(np.where(answers.gold, "gold", answers.rater.astype(object)))
    panel, differing = 1 < len(raters) <= _PANEL, _varying(items, rows[real], codes[real])
    few = np.flatnonzero(differing <= min(int(real.sum()), _PAIRS) / 4)
    if not (len(few) or panel):
        return {}, []
    kept = set(map(table.find, items.cells.raw.kept))
    names = [step["name"] for step in items.recipe.get("steps", ())]
    names = [name for name in names if name in table.columns and name not in kept]
    owners, alone = _owners(items), len(items.recipe.get("steps", ())) == 1

    def among(own: Ints, differing: Ints, *named: str) -> dict[str, bool]:
        if len(own) < 2 or differing.all():
            return {}
        varying = {owners[at] for at in np.flatnonzero(differing)}
        alike = [name for name in names if name not in varying]
        of_bags = _of_whole_bags(table, alike, items.bag) if alike and whole.any() and items.bag is not None else []
        return _copies(table, alike, rows[own], labels[codes[own]], [*label_columns, *named, *of_bags], alone)

    found = among(np.flatnonzero(real), differing)
    for code, rater in enumerate(raters if panel else ()):
        own = np.flatnonzero(real & (who == code))
        theirs = among(own, _varying(items, rows[own], codes[own]), id_key(rater))
        found |= {name: True for name, sure in theirs.items() if sure}
    close = {owners[at] for at in _close_codes(items, few, rows[real], factorize(labels)[0][codes[real]])} - set(found)
    return found, [name for name in names if name in close and not alone]


def _close_codes(items: Items, few: Ints, rows: Ints, labels: Ints) -> Ints:
    """Of the features with `few` values, those whose variance is over four fifths between the classes.

    Such are a copy with some gaps or slips, and the 0/1 column of one class among several.
    """
    step = 1 + len(rows) // 1000
    rows, labels = rows[::step], labels[::step]
    if not len(few) or len(np.unique(rows)) < max(2 * FEW, 4 * len(np.unique(labels))):
        return np.empty(0, np.intp)
    values = items.features[np.ix_(rows, few)].astype(float)
    unusual = (values != np.median(values, axis=0)).sum(axis=0)
    within = sum(values[labels == label].var(axis=0) * np.mean(labels == label) for label in np.unique(labels))
    return few[(unusual >= FEW) & (5 * within < values.var(axis=0))]


def _varying(items: Items, rows: Ints, labels: Ints) -> Ints:
    """A quick sieve: for each feature, in how many of up to `_PAIRS` pairs of items with one label it differs."""
    order = labels.argsort(kind="stable")
    rows, labels = rows[order], labels[order]
    (pairs,) = (labels[1:] == labels[:-1]).nonzero()
    pairs = pairs[:: 1 + len(pairs) // _PAIRS]
    return (items.features[rows[pairs]] != items.features[rows[pairs + 1]]).sum(axis=0)


def _of_whole_bags(table: Table, names: list[str], bags: Values) -> list[str]:
    """The columns that never vary within a bag. They are no measurements of its instances."""
    _, first, bag = np.unique(factorize(bags)[0], return_index=True, return_inverse=True)
    for leads in (first[bag[:1000]], first[bag]):
        names = [n for n in names if table.columns[n].gather(leads).equals(table.columns[n].head(len(leads)))]
    return names


def _copies(
    raw: Table, names: list[str], rows: Ints, given: Values, label_columns: Collection[str], alone: bool
) -> dict[str, bool]:
    """`alone` says that there is no other column. Then the user means it to be a feature."""
    if not names:
        return {}
    labelled, some = len(np.unique(rows)), slice(None, None, 1 + len(rows) // 5000)
    table, labels = raw.part(names, rows[some]), pl.Series(given[some].tolist(), dtype=pl.String)
    counts = labels.gather(np.unique(rows[some], return_index=True)[1]).unique_counts()
    distinct = counts.sum()
    many = distinct >= _MANY and distinct - counts.sort()[-1] >= FEW
    unlikely = distinct >= FEW and not alone and chance_of_match(counts.to_list()) < _UNLIKELY
    worded = distinct >= FEW and (labels.str.contains(r"\p{L}{2}") & ~labels.is_in(YES_NO)).any()
    named, words = set(map(name_key, label_columns)), set(labels.unique())
    classes = {name_key(word) for word in words if len(word) > 2} - set(YES_NO)

    def sure(name: str) -> bool:
        if many or name_key(name) in named or (distinct >= FEW and words_in(name) & (_LABEL_WORDS | classes)):
            return True
        only_there = distinct >= FEW and raw.columns[name].count() == labelled < len(raw)
        if only_there or (worded and table.text(name).str.to_lowercase().equals(labels)):
            return True
        return unlikely and _is_code(raw.columns[name], words)

    return {name: sure(name) for name in label_copies(table, labels, names)}


def _is_code(column: pl.Series, classes: set[str]) -> bool:
    """Whether all the items have only what stands for a class: its number, its name or initial, or yes and no."""
    numbers = map(str, range(len(classes) + 1))
    values = set(spelt_alike(column.drop_nulls().unique()))
    return len(values) == len(classes) and values <= {*_CODES, *numbers, *classes, *(word[0] for word in classes)}
