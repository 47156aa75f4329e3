"""The Hoeffding tree: a decision tree that grows from a stream."""

import math
from typing import Any

import numpy as np

from fewlabels.core.arrays import Bools, Floats
from fewlabels.core.compiled import kernel
from fewlabels.learners.base import SummaryLearner
from fewlabels.learners.naive_bayes import no_moments, posterior, with_rows
from fewlabels.learners.settings import check_number

Node = dict[str, Any]
"""A branch has a `feature`, a `threshold` and the position of its `left` child, which the right one follows.

A leaf has class `counts`, some inherited from its parent; the `moments`, `low` and `high` of its own rows for
each class; the weight that has come `since` it last tried to split; its moments and counts `then`; and the
`lead` of naive Bayes over the commonest class, in right answers on rows that they had not yet seen.
"""

_THRESHOLDS = 10
_LEAST_SHARE = 0.01


class HoeffdingTree(SummaryLearner):
    """Splits a leaf once the Hoeffding bound shows which feature is best. The leaves are naive Bayes.

    A leaf gives its class shares instead where those have been right more often. For the first `grace` labels
    the tree is `NaiveBayes`.

    Parameters
    ----------
    grace : float
        How many labels a leaf takes in between its tries at a split.
    delta : float
        The chance allowed of splitting on a feature that is not the best.
    tie : float
        Once the bound is below this, the best features count as equally good, and the leaf splits.
    smoothing : float
        As in `NaiveBayes`.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(size=(1000, 2))
    >>> tree = HoeffdingTree().fit(X, X[:, 1] > 0.5)
    >>> tree.nodes_[0]["feature"], tree.predict([[0.5, 0.1], [0.5, 0.9]]).tolist()
    (1, [False, True])
    """

    def __init__(self, grace: float = 200, delta: float = 1e-7, tie: float = 0.05, smoothing: float = 1.0) -> None:
        self.grace = grace
        self.delta = delta
        self.tie = tie
        self.smoothing = smoothing

    def _start(self, n_features: int) -> None:
        for name in ("grace", "tie", "smoothing"):
            check_number(name, getattr(self, name))
        check_number("delta", self.delta, below=1)
        self.nodes_ = [_leaf(np.zeros(self.n_classes_), n_features)]

    def _absorb(self, features: Floats, targets: Floats) -> None:
        # Leaves do not affect each other, so each takes its rows in runs, with the result of one at a time.
        weights = targets.sum(axis=1)
        waiting = [(0, np.flatnonzero(weights > 0))]
        while waiting:
            at, rows = waiting.pop()
            arrived = np.cumsum(weights[rows])
            start, runs = 0, []
            while start < len(rows) and "feature" not in (leaf := self.nodes_[at]):
                due = self.grace - leaf["since"] + (arrived[start - 1] if start else 0)
                stop = max(start, int(np.searchsorted(arrived, due - 1e-9))) + 1
                run = features[rows[start:stop]], targets[rows[start:stop]]
                runs.append((leaf["then"], *run))
                _fill(leaf, *run)
                if stop <= len(rows):
                    self._try_split(at)
                start = stop
            if "feature" not in self.nodes_[at]:  # a leaf that has split has no use for its lead
                self.nodes_[at]["lead"] += sum(self._lead(*run) for run in runs if run[0])
            elif start < len(rows):
                branch, rows = self.nodes_[at], rows[start:]
                right = features[rows, branch["feature"]] > branch["threshold"]
                waiting += [(branch["left"], rows[~right]), (branch["left"] + 1, rows[right])]

    def _lead(self, then: list[Any], features: Floats, targets: Floats) -> float:
        moments, counts = then
        known = np.flatnonzero(counts)
        said = known[posterior(moments, counts, known, features, self.smoothing).argmax(axis=1)]
        return float((targets[np.arange(len(said)), said] - targets[:, counts.argmax()]).sum())

    def _try_split(self, at: int) -> None:
        leaf = self.nodes_[at]
        leaf["since"], leaf["then"] = 0.0, [leaf["moments"], leaf["counts"]]
        total = leaf["counts"].sum()
        if leaf["counts"].max() > (1 - _LEAST_SHARE) * total or leaf["low"].size == 0:
            return
        weight, mean, squares = (leaf["moments"][name] for name in ("weight", "mean", "squares"))
        thresholds, sides, left = _candidates(weight, mean, squares, leaf["low"], leaf["high"])
        feature = int(left.argmin())
        best, runner_up = np.sort(np.r_[left, math.inf])[:2]
        span = math.log2(np.count_nonzero(leaf["counts"]))
        bound = span * math.sqrt(math.log(1 / self.delta) / (2 * total))
        if best < math.inf and (runner_up - best > bound or bound < self.tie):
            self.nodes_[at] = {"feature": feature, "threshold": float(thresholds[feature]), "left": len(self.nodes_)}
            self.nodes_ += [_leaf(counts.copy(), len(left)) for counts in sides[feature]]

    def _proba(self, features: Floats) -> Floats:
        proba = np.zeros((len(features), len(self.seen_)))
        reached = {0: np.arange(len(features))}
        for at, node in enumerate(self.nodes_):
            rows = reached.pop(at, np.empty(0, np.intp))
            if len(rows) and "feature" in node:
                right = features[rows, node["feature"]] > np.float64(node["threshold"])
                reached[node["left"]], reached[node["left"] + 1] = rows[~right], rows[right]
            elif len(rows) and node["lead"] < -1e-9:
                proba[rows] = node["counts"][self.seen_] / node["counts"].sum()
            elif len(rows):
                block = features[rows]
                proba[rows] = posterior(node["moments"], node["counts"], self.seen_, block, self.smoothing)
        return proba


