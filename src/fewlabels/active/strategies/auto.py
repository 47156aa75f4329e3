"""The default strategy."""

import numpy as np

from fewlabels.active.strategies.base import Scores, Situation, Strategy
from fewlabels.active.strategies.batches import highest, over_open
from fewlabels.active.strategies.coverage import Covering, candidate_count
from fewlabels.active.strategies.measure import margin_doubt
from fewlabels.core.arrays import Floats, Ints
from fewlabels.learners.forest import forest_proba, grow_forest

_SCREENED = 5000
_SCREEN_TREES = 12
_SCREEN_LABELS = 2000


class AutoStrategy(Strategy):
    """Asks the items whose labels would say the most about the part of the pool where the learner is in doubt.

    >>> from fewlabels import ActiveLearner
    >>> loop = ActiveLearner(np.arange(100.0)[:, None], strategy=AutoStrategy(), audit=0)
    >>> loop.tell([0, 10, 20, 80, 90, 99], list("aaabbb"))
    >>> bool(40 < loop.ask(1)[0] < 60)
    True
    """

    def score(self, situation: Situation) -> Scores:
        count = candidate_count(situation.n)
        size = max(_SCREENED, count)
        rows = situation.open if len(situation.open) <= 2 * size else _screened(situation, size)
        # Class weights are left to the predictions. Asking by them wastes labels deep inside the common class.
        assert situation.learner is not None
        proba = getattr(situation.learner, "even_proba", situation.learner.proba)
        doubt = margin_doubt(proba(situation.items, rows))
        best = np.argsort(-doubt, kind="stable")[:count]
        # The floor lets a batch spread under a learner that is sure of everything.
        weights = doubt[best] ** 3 + 1e-9
        return Covering(situation, rows[best], weights, getattr(situation.learner, "relevance_", None))


def _screened(situation: Situation, size: int) -> Ints:
    """The rows of a large pool that the learner should look at: a fresh sample, and as many picked by a few trees.

    The trees see the whole pool and give each class an equal quota, so neither a fine boundary nor a rare class
    depends on the luck of a sample.
    """
    features, latest = situation.items.features, slice(-_SCREEN_LABELS, None)
    trees = grow_forest(features[situation.rows[latest]], situation.targets[latest], situation.seed, _SCREEN_TREES)

    def class_and_doubt(rows: Ints) -> Floats:
        proba = forest_proba(trees, features[rows])
        return proba.argmax(axis=1) + margin_doubt(proba) / 2

    marks = over_open(situation, class_and_doubt, features.shape[1], threads=True)
    shift = -len(situation.rows) * _SCREENED // 10  # ten more labels bring a whole new sample
    rows, marks = np.roll(situation.open, shift), np.roll(marks, shift)
    leading, kept = marks.astype(np.intp), np.arange(len(rows)) < size
    classes = np.flatnonzero(np.bincount(leading))
    for each in classes:
        members = np.flatnonzero(leading == each)
        kept[members[highest(marks[members], size // len(classes))]] = True
    return rows[kept]
