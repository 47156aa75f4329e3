"""One round's plan: questions at every level, each with its rater."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from fewlabels.active.fitted import Fitted
from fewlabels.active.planning.greedy import best_first
from fewlabels.active.planning.instances import instance_targets
from fewlabels.active.planning.offers import Offers, Pairs
from fewlabels.active.planning.pool import pool_targets
from fewlabels.active.planning.team import Team
from fewlabels.active.strategies import Situation
from fewlabels.core.answers import Answers, Level, Selected
from fewlabels.core.arrays import Bools, Floats, Ints, Values, as_values, narrowed
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.ids import IdIndex
from fewlabels.core.threads import serial_blas
from fewlabels.sources.instances import instances_of

Finder = Callable[[Values], Ints]


@dataclass(frozen=True, eq=False)
class Plan:
    """Questions, the best first. `rows` are those of the pool, and -1 for an instance inside a bag."""

    ids: Values
    rows: Ints
    raters: Values
    levels: Ints
    costs: Floats
    selected: Ints
    weights: Floats

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, which: Ints | Bools) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    def answered(self, labels: Any = None, **how: Any) -> Answers:
        """The questions with these labels, for `ActiveLearner.add`; or with none, as the `pending` of another plan."""
        labels = [None] * len(self) if labels is None else labels
        asked = {"rater": self.raters, "level": self.levels, "selected": self.selected, "weight": self.weights}
        return Answers.of(self.ids, labels, **asked, **how)

    def columns(self) -> dict[str, Values]:
        """The table that `ActiveLearner.plan` gives."""
        return {
            "id": self.ids,
            "rater": self.raters,
            "level": np.where(self.levels == Level.BAG, "bag", "item"),
            "cost": self.costs,
            "selected": np.where(self.selected == Selected.AUDIT, "audit", "chosen"),
        }


@serial_blas
def make_plan(
    fitted: Fitted, situation: Situation, team: Team, budget: float | None, each: Any, pending: Answers
) -> Plan:
    """Up to `situation.n` questions. See `ActiveLearner.assignments`."""
    items, level, n = fitted.items, fitted.level, situation.n
    pairs, waiting = _pairs(team, level, items.index.find), _pending(pending, team, level, items.index.find)
    _check_pairs(team, fitted)
    closed = _closed(fitted, team, team.costs(level, level), pairs)
    history, handed = fitted.history, pending[pending.level == level]
    rows = items.index.find(handed.id)
    ours, weight, drawn = history.ours.copy(), history.weight.copy(), (rows >= 0) & (handed.selected == Selected.AUDIT)
    ours[waiting[0]], weight[rows[drawn]] = True, handed.weight[drawn]
    pool = pool_targets(fitted, situation, closed, waiting[0], replace(history, ours=ours, weight=weight))
    levels = [Offers(pool, team, team.costs(level, level), pairs, waiting, n, situation.seed)]
    if level == Level.BAG and team.prices_level(Level.ITEM):
        among = None if team.pairs is None else team.pairs.id[team.pairs.level != Level.BAG]
        inside = instance_targets(fitted, n, among, pending.id[pending.level == Level.ITEM])
        find = IdIndex(inside.ratings.ids).find
        asked = _pairs(team, Level.ITEM, find), _pending(pending, team, Level.ITEM, find)
        levels.append(Offers(inside, team, team.costs(Level.ITEM, level), *asked, n, situation.seed))
    taken = best_first(levels, n, np.inf if budget is None else budget, _room(each, team))
    return _plan(levels, np.array(list(taken), np.intp).reshape(-1, 3), team)


def most_questions(n: Any, budget: Any, team: Team) -> int:
    """The most that a plan can have, once `n` and the budget are seen to make sense."""
    if budget is not None and (
        isinstance(budget, bool) or not isinstance(budget, Real) or not 0 <= float(budget) < np.inf
    ):
        raise InputError(f"The budget is {budget!r}. Give a number that is 0 or more.")
    if n is not None and (not isinstance(n, int | np.integer) or n < 0):
        raise InputError(f"Cannot plan {n} questions. Give a whole number that is 0 or more.")
    if budget is None:
        return 10 if n is None else int(n)
    affordable = int(budget * (1 + 1e-9) / team.prices.min(initial=np.inf))
    return affordable if n is None else min(int(n), affordable)


def _pairs(team: Team, level: Level, find: Finder) -> Pairs | None:
    if team.pairs is None:
        return None
    targets = find(team.pairs.id)
    here = (targets >= 0) & np.isin(team.pairs.level, (level, -1))
    return targets[here], team.pairs.rater[here]


def _pending(pending: Answers, team: Team, level: Level, find: Finder) -> Pairs:
    targets = find(pending.id)
    here = (targets >= 0) & (pending.level == level)
    return targets[here], team.find(pending.rater[here])


def _check_pairs(team: Team, fitted: Fitted) -> None:
    if team.pairs is None:
        return
    unknown = team.pairs.id[fitted.items.index.find(team.pairs.id) < 0]
    if len(unknown) and fitted.items.instances is not None:
        unknown = unknown[instances_of(fitted.items).locate(unknown)[0] < 0]
    if names := dict.fromkeys(unknown.tolist()):
        raise InputError(
            f"Among the available pairs, {count(len(names), 'id')} not found in {fitted.items.source}: "
            f"{listing(names)}. Give each pair as (id, rater)."
        )


def _closed(fitted: Fitted, team: Team, costs: Floats, pairs: Pairs | None) -> Bools:
    """The rows that nobody can be asked about."""
    items, gaps, size = fitted.items, fitted.ratings.unanswered, max(len(team), 1)
    member = team.find(fitted.ratings.raters)[gaps.rater]
    skips = np.unique((gaps.target.astype(np.intp) * size + member)[gaps.skipped & (member >= 0)])
    skips = skips[np.isfinite(costs[skips % size])]
    if pairs is None:
        closed = np.bincount(skips // size, minlength=len(items)) == np.isfinite(costs).sum()
    else:
        usable = np.isfinite(costs[pairs[1]]) & ~np.isin(pairs[0] * size + pairs[1], skips)
        closed = np.bincount(pairs[0][usable], minlength=len(items)) == 0
    return closed if items.instances is None else closed | (instances_of(items).sizes == 0)


def _room(each: Any, team: Team) -> Floats:
    if not isinstance(each, Mapping):
        return np.full(len(team), np.inf if each is None else each)
    room, places = np.full(len(team), np.inf), team.find(as_values(each.keys()))
    room[places[places >= 0]] = np.array(list(each.values()))[places >= 0]
    return room


def _plan(levels: list[Offers], taken: Ints, team: Team) -> Plan:
    ids, rows, kinds = np.empty(len(taken), object), np.full(len(taken), -1), np.empty(len(taken), np.int8)
    costs, weights = np.zeros((2, len(taken)))
    for number, offers in enumerate(levels):
        targets, here = offers.targets, taken[:, 0] == number
        target, rater = taken[here, 1], taken[here, 2]
        ids[here], kinds[here] = targets.ratings.ids[targets.rows[target]], targets.level
        rows[here], costs[here] = -1 if number else targets.rows[target], offers.costs[rater]
        weights[here] = 0 if targets.audit is None else targets.audit[target]
    selected, raters = np.where(weights > 0, Selected.AUDIT, Selected.CHOSEN), narrowed(team.names[taken[:, 2]])
    if not len(taken):  # with the usual types, so that it can be joined to other tables
        ids, raters = narrowed(levels[0].targets.ratings.ids)[:0], narrowed(team.names)[:0]
    return Plan(narrowed(ids), rows, raters, kinds, costs, selected, np.where(weights, weights, 1))
