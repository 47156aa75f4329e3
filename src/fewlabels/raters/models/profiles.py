"""Raters who are known only roughly: each has a chance of fitting each of some set profiles."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from fewlabels.core.arrays import Floats, Ints, chunks
from fewlabels.raters.models.base import TINY, ClassModel, normalised
from fewlabels.raters.panel import Panel

SKILLS = np.array([-0.4, 0.02, 0.15, 0.3, 0.45, 0.6, 0.72, 0.83, 0.92, 0.98])
"""A skill is the share of the way from guessing to being always right."""

_USUAL = np.array([0.4, 6, 6, 9, 13, 18, 19, 16, 10, 2.6]) / 100
_LEANINGS = {0.8: 0.72, 1.7: 0.4, 3.2: 0.18, -0.8: 0.24, -2.0: 0.1}  # log odds for one answer, and how common each is
_UNBIASED = 0.35
_MOST_LEANING_CLASSES = 8
_IMAGINED_RATERS = 5.0
_ANCHOR = 2.0
_ROUNDS = 9


class Profiles(ClassModel):
    """A profile is a skill with a leaning towards or against one answer. It suits few and uneven ratings.

    A best guess at a rater is too sure after a few ratings, and flatters whoever was asked most. Here each rating is
    judged by the other evidence on its target alone, and counts by all that its rater's other ratings leave possible:
    belief propagation, after Liu, Peng and Ihler (2012). How common each skill is, how many lean, and which classes
    are mixed up, are learnt from the panel.

    Parameters
    ----------
    presumed : array of shape (raters,), optional
        For each rater, the log odds beforehand of being always right and not a guesser, over a usual rater's.

    Attributes
    ----------
    profiles_ : array of shape (profiles, classes, answers)
    chance_ : array of shape (raters, profiles)
    """

    def __init__(self, panel: Panel, start: Floats | None = None, presumed: Floats | None = None) -> None:
        super().__init__(panel, start)
        k, order = panel.n_classes, np.argsort(panel.label, kind="stable")
        self._target, self._rater, self._label = panel.target[order], panel.rater[order], panel.label[order]
        self._counted, each = panel.counted[order], np.arange(len(order))
        self._by_target = sparse.csr_array((np.ones(len(each)), (self._target, each)), (panel.n_targets, len(each)))
        self._by_rater = sparse.csc_array((1.0 * self._counted, (self._rater, each)), (panel.n_raters, len(each)))
        seen = self._by_rater.sum(axis=1)
        self._say = seen / (seen + _IMAGINED_RATERS)
        self._presumed = np.outer(np.zeros(panel.n_raters) if presumed is None else presumed, SKILLS)
        # Few ratings cannot tell the shares of the classes from the raters' leanings, so the shares stay near the vote.
        # Many raters can share a leaning that passes for a common class, so each adds an imagined target to each class.
        even = 1 + np.count_nonzero(seen)
        self._imagined = even + _ANCHOR * (panel.vote.sum(axis=0) + even)
        self._usual, self._round = _USUAL, 0
        self.profiles_, self._leanings = _profiles(np.zeros((k, k)))
        self._common = self._leanings
        self.chance_ = np.exp(self._beforehand())
        self._said = np.empty((len(order), k))
        for answer, part in self._parts():
            self._said[part] = (self.chance_ @ self.profiles_[:, :, answer])[self._rater[part]]

    def weigh(self, belief: Floats) -> Floats:
        # The first belief is a vote, from which no rating can be taken out. After a few rounds little moves.
        if 0 < self._round < _ROUNDS:
            if self._round in (2, 4, 6) and self.panel.n_classes > 2:
                self.profiles_ = _profiles(self._mixed_up(belief))[0]
            self._propagate(belief)
        self._round += 1
        return self.held_out()

    def held_out(self) -> Floats:
        """The message itself, in which no rating vouches for its own rater."""
        return self._by_target @ np.log(self._said)

    def _beforehand(self) -> Floats:
        """The log chance of each profile for each rater, by what is presumed or stated."""
        skill = np.log(normalised(self._presumed, np.log(self._usual))[0])
        logs = (skill[:, :, None] + np.log(self._common)).reshape(len(skill), -1)
        for rater, counts in self.panel.stated.items():
            logs[rater] += np.tensordot(np.log(self.profiles_), counts, 2)
        return logs - normalised(logs)[1][:, None]

    def _parts(self) -> Iterator[tuple[int, slice]]:
        """Runs of ratings with one answer, short enough to hold a number for each profile."""
        ends = np.searchsorted(self._label, np.arange(self.panel.n_classes + 1)).tolist()
        for answer in range(self.panel.n_classes):
            for part in chunks(ends[answer + 1] - ends[answer], len(self.profiles_)):
                yield answer, slice(ends[answer] + part.start, ends[answer] + part.stop)

    def _propagate(self, belief: Floats) -> None:
        others = belief[self._target] / self._said + TINY
        others /= others.sum(axis=1, keepdims=True)
        logs = self._beforehand()
        for answer, part in self._parts():
            logs += self._by_rater[:, part] @ np.log(others[part] @ self.profiles_[:, :, answer].T)
        self.chance_ = np.ascontiguousarray(normalised(logs)[0]) + 1e-30
        for answer, part in self._parts():
            gives, chance = self.profiles_[:, :, answer], self.chance_[self._rater[part]]
            np.divide(chance, others[part] @ gives.T, out=chance, where=self._counted[part, None])
            self._said[part] = chance @ gives / chance.sum(axis=1, keepdims=True)
        skills = self._say @ self.chance_.reshape(len(logs), len(SKILLS), -1).sum(axis=2) + _IMAGINED_RATERS * _USUAL
        self._usual = skills / skills.sum()
        leanings = self._say @ self.chance_.reshape(len(logs), len(SKILLS), -1).sum(axis=1)
        unbiased = (leanings[0] + _IMAGINED_RATERS * self._leanings[0]) / (leanings.sum() + _IMAGINED_RATERS)
        self._common = np.r_[unbiased, (1 - unbiased) * self._leanings[1:] / (self._leanings[1:].sum() + TINY)]

    def _mixed_up(self, belief: Floats) -> Floats:
        """For two classes, the log of how much more often they are mixed up than errors at random would have it."""
        k, checked = self.panel.n_classes, (self.panel.times[self._target] > 1) & self._counted
        errors = _summed(belief[self._target[checked]], self._label[checked], k) * (1 - np.eye(k))
        errors += errors.T
        even = np.outer(errors.sum(axis=0), errors.sum(axis=0)) * (1 - np.eye(k))
        even *= errors.sum() / (even.sum() + TINY)
        return np.log((errors + 10) / (even + 10)) / max(self._usual @ _log_odds(k), 1)


def _summed(rows: Floats, answers: Ints, k: int) -> Floats:
    return sparse.csr_array((np.ones(len(answers)), (answers, np.arange(len(answers)))), (k, len(answers))) @ rows


def _log_odds(k: int) -> Floats:
    """For each skill, those of the right answer against one wrong one."""
    accuracy = np.maximum(1 / k + (1 - 1 / k) * SKILLS, 0.3 / k)
    return np.log(accuracy * (k - 1) / (1 - accuracy))


def _profiles(alike: Floats) -> tuple[Floats, Floats]:
    """Each skill with each leaning, and how common each leaning is. `alike` is the credit that a wrong answer gets."""
    k = len(alike)
    kinds = {} if k > _MOST_LEANING_CLASSES else {odds: w for odds, w in _LEANINGS.items() if odds > 0 or k > 2}
    leanings = np.vstack([np.zeros(k), *(odds * np.eye(k) for odds in kinds)])
    common = np.r_[_UNBIASED, np.repeat(list(kinds.values()), k) / k]
    odds = np.exp(_log_odds(k)[:, None, None, None] * (np.eye(k) + np.minimum(alike, 0.7)) + leanings[:, None, :])
    return (odds / odds.sum(axis=3, keepdims=True)).reshape(-1, k, k), common / common.sum()
