"""What is known of each rater of classes, doubt included, and so what one more answer would settle."""

from typing import Any

import numpy as np

from fewlabels.core.arrays import Floats, Ints, chunks
from fewlabels.core.ratings import Ratings
from fewlabels.raters.loop import Loop
from fewlabels.raters.models.profiles import Profiles
from fewlabels.raters.panel import Panel
from fewlabels.raters.vote import as_given

_PRESUMED = 3.0  # at ten times the cost, a thousand times the odds of being always right and not a guesser
_PROFILE_WEIGHT = 30.0  # in ratings of each class, beside the rater's own


def doubt(belief: Floats) -> Floats:
    """The Gini impurity of each row: the squared error that is to be expected.

    >>> doubt(np.array([[0.5, 0.5], [0.0, 1.0]])).tolist()
    [0.5, 0.0]
    """
    return np.maximum(1 - np.einsum("...c,...c->...", belief, belief), 0)


def _fall(belief: Floats, confusion: Floats) -> Floats:
    """The expected fall in doubt from one answer."""
    joint = belief[..., None] * confusion
    after = np.einsum("...ca,...ca->...a", joint, joint) / np.einsum("...ca->...a", joint)
    return np.maximum(after.sum(axis=-1) - np.einsum("...c,...c->...", belief, belief), 0)


class Skills:
    """The raters of one level, and the belief in `n_targets` targets, which `ratings.target` counts.

    `dearness` has an entry for each rater, seen or not: the log of their cost over the cheapest. A dear rater is
    presumed to be good, until the ratings say otherwise.

    Attributes
    ----------
    belief : array of shape (targets, classes)
    confusion : array of shape (raters, classes, answers)
        The chance of each answer, averaged over all that the rater may be.
    left : array of shape (targets,)
        The share of each target's doubt that its ratings have left.
    power : array of shape (raters,)
        The share of the doubt about a usual new target that each rater's answer removes.
    unsure : array of shape (raters,)
        The standard deviation of that share, over its mean.
    """

    def __init__(self, ratings: Ratings, prior: Floats | None, n_targets: int, dearness: Floats) -> None:
        ratings = ratings[np.argsort(ratings.target)]  # as a panel has them
        k, (rated, target) = max(2, len(ratings.scale.classes)), np.unique(ratings.target, return_inverse=True)
        label, gold = ratings.label.astype(np.intp), ratings.gold
        panel = Panel(
            *(target[~gold], ratings.rater[~gold], label[~gold], ~ratings.hinted[~gold], len(dearness), np.arange(k)),
            *(as_given(target, label, gold, len(rated), k), np.unique(target[gold])),
        )
        model = Profiles(panel, presumed=_PRESUMED * dearness)
        shares = model.shares(panel.vote)
        self.belief = np.tile(shares, (n_targets, 1)) if prior is None else 0.98 * prior + 0.02 * shares
        self._doubt = doubt(self.belief)
        if len(rated):
            self.belief[rated] = Loop(12, 1e-3).run(model, None if prior is None else prior[rated]).belief
        self.left = doubt(self.belief) / self._doubt

        # A rater may also have ways of their own, such as mixing up two classes that others tell apart.
        counts = _PROFILE_WEIGHT * np.tensordot(model.chance_, model.profiles_, 1)
        own = panel.counted & (np.bincount(target)[panel.target] > 1)
        cells: Any = panel.rater[own], slice(None), panel.label[own]
        np.add.at(counts, cells, self.belief[rated[panel.target[own]]])
        self.confusion = counts / counts.sum(axis=2, keepdims=True)
        worth = _fall(shares, model.profiles_) / doubt(shares)
        self.power = mean = model.chance_ @ worth
        self.unsure = np.sqrt(np.maximum(model.chance_ @ worth**2 - mean**2, 0)) / np.maximum(mean, 0.05)

    def settled(self, target: Ints, rater: Ints) -> Floats:
        """For each pair, the share of the target's first doubt that the answer is expected to remove."""
        fall = np.empty(len(target))
        for part in chunks(len(target), self.confusion[0].size):
            fall[part] = _fall(self.belief[target[part]], self.confusion[rater[part]])
        return fall / self._doubt[target]
