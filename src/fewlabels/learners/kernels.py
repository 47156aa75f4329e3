"""Distances, the Gaussian kernel and its automatic bandwidth."""

import math
from collections.abc import Iterator

import numpy as np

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


def nearest_distances(a: Floats, b: Floats) -> Floats:
    """The squared distance from each row of `a` to the nearest row of `b`, which is infinite if `b` has none."""
    found = np.empty(len(a))
    for part, rows, excess in _blocks(a, b):
        found[part] = excess.min(axis=0, initial=np.inf) + np.einsum("ij,ij->i", rows, rows)
    return np.maximum(found, 0, out=found)


def nearest_rows(a: Floats, b: Floats) -> Ints:
    """For each row of `a`, the position of the nearest row of `b`."""
    return np.concatenate([excess.argmin(axis=0) for _, _, excess in _blocks(a, b)])


def _blocks(a: Floats, b: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
    """A few rows of `a` at a time, in the precision of `b`, with a column for each: ‖x − y‖² − ‖x‖² for each y."""
    doubled, lengths = -2 * b, np.einsum("ij,ij->i", b, b)[:, None]
    for part in chunks(len(a), max(b.shape), cells=2**17):
        rows = a[part].astype(b.dtype, copy=False)
        excess = doubled @ rows.T
        excess += lengths
        yield part, rows, excess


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
