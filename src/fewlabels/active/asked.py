"""Matching what a caller tells with what was asked, as the columns of a sheet do."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fewlabels.active.planning.plan import Plan
from fewlabels.active.questions import Questions
from fewlabels.core.answers import Answers, Level, Selected
from fewlabels.core.arrays import Values, as_values
from fewlabels.core.ids import IdIndex, loose_key
from fewlabels.core.items import Items
from fewlabels.core.ratings import rater_key


@dataclass(frozen=True)
class Asked:
    """How each row that was ever asked was `Selected`, with its weight; and the latest batch's rows still waiting.

    `others` has the same for questions at the level that is not the rows', by level and id.
    """

    selections: dict[int, tuple[int, float]] = field(default_factory=dict)
    waiting: list[int] = field(default_factory=list)
    others: dict[str, tuple[int, float]] = field(default_factory=dict)

    def record(self, questions: Questions) -> None:
        """Remember a batch."""
        self.waiting[:] = questions.rows.tolist()
        how = zip(questions.selected.tolist(), questions.weights.tolist(), strict=True)
        self.selections.update(zip(self.waiting, how, strict=True))

    def record_plan(self, plan: Plan, items: Items) -> None:
        """Remember a plan. Its raters answer in no fixed order, so no question counts as passed over."""
        own = plan.levels == items.level
        rest, plan, self.waiting[:] = plan[~own], plan[own], []
        how = zip(rest.selected.tolist(), rest.weights.tolist(), strict=True)
        self.others.update(zip(map(_key, rest.levels.tolist(), rest.ids.tolist()), how, strict=True))
        how = zip(plan.selected.tolist(), plan.weights.tolist(), strict=True)
        self.selections.update(zip(items.index.find(plan.ids).tolist(), how, strict=True))

    def away_from(self, items: Items) -> "Asked":
        """The same memory, once the rows are no longer these items."""
        theirs = {_key(items.level, items.ids[row]): how for row, how in self.selections.items()}
        return Asked(others=self.others | theirs)

    def answered(self, items: Items, told: Answers) -> tuple[Answers, "Asked"]:
        """The answers marked with how they were selected, and what is left waiting after them.

        An audit question that was passed over joins the answers as a blank, as it would in a sheet.
        """
        of_bags = items.instances is not None
        found = zip(items.index.find(told.id).tolist(), told.level.tolist(), strict=True)
        rows, level = [row if of_bags or at == Level.ITEM else -1 for row, at in found], told.level.copy()
        how = np.array([self.selections.get(row, (Selected.GIVEN, 1.0)) for row in rows], float).reshape(-1, 2)
        if of_bags:  # an answer to a question about a bag is that bag's, even if an item has the same id
            level[how[:, 0] != Selected.GIVEN] = Level.BAG
        for at, key in enumerate(map(_key, told.level.tolist(), told.id.tolist()) if self.others else ()):
            if key in self.others and (how[at, 0] == Selected.GIVEN or level[at] != told.level[at]):
                how[at], level[at], rows[at] = self.others[key], told.level[at], -1
        told = replace(told, level=level, selected=how[:, 0].astype(np.int8), weight=how[:, 1])

        replied = set(rows)
        reached = max((turn + 1 for turn, row in enumerate(self.waiting) if row in replied), default=0)
        passed = [r for r in self.waiting[:reached] if r not in replied and self.selections[r][0] == Selected.AUDIT]
        if passed:
            blanks = Answers.of(
                items.ids[passed],
                [None] * len(passed),
                rater=told.rater[:1],
                level=items.level,
                selected=Selected.AUDIT,
                weight=[self.selections[row][1] for row in passed],
            )
            told = Answers.joined([blanks, told])
        return told, Asked(self.selections, self.waiting[reached:], self.others)


def _key(level: int, name: Any) -> str:
    return f"{level:d} {loose_key(name)}"


def lined_up(ids: Values, labels: Any, given_ids: Any) -> Any:
    """The labels in the order of the ids, where they come keyed by those ids: as a dict, or a pandas Series.

    Two columns of one dataframe are in line already, even if its index happens to hold the same numbers as the ids.
    """
    if hasattr(given_ids, "iloc") and hasattr(labels, "iloc") and given_ids.index.equals(labels.index):
        return labels
    if isinstance(labels, dict):
        keys, values = as_values(labels.keys()), as_values(labels.values())
    elif hasattr(labels, "iloc") and not np.array_equal(labels.index, np.arange(len(labels))):
        keys, values = as_values(labels.index), as_values(labels)
    else:
        return labels
    index = IdIndex(keys)
    places = index.find(ids)
    return values if (places < 0).any() or index.repeated() else values[places]


def corrected(log: Answers, told: Answers) -> tuple[Answers, Answers]:
    """The log less what the same raters said of the same targets, and `told` selected as those answers were."""

    def questions(answers: Answers) -> list[tuple[Any, ...]]:
        ids, raters = map(loose_key, answers.id.tolist()), map(rater_key, answers.rater.tolist())
        return list(zip(ids, raters, answers.level.tolist(), answers.gold.tolist(), strict=True))

    places = {question: place for place, question in enumerate(questions(told))}
    successor = np.array([places.get(question, -1) for question in questions(log)], np.intp)
    selected, weight = told.selected.copy(), told.weight.copy()
    ours = (successor >= 0) & (log.selected != Selected.GIVEN)
    selected[successor[ours]], weight[successor[ours]] = log.selected[ours], log.weight[ours]
    return log[successor < 0], replace(told, selected=selected, weight=weight)
