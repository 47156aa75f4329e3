"""Outposts: small groups of items far from every label, where a class that nobody has seen may be."""

import numpy as np

from fewlabels.active.strategies.base import Situation
from fewlabels.core.arrays import Floats, Ints, chunks, stable_order
from fewlabels.core.items import Items
from fewlabels.core.threads import mapped
from fewlabels.learners.kernels import nearest_distances, squared_distances

_LANDMARKS = 48
_REMOTE = 2000
_WATCHED = 300


class Outposts:
    """The open `rows` that are farthest from the labels, out of the whole pool."""

    def __init__(self, situation: Situation) -> None:
        self._features = features = situation.items.features
        remote, self._variance = situation.items.derived("remote rows", lambda: _remote(situation.items))
        rows = remote[np.isin(remote, situation.open, kind="table")]
        self._gaps = _gaps(features[rows], features[situation.rows])
        farthest = np.argsort(-self._gaps, kind="stable")[:_WATCHED]
        self.rows, self._gaps = rows[farthest], self._gaps[farthest]
        self._points = features[self.rows].astype(np.float64)
        self._between = squared_distances(self._points, self._points)
        np.fill_diagonal(self._between, np.inf)  # a lone outlier stands for nothing

    def worth(self) -> Floats:
        """How much nearer to a label each row would bring the others, in squared widths of the pool."""
        nearer = np.minimum(self._gaps, 1e30) - self._between
        return np.maximum(nearer, 0).sum(axis=1) / (2 * self._variance)

    def label(self, row: int) -> None:
        """Count any row of the pool as labelled."""
        np.minimum(self._gaps, np.square(self._points - self._features[row]).sum(axis=1), out=self._gaps)


def _remote(items: Items) -> tuple[Ints, float]:
    """Rows ranked by distance from a few random ones, thinned ever more down the ranks; and the pool's variance."""
    order = items.shuffled("outposts")
    landmarks, parts = items.features[order[:_LANDMARKS]], list(chunks(*items.features.shape))
    gaps = np.concatenate([*mapped(lambda part: _gaps(items.features[part], landmarks), parts, len(parts) > 1)])[order]
    ranks = np.unique(np.geomspace(1, len(items), _REMOTE).astype(int)) - 1
    variance = items.features[order[:_REMOTE]].var(axis=0, dtype=np.float64).sum()
    falling = ~gaps.astype(np.float32).view(np.uint32)  # the bits of positive floats sort as the floats do
    return order[stable_order(falling)[ranks]], max(float(variance), 1e-12)


def _gaps(features: Floats, others: Floats) -> Floats:
    return nearest_distances(features, others.astype(np.float64))
