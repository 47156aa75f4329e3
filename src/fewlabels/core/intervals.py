"""95% intervals for weighted figures, where the items of one group are not independent.

Each variance is the linearised (sandwich) one, summed by group. It is what resampling whole groups gives, with
no random draws. Student's t on the number of groups allows for there being few of them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, stdtrit

from fewlabels.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Figure:
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


def effective_size(weights: Floats) -> float:
    """Kish's number of equally weighted items that these are worth."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def spread(influence: Floats, units: Ints) -> tuple[float, float]:
    """The variance of a figure, from each item's share of its error, and the t quantile to use with it."""
    totals = np.bincount(np.unique(units, return_inverse=True)[1], influence)
    freedom = max(1, len(totals) - 1)
    return float(totals @ totals) * len(totals) / freedom, float(stdtrit(freedom, 0.975))


def bounded(value: float, influence: Floats, units: Ints, most: float) -> Figure:
    """Clopper and Pearson's interval on the sample size that a figure's variance implies (Korn and Graubard's form).

    That size is held to `most`, since a sample with no error in it shows no variance at all.
    """
    value = min(1.0, max(0.0, value))
    variance, t = spread(influence, units)
    n = min(most, value * (1 - value) / variance) if variance > 1e-18 and 0 < value < 1 else most
    n *= (stdtrit(max(1, len(units) - 1), 0.975) / t) ** 2
    low, high = clopper_pearson(np.array(value * n), np.array((1 - value) * n))
    return Figure(value, float(low), float(high))


def clopper_pearson(right: Floats, wrong: Floats, tail: float = 0.025, least: float = 1e-9) -> tuple[Floats, Floats]:
    """The exact interval for a share, from counts that need not be whole. A count under `least` may be none at all."""
    low = betaincinv(np.maximum(right, least), wrong + 1, tail)
    high = betaincinv(right + 1, np.maximum(wrong, least), 1 - tail)
    return np.where(right < least, 0.0, low), np.where(wrong < least, 1.0, high)


def share(hits: Floats, weights: Floats, units: Ints) -> Figure | None:
    """The weighted mean of `hits`, each from 0 to 1. None where nothing has weight.

    >>> figure = share(np.arange(400) < 320, np.ones(400), np.arange(400))
    >>> round(figure.value, 3), round(figure.low, 3), round(figure.high, 3)
    (0.8, 0.757, 0.838)
    """
    used = weights > 1e-9
    if not used.any():
        return None
    hits, weights, units = hits[used], weights[used] / weights[used].sum(), units[used]
    value = float(weights @ hits)
    return bounded(value, weights * (hits - value), units, effective_size(weights))


def root_mean_square(errors: Floats, weights: Floats, units: Ints) -> Figure:
    """The weighted root mean square, with an interval that is symmetric in its logarithm."""
    weights = weights / weights.sum()
    mean = float(weights @ errors**2)
    if mean == 0:
        return Figure(0.0, 0.0, 0.0)
    variance, t = spread(weights * (errors**2 / mean - 1), units)
    # A small sample often misses the largest errors, so assume at least the spread of normal ones.
    factor = float(np.exp(t * np.sqrt(max(variance, 2 / effective_size(weights))) / 2))
    return Figure(mean**0.5, mean**0.5 / factor, mean**0.5 * factor)
