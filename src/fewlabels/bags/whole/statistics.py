"""A bag as the statistics of its instances."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fewlabels.bags.whole.embedding import BagEmbedding, EmbeddedLearner
from fewlabels.core.arrays import Floats
from fewlabels.core.bags import Bags
from fewlabels.core.errors import InputError, listing

_MOST_COVARIED = 64


def _centred(bags: Bags) -> Floats:
    return bags.instances - bags.mean(bags.instances)[bags.owner]


def _covariance(bags: Bags) -> Floats:
    upper = np.triu_indices(bags.instances.shape[1])
    rooted = _centred(bags) * np.sqrt(bags.shares)[:, None]
    return np.array([(bag.T @ bag)[upper] for bag in bags.split(rooted)])


STATISTICS: dict[str, Callable[[Bags], Floats]] = {
    "mean": lambda bags: bags.mean(bags.instances),
    "variance": lambda bags: bags.mean(_centred(bags) ** 2),
    "min": lambda bags: bags.min(bags.instances),
    "max": lambda bags: bags.max(bags.instances),
    "covariance": _covariance,
}


class StatisticsEmbedding(BagEmbedding):
    """Each bag as statistics of its standardised features.

    Parameters
    ----------
    statistics : str or sequence of str
        Any of "mean", "variance", "min", "max" and "covariance". The last is the upper triangle; with more
        than 64 features, that of the 64 leading principal components.

    Examples
    --------
    >>> StatisticsEmbedding(["min", "max"]).fit_transform([[[-1.0], [1.0]], [[1.0]], [[-1.0]]]).tolist()
    [[-1.0, 1.0], [1.0, 1.0], [-1.0, -1.0]]
    """

    def __init__(self, statistics: str | Sequence[str] = ("min", "max")) -> None:
        self.statistics = statistics

    def _names(self) -> list[str]:
        names = [self.statistics] if isinstance(self.statistics, str) else list(self.statistics)
        if not names or set(names) - set(STATISTICS):
            raise InputError(f"`statistics` is {self.statistics!r}. Choose from {listing(STATISTICS)}.")
        return names

    def prepare(self, bags: Bags) -> None:
        self.axes_ = None
        if "covariance" in self._names() and bags.instances.shape[1] > _MOST_COVARIED:
            covariance = np.cov(bags.instances.T, dtype=np.float32)
            self.axes_ = np.linalg.eigh(covariance)[1][:, -_MOST_COVARIED:].copy()

    def embed(self, bags: Bags) -> Floats:
        reduced = bags if self.axes_ is None else Bags(bags.instances @ self.axes_, bags.offsets, bags.counts)
        return np.hstack([STATISTICS[name](reduced if name == "covariance" else bags) for name in self._names()])


class BagStatistics(EmbeddedLearner):
    """A learner on statistics of each bag.

    Parameters
    ----------
    statistics : str or sequence of str
        As in `StatisticsEmbedding`.
    learner : str or classifier
    random_state : int, optional

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[0.0], [1.0]]] * 3
    >>> BagStatistics().fit(bags, ["ill", "well"] * 3).predict([[[1.0], [0.0], [5.0]]]).tolist()
    ['ill']
    """

    def __init__(
        self, statistics: str | Sequence[str] = ("min", "max"), learner: Any = "auto", random_state: int | None = None
    ) -> None:
        self.statistics = statistics
        self.learner = learner
        self.random_state = random_state

    def _embedding(self) -> BagEmbedding:
        return StatisticsEmbedding(self.statistics)
