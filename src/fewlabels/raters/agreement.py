"""How much raters agree beyond chance. Neither figure needs the truth, or the same raters for every item."""

from dataclasses import dataclass

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.intervals import Figure, spread
from fewlabels.core.ratings import Ratings
from fewlabels.core.scale import Kind


@dataclass(frozen=True)
class Agreement:
    """Agreement with 95% intervals: 1 is perfect, and 0 is chance. A figure is None where nothing varies.

    Attributes
    ----------
    fleiss_kappa : Figure or None
        None for measurements.
    krippendorff_alpha : Figure or None
        Nominal, ordinal or interval, as the labels are.
    items : int
        How many items have two or more raters. Only those count.
    """

    fleiss_kappa: Figure | None
    krippendorff_alpha: Figure | None
    items: int

    def __str__(self) -> str:
        named = {"Fleiss' kappa": self.fleiss_kappa, "Krippendorff's alpha": self.krippendorff_alpha}
        parts = [f"{name} {f.value:.2f} ({f.low:.2f} to {f.high:.2f})" for name, f in named.items() if f]
        why = "every label is the same" if self.items else "no item has two raters"
        return f"Agreement: {', '.join(parts)}." if parts else f"Agreement cannot be measured: {why}."


def agreement(ratings: Ratings, units: Ints | None = None) -> Agreement:
    """The agreement between different raters. Gold and hinted labels are left out.

    A rater who rated an item several times has one share in it, split among those ratings. `units` gives the group
    of each of `ratings.ids`.

    >>> from fewlabels import read_ratings
    >>> found = agreement(read_ratings({"id": range(4), "Ann": list("xxyy"), "Bo": list("xxyx")}))
    >>> round(found.fleiss_kappa.value, 3), round(found.krippendorff_alpha.value, 3)
    (0.467, 0.533)
    """
    blind, width = ratings[~ratings.gold & ~ratings.hinted], max(len(ratings.raters), 1)
    pairs, pair = np.unique(blind.target.astype(np.int64) * width + blind.rater, return_inverse=True)
    shared = np.bincount(pairs // width, minlength=len(ratings.ids)) > 1
    rows, kept = np.flatnonzero(shared), shared[blind.target]
    blind, pair = blind[kept], pair[kept]
    if not len(blind) or np.ptp(blind.label) == 0:
        return Agreement(None, None, len(rows))
    item = (shared.cumsum() - 1)[blind.target]
    weight = 1 / np.bincount(pair)[pair]
    raters, groups = np.bincount(item, weight).astype(float).round(), rows if units is None else units[rows]

    def figure(kind: Kind, say: Floats, finite: bool) -> Figure:
        """One less the ratio of disagreement within items to that at large. An item counts as much as its `say`."""
        part = weight * (say / raters)[item]
        label = blind.label
        if kind == "ordinal":
            totals = np.bincount(label, part)
            label = (totals.cumsum() - totals / 2)[label]
        own = np.bincount(item, weight * _distance(kind, label, weight, pair))
        within = (np.bincount(item, weight * _distance(kind, label, weight, item)) - own) / (raters * (raters - 1))
        large = np.bincount(item, part * _distance(kind, label, part, np.zeros_like(item))) / say.sum() ** 2
        share = say / say.sum()
        observed, expected = share @ within, large.sum()
        ratio = observed / expected * (1 - finite / say.sum())
        influence = (share * (within - observed) - 2 * ratio * (large - share * expected)) / expected
        variance, t = spread(influence, groups)
        # The disagreement is taken as a count, whose root has a steady spread. A sample with none shows no spread.
        root, reach = np.sqrt(max(ratio, 0)), t * np.sqrt(variance / (4 * ratio) if ratio > 1e-12 else 1 / len(rows))
        return Figure(float(1 - ratio), float(max(1 - (root + reach) ** 2, -1)), float(1 - max(root - reach, 0) ** 2))

    kind = ratings.scale.kind
    kappa = None if kind == "continuous" else figure("categorical", np.ones(len(rows)), finite=False)
    return Agreement(kappa, figure(kind, raters, finite=True), len(rows))


def _distance(kind: Kind, label: Ints | Floats, weight: Floats, within: Ints) -> Floats:
    """For each rating, its weighted distance from all those with the same `within`: unequal, or apart squared."""
    total = np.bincount(within, weight).astype(float)
    if kind == "categorical":
        cell = np.unique(within.astype(np.int64) * (label.max() + 1) + label, return_inverse=True)[1]
        return total[within] - np.bincount(cell, weight)[cell]
    squared = np.square(label - np.bincount(within, weight * label)[within] / total[within])
    return total[within] * squared + np.bincount(within, weight * squared)[within]
