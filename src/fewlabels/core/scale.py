"""What labels mean: their kind, their classes and the order of those."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, Literal, get_args
from unicodedata import normalize

import numpy as np

from fewlabels.core.arrays import Bools, Floats, Ints, Values, as_values, factorize, narrowed
from fewlabels.core.errors import InputError, listing

Kind = Literal["categorical", "ordinal", "continuous"]

MAX_CLASSES = 1000

TYPESET = {"’": "'", "‘": "'", "–": "-", "‐": "-", "−": "-"}
"""What a spreadsheet program or a word processor puts in place of a typed apostrophe or hyphen."""

_SKIPS = {"?", "skip"}
_SPREADSHEET_ERRORS = {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
_BLANKS = {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "–", "—"}
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,3})?")
_FULL_STOP = re.compile(r"(?<=[^\W\d]{2})\.$")
_GRADE = re.compile(r"(\d+)([a-d]?)")


@dataclass(frozen=True)
class Scale:
    """The kind of the labels, with their classes in order. Measurements have no classes."""

    kind: Kind
    classes: tuple[Any, ...] = ()

    def __str__(self) -> str:
        if self.kind == "continuous":
            return "measurements"
        noun = "class" if len(self.classes) == 1 else "classes"
        ordered = "ordered " if self.kind == "ordinal" else ""
        return f"{len(self.classes)} {ordered}{noun}" + (f" ({listing(self.classes)})" if self.classes else "")

    def __contains__(self, label: object) -> bool:
        key, positions = _positions(*self.classes)
        return key(label) in positions

    @property
    def values(self) -> Values:
        """The classes as an array, in the user's type."""
        return narrowed(as_values(self.classes))

    def code(self, label: object) -> int:
        """The position of one class, which may be spelt in another letter case."""
        key, positions = _positions(*self.classes)
        if key(label) not in positions:
            raise InputError(_not_a_class(label, self.classes))
        return positions[key(label)]


@lru_cache(maxsize=8, typed=True)
def _positions(*classes: Any) -> tuple[Callable[[object], float | str], dict[float | str, int]]:
    key = _keyer(classes)
    return key, {key(name): code for code, name in reversed(list(enumerate(classes)))}


@dataclass(frozen=True)
class CodedLabels:
    """Labels on a scale. `values` has a class position or a measurement for each label that is `answered`."""

    scale: Scale
    values: Ints | Floats
    answered: Bools
    skipped: Bools


def code_labels(
    labels: Values,
    where: Callable[[int], str],
    classes: Sequence[Any] | None = None,
    kind: Kind | None = None,
) -> CodedLabels:
    """Put labels on a scale, which is taken from the labels themselves as far as it is not declared.

    >>> coded = code_labels(as_values(["4b", "2", "?", "4A", "4a", "4a", ""]), where=str)
    >>> coded.scale, coded.values.tolist()
    (Scale(kind='ordinal', classes=('2', '4a', '4b')), [2, 0, 1, 1, 1])
    """
    codes, spellings = factorize(labels)
    times, listed = np.bincount(codes).tolist(), spellings.tolist()
    order = sorted(range(len(listed)), key=lambda i: (-times[i], str(listed[i])))
    ranked, declared = [listed[i] for i in order], () if classes is None else as_values(classes).tolist()
    try:
        scale, table, used, skipped = _read_spellings(kind, len(declared), *declared, *ranked)
    except _Misspelt as fault:
        rank, message = fault.args
        raise InputError(f"{where(int(np.argmax(codes == order[rank])))}: {message}") from None
    ranks = np.argsort(order).astype(np.int32)[codes]
    answered = used[ranks]
    return CodedLabels(scale, table[ranks[answered]], answered, skipped[ranks])


class _Misspelt(Exception):
    """The position of a spelling, and what is wrong with it."""


# A loop codes all its labels again after each answer, and nearly always finds the same spellings. They are passed one
# by one because the cache tells 1 from True only in its own arguments.
@lru_cache(maxsize=4, typed=True)
def _read_spellings(kind: Kind | None, n_declared: int, *names: Any) -> tuple[Scale, Ints | Floats, Bools, Bools]:
    """From the declared classes and then the spellings, commonest first: each one's value, use and skipping."""
    declared, spellings = check_declared(names[:n_declared], kind), names[n_declared:]
    key = _keyer(declared)
    keys, known = list(map(key, spellings)), set(map(key, declared))
    signs = any(str(k).startswith("+") for k in keys)  # beside "+", a dash is a result and not a gap
    skips = _SKIPS - known
    blanks = (_BLANKS if signs else _BLANKS | {"-"}) - known
    skipped = np.array([_key(s) in skips for s in spellings], bool)
    used = ~skipped & np.array([_key(s) not in blanks for s in spellings], bool)
    labels = [(i, keys[i], spellings[i]) for i in np.flatnonzero(used).tolist()]

    commonest: dict[float | str, Any] = {}
    for i, meaning, spelling in labels:
        if meaning in _SPREADSHEET_ERRORS:
            raise _Misspelt(i, f"the label is the spreadsheet error {spelling}. Type the label, or clear the cell.")
        commonest.setdefault(meaning, spelling.strip() if isinstance(spelling, str) else spelling)
    kind = kind or _plain_kind(list(known or commonest), may_measure=not declared)
    scale = Scale(kind, () if kind == "continuous" else declared or _in_order(commonest, kind))

    table: Any = np.zeros(len(spellings), np.float64 if kind == "continuous" else np.int32)
    position = {key(name): code for code, name in enumerate(scale.classes)}
    for i, meaning, spelling in labels:
        if kind == "continuous" and not isinstance(meaning, float):
            raise _Misspelt(i, f"{listing([spelling])} is not a number. Correct it, or write 'skip'.")
        if kind != "continuous" and meaning not in position:
            raise _Misspelt(i, _not_a_class(spelling, declared) + " Correct it, or add it to the classes.")
        table[i] = meaning if kind == "continuous" else position[meaning]
    return scale, table, used, skipped


