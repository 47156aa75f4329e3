"""Which labels may speak for the pool."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import bdtrc

from fewlabels.assessment.audit import PLAIN, History, audit_order
from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.items import Items

Method = Literal["audit", "cross-validation", "test set"]

MIN_LABELS = 15
"""With fewer, the interval can span half the scale, and a number would mislead."""

_GROWTH = 0.1


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows that stand for the pool, with weights. Those not `answered` were skipped.

    `outgrown` says that the pool has gained items since the audit began, which its earlier draws cannot stand for.
    """

    method: Method
    rows: Ints
    weights: Floats
    answered: Bools
    outgrown: bool = False


def fair_sample(items: Items, history: History, seed: int) -> Sample:
    """The rows to measure accuracy on: the audit if it is large enough, or else the labels that we did not choose.

    If neither will do, the result is the audit, however small.
    """

    def sample(method: Method, weight: Floats, outgrown: bool = False) -> Sample:
        rows = np.flatnonzero(weight)
        return Sample(method, rows, weight[rows], history.blind[rows], outgrown)

    # A label that followed a hint is no answer, but no skip either: hints are given on the easy items.
    answered = history.settled & ~(history.hinted & ~history.drawn)
    if answered.all():
        return sample("cross-validation", np.ones(len(items)))
    order = audit_order(items, seed)
    walked = order[: np.argmin(answered[order])]
    # The unbroken start of the hash order is a fair sample of any pool, whatever came before.
    outgrown = _outgrown(history, order)
    weight = np.zeros(len(items)) if outgrown else history.weight.copy()
    weight[walked[weight[walked] == 0]] = 1 / PLAIN
    audit = sample("audit", weight, outgrown)
    given = answered & ~history.ours
    enough = history.weight.any() and audit.answered.sum() >= MIN_LABELS
    if enough or outgrown or _copied(given[order[~history.ours[order]]]):
        return audit
    brought = sample("cross-validation", given.astype(float))
    return brought if brought.answered.sum() >= MIN_LABELS or not history.ours.any() else audit


def _outgrown(history: History, order: Ints) -> bool:
    """Whether items that the audit never met stand before its draws in the hash order, so that they must be new."""
    places = np.flatnonzero(history.weight[order])
    reach = places[len(places) // 2] if len(places) else 0  # most draws are plain, so the middle one is
    if not 0 < reach < len(order) / 4:  # draws all over the order were made with another seed
        return False
    return bool((~(history.settled | history.drawn)[order[:reach]]).mean() > _GROWTH)


def _copied(given: Bools) -> bool:
    """Whether labels that look given came from our sheets, less their `selected` column.

    They give themselves away by crowding the start of the hash order, in which `given` is. An unbroken run is one
    test. A run with gaps, as in a pool that has grown, is many, and so has to be less likely.
    """
    places = np.flatnonzero(given)[:1000]
    chance = bdtrc(np.arange(len(places)), places + 1, given.mean())
    return bool((chance < np.where(places == np.arange(len(places)), 1e-3, 2e-5)).any())
