"""Array types, and the small array tools that several packages share."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Values = NDArray[Any]
"""Ids, labels or names, in the type that the user gave them."""

_WORTH_SORTING = 500


def as_values(values: Any) -> Values:
    """A 1-D array that keeps each value's type: numpy alone would turn [1, "skip"] into text."""
    if getattr(values, "hasnans", False):  # pandas: its NA cannot even be compared
        values = values.to_numpy(object, na_value=None)
    elif hasattr(values, "to_numpy"):
        values = values.to_numpy()
    if isinstance(values, np.ndarray):
        flat = values.reshape(-1)
        return flat.astype(object) if flat.dtype.kind in "UST" else flat
    if isinstance(values, str | bytes) or not np.iterable(values):
        values = [values]
    return np.fromiter((v.item() if isinstance(v, np.generic) else v for v in values), object)


def narrowed(values: Values) -> Values:
    """Values as a numeric or boolean array where they are all of one such type."""
    if values.dtype == object and set(map(type, values)) in ({int}, {float}, {bool}):
        return np.array(values.tolist())
    return values


def factorize(values: Values) -> tuple[Ints, Values]:
    """Codes, and the distinct values that they stand for, in order of first appearance.

    >>> codes, distinct = factorize(as_values(["b", "a", "b"]))
    >>> codes.tolist(), distinct.tolist()
    ([0, 1, 0], ['b', 'a'])
    """
    firsts, kind = _repeats(values) if len(values) > _WORTH_SORTING else (slice(None), slice(None))
    listed = values[firsts].tolist()
    index: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(index.__getitem__, listed), np.int32, len(listed))
    return codes[kind], np.fromiter(index, object, len(index))


def _repeats(values: Values) -> tuple[Ints, Ints]:
    """The first place of each number or object, in order, and which of those each value repeats.

    A sort finds them several times faster than a dict would. The bytes of an array of objects are their addresses.
    """
    identities = np.frombuffer(values.tobytes(), np.intp) if values.dtype == object else values
    order = np.argsort(identities).astype(np.int32)
    identities = identities[order]
    starts = np.flatnonzero(np.r_[True, identities[1:] != identities[:-1]])
    del identities
    firsts = np.minimum.reduceat(order, starts)
    by_place = np.argsort(firsts)
    rank, kind = np.empty(len(firsts), np.int32), np.empty(len(values), np.int32)
    rank[by_place] = np.arange(len(firsts))
    kind[order] = np.repeat(rank, np.diff(starts, append=len(values)))
    return firsts[by_place], kind


def members(codes: Ints) -> list[Ints]:
    """The positions that have each code from 0 up, in order. A negative code is nobody's.

    >>> [part.tolist() for part in members(np.array([2, 0, -1, 2]))]
    [[1], [], [0, 3]]
    """
    order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
    return np.split(order, np.cumsum(np.bincount(codes[order]))[:-1])


def stable_order(keys: NDArray[np.unsignedinteger]) -> Ints:
    """A stable argsort, several times quicker than numpy's: each key is sorted in one word with its position.

    So a key of 64 bits loses its last few, which suits a hash.

    >>> stable_order(np.array([5, 2, 5, 2], np.uint32)).tolist()
    [1, 3, 0, 2]
    """
    words, places = keys.astype(np.uint64), np.uint64(2 ** len(keys).bit_length() - 1)
    words <<= 64 - 8 * keys.itemsize
    words &= ~places
    words |= np.arange(len(keys), dtype=np.uint64)
    words.sort()
    words &= places
    return words.view(np.int64)


def chunks(n: int, width: int, cells: int = 2**20) -> Iterator[slice]:
    """Slices of n rows, sized so that a work array of `width` columns holds about `cells` numbers."""
    step = max(1, cells // max(1, width))
    return (slice(start, min(start + step, n)) for start in range(0, n, step))


def scramble(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 finaliser: a fixed one-to-one map whose outputs look independent."""
    words = words ^ (words >> np.uint64(30))
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= words >> np.uint64(27)
    words *= np.uint64(0x94D049BB133111EB)
    words ^= words >> np.uint64(31)
    return words
