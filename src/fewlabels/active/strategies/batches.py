"""What strategies share: scoring the pool in blocks, a shortlist, and a batch that spreads out."""

from collections.abc import Callable

import numpy as np

from fewlabels.active.strategies.base import Scores, Situation
from fewlabels.core.arrays import Bools, Floats, Ints, chunks
from fewlabels.core.threads import mapped
from fewlabels.learners.kernels import automatic_gamma


def over_open(situation: Situation, worth: Callable[[Ints], Floats], width: int = 16, threads: bool = False) -> Floats:
    """`worth` of each open row, in the order of `situation.open`.

    It is called on blocks of rows, sized for work with `width` numbers a row. With `threads`, several at a time.
    """
    is_open = np.zeros(len(situation.items), bool)
    is_open[situation.open] = True
    rows = np.flatnonzero(is_open)  # reading features in their own order is several times quicker
    values = np.empty(len(is_open))
    blocks = [rows[part] for part in chunks(len(rows), max(width, len(situation.class_weights)))]
    for block, found in zip(blocks, mapped(worth, blocks, threads and len(blocks) > 1), strict=True):
        values[block] = found
    return values[situation.open]


def over_promising(situation: Situation, worth: Callable[[Ints], Floats], ceiling: Floats) -> Floats:
    """`over_open` for a dear `worth` with a known ceiling. A row that cannot make the shortlist may get 0."""
    size = shortlist_size(situation.n)
    values, left = np.zeros(len(ceiling)), np.ones(len(ceiling), bool)
    step = max(512, size)
    turn = np.arange(min(step, len(ceiling)))
    while len(turn):
        for part in chunks(len(turn), max(16, len(situation.class_weights))):
            values[turn[part]] = worth(situation.open[turn[part]])
        left[turn] = False
        known = values[~left]
        bar = np.partition(known, -size)[-size] if len(known) > size else known.min()
        turn = np.flatnonzero(left & (ceiling >= bar))
        if len(turn) > step:
            turn = turn[np.argpartition(ceiling[turn], -step)[-step:]]
        step *= 2
    return values


def shortlist_size(n: int) -> int:
    """How many of the best rows, and of the first, a batch of `n` is chosen from."""
    return 1 if n == 1 else max(min(50 * n, 5000), 2 * n)


def shortlist(values: Floats, n: int) -> Ints:
    """The positions, in order, from which to choose a batch of `n`: the best, and the first.

    The best may all be alike. The first are a fair sample, which gives the batch room to spread.
    """
    if n == 1:
        return np.array(sorted({0, int(values.argmax())}))
    size = shortlist_size(n)
    if 2 * size >= len(values) or np.isnan(values).any():
        return np.arange(len(values))
    kept = highest(values, size)
    kept[:size] = True
    return np.flatnonzero(kept)


def highest(values: Floats, n: int) -> Bools:
    """Which are the `n` highest values. A tie goes to the earlier.

    >>> highest(np.array([1.0, 2.0, 1.0]), 2).tolist()
    [True, True, False]
    """
    if not 0 < n < len(values):
        return np.full(len(values), n > 0)
    least = np.partition(values, -n)[-n]
    kept = values > least
    kept[np.flatnonzero(values == least)[: n - kept.sum()]] = True
    return kept


class Spread(Scores):
    """Scores under which a row loses worth as far as it resembles the nearest one already in the batch.

    `worth` has a value of at least 0 for each open row, and the first of a batch is the row of highest worth.
    With `tiers`, worth is at most 1, and a tier is used up before any row of a lower one is taken. `reach` widens
    the kernel by which rows resemble each other.
    """

    def __init__(self, situation: Situation, worth: Floats, tiers: Ints | None = None, reach: float = 1) -> None:
        best = shortlist(worth if tiers is None else 2 * tiers + worth, situation.n)
        self._base = 0 if tiers is None else 2 * tiers[best]
        self._worth = worth[best] + (1e-200 if tiers is None else 1e-9)  # lets rows of no worth spread too
        super().__init__(situation.open[best], self._base + self._worth)
        if situation.n > 1:
            features = situation.items.features[self.rows]
            scale = automatic_gamma(situation.items) ** 0.5 / reach
            self._points = (features - features.mean(axis=0)) * scale
            self._squares = np.einsum("ij,ij->i", self._points, self._points)

    def take(self, position: int) -> None:
        exponent = self._points @ (2 * self._points[position]) - self._squares - self._squares[position]
        unlike = 1 - np.exp(np.minimum(exponent, 0))
        np.minimum(self.values, self._base + self._worth * unlike, out=self.values)
