"""Leaving out a feature that is a copy of labels from another file."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from fewlabels.core.answers import Answers, Level
from fewlabels.core.arrays import Ints, Values, factorize
from fewlabels.core.errors import listing
from fewlabels.core.ids import IdIndex, id_key
from fewlabels.core.items import Items
from fewlabels.sources.columns import feature_names
from fewlabels.sources.encoding import label_copies
from fewlabels.sources.repeats import NO_LABEL
from fewlabels.sources.roles import YES_NO
from fewlabels.sources.tabled import Cells
from fewlabels.tables.headers import name_key
from fewlabels.tables.table import Table

_FEW, _MANY, _PANEL = 12, 100, 20
_LABEL_WORDS = {"label", "class", "target", "y", "outcome", "truth", "gold", "answer", "diagnosis", "dx", "annotation"}
_MATCHED = "Every label so far follows from"


def without_label_copies(items: Items, answers: Answers, label_columns: Collection[str]) -> Items:
    """The items, less the columns that give these labels away.

    A good feature may match a few dozen labels. So a copy must also use the labels' own words, be named like a label
    or one of the `label_columns`, be filled in only where there are labels, describe whole bags, or match very many.
    Any other column that matches is named in a note.
    """
    cells, steps = items.cells, items.recipe.get("steps", ())
    if not isinstance(cells, Cells) or not len(answers):
        return items
    rows = items.index.find(answers.id)
    if (whole := answers.level == Level.BAG).any():
        # One instance stands for each bag, so that the evidence is counted in labels.
        places = [IdIndex(names).find(answers.id[whole]) for names in (items.bag, items.group) if names is not None]
        rows[whole] = max(places, key=lambda at: int((at >= 0).sum()), default=-1)
    names = [step["name"] for step in steps if step["name"] in cells.raw.table.columns]
    if not whole.any():
        names = _alike_within_labels(items, names, rows, answers)
    if whole.any() and items.bag is not None:
        label_columns = [*label_columns, *_of_whole_bags(cells.raw.table, names, items.bag)]
    found = _copies(cells.raw.table, names, rows, answers.label, label_columns)
    # Where raters disagree, no column repeats them all. It may still repeat one of them, or the gold.
    codes, raters = factorize(np.where(answers.gold, "gold", answers.rater.astype(object)))
    for code, rater in enumerate(raters if 1 < len(raters) <= _PANEL else ()):
        own = codes == code
        theirs = _copies(cells.raw.table, names, rows[own], answers.label[own], [*label_columns, id_key(rater)])
        found |= {name: True for name, sure in theirs.items() if sure}
    notes = tuple(note for note in items.notes if not note.startswith(_MATCHED))
    if suspects := [name for name, sure in found.items() if not sure]:
        notes += (f"{_MATCHED} {listing(suspects)}. If that is a copy of the label, leave it out with --ignore.",)
    items = items if notes == items.notes else replace(items, notes=notes)
    copies = [name for name in names if found.get(name)]
    if not copies:
        return items
    kept = np.array([step["name"] not in copies for step in steps for _ in feature_names(step)])
    return replace(
        items,
        features=np.ascontiguousarray(items.features[:, kept]),
        names=tuple(name for name, keep in zip(items.names, kept, strict=True) if keep),
        recipe={**items.recipe, "steps": [step for step in steps if step["name"] not in copies]},
        cells=replace(cells, shown=[name for name in cells.shown if name not in copies]),
        notes=(*items.notes, f"Left out {listing(copies)}: a copy of the label."),
        _derived={},
    )


def _alike_within_labels(items: Items, names: list[str], rows: Ints, answers: Answers) -> list[str]:
    """A quick sieve, by the features: a copy is the same for two items that have one label from a lone rater."""
    labels, spellings = factorize(answers.label)
    real = np.array([id_key(label).lower() not in NO_LABEL for label in spellings.tolist()])[labels] & (rows >= 0)
    if len(rows) > 1 and ((answers.rater != answers.rater[0]).any() or answers.gold.any()):
        return names
    order = np.flatnonzero(real)[np.argsort(labels[real], kind="stable")]
    pairs = np.flatnonzero(np.diff(labels[order]) == 0)
    pairs = pairs[:: 1 + len(pairs) // 64]
    differs = (items.features[rows[order[pairs]]] != items.features[rows[order[pairs + 1]]]).any(axis=0)
    owners = [step["name"] for step in items.recipe["steps"] for _ in feature_names(step)]
    varying = {name for name, odd in zip(owners, differs.tolist(), strict=False) if odd}
    return [name for name in names if name not in varying]


def _of_whole_bags(table: Table, names: list[str], bags: Values) -> list[str]:
    """The columns that never vary within a bag. They are no measurements of its instances."""
    _, first, bag = np.unique(factorize(bags)[0], return_index=True, return_inverse=True)
    for leads in (first[bag[:1000]], first[bag]):
        names = [n for n in names if table.columns[n].gather(leads).equals(table.columns[n].head(len(leads)))]
    return names


def _copies(raw: Table, names: list[str], rows: Ints, given: Values, label_columns: Collection[str]) -> dict[str, bool]:
    """The columns that match these labels, and whether each is surely a copy."""
    if not names:
        return {}
    labels = pl.Series(list(map(id_key, given.tolist())), dtype=pl.String).str.to_lowercase()
    known = np.flatnonzero((rows >= 0) & ~labels.is_in(NO_LABEL).to_numpy())
    labelled, known = len(np.unique(rows[known])), known[:: 1 + len(known) // 5000]
    if not len(known):
        return {}
    table, labels = raw.part(names, rows[known]), labels.gather(known)
    distinct = len(np.unique(rows[known]))
    many = distinct >= _MANY and len(labels) - labels.unique_counts().sort()[-1] >= _FEW
    worded = distinct >= _FEW and (labels.str.contains(r"\p{L}{2}") & ~labels.is_in(YES_NO)).any()
    named = set(map(name_key, label_columns))
    classes = {name_key(word) for word in labels.unique() if len(word) > 2} - set(YES_NO)

    def sure(name: str) -> bool:
        words = set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))
        if many or name_key(name) in named or (distinct >= _FEW and words & (_LABEL_WORDS | classes)):
            return True
        only_there = distinct >= _FEW and raw.columns[name].count() == labelled < len(raw)
        return bool(only_there or (worded and table.text(name).str.to_lowercase().equals(labels)))

    return {name: sure(name) for name in label_copies(table, labels, names)}
