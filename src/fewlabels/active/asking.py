"""The part of `ActiveLearner` that chooses questions."""

from numbers import Integral
from operator import index
from typing import Any

import numpy as np

from fewlabels.active.asked import Asked
from fewlabels.active.fitted import Fitted
from fewlabels.active.planning.plan import Plan, make_plan, most_questions
from fewlabels.active.planning.team import Team, fallible_raters
from fewlabels.active.questions import Questions, next_questions
from fewlabels.active.settings import Settings
from fewlabels.active.strategies import Situation
from fewlabels.core.answers import NO_ANSWERS, Answers, Level
from fewlabels.core.arrays import Floats, Ints, Values
from fewlabels.core.errors import InputError
from fewlabels.core.ratings import rater_key
from fewlabels.sources.instances import instances_of
from fewlabels.tables import table_like


class Asking:
    """Questions from the state that `ActiveLearner` keeps."""

    settings: Settings
    notes: dict[str, float]
    _fitted: Fitted
    _asked: Asked
    _memory: dict[str, Any]
    _like: Any

    def ask(self, n: int = 10, rater: Any = None) -> Values:
        """The ids to label next: `n` of them, or all that are left. Asking again gives the same ones.

        An item that `rater` skipped is not asked again. With no rater, nor is one that anybody skipped.
        """
        return self._fitted.items.ids[self.questions(n, rater).rows]

    def questions(self, n: int = 10, rater: Any = None) -> Questions:
        """The same as `ask`, as rows of the pool and with how each was selected."""
        if not isinstance(n, Integral) or n < 0:
            raise InputError(f"Cannot ask for {n} items. Give a whole number that is 0 or more.")
        ratings, gaps = self._fitted.ratings, self._fitted.ratings.unanswered
        closed = np.zeros(len(self._fitted.items), bool)
        closed[ratings.target[ratings.level == Level.ITEM]] = True
        if len(gaps.target):
            theirs = np.array([rater is None or rater_key(name) == rater_key(rater) for name in ratings.raters], bool)
            closed[gaps.target[gaps.skipped & theirs[gaps.rater] & (gaps.level == Level.ITEM)]] = True
        if self._fitted.items.instances is not None:
            closed |= instances_of(self._fitted.items).sizes == 0  # nothing to look at, and nothing to learn
        strategy, audit = self.settings.strategy, self.settings.audit
        situation = self._situation(self._fitted, index(n), fit=strategy.needs_labels or audit > 0)
        asked = next_questions(strategy, situation, closed, lambda: self._fitted.history, audit)
        self.notes = asked.notes
        self._asked.record(asked)
        return asked

    def plan(self, n: int | None = None, costs: Any = None, available: Any = None, budget: float | None = None) -> Any:
        """What to ask next and of whom, by expected gain for the cost. Planning again gives the same table.

        A question may be about a new item, or a second opinion. Nobody is asked what they have answered or skipped.

        Parameters
        ----------
        n : int, optional
            The most questions. By default 10, or as many as the budget buys.
        costs : dict or table, optional
            Each rater's cost, as in `{"Ann": 10, "Bo": 1}`, or a cost for each level at which they work, as in
            `{"Ann": {"bag": 10, "item": 2}}`. By default, the raters so far cost 1 each.
        available : list or table, optional
            The pairs of (id, rater) that may be asked, or just the names of raters.
        budget : float, optional
            The most that the plan may cost.

        Returns
        -------
        dataframe
            `id`, `rater`, `level`, `cost` and `selected`, the best first: pandas if you gave pandas, else polars.

        Examples
        --------
        >>> from fewlabels import ActiveLearner
        >>> loop = ActiveLearner({"id": ["a", "b"]})
        >>> loop.tell(["a", "b", "b"], ["x", "y", "y"], rater=["Ann", "Ann", "Bo"])
        >>> loop.plan(5, costs={"Ann": 10, "Bo": 1}).rows()
        [('a', 'Bo', 'item', 1.0, 'chosen')]
        """
        like = next((given for given in (self._like, available, costs) if hasattr(given, "iloc")), None)
        return table_like(like, self.assignments(n, costs, available, budget).columns())

    def assignments(
        self,
        n: int | None = None,
        costs: Any = None,
        available: Any = None,
        budget: float | None = None,
        *,
        each: Any = None,
        pending: Answers = NO_ANSWERS,
    ) -> Plan:
        """The same as `plan`, as arrays with the rows of the pool and the audit's weights.

        `each` is the most questions for a rater: one number, or a dict by name. `pending` has questions that are
        already handed out, as `Plan.answered()` gives them. They are allowed for, and not asked again.
        """
        log = self._fitted.log
        team = Team.of(costs, available, fallible_raters(log))
        fitted = self._fitted
        if team.prices_level(Level.BAG) and self._fitted.items.instances is None:
            fitted = fitted.at(Level.BAG)
        situation = self._situation(fitted, most_questions(n, budget, team), fit=bool(fitted.items.features.shape[1]))
        plan = make_plan(fitted, situation, team, budget, each, pending)
        self._asked.record_plan(plan, self._fitted.items)
        return plan

    def _situation(self, fitted: Fitted, n: int, fit: bool = True) -> Situation:
        ratings, none = fitted.ratings, np.empty(0, np.intp)
        rows: Ints = none
        targets: Floats = np.empty((0, len(ratings.scale.classes)))
        weights: Floats = np.ones(len(ratings.scale.classes))
        learner = None
        if fit and len(ratings):
            rows, targets, weights = fitted.evidence.rows, fitted.evidence.belief, fitted.class_weights
            if ratings.scale.kind != "continuous" and np.ptp(ratings.label) > 0:
                learner = fitted.evidence.learner
        memory = self._memory if fitted is self._fitted else {}
        return Situation(
            fitted.items, rows, targets, none, n, learner, self.settings.seed, weights, ratings.scale, memory
        )
