"""The one selector: from a strategy's scores to a batch."""

import numpy as np

from fewlabels.active.strategies import Scores
from fewlabels.core.arrays import Bools, Ints
from fewlabels.core.items import Items


def open_rows(items: Items, closed: Bools, seed: int) -> tuple[Ints, Ints]:
    """The rows that may be asked, in a random order: those with new features, and the copies.

    A copy has the features of a closed row or of an earlier open one, so its label would teach little.
    """
    order = items.shuffled(f"ask {seed}")
    original = items.derived(("originals", seed), lambda: _originals(items, order))
    spent = np.zeros(len(items), bool)
    spent[original[closed]] = True
    new = ((original == np.arange(len(items))) & ~spent)[order]
    return order[new], order[~new & ~closed[order]]


def _originals(items: Items, order: Ints) -> Ints:
    """For each row, the first row in `order` with the same features."""
    prints, original = np.sort(items.fingerprints), np.arange(len(items))
    alike = order[np.isin(items.fingerprints, prints[1:][prints[1:] == prints[:-1]])[order]]
    _, first, kind = np.unique(items.fingerprints[alike], return_index=True, return_inverse=True)
    original[alike] = alike[first[kind]]
    return original


def select(scores: Scores, n: int) -> Ints:
    """The positions of the best `n` questions, taken one by one. A tie goes to the earlier position."""
    if np.isnan(scores.values).any() or len(scores.rows) < n:
        raise ValueError(f"A strategy must give a score, and not NaN, to at least {n} rows.")
    left = np.ones(len(scores.rows), bool)
    taken = np.empty(n, np.intp)
    for turn in range(n):
        best = int(np.argmax(np.where(left, scores.values, -np.inf)))
        taken[turn] = best if left[best] else np.argmax(left)
        left[scores.rows == scores.rows[taken[turn]]] = False
        if turn + 1 < n:
            scores.take(int(taken[turn]))
    return taken
