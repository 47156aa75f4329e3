"""A large bag as a few weighted rows."""

import numpy as np
from scipy.sparse import csr_array

from fewlabels.core.arrays import Floats, Ints
from fewlabels.learners.kernels import nearest_rows

LARGE = 256
"""A bag with more instances than this is summarised."""

_CLUSTERS = 128
_MOST_UNUSUAL = 384
_AXES = 48


def summarise(bag: Floats) -> tuple[Floats, Floats]:
    """At most 512 rows, with the number of instances that each stands for.

    The most unusual instances keep rows of their own, so that a small focus is not averaged away. The others
    become the means of clusters. The bag's mean is kept exactly.

    >>> rows, counts = summarise(np.r_[np.zeros((999, 2)), [[5.0, 5.0]]])
    >>> rows[-1].tolist(), counts[-1].item(), counts.sum().item()
    ([5.0, 5.0], 1.0, 1000.0)
    """
    if len(bag) <= LARGE:
        return bag, np.ones(len(bag))
    # In the order of the rows' bytes, not even the rounding depends on how they were given.
    bag = np.ascontiguousarray(bag)
    bag = bag[np.argsort(bag.view(f"V{bag[0].nbytes}").ravel())]
    gaps = np.isnan(bag)
    if gaps.any():
        known = (~gaps).sum(axis=0)
        bag = np.where(gaps, np.nansum(bag, axis=0) / np.where(known, known, np.nan), bag).astype(bag.dtype)
    points, oddness = _whitened(bag)
    singles = min(max(len(bag) // 12, LARGE - _CLUSTERS), _MOST_UNUSUAL)
    usual, unusual = np.split(np.argsort(oddness), [-singles])
    points = points[usual]
    cluster = nearest_rows(points, points[np.linspace(0, len(points) - 1, _CLUSTERS).astype(int)])
    for _ in range(2):
        cluster = nearest_rows(points, _means(points, cluster)[0])
    rows = np.empty(len(bag), int)
    rows[usual], rows[unusual] = cluster, _CLUSTERS + np.arange(singles)
    means, counts = _means(bag, rows)
    # Rounding must not make a constant column vary.
    return np.clip(means, bag.min(axis=0), bag.max(axis=0)), counts


def _whitened(bag: Floats) -> tuple[Floats, Floats]:
    """The leading principal components at unit variance, and each instance's squared Mahalanobis distance.

    Whitening gives a faint kind of tile as much say in the clusters as the commonest tissues have.
    """
    centred = (bag - bag.mean(axis=0)).astype(np.float32, copy=False)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(bag))
    varies = spread > 0
    centred[:, ~varies] = 0
    centred /= np.where(varies, spread, 1)
    axes = np.random.default_rng(0).standard_normal((bag.shape[1], _AXES), np.float32)
    for _ in range(2):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    points = centred @ axes
    rest = np.einsum("ij,ij->i", centred, centred) - np.einsum("ij,ij->i", points, points)
    variances, turn = np.linalg.eigh(points.T @ points / len(bag))
    points = points @ (turn / np.sqrt(np.abs(variances) + 0.01))
    noise = abs(rest.mean()) / max(1, bag.shape[1] - _AXES) + 0.01
    return points, np.einsum("ij,ij->i", points, points) + rest / noise


def _means(points: Floats, cluster: Ints) -> tuple[Floats, Floats]:
    _, cluster, counts = np.unique(cluster, return_inverse=True, return_counts=True)
    members = csr_array((np.ones(len(points), points.dtype), (cluster, np.arange(len(points)))))
    return members @ points / counts[:, None].astype(points.dtype), counts.astype(float)
