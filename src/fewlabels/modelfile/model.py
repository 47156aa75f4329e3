"""A trained model, free of its pool."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from fewlabels.assessment.seen import Seen
from fewlabels.core.answers import Answers, Level, as_level
from fewlabels.core.arrays import Bools, Floats, Values
from fewlabels.core.cause import named_cause
from fewlabels.core.decision import Goal, decide
from fewlabels.core.errors import InputError, count
from fewlabels.core.items import Items, Recipe
from fewlabels.core.learner import Learner
from fewlabels.core.link import Link
from fewlabels.core.predictions import Predictions
from fewlabels.core.progress import track
from fewlabels.core.scale import Scale
from fewlabels.modelfile.archive import write_archive
from fewlabels.modelfile.either_level import predictions_at
from fewlabels.modelfile.estimator import LEARNER_METHODS
from fewlabels.modelfile.familiarity import Familiarity
from fewlabels.modelfile.instance_scores import deciding_slides, scored_bags
from fewlabels.modelfile.levels import ODDS_RANGE, InstanceOdds
from fewlabels.modelfile.methods import Unsavable
from fewlabels.modelfile.streaming import predicted, stream_for
from fewlabels.sources import read_answers, read_items
from fewlabels.sources.instances import instances_of
from fewlabels.sources.levels import Pool, with_levels
from fewlabels.sources.tabled import broken_rows
from fewlabels.tables.frames import table_like, to_polars
from fewlabels.tables.spool import Spool
from fewlabels.tables.write import check_table_path, write_frames

if TYPE_CHECKING:
    from fewlabels.assessment.summary import Assessment

_INSTANCES_AT_ONCE = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `train` writes and `ActiveLearner.model` gives. It takes raw tables, arrays or image folders.

    A model that learnt from bags gives a label for each bag. It also takes HDF5 folders and lists of 2-D arrays.
    One that learnt from both bags and instances holds a model of each, and `level=` chooses between them.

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
    link: Link | None = None
    other: "Model | None" = None

    def __repr__(self) -> str:
        return f"Model({self.scale})"

    @property
    def classes_(self) -> Values:
        """The classes, in the order of the columns of `predict_proba`."""
        return self.scale.values

    @property
    def level(self) -> Level:
        """What it labels, unless it is asked for the other."""
        return Level.BAG if "bags" in self.recipe else Level.ITEM

    def at(self, level: Any) -> "Model | None":
        """The model of the "item" or the "bag" level, or None if that had no labels."""
        if as_level(level) == self.level:
            return self
        return self.other and replace(self.other, link=self.link, other=replace(self, link=None, other=None))

    def checked_link(self) -> Link:
        """What takes the classes of instances to those of bags."""
        if self.link is None:
            raise InputError("This model has no classes of instances from which to tell a bag's. Give labels of bags.")
        return self.link

    def read(self, source: Any, **options: Any) -> Items:
        """New data with the features that the model trained on. The options are those of `read_items`."""
        return read_items(source, recipe=self.recipe, **options)

    def predictions(self, source: Any, level: Any = None) -> Predictions:
        """Ids, labels and probabilities together. With `level`, for each "item" or each "bag", whichever had labels."""
        return predictions_at(self, source, level)

    def proba(self, items: Items) -> Floats:
        """The learner's probabilities for items that `read` gave."""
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

    def predict_blocks(self, source: Any, **options: Any) -> Iterator[pl.DataFrame]:
        """The table that `predict` writes, a block at a time, so that a CSV or Parquet file may be larger than memory.

        The options are those of `read_items`. Inside `fewlabels.workers`, a cluster may do the work.
        """
        return (self.table(*block) for block in predicted(self, stream_for(self, source, **options)))

    def write_predictions(self, source: Any, path: str | os.PathLike[str], **options: Any) -> None:
        """Write `predict_blocks` as one CSV, TSV, Parquet or xlsx file."""
        check_table_path(path)
        spool = Spool()
        for block in self.predict_blocks(source, **options):
            spool.append(block)
        write_frames(path, spool)

    def table(self, items: Items, made: Predictions, unusual: Bools) -> pl.DataFrame:
        """`columns`, and whether each item is unusual."""
        return to_polars({**self.columns(items, made), "unusual": pl.Series(["no", "yes"]).gather(unusual.view("u1"))})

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
            if named is None and self.level == Level.BAG and self.link is not None and self.link.binds:
                named = 1 - self.link.plain
            return {"score": self.learnt_cause if named is None else named}
        return {f"score_{name}": code for code, name in enumerate(self.scale.classes)}

    def scored_bags(self, source: Any, smooth: float = 0) -> Iterator[pl.DataFrame]:
        """The rows of `score_instances`, a bag at a time."""
        model = self.at(Level.BAG)
        if model is None:
            raise InputError("This model learnt from single items, not from bags. Use predict_proba.")
        bags, scorer = model.read(source), model.learner
        if model._scoring_model is not None:
            scorer = InstanceOdds(model.predictions(bags, Level.ITEM), model.checked_link())  # type: ignore[assignment]
        return scored_bags(scorer, bags, model.score_columns, smooth)

    @property
    def _scoring_model(self) -> "Model | None":
        """The model of instances, if its classes speak for those of these bags."""
        return self.other if self.link is not None and self.link.speaks.any(axis=0).sum() > 1 else None

    @property
    def map_range(self) -> Floats | None:
        """For each class of bag, the scores of a plain and of a telling instance. None if there are no scores."""
        return self.score_range if self._scoring_model is None else np.outer(ODDS_RANGE, np.ones(len(self.classes_)))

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
        if items.instances is None and 0 < np.count_nonzero(answers.level) < len(answers):
            note = f"The test is of items, so it leaves out {count(int(answers.level.sum()), 'label')} of bags."
            items, answers = replace(items, notes=(*items.notes, note)), answers[answers.level == Level.ITEM]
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

    def tested_by(self, source: Any, labels: Any = None) -> "list[Model]":
        """The models that some labels can test: this one first, and the other level's if there is one."""
        if self.other is None:
            return [self]
        items = self.read(source)
        given = items.labels if labels is None else labels
        levels = set() if given is None else set(with_levels(items, read_answers(given, items=items)).level.tolist())
        models = (self.at(level) for level in (self.level, self.other.level) if level in levels)
        return [model for model in models if model is not None] or [self]

    def evaluate(self, source: Any, labels: Any = None) -> "Assessment":
        """Test on outside items. `labels` is a labels file or table; by default, the items' `label` column."""
        from fewlabels.assessment.outside import assess_outside

        model = self.tested_by(source, labels)[0]
        items, answers = model.test_set(source, labels)
        return assess_outside(items, answers, model.predictions(items), model.seen)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, which `fewlabels.load` opens."""
        write_archive(path, "model", self._contents())

    def _contents(self) -> dict[str, Any]:
        try:
            learner = LEARNER_METHODS.to_plain(self.learner)
        except Unsavable as error:
            raise InputError(
                f"A model file holds no code, so it cannot hold {error}. Use a fewlabels learner or a scikit-learn "
                "estimator with plain settings, or save the ActiveLearner and pass your learner to load."
            ) from error
        parts = {name: vars(getattr(self, name)) for name in ("scale", "goal", "familiarity", "seen")}
        levels = {"link": self.link and vars(self.link), "other": self.other and self.other._contents()}
        return {**vars(self), **parts, **levels, "learner": learner}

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
            Link(**contents["link"]) if contents.get("link") else None,
            cls.from_contents(contents["other"]) if contents.get("other") else None,
        )
        example = Items.ready(model.familiarity.examples[:1])
        model.familiarity.unusual(example.features)
        if "bags" in model.recipe:
            example = replace(example, instances=[np.array([model.recipe["bags"]["centre"]])])
        if hasattr(model.learner, "example"):
            example = model.learner.example()
        Predictions(example.ids, model.learner.proba(example), model.scale, model.class_weights).columns()
        return model
