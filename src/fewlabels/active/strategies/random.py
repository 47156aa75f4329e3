"""Random sampling, the baseline."""

import numpy as np

from fewlabels.active.strategies.base import Scores, Situation, Strategy


class Random(Strategy):
    """Asks in a random order.

    >>> from fewlabels import ActiveLearner
    >>> len(ActiveLearner(np.eye(5), strategy=Random()).ask(3))
    3
    """

    needs_model = needs_classes = needs_labels = False

    def score(self, situation: Situation) -> Scores:
        return Scores(situation.open[: situation.n], np.zeros(situation.n))
