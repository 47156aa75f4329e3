"""Raters' confusion matrices, kept as a row for each cell."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabels.core.arrays import Floats
from fewlabels.raters.models.base import TINY
from fewlabels.raters.panel import Panel


@dataclass(frozen=True, eq=False)
class Confusion:
    """Counts by cell and true class, and their totals by rater and true class. Both include the prior's.

    `belief` is the weight that each target had in them.
    """

    panel: Panel
    counts: Floats
    totals: Floats
    belief: Floats

    @property
    def chance(self) -> Floats:
        """The chance of each cell's answer from its rater, for each true class."""
        chance = self.counts + TINY
        chance /= (self.totals + self.panel.n_classes * TINY).take(self.panel.cells.rater, axis=0)
        return chance

    def message(self) -> Floats:
        """The log-likelihood of each target's ratings for each class."""
        return self.panel.cells.given @ np.log(self.chance)

    def held_out(self) -> Floats:
        """The message, with each rating taken out of the counts that judge it."""
        panel, k = self.panel, self.panel.n_classes
        message = np.empty(self.belief.shape)
        for targets, ratings in panel.runs():
            own = self.belief.take(panel.target[ratings], axis=0)
            own[~panel.counted[ratings]] = 0
            count, total = self.counts.take(panel.cells.of[ratings], 0), self.totals.take(panel.rater[ratings], 0)
            count -= own
            total -= own
            chance = np.divide(count.clip(1e-12, out=count), total.clip(k * 1e-12, out=total), out=own)
            first = panel.first[targets.start : targets.stop + 1] - ratings.start
            by_target = sparse.csr_array((np.ones(len(own)), np.arange(len(own)), first), (len(first) - 1, len(own)))
            message[targets] = by_target @ np.log(chance, out=chance)
        return message


def default_counts(right: Floats) -> Floats:
    """A weak prior: two imagined right answers for each class, and one wrong one shared among the others."""
    return np.where(right, 2.0, 1 / max(1, right.shape[1] - 1))