def _leaf(counts: Floats, n_features: int) -> Node:
    shape = (len(counts), n_features)
    return {
        "counts": counts,
        "moments": no_moments(*shape),
        "low": np.zeros(shape),
        "high": np.zeros(shape),
        "since": 0.0,
        "then": [],
        "lead": 0.0,
    }


def _fill(leaf: Node, features: Floats, targets: Floats) -> None:
    added = targets.sum(axis=0)
    low, high = leaf["low"].copy(), leaf["high"].copy()
    _widen(low, high, leaf["moments"]["weight"] > 0, features, targets)
    leaf.update(
        counts=leaf["counts"] + added,
        moments=with_rows(leaf["moments"], features, targets),
        low=low,
        high=high,
        since=leaf["since"] + float(added.sum()),
    )


@kernel
def _widen(low: Floats, high: Floats, seen: Bools, features: Floats, targets: Floats) -> None:
    """Stretch each class's range over its rows."""
    for row in range(len(features)):
        for label in range(len(low)):
            if targets[row, label] > 0:
                for feature in range(features.shape[1]):
                    value = features[row, feature]
                    low[label, feature] = min(low[label, feature], value) if seen[label] else value
                    high[label, feature] = max(high[label, feature], value) if seen[label] else value
                seen[label] = True


@kernel
def _candidates(
    weight: Floats, mean: Floats, squares: Floats, low: Floats, high: Floats
) -> tuple[Floats, Floats, Floats]:
    """For each feature, the best of some evenly spaced thresholds, the class weights on its sides, and the bits left.

    The weights come from each class's Gaussian. A feature that cannot split the leaf leaves infinitely many bits.
    """
    (k, d), total, present = mean.shape, weight.sum(), np.flatnonzero(weight > 0)
    thresholds, sides, left, tried = np.zeros(d), np.zeros((d, 2, k)), np.full(d, np.inf), np.zeros((2, k))
    for feature in range(d):
        least, most = np.inf, -np.inf
        for label in present:
            least, most = min(least, low[label, feature]), max(most, high[label, feature])
        for place in range(1, _THRESHOLDS + 1):
            threshold, below, bits = least + place * ((most - least) / (_THRESHOLDS + 1)), 0.0, 0.0
            for label in present:
                share = 1.0 * (threshold >= high[label, feature])
                if low[label, feature] <= threshold < high[label, feature]:
                    variance = squares[label, feature] / (weight[label] - 1 if weight[label] > 1 else 1)
                    share = math.erfc((mean[label, feature] - threshold) / max(math.sqrt(2 * variance), 1e-100)) / 2
                tried[0, label], tried[1, label] = weight[label] * share, weight[label] * (1 - share)
                below += tried[0, label]
                bits += _bits(tried[0, label]) + _bits(tried[1, label])
            bits = (bits - _bits(below) - _bits(total - below)) / total
            if min(below, total - below) > _LEAST_SHARE * total and bits < left[feature]:
                thresholds[feature], left[feature] = threshold, bits
                for label in present:
                    sides[feature, 0, label], sides[feature, 1, label] = tried[0, label], tried[1, label]
    return thresholds, sides, left


@kernel
def _bits(weight: float) -> float:
    return -weight * math.log2(weight) if weight > 0 else 0.0
