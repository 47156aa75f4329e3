"""What the learners on features share: the core's contract and scikit-learn's, over one implementation."""

from typing import Any, ClassVar, Self

import numpy as np

from fewlabels.core.arrays import Floats, Ints, Values, chunks
from fewlabels.core.errors import InputError, listing
from fewlabels.core.estimator import Classifier
from fewlabels.core.items import Items
from fewlabels.core.threads import mapped, serial_blas
from fewlabels.learners.kernels import over_distances


class FeatureLearner(Classifier):
    """A subclass writes `_learn` and `_proba`, which see only the classes that have some weight.

    The model file holds the attributes whose names end in an underscore. They may be arrays, numbers, text,
    lists and dicts of those, and other registered learners.
    """

    classes_: Values

    thread_safe: ClassVar[bool] = False
    """Whether folds and blocks of rows may run side by side. It pays where the work releases the GIL."""

    def _learn(self, features: Floats, targets: Floats, items: Items) -> None:
        """Fit to soft targets over two or more classes. `items` is the whole pool."""
        raise NotImplementedError

    def _proba(self, features: Floats) -> Floats:
        """Class probabilities for a block of rows. A row's result does not depend on the others."""
        raise NotImplementedError

    def _width(self) -> int:
        """How many numbers `_proba` works with for each row, which sets the size of a block."""
        return 256

    @serial_blas
    def learn(self, items: Items, rows: Ints, targets: Floats) -> Self:
        """Fit to soft targets of shape (len(rows), classes)."""
        self.n_classes_ = targets.shape[1]
        self.seen_ = np.flatnonzero(targets.sum(axis=0) > 0)
        if len(self.seen_) > 1:
            self._learn(items.features[rows], targets[:, self.seen_], items)
        return self

    @serial_blas
    def proba(self, items: Items, rows: Ints | None = None) -> Floats:
        """Class probabilities, worked out in blocks so that memory stays flat."""
        proba = np.zeros((len(items) if rows is None else len(rows), self.n_classes_))
        seen = self.seen_ if 0 < len(self.seen_) < self.n_classes_ else slice(None)
        if len(self.seen_) < 2:
            proba[:, seen] = 1 / (len(self.seen_) or max(self.n_classes_, 1))
            return proba
        parts = list(chunks(len(proba), max(self._width(), items.features.shape[1])))
        blocks = mapped(
            lambda part: self._proba(items.features[part if rows is None else rows[part]]),
            parts,
            threaded=self.thread_safe and len(parts) > 4,
        )
        for part, block in zip(parts, blocks, strict=True):
            proba[part, seen] = block
        return proba

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to hard labels, as a scikit-learn classifier."""
        X, targets = self._checked(X, y, classes=None, first=True)
        return self.learn(Items.ready(X), np.arange(len(X)), targets)

    def _checked(self, X: Any, y: Any, classes: Any, first: bool) -> tuple[Floats, Floats]:
        """Features and targets from scikit-learn's arguments. The first call sets `classes_`."""
        from sklearn.utils.multiclass import check_classification_targets
        from sklearn.utils.validation import validate_data

        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32], reset=first)
        check_classification_targets(y)
        known = np.unique(y if classes is None else classes) if first else self.classes_
        if not first and classes is not None and not np.array_equal(np.unique(classes), known):
            raise InputError(f"The classes were {listing(known)} at first. To change them, call `fit`.")
        strange = np.unique(y[~np.isin(y, known)])
        if len(strange):
            raise InputError(
                f"The labels {listing(strange)} are not among the classes {listing(known)}. "
                "List every class in the first call to `partial_fit`."
            )
        self.classes_ = known
        return X, np.eye(len(known))[np.searchsorted(known, y)]

    def predict_proba(self, X: Any) -> Floats:
        """A probability for each of `classes_`."""
        from sklearn.utils.validation import validate_data

        self._check_fitted("seen_")
        return self.proba(Items.ready(validate_data(self, X, dtype=[np.float64, np.float32], reset=False)))

    def predict(self, X: Any) -> Values:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class IncrementalLearner(FeatureLearner):
    """Adds `partial_fit`, which ends where one `fit` to all the rows so far would.

    It keeps the rows and learns from them again. A `SummaryLearner` keeps running statistics instead.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to hard labels, as a scikit-learn classifier."""
        return self._add(*self._checked(X, y, classes=None, first=True), first=True)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn from more rows. The first call needs `classes`: every class that may come."""
        first = not hasattr(self, "classes_")
        if first and classes is None:
            raise InputError("The first call to `partial_fit` needs `classes`. List every class in it.")
        return self._add(*self._checked(X, y, classes, first), first=first)

    def _add(self, features: Floats, targets: Floats, first: bool) -> Self:
        before = (features[:0], targets[:0]) if first else self.given_
        self.given_: list[Floats] = [np.vstack([before[0], features]), np.vstack([before[1], targets])]
        features, targets = self.given_
        return self.learn(Items.ready(features), np.arange(len(features)), targets)


class VotingLearner(IncrementalLearner):
    """Keeps the labelled rows as `points_` about their `centre_`, with their `votes_`, for a subclass to `_poll`."""

    thread_safe = True

    def _learn(self, features: Floats, targets: Floats, items: Items) -> None:
        voting = targets.any(axis=1)
        self.centre_ = features.mean(axis=0, dtype=np.float64)
        self.points_, self.votes_ = features[voting] - self.centre_, targets[voting]

    def _poll(self, squares: Floats, lengths: Floats) -> Floats:
        """The votes for each class that some rows get, from the arguments that `over_distances` gives."""
        raise NotImplementedError

    def _proba(self, features: Floats) -> Floats:
        votes = over_distances(self._poll, features - self.centre_, self.points_)
        return votes / votes.sum(axis=1, keepdims=True)


class SummaryLearner(IncrementalLearner):
    """A subclass writes `_start` and `_absorb` in place of `_learn`, and keeps no rows.

    Those two see every class, as one may turn up later. `_proba` gives the columns of `seen_`.
    """

    def _start(self, n_features: int) -> None:
        """Set up the statistics of no rows."""
        raise NotImplementedError

    def _absorb(self, features: Floats, targets: Floats) -> None:
        """Update the statistics with one or more rows."""
        raise NotImplementedError

    def learn(self, items: Items, rows: Ints, targets: Floats) -> Self:
        """Fit to soft targets of shape (len(rows), classes)."""
        return self._add(items.features[rows], targets, first=True)

    def _add(self, features: Floats, targets: Floats, first: bool) -> Self:
        seen = targets.sum(axis=0) > 0
        if first:
            self.n_classes_ = targets.shape[1]
            self._start(features.shape[1])
        else:
            seen[self.seen_] = True
        self.seen_ = np.flatnonzero(seen)
        for part in chunks(len(features), features.shape[1]):
            self._absorb(features[part].astype(np.float64), targets[part])
        return self
