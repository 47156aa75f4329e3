"""A model of instances that learns from their bags' labels too."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from fewlabels.bags.default.auto import CauseFinder
from fewlabels.bags.default.instance_map import class_areas
from fewlabels.core.arrays import Floats, Ints, chunks, members
from fewlabels.core.estimator import Estimator, clone
from fewlabels.core.items import Items
from fewlabels.core.link import Across
from fewlabels.core.threads import serial_blas
from fewlabels.learners.logistic import softmax

_SCORED = 3000
_FROM_A_BAG, _WORTH_OF_A_BAG, _MOST_BAGS = 25, 15.0, 10  # the worth is in labels of instances
_HALVING_LABELS = 20
_FEWEST_BAGS = 3
_MOST_FINDERS = 24
_FLOOR = 1e-4


class Guided(Estimator):
    """Wraps a learner of instances. It reads the bags' labels from `items.across`, and with none it is that learner.

    Three opinions are added as log odds: the learner's from the labelled instances; the same learner's once it has
    also seen instances of plain bags, which are never signs; and the scores that the bags' labels alone give, which
    fade as instances are labelled.
    """

    def __init__(self, learner: Any = None, random_state: int | None = None) -> None:
        self.learner, self.random_state = learner, random_state

    @property
    def relevance_(self) -> Floats:
        """How much each feature matters, if the learner says."""
        return self.alone_.relevance_

    @serial_blas
    def learn(self, items: Items, rows: Ints, targets: Floats) -> Self:
        """Fit to soft targets of shape (len(rows), classes)."""
        across, items = items.across, replace(items, across=None)
        self.alone_ = clone(self.learner).learn(items, rows, targets)
        self.taught_: Any = None
        self.finder_: CauseFinder | None = None
        self.say_ = float(np.count_nonzero(targets.sum(axis=0)) > 1)
        if across is None or not len(across.bags):
            return self
        bags = np.full((across.owner.max(initial=0) + 2, across.targets.shape[1]), np.nan)
        bags[across.bags[across.bags < len(bags) - 1]] = across.targets[across.bags < len(bags) - 1]
        order = items.shuffled(f"guided {self.random_state}")
        order = order[~np.isin(order, rows)]
        self._find_causes(items, rows, targets, across, bags[across.owner[order[:_SCORED]]], order)
        if across.link.binds:
            self._teach(items, rows, targets, across, np.nan_to_num(bags[:, across.link.plain]), order)
        return self

    def _find_causes(
        self, items: Items, rows: Ints, targets: Floats, across: Across, of_sample: Floats, order: Ints
    ) -> None:
        """Learn scores from the bags alone, and settle their say by how well they tell held-out bags and the labels."""
        link, counts = across.link, across.targets.sum(axis=0)
        spread = link.speaks * link.signs[:, None] if link.binds else link.speaks / (1 + (len(counts) == 2))
        if np.count_nonzero(counts >= _FEWEST_BAGS) < 2 or not spread.any() or len(order) < 2:
            return
        finder = _finder(items, across, self.random_state)
        if len(finder.seen_) < 2:
            return
        scores = _scores(finder, items, order[: len(of_sample)])
        unit, marked = np.maximum(scores.std(axis=0), 1e-6), _scores(finder, items, rows)
        # With no labels, an instance is as likely a sign as not where it passes nearly all those of other bags.
        rest = [column[~(own > 0.5)] for column, own in zip(scores.T, of_sample.T, strict=True)]
        edge = np.array([np.quantile(column, 0.95) if len(column) else 0.0 for column in rest])
        origin = (self.say_ * marked.sum(axis=0) + 5 * edge) / (self.say_ * len(marked) + 5)
        weights = spread.T / unit[:, None]
        borne_out = (len(rows) * _auc(marked @ weights, targets) + 10 * 0.7) / (len(rows) + 10)
        trust = np.interp(_auc(*finder.held_out), (0.6, 0.9), (0, 1)) * np.interp(borne_out, (0.35, 0.55), (0, 1))
        trust *= counts.sum() / (counts.sum() + 10)
        trust *= _HALVING_LABELS / (_HALVING_LABELS + len(rows)) * 1.2 if self.say_ else 2
        if trust > 0:
            self.finder_, self.origin_, self.weights_ = finder, origin, trust * weights

    def _teach(self, items: Items, rows: Ints, targets: Floats, across: Across, plain: Floats, order: Ints) -> None:
        """Fit the learner again with a sample of plain bags' instances, and as many others at their present odds.

        Without those others, whatever sets the plain bags apart would pass for the absence of a sign.
        """
        inside = plain[across.owner[order]] > 0.5
        if not inside.any():
            return
        n_bags = min(int((plain > 0.5).sum()), _MOST_BAGS)
        size, worth = _FROM_A_BAG * max(n_bags, 3), _WORTH_OF_A_BAG * n_bags
        unsure = order[~inside][: size if self.say_ or self.finder_ else 0]
        sample = np.r_[order[inside][:size], unsure]
        guess = self.proba(items, sample) + _FLOOR
        cleared = guess * ~across.link.signs
        share = plain[across.owner[sample], None]
        guess = share * cleared / cleared.sum(axis=1, keepdims=True) + (1 - share) * guess / guess.sum(axis=1)[:, None]
        sizes = np.array([len(sample) - len(unsure), len(unsure)])
        guess *= np.repeat(np.minimum(worth / np.maximum(sizes, 1), 1), sizes)[:, None]
        # Guesses cannot be tested on new groups, so the learner is spared its check on those.
        loose = replace(items, group=None, bag=None)
        self.taught_ = clone(self.learner).learn(loose, np.r_[rows, sample], np.r_[targets, guess])

    @serial_blas
    def proba(self, items: Items, rows: Ints | None = None) -> Floats:
        """Class probabilities."""
        alone = self.alone_.proba(items, rows)
        if self.taught_ is None and self.finder_ is None:
            return alone
        logs = self.say_ * np.log(alone + _FLOOR)
        if self.taught_ is not None:
            logs = (logs + np.log(self.taught_.proba(items, rows) + _FLOOR)) / (self.say_ + 1)
        if self.finder_ is not None:
            scores = _scores(self.finder_, items, np.arange(len(items)) if rows is None else rows)
            logs += (scores - self.origin_) @ self.weights_
        return softmax(logs)


def _finder(items: Items, across: Across, seed: int | None) -> CauseFinder:
    """The fit to these labels of bags. It is kept, since rounds and folds that differ only in instances share it."""
    kept: dict[Any, CauseFinder] = items.derived("cause finders", dict)
    key = hash((seed, *(each.tobytes() for each in (items.units, across.owner, across.bags, across.targets.round(2)))))
    if key not in kept:
        if len(kept) >= _MOST_FINDERS:
            del kept[next(iter(kept))]
        bags = items.derived(("as bags", hash(across.owner.tobytes())), lambda: _as_bags(items, across.owner))
        bags = replace(bags, group=items.units[bags.ids])
        present = across.bags < len(bags)
        kept[key] = CauseFinder(seed).learn(bags, across.bags[present], across.targets[present].round(2))
    return kept[key]


def _as_bags(items: Items, owner: Ints) -> Items:
    """A row for each bag, whose id is the row of one of its instances."""
    parts = members(owner)
    first = np.array([part[0] if len(part) else 0 for part in parts])
    return Items(first, np.empty((len(parts), 0)), instances=_Rows(items.features, parts))  # type: ignore[arg-type]


class _Rows:
    def __init__(self, features: Floats, parts: list[Ints]) -> None:
        self._features, self._parts = features, parts

    def __getitem__(self, bag: int) -> Floats:
        return self._features[self._parts[bag]]


def _scores(finder: CauseFinder, items: Items, rows: Ints) -> Floats:
    blocks = [rows[part] for part in chunks(len(rows), max(256, items.features.shape[1]))] or [rows]
    bags = Items(np.arange(len(blocks)), np.empty((len(blocks), 0)), instances=_Rows(items.features, blocks))  # type: ignore[arg-type]
    return np.vstack([finder.instance_scores(bags, block) for block in range(len(blocks))])


def _auc(scores: Floats, targets: Floats) -> float:
    """The mean over the classes that have scores of their own. A half if there is none."""
    totals = targets.sum(axis=0)
    own = (scores != scores[:1]).any(axis=0) & (np.minimum(totals, totals.sum() - totals) > 1e-9)
    return float(class_areas(scores, targets)[own].mean()) if own.any() else 0.5
