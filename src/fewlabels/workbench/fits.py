"""What the trainer publishes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fewlabels.core.arrays import Floats, Ints
from fewlabels.project.asked import Question


class Planned(NamedTuple):
    """A question, and from how many other raters the plan expects an answer to it."""

    question: Question
    others: int


@dataclass(frozen=True, eq=False)
class Queues:
    """What to ask next: by rater, and the audit's draws for whoever is due one. `level` is that of the pool."""

    level: int
    by_rater: dict[int, list[Planned]] = field(default_factory=dict)
    draws: list[Question] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Guesses:
    """What the model says of each row. No row's guess comes from a fit that had that row's labels.

    `classes` has the class's number for each column of `proba`, and `best` a column for each row: -1 with no guess.
    """

    ids: Any
    classes: Ints
    proba: Floats
    best: Ints
    confidence: Floats


@dataclass(frozen=True, eq=False)
class Model:
    """The guesses for the items and any bags. `items_file` names the items that the rows are of."""

    items_file: str
    items: Guesses
    bags: Guesses | None


class Suspect(NamedTuple):
    """A target whose label a model contradicts, with the class that it takes it for."""

    level: int
    id: str
    guess: int
    confidence: float


@dataclass(frozen=True)
class Report:
    """The figures of the progress page. `raters` has the accuracy, its interval and the labels checked, by name."""

    estimate: dict[str, Any]
    advice: dict[str, Any]
    curve: list[dict[str, float]] = field(default_factory=list)
    raters: dict[str, dict[str, Any]] = field(default_factory=dict)
    suspects: list[Suspect] = field(default_factory=list)


def no_report(reason: str) -> Report:
    """What there is to say before any model."""
    estimate = {"accuracy": None, "low": None, "high": None, "labels": 0, "text": f"No accuracy yet: {reason}"}
    return Report(estimate, {"stop": False, "text": "Keep labelling."})


class State(NamedTuple):
    """What a process is doing, with the reason if it has failed or its result if it is done."""

    state: str
    message: str | None = None
