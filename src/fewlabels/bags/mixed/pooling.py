"""A model of bags that learns from their instances' labels too."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, logit

from fewlabels.bags.default.auto import BagClassifier
from fewlabels.bags.ordering import instance_order
from fewlabels.bags.preparation import fit_scaling, gather, read_bag, scale, scaled_blocks
from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.estimator import Estimator
from fewlabels.core.items import Items
from fewlabels.core.link import Across, Link, presence
from fewlabels.core.threads import serial_blas
from fewlabels.learners.auto import AutoLearner
from fewlabels.learners.logistic import softmax

_FLOOR = 0.01
_A_BAG = 10  # labels of instances that one of a bag is worth beforehand
_EVEN = 2.0  # imagined bags of each class
_POOL_BAGS, _WEIGHED_BAGS = 30, 300
_WEIGHT_DEVIATION, _FREE_DEVIATION, _SHIFT_DEVIATION = 0.4, 0.25, 1.0


class Pooling(Estimator):
    """Adds to `BagClassifier` what a model of the labelled instances finds in a bag. It reads `items.across`.

    That model's findings enter through the link, and freely, which serves where the instances have classes of their
    own. The weights are fitted to held-out bags, from a prior that follows the number of labels at each level.
    """

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    scores_instances = True

    @serial_blas
    def learn(self, items: Items, rows: Ints, targets: Floats) -> Self:
        """Fit to soft targets of shape (len(rows), classes)."""
        across, given = items.across, targets.sum(axis=0)
        assert across is not None
        rows, targets = _with_implied(across, rows, targets)
        self.bags_ = BagClassifier(self.random_state).learn(items, rows, targets)
        self.instances_: AutoLearner | None = None
        if np.count_nonzero(across.targets.sum(axis=0) > 0.5) < 2:
            return self
        self.link_ = vars(across.link)
        self._learn_instances(items, across)
        logs, known = np.zeros_like(targets), self.bags_.trained
        if len(self.bags_.seen_) > 1:
            logs[known] = np.log(_FLOOR)
            logs[np.ix_(known, self.bags_.seen_)] = np.log(self.bags_.held_out[0] + _FLOOR)
        weighed = known[np.argsort(items.index.lots("pooling")[rows[known]])[:_WEIGHED_BAGS]]
        linked, free = self._findings(items, rows[weighed])
        self.centre_ = free.sum(axis=0) / max(len(free), 1)
        n_marks, two = across.targets.sum(), float(len(self.bags_.seen_) > 1)
        of_bags = two * (_A_BAG * given.sum() + 1) / (_A_BAG * given.sum() + 1 + n_marks)
        usual = np.array([of_bags, max(1 - of_bags, 0.5 * n_marks / (n_marks + 40))])
        members = np.dstack([logs[weighed], linked])
        # Bags that count as labelled for holding a sign are never plain, so they must not set the classes' shares.
        shares, held = (given + _EVEN) * (targets.sum(axis=0) > 0), np.maximum(targets.sum(axis=0), 1e-9)
        fair = two * targets[weighed] * (shares / held) / max((shares / held).max(), 1e-9)
        self.weights_, self.free_ = _fit_weights(members, free - self.centre_, fair, usual)
        return self

    def _learn_instances(self, items: Items, across: Across) -> None:
        marked = np.unique(across.bags)
        parts = [read_bag(items, bag)[across.positions[across.bags == bag]] for bag in marked.tolist()]
        targets = across.targets[np.argsort(across.bags, kind="stable")]
        pool = gather(items, np.union1d(items.shuffled("pooling")[:_POOL_BAGS], marked[:_POOL_BAGS]))[0].instances
        self.width_, self.scaling_ = pool.shape[1], fit_scaling(pool)
        instances = scale(np.vstack([*parts, pool]), self.scaling_)
        # With their groups, the learner is no surer of a new bag's instances than held-out groups bear out.
        groups = np.r_[items.units[np.sort(across.bags)], np.full(len(pool), -1)]
        order, rows = instance_order(instances, groups < 0), np.arange(len(targets))
        seen = replace(Items.ready(instances[order]), group=groups[order])
        self.instances_ = AutoLearner(self.random_state).learn(seen, rows, targets[order[rows]])

    def _findings(self, items: Items, rows: Ints) -> tuple[Floats, Floats]:
        """For each bag, log-probabilities through the link; and the presence and share of each class of instance."""
        assert self.instances_ is not None
        link = Link(**self.link_)
        linked, free = np.zeros((len(rows), link.speaks.shape[1])), np.zeros((len(rows), 2 * len(link.signs)))
        for bags, positions in scaled_blocks(items, rows, self.width_, self.scaling_):
            proba = self.instances_.proba(Items.ready(bags.instances))
            linked[positions] = np.log(link.pooled(replace(bags, instances=proba)) + _FLOOR)
            free[positions] = logit(np.c_[presence(bags, proba), bags.mean(proba)].clip(_FLOOR, 1 - _FLOOR))
        return linked, free

    @serial_blas
    def proba(self, items: Items, rows: Ints | None = None) -> Floats:
        """Class probabilities."""
        rows = np.arange(len(items)) if rows is None else rows
        proba = self.bags_.proba(items, rows)
        if self.instances_ is None:
            return proba
        linked, free = self._findings(items, rows)
        scores = np.dstack([np.log(proba + _FLOOR), linked]) @ self.weights_
        scores += np.c_[free - self.centre_, np.ones(len(rows))] @ self.free_
        return np.where(free.any(axis=1, keepdims=True), softmax(scores), proba)  # an empty bag has no findings

    def instance_scores(self, items: Items, row: int) -> Floats:
        """The scores in one bag, of shape (instances, classes of bags)."""
        return self.bags_.instance_scores(items, row)


def _with_implied(across: Across, rows: Ints, targets: Floats) -> tuple[Ints, Floats]:
    """With each bag that has no label but holds a sign, for as much as its surest sign."""
    link = across.link
    if not link.binds:
        return rows, targets
    signs = across.targets * link.signs
    order = np.argsort(-signs.sum(axis=1), kind="stable")
    order = order[(signs.sum(axis=1)[order] > 0.5) & ~np.isin(across.bags[order], rows)]
    bags, first = np.unique(across.bags[order], return_index=True)
    surest = signs[order[first]]
    implied = surest @ link.speaks * (2 - 1 / surest.sum(axis=1, keepdims=True))
    return np.r_[rows, bags], np.r_[targets, implied]


def _fit_weights(members: Floats, free: Floats, targets: Floats, usual: Floats) -> tuple[Floats, Any]:
    """A positive weight for each member's log-probabilities, and weights for the free findings with an intercept."""
    from scipy.optimize import minimize

    k, m = members.shape[1:]
    deviations = np.r_[np.full(free.shape[1], _FREE_DEVIATION), _SHIFT_DEVIATION]
    design, weights = np.c_[free, np.ones(len(free))] * deviations, targets.sum(axis=1, keepdims=True)

    def loss(theta: Floats) -> tuple[float, Floats]:
        change, rest = (theta[:m] - usual) / _WEIGHT_DEVIATION, theta[m:]
        log_proba = log_softmax(members @ theta[:m] + design @ rest.reshape(-1, k), axis=1)
        excess = weights * np.exp(log_proba) - targets
        slope = np.r_[np.tensordot(excess, members) + change / _WEIGHT_DEVIATION, (design.T @ excess).ravel() + rest]
        return (change @ change + rest @ rest) / 2 - np.vdot(targets, log_proba), slope

    theta = np.r_[usual, np.zeros(design.shape[1] * k)]
    if len(targets):
        bounds = [(0, None)] * m + [(None, None)] * (len(theta) - m)
        theta = minimize(loss, theta, jac=True, method="L-BFGS-B", bounds=bounds).x
    return theta[:m], theta[m:].reshape(-1, k) * deviations[:, None]
