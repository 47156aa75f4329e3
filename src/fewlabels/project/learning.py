"""A project's labels as `Answers`, and its `ActiveLearner`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fewlabels.core.answers import Answers, Level
from fewlabels.core.arrays import as_values
from fewlabels.core.items import Items
from fewlabels.core.ratings import Ratings
from fewlabels.project.asked import Question
from fewlabels.project.folder import Project
from fewlabels.project.labels import Label
from fewlabels.project.log import Log

if TYPE_CHECKING:
    from fewlabels.active.loop import ActiveLearner


def answers_of(labels: Sequence[Label], log: Log) -> Answers:
    """Labels under today's names of their classes and raters."""

    def column(values: Any) -> Any:
        return np.fromiter(values, object, len(labels))

    return Answers.of(
        column(label.id for label in labels),
        column(log.classes.name(label.label) for label in labels),
        rater=column(log.people.all[label.rater].name for label in labels),
        group=column(label.group for label in labels),
        **{
            name: [getattr(label, name) for label in labels]
            for name in ("level", "selected", "weight", "hinted", "gold")
        },
    )


def blanks(held: Sequence[tuple[str, Question]]) -> Answers:
    """Open questions, each beside its rater's name, as the rows of a sheet that are not filled in yet."""
    return Answers.of(
        as_values(question.id for _, question in held),
        [None] * len(held),
        rater=as_values(name for name, _ in held),
        **{name: [getattr(question, name) for _, question in held] for name in ("level", "selected", "weight")},
    )


@dataclass(frozen=True, eq=False)
class Snapshot:
    """All that a fit depends on, at one moment. `times` has the time of each answer.

    It is made from the log alone, so that no damage to the other files keeps the labels from their owner.
    """

    project: Project
    settings: dict[str, Any]
    answers: Answers
    times: list[str]
    classes: dict[int, str]

    @classmethod
    def of(cls, project: Project) -> Self:
        """The project as it stands."""
        log = project.log
        with log.reading():
            # A skip in the review queue only takes the item off that queue.
            labels = [label for label in log.labels if not (label.gold and label.label is None)]
            model = dict(log.settings["model"])
            if model["positive"] is not None:
                model["positive"] = log.classes.name(model["positive"])
            batches = log.labels.batches
            times = [batches[label.event].at for label in labels]
            return cls(
                project, log.settings | {"model": model}, answers_of(labels, log), times, dict(log.classes.names)
            )

    @cached_property
    def items(self) -> Items:
        """The items of that moment."""
        return self.project.items_of(self.settings["items"])

    @property
    def items_file(self) -> str:
        """What tells those items from earlier and later ones."""
        return self.settings["items"]["file"]

    def loop(self, answers: Answers | None = None) -> "ActiveLearner":
        """The loop with these answers, or else with all. Nothing is fitted until it is asked for."""
        from fewlabels.active.loop import ActiveLearner

        arguments = dict(self.settings["model"])
        if name := arguments.pop("learner_file", None):
            arguments["learner"] = str(self.project.file(name))
        loop = ActiveLearner(self.items, list(self.classes.values()) or None, **arguments)
        loop.add(self._present(self.answers if answers is None else answers))
        return loop

    def check(self, more: Answers) -> None:
        """Refuse further answers that the loop would. Only for bags does that need the learners loaded."""
        if self.answers.level.any() or more.level.any():
            self.loop().add(more)
        else:
            items = self.items.grouped_by(self._present(self.answers)).grouped_by(more)
            Ratings.from_answers(more, items, kind="categorical")

    def _present(self, answers: Answers) -> Answers:
        """A label may have arrived just as its item's file was taken out."""
        return answers[(answers.level == Level.BAG) | (self.items.index.find(answers.id) >= 0)]
