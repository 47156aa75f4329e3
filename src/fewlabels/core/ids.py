"""Ids: how they join across files, and a random order that depends on nothing but the ids."""

import re
import zlib
from collections import Counter
from functools import cached_property
from itertools import takewhile
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from fewlabels.core.arrays import Ints, Values, scramble

# Three zeros may be thousands, and past 15 digits a float has lost some.
_WHOLE = re.compile(r"(0|-?[1-9]\d{0,14})([.,]00?)?")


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


class IdIndex:
    """Finds ids among a fixed list of them. If they are all different whole numbers, "12.0" and "12" are one id."""

    def __init__(self, ids: Values) -> None:
        self.keys = list(map(id_key, ids.tolist()))

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self.keys, range(len(self.keys)), strict=True))

    @cached_property
    def _numbered(self) -> dict[str | None, int]:
        rows = dict(zip(takewhile(bool, map(whole_key, self._rows)), self._rows.values(), strict=False))
        return rows if len(rows) == len(self._rows) else {}

    @cached_property
    def _digests(self) -> NDArray[np.uint64]:
        return np.fromiter(map(zlib.crc32, map(str.encode, self.keys)), np.uint64, len(self.keys))

    def find(self, ids: Values) -> Ints:
        """The position of each id, or -1 for an unknown one."""
        rows = np.fromiter((self._rows.get(id_key(i), -1) for i in ids.tolist()), np.intp, len(ids))
        if len(unknown := np.flatnonzero(rows < 0)) and self._numbered:
            rows[unknown] = [self._numbered.get(whole_key(i), -1) for i in ids[unknown].tolist()]
        return rows

    def repeated(self) -> list[str]:
        """The ids that occur more than once."""
        if len(self._rows) == len(self.keys):
            return []
        return [key for key, times in Counter(self.keys).items() if times > 1]

    def lots(self, key: str) -> NDArray[np.uint64]:
        """A keyed hash of each id. It is the same on every machine, and for every row order and pool."""
        return scramble(scramble(self._digests | np.uint64(zlib.crc32(key.encode()) << 32)))
