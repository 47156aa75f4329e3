"""What the models share in which a target has a hidden type as well as a class."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from scipy.special import expit, logit

from fewlabels.core.arrays import Floats
from fewlabels.raters.models.base import ClassModel
from fewlabels.raters.models.confusion import Confusion
from fewlabels.raters.models.pooled import skill, tilted, typical_confusion
from fewlabels.raters.panel import Panel
from fewlabels.raters.vote import hardened

_SPREAD = 1.5  # between the middle and the outer types at the start, in log odds of a right answer


class Layered(ClassModel):
    """Raters are independent only within a type, so they agree more than their accuracy explains.

    The likelihood cannot say to which class a type belongs: a hard type of one class looks like a type of another.
    So the classes keep the shares of the majority vote.

    Attributes
    ----------
    within_ : array of shape (types, targets, classes)
        The chance of each type, were the class true. Types start out in order from hard to easy.
    confusions_ : list of Confusion
        One for each type.
    """

    n_types: ClassVar[int]

    def __init__(self, panel: Panel, start: Floats | None = None) -> None:
        super().__init__(panel, start)
        self.confusions_: list[Confusion] = []
        self._shares = super().shares(hardened(self.start))
        votes = panel.votes
        guess = 1 / panel.n_classes
        beyond_chance = (np.sum(votes * self.start) / votes.sum() - guess) / (1 - guess)
        steps = np.linspace(-_SPREAD, _SPREAD, self.n_types)[:, None, None]
        accuracy = guess + (1 - guess) * expit(logit(np.clip(beyond_chance, 0.05, 0.95)) + steps)
        logs = votes * logit(accuracy)
        logs += panel.times[:, None] * np.log1p(-accuracy)
        self.within_ = _softmax(logs)[0]
        self._typical = [typical_confusion(panel, self.start * within) for within in self.within_]

    def _type_shares(self, weights: Floats) -> Floats:
        """The share of each type (row) in each class (column), from their summed weights."""
        raise NotImplementedError

    def _priors(self, expected: list[Floats], counts: list[Floats], totals: list[Floats]) -> tuple[list[Floats], float]:
        """The mean of each type's Dirichlet prior by cell and class, and the weight of those priors."""
        raise NotImplementedError

    def shares(self, belief: Floats) -> Floats:
        return self._shares

    def weigh(self, belief: Floats) -> Floats:
        panel, cells = self.panel, self.panel.cells
        beliefs, self.confusions_ = np.multiply(self.within_, belief, out=self.within_), []
        mix = self._type_shares(np.ones(panel.n_targets) @ beliefs + 2)
        counts = [cells.counted @ part + share * cells.stated for part, share in zip(beliefs, mix, strict=True)]
        totals = [cells.by_rater @ part for part in counts]
        odds = skill(panel, counts, totals, self._typical)
        means, weight = self._priors([tilted(panel, typical, odds) for typical in self._typical], counts, totals)
        self.confusions_ = [
            Confusion(panel, count + weight * mean, total + weight, part)
            for count, mean, total, part in zip(counts, means, totals, beliefs, strict=True)
        ]
        self._log_mix = np.log(mix)
        self.within_, message = self._mixed(Confusion.message)
        return message

    def held_out(self) -> Floats:
        return self._mixed(Confusion.held_out)[1]

    def _mixed(self, message: Callable[[Confusion], Floats]) -> tuple[Floats, Floats]:
        """The chance of each type, and the log-likelihood over them all."""
        logs = np.empty(self.within_.shape)
        for each, confusion, log_share in zip(logs, self.confusions_, self._log_mix, strict=True):
            np.add(message(confusion), log_share, out=each)
        return _softmax(logs)


def _softmax(logs: Floats) -> tuple[Floats, Floats]:
    """The softmax over the first axis, worked out in place, and the log of what it was divided by."""
    top = logs.max(axis=0)
    logs -= top
    np.exp(logs, out=logs)
    total = logs.sum(axis=0)
    logs /= total
    return logs, np.add(top, np.log(total, out=total), out=top)
