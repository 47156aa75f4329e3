"""Standardising one column of numbers, so that no gap, infinity or wild value spoils it."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from fewlabels.core.arrays import Floats

UNCHANGED = {"median": 0.0, "centre": 0.0, "scale": 1.0, "low": -1e38, "high": 1e38}
"""The scaling of numbers that need none."""

_TRIMMED = 0.02
_FENCE = 3.0
"""A value is wild past this many spans of the trimmed column: 14 standard deviations for normal data."""

_MOST_EXCESS = 10.0
_SKEWED = 1.0
_DIGITS = 12


def is_skewed(numbers: Floats) -> bool:
    """Whether a column has a long upper tail and next to nothing below zero, as counts and intensities have.

    >>> is_skewed(np.array([0.0, 0, 1, 1, 9])), is_skewed(np.arange(5.0))
    (True, False)
    """
    finite = numbers[np.abs(numbers) < 1e38].astype(np.float64)
    if not len(finite) or finite.min() < -0.05 * finite.max():
        return False
    finite -= finite.mean()
    squares = finite * finite
    return bool((squares * finite).mean() > _SKEWED * squares.mean() ** 1.5)


def rooted(numbers: Floats) -> Floats:
    """The square root with the sign kept. It evens out the noise of counts, and needs no cofactor."""
    return np.copysign(np.sqrt(np.abs(numbers), dtype=np.float64), numbers)


def fit_scaling(numbers: Floats) -> dict[str, float] | None:
    """The median, the mean and spread of all but wild values, and the fences. None if nothing varies.

    >>> fit_scaling(np.array([1.0, 3.0, np.nan]))["centre"]
    2.0
    """
    kept = _between(numbers.astype(np.float64), -1e300, 1e300)
    n, half = len(kept), len(kept) // 2
    if n == 0 or (least := kept.min()) == (most := kept.max()):
        return None
    kept.partition(half)  # three partitions take a third of the time of a sort
    median = (kept[: (n + 1) // 2].max() + kept[half]) / 2
    if n >= 5:
        trim = max(1, int(n * _TRIMMED))
        kept[:half].partition(trim)
        kept[half:].partition(-1 - trim)
        if kept[trim] < kept[-1 - trim]:
            least, most = kept[trim], kept[-1 - trim]
    span = most - least
    low, high = least - _FENCE * span, most + _FENCE * span
    tame = _between(kept, low, high)
    tame -= median
    tame /= span
    # The last digits of a sum depend on the order of the rows.
    mean = round(tame.mean(), _DIGITS)
    tame -= mean
    centre, scale = median + mean * span, round(np.sqrt(np.square(tame, out=tame).mean()), _DIGITS) * span
    fitted = {"median": median, "centre": centre, "scale": scale or span, "low": low, "high": high}
    return {name: float(value) for name, value in fitted.items()}


def _between(numbers: Floats, low: float, high: float) -> Floats:
    if low <= numbers.min(initial=high) and numbers.max(initial=low) <= high:
        return numbers
    return numbers[(low <= numbers) & (numbers <= high)]


def scaled(numbers: Floats, fitted: Sequence[dict[str, float]]) -> Floats:
    """Standard scores, with the median for a gap. Past the fences they grow as a logarithm, in order.

    `numbers` has a row for each column, and `fitted` a scaling for each.
    """
    median, centre, scale, low, high = np.array(list(map(itemgetter(*UNCHANGED), fitted))).T[:, :, None]
    with np.errstate(over="ignore"):
        scores = numbers - centre
        scores /= scale
    low, high = (low - centre) / scale, (high - centre) / scale
    # A gap makes the least and the most NaN.
    for j in np.flatnonzero(~((scores.min(axis=1) >= low[:, 0]) & (scores.max(axis=1) <= high[:, 0]))):
        odd = np.flatnonzero(~((scores[j] >= low[j]) & (scores[j] <= high[j])))
        fence = np.clip(scores[j, odd], low[j], high[j])
        excess = scores[j, odd] - fence
        eased = fence + np.sign(excess) * np.minimum(np.log1p(np.abs(excess)), _MOST_EXCESS)
        scores[j, odd] = np.where(np.isfinite(numbers[j, odd]), eased, (median[j] - centre[j]) / scale[j])
    return scores
