"""The process that follows a project's log, and publishes what its `ActiveLearner` makes of it."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from fewlabels.active.loop import ActiveLearner
from fewlabels.assessment.audit import audit_order
from fewlabels.core.answers import Level, Selected
from fewlabels.core.ids import id_key
from fewlabels.project import Project
from fewlabels.project.asked import Asked, Question
from fewlabels.project.learning import Snapshot, blanks
from fewlabels.project.people import OWNER
from fewlabels.workbench.children import explain
from fewlabels.workbench.fits import Guesses, Model, Planned, Queues, State

_DEPTH = 60
_BAG_COST = 10
"""A slide's diagnosis is taken to cost as much as ten tiles."""
_SLIGHT = 0.05
"""A plan draws its audit from what it has not chosen. That is a fair sample only if it chose so little of the pool."""


class Trainer:
    """Each `step` hands queues, guesses and its state to `publish`."""

    def __init__(self, project: Project, publish: Callable[[Any], None]) -> None:
        self._project, self._publish = project, publish
        self._asked = Asked(project.log)
        self._fitted: tuple[Snapshot, ActiveLearner] | None = None
        self._learnt: Any = None
        self._planned: Any = None

    def step(self) -> bool:
        """Fit and plan if anything has changed, and say whether it had. What failed waits for the next change."""
        log = self._project.log
        with log.reading():
            self._asked.catch_up()
            team = [log.people.all[number] for number in self._asked.present() or [OWNER]]
            demand = log.evidence, [(rater.number, rater.cost) for rater in team], self._asked.last // (_DEPTH // 2)
        if self._planned == demand:
            return False
        self._planned = demand
        try:
            self._round(demand[0], {rater.name: rater.cost for rater in team})
        except Exception as error:
            self._publish(State("failed", explain(error)))
        return True

    def _round(self, evidence: Any, costs: dict[str, float]) -> None:
        refit = evidence != self._learnt
        if refit:
            self._learnt, self._fitted = evidence, None
            now = Snapshot.of(self._project)
            self._fitted = now, now.loop()
        if self._fitted is None:
            return
        now, loop = self._fitted
        learns = can_learn(loop)
        if refit and learns:
            self._publish(State("training"))
        self._publish(self._queues(loop, costs))
        if refit:
            self._publish(_model(now, loop) if learns else None)
            self._publish(State("ready" if learns else "waiting"))

    def _queues(self, loop: ActiveLearner, costs: dict[str, float]) -> Queues:
        log, prices = self._project.log, dict[str, Any](costs)
        level = Level.BAG if loop.items.instances is not None or log.settings["items"]["bags"] else Level.ITEM
        if level == Level.BAG:
            tiles = self._project.items.pixels is not None
            prices = {name: {"bag": _BAG_COST * c} | ({"item": c} if tiles else {}) for name, c in costs.items()}
        held = [(name, q) for name in costs for q in self._asked.open(log.people.named(name).number)]
        plan = loop.assignments(_DEPTH * len(costs), prices, each=_DEPTH, pending=blanks(held))
        columns = plan.levels.tolist(), map(id_key, plan.ids.tolist()), plan.selected.tolist(), plan.weights.tolist()
        questions = list(map(Question, *columns))
        expected = Counter(question.target for question in (*questions, *(q for _, q in held)))
        pool = loop.at(level).items
        order = audit_order(pool, loop.settings.seed).tolist() if level == Level.BAG else []
        queues = Queues(level, bags=[pool.index.keys[row] for row in order])
        for name, question in zip(plan.raters.tolist(), questions, strict=True):
            if question.selected != Selected.AUDIT:
                others = len(log.labels.standing.get(question.target, ())) + expected[question.target] - 1
                queues.by_rater.setdefault(log.people.named(name).number, []).append(Planned(question, others))
            elif question.level == level and len(questions) <= _SLIGHT * len(pool):
                queues.draws.append(question)
        return queues


def can_learn(loop: ActiveLearner) -> bool:
    """Whether there are features, and labels of two classes."""
    return len(np.unique(loop.ratings.label)) > 1 and bool(loop.items.features.shape[1])


def _model(now: Snapshot, loop: ActiveLearner) -> Model:
    def guesses(level: Level) -> Guesses:
        made = loop.predictions(level=level, labelled=False)
        proba = made.proba.copy()
        proba[loop.at(level).ratings.target] = np.nan
        return Guesses.of(made, proba, now.classes, level == Level.BAG)

    return Model(now.items_file, guesses(Level.ITEM), guesses(Level.BAG) if "bag" in loop.levels else None)
