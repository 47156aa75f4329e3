"""The one loop that the library, the commands and the simulations all drive."""

import os
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from fewlabels.active.asked import Asked, corrected, lined_up
from fewlabels.active.asking import Asking
from fewlabels.active.everywhere import pool_predictions
from fewlabels.active.fitted import Fitted
from fewlabels.active.settings import Settings
from fewlabels.active.strategies import Strategy, make_strategy
from fewlabels.assessment.curve import Advice
from fewlabels.assessment.estimate import Estimate, too_few
from fewlabels.assessment.summary import Assessment
from fewlabels.core.answers import NO_ANSWERS, Answers, Level, as_level
from fewlabels.core.arrays import Floats, Values, as_values
from fewlabels.core.decision import Goal, Objective
from fewlabels.core.items import Items
from fewlabels.core.predictions import Predictions
from fewlabels.core.ratings import Ratings
from fewlabels.core.scale import Kind, check_declared
from fewlabels.learners.registry import opened, reads_pixels
from fewlabels.modelfile.archive import write_archive
from fewlabels.modelfile.model import Model
from fewlabels.sources import read_items
from fewlabels.sources.answers import read_labels
from fewlabels.sources.instances import origin_of
from fewlabels.sources.leaks import without_label_copies
from fewlabels.sources.levels import with_levels
from fewlabels.sources.saving import source_from_plain, source_to_plain

if TYPE_CHECKING:
    from fewlabels.raters.quality import Quality


