"""Raters who are known only roughly: each has a chance of fitting each of some set profiles."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from fewlabels.core.arrays import Floats, Ints, chunks, members
from fewlabels.raters.models.base import TINY, ClassModel
from fewlabels.raters.panel import IN_CACHE, Panel

SKILLS = np.array([-0.4, 0.02, 0.15, 0.3, 0.45, 0.6, 0.72, 0.83, 0.92, 0.98])
"""A skill is the share of the way from guessing to being always right."""

_USUAL = np.array([0.4, 6, 6, 9, 13, 18, 19, 16, 10, 2.6]) / 100
_LEANINGS = {0.8: 0.72, 1.7: 0.4, 3.2: 0.18, -0.8: 0.24, -2.0: 0.1}  # log odds for one answer, and how common each is
_UNBIASED = 0.35
_MOST_LEANING_CLASSES = 8
_IMAGINED_RATERS = 5.0
_ANCHOR = 2.0
_FEWEST_ROUNDS, _MOST_ROUNDS = 5, 9
_SETTLED = 0.002  # the mean change in a rater's skill
# Like ratings share one of so many steps in the root of their answer's chance, and any class with a chance over this.
_LEVELS, _FAVOURED = 12, 0.61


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
        k = panel.n_classes
        self._with_answer = [rows.astype(np.int32) for rows in members(panel.label)]
        seen = np.bincount(panel.rater, panel.counted, panel.n_raters)
        self._say = seen / (seen + _IMAGINED_RATERS)
        self._presumed = np.outer(np.zeros(panel.n_raters) if presumed is None else presumed, SKILLS)
        # Few ratings cannot tell the shares of the classes from the raters' leanings, so the shares stay near the vote.
        # Many raters can share a leaning that passes for a common class, so each adds an imagined target to each class.
        even = 1 + np.count_nonzero(seen)
        self._imagined = even + _ANCHOR * (panel.vote.sum(axis=0) + even)
        self._usual, self._round, self._moved = _USUAL, 0, np.inf
        self.profiles_, self._leanings = _profiles(np.zeros((k, k)))
        self._common = self._leanings
        self.chance_ = _softmax(self._beforehand())
        # For each bin of like ratings, the chance of its answer from its rater, for each class.
        self._bin, self._said = panel.cells.of.copy(), np.empty((len(panel.cells.rater), k))
        for answer in range(k):
            cells = panel.cells.label == answer
            self._said[cells] = self.chance_[panel.cells.rater[cells]] @ self.profiles_[:, :, answer]

    def weigh(self, belief: Floats) -> Floats:
        # The first belief is a vote, from which no rating can be taken out. After a few rounds little moves.
        if 0 < self._round < (_MOST_ROUNDS if self._moved > _SETTLED else _FEWEST_ROUNDS):
            if self._round in (2, 4, 6) and self.panel.n_classes > 2:
                self.profiles_ = _profiles(self._mixed_up(belief))[0]
            self._propagate(belief)
        self._round += 1
        return self.held_out()

    def held_out(self) -> Floats:
        """The message itself, in which no rating vouches for its own rater."""
        shape = self.panel.n_targets, len(self._said)
        return sparse.csr_array((np.ones(len(self._bin)), self._bin, self.panel.first), shape) @ np.log(self._said)

    def _beforehand(self) -> Floats:
        """The log odds of each profile for each rater, by what is presumed or stated."""
        logs = ((self._presumed + np.log(self._usual))[:, :, None] + np.log(self._common)).reshape(len(self._say), -1)
        for rater, counts in self.panel.stated.items():
            logs[rater] += np.tensordot(np.log(self.profiles_), counts, 2)
        return logs

    def _binned(self, ratings: Ints, answer: int, belief: Floats) -> "_Bins":
        """Gather each rater's `ratings`, all with one answer, where the other evidence on the targets is much alike.

        That is, it gives the answer about the same chance, and favours the same class if any. A bin is judged as
        one, so the work with profiles grows with the raters, and hardly with their ratings.
        """
        panel, k, n = self.panel, self.panel.n_classes, len(ratings)
        others = belief.take(panel.target[ratings], axis=0)
        others /= self._said.take(self._bin[ratings], axis=0)
        scale = 1 / (others @ np.ones(k))
        favoured = (others > (_FAVOURED / scale)[:, None]) @ np.arange(1.0, k + 1)
        kind = (favoured * _LEVELS + (_LEVELS - 0.3) * np.sqrt(others[:, answer] * scale)).astype(np.int64)
        keys = (panel.rater[ratings] * np.int64(2) + panel.counted[ratings]) * ((k + 1) * _LEVELS) + kind
        keys, place, size = np.unique(keys, return_inverse=True, return_counts=True)
        rater, counted = np.divmod(keys // ((k + 1) * _LEVELS), 2)
        means = sparse.csc_array((scale, place, np.arange(n + 1)), (len(keys), n)) @ others * (counted / size)[:, None]
        gives = np.vstack([self.profiles_[:, :, answer].T, np.ones(len(self.profiles_))])
        return _Bins(ratings, place.astype(np.int32), rater, size, np.column_stack([means, 1 - counted]), gives)

    def _propagate(self, belief: Floats) -> None:
        answers = [self._binned(ratings, answer, belief) for answer, ratings in enumerate(self._with_answer)]
        logs, first = self._beforehand(), 0
        for bins in answers:
            bins.judge(logs)
            self._bin[bins.ratings], first = first + bins.place, first + len(bins.size)
        skill = np.repeat(SKILLS, len(self._common))
        before, self.chance_ = self.chance_ @ skill, _softmax(logs)
        self._moved = float(self._say @ np.abs(self.chance_ @ skill - before) / (self._say.sum() + TINY))
        self._said = np.concatenate([bins.said(self.chance_) for bins in answers])
        common = (self._say @ self.chance_).reshape(len(SKILLS), -1)
        skills, leanings = common.sum(axis=1) + _IMAGINED_RATERS * _USUAL, common.sum(axis=0)
        self._usual = skills / skills.sum()
        unbiased = (leanings[0] + _IMAGINED_RATERS * self._leanings[0]) / (leanings.sum() + _IMAGINED_RATERS)
        self._common = np.r_[unbiased, (1 - unbiased) * self._leanings[1:] / (self._leanings[1:].sum() + TINY)]

    def _mixed_up(self, belief: Floats) -> Floats:
        """For two classes, the log of how much more often they are mixed up than errors at random would have it."""
        k, cells = self.panel.n_classes, self.panel.cells
        errors = cells.by_label @ (cells.counted @ (belief * (self.panel.times > 1)[:, None])) * (1 - np.eye(k))
        errors += errors.T
        even = np.outer(errors.sum(axis=0), errors.sum(axis=0)) * (1 - np.eye(k))
        even *= errors.sum() / (even.sum() + TINY)
        return np.log((errors + 10) / (even + 10)) / max(self._usual @ _log_odds(k), 1)


class _Bins(NamedTuple):
    """Bins of like `ratings` with one answer, in order of rater, and the `place` of each rating among them.

    `others` is the mean chance of each class by the other evidence, and `gives` that of the answer by class and
    profile. A bin that does not count has its weight in one more class, for which all profiles are alike.
    """

    ratings: Ints
    place: Ints
    rater: Ints
    size: Ints
    others: Floats
    gives: Floats

    def judge(self, logs: Floats) -> None:
        """Add the log-likelihood of each profile for each rater."""
        for part in chunks(len(self.size), self.gives.shape[1], IN_CACHE):
            likelihood, raters = self.others[part] @ self.gives, self.rater[part]
            edges = np.flatnonzero(np.diff(raters, prepend=-1, append=-1))
            sums = (1.0 * self.size[part], np.arange(len(raters)), edges)
            by_rater = sparse.csr_array(sums, (len(edges) - 1, len(raters)))
            logs[raters[edges[:-1]]] += by_rater @ np.log(likelihood, out=likelihood)

    def said(self, chance: Floats) -> Floats:
        """The chance of the answer for each class, by all that is known of the rater but one rating in the bin."""
        said = np.empty(self.others.shape)
        for part in chunks(len(self.size), self.gives.shape[1], IN_CACHE):
            likelihood = self.others[part] @ self.gives
            said[part] = np.divide(chance.take(self.rater[part], axis=0), likelihood, out=likelihood) @ self.gives.T
        return said[:, :-1] / said[:, -1:]


def _softmax(logs: Floats) -> Floats:
    """Of each long row, in place. No profile is ever quite ruled out."""
    logs -= logs.max(axis=1, keepdims=True)
    np.exp(np.maximum(logs, -70, out=logs), out=logs)
    logs /= logs.sum(axis=1, keepdims=True)
    return logs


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
