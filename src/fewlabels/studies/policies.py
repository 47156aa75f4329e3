"""Ways to spend a budget on a team: the planner, and the habits that it is measured against."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabels.active.loop import ActiveLearner
from fewlabels.active.planning.team import Team
from fewlabels.active.strategies import Strategy, make_strategy
from fewlabels.core.answers import Answers, Selected
from fewlabels.core.arrays import Floats, Ints, as_values
from fewlabels.studies.design import BASELINE, Method
from fewlabels.studies.teams import Raters, Script

PLAN = "plan"

Methods = dict[Method, tuple[Strategy, Any]]


@dataclass(frozen=True)
class Policy:
    """With no `votes`, the loop plans. Else each item that its strategy chooses gets that many, the cheapest first.

    With a `price`, only the raters of that cost are asked.
    """

    votes: int = 0
    price: float | None = None

    def play(self, loop: ActiveLearner, script: Script, budgets: Sequence[float]) -> Iterator[Floats]:
        """Answer the loop's questions from the script up to each budget in turn, and yield what each rater has cost.

        A pool with no features has no items to choose, so there the votes are spread evenly, whatever their number.

        >>> script = Raters.of({"Ann": 5, "Bo": 1}, {"Ann": 1, "Bo": 0.8}, False).simulated(np.arange(9) % 2, 2, seed=0)
        >>> loop = ActiveLearner(np.eye(9), classes=[0, 1])
        >>> [spent.tolist() for spent in Policy(1, price=5).play(loop, script, [12, 20])]
        [[10.0, 0.0], [20.0, 0.0]]
        """
        if self.price is not None:
            script = script[script.costs[script.rater] == self.price]
        spender = (_Voting(loop, script, self.votes) if self.votes else _Planning(loop, script)).spend
        spent = np.zeros(len(script.names))
        for budget in budgets:
            raters = spender(max(budget - spent.sum(), 0))
            spent = spent + np.bincount(raters, script.costs[raters], len(spent))
            yield spent


def team_methods(methods: Methods, raters: Raters, modelled: bool) -> tuple[Methods, dict[Method, Policy]]:
    """Each method as a plan, with the habits: the baseline, and the cheapest and the dearest raters on their own."""
    habits = {BASELINE: ("random", Policy(votes=3))}
    prices = sorted(set(raters.costs.tolist()))
    if modelled and len(prices) < 2:
        habits["uncertainty, one vote"] = "uncertainty", Policy(votes=1)
    for price in (prices[0], prices[-1]) if modelled and len(prices) > 1 else ():
        names = raters.names[raters.costs == price].tolist()
        who = (
            " and ".join(map(str, names))
            if len(names) < 3
            else f"the {len(names)} {'cheapest' if price == prices[0] else 'dearest'}"
        )
        habits[f"uncertainty, {who} alone"] = "uncertainty", Policy(1, price)
    played, policies = {}, {}
    for method, (strategy, learner) in methods.items():
        if method.strategy == BASELINE:
            ways = {name: (make_strategy(chooser), policy) for name, (chooser, policy) in habits.items()}
        else:
            ways = {PLAN if method.strategy == "auto" else f"{PLAN}, {method.strategy}": (strategy, Policy())}
        for name, (chooser, policy) in ways.items():
            played[Method(name, method.learner)], policies[Method(name, method.learner)] = (chooser, learner), policy
    return played, policies


class _Planning:
    def __init__(self, loop: ActiveLearner, script: Script) -> None:
        self._loop, self._script = loop, script
        complete = len(script.row) == len(loop.items) * len(script.names)
        pairs = {"id": loop.items.ids[script.row], "rater": script.names[script.rater]}
        costs = dict(zip(script.names.tolist(), script.costs.tolist(), strict=True))
        self._team = Team.of(costs, None if complete else pairs, as_values(()))

    def spend(self, budget: float) -> Ints:
        loop, script = self._loop, self._script
        plan = loop.assignments(costs=self._team, budget=budget)
        raters = Team(script.names, np.empty(0)).find(plan.raters)
        loop.add(plan.answered(loop.classes_[script.labels(plan.rows, raters)]))
        return raters


class _Voting:
    def __init__(self, loop: ActiveLearner, script: Script, votes: int) -> None:
        lots = np.random.default_rng([loop.settings.seed, 2]).random(len(script.row))
        script = script[np.lexsort((lots, script.costs[script.rater], script.row))]
        turn = np.arange(len(script.row)) - np.searchsorted(script.row, script.row)
        self._loop, self._even = loop, not loop.items.features.shape[1]
        if self._even:
            self._script = script[np.lexsort((loop.items.index.lots(f"even {loop.settings.seed}")[script.row], turn))]
            return
        self._script = script[turn < votes]
        if len(unrated := np.setdiff1d(np.arange(len(loop.items)), script.row)):
            loop.add(Answers.of(loop.items.ids[unrated], ["skip"] * len(unrated), level=loop.items.level))

    def spend(self, budget: float) -> Ints:
        loop, script, budget = self._loop, self._script, budget * (1 + 1e-9)
        costs = script.costs[script.rater]
        selected, weights = np.full(len(loop.items), Selected.CHOSEN), np.ones(len(loop.items))
        if self._even:
            asked = np.cumsum(costs) <= budget
            self._script = script[~asked]
        else:
            each = np.bincount(script.row, costs, len(loop.items))
            questions = loop.questions(int(budget / each[each > 0].min(initial=np.inf)))
            asked = np.isin(script.row, questions.rows[np.cumsum(each[questions.rows]) <= budget])
            selected[questions.rows], weights[questions.rows] = questions.selected, questions.weights
        row, rater, labels = script.row[asked], script.rater[asked], loop.classes_[script.label[asked]]
        how = {"level": loop.items.level, "selected": selected[row], "weight": weights[row]}
        loop.add(Answers.of(loop.items.ids[row], labels, rater=script.names[rater], **how))
        return rater
