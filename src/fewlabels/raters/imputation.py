"""Draws of every item's true class, for a given correlation between the raters' errors.

This is Gibbs sampling of Dawid and Skene's model, with two changes. Confusion matrices are redrawn by giving each
group an exponential weight (Rubin's Bayesian bootstrap), which for lone items is the usual Dirichlet draw. And each
item has a hidden normal "look" that sways all its raters alike (Qu, Tan and Kutner 1996).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.compiled import kernel
from fewlabels.raters.vote import TIE

_OWN = {0.0: 0.4, 0.2: 0.2, 0.45: 0.15, 0.7: 0.15, 0.92: 0.1}
"""What a rater's own correlation may be, each with its chance beforehand."""
_FLOOR = 1e-7
_LIKE_THE_PANEL, _ANY_ANSWER = 2.0, 0.7  # imagined ratings of each class by each rater
_EACH_STEP, _FURTHER = 0.45, 0.25
_ATTENTIVE = 0.4  # the informedness from which a rater is fully swayed by an item's look


@dataclass(frozen=True, eq=False)
class Voices:
    """Answers about items, from raters or from the score under test.

    Attributes
    ----------
    item, voice, answer : arrays of int
        One entry for each answer.
    means : array of int
        The class that each possible answer stands for.
    ordered : bool
        Whether a look pushes answers up or down the scale. Otherwise it makes the item harder or easier.
    stated : array of shape (voices, classes, answers)
        The user's pseudo-counts.
    """

    item: Ints
    voice: Ints
    answer: Ints
    means: Ints
    ordered: bool
    stated: Floats

    def chances(self, by_look: Floats, correlation: Any, looks: Floats, rng: np.random.Generator) -> Floats:
        """Draw the chance of each answer, by chain, voice and answer, class and look, given such weighted counts.

        With no `correlation`, each voice's own is drawn too.
        """
        voices, k, answers = self.stated.shape
        by_look = by_look.reshape(-1, voices, answers, k, len(looks)).swapaxes(2, 3)
        counts = by_look @ np.ones(len(looks))
        right = self.means == np.arange(k)[:, None]
        prior = self._prior(counts, right)
        drawn = counts + rng.standard_gamma(np.where(self.stated.any(axis=2, keepdims=True), self.stated, prior))
        drawn += _FLOOR
        drawn /= drawn.sum(axis=-1, keepdims=True)
        swayed: Floats = drawn[..., None]
        if correlation is None:
            each = self._swayed(drawn, right, np.reshape(list(_OWN), (-1, 1, 1, 1, 1)), looks)
            fits = np.einsum("cvkal,ocvkal->cvo", by_look, np.log(np.maximum(each, _FLOOR)))
            own = (fits + np.log(list(_OWN.values())) + rng.gumbel(size=fits.shape)).argmax(axis=2)
            swayed = each[own, np.arange(len(own))[:, None], np.arange(voices)]
        elif np.any(correlation):
            swayed = self._swayed(drawn, right, correlation, looks)
        table = np.broadcast_to(swayed, (*drawn.shape, len(looks))).swapaxes(2, 3)
        return np.maximum(table, _FLOOR).reshape(len(drawn), voices * answers, -1)

    def _prior(self, counts: Floats, right: Bools) -> Floats:
        """Imagined answers, shared out as the real ones are, so that they pull the figures neither up nor down."""
        voices, k, answers = self.stated.shape
        pooled, rights = counts.sum(axis=1, keepdims=True), np.maximum(right.sum(axis=1, keepdims=True), 1)
        if answers > k:  # a score's many steps, among which a thinner prior would favour a perfect split
            hit = ((pooled * right).sum(axis=-1, keepdims=True) + 1) / (pooled.sum(axis=-1, keepdims=True) + 2)
            # On a scale most misses are near ones. Imagining them far off would draw the truth to the score.
            near = ~right * (_FURTHER if self.ordered else 1.0) ** np.abs(self.means - np.arange(k)[:, None])
            near /= np.maximum(near.sum(axis=1, keepdims=True), 1e-300)
            return _EACH_STEP * answers * np.where(right, hit / rights, (1 - hit) * near) + 0.1
        typical = pooled * (voices > 1) + 3 * right + 1 / answers
        return _LIKE_THE_PANEL * typical / typical.sum(axis=-1, keepdims=True) + _ANY_ANSWER / answers

    def _swayed(self, chance: Floats, right: Bools, correlation: Floats | float, looks: Floats) -> Floats:
        """A Gaussian copula, which leaves the average over the looks as it was."""
        accuracy = (chance * right).sum(axis=-1, keepdims=True)
        if self.ordered:
            below = chance.cumsum(axis=-1)[..., :-1]
            informed = (below[:, :, :1] - below[:, :, -1:]).mean(axis=-1, keepdims=True)
        else:
            below, informed = accuracy, (accuracy.sum(axis=2, keepdims=True) - 1) / (len(right) - 1)
        # One who guesses is not swayed, and one who answers the opposite is swayed the other way.
        load = (correlation**0.5 * np.clip(informed / _ATTENTIVE, -1, 1))[..., None]
        below = ndtr((ndtri(np.clip(below, _FLOOR, 1 - _FLOOR))[..., None] + load * looks) / np.sqrt(1 - load**2))
        if self.ordered:
            return np.diff(below, axis=-2, prepend=0, append=1)
        within = chance / np.maximum(np.where(right, accuracy, 1 - accuracy), _FLOOR)
        return within[..., None] * np.where(right[..., None], below, 1 - below)


