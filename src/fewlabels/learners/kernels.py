"""Distances, the Gaussian kernel and its automatic bandwidth."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewlabels.core.arrays import Floats, Ints, chunks
from fewlabels.core.items import Items
from fewlabels.learners.settings import check_number

_SAMPLE = 512
_LABELS = 40


def squared_distances(a: Floats, b: Floats) -> Floats:
    """The squared distance from each row of `a` to each row of `b`, in the wider of their two types.

    >>> squared_distances(np.array([[0.0, 0.0], [3.0, 4.0]]), np.array([[0.0, 0.0]])).tolist()
    [[0.0], [25.0]]
    """
    squares = a @ (-2 * b).T
    squares += np.einsum("ij,ij->i", a, a)[:, None]
    squares += np.einsum("ij,ij->i", b, b)
    return np.maximum(squares, 0, out=squares)


def over_distances(work: Callable[[Floats, Floats], NDArray[Any]], a: Floats, b: Floats) -> NDArray[Any]:
    """The results of `work` for the rows of `a`, a block at a time, so that memory stays flat and in the cache.

    It is given the squared distances, with a row for each of `b`, and the squared lengths of the block's rows. It may
    overwrite the distances, which are in the precision of `b` and may round to just below 0.
    """
    # One product gives −2x·y + ‖x‖² + ‖y‖², which spares two passes over its result.
    left, results = np.ones((len(b), b.shape[1] + 2), b.dtype), []
    left[:, :-2], left[:, -1] = -2 * b, np.einsum("ij,ij->i", b, b)
    for part in chunks(max(len(a), 1), min(max(b.shape), 1024), cells=2**16):
        right = np.ones((len(a[part]), left.shape[1]), b.dtype)
        right[:, :-2] = a[part]
        right[:, -2] = np.einsum("ij,ij->i", right[:, :-2], right[:, :-2])
        results.append(work(left @ right.T, right[:, -2]))
    return np.concatenate(results)


def nearest_distances(a: Floats, b: Floats) -> Floats:
    """The squared distance from each row of `a` to the nearest row of `b`, which is infinite if `b` has none."""
    return np.maximum(over_distances(lambda squares, _: squares.min(axis=0, initial=np.inf), a, b), 0, dtype=float)


def nearest_rows(a: Floats, b: Floats) -> Ints:
    """For each row of `a`, the position of the nearest row of `b`."""
    return over_distances(lambda squares, _: squares.argmin(axis=0), a, b)


def gaussian(a: Floats, b: Floats, gamma: float) -> Floats:
    """exp(−γ‖x − y‖²) for each row x of `a` and y of `b`.

    >>> gaussian(np.array([[0.0], [1.0]]), np.array([[0.0]]), gamma=np.log(2)).round(6).tolist()
    [[1.0], [0.5]]
    """
    kernel = squared_distances(a, b)
    kernel *= -float(gamma)
    return np.exp(kernel, out=kernel)


def automatic_gamma(items: Items) -> float:
    """The γ at which 40 random labels would give three items in four a kernel count of at least 1.

    It follows the data's own distances, so it suits any scale and any number of features.

    >>> line = np.arange(100.0)[:, None]
    >>> round(automatic_gamma(Items.ready(line)) / automatic_gamma(Items.ready(10 * line)))
    100
    """
    return items.derived("automatic gamma", lambda: _automatic_gamma(items))


def _automatic_gamma(items: Items) -> float:
    from scipy.optimize import brentq

    rows = items.shuffled("bandwidth")[:_SAMPLE] if len(items) > _SAMPLE else slice(None)
    sample = items.features[rows].astype(np.float64)
    if not np.ptp(sample, axis=0).any():
        return 1.0
    sample -= np.median(sample, axis=0)
    squares = squared_distances(sample, sample)
    # Copies of an item are not its neighbours, or a pool with many would get a kernel of no width.
    copies = squares <= 1e-12 * np.einsum("ij,ij->i", sample, sample)[:, None]
    unit, quartile = squares.max(), len(sample) // 4
    shares = _LABELS / np.maximum(len(sample) - copies.sum(axis=1), 1)
    squares = np.maximum(squares / unit, 1e-30).astype(np.float32)
    squares[copies] = np.inf

    def excess(log_gamma: float) -> float:
        kernel = np.maximum(squares * -math.exp(log_gamma), -50)
        counts = shares * np.exp(kernel, out=kernel).sum(axis=1)
        return math.log(np.partition(counts, quartile)[quartile])

    narrowest = math.log(_LABELS / np.sort(squares.min(axis=1))[-1 - quartile])
    return float(math.exp(brentq(excess, 0, narrowest, xtol=5e-3)) / unit)


def chosen_gamma(gamma: float | None, items: Items) -> float:
    """A method's own setting of γ, or the automatic one where that is None."""
    if gamma is None:
        return automatic_gamma(items)
    check_number("gamma", gamma)
    return float(gamma)