def check_declared(classes: Sequence[Any] | None, kind: Kind | None) -> tuple[Any, ...]:
    """The declared classes as a tuple, once they and the kind are seen to make sense."""
    if kind is not None and kind not in get_args(Kind):
        raise InputError(f"There is no kind of label {kind!r}. Choose from {listing(get_args(Kind))}.")
    declared = () if classes is None else tuple(as_values(classes).tolist())
    if declared and kind == "continuous":
        raise InputError("Measurements have no classes. Leave out the classes or the kind.")
    if len(declared) > MAX_CLASSES:
        raise InputError(f"{len(declared):,} classes are declared, and the limit is {MAX_CLASSES:,}. Merge some.")
    keys = list(map(_keyer(declared), declared))
    if "" in keys or len(set(keys)) < len(keys):
        raise InputError(f"The classes {listing(declared)} hold an empty name or one name twice. Remove it.")
    if len(declared) == 1:
        raise InputError(f"Only the class {listing(declared)} is declared. Name at least two.")
    return declared


def _key(label: object) -> float | str:
    """What is equal for all the spellings of one label."""
    if isinstance(label, int | float):
        return float(label) if math.isfinite(label) else str(label)
    text = "" if label is None else " ".join(normalize("NFKC", str(label)).split()).casefold()
    if len(text) > 1 and not text.isascii():  # a dash on its own is a gap
        text = text.translate(str.maketrans(TYPESET))
    if _NUMBER.fullmatch(text):
        return _key(float(text.replace(",", ".")))
    return {"true": 1.0, "false": 0.0}.get(text, _FULL_STOP.sub("", text))


def _keyer(declared: Sequence[Any]) -> Callable[[object], float | str]:
    """Spelling does not count, except among declared classes that differ in nothing else (AA, Aa, aa)."""
    loose = [_key(name) for name in declared]
    clashing = {key for key in loose if loose.count(key) > 1}
    return (lambda label: str(label).strip() if _key(label) in clashing else _key(label)) if clashing else _key


def _rank(key: float | str) -> tuple[float, str] | None:
    """The place of a number, or of a grade such as 4a. Other text has none."""
    if isinstance(key, float):
        return key, ""
    grade = _GRADE.fullmatch(key)
    return (float(grade[1]), grade[2]) if grade else None


def _plain_kind(keys: list[float | str], may_measure: bool) -> Kind:
    numbers = [key for key in keys if isinstance(key, float)]
    # A stray word among measurements should be named as a fault, not make a class of every number.
    if may_measure and any(not n.is_integer() for n in numbers) and len(numbers) > 2 * (len(keys) - len(numbers)):
        return "continuous"
    graded = 0 < len(numbers) < len(keys) and all(_rank(key) for key in keys)
    return "ordinal" if graded and len(keys) > 2 else "categorical"


def _in_order(names: dict[float | str, Any], kind: Kind) -> tuple[Any, ...]:
    if len(names) > MAX_CLASSES:
        raise InputError(
            f"The labels hold {len(names):,} different classes, and the limit is {MAX_CLASSES:,}. Check that "
            "the right column is the label. For measurements, set the kind to 'continuous' (--kind)."
        )
    ranks = {key: rank for key in names if (rank := _rank(key))}
    if len(ranks) == len(names):
        return tuple(names[key] for key in sorted(names, key=ranks.__getitem__))
    if kind == "ordinal":
        raise InputError(
            f"The order of {listing(names.values())} is not plain. List the classes from lowest to highest (--classes)."
        )
    return tuple(sorted(names.values(), key=str))


def _not_a_class(label: object, classes: Sequence[Any]) -> str:
    names = {str(name).casefold(): name for name in classes}
    nearest = get_close_matches(str(label).strip().casefold(), names, n=1, cutoff=0.3)
    hint = f" The nearest is {listing([names[nearest[0]]])}." if nearest else ""
    return f"{listing([label])} is not one of the classes {listing(classes)}.{hint}"
