"""The instances inside bags as `Targets`: which tile of a positive slide to have marked."""

import numpy as np

from fewlabels.active.fitted import Fitted
from fewlabels.active.planning.skills import doubt
from fewlabels.active.planning.targets import Targets
from fewlabels.active.questions import next_questions
from fewlabels.active.strategies import Situation
from fewlabels.core.answers import Level, Selected
from fewlabels.core.arrays import Bools, Values
from fewlabels.sources.tiles import owners

_HEAD_START = 10
_IN_THE_DARK = 0.02


def instance_targets(fitted: Fitted, n: int, among: Values | None, pending: Values) -> Targets:
    """Up to `n` new instances of the bags that `fitted` has as rows, then the rated ones and those `pending`.

    The worth of a label falls as one over the number at its level. So, doubt being equal, a plan spends alike on
    both levels, and the cheaper gets more questions. Only the instances `among` some ids may be new.
    """
    tiles = fitted.at(Level.ITEM) if among is None else fitted.with_instances(among)
    items, ratings, seed = tiles.items, tiles.ratings, fitted.settings.seed
    begun = np.zeros(len(items) + 1, bool)
    begun[ratings.target] = begun[items.index.find(pending)] = True
    free = np.ones(len(begun), bool) if among is None else np.isin(np.arange(len(begun)), items.index.find(among))
    free[ratings.unanswered.target[ratings.unanswered.skipped]] = False
    begun, free = begun[:-1], (free & ~begun)[:-1]
    promising, possible = _where_to_look(fitted, tiles)
    guided, audited = bool((free & promising).any()), bool(tiles.history.weight.any())
    if not audited:  # an audit of instances that has begun goes on, and needs them all
        free &= promising if guided else possible

    learnt = len(ratings) > 0 and ratings.scale.kind != "continuous" and np.ptp(ratings.label) > 0
    none = np.empty(0, np.intp)
    rated, belief = (tiles.evidence.rows, tiles.evidence.belief) if len(ratings) else (none, np.empty((0, 0)))
    learner = tiles.learner if learnt else None
    situation = Situation(items, rated, belief, none, n, learner, seed, tiles.class_weights, ratings.scale)
    settings = fitted.settings
    asked = next_questions(settings.strategy, situation, ~free, lambda: tiles.history, settings.audit * audited)
    new, rows = asked.rows, np.r_[asked.rows, np.flatnonzero(begun)]
    audit = np.pad(np.where(asked.selected == Selected.AUDIT, asked.weights, 0), (0, len(rows) - len(new)))
    n_bags = len(np.unique(fitted.ratings.target))
    fading = np.minimum((n_bags + _HEAD_START) / (np.count_nonzero(begun) + np.arange(n + 1) + _HEAD_START), 1)
    worth = np.full(len(rows), 1.0 if guided or learnt else _IN_THE_DARK)
    if learner is None:
        return Targets(Level.ITEM, ratings, rows, None, worth, len(new), audit, fading)
    prior, evidence = np.tile(belief.mean(axis=0), (len(items), 1)), tiles.evidence
    prior[new] = learner.proba(items, new)
    if tiles.unseen is not None:  # as in the pool, an audit label is judged by its ratings alone
        judged = tiles.history.weight[evidence.rows] == 0
        prior[evidence.rows[judged]] = tiles.unseen[judged]
    unsure = 2 * doubt(prior[rows]) + 0.01
    unsure[: len(new)] = unsure[: len(new)].mean() if len(new) else 0
    return Targets(Level.ITEM, ratings, rows, prior[rows], worth * unsure, len(new), audit, fading)


def _where_to_look(fitted: Fitted, tiles: Fitted) -> tuple[Bools, Bools]:
    """The instances of bags that are known to hold a sign, and of all that may. A plain bag's are known already."""
    mix = fitted.mix
    assert mix is not None
    bags, plain = mix.pool.items, mix.plain_bags
    possible, begun = ~(plain > 0.5), np.zeros(len(bags), bool)
    begun[mix.of_bags.target] = True
    promising = (plain < 0.5) | (begun & possible) if mix.bags_lead or mix.link.binds else possible
    owner = owners(bags, tiles.items)
    return np.append(promising, False)[owner], np.append(possible, False)[owner]
