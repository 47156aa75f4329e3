"""Plausible truths of a study's items.

Random numbers are dealt to items, raters and classes in an order that comes from what was said. So the draws do not
depend on the order of the rows, or on anybody's name.
"""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from fewlabels.core.arrays import Floats, Ints, members
from fewlabels.core.intervals import effective_size
from fewlabels.raters.imputation import Sampler, Voices
from fewlabels.raters.resampling import Scenario, Truths
from fewlabels.raters.scenarios import scenarios
from fewlabels.raters.vote import TIE, as_given

if TYPE_CHECKING:
    from fewlabels.raters.study import Scores, Study

_MOST_CHANCES, _MOST_OWN = 1_000_000, 600  # cells of all the confusion matrices: to be drawn, and with own correlations
_SMALL_PANEL = 20
_TO_A_STEP = 12  # items, for each pair of a class called and a runner-up
_LEARNT = 0.3


def draw_truths(study: "Study", scores: "Scores | None") -> Truths:
    """The truths of the items that gold or a second opinion checks. A score counts as an opinion."""
    scored = np.zeros(len(study.belief), bool)
    scored[[] if scores is None else scores.rows] = True
    rows, units, identified = study.checked(scored)
    exact = bool(len(rows) and study.has_gold[rows].all())
    truths = Truths(rows, units, study.belief.shape[1], [], identified, exact, study.seed)
    return _Drawing(study, truths, scores).filled()