class Sampler:
    """Chains over the items 0 to `len(start)` − 1. `known` is an item's gold class, or −1."""

    def __init__(self, voices: Sequence[Voices], start: Floats, known: Ints, units: Ints) -> None:
        self._voices, self._start, self._known, self._units = voices, start, known, units
        self._edges = np.cumsum([0, *(len(v.stated) * len(v.means) for v in voices)])
        item = np.concatenate([v.item for v in voices])
        cells = [edge + v.voice * len(v.means) + v.answer for edge, v in zip(self._edges, voices, strict=False)]
        self._cell = np.concatenate(cells)[np.argsort(item, kind="stable")]
        self._first = np.r_[0, np.bincount(item, minlength=len(start)).cumsum()]

    def run(
        self, correlations: Sequence[float | None], chains: int, sweeps: int, draws: int, seed: int, doubt: bool = False
    ) -> tuple[Ints, Floats]:
        """About `draws` truths, a column each, and the log-likelihood at each later sweep of each chain.

        There is a correlation for each of the voices. Raters who err together pass for the best ones, and no chain
        that starts by believing them finds its way out. With `doubt`, the chains start by believing the others.
        """
        rng, (n, k) = np.random.default_rng(seed), self._start.shape
        looks, shares = _looks(correlations)
        # The chains start from different shares of the classes, which is where the ratings say least.
        start, first_guess = self._doubted() if doubt else (self._start, 0.45)
        odds = np.log(start + 1e-30) + rng.normal(size=(chains, 1, k)) * (chains > 1)
        truth = np.where(self._known < 0, (odds + rng.gumbel(size=odds.shape)).argmax(axis=2), self._known)
        state, kept, fits = (truth * len(looks)).astype(np.int16), [], []
        warm, possible = sweeps * 2 // 5, self._start.any(axis=0)
        every = max(1, (sweeps - warm) * chains // draws)
        for sweep in range(sweeps):
            weights = rng.standard_exponential((chains, self._units.max() + 1))
            counts, held = np.zeros((chains, self._edges[-1], k * len(looks))), np.zeros((chains, k * len(looks)))
            _count(self._first, self._cell, state, weights, self._units, counts, held)
            members = held.reshape(chains, k, -1).sum(axis=2) + rng.standard_gamma(1.0, (chains, k)) * possible
            # Raters' own correlations are drawn only once the looks have had time to settle.
            levels = [first_guess, 0.0] if None in correlations and sweep < warm // 3 else correlations
            parts = zip(self._voices, np.split(counts, self._edges[1:-1], axis=1), levels, strict=False)
            table = np.concatenate([v.chances(part, level, looks, rng) for v, part, level in parts], axis=1)
            prior = ((members / members.sum(axis=1, keepdims=True))[..., None] * shares).reshape(chains, -1)
            fit = np.zeros(chains)
            _draw(self._first, self._cell, table, prior, len(looks), self._known, rng.random((chains, n)), state, fit)
            if sweep >= warm:
                fits.append(fit)
                if (sweep - warm) % every == 0:
                    kept.append(state // len(looks))
        return np.ascontiguousarray(np.concatenate(kept).T), np.array(fits)

    def _doubted(self) -> tuple[Floats, Floats]:
        """The vote of the half of the raters who agree least with the start, and a first correlation for each rater."""
        raters, votes = self._voices[0], 0.1 * self._start
        times = np.maximum(np.bincount(raters.voice, minlength=len(raters.stated)), 1)
        agreeing = np.bincount(raters.voice, self._start[raters.item, raters.answer], len(times)) / times
        suspect = agreeing > np.median(agreeing) + TIE
        np.add.at(votes, (raters.item, raters.answer), ~suspect[raters.voice])
        return votes**2, 0.8 * suspect[:, None, None]


def _looks(correlations: Sequence[float | None]) -> tuple[Floats, Floats]:
    """A few values that stand for a normal look, with their shares. A rater who is swayed much needs finer steps."""
    if None in correlations:
        looks = np.linspace(-2.6, 2.6, 9)
        shares = np.exp(-(looks**2) / 2)
    else:
        looks, shares = np.polynomial.hermite_e.hermegauss(5 if any(correlations) else 1)
    return looks, shares / shares.sum()


@kernel
def _count(first: Ints, cell: Ints, drawn: Ints, weights: Floats, units: Ints, counts: Floats, members: Floats) -> None:
    for chain in range(len(drawn)):
        for item in range(drawn.shape[1]):
            state, weight = drawn[chain, item], weights[chain, units[item]]
            members[chain, state] += weight
            for at in range(first[item], first[item + 1]):
                counts[chain, cell[at], state] += weight


@kernel
def _draw(
    first: Ints,
    cell: Ints,
    table: Floats,
    prior: Floats,
    looks: int,
    known: Ints,
    lots: Floats,
    drawn: Ints,
    fit: Floats,
) -> None:
    states = prior.shape[1]
    odds = np.empty(states)
    for chain in range(len(drawn)):
        for item in range(drawn.shape[1]):
            for state in range(states):
                odds[state] = prior[chain, state] if known[item] < 0 or known[item] == state // looks else 0.0
            for at in range(first[item], first[item + 1]):
                row = cell[at]
                for state in range(states):
                    odds[state] *= table[chain, row, state]
                if (at - first[item]) % 16 == 15:  # many ratings would underflow
                    top = odds.max()
                    odds /= top
                    fit[chain] += np.log(top)
            total = odds.sum()
            fit[chain] += np.log(total)
            left, state = lots[chain, item] * total - odds[0], 0
            while left >= 0 and state < (states if known[item] < 0 else (known[item] + 1) * looks) - 1:
                state += 1
                left -= odds[state]
            drawn[chain, item] = state
