"""Any scikit-learn classifier as a learner."""

from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.utils.validation import has_fit_parameter

from fewlabels.core.arrays import Floats
from fewlabels.core.errors import InputError, count
from fewlabels.core.estimator import clone
from fewlabels.core.items import Items
from fewlabels.learners.base import FeatureLearner

_NEGLIGIBLE = 1e-3


class Borrowed(FeatureLearner):
    """Adapts a scikit-learn classifier to soft targets.

    One that takes sample weights sees each row once for each class that it may belong to. Any other sees the
    likeliest class. Without `predict_proba`, probabilities are a softmax of the decision function.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _learn(self, features: Floats, targets: Floats, items: Items) -> None:
        self.features_, self.targets_ = features, targets
        self.refit()

    def refit(self) -> None:
        """Fit to the kept rows. A model file holds those, as an estimator's insides change by version."""
        estimator = clone(self.estimator)
        rows, labels = np.nonzero(self.targets_ > _NEGLIGIBLE)
        weights = self.targets_[rows, labels]
        try:
            if (weights != 1).any() and has_fit_parameter(estimator, "sample_weight"):
                estimator.fit(self.features_[rows], labels, sample_weight=weights)
            else:
                labels = self.targets_.argmax(axis=1)
                estimator.fit(self.features_, labels)
        except Exception as error:
            raise self._failure("fit to", error) from error
        self._fitted, self._columns = estimator, np.unique(labels)

    def _proba(self, features: Floats) -> Floats:
        proba = np.zeros((len(features), len(self.seen_)))
        try:
            if hasattr(self._fitted, "predict_proba"):
                proba[:, self._columns] = self._fitted.predict_proba(features)
            elif hasattr(self._fitted, "decision_function"):
                scores = self._fitted.decision_function(features)
                proba[:, self._columns] = softmax(np.c_[-scores, scores] if scores.ndim == 1 else scores, axis=1)
            else:
                proba[np.arange(len(proba)), self._fitted.predict(features)] = 1
            if not np.isfinite(proba).all():
                raise ValueError("its probabilities are not finite")
        except Exception as error:
            raise self._failure("predict from", error) from error
        return proba / proba.sum(axis=1, keepdims=True)

    def _failure(self, action: str, error: Exception) -> InputError:
        return InputError(
            f"{type(self.estimator).__name__} could not {action} {count(len(self.targets_), 'label')}: "
            f"{str(error).rstrip('.')}. Give it more labels or other settings, or use the learner 'auto'."
        )
