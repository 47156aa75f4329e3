"""`Skills` for measurements: how noisy each rater is, and so what one more reading would settle."""

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.ratings import Ratings
from fewlabels.raters.loop import Loop
from fewlabels.raters.models.continuous import Continuous
from fewlabels.raters.panel import Panel

_USUAL = 3.0  # the variance of the truth over that of a rater's noise, until raters have met
_IMAGINED = 4.0  # readings as noisy as the panel's


class Noise:
    """It has the attributes of `Skills`. Doubt is a variance, in units of that of the readings."""

    def __init__(self, ratings: Ratings, target: Ints, prior: Floats | None, n_targets: int) -> None:
        n_raters, fallible = len(ratings.raters) + 1, ~ratings.gold
        self._precision, unit = np.full(n_raters, _USUAL), float(np.var(ratings.label)) if len(ratings) else 0.0
        met = np.bincount(target, minlength=n_targets)[target] > 1
        checks = np.bincount(ratings.rater[met & fallible & ~ratings.hinted], minlength=n_raters)
        if unit and np.count_nonzero(checks):
            rated, compact = np.unique(target, return_inverse=True)
            model = Loop(20).run(Continuous(Panel.of(ratings, compact, len(rated)))).model
            noise = np.r_[1 / (model.precision_ * np.square(model.scale_) * unit + 1e-3), 0]
            panel = (checks @ noise + _IMAGINED / _USUAL) / (checks.sum() + _IMAGINED)
            self._precision = (checks + _IMAGINED) / (checks * noise + _IMAGINED * panel)
        self._first = np.ones(n_targets) if prior is None or not unit else np.clip(prior[:, 1] * unit, 1, 100)
        self._now = self._first + np.bincount(
            target, np.where(fallible, self._precision[ratings.rater], 1e9), minlength=n_targets
        )
        self.left, self.check = self._first / self._now, 1 - 1 / self._now
        share = self._precision / (1 + self._precision)
        self.spread = share * (1 - share) * np.sqrt(2 / (checks + 1))

    def settled(self, target: Ints, rater: Ints) -> Floats:
        """For each pair, the share of the target's first variance that the reading removes."""
        return self.left[target] - self._first[target] / (self._now[target] + self._precision[rater])
