"""The default learner."""

from dataclasses import replace
from typing import Self

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.folds import cross_fit, folds
from fewlabels.core.items import Items
from fewlabels.core.progress import showing
from fewlabels.learners.base import FeatureLearner
from fewlabels.learners.forest import forest_proba, grow_forest, held_out_forest
from fewlabels.learners.geometry import geometry, tame
from fewlabels.learners.kernel_ridge import fit_kernel_ridge, kernel_ridge_proba
from fewlabels.learners.logistic import fit_logistic, held_out_logistic, softmax
from fewlabels.learners.mixture import fit_mixture, whiten

_PENALTY = 1.0
_SCOUTS = 30
_SCOUT_ROWS = 5000
_DOUBTING_LABELS = 10
_POOL_ROWS = 1000
_CHECKED_ROWS = 2000
_KERNEL_VARIANCE = 0.35
# A held-out error wrongs the forest, which has a sixth of its trees for it, and flatters the kernel, whose metric has
# seen every label.
_PRIOR_TRUST = np.array([1, 1.3, 0.5])
_POWERS = np.geomspace(0.5, 4, 31)
_TEMPERING_POWERS = np.geomspace(0.02, 1, 31)
_GROUP_FOLDS, _GROUPED_ROWS, _MOSTLY_ALONE = 3, 600, 0.8


