"""Monte Carlo dropout: ask where a network's thinned copies are, taken together, least sure."""

import numpy as np
from scipy.special import entr

from fewlabels.active.strategies.base import Situation
from fewlabels.active.strategies.batches import over_open
from fewlabels.active.strategies.measure import Measure
from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.scale import Scale
from fewlabels.learners.settings import check_count


class MonteCarloDropout(Measure):
    """Asks where the mean prediction over passes with dropout has the highest entropy.

    It is for `fewlabels.fewshot.AGILE`. A learner with no dropout says the same on every pass, so its own entropy
    is used.

    Parameters
    ----------
    bound : float
        An item is ambiguous when its entropy is above this share of the highest possible.
    passes : int

    Examples
    --------
    >>> from fewlabels import ActiveLearner
    >>> loop = ActiveLearner(np.arange(9.0)[:, None], strategy=MonteCarloDropout(), learner="parzen", audit=0)
    >>> loop.tell([0, 8], ["low", "high"])
    >>> loop.ask(1).tolist()
    [4]
    """

    def __init__(self, bound: float = 0.5, passes: int = 20) -> None:
        self.bound = bound
        self.passes = passes

    def check(self, declared: Scale) -> None:
        super().check(declared)
        check_count("passes", self.passes, most=10_000)

    def doubt(self, situation: Situation) -> Floats:
        sampled = getattr(situation.learner, "dropout_proba", None)

        def entropy(rows: Ints) -> Floats:
            proba = sampled(situation.items, rows, self.passes, situation.seed) if sampled else situation.proba(rows)
            return entr(proba).sum(axis=1) / np.log(proba.shape[1])

        return over_open(situation, entropy)
