"""What further labels are buying: the learning curve, and advice on when to stop."""

from dataclasses import dataclass, replace

import numpy as np

from fewlabels.assessment.estimate import headline
from fewlabels.assessment.sample import Sample
from fewlabels.assessment.trial import Training, Trial
from fewlabels.core.arrays import Bools, Floats
from fewlabels.core.decision import decide
from fewlabels.core.errors import listing
from fewlabels.core.intervals import Figure
from fewlabels.core.learner import Learner

_POINTS = 6
_FEWEST = 10
_RECENT = 1 / 3
_WATCHED = 3000
_STEADY, _SETTLING = 0.03, 0.12
_FEWEST_FOR_CURVE = 150
"""With fewer labels the audit is so small that the curve is flat or not by chance."""
_ENOUGH_A_CLASS = 5
_ENOUGH = 50
_STILL = "As many labels again may still add a little."


@dataclass(frozen=True)
class CurvePoint:
    """The headline figure of a model trained on the first `labels` labels."""

    labels: int
    figure: Figure


def learning_curve(training: Training, sample: Sample, final: Trial) -> list[CurvePoint]:
    """Replay the labelling, testing on the same sample throughout."""
    n = len(training.rows)
    sizes = np.unique(np.geomspace(min(n, _FEWEST), n, _POINTS).round().astype(int))[:-1].tolist()
    sizes = sizes if training.items.across is None else sizes[::-2][::-1]  # those fits are slow
    trials = {**{size: replace(training.trial(sample, size), truths=final.truths) for size in sizes}, n: final}
    return [CurvePoint(size, headline(t)) for size, t in trials.items() if len(t.rows) == len(final.rows)]


@dataclass(frozen=True)
class Advice:
    """Whether more labels are likely to pay. Print it to get a sentence.

    Attributes
    ----------
    stop : bool
    reason : str
    changed : float or None
        The share of the pool whose prediction the last third of the labels changed. For measurements, the size
        of the changes over the spread of the predictions.
    """

    stop: bool
    reason: str
    changed: float | None = None

    def __str__(self) -> str:
        return f"{'You can stop' if self.stop else 'Keep labelling'}: {self.reason}"


def advise(training: Training, fitted: Learner, curve: list[CurvePoint], hinted: Bools) -> Advice:
    """Stop when predictions have steadied, or have nearly done so while the learning curve is flat.

    Change is measured against that between unrelated models (1 − Cohen's kappa, as Bloodgood and Vijay-Shanker
    2009 do), so that a model which calls everything the common class does not pass for a steady one. Labels
    that followed a hint mostly repeat the model, and change little, so the `hinted` rows do not fill the last third.
    """
    items, n, measured = training.items, len(training.rows), training.scale.kind == "continuous"
    if n == len(items):
        return Advice(True, f"every {items.noun} has a label.")
    blind = np.flatnonzero(~hinted[training.rows])
    if len(blind) < _ENOUGH:
        which = " given with no hint" if len(blind) < n else ""
        return Advice(False, f"it takes {_ENOUGH} labels{which} to tell whether the model has settled.")
    watched = items.shuffled(f"advice {training.seed}")[:_WATCHED]
    recent = n - int(blind[-round(len(blind) * _RECENT)])
    before, now = training.refit(np.arange(n - recent)).proba(items, watched), fitted.proba(items, watched)
    changed, unrest = _change(before, now, None if measured else training.class_weights)
    moved = f"the last {recent:,} labels " + (
        f"moved the predictions by {changed:.0%} of their spread"
        if measured
        else f"changed {changed:.1%} of the predictions"
    )
    members = training.truth.sum(axis=0).round()
    scarce = (
        [] if measured else [c for c, m in zip(training.scale.classes, members, strict=True) if m < _ENOUGH_A_CLASS]
    )
    if scarce and (unrest < _SETTLING or len(training.scale.classes) < 2):
        return Advice(False, f"{moved}, but there are under {_ENOUGH_A_CLASS} labels of {listing(scarce)}.", changed)
    if unrest < _STEADY:
        return Advice(True, f"{moved}. {_STILL}", changed)
    if len(curve) > 1 and len(blind) >= _FEWEST_FOR_CURVE and unrest < _SETTLING:
        gain = curve[-1].figure.value - curve[-2].figure.value
        if (-gain if measured else gain) <= 0:
            return Advice(True, f"{moved}, and the learning curve has stopped improving. {_STILL}", changed)
    return Advice(False, f"{moved}.", changed)


def _change(before: Floats, now: Floats, class_weights: Floats | None) -> tuple[float, float]:
    """How much predictions changed: as the user is told it, and as a share of the change between unrelated ones."""
    if class_weights is None:
        moved = float(np.sqrt(np.mean((before[:, 0] - now[:, 0]) ** 2)) / max(now[:, 0].std(), 1e-300))
        return moved, moved / 2**0.5
    old, new = decide(before, class_weights), decide(now, class_weights)
    shares = [np.bincount(labels, minlength=len(class_weights)) / len(labels) for labels in (old, new)]
    changed, by_chance = float(np.mean(old != new)), 1 - float(shares[0] @ shares[1])
    return changed, changed / by_chance if by_chance > 0 else 1.0
