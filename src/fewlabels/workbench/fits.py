"""What the trainer and the reporter publish."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.decision import decide
from fewlabels.core.ids import id_key
from fewlabels.core.predictions import Predictions
from fewlabels.project.asked import Question


class Planned(NamedTuple):
    """A question, and from how many other raters the plan expects an answer to it."""

    question: Question
    others: int


@dataclass(frozen=True, eq=False)
class Queues:
    """What to ask next: by rater, and the audit's draws for whoever is due one.

    `level` is that of the pool. Where it is of bags, `bags` has them in the audit's order.
    """

    level: int
    by_rater: dict[int, list[Planned]] = field(default_factory=dict)
    draws: list[Question] = field(default_factory=list)
    bags: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Guesses:
    """What a model says of each row, never from a fit that had the row's labels: it might repeat them to a rater.

    `classes` has the class's number for each column of `proba`, and `best` a column for each row: -1 with no guess.
    `ids` names the rows where they are bags.
    """

    ids: list[str]
    classes: Ints
    proba: Floats
    best: Ints
    confidence: Floats

    @classmethod
    def of(cls, made: Predictions, proba: Floats, classes: dict[int, str], of_bags: bool) -> Self:
        """From probabilities, or NaN, for the rows and classes of some predictions."""
        number, proba = {name: number for number, name in classes.items()}, proba.astype(np.float32)
        best = np.where(np.isnan(proba[:, 0]), -1, decide(np.nan_to_num(proba), made.class_weights)).astype(np.int16)
        ids = list(map(id_key, made.ids.tolist())) if of_bags else []
        columns = np.array([number[name] for name in made.scale.classes])
        return cls(ids, columns, proba, best, proba[np.arange(len(best)), best])

    def fits(self, other: "Guesses | None") -> bool:
        """Whether others are of the same rows and classes."""
        return other is not None and (self.ids, self.classes.tolist()) == (other.ids, other.classes.tolist())

    def over(self, other: "Guesses | None") -> "Guesses":
        """These, with the other's for the rows that have none."""
        if other is None or not self.fits(other):
            return self
        rows, filled = np.flatnonzero(self.best < 0), deepcopy(self)
        for name in ("proba", "best", "confidence"):
            getattr(filled, name)[rows] = getattr(other, name)[rows]
        return filled


class Model(NamedTuple):
    """The guesses for the items and for any bags. `items_file` names the items that the rows are of."""

    items_file: str
    items: Guesses
    bags: Guesses | None

    def over(self, earlier: "Model | None") -> "Model":
        """A row that has got a label keeps its guess from before."""
        if earlier is None or earlier.items_file != self.items_file:
            return self
        return Model(self.items_file, self.items.over(earlier.items), self.bags and self.bags.over(earlier.bags))


class HeldOut(NamedTuple):
    """Guesses for the labelled rows of one level, from fits that left them out."""

    items_file: str
    guesses: Guesses

    def into(self, model: Model) -> Model:
        """The model with these guesses, if they are of its rows."""
        level = "bags" if self.guesses.ids else "items"
        if self.items_file != model.items_file or not self.guesses.fits(getattr(model, level)):
            return model
        guesses = self.guesses.over(getattr(model, level))
        return model._replace(bags=guesses) if self.guesses.ids else model._replace(items=guesses)


class Suspect(NamedTuple):
    """A target whose label a model contradicts, with the class that it takes it for."""

    level: int
    id: str
    guess: int
    confidence: float


@dataclass(frozen=True)
class Report:
    """The figures of the progress page. `raters` has the accuracy, its interval and the labels checked, by name.

    `evidence` is the log's, as it was when they were worked out.
    """

    estimate: dict[str, Any]
    advice: dict[str, Any]
    curve: list[dict[str, float]] = field(default_factory=list)
    raters: dict[str, dict[str, Any]] = field(default_factory=dict)
    suspects: list[Suspect] = field(default_factory=list)
    evidence: tuple[int, int] | None = None


def no_report(reason: str) -> Report:
    """What there is to say before any model."""
    words = {"about": "", "note": reason, "text": f"No accuracy yet: {reason}"}
    estimate = {"accuracy": None, "low": None, "high": None, "labels": 0, **words}
    return Report(estimate, {"stop": False, "text": "Keep labelling."})


class State(NamedTuple):
    """What a process is doing, with the reason if it has failed or its result if it is done."""

    state: str
    message: str | None = None
