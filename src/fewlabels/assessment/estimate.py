"""The headline: accuracy with its interval, or the reason why there is none."""

from dataclasses import dataclass

import numpy as np

from fewlabels.assessment.sample import MIN_LABELS, Method
from fewlabels.assessment.trial import Trial
from fewlabels.core.errors import count
from fewlabels.core.intervals import Figure, root_mean_square, share
from fewlabels.core.items import Items

_EVIDENCE = {"audit": "random audit label", "cross-validation": "label", "test set": "test label"}


@dataclass(frozen=True)
class Estimate:
    """How good a model is. Print it to get a sentence.

    Attributes
    ----------
    accuracy : float or None
        None when there is too little to go on, and for measurements.
    low, high : float or None
        The 95% interval.
    method : {"audit", "cross-validation", "test set"}
    labels, skipped : int
        How many items it rests on, and how many more were sampled but not answered.
    about : str
        What the figure holds for.
    note : str
        What it assumes, or why there is no figure.
    rmse : float or None
        For measurements, the root mean square error. The interval then belongs to this.
    """

    accuracy: float | None
    low: float | None
    high: float | None
    method: Method
    labels: int
    skipped: int = 0
    about: str = ""
    note: str = ""
    rmse: float | None = None

    @property
    def interval(self) -> tuple[float, float] | None:
        """`low` and `high`."""
        return None if self.low is None or self.high is None else (self.low, self.high)

    def __str__(self) -> str:
        if self.interval is None:
            return f"No accuracy yet. {self.note}"
        figure = (
            f"Accuracy {self.accuracy:.1%} (95% interval {self.low:.1%} to {self.high:.1%})"
            if self.rmse is None
            else f"Root mean square error {self.rmse:.4g} (95% interval {self.low:.4g} to {self.high:.4g})"
        )
        how = "by cross-validation on" if self.method == "cross-validation" else "from"
        return f"{figure} on {self.about}, {how} {count(self.labels, _EVIDENCE[self.method])}. {self.note}".strip()


def too_few(method: Method, labels: int, skipped: int = 0) -> Estimate:
    """The estimate that gives no number."""
    note = f"Too few {_EVIDENCE[method]}s: an estimate needs {MIN_LABELS}, and has {labels}."
    if method == "audit":
        note += " Labels that the strategy chose cannot stand in: they are the hardest items."
    return Estimate(None, None, None, method, labels, skipped, note=note)


def headline(trial: Trial) -> Figure:
    """The accuracy, or for measurements the error.

    Skipped items are likely the hard ones. The interval runs from all of them wrong to all of them right, and
    the figure counts them as half right.
    """
    if trial.scale.kind == "continuous":
        return root_mean_square(trial.proba[:, 0] - trial.truth[:, 0], trial.weights, trial.units)
    if (marking := trial.marking) and (found := marking.accuracy):
        seen = float(trial.weights.sum() / (trial.weights.sum() + trial.skipped_weights.sum()))
        return Figure(seen * found.value + (1 - seen) / 2, seen * found.low, seen * found.high + 1 - seen)
    hits = trial.truth[np.arange(len(trial.rows)), trial.predicted]
    weights, units = np.r_[trial.weights, trial.skipped_weights], np.r_[trial.units, trial.skipped_units]
    worst, best = (share(np.r_[hits, np.full(len(trial.skipped_units), x)], weights, units) for x in (0.0, 1.0))
    assert worst is not None
    assert best is not None
    return Figure((worst.value + best.value) / 2, worst.low, best.high)


def estimate_from(trial: Trial, about: str, note: str = "") -> Estimate:
    """Sum a trial up."""
    labels, skipped = len(trial.rows), len(trial.skipped_units)
    if labels == 0:
        note = "Holding out a group, with the copies of its rows, leaves nothing to train on. Label more groups."
        return Estimate(None, None, None, trial.method, labels, skipped, note=note)
    figure, measured = headline(trial), trial.scale.kind == "continuous"
    if trial.method == "cross-validation":
        note += " This assumes that what was labelled is typical."
    if trial.assumes:
        note += f" {trial.assumes}"
    if skipped:
        effect = "left out" if measured else "counted as half right, with a wider interval"
        note += f" {count(skipped, 'skipped item')}: {effect}."
    accuracy, rmse = (None, figure.value) if measured else (figure.value, None)
    return Estimate(accuracy, figure.low, figure.high, trial.method, labels, skipped, about, note.strip(), rmse)


def population(items: Items) -> str:
    """What an estimate from within this pool holds for."""
    if items.in_one_image:
        return "other regions of this one image, and not on other images"
    if items.group is not None:
        return "new groups (such as patients) like those in this pool"
    return f"new {items.noun}s like those in this pool" if items.bag is None else "items of new bags like these"
