"""What is known of each rater, doubt included, and so what one more answer would settle.

A planner that took the best guess at a rater for the truth would flatter whoever it had asked most. So a rater's
skill has a posterior on a grid, each rating is judged by the other evidence on its target alone, and each rating
counts by what its rater's other ratings show: belief propagation, after Liu, Peng and Ihler (2012).
"""

import numpy as np
from scipy import sparse

from fewlabels.core.arrays import Floats, Ints, chunks
from fewlabels.core.ratings import Ratings
from fewlabels.raters.models.base import normalised

_GRID = np.array([-0.5, -0.2, 0.0, 0.15, 0.3, 0.45, 0.6, 0.72, 0.82, 0.9, 0.96])
"""A skill is the share of the way from guessing to being always right."""
_USUAL = np.array([0.2, 0.5, 4, 5, 8, 12, 16, 18, 17, 13, 7]) / 100.7
_IMAGINED_RATERS = 5.0
_ROUNDS = 8


def doubt(belief: Floats) -> Floats:
    """The Gini impurity of each row: the squared error that is left."""
    return np.maximum(1 - np.einsum("ij,ij->i", belief, belief), 0)


class Skills:
    """The raters of one level. The last row of each array is for a rater who has not been seen.

    Attributes
    ----------
    belief : array of shape (targets, classes)
    left : array of shape (targets,)
        The share of each target's doubt that its ratings have left.
    check : array of shape (targets,)
        How well a new answer on each could be checked, from 0 to 1.
    spread : array of shape (raters + 1,)
        The standard deviation of the share of doubt that each rater's answer removes.
    """

    def __init__(self, ratings: Ratings, target: Ints, prior: Floats | None, n_targets: int) -> None:
        k, n_raters = max(2, len(ratings.scale.classes)), len(ratings.raters) + 1
        gold = ratings.gold
        known, truth = target[gold], np.eye(k)[ratings.label[gold].astype(np.intp)]
        target, rater, label = target[~gold], ratings.rater[~gold], ratings.label[~gold].astype(np.intp)
        each = np.arange(len(target))
        by_rater = sparse.csr_array((1.0 - ratings.hinted[~gold], (rater, each)), (n_raters, len(each)))
        by_target = sparse.csr_array((np.ones(len(each)), (target, each)), (n_targets, len(each)))
        shares = (np.bincount(label, minlength=k) + 5) / (len(label) + 5 * k)
        self.prior = np.tile(shares, (n_targets, 1)) if prior is None else 0.98 * prior + 0.02 * shares
        start = np.log(self.prior)
        start[known] = np.log(truth + 1e-12)
        right = np.maximum(1 / k + (1 - 1 / k) * _GRID, 0.2 / k)
        usual, accuracy = _USUAL, np.full(len(each), _USUAL @ right)
        for _ in range(_ROUNDS):
            said = np.zeros((len(each), k))
            said[each, label] = np.log(accuracy * (k - 1) / (1 - accuracy))
            logs = start + by_target @ said
            agreed = normalised(logs[target] - said)[0][each, label][:, None]
            fits = np.log(agreed * right + (1 - agreed) * (1 - right) / (k - 1))
            totals = by_rater @ fits + np.log(usual)
            skill = normalised(totals)[0]
            accuracy = normalised(totals[rater] - fits * ~ratings.hinted[~gold, None])[0] @ right
            usual = (skill[:-1].sum(axis=0) + _IMAGINED_RATERS * _USUAL) / (n_raters - 1 + _IMAGINED_RATERS)
        self.belief = np.ascontiguousarray(normalised(logs)[0])
        self._doubt = doubt(self.prior)
        self.left = doubt(self.belief) / self._doubt
        self.check = np.clip(1 - doubt(self.belief) / doubt(shares[None]), 0, 1)
        mean = (skill @ right)[:, None, None]
        self._confusion = np.where(np.eye(k), mean, (1 - mean) / (k - 1))
        power = np.square(np.maximum(_GRID, 0))
        self.spread = np.sqrt(np.maximum(skill @ power**2 - (skill @ power) ** 2, 0))

    def settled(self, target: Ints, rater: Ints) -> Floats:
        """For each pair, the share of the target's first doubt that the answer is expected to remove."""
        fall = np.empty(len(target))
        for part in chunks(len(target), self._confusion[0].size):
            belief, confusion = self.belief[target[part]], self._confusion[rater[part]]
            joint = belief[:, :, None] * confusion
            after = np.einsum("pca,pca->pa", joint, joint) / np.einsum("pca->pa", joint)
            fall[part] = after.sum(axis=1) - np.einsum("pc,pc->p", belief, belief)
        return np.maximum(fall, 0) / self._doubt[target]
