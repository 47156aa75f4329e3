"""Figures with 95% intervals, where the truth is known only as a set of plausible draws.

A figure is worked out once for each draw of the truth, with the groups resampled each time. Its spread so holds both
the doubt about the truth and the luck of the sample (Rubin's multiple imputation).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.intervals import Figure, clopper_pearson, effective_size

Tally = Callable[[Ints, Floats], tuple[Floats, Floats]]
"""From classes and weights, each of shape (items, draws), to weighted hits and totals with the draws last."""

TAIL = 0.025


@dataclass(frozen=True, eq=False)
class Figures:
    """Several figures with their 95% intervals. NaN stands where there is nothing to go on."""

    value: Floats
    low: Floats
    high: Floats

    def __getitem__(self, at: int | tuple[int, ...]) -> Figure | None:
        return None if np.isnan(self.value[at]) else Figure(*(float(part[at]) for part in vars(self).values()))

    def columns(self, name: str) -> dict[str, Floats]:
        """The three columns of a table."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


@dataclass(frozen=True)
class Difference(Figure):
    """A difference with its 95% interval, and the two-sided p-value of there being none."""

    p_value: float


@dataclass(frozen=True, eq=False)
class Scenario:
    """Draws of the truth, a column each, were the raters' errors so correlated. The best has `plausibility` 1.

    `correlation` is None where each rater has one of their own.
    """

    draws: Ints
    correlation: float | None = 0.0
    plausibility: float = 1.0


@dataclass(frozen=True, eq=False)
class Truths:
    """Plausible truths of some items. The first scenario gives the figures, and all of them widen the intervals.

    Attributes
    ----------
    rows : array of int
        The items, as the ratings' targets.
    units : array of int
        Each item's group, counted from 0.
    scenarios : list of Scenario
    identified : bool
        Whether enough items have gold or three opinions. If not, the scenarios range over who might be right.
    exact : bool
        Whether every item has gold.
    """

    rows: Ints
    units: Ints
    n_classes: int
    scenarios: list[Scenario]
    identified: bool
    exact: bool
    seed: int

    @cached_property
    def belief(self) -> Floats:
        """The chance of each class for each item."""
        return np.column_stack([(self.scenarios[0].draws == k).mean(axis=1) for k in range(self.n_classes)])

    def positions(self, rows: Ints) -> Ints:
        """Where targets stand in `self.rows`, or −1."""
        places = np.full(max(rows.max(initial=0), self.rows.max(initial=0)) + 1, -1)
        places[self.rows] = np.arange(len(self.rows))
        return places[rows]

    @cached_property
    def _weights(self) -> Floats:
        """Each item's weight in each draw, which is its group's."""
        shape = (self.units.max(initial=0) + 1, max(scenario.draws.shape[1] for scenario in self.scenarios))
        return np.random.default_rng(self.seed).standard_exponential(shape, np.float32)[self.units]

    def _resampled(self, tally: Tally) -> Iterator[tuple[Scenario, Floats, Floats]]:
        for scenario in self.scenarios:
            hits, totals = tally(scenario.draws, self._weights[:, : scenario.draws.shape[1]])
            yield scenario, hits.astype(float), totals.astype(float)

    def _plain(self, tally: Tally) -> tuple[Floats, Floats]:
        draws = self.scenarios[0].draws
        hits, totals = tally(draws, np.ones(draws.shape, np.float32))
        return hits.mean(axis=-1, dtype=float), totals.mean(axis=-1, dtype=float)

    def _freedom(self, among: Floats | None) -> float:
        """Degrees of freedom, from the number of groups that matter and the number of draws."""
        sizes = np.bincount(self.units, among).astype(float)
        groups = effective_size(sizes) - 1 if len(sizes) < len(self.units) and sizes.any() else np.inf
        return float(1 / (1 / max(groups, 1) + 1 / self.scenarios[0].draws.shape[1]))

    def shares(
        self, tally: Tally, among: Floats | None = None, stated: tuple[Floats | float, Floats | float] = (0.0, 0.0)
    ) -> Figures:
        """Hits over totals, with Clopper and Pearson's interval on the sample size that the spread implies.

        That is Korn and Graubard's interval (1998). `among` is each item's part in the totals, and `stated` is a
        prior's imagined hits and misses.
        """
        hits, totals = self._plain(tally)
        plain = value = _ratio(hits, totals)
        low, high = np.ones(plain.shape), np.zeros(plain.shape)
        caution = (ndtri(TAIL) / stdtrit(self._freedom(among), TAIL)) ** 2
        for scenario, hit, total in self._resampled(tally):
            share, variance = _spread(hit, total)
            share = np.clip(plain if scenario is self.scenarios[0] else share, 0, 1)
            size = np.where(variance > 1e-12, caution * _ratio(share * (1 - share), variance), np.inf)
            size = np.minimum(size, total.mean(axis=-1))
            right, wrong = share * size + stated[0], (1 - share) * size + stated[1]
            if scenario is self.scenarios[0]:
                value = np.where(right + wrong > 0, _ratio(right, right + wrong), share)
            # Less than one expected miss is no proof that there is any.
            ends = clopper_pearson(right, wrong, TAIL / scenario.plausibility, least=0.999)
            low, high = np.minimum(low, ends[0]), np.maximum(high, ends[1])
        empty = totals + stated[0] + stated[1] < 0.05
        return Figures(*(np.where(empty, np.nan, x) for x in (value, np.minimum(low, value), np.maximum(high, value))))

    def difference(self, tally: Tally, among: Floats | None = None) -> Difference | None:
        """The mean of paired differences, each from −1 to 1. The tally's hits are their weighted sum."""
        gain, total = self._plain(tally)
        if total < 0.05:
            return None
        value, freedom = float(gain / total), self._freedom(among)
        low, high, below, above = value, value, 0.0, 0.0
        for scenario, gains, totals in self._resampled(tally):
            mean, variance = _spread(gains, totals)
            mean = np.array(value) if scenario is self.scenarios[0] else mean
            # Half an imagined disagreement each way (Agresti and Min 2005), since a sample with none shows no spread.
            error = np.sqrt(variance + 1 / max(totals.mean(), 1e-9) ** 2)
            reach = -stdtrit(freedom, TAIL / scenario.plausibility) * error
            low, high = min(low, float(mean - reach)), max(high, float(mean + reach))
            below = max(below, scenario.plausibility * stdtr(freedom, -mean / error))
            above = max(above, scenario.plausibility * stdtr(freedom, mean / error))
        return Difference(value, max(low, -1.0), min(high, 1.0), float(min(1.0, 2 * below, 2 * above)))


def is_among(truth: Ints, classes: Bools) -> Bools:
    """`classes[truth]`, by a few comparisons, which are many times quicker than looking each draw up."""
    if 2 * classes.sum() > len(classes):
        return ~is_among(truth, ~classes)
    found = np.zeros(truth.shape, bool)
    for code in np.flatnonzero(classes).tolist():
        found |= truth == code
    return found


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return top / np.maximum(bottom, 1e-300)


def _spread(hits: Floats, totals: Floats) -> tuple[Floats, Floats]:
    """A ratio over the draws, and its linearised variance, which a draw with nothing in it does not upset."""
    total = np.maximum(totals.mean(axis=-1), 1e-12)
    share = hits.mean(axis=-1) / total
    return share, np.square(hits - share[..., None] * totals).mean(axis=-1) / total**2
