"""The contract of a rater model, and what the models for classes share."""

from typing import ClassVar, Protocol

import numpy as np

from fewlabels.core.arrays import Floats, chunks
from fewlabels.core.scale import Kind
from fewlabels.raters.panel import IN_CACHE, Panel
from fewlabels.raters.vote import hardened

TINY = 1e-300
_SHARES_PRIOR = 100.0  # in imagined targets
_FLOOR = 0.05  # of a class's share: on an outlier a learner may be sure, and wrong
_MOST_TRUST = 3.0


class RaterModel(Protocol):
    """Made from a `Panel`. The loop calls `weigh`, `prior` and `posterior` in turn."""

    kinds: ClassVar[tuple[Kind, ...]]
    generative: ClassVar[bool]
    """Whether it gives the ratings a probability, so that a log-likelihood means something."""
    panel: Panel
    start: Floats
    """The first belief."""

    def weigh(self, belief: Floats) -> Floats:
        """Fit the raters to the belief, and give their message: a log-likelihood for each target and class.

        For measurements it is a mean and a precision.
        """
        ...

    def prior(self, belief: Floats, predicted: Floats | None) -> Floats:
        """What is expected of the targets before any rating, in the form of a message."""
        ...

    def posterior(self, message: Floats, prior: Floats) -> tuple[Floats, Floats]:
        """The new belief, and the log-likelihood of each target's labels."""
        ...

    def moved(self, before: Floats, after: Floats) -> float:
        """The greatest change in a belief, free of units."""
        ...


class ClassModel:
    """A rater model for classes. A subclass writes `weigh`.

    Attributes
    ----------
    trust_ : float
        The power to which the learner's probabilities are raised. It is fitted with the raters, so features that
        say nothing get no say.
    """

    kinds: ClassVar[tuple[Kind, ...]] = ("categorical", "ordinal")
    generative: ClassVar[bool] = True

    def __init__(self, panel: Panel, start: Floats | None = None) -> None:
        self.panel, self.start = panel, panel.vote if start is None else start
        self._imagined = np.full(panel.n_classes, float(panel.smoothed))
        self.trust_, self._tilt = 1.0, np.zeros(panel.n_classes)

    def weigh(self, belief: Floats) -> Floats:
        raise NotImplementedError

    def held_out(self) -> Floats:
        """The last message again, with each target's own ratings left out of what is known of the raters."""
        raise NotImplementedError

    def shares(self, belief: Floats) -> Floats:
        """The share of each class."""
        counts = np.ones(len(belief)) @ belief + self._imagined
        return counts / counts.sum()

    def _anchor_shares(self) -> None:
        """Hold the classes' shares near those of the start, as far as the ratings cannot be trusted with them.

        Two opinions on a target cannot tell the shares from the raters' leanings, and three only just can. With no
        anchor, the least dependence between raters then drags every target towards one class.
        """
        times = self.panel.times
        weights = _SHARES_PRIOR / len(times) + np.select([times < 3, times == 3], [1, 0.25])
        self._imagined = self._imagined + weights @ hardened(self.start)

    def prior(self, belief: Floats, predicted: Floats | None) -> Floats:
        shares = self.shares(belief)
        if predicted is None:
            return np.log(shares + TINY)
        logs = np.log(predicted + _FLOOR * shares + TINY)
        # One step of a calibration: Newton's for the power, then iterative scaling for the shares.
        chance = normalised(self.trust_ * logs + self._tilt)[0]
        spread = np.sum(chance * np.square(logs - np.sum(chance * logs, axis=1, keepdims=True)))
        step = (np.vdot(belief - chance, logs) + 1 - self.trust_) / (spread + 1)
        self.trust_ = float(np.clip(self.trust_ + np.clip(step, -0.25, 0.25), 0, _MOST_TRUST))
        chance = normalised(self.trust_ * logs + self._tilt)[0]
        self._tilt = self._tilt + np.log((shares + TINY) / (chance.mean(axis=0) + TINY))
        scores = self.trust_ * logs + self._tilt
        return scores - normalised(scores)[1][:, None]

    def posterior(self, message: Floats, prior: Floats) -> tuple[Floats, Floats]:
        known, linked = self.panel.known, self.panel.linked
        belief, each = normalised(message, prior if linked is None else prior + linked)
        each[known] += np.log(np.sum(belief[known] * self.panel.vote[known], axis=1) + TINY)
        belief[known] = self.panel.vote[known]
        return belief, each

    def moved(self, before: Floats, after: Floats) -> float:
        parts = chunks(len(after), after.shape[1], IN_CACHE)
        return max(float(np.abs(after[part] - before[part]).max()) for part in parts)


def normalised(logs: Floats, plus: Floats | float = 0.0) -> tuple[Floats, Floats]:
    """The softmax of each row of `logs + plus`, and the log of what it was divided by."""
    odds = np.array(logs, order="F")  # numpy works along a short last axis many times more slowly
    odds += plus
    top = odds.max(axis=1, keepdims=True)
    odds -= top
    np.exp(odds, out=odds)
    total = odds.sum(axis=1, keepdims=True)
    odds /= total
    return odds, (np.log(total, out=total) + top)[:, 0]
