"""A bag as its dissimilarities to the training bags (Cheplygina, Tax and Loog 2015)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fewlabels.bags.distances import by_blocks, nearest
from fewlabels.bags.whole.distributions import cauchy_schwarz, earth_movers, mahalanobis
from fewlabels.bags.whole.embedding import BagEmbedding, EmbeddedLearner
from fewlabels.core.arrays import Floats
from fewlabels.core.bags import Bags
from fewlabels.core.errors import InputError, listing
from fewlabels.learners.kernels import squared_distances
from fewlabels.learners.settings import check_count


def _to_nearest(squares: Floats, others: Bags) -> Floats:
    """From each instance to the nearest one in each other bag."""
    return others.min(squares.T).T


def min_min(bags: Bags, others: Bags) -> Floats:
    """The squared distance between the closest pair of instances."""
    return _to_nearest(nearest(bags, others.instances), others)


def mean_min(bags: Bags, others: Bags) -> Floats:
    """The mean over a bag's instances of the squared distance to the nearest in the other bag."""
    return by_blocks(bags, others.instances, lambda block, squares: block.mean(_to_nearest(squares, others)))


def hausdorff(bags: Bags, others: Bags) -> Floats:
    """The largest squared distance from an instance of either bag to the nearest in the other."""

    def reduce(block: Bags, squares: Floats) -> Floats:
        return np.maximum(block.max(_to_nearest(squares, others)), others.max(block.min(squares).T).T)

    return by_blocks(bags, others.instances, reduce)


def mean_mean(bags: Bags, others: Bags) -> Floats:
    """The mean squared distance over all pairs: that between the means, plus each bag's total variance."""

    def moments(some: Bags) -> tuple[Floats, Floats]:
        means = some.mean(some.instances)
        return means, some.mean(((some.instances - means[some.owner]) ** 2).sum(axis=1))

    (means, spreads), (other_means, other_spreads) = moments(bags), moments(others)
    return squared_distances(means, other_means) + spreads[:, None] + other_spreads


DISSIMILARITIES: dict[str, Callable[[Bags, Bags], Floats]] = {
    "mean-min": mean_min,
    "min-min": min_min,
    "hausdorff": hausdorff,
    "mean-mean": mean_mean,
    "mahalanobis": mahalanobis,
    "cauchy-schwarz": cauchy_schwarz,
    "earth-movers": earth_movers,
}
"""Each gives a matrix with a row for each of the first bags and a column for each of the second."""


class DissimilarityEmbedding(BagEmbedding):
    """Each bag as its dissimilarity to each training bag.

    Parameters
    ----------
    measure : str
        A name in `DISSIMILARITIES`, such as "mean-min", "min-min", "hausdorff" or "mean-mean".
    max_instances : int
        Where the training bags hold more instances than this, a random choice of those bags serves.
    random_state : int, optional

    Examples
    --------
    >>> DissimilarityEmbedding("hausdorff").fit_transform([[[-1.0], [1.0]], [[1.0]], [[-1.0]]]).tolist()
    [[0.0, 4.0, 4.0], [4.0, 0.0, 4.0], [4.0, 4.0, 0.0]]
    """

    def __init__(self, measure: str = "mean-min", max_instances: int = 10_000, random_state: int | None = None) -> None:
        self.measure = measure
        self.max_instances = max_instances
        self.random_state = random_state

    def prepare(self, bags: Bags) -> None:
        if self.measure not in DISSIMILARITIES:
            raise InputError(f"There is no measure {self.measure!r}. Choose from {listing(DISSIMILARITIES)}.")
        check_count("max_instances", self.max_instances)
        order = np.random.default_rng(self.random_state or 0).permutation(len(bags))
        fitting = (np.cumsum(bags.sizes[order]) <= self.max_instances).sum()
        kept = bags[np.sort(order[: max(1, fitting)])]
        self.prototypes_ = {"instances": kept.instances, "offsets": kept.offsets, "counts": kept.counts}

    def embed(self, bags: Bags) -> Floats:
        return DISSIMILARITIES[self.measure](bags, Bags(**self.prototypes_))


class BagDissimilarity(EmbeddedLearner):
    """A learner on each bag's dissimilarities to the training bags.

    Parameters
    ----------
    measure, max_instances
        As in `DissimilarityEmbedding`.
    learner : str or classifier
    random_state : int, optional

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[0.0], [1.0]]] * 3
    >>> BagDissimilarity().fit(bags, ["ill", "well"] * 3).predict([[[0.0], [5.5]]]).tolist()
    ['ill']
    """

    def __init__(
        self,
        measure: str = "mean-min",
        max_instances: int = 10_000,
        learner: Any = "logistic",
        random_state: int | None = None,
    ) -> None:
        self.measure = measure
        self.max_instances = max_instances
        self.learner = learner
        self.random_state = random_state

    def _embedding(self) -> BagEmbedding:
        return DissimilarityEmbedding(self.measure, self.max_instances, self.random_state)
