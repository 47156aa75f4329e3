"""What the methods share that look for a concept: instances that make a bag positive."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit

from fewlabels.bags.base import BagLearner
from fewlabels.bags.training import Training
from fewlabels.core.arrays import Floats, Ints, as_values
from fewlabels.core.bags import Bags
from fewlabels.core.cause import plain_cause
from fewlabels.core.errors import InputError, listing
from fewlabels.core.estimator import clone
from fewlabels.core.threads import mapped
from fewlabels.learners.logistic import fit_logistic

_FOLDS, _FEW_INSTANCES = 3, 1000


class ConceptLearner(BagLearner):
    """A subclass writes `_find` and `_evidence`, and has the setting `positive`.

    Such a method treats its two classes differently, so it must know which one holds the concept. That is
    `positive`; else the one opposite "normal", 0 or the like; else the one that inner validation prefers.
    """

    positive: Any

    _two_classes = True
    _calibrates: ClassVar[bool] = False
    """Whether `_pooled` is on no scale of its own, so that inner validation has to turn it into log-odds."""
    _labels: Any = None

    def _find(self, bags: Bags, targets: Floats) -> None:
        """Fit, with the concept in the second of the two classes."""
        raise NotImplementedError

    def _evidence(self, instances: Floats) -> Floats:
        """A score for each instance, higher for the concept."""
        raise NotImplementedError

    def _pooled(self, bags: Bags) -> Floats:
        """The log-odds that each bag holds the concept."""
        return bags.max(self._evidence(bags.instances))

    def fit(self, bags: Any, y: Any, instance_labels: Any = None, groups: Any = None) -> Self:
        """Fit to a label for each bag. See `BagLearner.fit`."""
        self._labels = as_values(y)
        try:
            return super().fit(bags, self._labels, instance_labels, groups)
        finally:
            del self._labels

    def _with_marks(self, training: Training) -> Training:
        """An instance known to be of another class also leaves its bag, as it cannot explain that bag's label."""
        bags, kept = training.bags, np.ones(len(training.bags.instances), bool)
        for instance, target, i in zip(training.marked, training.marked_targets, training.marked_bags, strict=True):
            if target.argmax() != training.targets[i].argmax():
                kept[bags.offsets[i] : bags.offsets[i + 1]] &= (bags[i] != instance).any(axis=1)
        if not kept.all():
            kept |= (bags.sum(kept.astype(float)) == 0)[bags.owner]
            offsets = np.append(0, np.cumsum(kept))[bags.offsets]
            bags = Bags(bags.instances[kept], offsets, None if bags.counts is None else bags.counts[kept])
        return replace(training, bags=bags).marks_as_bags()

    def _learn(self, training: Training) -> None:
        # A tie goes to the class of the last bag, whose instances lie furthest out.
        sides = sorted(self._sides(), key=lambda side: -training.targets[-1, side])
        targets = {side: training.targets[:, [1 - side, side]] for side in sides}
        links, errors = dict.fromkeys(sides, (1.0, 0.0)), {}
        for side in sides if self._calibrates or len(sides) == 2 else ():
            scores = self._held_out(training, targets[side])
            links[side] = slope, offset = _link(scores, targets[side])
            errors[side] = np.vdot(targets[side], expit(np.outer(slope * scores + offset, [1, -1])) ** 2)
        self.side_ = sides[0] if len(sides) == 1 else min(sides, key=errors.__getitem__)
        self.link_ = list(links[self.side_]) if self._calibrates else [1.0, 0.0]
        self._find(training.bags, targets[self.side_])

    def _sides(self) -> list[int]:
        """The columns of the targets that may hold the concept."""
        if not hasattr(self, "seen_"):  # one of several classes, against the rest
            return [1]
        names = np.arange(len(self.prior_)) if self._labels is None else np.unique(self._labels)
        names = names[self.seen_].tolist()
        if self.positive is None:
            plain = None if self._labels is None else plain_cause(names)
            return [0, 1] if plain is None else [plain]
        if self.positive not in names:
            raise InputError(f"`positive` is {self.positive!r}. Choose from the classes {listing(names)}.")
        return [names.index(self.positive)]

    def _held_out(self, training: Training, targets: Floats) -> Floats:
        """Each bag's pooled score from a fit without its group, or from a fit to all where that lacks a class."""
        bags, rows = training.bags, np.arange(len(targets))

        def tested(fold: tuple[Ints, Ints]) -> Floats:
            train, part = fold[0] if targets[fold[0]].any(axis=0).all() else rows, clone(self)
            part._find(bags[train], targets[train])
            return part._pooled(bags[fold[1]])

        scores, folds = np.empty(len(bags)), list(training.folds(_FOLDS))
        # A learner of the user's may not bear threads.
        threaded = len(bags.instances) > _FEW_INSTANCES and self.get_params().get("learner") is None
        for (_, test), found in zip(folds, mapped(tested, folds, threaded), strict=True):
            scores[test] = found
        return scores

    def _proba(self, bags: Bags) -> Floats:
        odds = self.link_[0] * self._pooled(bags).astype(float) + self.link_[1]
        return expit(np.outer(odds, [-1, 1] if self.side_ else [1, -1]))

    def _instance_scores(self, bags: Bags) -> Floats:
        return self._evidence(bags.instances) * (1 if self.side_ else -1)

    def _in_given_features(self, values: Callable[[Self], Floats], constant: float) -> Floats:
        """A value for each of the caller's features, and `constant` for those that never varied.

        With more than two classes there is a row for each.
        """
        self._check_fitted("prior_")
        table = np.full((len(self.parts_) or 1, self.n_features_in_), constant, float)
        table[:, self.scaling_["kept"]] = [values(part) for part in self.parts_ or [self]]
        return table if self.parts_ else table[0]


def _link(scores: Floats, targets: Floats) -> tuple[float, float]:
    """The slope and offset that turn scores into log-odds. The slope stays above 0, so the order is kept."""
    spread = float(scores.std()) or 1.0
    coef, intercept = fit_logistic((scores / spread)[:, None], targets, penalty=1.0)
    slope, offset = float(coef[0, 1] - coef[0, 0]), float(intercept[1] - intercept[0])
    least = max(slope, 0.01)
    return least / spread, offset + (slope - least) * float(scores.mean()) / spread
