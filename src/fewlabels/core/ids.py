"""Ids: how they join across files, and a random order that depends on nothing but the ids."""

import re
import zlib
from collections import Counter
from contextlib import suppress
from functools import cached_property
from itertools import repeat, takewhile
from operator import eq
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from fewlabels.core.arrays import Ints, Values, scramble, stable_order

# Three zeros may be thousands, and past 15 digits a float has lost some.
_WHOLE = re.compile(r"(0|-?[1-9]\d{0,14})([.,]00?)?")
_RECENT = 20_000


def id_key(value: object) -> str:
    """The text on which ids join: 1, 1.0 and "1" are one id, and "007" is another. Empty for no id."""
    if isinstance(value, str):
        # A Mac spells ü in a file's name as u and an accent, and a table spells it as one letter.
        return value.strip() if value.isascii() else normalize("NFC", value).strip()
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def whole_key(value: object) -> str | None:
    """A whole number without the ".0" that a column of floats gives it. None for any other id.

    >>> [whole_key(name) for name in ("12.0", "12", "012", "12.000", "1.10")]
    ['12', '12', None, None, None]
    """
    number = _WHOLE.fullmatch(id_key(value))
    return number and number[1]


def loose_key(value: object) -> str:
    """What is equal for two answers about one item, though only one of their files saved its ids as floats."""
    return whole_key(value) or id_key(value)


class IdIndex:
    """Finds ids among a fixed list of them. If they are all different whole numbers, "12.0" and "12" are one id."""

    def __init__(self, ids: Values) -> None:
        self.keys = _keys(ids)
        self._recent: dict[str, int] = {}

    @cached_property
    def _digests(self) -> NDArray[np.uint32]:
        return _digests(self.keys)

    @cached_property
    def _sorted(self) -> tuple[NDArray[np.uint32], Ints]:
        """The digests in order, and their rows. A dict of a million ids takes ten times the time and memory."""
        rows = stable_order(self._digests)
        return self._digests[rows], rows

    @cached_property
    def _numbered(self) -> dict[str | None, int]:
        rows = {key: row for row, key in enumerate(takewhile(bool, map(whole_key, self.keys)))}
        return rows if rows and len(rows) == len(set(self.keys)) else {}

    def find(self, ids: Values) -> Ints:
        """The last position of each id, or -1 for an unknown one."""
        keys, recent = _keys(ids), self._recent
        if len(keys) > _RECENT:
            return self._searched(keys)
        # A loop looks for all its labelled ids after each new one.
        if new := [key for key in keys if key not in recent]:
            recent.update(zip(new, self._searched(new).tolist(), strict=True))
        if len(recent) > 2 * _RECENT:
            self._recent = {}
        return np.fromiter(map(recent.__getitem__, keys), np.intp, len(keys))

    def _searched(self, keys: list[str]) -> Ints:
        found, (digests, rows) = np.full(len(keys), -1), self._sorted
        wanted = _digests(keys)
        sought = wanted.argsort()  # a search is quicker in order
        at = digests.searchsorted(wanted[sought], side="right")
        while len(sought) and len(digests):  # once more for each other id with the same digest
            alike = (at > 0) & (digests[at - 1] == wanted[sought])
            sought, at = sought[alike], at[alike] - 1
            ours, theirs = map(self.keys.__getitem__, rows[at].tolist()), map(keys.__getitem__, sought.tolist())
            same = np.fromiter(map(eq, ours, theirs), bool, len(at))
            found[sought[same]] = rows[at[same]]
            if same.all():
                break
            sought, at = sought[~same], at[~same]
        for position in np.flatnonzero(found < 0).tolist():
            if number := whole_key(keys[position]):
                found[position] = self._numbered.get(number, -1)
        return found

    def repeated(self) -> list[str]:
        """The ids that occur more than once."""
        return [key for key, times in Counter(self.keys).items() if times > 1]

    def lots(self, key: str) -> NDArray[np.uint64]:
        """A keyed hash of each id. It is the same on every machine, and for every row order and pool."""
        return scramble(scramble(self._digests | np.uint64(zlib.crc32(key.encode()) << 32)))


def _keys(ids: Values) -> list[str]:
    """`id_key` of each, less the steps that would change none of them."""
    listed = ids.tolist()
    with suppress(TypeError):
        if "".join(listed).isascii():
            return list(map(str.strip, listed))
    return list(map(str if ids.dtype.kind in "iu" else id_key, listed))


def _digests(keys: list[str]) -> NDArray[np.uint32]:
    # A file's name may hold half a character.
    encoded = map(str.encode, keys, repeat("utf-8"), repeat("surrogatepass"))
    return np.fromiter(map(zlib.crc32, encoded), np.uint32, len(keys))
