"""A trained model, free of its pool."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from fewlabels.assessment.outside import Seen, assess_outside
from fewlabels.assessment.summary import Assessment
from fewlabels.core.answers import Answers
from fewlabels.core.arrays import Bools, Floats, Values
from fewlabels.core.cause import named_cause
from fewlabels.core.decision import Goal, decide
from fewlabels.core.errors import InputError, count
from fewlabels.core.items import Items, Recipe
from fewlabels.core.learner import Learner
from fewlabels.core.predictions import Predictions
from fewlabels.core.progress import track
from fewlabels.core.scale import Scale
from fewlabels.modelfile.archive import write_archive
from fewlabels.modelfile.estimator import LEARNER_METHODS
from fewlabels.modelfile.familiarity import Familiarity
from fewlabels.modelfile.instance_scores import deciding_slides, scored_bags
from fewlabels.modelfile.methods import Unsavable
from fewlabels.sources import read_answers, read_items
from fewlabels.sources.instances import instances_of
from fewlabels.sources.items import broken_rows
from fewlabels.sources.levels import Pool, with_levels
from fewlabels.tables.frames import table_like

_INSTANCES_AT_ONCE = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `train` writes and `ActiveLearner.model` gives. It takes raw tables, arrays or image folders.

    A model that learnt from bags gives a label for each bag. It also takes HDF5 folders and lists of 2-D arrays.

    Examples
    --------
    >>> from fewlabels import ActiveLearner
    >>> loop = ActiveLearner([[1.0], [2.0], [3.0], [7.0], [8.0], [9.0]])
    >>> loop.tell([0, 1, 4, 5], ["low", "low", "high", "high"])
    >>> model = loop.model()
    >>> model.predict([[1.5], [8.5]]).tolist(), model.unusual([[3.5], [500.0]]).tolist()
    (['low', 'high'], [False, True])
    """

    recipe: Recipe
    scale: Scale
    learner: Learner
    goal: Goal
    class_weights: Floats
    familiarity: Familiarity
    seen: Seen
    score_range: Floats | None = None
    learnt_cause: int = 1

    def __repr__(self) -> str:
        return f"Model({self.scale})"

    @property
    def classes_(self) -> Values:
        """The classes, in the order of the columns of `predict_proba`."""
        return self.scale.values

    def read(self, source: Any, **options: Any) -> Items:
        """New data with the features that the model trained on. The options are those of `read_items`."""
        return read_items(source, recipe=self.recipe, **options)

    def predictions(self, source: Any) -> Predictions:
        """Ids, labels and probabilities together."""
        items = self.read(source)
        return Predictions(items.ids, self._proba(items), self.scale, self.class_weights)

    def _proba(self, items: Items) -> Floats:
        if items.instances is None:
            return self.learner.proba(items)
        # A bag learner keeps a summary of each bag that it reads, for refits. Here there are none to keep them for.
        blocks = np.array_split(np.arange(len(items)), 1 + int(instances_of(items).sizes.sum()) // _INSTANCES_AT_ONCE)
        blocks = [rows for rows in blocks if len(rows)]
        steps = track(blocks, "Predicting", len(blocks))
        return np.vstack([self.learner.proba(replace(items, _derived={}), rows) for rows in steps])

    def predict(self, source: Any) -> Values:
        """A label for each item."""
        return self.predictions(source).labels

    def predict_proba(self, source: Any) -> Floats:
        """A probability for each item and each of `classes_`."""
        return self.predictions(source).proba

    def unusual(self, source: Any) -> Bools:
        """Which items are unlike anything in the pool that the model came from."""
        items = self.read(source)
        return self.familiarity.unusual(items.features) | broken_rows(items)

    def columns(self, items: Items, made: Predictions) -> dict[str, Any]:
        """The table of some predictions. Where a bag is a patient's slides, `decided_by` names the telling one."""
        if items.instances is None:
            return made.columns()
        slides = deciding_slides(self.learner, items, decide(made.belief, made.class_weights))
        return made.columns() | ({} if slides is None else {"decided_by": slides})

    @property
    def score_columns(self) -> dict[str, int]:
        """The name of each column of instance scores, with the position of its class."""
        if len(self.scale.classes) == 2:
            named = named_cause(self.scale, self.goal)
            return {"score": self.learnt_cause if named is None else named}
        return {f"score_{name}": code for code, name in enumerate(self.scale.classes)}

    def scored_bags(self, source: Any, smooth: float = 0) -> Iterator[pl.DataFrame]:
        """The rows of `score_instances`, a bag at a time."""
        if "bags" not in self.recipe:
            raise InputError("This model learnt from single items, not from bags. Use predict_proba.")
        return scored_bags(self.learner, self.read(source), self.score_columns, smooth)

    def score_instances(self, source: Any, smooth: float = 0) -> Any:
        """A table with a row for each instance, bag by bag: `id`, `bag`, `row`, any place, and its score.

        With two classes, `score` is higher for the one with the cause: see `score_columns`. With more, each has
        a column `score_CLASS`. `smooth` averages the scores over neighbours, to about that many tiles away.
        """
        scores = pl.concat(self.scored_bags(source, smooth), how="diagonal")
        return table_like(source, scores.to_dict())

    def test_set(self, source: Any, labels: Any = None) -> tuple[Items, Answers]:
        """Outside items with their groups and labels. Bags are gathered as these labels ask: by slide or patient."""
        items = self.read(source)
        if labels is None and items.labels is None:
            raise InputError(f"There is no label column in {items.source}. Give the labels (--labels).")
        answers = with_levels(items, read_answers(items.labels if labels is None else labels, items=items))
        pool = Pool.of(items, answers, bags=items.instances is not None)
        if pool.items.noun != items.noun:
            raise InputError("These labels are for whole bags, but the model labels single items. Give theirs.")
        pool = replace(pool, items=pool.items.grouped_by(pool.of_rows))
        if not len(pool.of_instances):
            return pool.items, pool.of_rows
        if not len(pool.of_rows):
            raise InputError("These labels are for single items, but the model labels whole bags. Give theirs.")
        note = f"The test is of bags, so it leaves out {count(len(pool.of_instances), 'label')} of instances."
        return replace(pool.items, notes=(*pool.items.notes, note)), pool.of_rows

    def evaluate(self, source: Any, labels: Any = None) -> Assessment:
        """Test on outside items. `labels` is a labels file or table; by default, the items' `label` column."""
        items, answers = self.test_set(source, labels)
        return assess_outside(items, answers, self.predictions(items), self.seen)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, which `fewlabels.load` opens."""
        try:
            learner = LEARNER_METHODS.to_plain(self.learner)
        except Unsavable as error:
            raise InputError(
                f"A model file holds no code, so it cannot hold {error}. Use a fewlabels learner or a scikit-learn "
                "estimator with plain settings, or save the ActiveLearner and pass your learner to load."
            ) from error
        parts = {name: vars(getattr(self, name)) for name in ("scale", "goal", "familiarity", "seen")}
        write_archive(path, "model", {**vars(self), **parts, "learner": learner})

    @classmethod
    def from_contents(cls, contents: dict[str, Any]) -> "Model":
        """The model that `save` wrote, once it is seen to work."""
        model = cls(
            contents["recipe"],
            Scale(**contents["scale"]),
            LEARNER_METHODS.from_plain(contents["learner"]),
            Goal(**contents["goal"]),
            contents["class_weights"],
            Familiarity(**contents["familiarity"]),
            Seen(**contents["seen"]),
            contents["score_range"],
            contents["learnt_cause"],
        )
        example = Items.ready(model.familiarity.examples[:1])
        if "bags" in model.recipe:
            example = replace(example, instances=[np.array([model.recipe["bags"]["centre"]])])
        if hasattr(model.learner, "example"):
            example = model.learner.example()
        Predictions(example.ids, model.learner.proba(example), model.scale, model.class_weights).columns()
        return model
