"""The probabilistic boosting tree (Tu 2005)."""

import math
from collections import deque
from typing import Any

import numpy as np
from scipy.special import expit

from fewlabels.core.arrays import Bools, Floats
from fewlabels.core.items import Items
from fewlabels.learners.base import FeatureLearner
from fewlabels.learners.settings import check_count, check_number

Node = dict[str, Any]
"""Every node has the class `shares` of its rows. A branch also has stumps, as `features`, `thresholds` and
`votes`, and the position of its `left` child, which the right one follows."""

_LEAST_EDGE = 0.1  # an error of 0.45


class BoostingTree(FeatureLearner):
    """A tree with an AdaBoost classifier H at each node, which sends an item right with q = σ(2H).

    Parameters
    ----------
    stumps : int
        The most rounds of boosting at a node.
    depth : int
        The most nodes on a path, for two classes. Each doubling of the classes adds one.
    epsilon : float
        An item with q within this of ½ goes both ways.

    Examples
    --------
    >>> X = np.arange(12.0)[:, None]
    >>> BoostingTree().fit(X, list("aaaabbbbcccc")).predict([[1], [5], [10]]).tolist()
    ['a', 'b', 'c']
    """

    def __init__(self, stumps: int = 20, depth: int = 4, epsilon: float = 0.1) -> None:
        self.stumps = stumps
        self.depth = depth
        self.epsilon = epsilon

    def _learn(self, features: Floats, targets: Floats, items: Items) -> None:
        check_count("stumps", self.stumps)
        check_count("depth", self.depth, most=16)
        check_number("epsilon", self.epsilon, below=0.5)
        voting = targets.any(axis=1)
        features, targets = features[voting].astype(np.float64), targets[voting]
        targets = targets * (len(targets) / targets.sum())
        self.nodes_: list[Node] = [{"shares": targets.sum(axis=0) / targets.sum()}]
        depth = self.depth + math.ceil(math.log2(targets.shape[1])) - 1
        waiting = deque([(self.nodes_[0], features, targets, depth)] if features.size else [])
        while waiting:
            node, features, targets, depth = waiting.popleft()
            node |= _boost(features, targets, self.stumps) | {"left": len(self.nodes_)}
            for share, sent in self._ways(node, features):
                weights = np.where(share > 0.5 + self.epsilon, 1, share * sent)
                # The small part gives class shares to a side that no row is sent to.
                counts = (weights + 1e-3 * share + 1e-12) @ targets
                self.nodes_.append({"shares": counts / counts.sum()})
                mixed = counts.sum() - counts.max() > 0.25
                if depth > 1 and mixed and sent.sum() > 1 and weights.min() < 1:
                    kept = targets[sent] * weights[sent, None]
                    waiting.append((self.nodes_[-1], features[sent], kept, depth - 1))

    def _ways(self, node: Node, features: Floats) -> list[tuple[Floats, Bools]]:
        """For the left child and the right: each row's share in it, and whether the row is sent there."""
        votes = node["votes"]
        q = expit(2 * ((features[:, node["features"]] > node["thresholds"]) @ (2 * votes) - votes.sum()))
        return [(share, share >= 0.5 - self.epsilon) for share in (1 - q, q)]

    def _proba(self, features: Floats) -> Floats:
        proba = np.zeros((len(features), len(self.seen_)))
        # The rows with a share in a node, that share, and whether they go on through it or stop at it.
        reached = {0: (np.arange(len(features)), np.ones(len(features)), np.ones(len(features), bool))}
        for at, node in enumerate(self.nodes_):
            if at not in reached:
                continue
            rows, weights, onward = reached.pop(at)
            onward &= "left" in node
            proba[rows[~onward]] += weights[~onward, None] * node["shares"]
            if onward.any():
                rows, weights = rows[onward], weights[onward]
                for side, (share, sent) in enumerate(self._ways(node, features[rows])):
                    reached[node["left"] + side] = rows, weights * share, sent
        return proba


def _boost(features: Floats, targets: Floats, rounds: int) -> Node:
    """Discrete AdaBoost with stumps, between two camps of classes."""
    order = np.argsort(features.T, axis=1, kind="stable")
    ranked = np.take_along_axis(features.T, order, axis=1)
    # The last threshold lies above every value, which gives a stump that votes the same for all.
    cuts = np.full(ranked.shape, np.finfo(np.float64).max)
    cuts[:, :-1] = ranked[:, :-1] / 2 + ranked[:, 1:] / 2
    usable = cuts < np.column_stack([ranked[:, 1:], np.full(len(cuts), np.inf)])
    camp = _camps(features, targets)
    right, left = targets @ camp, targets @ ~camp
    floor = 0.25 / targets.sum()  # keeps the vote of a stump that makes no error finite
    stumps: list[tuple[int, float, float]] = []
    for _ in range(rounds):
        total = right.sum() + left.sum()
        below = np.cumsum(((right - left) / total)[order], axis=1)
        edges = (below[:, -1:] - 2 * below) * usable
        feature, place = divmod(int(np.abs(edges).round(12).argmax()), len(features))  # rounding must not part ties
        edge = float(edges[feature, place])
        if stumps and abs(edge) < _LEAST_EDGE:
            break
        vote = math.atanh(edge / (1 + 2 * floor))
        stumps.append((feature, cuts[feature, place], vote))
        # Among few labels one stump may fit all by luck, and would otherwise be chosen in every round.
        usable[feature, place] = False
        change = np.where(features[:, feature] > cuts[feature, place], math.exp(vote), math.exp(-vote))
        right, left = right / (change * total), left * (change / total)
    return dict(zip(("features", "thresholds", "votes"), map(np.array, zip(*stumps, strict=True)), strict=True))


def _camps(features: Floats, targets: Floats) -> Bools:
    """Which classes go right: those past the middle on the axis along which the class means differ most."""
    counts = targets.sum(axis=0)
    present = np.flatnonzero(counts > 0)
    if len(present) > 2:
        centred = features - features.mean(axis=0)
        scaled = centred / np.maximum(centred.std(axis=0), 1e-100)
        means = targets[:, present].T @ scaled / counts[present, None]
        means -= counts[present] @ means / counts.sum()
        axis = np.linalg.svd(means * np.sqrt(counts[present, None]), full_matrices=False)[2][0]
        axis *= np.sign(axis[np.abs(axis).argmax()])
        present = present[np.argsort(means @ axis, kind="stable")]
    split = np.abs(np.cumsum(counts[present]) - counts.sum() / 2)[: max(1, len(present) - 1)].argmin()
    camp = np.zeros(len(counts), bool)
    camp[present[split + 1 :]] = True
    return camp
