"""The one EM loop (Raykar et al. 2010): raters from the belief, and the belief from the raters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from fewlabels.core.arrays import Floats
from fewlabels.core.errors import InputError
from fewlabels.raters.models.base import ClassModel, RaterModel

CLEAR_GAIN = 3.0
"""The gain in held-out log-likelihood that settles a choice: odds of twenty to one."""

M = TypeVar("M", bound=RaterModel, covariant=True)
N = TypeVar("N", bound=RaterModel)


@dataclass(frozen=True, eq=False)
class Fit(Generic[M]):
    """A rater model with its last `prior`, the `belief` that followed, and the `opinion` that leaves out features."""

    model: M
    prior: Floats
    belief: Floats
    opinion: Floats
    log_likelihood: float

    @cached_property
    def held_out_score(self: "Fit[ClassModel]") -> float:
        """The log-likelihood of each target's labels, with raters fitted to the other targets, summed."""
        return float(self.model.posterior(self.model.held_out(), self.prior)[1].sum())


@dataclass(frozen=True)
class Loop:
    """Runs until no belief moves by as much as `tol`, or for `max_iter` rounds."""

    max_iter: int = 100
    tol: float = 1e-4

    def __post_init__(self) -> None:
        if not isinstance(self.max_iter, int | np.integer) or self.max_iter < 1:
            raise InputError(f"max_iter is {self.max_iter!r}. Give a whole number from 1 up.")
        if not isinstance(self.tol, int | float | np.floating) or not self.tol >= 0:
            raise InputError(f"tol is {self.tol!r}. Give a number from 0 up.")

    def run(self, model: N, predicted: Floats | None = None) -> Fit[N]:
        """Fit a model from its start.

        `predicted` is what a learner says of each target without having seen it. With none, the learner is the
        share of each class.
        """
        belief, total = np.ascontiguousarray(model.start), -np.inf  # as sparse products need it
        for _ in range(self.max_iter):
            message, prior = model.weigh(belief), model.prior(belief, predicted)
            before, (belief, each) = belief, model.posterior(message, prior)
            belief = np.ascontiguousarray(belief)
            moved, gain, total = model.moved(before, belief) if self.tol else 0, each.sum() - total, float(each.sum())
            del before, each
            # With no prior the maximum may lie at a chance of 0, which EM nears long after the belief has settled.
            if moved < self.tol and (model.panel.smoothed or gain < self.tol / 100):
                break
        opinion = belief if predicted is None else model.posterior(message, model.prior(belief, None))[0]
        return Fit(model, prior, belief, opinion, total)
