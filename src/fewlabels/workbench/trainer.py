"""The process that follows a project's log, and publishes what its `ActiveLearner` makes of it."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from fewlabels.active.loop import ActiveLearner
from fewlabels.core.answers import Answers, Level, Selected
from fewlabels.core.arrays import Floats, as_values
from fewlabels.core.decision import decide
from fewlabels.core.ids import id_key
from fewlabels.project import Project
from fewlabels.project.asked import Asked, Question
from fewlabels.project.learning import Snapshot
from fewlabels.workbench.children import explain
from fewlabels.workbench.fits import Guesses, Model, Planned, Queues, State
from fewlabels.workbench.reporting import report_on

_DEPTH = 60
_BAG_COST = 10
"""A slide's diagnosis is taken to cost as much as ten tiles."""
_POLL = 0.1
_BETWEEN_REPORTS = 3
"""While labels keep coming, the accuracy, which takes many fits, gets a quarter of the time."""


class Trainer:
    """Each `step` does the most pressing work, and hands its results to `publish`."""

    def __init__(self, project: Project, publish: Callable[[Any], None]) -> None:
        self._project, self._publish = project, publish
        self._asked = Asked(project.log)
        self._fitted: tuple[Snapshot, ActiveLearner] | None = None
        self._learnt: Any = None
        self._planned: Any = None
        self._unreported, self._report_due = False, 0.0
        self._proba: dict[Any, Floats] = {}

    def run(self) -> None:
        """Work until the process is ended."""
        while True:
            if not self.step():
                time.sleep(_POLL)

    def step(self) -> bool:
        """Fit, plan or report, and say whether there was anything to do. What failed waits for the next change."""
        log = self._project.log
        with log.reading():
            self._asked.catch_up()
            team = [log.people.all[number] for number in self._asked.present() or [0]]
            evidence = len(log.labels.changed), log.setup
            demand = evidence, [(rater.number, rater.cost) for rater in team], self._asked.last // (_DEPTH // 2)
        stale = self._planned != demand
        try:
            if self._unreported and (not stale or time.monotonic() > self._report_due):
                self._report()
            elif stale:
                self._planned = demand
                self._round(evidence, {rater.name: rater.cost for rater in team})
            else:
                return False
        except Exception as error:
            self._publish(State("failed", explain(error)))
        return True

    def _round(self, evidence: Any, costs: dict[str, float]) -> None:
        refit = evidence != self._learnt
        if refit:
            self._learnt, self._fitted, self._unreported = evidence, None, False
            now = Snapshot.of(self._project)
            self._fitted = now, now.loop()
        if self._fitted is None:
            return
        now, loop = self._fitted
        learns = len(np.unique(loop.ratings.label)) > 1 and bool(now.items.features.shape[1])
        if refit and learns:
            self._publish(State("training"))
        self._publish(self._queues(loop, costs))
        if refit:
            self._publish(self._model(now, loop) if learns else None)
            self._publish(State("ready" if learns else "waiting"))
            self._unreported = True

    def _queues(self, loop: ActiveLearner, costs: dict[str, float]) -> Queues:
        log, prices = self._project.log, dict[str, Any](costs)
        level = Level.BAG if loop.items.instances is not None or log.settings["items"]["bags"] else Level.ITEM
        if level == Level.BAG:
            tiles = self._project.items.pixels is not None
            prices = {name: {"bag": _BAG_COST * c} | ({"item": c} if tiles else {}) for name, c in costs.items()}
        held = [(name, q) for name in costs for q in self._asked.open(log.people.named(name).number)]
        pending = Answers.of(
            as_values(q.id for _, q in held),
            [None] * len(held),
            rater=as_values(name for name, _ in held),
            **{name: [getattr(q, name) for _, q in held] for name in ("level", "selected", "weight")},
        )
        plan = loop.assignments(_DEPTH * len(costs), prices, each=_DEPTH, pending=pending)
        columns = plan.levels.tolist(), map(id_key, plan.ids.tolist()), plan.selected.tolist(), plan.weights.tolist()
        questions = list(map(Question, *columns))
        expected = Counter(question.target for question in (*questions, *(q for _, q in held)))
        queues = Queues(level)
        for name, question in zip(plan.raters.tolist(), questions, strict=True):
            if question.selected == Selected.AUDIT:
                queues.draws.append(question)
            else:
                others = len(log.labels.standing.get(question.target, ())) + expected[question.target] - 1
                queues.by_rater.setdefault(log.people.named(name).number, []).append(Planned(question, others))
        return queues

    def _model(self, now: Snapshot, loop: ActiveLearner, held_out: Floats | None = None) -> Model:
        leading = "item" if loop.items.instances is None else "bag"
        items, bags = (
            self._guesses(now, loop, level, held_out if level == leading else None)
            if level == "item" or "bag" in loop.levels
            else None
            for level in ("item", "bag")
        )
        assert items is not None
        self._proba = {key: proba for key, proba in self._proba.items() if key[1:] == (now.items_file, *now.classes)}
        return Model(now.items_file, items, bags)

    def _guesses(self, now: Snapshot, loop: ActiveLearner, level: str, held_out: Floats | None) -> Guesses:
        """A learner may repeat a label that it was given, and so show it to another rater.

        A labelled row therefore keeps the guess from before its label, until there is one from held-out folds.
        """
        made, key = loop.predictions(level=level, labelled=False), (level, now.items_file, *now.classes)
        names = list(now.classes.values())
        proba = made.proba.astype(np.float32)
        index = now.items.index if level == "item" else now.items.bag_index
        rows = index.find(now.answers.id[now.answers.level == Level[level.upper()]])
        rows, earlier = rows[(rows >= 0) & (rows < len(proba))], self._proba.get(key)
        proba[rows] = earlier[rows] if earlier is not None and earlier.shape == proba.shape else np.nan
        if held_out is not None and held_out.shape == proba.shape:
            proba = np.where(np.isnan(held_out), proba, held_out).astype(np.float32)
        self._proba[key] = proba
        best = np.where(np.isnan(proba[:, 0]), -1, decide(np.nan_to_num(proba), made.class_weights))
        classes = np.array(list(now.classes))[[names.index(name) for name in made.scale.classes]]
        ids = None if level == "item" else list(map(id_key, made.ids.tolist()))
        return Guesses(ids, classes, proba, best.astype(np.int16), proba[np.arange(len(best)), best])

    def _report(self) -> None:
        assert self._fitted is not None
        (now, loop), self._unreported, start = self._fitted, False, time.monotonic()
        learns = len(np.unique(loop.ratings.label)) > 1 and bool(now.items.features.shape[1])
        self._publish(report_on(now, loop, learns))
        if learns and len(set(now.answers.rater.tolist()) | {r.name for r in self._project.log.people.active}) > 1:
            self._publish(self._model(now, loop, loop.cross_validated()))
        self._report_due = time.monotonic() + _BETWEEN_REPORTS * (time.monotonic() - start)
