"""Citation-kNN (Wang and Zucker 2000)."""

import numpy as np

from fewlabels.bags.base import BagLearner
from fewlabels.bags.training import Training
from fewlabels.bags.whole.dissimilarity import DissimilarityEmbedding
from fewlabels.core.arrays import Floats
from fewlabels.core.bags import Bags
from fewlabels.learners.settings import check_count

_MEASURES = ("min-min", "mean-min", "hausdorff")
_REFERENCES = (2, 4, 8)


class CitationKNN(BagLearner):
    """A bag's nearest training bags vote, and so do the training bags that would count it among their nearest.

    Bags at the same distance vote alike. The nearest bag settles a tied vote.

    Parameters
    ----------
    references : int, optional
        R, the number of nearest training bags that vote. By default 2, 4 or 8, chosen along with the measure.
    citers : int, optional
        A training bag votes if the bag would be among this many of its nearest. By default, R + 2.
    measure : str, optional
        As in `DissimilarityEmbedding`. The original's minimal Hausdorff distance is "min-min", which is blind
        where all bags share some background. So by default it is whichever of "min-min", "mean-min" and
        "hausdorff" best predicts each training bag from those of other groups.

    Examples
    --------
    >>> bags = [[[0.0], [1.0]], [[0.5]], [[1.5], [0.2]], [[7.0], [8.0]], [[7.5]], [[9.0], [8.2]]]
    >>> CitationKNN(references=1, citers=2).fit(bags, list("aaabbb")).predict([[[7.2]], [[0.7]]]).tolist()
    ['b', 'a']
    """

    def __init__(self, references: int | None = None, citers: int | None = None, measure: str | None = None) -> None:
        self.references = references
        self.citers = citers
        self.measure = measure

    def _learn(self, training: Training) -> None:
        for name in ("references", "citers"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name))
        bags, self.votes_ = training.bags, training.targets
        wanted, kin = training.targets, training.units[:, None] == training.units
        tried = []
        for measure in _MEASURES if self.measure is None else [self.measure]:
            embedding = DissimilarityEmbedding(measure, max_instances=len(bags.instances))
            embedding.prepare(bags)
            between = np.where(kin, np.inf, embedding.embed(bags))
            # A column holds the distances to one bag, in the direction in which a new bag's will be measured.
            ranked = np.sort(between, axis=0)
            for references in _REFERENCES if self.references is None else [self.references]:
                reach = ranked[min(self.citers or references + 2, len(bags) - 1) - 1].copy()
                shares = self._shares(between, references, reach)
                brier = wanted.sum(axis=1) @ (shares**2).sum(axis=1) - 2 * np.vdot(wanted, shares)
                tried.append((brier, embedding, references, reach))
        _, self.embedding_, self.references_, self.reach_ = min(tried, key=lambda trial: trial[0])

    def _shares(self, distances: Floats, references: int, reach: Floats) -> Floats:
        """Each class's share of the votes. A bag at an infinite distance has no vote."""
        ranked = np.sort(distances, axis=1)[:, :references]
        voters = 0.01 * (distances <= ranked[:, :1]) + (distances <= ranked[:, -1:]) + (distances <= reach)
        votes = (voters * np.isfinite(distances)) @ self.votes_ + self.votes_.mean(axis=0) / 1000
        return votes / votes.sum(axis=1, keepdims=True)

    def _proba(self, bags: Bags) -> Floats:
        return self._shares(self.embedding_.embed(bags), self.references_, self.reach_)