class _Drawing:
    """Fills in the scenarios of `truths`. In here a class is known by its place in the study's `class_order`."""

    def __init__(self, study: "Study", truths: Truths, scores: "Scores | None") -> None:
        self.study, self.truths, self.order = study, truths, study.class_order
        self.code, k = np.argsort(self.order), truths.n_classes
        item = truths.positions(study.blind.target)
        self.item, self.rater = item[item >= 0], study.rank[study.blind.rater[item >= 0]]
        self.label = self.code[study.blind.label[item >= 0].astype(np.intp)]
        self.start = (study.belief[truths.rows] * (np.bincount(study.ratings.label, minlength=k) > 0))[:, self.order]
        self.known = np.where(study.has_gold[truths.rows], self.start.argmax(axis=1), -1)
        self.scores = scores and replace(scores, proba=scores.proba[:, self.order], called=self.code[scores.called])
        self.draws = int(np.clip(1.2e7 // max(len(truths.rows), 1), 60, 400))

    def filled(self) -> Truths:
        truths, scores, k = self.truths, self.scores, self.truths.n_classes
        if (self.known >= 0).all() or k < 2:
            return replace(truths, scenarios=[self._fixed(np.zeros(len(truths.rows), np.intp))])
        extremes = [] if truths.identified else [self._always_right(self.rater), self._always_right(-self.rater)]
        if (scores and not truths.identified) or len(self.study.rank) * k * k > _MOST_CHANCES:
            return replace(truths, scenarios=[self._from_opinion(), *extremes], identified=False)
        order = self.order.astype(np.int16)
        found = [replace(scenario, draws=order[scenario.draws]) for scenario in self._sampled()]
        if scores:
            found = _with_plain(found, self._from_opinion(), scores.taught is not None)
        return replace(truths, scenarios=found + extremes)

    def _fixed(self, truth: Ints) -> Scenario:
        column = self.order[np.where(self.known < 0, truth, self.known)].astype(np.int16)
        return Scenario(np.broadcast_to(column[:, None], (len(column), self.draws)))

    def _always_right(self, standing: Ints) -> Scenario:
        """Each item's rater of the highest standing might be the one who never errs."""
        order, truth = np.lexsort((self.label, standing)), np.zeros(len(self.known), np.intp)
        truth[self.item[order]] = self.label[order]
        return self._fixed(truth)

    def _from_opinion(self) -> Scenario:
        """Draws from what the raters alone believe: their vote, if nothing shows how good they are."""
        truths, scores, opinion = self.truths, self.scores, self.start.copy()
        if scores and not truths.identified:
            given = self.study.ratings[truths.positions(self.study.ratings.target) >= 0]
            said = self.code[given.label.astype(np.intp)]
            opinion = as_given(truths.positions(given.target), said, given.gold, *opinion.shape)
        elif scores and scores.taught is not None:
            place = truths.positions(scores.rows)
            opinion[place[place >= 0]] = scores.taught[place >= 0][:, self.order]
        lots = np.random.default_rng(truths.seed).random((len(opinion), self.draws), np.float32)
        drawn = np.zeros(lots.shape, np.int16)
        for edge in opinion.cumsum(axis=1).T[:-1]:
            drawn += lots >= edge[:, None]
        return Scenario(self.order.astype(np.int16)[drawn])

    def _sampled(self) -> list[Scenario]:
        """Run the chains: many and long for a small study, and one short one for a million ratings."""
        study, truths, r, k = self.study, self.truths, len(self.study.rank), self.truths.n_classes
        stated = np.zeros((r, k, k))
        for rater, counts in study.stated.items():
            stated[study.rank[rater]] = counts[np.ix_(self.order, self.order)]
        heard = np.bincount(self.rater, minlength=r) > 0  # a rater with nothing to check must not shift the draws
        ordered = k == 2 or study.ratings.scale.kind == "ordinal"
        voices = [Voices(self.item, heard.cumsum()[self.rater] - 1, self.label, np.arange(k), ordered, stated[heard])]
        if self.scores:
            voices.append(_as_voice(self.scores, truths.positions(self.scores.rows), self.start, ordered))
        work = (len(self.item) + 4 * len(truths.rows) + 30 * r * k) * k
        chains, sweeps = int(np.clip(1e5 // work, 2 if work < 2e6 else 1, 8)), int(np.clip(6e7 // work, 50, 150))
        sampler = Sampler(voices, self.start, self.known, truths.units)
        run = partial(sampler.run, chains=chains, sweeps=sweeps, draws=self.draws, seed=truths.seed)
        own = r + len(voices) > 4 and r * k * k <= _MOST_OWN and len(self.item) >= 20 * r
        may_lead = r <= _SMALL_PANEL and (k == 2 or not ordered)
        return scenarios(run, len(voices), own, may_lead, study.independent)


def _with_plain(found: list[Scenario], plain: Scenario, taught: bool) -> list[Scenario]:
    """Allow for a score that repeats the raters' mistakes. It then tells nothing more, and the `plain` truths hold.

    A model that raters taught always may. Where they are seen to share mistakes, its figures lie halfway.
    """
    best, shared = found[0], found[0].correlation != 0
    if not taught:
        return [*found, replace(plain, plausibility=_LEARNT)] if shared else found
    if not shared:
        return [*found, plain]
    half = min(best.draws.shape[1], plain.draws.shape[1])
    return [replace(best, draws=np.hstack([best.draws[:, :half], plain.draws[:, :half]])), *found, plain]


def _as_voice(scores: "Scores", item: Ints, belief: Floats, ordered: bool) -> Voices:
    """A score as a rater whose answer is the class called, the runner-up, and how surely. It may have any shape."""
    k, kept = belief.shape[1], item >= 0
    proba, called, item = scores.proba[kept], scores.called[kept], item[kept]
    sureness, choice = proba[np.arange(len(item)), called], called * k
    if ordered:
        sureness = proba @ np.arange(k) if scores.single is None else scores.single[kept]
    elif len(item) >= _TO_A_STEP * k * (k - 1):
        rivals = np.where(called[:, None] == np.arange(k), -np.inf, proba)
        sureness, choice = sureness - rivals.max(axis=1), choice + rivals.argmax(axis=1)
    # Steps hold equal parts of the classes taken alike, so that a rare class is told apart as finely as a common one.
    mass = belief[item] @ (1 / np.maximum(belief[item].sum(axis=0), 1)) + 1e-12
    steps = int(np.clip(np.sqrt(effective_size(mass) * k / 2), 4, 12 * k)) if len(item) else 1
    step = np.zeros(len(item), np.intp)
    for here in members(np.unique(choice, return_inverse=True)[1]) if len(item) else ():
        rank = np.unique(sureness[here], return_inverse=True)[1]
        held = np.bincount(rank, mass[here])
        own = max(1, round(steps * held.sum() / mass.sum() + TIE))
        step[here] = ((held.cumsum() - held / 2) / held.sum() * own + TIE).clip(max=own - 1)[rank]
    used, answer = np.unique(choice * (steps + 1) + step, return_inverse=True)
    ordered, stated = ordered and len(used) > 1, np.zeros((1, k, len(used)))
    return Voices(item, np.zeros(len(item), np.intp), answer, used // (steps + 1) // k, ordered, stated)
