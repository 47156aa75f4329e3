"""How much the raters may err together.

The ratings seldom settle it, and a chain moves too slowly to find out by itself. So a few levels are each tried, and
every one that fits nearly as well as the best widens the intervals.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.progress import track
from fewlabels.raters.resampling import TAIL, Scenario

_LEVELS = {0.0: 1.0, 0.15: 0.7, 0.3: 0.5, 0.5: 0.25}
"""Correlations between any two raters' errors, each with its plausibility beforehand."""
_CLIQUE = 0.1
_NEIGHBOUR = 0.3
_RULED_OUT = 4.0
_FAITHFUL, _FEWEST_DRAWS = 0.7, 0.25
_SWEEPS_APART = 8  # at which log-likelihoods are about independent


@dataclass(frozen=True, eq=False)
class _Attempt:
    """Draws with their mean log-likelihood, which holds the plausibility beforehand, and its standard error."""

    level: float | None
    draws: Ints
    fit: float
    noise: float


def scenarios(
    run: Callable[..., tuple[Ints, Floats]], kinds: int, own: bool, may_lead: bool, independent: bool
) -> list[Scenario]:
    """The scenarios that the ratings do not rule out, with the one that gives the figures first.

    Parameters
    ----------
    run : callable
        `Sampler.run`, lacking only the correlations and `doubt`.
    kinds : int
        1 for raters, or 2 for raters and a score.
    own : bool
        Whether to try a correlation for each rater, since only some may err together.
    may_lead : bool
        Whether that may give the figures. In a large panel, or on a scale of grades, it can redefine the classes.
    independent : bool
        Whether independence gives the figures, however badly it fits.
    """

    def attempt(correlations: tuple[float | None, ...], beforehand: float, doubt: bool = False) -> _Attempt:
        draws, fits = run(correlations, doubt=doubt)
        if None in correlations:  # a chain may be stuck with the wrong raters taken for the clique
            good = fits.mean(axis=0) > fits.mean(axis=0).max() - _RULED_OUT - np.median(fits.std(axis=0))
            draws, fits = draws[:, np.resize(good, draws.shape[1])], fits[:, good]
        noise = fits.std() / np.sqrt(fits.size / _SWEEPS_APART)
        return _Attempt(correlations[0], draws, float(fits.mean() + np.log(beforehand)), float(noise))

    tried: list[_Attempt] = []
    for level, beforehand in track(_LEVELS.items(), "Judging the raters", len(_LEVELS)):
        # A score may be misled by the same items as the raters, or not.
        latest = [attempt(each, beforehand) for each in dict.fromkeys([(level,) * kinds, (level, 0.0)[:kinds]])]
        tried += latest
        if max(a.fit + 2 * a.noise for a in latest) + _RULED_OUT < max(a.fit for a in tried):
            break
    if own:
        tried += [attempt((None,) * kinds, _CLIQUE, doubt) for doubt in (False, True)]

    tried = _faithful(tried)

    # Independence leads unless the ratings speak against it by more than the noise in the gap between two runs.
    leaders = [a for a in tried if may_lead or a.level is not None]
    best = max(leaders, key=lambda a: a.fit + (1 + 2 * 2**0.5 * a.noise) * (a.level == 0))
    main, steps = tried[0] if independent else best, list(_LEVELS)
    found = [Scenario(main.draws, main.level)]
    for other in tried:
        plausibility = float(np.exp(min(other.fit + other.noise - best.fit, 0)))
        if best.level and other.level is not None and abs(steps.index(best.level) - steps.index(other.level)) == 1:
            plausibility = max(plausibility, _NEIGHBOUR)  # the true level lies between those tried
        if other is not main and plausibility > 2 * TAIL:
            found.append(Scenario(other.draws, other.level, plausibility))
    return found


def _faithful(tried: list[_Attempt]) -> list[_Attempt]:
    """Without the draws in which a class has lost its meaning, and without attempts that have few others.

    Given a strong look to explain the agreement, a chain can swap or merge classes at no cost in likelihood. So each
    class must keep most of the members that it has for independent raters.
    """
    first = tried[0].draws
    usual = [(first == code).mean(axis=1, dtype=np.float32) for code in range(first.max() + 1)]
    kept = [tried[0]]
    for attempt in tried[1:]:
        held = [(own @ (attempt.draws == code) + 2) / (own @ own + 2) for code, own in enumerate(usual)]
        faithful = np.min(held, axis=0) > _FAITHFUL
        if faithful.mean() >= _FEWEST_DRAWS:
            kept.append(replace(attempt, draws=np.ascontiguousarray(attempt.draws[:, faithful])))
    return kept