class ActiveLearner(Asking):
    """Says which items to label, learns from the answers, and says how good it is.

    Parameters
    ----------
    items : path, array, dataframe or Items
        The pool: a table, or a folder of images or of HDF5 files. A `label` column is neither a feature nor told;
        see `add`. Labels may be for items, for bags or both. The level with the main labels gives the rows: see `at`.
    classes : sequence, optional
        The classes, in order. Any other label is then an error. By default they come from the labels.
    strategy : str or Strategy
    learner : str, Learner or scikit-learn classifier
    audit : float
        The share of the questions that is drawn at random, for `estimate`.
    random_state : int, optional
        With the same seed, items and answers, the questions are the same.
    kind : {"categorical", "ordinal", "continuous"}, optional
        By default, decimals are measurements and all else is a class.
    objective : {"accuracy", "balanced"}
        "balanced" makes each class count alike, however rare.
    positive, threshold : optional
        With two classes: predict `positive` when its probability is above `threshold`.
    consensus : str
        How the labels of several raters are combined. See `fewlabels.raters.Consensus`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> flowers, species = load_iris(return_X_y=True)
    >>> loop = ActiveLearner(flowers)
    >>> for _ in range(3):
    ...     ids = loop.ask(10)
    ...     loop.tell(ids, species[ids])
    >>> bool((loop.predict(flowers) == species).mean() > 0.9)
    True
    """

    def __init__(
        self,
        items: Any,
        classes: Sequence[Any] | None = None,
        strategy: str | Strategy = "auto",
        learner: Any = "auto",
        audit: float = 0.2,
        random_state: int | None = 0,
        *,
        kind: Kind | None = None,
        objective: Objective = "accuracy",
        positive: Any = None,
        threshold: float | None = None,
        consensus: str = "auto",
    ) -> None:
        seed = int(
            random_state if isinstance(random_state, Integral) else np.random.default_rng(random_state).integers(2**31)
        )
        declared, goal = check_declared(classes, kind), Goal(objective, positive, threshold)
        self.settings = Settings(declared, kind, make_strategy(strategy), learner, consensus, audit, goal, seed)
        self.notes: dict[str, float] = {}
        """The strategy's figures about the latest round, such as the consensus ratio."""
        self._like = items.iloc[:0] if hasattr(items, "iloc") else None
        self._source = origin_of(read_items(items))
        self.settings = replace(self.settings, learner=opened(learner, self._source))
        self._fitted = Fitted.of(self._source, NO_ANSWERS, self.settings)
        self._asked = Asked()
        self._memory: dict[str, Any] = {}
        self._last_read: dict[Any, Items] = {}

    def __repr__(self) -> str:
        return f"ActiveLearner({self.items!r}, {self.ratings!r})"

    @property
    def items(self) -> Items:
        """The pool."""
        return self._fitted.items

    @property
    def ratings(self) -> Ratings:
        """The labels so far."""
        return self._fitted.ratings

    @property
    def classes_(self) -> Values:
        """The classes, in the order of the columns of `predict_proba`."""
        return self.ratings.scale.values

    def tell(
        self,
        ids: Any,
        labels: Any,
        rater: Any = None,
        *,
        level: Any = "item",
        gold: Any = False,
        replace: bool = False,
    ) -> None:
        """Give labels, for any items. If one is refused, none is taken.

        `rater`, `level` and `gold` take one value, or one for each label. "?" or "skip" says that the rater cannot
        tell. None or NaN is no answer yet. A second label for an item is a second opinion; with `replace`, it is a
        correction of what that rater said before.
        """
        levels = list(map(as_level, as_values(level).tolist()))
        names, log = as_values(ids), self._fitted.log
        told = Answers.of(names, lined_up(names, labels, ids), rater=rater, level=levels, gold=gold)
        told, asked = self._asked.answered(self.items, told)
        told = with_levels(self._source, told)
        log, source = Answers.joined(corrected(log, told) if replace else (log, told)), self._source
        if "measured" not in source.recipe:  # a table or an array of the user's own
            source = without_label_copies(source, log, (), so_far=True)
        self._take(source, log, asked)

    def add(self, labels: Any, **options: Any) -> None:
        """Take labels files, filled-in sheets, a folder of them, or a table. The options are those of `read_answers`.

        A feature that proves to be a copy of the labels is left out. `items.notes` says so, and what else was assumed.
        A file that is added again gives only its new labels.
        """
        log = self._fitted.log
        read = read_labels(labels, items=self._source, earlier=log, **options)
        answers = with_levels(self._source, read.answers)
        source = replace(self._source, notes=tuple(dict.fromkeys([*self._source.notes, *read.notes])))
        every = Answers.joined([log, answers])
        source = without_label_copies(source.grouped_by(answers), every, read.label_columns, so_far=True)
        self._take(source, every, self._asked)

    def _take(self, source: Items, log: Answers, asked: Asked) -> None:
        before = self.items
        self._fitted = Fitted.of(source, log, self.settings)
        if source.recipe is not self._source.recipe:
            self._memory, self._last_read = {}, {}
        self._source, self._asked = source, asked
        if self.items.ids is not before.ids:  # the rows are now other things, such as bags
            self._asked, self._memory, self._last_read = asked.away_from(before), {}, {}

    @property
    def levels(self) -> tuple[str, ...]:
        """Which of "item" and "bag" have labels. The first is that of `items`, if that has any."""
        fitted = self._fitted
        order = (fitted.level, Level(1 - fitted.level))
        counts = (len(fitted.ratings), len(fitted.mix.ratings(order[1])) if fitted.mix else 0)
        return tuple(level.name.lower() for level, n in zip(order, counts, strict=True) if n)

    def at(self, level: Any) -> "ActiveLearner":
        """The loop as it stands, with each "item" or each "bag" as a row: for that level's estimate, report or model.

        It is a snapshot. Go on telling the loop itself.
        """
        view = copy(self)
        view._fitted = self._fitted.at(as_level(level))
        view._asked, view._memory, view._last_read = Asked(), {}, {}
        return view

    def quality(self, level: Any = None) -> "Quality":
        """How good each rater is, at one level. Its `columns` are those of `raters.csv`."""
        return (self._fitted if level is None else self._fitted.at(as_level(level))).quality

    def predictions(self, X: Any = None, level: Any = None, *, labelled: bool = True) -> Predictions:
        """Ids, labels and probabilities together, for new items or for the pool.

        With `level`, they are for every "item" or every "bag", whichever of those have labels. Without `labelled`,
        the pool gets the model's own, with no label written over them.
        """
        fitted = self._fitted
        if X is None:
            return pool_predictions(fitted if level is None else fitted.at(as_level(level)), labelled)
        if level is None and len(fitted.ratings) and not (fitted.level == Level.ITEM and fitted.bounded):
            return fitted.predictions(self._read(X))
        return fitted.model().predictions(X, fitted.level if level is None else level)

    def _read(self, X: Any) -> Items:
        """New items. A small array that comes again, as a test set does after each round, is read only once."""
        if not (type(X) is np.ndarray and X.dtype.kind in "biuf" and X.size <= 2**20):
            return read_items(X, recipe=self.items.recipe)
        key = X.dtype, X.shape, X.tobytes()
        if key not in self._last_read:
            self._last_read = {key: read_items(X, recipe=self.items.recipe)}
        return self._last_read[key]

    def predict(self, X: Any = None) -> Values:
        """A label for each new item. With no argument: for the pool, in its order, with its labels counted."""
        return self.predictions(X).labels

    def predict_proba(self, X: Any = None) -> Floats:
        """A probability for each item and each of `classes_`. With no argument, for the pool."""
        return self.predictions(X).proba

    def estimate(self) -> Estimate:
        """The accuracy on new items, with a 95% interval. With too few fair labels, it has no number."""
        if not self.items.features.shape[1]:
            return Estimate(None, None, None, "audit", 0, note="The items have no features, so there is no model.")
        return self._fitted.assessor.estimate if len(self.ratings) else too_few("audit", 0)

    def advice(self) -> Advice:
        """Whether more labels are likely to pay."""
        return self._fitted.assessor.advice if len(self.ratings) else Advice(False, "there are no labels yet.")

    def assess(self) -> Assessment:
        """The estimate with results by class, the learning curve, advice, and the labels that look wrong."""
        return self._fitted.assessor.assessment

    def cross_validated(self) -> Floats:
        """For the pool, the probabilities from models that saw neither the item nor its group. NaN if unlabelled."""
        trial = self._fitted.assessor.cross_validated
        proba = np.full((len(self.items), trial.proba.shape[1]), np.nan)
        proba[trial.rows] = trial.proba
        return proba

    def model(self) -> Model:
        """The model as it stands, without the pool's ids. It keeps the features of some rows."""
        return self._fitted.model()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the pool's features, the answers and the settings, so that `fewlabels.load` can carry on."""
        crops = reads_pixels(self.settings.learner)
        contents = {
            "arguments": self.settings.to_plain(),
            "items": source_to_plain(self._source, self._fitted.mix is not None, crops),
            "answers": vars(self._fitted.log),
            "asked": vars(self._asked),
            "pandas": self._like is not None,
        }
        write_archive(path, "loop", contents)

    @classmethod
    def from_contents(cls, contents: dict[str, Any], **own: Any) -> "ActiveLearner":
        """The loop that `save` wrote. `own` has the caller's learner or strategy, in place of the saved one."""
        loop = cls(source_from_plain(contents["items"]), **Settings.arguments(contents["arguments"], own))
        loop._take(loop._source, Answers(**contents["answers"]), loop._asked)
        loop._asked = Asked(**contents["asked"])
        if contents.get("pandas") and find_spec("pandas"):
            loop._like = import_module("pandas").DataFrame()
        return loop
