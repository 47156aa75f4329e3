"""Labels in the flat, coded form that models work on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self
from unicodedata import normalize

import numpy as np

from fewlabels.core.answers import Answers, Level
from fewlabels.core.arrays import Bools, Floats, Ints, Values, as_values, factorize, narrowed
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.ids import id_key, whole_key
from fewlabels.core.items import Items
from fewlabels.core.scale import Kind, Scale, code_labels


@dataclass(frozen=True, eq=False)
class Unanswered:
    """Questions that got no label: those that a rater `skipped`, and those left blank."""

    target: Ints
    level: Ints
    rater: Ints
    skipped: Bools
    answer: Ints


@dataclass(frozen=True, eq=False)
class Ratings:
    """One row for each label given. What is unrated has no row.

    Attributes
    ----------
    target, level : arrays of int
        What was rated: a position in `ids` or, where `level` is `Level.BAG`, in `bag_ids`.
    rater : array of int
        A position in `raters`. Labels with no rater's name belong to one rater, named None.
    label : array of int or float
        A position in `scale.classes`, or a measurement.
    selected, hinted, gold : arrays
        How the target was `Selected`, whether a hint was shown, and whether the label is known to be right.
    answer : array of int
        The position of each row in the `Answers` that it came from.
    """

    target: Ints
    level: Ints
    rater: Ints
    label: Ints | Floats
    selected: Ints
    hinted: Bools
    gold: Bools
    answer: Ints
    ids: Values
    bag_ids: Values
    raters: Values
    scale: Scale
    unanswered: Unanswered

    @classmethod
    def from_answers(
        cls,
        answers: Answers,
        items: Items | None = None,
        *,
        classes: Sequence[Any] | None = None,
        kind: Kind | None = None,
    ) -> Self:
        """Code a log of answers. With `items`, an item's target is its row, and an unknown id is an error.

        >>> ratings = Ratings.from_answers(Answers.of("a b a".split(), ["x", "?", "X "], rater=[1, 1, 2]))
        >>> ratings.target.tolist(), ratings.label.tolist(), ratings.unanswered.target.tolist()
        ([0, 0], [0, 0], [1])
        """
        coded = code_labels(answers.label, answers.where, classes, kind)
        target = np.zeros(len(answers), np.int32)
        known = {}
        for level in Level:
            here = answers.level == level
            target[here], known[level] = _code_ids(answers, here, level, items)
        rater, raters = _merged(answers.rater, rater_key)
        yes, no = (np.flatnonzero(mask).astype(np.int32) for mask in (coded.answered, ~coded.answered))
        return cls(
            target[yes],
            answers.level[yes],
            rater[yes],
            coded.values,
            answers.selected[yes],
            answers.hinted[yes],
            answers.gold[yes],
            yes,
            known[Level.ITEM],
            known[Level.BAG],
            raters,
            coded.scale,
            Unanswered(target[no], answers.level[no], rater[no], coded.skipped[no], no),
        )

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, which: Ints | Bools) -> Self:
        columns = ("target", "level", "rater", "label", "selected", "hinted", "gold", "answer")
        return replace(self, **{name: getattr(self, name)[which] for name in columns})

    def __str__(self) -> str:
        raters, skipped = len(np.unique(self.rater[~self.gold])), int(self.unanswered.skipped.sum())
        given = count(len(self), "label") + (f" from {raters:,} raters" if raters > 1 else "")
        return f"{given}, taken as {self.scale}" + (f", and {count(skipped, 'skip')}" if skipped else "")

    def __repr__(self) -> str:
        return f"Ratings({self})"


def rater_key(name: object) -> str:
    """What is equal for all the spellings of one rater's name."""
    return normalize("NFKC", id_key(name)).casefold().rstrip(".")


def _merged(values: Values, key: Any) -> tuple[Ints, Values]:
    """Codes that are equal where the keys are, with the first spelling of each."""
    codes, spellings = factorize(values)
    if values.dtype.kind in "iu":  # a whole number has one spelling
        return codes, narrowed(spellings)
    keys = list(map(key, spellings.tolist()))
    if len(set(keys)) == len(keys):
        return codes, narrowed(spellings)
    merged, _ = factorize(np.array(keys, object))
    first = np.unique(merged, return_index=True)[1]
    return merged[codes], narrowed(spellings[first])


def _code_ids(answers: Answers, here: Bools, level: Level, items: Items | None) -> tuple[Ints, Values]:
    if items is None:
        codes, ids = _merged(answers.id if here.all() else answers.id[here], id_key)
        if ids.dtype.kind not in "iu" and all(map(whole_key, ids.tolist())):  # one file may have 12, and another 12.0
            merged, ids = _merged(ids, whole_key)
            codes = merged[codes]
        return codes, ids
    if level is Level.ITEM:
        ids, rows = items.ids, items.index.find(answers.id[here])
    elif here.any():
        ids, rows = items.bag_ids, items.bag_index.find(answers.id[here])
    else:
        return np.flatnonzero(here), as_values(())
    if (rows < 0).any():
        unknown = np.flatnonzero(here)[rows < 0]
        names = dict.fromkeys(answers.id[unknown].tolist())
        start = "" if answers.file[unknown[0]] is None else f"{answers.where(unknown[0])}: "
        noun = "id" if level is Level.ITEM and items.instances is None else "bag"
        like = f"Its {noun}s look like {listing(ids[:3])}" if len(ids) else "It has no bags"
        raise InputError(
            f"{start}{count(len(names), noun)} not found in {items.source}: {listing(names, 30)}. {like}. "
            "Correct or remove those labels, or give the items that they belong to."
        )
    return rows, ids
