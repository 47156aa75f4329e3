"""A bag as one feature vector, and a classifier on such vectors."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from fewlabels.bags.base import BagLearner
from fewlabels.bags.preparation import as_items, fit_scaling, frame_columns, gather, scale, scaled, scaled_blocks
from fewlabels.bags.training import Training
from fewlabels.core.arrays import Floats
from fewlabels.core.bags import Bags
from fewlabels.core.errors import InputError
from fewlabels.core.estimator import Estimator
from fewlabels.core.items import Items
from fewlabels.learners import make_learner


class BagEmbedding(Estimator):
    """A transformer from bags to a matrix. A subclass writes `embed` and, if it keeps anything, `prepare`.

    Those two see bags as a `BagLearner`'s methods do: scaled, summarised and not empty.
    """

    def prepare(self, bags: Bags) -> None:
        """Keep what `embed` needs of the training bags."""

    def embed(self, bags: Bags) -> Floats:
        """A row for each bag, which does not depend on the others."""
        raise NotImplementedError

    def fit(self, bags: Any, y: Any = None) -> Self:
        """Fit to a sequence of 2-D arrays. Labels are not used."""
        self.fit_transform(bags)
        return self

    def fit_transform(self, bags: Any, y: Any = None) -> Floats:
        """Fit, and give a row for each bag."""
        items = as_items(bags)
        held, positions = gather(items, np.arange(len(items)))
        if not len(held):
            raise InputError("No bag holds an instance. Give a list of 2-D arrays, one for each bag.")
        self.n_features_in_, self.frame_columns_ = held.instances.shape[1], frame_columns(items).copy()
        self.scaling_ = fit_scaling(held.instances)
        held = scaled(held, self.scaling_)
        self.prepare(held)
        embedded = self.embed(held)
        self.typical_ = embedded.mean(axis=0, dtype=float)
        features = np.tile(self.typical_, (len(items), 1))
        features[positions] = embedded
        return features

    def transform(self, bags: Any) -> Floats:
        """A row for each bag. An empty bag gets the mean row of the training bags."""
        self._check_fitted("typical_")
        items = as_items(bags, self.frame_columns_)
        features = np.tile(self.typical_, (len(items), 1))
        for block, positions in scaled_blocks(items, np.arange(len(items)), self.n_features_in_, self.scaling_):
            features[positions] = self.embed(block)
        return features

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        return replace(super().__sklearn_tags__(), transformer_tags=TransformerTags())


class EmbeddedLearner(BagLearner):
    """An embedding, standardised, and then any learner.

    A subclass writes `_embedding`, and has the settings `learner` (a name or a scikit-learn classifier) and
    `random_state`.
    """

    learner: Any
    random_state: int | None

    def _embedding(self) -> BagEmbedding:
        """A fresh embedding, of a registered class."""
        raise NotImplementedError

    def _learn(self, training: Training) -> None:
        self.embedding_ = self._embedding()
        self.embedding_.prepare(training.bags)
        embedded = self.embedding_.embed(training.bags)
        self.embedded_scaling_ = fit_scaling(embedded)
        items = Items(
            np.arange(len(embedded)), scale(embedded, self.embedded_scaling_).astype(float), group=training.units
        )
        self.learner_ = make_learner(self.learner, self.random_state or 0)
        self.learner_.learn(items, np.arange(len(items)), training.targets)

    def _proba(self, bags: Bags) -> Floats:
        embedded = scale(self.embedding_.embed(bags), self.embedded_scaling_)
        return self.learner_.proba(Items.ready(embedded.astype(float)))
