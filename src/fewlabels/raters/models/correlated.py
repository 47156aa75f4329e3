"""Groups of raters whose errors go together."""

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.raters.loop import Loop
from fewlabels.raters.models.base import TINY, ClassModel, normalised
from fewlabels.raters.models.confusion import default_counts
from fewlabels.raters.models.pooled import Pooled
from fewlabels.raters.panel import Panel
from fewlabels.raters.suspects import gain_needed, suspect_groups

_SEARCH = Loop(max_iter=30, tol=1e-2)


class Correlated(ClassModel):
    """A group shares one hidden opinion, which has a confusion matrix as a rater does. Its members report that.

    So three raters who copy each other count about as one. By default the groups are found from the ratings.

    Attributes
    ----------
    groups_ : list of arrays
        The raters in each group.
    shared_ : list of arrays of shape (classes, opinions)
        The chance of each opinion of a group, for each true class.
    """

    def __init__(self, panel: Panel, start: Floats | None = None, groups: list[Ints] | None = None) -> None:
        self.groups_ = find_groups(panel, start) if groups is None else groups
        members = [panel.among(group) for group in self.groups_]
        others = panel.among(np.setdiff1d(np.arange(panel.n_raters), np.concatenate([[], *self.groups_])))
        votes = [part.votes / np.maximum(part.times, 1)[:, None] for part in members]
        if start is None:
            start = others.votes + sum(votes) + TINY
            start /= start.sum(axis=1, keepdims=True)
            start[panel.known] = panel.vote[panel.known]
        super().__init__(panel, start)
        self._anchor_shares()
        self._others = Pooled(others, start)
        self._members = [Pooled(part, vote) for part, vote in zip(members, votes, strict=True)]
        self._likelihoods: list[Floats] = [vote + TINY for vote in votes]
        self.shared_ = [np.full((panel.n_classes,) * 2, 1 / panel.n_classes) for _ in members]

    def weigh(self, belief: Floats) -> Floats:
        message = self._others.weigh(belief)
        for g, members in enumerate(self._members):
            likelihood, shared = self._likelihoods[g], self.shared_[g]
            ratio = belief / (likelihood @ shared.T)
            counts = shared * (ratio.T @ (likelihood * (members.panel.times > 0)[:, None]))
            counts += default_counts(np.eye(len(shared)))
            self.shared_[g] = counts / counts.sum(axis=1, keepdims=True)
            self._likelihoods[g], scale = normalised(members.weigh(likelihood * (ratio @ shared)))
            message += np.log(self._likelihoods[g] @ self.shared_[g].T) + scale[:, None]
        return message

    def held_out(self) -> Floats:
        message = self._others.held_out()
        for members, shared in zip(self._members, self.shared_, strict=True):
            likelihood, scale = normalised(members.held_out())
            message += np.log(likelihood @ shared.T) + scale[:, None]
        return message


def find_groups(panel: Panel, start: Floats | None) -> list[Ints]:
    """Try each suspect, the closest first, and keep it if held-out ratings are then better predicted."""
    groups: list[Ints] = []
    suspects = suspect_groups(panel)
    best = _SEARCH.run(Correlated(panel, start, groups)).held_out_score if suspects else 0.0
    for suspect in suspects:
        trial = [group for group in groups if group[0] not in suspect] + [suspect]
        score = _SEARCH.run(Correlated(panel, start, trial)).held_out_score
        if score > best + gain_needed(panel.n_classes):
            groups, best = trial, score
    return groups
