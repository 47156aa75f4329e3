"""Bag of words: a histogram over clusters of instances."""

from typing import Any

import numpy as np

from fewlabels.bags.preparation import scale
from fewlabels.bags.training import Training
from fewlabels.bags.whole.embedding import BagEmbedding, EmbeddedLearner
from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.bags import Bags
from fewlabels.core.items import Items
from fewlabels.learners.kernels import nearest_rows
from fewlabels.learners.settings import check_count

_ROWS_A_WORD = 200


class WordHistogram(BagEmbedding):
    """The share of a bag's instances that lies in each k-means cluster of the training instances.

    Parameters
    ----------
    words : int
        The number of clusters, or of distinct instances if that is smaller.
    random_state : int, optional

    Examples
    --------
    >>> np.sort(WordHistogram(words=2).fit_transform([[[0.0], [0.1], [0.2], [9.0]], [[9.1]]])).tolist()
    [[0.25, 0.75], [0.0, 1.0]]
    """

    def __init__(self, words: int = 64, random_state: int | None = None) -> None:
        self.words = words
        self.random_state = random_state

    def prepare(self, bags: Bags) -> None:
        """Cluster the instances, or a sample of them, with the same weight for each bag."""
        from sklearn.cluster import KMeans

        check_count("words", self.words, most=10_000)
        seed = self.random_state or 0
        rows = np.random.default_rng(seed).permutation(len(bags.instances))[: _ROWS_A_WORD * self.words]
        distinct, which = np.unique(bags.instances[rows], axis=0, return_inverse=True)
        clusters = KMeans(min(self.words, len(distinct)), max_iter=30, random_state=seed)
        clusters.fit(distinct, sample_weight=np.bincount(which.ravel(), bags.shares[rows]))
        self.centres_ = clusters.cluster_centers_.astype(float)

    def embed(self, bags: Bags) -> Floats:
        """A histogram for each bag, which sums to 1."""
        histograms = np.zeros((len(bags), len(self.centres_)))
        np.add.at(histograms, (bags.owner, self.nearest(bags.instances)), bags.shares)
        return histograms

    def nearest(self, instances: Floats) -> Ints:
        """The word of each scaled instance."""
        return nearest_rows(instances, self.centres_)


class BagOfWords(EmbeddedLearner):
    """A `WordHistogram`, standardised, and then any learner.

    An instance has the score of its word: how the log-odds of the mean training histogram change when a little
    of that word is mixed in.

    Parameters
    ----------
    words : int
    learner : str or classifier
        A learner's name or any scikit-learn classifier.
    random_state : int, optional

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.2], [1.0]], [[0.1], [1.0]], [[0.3], [0.0]]]
    >>> BagOfWords(words=2).fit(bags, list("bbaa")).predict([[[0.0], [5.1]], [[1.0], [0.0]]]).tolist()
    ['b', 'a']
    """

    embedding_: WordHistogram

    def __init__(self, words: int = 64, learner: Any = "logistic", random_state: int | None = None) -> None:
        self.words = words
        self.learner = learner
        self.random_state = random_state

    def _embedding(self) -> WordHistogram:
        return WordHistogram(self.words, self.random_state)

    def _learn(self, training: Training) -> None:
        super()._learn(training)
        usual = self.embedding_.embed(training.bags).mean(axis=0)
        mixed = np.vstack([usual, 0.9 * usual + 0.1 * np.eye(len(usual))])
        logs = np.log(self.learner_.proba(Items.ready(scale(mixed, self.embedded_scaling_).astype(float))) + 1e-12)
        change = logs[1:] - logs[0]
        self.word_scores_ = change[:, 1] - change[:, 0] if change.shape[1] == 2 else change

    def _instance_scores(self, bags: Bags) -> Floats:
        return self.word_scores_[self.embedding_.nearest(bags.instances)]
