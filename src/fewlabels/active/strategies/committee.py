"""Query by committee."""

from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from fewlabels.active.strategies.base import Situation
from fewlabels.active.strategies.batches import over_open
from fewlabels.active.strategies.measure import Measure, margin_doubt
from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.scale import Scale
from fewlabels.core.threads import mapped
from fewlabels.learners import make_learner
from fewlabels.learners.settings import check_count

_FEW = 2000  # rows, for which threads would not pay


class Committee(Measure):
    """Asks where the vote of a bagged committee is closest.

    Parameters
    ----------
    bound : float
        At 0.5, an item of two classes is ambiguous when the vote share is between 0.25 and 0.75.
    size : int
        The number of members, each fitted to its own bootstrap sample of the labels.
    member : str or classifier, optional
        By default, a decision tree that draws the square root of the features at each split.

    Examples
    --------
    >>> from fewlabels import ActiveLearner
    >>> loop = ActiveLearner(np.arange(9.0)[:, None], strategy=Committee(member="knn"), audit=0)
    >>> loop.tell([0, 1, 2, 6, 7, 8], list("aaabbb"))
    >>> loop.ask(1).tolist()
    [4]
    """

    def __init__(self, bound: float = 0.5, size: int = 15, member: Any = None) -> None:
        self.bound = bound
        self.size = size
        self.member = member

    def check(self, declared: Scale) -> None:
        super().check(declared)
        check_count("size", self.size, least=2, most=1000)

    def doubt(self, situation: Situation) -> Floats:
        # The draws must not depend on the order in which the labels came.
        order = np.argsort(situation.items.index.lots("committee")[situation.rows])
        items, rows, targets = situation.items, situation.rows[order], situation.targets[order]
        chance = np.random.default_rng([situation.seed % 2**64, len(rows)])
        kind = DecisionTreeClassifier(max_features="sqrt") if self.member is None else self.member
        odds = targets @ situation.class_weights
        members = [
            make_learner(kind, int(chance.integers(2**31))).learn(items, rows[bag], targets[bag])
            for bag in chance.choice(len(rows), (self.size, len(rows)), p=odds / odds.sum())
        ]

        def of_vote(block: Ints) -> Floats:
            votes = np.zeros((len(block), targets.shape[1]))
            threaded = self.member is None and len(block) > _FEW
            for said in mapped(lambda member: member.proba(items, block).argmax(axis=1), members, threaded):
                votes[np.arange(len(block)), said] += 1
            return margin_doubt(votes / self.size)

        return over_open(situation, of_vote)
