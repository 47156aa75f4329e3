"""Learners for measurements. Targets and predictions alike have two columns: a mean and a precision."""

from typing import Any, Self

import numpy as np
from scipy.optimize import nnls

from fewlabels.core.arrays import Floats, Ints, chunks
from fewlabels.core.errors import InputError, count
from fewlabels.core.estimator import Estimator, clone
from fewlabels.core.folds import folds
from fewlabels.core.items import Items
from fewlabels.core.learner import Learner
from fewlabels.core.threads import mapped, serial_blas
from fewlabels.learners.forest import forest_proba, grow_forest
from fewlabels.learners.geometry import principal_axes
from fewlabels.learners.kernels import gaussian
from fewlabels.learners.registry import make_learner

_FEW_ROWS, _CHECKED_ROWS = 200, 2000
_KERNEL_ROWS = 10_000
_CENTRES = 400
_FEWEST_TO_FIT = 3
_PENALTIES = np.logspace(-3, 5, 17)


class AutoRegressor(Estimator):
    """A blend of ridge regression, kernel ridge regression and extra trees, weighted by held-out error.

    The precision that it predicts is one over the blend's held-out mean squared error.

    >>> x = np.linspace(-2, 2, 50)[:, None]
    >>> targets = np.column_stack([3 * x[:, 0] + 1, np.full(50, np.inf)])
    >>> fitted = AutoRegressor().learn(Items.ready(x), np.arange(50), targets)
    >>> fitted.proba(Items.ready(np.array([[1.0]])))[:, 0].round(1).tolist()
    [4.0]
    """

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    @serial_blas
    def learn(self, items: Items, rows: Ints, targets: Floats) -> Self:
        """Fit to a mean and a precision for each of `rows`."""
        seed = self.random_state or 0
        # In an order drawn from the ids, any start of the rows is a sample, and the order given does not matter.
        order = np.argsort(items.derived(("regressor lots", seed), lambda: items.index.lots(f"regressor {seed}"))[rows])
        rows, values, weights = rows[order], targets[order, 0], _weights(targets[order])
        dealt = [fold for fold in folds(items, rows[:_CHECKED_ROWS], n_folds=3, seed=seed) if len(fold[0])]
        self.members_, *others = mapped(
            lambda train: _fit_members(items.features[rows[train]], values[train], weights[train], seed),
            [np.arange(len(rows)), *(train for train, _ in dealt)],
            threaded=len(rows) > _FEW_ROWS,
        )
        values, weights = values[:_CHECKED_ROWS], weights[:_CHECKED_ROWS]
        held_out = np.full((len(values), 3), values.mean())
        for members, (_, test) in zip(others, dealt, strict=True):
            held_out[test] = _predict_members(members, items.features[rows[test]])
        self.blend_ = _blend((held_out - values[:, None]) * np.sqrt(weights)[:, None])
        self.precision_ = _precision(held_out @ self.blend_ - values)
        return self

    @serial_blas
    def proba(self, items: Items, rows: Ints | None = None) -> Floats:
        """A mean and a precision for `rows`, by default all."""
        predicted = np.full((len(items) if rows is None else len(rows), 2), self.precision_)

        def means(part: slice) -> Floats:
            return _predict_members(self.members_, items.features[part if rows is None else rows[part]]) @ self.blend_

        parts = list(chunks(len(predicted), max(_CENTRES, items.features.shape[1])))
        for part, found in zip(parts, mapped(means, parts, threaded=len(parts) > 1), strict=True):
            predicted[part, 0] = found
        return predicted


class BorrowedRegressor(Estimator):
    """Adapts a scikit-learn regressor. One that takes sample weights leans on the surer measurements."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def learn(self, items: Items, rows: Ints, targets: Floats) -> Self:
        """Fit to a mean and a precision for each of `rows`."""
        self.features_, self.targets_ = items.features[rows], targets
        self.refit()
        # A fit's own residuals say little of its error, so all that is claimed is the spread of the measurements.
        self.precision_ = _precision(targets[:, 0] - targets[:, 0].mean())
        return self

    def refit(self) -> None:
        """Fit to the kept rows. A model file holds those, as an estimator's insides change by version."""
        from sklearn.utils.validation import has_fit_parameter

        estimator, weights = clone(self.estimator), _weights(self.targets_)
        weighted = np.ptp(weights) > 0 and has_fit_parameter(estimator, "sample_weight")
        try:
            estimator.fit(self.features_, self.targets_[:, 0], **({"sample_weight": weights} if weighted else {}))
        except Exception as error:
            raise self._failure("fit to", error) from error
        self._fitted = estimator

    def proba(self, items: Items, rows: Ints | None = None) -> Floats:
        """A mean and a precision for `rows`, by default all."""
        predicted = np.full((len(items) if rows is None else len(rows), 2), self.precision_)
        try:
            for part in chunks(len(predicted), items.features.shape[1]):
                values = self._fitted.predict(items.features[part if rows is None else rows[part]])
                predicted[part, 0] = np.asarray_chkfinite(values).reshape(-1)
        except Exception as error:
            raise self._failure("predict from", error) from error
        return predicted

    def _failure(self, action: str, error: Exception) -> InputError:
        return InputError(
            f"{type(self.estimator).__name__} could not {action} {count(len(self.targets_), 'measurement')}: "
            f"{str(error).rstrip('.')}. Give it more labels or other settings, or use the learner 'auto'."
        )