class AutoLearner(FeatureLearner):
    """A blend of logistic regression, extra trees, kernel ridge regression and a Gaussian mixture of the pool.

    It learns which features matter, and trusts each model as far as it predicts labels that it has not seen.

    Parameters
    ----------
    random_state : int, optional
        Seeds the trees. None means 0, so a fit can always be repeated.

    Attributes
    ----------
    relevance_ : array of shape (features,)
        How much each feature matters. It sums to 1.
    trust_ : array of shape (4,)
        The weights of the four models, in the order above.

    Examples
    --------
    >>> AutoLearner().fit([[0.0], [1.0], [3.0], [4.0]], list("aabb")).predict([[0.5], [3.5]]).tolist()
    ['a', 'b']
    """

    thread_safe = True

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def learn(self, items: Items, rows: Ints, targets: Floats) -> Self:
        """Fit to soft targets of shape (len(rows), classes)."""
        # In an order drawn from the ids, any start of the rows is a sample, and the order given does not matter.
        order = np.argsort(items.derived("learner lots", lambda: items.index.lots("learner"))[rows], kind="stable")
        order = order[targets.sum(axis=1)[order] > 0]
        rows, targets = rows[order], targets[order].astype(np.float64)
        super().learn(items, rows, targets)
        if len(self.seen_) > 1 and (items.group is not None or items.bag is not None):
            self.power_ *= self._power_on_new_groups(items, rows[:_GROUPED_ROWS], targets[:_GROUPED_ROWS, self.seen_])
        return self

    def _power_on_new_groups(self, items: Items, rows: Ints, targets: Floats) -> float:
        """What tempers the confidence for new patients: a label held out alone leaves its patient's others behind."""
        if not _GROUP_FOLDS <= len(np.unique(items.units[rows])) <= _MOSTLY_ALONE * len(rows):
            return 1.0
        parts = folds(items, rows, strata=targets.argmax(axis=1), n_folds=_GROUP_FOLDS)
        with showing(None):
            held_out = cross_fit(self, replace(items, group=None, bag=None), rows, targets, parts, "")
        # A class that its fold never saw is missed at any power.
        fair = (held_out * targets).sum(axis=1) > 0
        return _calibrating_power(held_out[fair], targets[fair], _TEMPERING_POWERS) if fair.any() else 1.0

    def _learn(self, features: Floats, targets: Floats, items: Items) -> None:
        seed, shape, n = self.random_state or 0, geometry(items), targets.sum()
        self.taming_, pool = shape.taming, shape.sample[:_POOL_ROWS]
        features, first = tame(features, self.taming_), slice(_CHECKED_ROWS)

        coef, intercept = fit_logistic(features, targets, _PENALTY)
        scouts = grow_forest(features[:_SCOUT_ROWS], targets[:_SCOUT_ROWS], seed + 1, _SCOUTS)
        found = _shares(scouts["gains"]) + _shares(np.square(coef).sum(axis=1) * pool.var(axis=0))
        self.relevance_ = _shares(n * found / 2 + _DOUBTING_LABELS / len(found))
        self.forest_ = grow_forest(features, targets, seed, relevance=self.relevance_)

        guesses = _sharpened(softmax(pool @ coef + intercept) + forest_proba(scouts, pool), 4)
        weight = np.sqrt(self.relevance_)
        mixture = fit_mixture(features[first] * weight, targets[first], pool * weight, guesses)
        self.linear_ = [coef, intercept, mixture.coef * weight[:, None], mixture.intercept]
        variance = whiten(pool * weight, mixture.axes, mixture.shrink).var(axis=0).sum()
        self.metric_ = [weight * np.sqrt(_KERNEL_VARIANCE / max(variance, 1e-12)), mixture.axes, mixture.shrink]
        self.ridge_, by_ridge = fit_kernel_ridge(self._points(features), targets, _CHECKED_ROWS)

        by_line = held_out_logistic(features, targets, coef, intercept, _PENALTY, _CHECKED_ROWS)
        held_out = np.array([by_line, held_out_forest(self.forest_, features[first]), by_ridge])
        trust = _trust(held_out, targets[first])
        # The relevance has seen every label, which flatters the held-out predictions while labels are few.
        caution = len(targets) / (len(targets) + 5)
        self.power_ = caution * _calibrating_power(np.tensordot(trust, held_out, 1), targets[first])
        # The pool's guessed classes echo the labels, so the mixture cannot be checked on them. It is linear, so it
        # borrows the standing of logistic regression, and it fades as the labels come to speak for themselves.
        say = min(0.3, trust[0] * 150 / (200 + n))
        self.trust_ = np.append((1 - say) * trust, say)

    def _points(self, tamed: Floats) -> Floats:
        weight, axes, shrink = self.metric_
        return whiten(tamed * weight, axes, shrink)

    def _width(self) -> int:
        return 4 * max(128, len(self.relevance_), len(self.seen_))

    def _proba(self, features: Floats) -> Floats:
        features = tame(features, self.taming_)
        coef, intercept, mixture_coef, mixture_intercept = self.linear_
        members = (
            softmax(features @ coef + intercept),
            forest_proba(self.forest_, features),
            kernel_ridge_proba(self.ridge_, self._points(features)),
            softmax(features @ mixture_coef + mixture_intercept),
        )
        return _sharpened(np.tensordot(self.trust_, members, 1), self.power_)


def _shares(values: Floats) -> Floats:
    return values / values.sum() if values.sum() > 1e-12 else np.full(len(values), 1 / len(values))


def _sharpened(proba: Floats, power: float) -> Floats:
    return softmax(power * np.log(proba + 1e-12))


def _trust(held_out: Floats, targets: Floats) -> Floats:
    """Weights that fall with each model's held-out squared error, the more steeply the more labels there are."""
    weights = targets.sum(axis=1)
    errors = 1 + np.square(held_out - targets / weights[:, None]).sum(axis=2) @ weights
    return _shares(_PRIOR_TRUST * (errors.min() / errors) ** (0.4 * np.sqrt(weights.sum())))


def _calibrating_power(held_out: Floats, targets: Floats, powers: Floats = _POWERS) -> float:
    """The power of the probabilities that best predicts held-out labels, under a log-normal prior about 1."""
    logs = np.log(held_out + 1e-3 / held_out.shape[1])
    matched, weights = np.vdot(targets, logs), targets.sum(axis=1)
    losses = [weights @ np.log(np.exp(power * logs).sum(axis=1)) - power * matched for power in powers]
    return float(powers[np.argmin(losses + 5 * np.log(powers) ** 2)])
