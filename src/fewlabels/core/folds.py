"""Folds that never split a patient, and never train on a copy of a test row."""

from collections.abc import Iterable, Iterator

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.estimator import clone
from fewlabels.core.items import Items
from fewlabels.core.learner import Learner
from fewlabels.core.progress import track
from fewlabels.core.threads import mapped, serial_blas

_MANY_ROWS = 5000
_WORTH_THREADS = 2000


def folds(
    items: Items,
    rows: Ints,
    *,
    tested: Ints | None = None,
    strata: Ints | None = None,
    n_folds: int | None = None,
    seed: int = 0,
) -> Iterator[tuple[Ints, Ints]]:
    """Yield (train, test) as positions in `rows`. Each position in `tested` (by default all) is tested once.

    Whole groups are dealt to the folds in turn, class by class where `strata` gives a class for each row. A
    fold trains on every row that shares neither a group nor its features with the fold's test rows, which
    may leave nothing. The folds do not depend on the order of the rows. By default there are ten, or five of
    many rows.

    >>> items = Items(np.arange(4), np.arange(4.0)[:, None], group=np.array([7, 7, 8, 8]))
    >>> sorted((train.tolist(), test.tolist()) for train, test in folds(items, np.arange(4)))
    [([0, 1], [2, 3]), ([2, 3], [0, 1])]
    """
    n_folds = n_folds or (10 if len(rows) < _MANY_ROWS else 5)
    tested = np.arange(len(rows)) if tested is None else tested
    units, prints = items.units[rows], items.fingerprints[rows]
    grouped = items.group is not None or items.bag is not None
    lots = items.derived(("fold lots", seed), lambda: items.index.lots(f"folds {seed}"))[rows]
    drawn = tested[np.argsort(lots[tested])]
    _, first, unit = np.unique((units if grouped else prints)[drawn], return_index=True, return_inverse=True)
    # Classes take their turn by their first draw, so that renaming them changes nothing.
    stratum = np.zeros(len(drawn), int) if strata is None else strata[drawn]
    _, first_of_class, stratum = np.unique(stratum, return_index=True, return_inverse=True)
    fold = np.empty(len(first), int)
    fold[np.lexsort((first, first_of_class[stratum[first]]))] = np.arange(len(first)) % n_folds
    for k in range(min(n_folds, len(first))):
        test = np.sort(drawn[fold[unit] == k])
        yield np.flatnonzero(~np.isin(units, units[test]) & ~np.isin(prints, prints[test])), test


@serial_blas
def cross_fit(
    learner: Learner, items: Items, rows: Ints, targets: Floats, parts: Iterable[tuple[Ints, Ints]], description: str
) -> Floats:
    """Predict each part's test rows by a fresh learner fitted to its training rows. Rows with no such fit are NaN."""
    predicted, parts = np.full(targets.shape, np.nan), [(train, test) for train, test in parts if len(train)]

    def tested(part: tuple[Ints, Ints]) -> Floats:
        train, test = part
        fitted = clone(learner).learn(items.hiding(rows[test]), rows[train], targets[train])
        return fitted.proba(items, rows[test])

    threaded = getattr(learner, "thread_safe", False) and sum(len(train) for train, _ in parts) > _WORTH_THREADS
    for (_, test), proba in zip(parts, track(mapped(tested, parts, threaded), description, len(parts)), strict=True):
        predicted[test] = proba
    return predicted
