"""Which rater models the ratings call for."""

from dataclasses import replace

import numpy as np

from fewlabels.core.arrays import Floats
from fewlabels.core.scale import Kind
from fewlabels.raters.loop import CLEAR_GAIN, Fit, Loop
from fewlabels.raters.models.base import ClassModel, RaterModel, normalised
from fewlabels.raters.models.correlated import Correlated, find_groups
from fewlabels.raters.models.dawid_skene import DawidSkene
from fewlabels.raters.models.difficulty import Difficulty
from fewlabels.raters.models.equal import Equal
from fewlabels.raters.models.ordinal import Ordinal
from fewlabels.raters.models.pooled import Pooled
from fewlabels.raters.models.profiles import Profiles
from fewlabels.raters.models.subtypes import Subtypes
from fewlabels.raters.panel import Panel
from fewlabels.raters.suspects import pairwise_kappa
from fewlabels.raters.vote import hardened

_MOST_LAYERED_CLASSES = 12
_THIN = 2  # ratings to a target, for each class
_CROWD, _COMMON = 10, 0.3  # raters, and a class's share
_LOOSE, _CLOSE, _EXACT = 0.7, 0.95, 0.99  # kappas within a group
_COPYING_SLOPE = 15.0
_BELIEFS, _FEWEST_ROUNDS = 1_500_000, 30  # for each model: targets × classes × rounds, and rounds


def choose(
    panel: Panel, kind: Kind, loop: Loop, so_far: Floats | None, predicted: Floats | None
) -> list[Fit[RaterModel]]:
    """The fits to average. A model gives way to a richer one that clearly predicts held-out ratings better."""
    # The richer models always start afresh: they are worth averaging only as far as they make other errors.
    start = informed_start(panel, loop)
    so_far = start if so_far is None else so_far
    if kind == "ordinal" and panel.n_classes > 2:
        return [loop.run(Ordinal(panel, so_far), predicted)]
    if not panel.smoothed:
        return [loop.run(DawidSkene(panel, so_far), predicted)]
    thin = panel.times.mean() < _THIN * panel.n_classes
    if thin and (panel.selective or _is_even_crowd(panel)):
        # A plan asks again where raters differ, and asks the best most. That bends the vote, on which others lean.
        return [loop.run(Profiles(panel, so_far), predicted)]
    # On a large panel some target or other keeps moving long after the raters have settled.
    loop = replace(loop, max_iter=min(loop.max_iter, max(_FEWEST_ROUNDS, _BELIEFS // panel.vote.size)))
    subtypes = loop.run(Subtypes(panel, start), predicted) if panel.n_classes <= _MOST_LAYERED_CLASSES else None
    # Its second panel matrix is not held out.
    dependent = -np.inf if subtypes is None else subtypes.held_out_score - panel.n_classes**2 / 2
    independent, equal = _independent(panel, loop, so_far, predicted), loop.run(Equal(panel), predicted)
    alike = not panel.stated and independent.held_out_score < equal.held_out_score + CLEAR_GAIN
    best = max(independent.held_out_score, equal.held_out_score) if alike else independent.held_out_score
    if groups := find_groups(panel, start):
        correlated = loop.run(Correlated(panel, start, groups), predicted)
        explains = correlated.held_out_score > max(best + CLEAR_GAIN, dependent - CLEAR_GAIN)
        if explains and (copiers := _as_copiers(correlated, independent, equal)):
            return copiers
    if subtypes is None or dependent <= best + CLEAR_GAIN:
        return [equal if alike else independent]
    if thin and panel.n_classes > 2 and predicted is None:
        del independent, equal  # they would rest on a vote that is often tied, and they hold much memory
        return [loop.run(Profiles(panel, start), predicted), subtypes]
    return [independent, loop.run(Difficulty(panel, start), predicted), subtypes]


def _is_even_crowd(panel: Panel) -> bool:
    """Whether many raters choose between two common classes. Profiles would take a rare class for a leaning."""
    many = np.count_nonzero(np.bincount(panel.rater)) >= _CROWD
    return bool(many and panel.n_classes == 2 and hardened(panel.vote).mean(axis=0).min() > _COMMON)


def _independent(panel: Panel, loop: Loop, start: Floats | None, predicted: Floats | None) -> Fit[ClassModel]:
    """The pooled model, unless the ratings refute its priors, which lean on the vote.

    The vote is far off when raters share a leaning, or when poor raters swamp a rare class. Two opinions on a target
    are too few to show that.
    """
    best: Fit[ClassModel] = loop.run(Pooled(panel, start), predicted)
    if np.median(panel.times) < 3:
        return best
    # The panel's matrix is not held out, so fitting it again gains a little by chance.
    by_chance = panel.n_classes * (panel.n_classes - 1) / 2
    for model, handicap in ((Pooled(panel, best.belief), by_chance), (DawidSkene(panel, start), 0)):
        rival = loop.run(model, predicted)
        if rival.held_out_score > best.held_out_score + CLEAR_GAIN + handicap:
            best = rival
        del rival
    return best


def informed_start(panel: Panel, loop: Loop) -> Floats | None:
    """A start from gold and stated priors alone, if that ends clearly better than a start from the vote.

    EM stays on the side of the majority. Only outside knowledge can show that the majority is wrong.
    """
    if not (len(panel.known) or panel.stated):
        return None
    known = np.zeros_like(panel.vote)
    known[panel.known] = panel.vote[panel.known]
    model = DawidSkene(panel)
    start = model.posterior(model.weigh(known), np.zeros(panel.n_classes))[0]
    informed, plain = (loop.run(Pooled(panel, first)) for first in (start, None))
    return informed.belief if informed.held_out_score > plain.held_out_score + CLEAR_GAIN else None


def _as_copiers(
    correlated: Fit[Correlated], independent: Fit[ClassModel], equal: Fit[ClassModel]
) -> list[Fit[RaterModel]]:
    """The fits to average as far as a close group may share its errors; none if it is taken for the experts.

    The ratings fit another story as well: the group is right, and everyone else shares errors. Gold or features can
    settle it. So can agreement too exact for any experts, or a panel in which the group has little say anyway. Short of
    that the vote decides where the stories differ. Its ties go to the group, unless that is outnumbered or very close.
    """
    panel, group = correlated.model.panel, max(correlated.model.groups_, key=len)
    outsiders = len(np.unique(panel.rater)) / len(group) - 1  # for each member
    kappa = np.nanmean(np.abs(pairwise_kappa(panel, group)[0]))
    shown = _borne_out(correlated) - _borne_out(independent)
    # Beforehand, copying is the likelier the closer the group's agreement, and the more raters it leaves out.
    if _COPYING_SLOPE * (kappa - _LOOSE) + np.log(outsiders) + shown < (-1 if outsiders > 1 else 0):
        return []
    if shown > CLEAR_GAIN or (shown > -1 and (kappa > _EXACT or outsiders > 2)):
        return [correlated]
    return [correlated, equal] if outsiders > 1 or kappa > _CLOSE else [correlated, independent, equal]


def _borne_out(fit: Fit[ClassModel]) -> float:
    """How well a fit's classes agree with the gold and the features, as a log-likelihood."""
    return fit.held_out_score - float(normalised(fit.model.held_out(), fit.model.prior(fit.belief, None))[1].sum())
