"""The contract of a strategy."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.estimator import Estimator
from fewlabels.core.items import Items
from fewlabels.core.learner import Learner
from fewlabels.core.scale import Scale


@dataclass(frozen=True, eq=False)
class Situation:
    """All that a strategy may know. It holds no label that has not been told.

    Attributes
    ----------
    items : Items
        The whole pool.
    rows, targets : arrays of shape (m,) and (m, classes)
        The labelled rows, in the order of their first label, and the belief in each class.
    open : array of int
        The rows that may be asked, no two with the same features. They come in a random order that is the
        same from round to round, so any start of it is a fair sample.
    n : int
        How many will be asked, at most `len(open)`.
    learner : Learner or None
        Fitted to the labels. None until two classes have been seen.
    seed : int
    class_weights : array of shape (classes,)
        What a right answer in each class is worth: all 1 for accuracy, more for rare classes when the
        objective is balanced accuracy.
    scale : Scale
        The classes that the columns stand for.
    memory : dict
        Kept between rounds, for work that can be updated. It is not saved, so scores may not depend on it.
    """

    items: Items
    rows: Ints
    targets: Floats
    open: Ints
    n: int
    learner: Learner | None
    seed: int
    class_weights: Floats
    scale: Scale = Scale("categorical")  # noqa: RUF009
    memory: dict[str, Any] = field(default_factory=dict)

    def proba(self, rows: Ints) -> Floats:
        """The learner's probabilities, weighed by what each class is worth."""
        assert self.learner is not None, "a strategy that sets needs_model = False must check for a learner"
        proba = self.learner.proba(self.items, rows) * self.class_weights
        return proba / proba.sum(axis=1, keepdims=True)


@dataclass(eq=False)
class Scores:
    """Questions with their worth, higher first. They may be a shortlist, of at least `n` open rows.

    `raters` names whom to ask each question of, or is None for anyone. `notes` holds figures about the round.
    """

    rows: Ints
    values: Floats
    raters: Ints | None = None
    notes: dict[str, float] = field(default_factory=dict)

    def take(self, position: int) -> None:
        """Update `values` now that this question is in the batch. This is what makes a batch diverse."""


class Strategy(Estimator):
    """Scores questions. It may fit models of its own, but never refits the learner.

    Its settings are the arguments of `__init__`, kept under the same names, as in scikit-learn.
    """

    needs_model: ClassVar[bool] = True
    """Whether it needs two classes to have been seen. Until then, coverage of the pool stands in for it."""

    needs_classes: ClassVar[bool] = True
    """Whether it reads classes. If so, coverage stands in for it where the labels are measurements."""

    needs_labels: ClassVar[bool] = True
    """Whether it reads the labels at all. If not, a round with no audit fits no learner."""

    def check(self, declared: Scale) -> None:
        """Refuse wrong settings before any work is done. `declared` has the classes that the user named, if any."""

    def score(self, situation: Situation) -> Scores:
        """Score the open rows, or a shortlist of them. The result depends on the situation alone."""
        raise NotImplementedError