def make_regressor(learner: Any, seed: int = 0) -> Learner:
    """A fresh regressor from "auto", or from any scikit-learn regressor. Unset seeds become `seed`.

    >>> make_regressor("auto", 7)
    AutoRegressor(random_state=7)
    """
    if isinstance(learner, str) and learner.strip().lower() == "auto":
        return AutoRegressor(seed)
    tagged = hasattr(learner, "__sklearn_tags__")
    if isinstance(learner, str | type) or (tagged and learner.__sklearn_tags__().estimator_type == "classifier"):
        raise InputError(
            f"The labels are measurements, which the learner {learner!r} cannot predict. Use 'auto' or a regressor "
            "such as `Ridge()`. If the labels are classes, set their kind (--kind)."
        )
    borrow = hasattr(learner, "fit") and not isinstance(learner, Learner)
    return make_learner(BorrowedRegressor(learner) if borrow else learner, seed)


def _weights(targets: Floats) -> Floats:
    """Weights that average 1. A target errs by its own variance and by the model's, taken as half the spread."""
    weights = 1 / (1 / targets[:, 1] + (np.var(targets[:, 0]) / 2 or 1))
    return weights / weights.mean()


def _precision(errors: Floats) -> float:
    return 1 / max(float(np.mean(np.square(errors))), 1e-300)


def _blend(errors: Floats) -> Floats:
    """The convex weights with the least squared error, drawn towards equal ones while rows are few."""
    n, m = errors.shape
    errors = errors / (np.sqrt(np.square(errors).mean(axis=0).min()) or 1)
    weights = nnls(np.vstack([errors, 2 * np.eye(m), np.ones(m)]), np.r_[np.zeros(n + m), 1])[0]
    return weights / weights.sum()


def _fit_members(features: Floats, values: Floats, weights: Floats, seed: int) -> dict[str, Any]:
    low, span = float(values.min()), float(np.ptp(values))
    if len(values) < _FEWEST_TO_FIT or not span:
        return {"constant": float(np.average(values, weights=weights))}
    # As a share of two classes, a measurement makes the trees' Gini index its variance.
    share = (values - low) / span
    members: dict[str, Any] = {"low": low, "span": span}
    members["forest"] = grow_forest(features, np.column_stack([1 - share, share]) * weights[:, None], seed)
    members["line"] = line = _ridge(features, share, weights)
    features, weights = features[:_KERNEL_ROWS].astype(np.float64), weights[:_KERNEL_ROWS]
    members["centres"] = centres = features[:_CENTRES].copy()
    members["gamma"] = gamma = 1 / (2 * float(features.var(axis=0).sum()) or 1)
    # Nyström's features for the Gaussian kernel, fitted to what the line leaves.
    strengths, axes = np.linalg.eigh(gaussian(centres, centres, gamma))
    kept = strengths > 1e-8 * strengths[-1]
    basis = axes[:, kept] / np.sqrt(strengths[kept])
    curve = _ridge(gaussian(features, centres, gamma) @ basis, share[:_KERNEL_ROWS] - _along(line, features), weights)
    members["curve"] = np.r_[basis @ curve[:-1], curve[-1]]
    return members


def _predict_members(members: dict[str, Any], features: Floats) -> Floats:
    if "constant" in members:
        return np.full((len(features), 3), members["constant"])
    line = _along(members["line"], features)
    curve = line + _along(members["curve"], gaussian(features, members["centres"], members["gamma"]))
    trees = forest_proba(members["forest"], features)[:, 1]
    return members["low"] + members["span"] * np.column_stack([line, curve, trees])


def _ridge(design: Floats, values: Floats, weights: Floats) -> Floats:
    """The coefficients and then the intercept, at the penalty with the least leave-one-out error."""
    total = weights.sum()
    centre, mean = weights @ design / total, weights @ values / total
    axes, spread = principal_axes(design, centre, weights)
    shrink, parts = 1 / (spread[:, None] + _PENALTIES), list(chunks(*design.shape))
    moments = sum((weights * (values - mean))[part] @ (design[part] - centre) for part in parts) @ axes
    errors = np.zeros(len(_PENALTIES))
    for part in parts:
        turned, weight = (design[part] - centre) @ axes, weights[part, None]
        leverage = weight * (np.square(turned) @ shrink + 1 / total)
        residuals = values[part, None] - mean - turned @ (moments[:, None] * shrink)
        errors += weights[part] @ np.square(residuals / np.maximum(1 - leverage, 1e-12))
    coef = axes @ (moments * shrink[:, errors.argmin()])
    return np.r_[coef, mean - centre @ coef]


def _along(line: Floats, design: Floats) -> Floats:
    return design @ line[:-1] + line[-1]
