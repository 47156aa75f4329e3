"""Which raters agree more closely than independent ones would."""

import numpy as np
from scipy import sparse

from fewlabels.core.arrays import Floats, Ints
from fewlabels.raters.loop import CLEAR_GAIN
from fewlabels.raters.panel import Panel

_FEWEST_SHARED = 20
_MOST_RATERS = 64
_MOST_SUSPECTS = 6
_INDEPENDENT = 0.8
_GUESSING = 0.1


def suspect_groups(panel: Panel) -> list[Ints]:
    """Groups worth a test, with the closest first. Any two are either nested or apart.

    Between independent raters kappa is about a product of their two skills. So for any split of the panel, the
    mean kappa across it, squared, is about the product of the means within its sides. A group falls short of that,
    and by more than chance would make it.
    """
    raters = _busiest(panel)
    if len(raters) < 4:
        return []
    kappa, shared = pairwise_kappa(panel, raters)
    kappa, k = np.abs(kappa), panel.n_classes
    if np.isnan(kappa).all():
        return []
    from scipy.cluster.hierarchy import linkage

    nodes, suspects = [[j] for j in range(len(raters))], []
    distance = 1 - np.where(np.isnan(kappa), np.nanmean(kappa), kappa)[np.triu_indices(len(raters), 1)]
    for left, right in linkage(np.maximum(distance, 0), "average")[:, :2].astype(int):
        inside = nodes[left] + nodes[right]
        nodes.append(inside)
        outside = np.setdiff1d(np.arange(len(raters)), inside)
        together = kappa[np.ix_(inside, inside)]
        if np.isnan(together).sum() > len(inside):
            continue  # two of them have never met
        rest = _mean(kappa[np.ix_(outside, outside)])
        independent, across = _mean(together) * rest, _mean(kappa[np.ix_(inside, outside)]) ** 2
        # Among raters who only guess, a close group is simply the one that knows.
        if not (rest > _GUESSING and across < _INDEPENDENT * independent):
            continue
        # Half the square of a z-score is about the log-likelihood to be gained. Half of what is needed earns a test.
        expected, pairs = across / rest, np.nansum(shared[np.ix_(inside, inside)]) / 2
        variance = (1 - expected) * (expected + 1 / (k - 1)) / pairs
        if (_mean(together) - expected) ** 2 > variance * gain_needed(k):
            suspects.append((across / independent, raters[inside]))
    limit = sorted(ratio for ratio, _ in suspects)[:_MOST_SUSPECTS]
    return [group for ratio, group in suspects if ratio <= limit[-1]]


def gain_needed(n_classes: int) -> float:
    """In held-out log-likelihood. A group's own matrix is not held out, and gains about 1 a parameter by chance."""
    return CLEAR_GAIN + n_classes * (n_classes - 1)


def pairwise_kappa(panel: Panel, raters: Ints) -> tuple[Floats, Floats]:
    """Cohen's kappa for each pair of raters, and how many targets both rated. NaN for too few, and on the diagonal."""
    cells, k = panel.cells, panel.n_classes
    chosen = np.flatnonzero(np.isin(cells.rater, raters))
    order = np.argsort(raters)
    place, label = order[np.searchsorted(raters, cells.rater[chosen], sorter=order)], cells.label[chosen]
    given = cells.counted.T[:, chosen]
    pairs = sparse.coo_array(given.T @ given)
    pair, shape = place[pairs.row] * len(raters) + place[pairs.col], (len(raters), len(raters))
    agreed = np.bincount(pair, pairs.data * (label[pairs.row] == label[pairs.col]), len(raters) ** 2).reshape(shape)
    margins = np.bincount(pair * k + label[pairs.row], pairs.data, len(raters) ** 2 * k).reshape(*shape, k)
    shared = margins.sum(axis=2)
    shared = np.where((shared < _FEWEST_SHARED) | np.eye(len(raters), dtype=bool), np.nan, shared)
    by_chance = np.einsum("ijk,jik->ij", margins, margins) / shared**2
    return (agreed / shared - by_chance) / np.maximum(1 - by_chance, 1e-9), shared


def _busiest(panel: Panel) -> Ints:
    times = np.bincount(panel.rater, minlength=panel.n_raters)
    too_few = np.sort(times)[-_MOST_RATERS - 1] if len(times) > _MOST_RATERS else 0
    return np.flatnonzero((times > too_few) & (times >= _FEWEST_SHARED))


def _mean(values: Floats) -> float:
    return float(np.nanmean(values)) if np.isfinite(values).any() else np.nan
