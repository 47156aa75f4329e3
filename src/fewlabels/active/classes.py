"""The classes of bags and of instances, which need not be the same, and the link that their names and labels show."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewlabels.active.settings import Settings
from fewlabels.core.answers import Answers
from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.cause import absence, named_cause
from fewlabels.core.decision import Goal
from fewlabels.core.link import Link
from fewlabels.core.ratings import Ratings
from fewlabels.core.scale import Scale, code_labels

_STRAY = 0.15
"""A class is a sign if plain bags have this many times the others' share of it, or less."""
_EXPECTED = 4.0
"""How many of a class the plain bags' labels would have had at the others' share, for its absence to tell."""


def level_classes(of_instances: Answers, of_bags: Answers, settings: Settings) -> list[tuple[Any, ...]]:
    """The classes to declare for the instances and for the bags, or none where the labels are to decide.

    A level borrows the other's classes where its own are among them: one slide called "tumour" is no sign that all
    slides are. A class that only instances have, such as stroma, is not one of the bags'.
    """
    declared, kind = settings.classes, settings.kind
    scales = [code_labels(each.label, each.where, None, kind).scale for each in (of_instances, of_bags)]
    if not declared and any(scale.kind == "continuous" for scale in scales):
        return [(), ()]
    both = Answers.joined([of_instances, of_bags])
    coded = code_labels(both.label, both.where, declared, kind)
    of_bag = (np.arange(len(both)) >= len(of_instances))[coded.answered]
    inner, outer = set(coded.values[~of_bag].tolist()), set(coded.values[of_bag].tolist())
    shared = inner <= outer or len(inner | outer) == 2
    dropped = (
        set() if shared or outer <= inner else outer - inner,
        set() if shared or (outer <= inner and (declared or len(outer) < 2)) else inner - outer,
    )
    kept = [tuple(name for code, name in enumerate(coded.scale.classes) if code not in drop) for drop in dropped]
    return [classes if len(classes) > 1 else () for classes in kept]


def level_goal(goal: Goal, own: Scale, other: Scale) -> Goal:
    """The goal, less a positive class that suits only the other level."""
    suits = [len(scale.classes) == 2 and goal.positive in scale for scale in (own, other)]
    return replace(goal, positive=None, threshold=None) if goal.positive is not None and suits[1] > suits[0] else goal


def aimed(learner: Any, scale: Scale, goal: Goal) -> Any:
    """A method that seeks a cause, told which class has it. In the loop it knows the classes by their positions."""
    if hasattr(learner, "instance_scores") and hasattr(learner, "positive"):
        own = learner.positive is not None
        learner.positive = named_cause(scale, Goal(positive=learner.positive) if own else goal)
    return learner


def plain_class(scale: Scale, goal: Goal) -> int | None:
    """The class that stands for nothing found: the one opposite the positive, or called "normal" or the like."""
    if len(scale.classes) == 2 and goal.positive is not None and goal.positive in scale:
        return 1 - scale.code(goal.positive)
    return absence(scale.classes)


def find_link(instances: Ratings, owner: Ints, bags: Ratings, goal: Goal) -> Link:
    """The link that the classes' names give or, where those are silent, the labels of instances in labelled bags."""
    inner, outer = instances.scale, bags.scale
    speaks = np.zeros((len(inner.classes), len(outer.classes)))
    if not speaks.size:
        return Link(-1, np.zeros(len(speaks), bool), speaks)
    for code, name in enumerate(inner.classes):
        if name in outer:
            speaks[code, outer.code(name)] = 1
    votes = np.zeros((len(bags.ids), len(outer.classes)))
    np.add.at(votes, (bags.target, bags.label.astype(np.intp)), 1)
    votes /= np.maximum(votes.sum(axis=1, keepdims=True), 1)
    met = np.zeros_like(speaks)
    np.add.at(met, instances.label.astype(np.intp), votes[owner[instances.target]])
    named = plain_class(outer, goal)
    plain = _background(met, speaks) if named is None else named
    if plain is None or len(outer.classes) < 2:
        return Link(-1, np.zeros(len(speaks), bool), speaks)
    others = np.arange(len(outer.classes)) != plain
    used, names = votes.sum(axis=0) > 0, speaks.copy()
    if len(used) > 2 and (named is not None or used[plain]):
        # A class that no bag has been given, such as stroma, may well lie in plain bags.
        speaks[:, others & ~used], others = 0, others & used
    signs, unnamed = speaks[:, others].sum(axis=1) > 0, speaks.sum(axis=1) == 0
    if len(speaks) == 2 and not signs.any() and (own := plain_class(inner, goal)) is not None:
        signs[1 - own] = unnamed[1 - own]
    elsewhere = met[:, others].sum(axis=1)
    expected = elsewhere / max(elsewhere.sum(), 1) * met[:, plain].sum()
    signs |= unnamed & (expected >= _EXPECTED) & (met[:, plain] <= _STRAY * expected)
    signs &= not signs.all()
    if not signs.any():
        return Link(plain, signs, names)
    shares = (met + 1) * others
    speaks[unnamed & signs] = (shares / shares.sum(axis=1, keepdims=True))[unnamed & signs]
    speaks[unnamed & ~signs, plain] = 1
    return Link(plain, signs, speaks)


def _background(met: Floats, speaks: Floats) -> int | None:
    """The class of bag whose own kind of instance is common in the other bags, while theirs are rare in it."""
    named = speaks.T @ met  # by the class of the instance, and then of the bag
    abroad = named.sum(axis=1) - named.diagonal()
    best = int(abroad.argmax())
    visitors = named[:, best].sum() - named[best, best]
    theirs = named.sum() - named[:, best].sum()
    clear = abroad[best] >= 2 and abroad[best] / theirs > max(0.2, 3 * visitors / max(named[:, best].sum(), 1))
    return best if clear and abroad[best] > abroad.sum() / 2 else None


def lone_link(scale: Scale, goal: Goal, shares: Floats | None) -> Link:
    """The link where only instances have labels. `shares` is given if bags mix classes: the commonest is plain."""
    k, plain = len(scale.classes), plain_class(scale, goal)
    plain = int(shares.argmax()) if plain is None and shares is not None else plain
    if plain is None or k < 2:
        return Link(-1, np.zeros(k, bool), np.eye(k))
    return Link(plain, np.arange(k) != plain, np.eye(k))
