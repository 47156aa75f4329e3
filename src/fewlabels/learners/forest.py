"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006) on soft targets, as plain arrays."""

from typing import Any

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.compiled import kernel
from fewlabels.core.errors import InputError

Forest = dict[str, Any]
"""`roots` has each tree's first node. A node sends a row to `child`, or to the node after that if its
`feature` exceeds `cut`. A leaf has feature -1, and its `child` is a row of `leaves`, the class shares.
`gains` has the fall in Gini impurity that is due to each feature."""

_FOLDS = 6
_MOST_TRIES = 64
_MOST_NUMBERS = 2**23
_NEGLIGIBLE = 1e-3
_BLOCK = 256
_LOTS = 8192
_MODULUS = 2**31 - 1


def grow_forest(
    features: Floats, targets: Floats, seed: int, n_trees: int = 84, relevance: Floats | None = None
) -> Forest:
    """Grow trees that each leave out every sixth row, and try the features in proportion to their relevance.

    Many rows get fewer trees, and larger leaves where the forest would pass about 32 MB.
    """
    (n, d), k = features.shape, targets.shape[1]
    n_trees = min(n_trees, _FOLDS * max(4, 50_000 // n))
    # A row enters once for each class that it may belong to.
    rows, labels = np.nonzero(targets > _NEGLIGIBLE * targets.max(axis=1, keepdims=True))
    weights = targets[rows, labels].astype(np.float64)
    room = max(2, min(n, _MOST_NUMBERS // (n_trees * (k + 6))))
    rng = np.random.default_rng(seed)
    edges = np.cumsum(np.ones(d) if relevance is None else relevance)
    lots = np.searchsorted(edges, (np.arange(_LOTS) + 0.5) * (edges[-1] / _LOTS))
    roots, feature, child = (np.zeros(size, np.int32) for size in (n_trees, *[2 * room * n_trees] * 2))
    cut, leaves, gains = np.zeros(len(feature), np.float32), np.zeros((room * n_trees, k), np.float32), np.zeros(d)
    columns = np.array(features.T, np.float32, order="C")
    tries, fewest = min((d + 1) // 2, _MOST_TRIES), len(rows) // room if room < n else 0
    folds = [np.flatnonzero(rows % _FOLDS != fold) for fold in range(_FOLDS)]
    used = 0
    for tree, state in enumerate(rng.integers(1, _MODULUS, n_trees).tolist()):
        kept = folds[tree % _FOLDS] if len(folds[tree % _FOLDS]) else slice(None)
        roots[tree] = used
        used = _grow(
            columns, rows[kept].astype(np.uint32), labels[kept].astype(np.uint32), weights[kept].copy(),
            lots, tries, fewest, state, used, (used + tree) // 2, room,
            feature, cut, child, leaves, gains,
        )  # fmt: skip
    nodes = {"feature": feature[:used].copy(), "cut": cut[:used].copy(), "child": child[:used].copy()}
    return {"roots": roots, **nodes, "leaves": leaves[: (used + n_trees) // 2].copy(), "gains": gains}


def forest_proba(forest: Forest, features: Floats) -> Floats:
    """The mean over the trees of the class shares in each row's leaf."""
    roots, feature, child = (
        np.require(forest[key], np.int32, ["C", "A", "W"]) for key in ("roots", "feature", "child")
    )
    cut, leaves = (np.require(forest[key], np.float32, ["C", "A", "W"]) for key in ("cut", "leaves"))
    # The walk checks no bounds, and the arrays may come from a file. A child after its parent rules out a loop.
    if not (
        (roots.ndim, child.ndim, leaves.ndim) == (1, 1, 2)
        and feature.shape == cut.shape == child.shape
        and len(roots)
        and 0 <= roots.min() <= roots.max() < len(child)
        and feature.max() < features.shape[1]
        and (child > np.where(feature < 0, -1, np.arange(len(child)))).all()
        and (child < np.where(feature < 0, len(leaves), len(child) - 1)).all()
    ):
        raise InputError("The model's trees are damaged. Train the model again.")
    total = np.zeros((len(features), leaves.shape[1]))
    _walk(np.require(features, np.float32, ["C", "A", "W"]), roots, feature, cut, child, leaves, total)
    return total / total.sum(axis=1, keepdims=True)


def held_out_forest(forest: Forest, features: Floats) -> Floats:
    """Probabilities for the first rows that a forest was grown on, each from the trees that left it out."""
    proba = np.empty((len(features), forest["leaves"].shape[1]))
    for fold in range(_FOLDS):
        proba[fold::_FOLDS] = forest_proba(forest | {"roots": forest["roots"][fold::_FOLDS]}, features[fold::_FOLDS])
    return proba


@kernel
def _walk(x: Floats, roots: Ints, feature: Ints, cut: Floats, child: Ints, leaves: Floats, total: Floats) -> None:
    """A block of rows goes down a tree level by level, so that no branch hangs on the data.

    Unsigned indices spare numba its test for negative ones. Dropping the rows that have reached a leaf in a loop of
    its own lets the steps of many rows overlap, which halves the time.
    """
    at, live, nodes = np.zeros(_BLOCK, np.uint32), np.zeros(_BLOCK, np.uint32), np.zeros(_BLOCK, np.uint32)
    for start in range(0, len(x), _BLOCK):
        block, out = x[start : start + _BLOCK], total[start : start + _BLOCK]
        for root in roots:
            for i in range(len(block)):
                at[i], live[i], nodes[i] = root, i, root
            n_live = len(block) if feature[root] >= 0 else 0
            while n_live:
                for j in range(n_live):
                    node = nodes[j]
                    nodes[j] = np.uint32(child[node] + (block[live[j], np.uint32(feature[node])] > cut[node]))
                still = np.uint32(0)
                for j in range(n_live):
                    row, node = live[j], nodes[j]
                    at[row], live[still], nodes[still] = node, row, node
                    still = np.uint32(still + (feature[node] >= 0))
                n_live = int(still)
            for i in range(len(block)):
                leaf = np.uint32(child[at[i]])
                for c in range(leaves.shape[1]):
                    out[i, c] += leaves[leaf, c]


@kernel
def _grow(
    columns: Floats, rows: Ints, labels: Ints, weights: Floats,
    lots: Ints, tries: int, fewest: int, state: int, root: int, leaf: int, room: int,
    feature: Ints, cut: Floats, child: Ints, leaves: Floats, gains: Floats,
) -> int:  # fmt: skip
    """Write one tree of at most `room` leaves, breadth first from `root` and `leaf`. Returns the next free node.

    `state` drives Park and Miller's generator, whose sequence is the same on every machine.
    """
    k = leaves.shape[1]
    start, stop = np.zeros(2 * room, np.uint32), np.zeros(2 * room, np.uint32)
    whole, right, values = np.zeros(k), np.zeros(k), np.zeros(len(rows), np.float32)
    stop[0], node, used = len(rows), root, root + 1
    while node < used:
        a, b = start[node - root], stop[node - root]
        size, mixed, several = 0.0, False, False
        for c in range(k):
            whole[c] = 0
        for i in range(a, b):
            whole[labels[i]] += weights[i]
            size += weights[i]
            mixed |= labels[i] != labels[a]
            several |= rows[i] != rows[a]
        feature[node], best, tried = -1, -1.0, 0
        splittable = mixed and several and b - a > fewest and used - root + 2 < 2 * room
        for _ in range(4 * tries + 20 if splittable else 0):
            state = state * 48271 % _MODULUS
            column = lots[state % _LOTS]
            x = columns[column]
            low = high = x[rows[a]]
            for i in range(a, b):
                values[i] = x[rows[i]]
                low, high = min(low, values[i]), max(high, values[i])
            state = state * 48271 % _MODULUS
            at = np.float32(low + (high - low) * (state / _MODULUS))
            if not low <= at < high:
                continue
            for i in range(a, b):
                right[labels[i]] += weights[i] * (values[i] > at)
            size_right = squares_left = squares_right = 0.0
            for c in range(k):
                size_right += right[c]
                squares_left += (whole[c] - right[c]) * (whole[c] - right[c])
                squares_right += right[c] * right[c]
                right[c] = 0
            gain = squares_left / max(size - size_right, 1e-12 * size) + squares_right / max(size_right, 1e-12 * size)
            if gain > best + 1e-9 * size:  # rounding, which depends on the order of the classes, breaks no tie
                best, feature[node], cut[node] = gain, column, at
            tried += 1
            if tried == tries:
                break
        if feature[node] < 0:
            for c in range(k):
                leaves[leaf, c] = whole[c] / size
            child[node], leaf = leaf, leaf + 1
        else:
            for c in range(k):
                best -= whole[c] * whole[c] / size
            gains[feature[node]] += max(best, 0.0)
            middle = int(a)
            for i in range(a, b):
                if columns[feature[node], rows[i]] <= cut[node]:
                    rows[i], rows[middle] = rows[middle], rows[i]
                    labels[i], labels[middle] = labels[middle], labels[i]
                    weights[i], weights[middle] = weights[middle], weights[i]
                    middle += 1
            child[node], left = used, used - root
            start[left], stop[left], start[left + 1], stop[left + 1] = a, middle, middle, b
            used += 2
        node += 1
    return used
