"""`Skills` for measurements: how noisy each rater is, and so what one more reading would settle."""

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.ratings import Ratings
from fewlabels.raters.loop import Loop
from fewlabels.raters.models.continuous import Continuous
from fewlabels.raters.panel import Panel

_USUAL = 1 / 3  # a rater's noise, until raters have met
_IMAGINED = 4.0  # readings as noisy as is presumed


class Noise:
    """It has the arguments and attributes of `Skills`. Doubt and noise are variances, over that of the readings.

    A rater's noise is presumed to fall with the square root of the cost.
    """

    def __init__(self, ratings: Ratings, prior: Floats | None, n_targets: int, dearness: Floats) -> None:
        target, fallible, unit = ratings.target, ~ratings.gold, float(np.var(ratings.label)) if len(ratings) else 0.0
        met = np.bincount(target)[target] > 1
        checks = np.bincount(ratings.rater[met & fallible & ~ratings.hinted], minlength=len(dearness))
        seen, presumed = np.zeros(len(dearness)), np.exp(-dearness / 2)
        if unit and checks.any():
            rated, compact = np.unique(target, return_inverse=True)
            model = Loop(20).run(Continuous(Panel.of(ratings, compact, len(rated)))).model
            seen[: len(ratings.raters)] = 1 / (model.precision_ * np.square(model.scale_) * unit + 1e-3)
        usual = (checks @ (seen / presumed) + _IMAGINED * _USUAL) / (checks.sum() + _IMAGINED)
        self._precision = (checks + _IMAGINED) / (checks * seen + _IMAGINED * usual * presumed)
        self._first = np.ones(n_targets) if prior is None or not unit else np.clip(prior[:, 1] * unit, 1, 100)
        told = np.where(fallible, self._precision[ratings.rater], 1e9)
        self._now = self._first + np.bincount(target, told, minlength=n_targets)
        self.left, self.power = self._first / self._now, self._precision / (1 + self._precision)
        self.unsure = np.sqrt(2 / (checks + _IMAGINED)) * (1 - self.power)

    def settled(self, target: Ints, rater: Ints) -> Floats:
        """For each pair, the share of the target's first variance that the reading removes."""
        return self.left[target] - self._first[target] / (self._now[target] + self._precision[rater])
