"""What follows from one state of the labels. Each part is worked out when it is first needed."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fewlabels.active.classes import aimed, level_goal, lone_link
from fewlabels.active.mix import Mix
from fewlabels.active.settings import Settings
from fewlabels.assessment.audit import History
from fewlabels.assessment.pool import PoolAssessor
from fewlabels.assessment.sample import MIN_LABELS
from fewlabels.assessment.seen import Seen
from fewlabels.assessment.trial import Training
from fewlabels.bags.choosing import is_for_bags, learner_for, linked_learner
from fewlabels.core.answers import Answers, Level, Selected
from fewlabels.core.arrays import Floats, Values
from fewlabels.core.decision import Goal
from fewlabels.core.errors import InputError
from fewlabels.core.items import Items
from fewlabels.core.learner import Learner
from fewlabels.core.link import Link
from fewlabels.core.predictions import Predictions
from fewlabels.core.ratings import Ratings
from fewlabels.core.threads import serial_blas
from fewlabels.modelfile.familiarity import Familiarity
from fewlabels.modelfile.instance_scores import score_scale
from fewlabels.modelfile.model import Model
from fewlabels.raters import Evidence, fit_evidence
from fewlabels.raters.evidence import FEWEST_TO_PREDICT
from fewlabels.raters.out_of_fold import OutOfFold
from fewlabels.sources.instances import instances_of, origin_of
from fewlabels.sources.levels import Pool

if TYPE_CHECKING:
    from fewlabels.raters.quality import Quality

_PREVALENCE_SAMPLE = 5000
_EARLY_LABELS = 300


@dataclass(frozen=True, eq=False)
class Fitted:
    """One level of a pool with its answers. Making one checks the answers, and fits nothing.

    `log` has every answer, and `answers` those about the rows of `items`. `mix` is there once bags are in play.
    """

    items: Items
    answers: Answers
    ratings: Ratings
    settings: Settings
    log: Answers
    source: Items
    mix: Mix | None = None
    _levels: dict[Level, "Fitted"] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, items: Items, answers: Answers, settings: Settings, *, bags: bool = False) -> "Fitted":
        """Code the answers against the pool, at the level that leads. With `bags`, that is the bags'."""
        bags, source = bags or is_for_bags(settings.learner), origin_of(items)
        pool = Pool.of(source, answers, bags=bags)
        if pool.items.instances is None:
            ratings = Ratings.from_answers(pool.of_rows, pool.items, classes=settings.classes, kind=settings.kind)
            return cls(pool.items, pool.of_rows, ratings, settings, answers, source)
        mix = Mix.of(pool, settings)
        level = Level.BAG if bags or mix.bags_lead else Level.ITEM
        return cls(*mix.rows(level), settings, answers, source, mix)

    @property
    def level(self) -> Level:
        """What the rows are."""
        return self.items.level

    def at(self, level: Level) -> "Fitted":
        """The same labels, with the instances or the bags as rows."""
        if level == self.level:
            return self
        if level not in self._levels:
            mix = self.mix or Mix.of(Pool.of(self.source, self.log, bags=True), self.settings)
            levels = {self.level: self}
            self._levels[level] = Fitted(*mix.rows(level), self.settings, self.log, self.source, mix, levels)
        return self._levels[level]

    def with_instances(self, ids: Values) -> "Fitted":
        """The level of instances, with these ids among its rows even where those are a sample of large slides."""
        tiles = self.at(Level.ITEM)
        if tiles.whole or tiles.mix is None:
            return tiles
        return Fitted(*tiles.mix.rows(Level.ITEM, ids), self.settings, self.log, self.source, tiles.mix)

    @property
    def whole(self) -> bool:
        """Whether the rows are all that there is at their level, and not a sample of large slides."""
        source = self.source
        return (
            self.level == Level.BAG or source.instances is None or len(self.items) == instances_of(source).sizes.sum()
        )

    @property
    def other(self) -> "Fitted":
        """The level that this is not."""
        return self.at(Level(1 - self.level))

    @property
    def mixed(self) -> bool:
        """Whether both levels have labels."""
        return self.mix is not None and self.mix.both

    @property
    def bounded(self) -> bool:
        """Whether enough bags have labels for their model to have a say in the classes of instances."""
        return self.mix is not None and len(np.unique(self.mix.of_bags.target)) >= MIN_LABELS

    @cached_property
    def history(self) -> History:
        """What has been asked and answered."""
        return History.of(self.answers, self.ratings)

    @cached_property
    def goal(self) -> Goal:
        """What the user wants of this level."""
        if self.mix is None or not self.mixed:
            return self.settings.goal
        return level_goal(self.settings.goal, self.ratings.scale, self.mix.ratings(Level(1 - self.level)).scale)

    @cached_property
    def _taught(self) -> Items:
        return self.items if self.mix is None else self.mix.taught(self.level, self.items)

    @cached_property
    def _linked(self) -> Floats | None:
        return None if self.mix is None else self.mix.linked(self.level, self.items)

    def _fresh_learner(self) -> Any:
        make = linked_learner if self.mix is not None and len(self.mix.of_instances) else learner_for
        scale, settings = self.ratings.scale, self.settings
        return aimed(make(self._taught, scale.kind, settings.learner, settings.seed), scale, self.goal)

    @cached_property
    def evidence(self) -> Evidence:
        """The belief about each labelled item, and the learner fitted to it."""
        if not len(self.ratings):
            own = " To use the items' own label column, call `loop.add(loop.items.labels)`."
            raise InputError(f"There are no labels yet. Give some first.{own if self.items.labels else ''}")
        learner = self._fresh_learner() if self.items.features.shape[1] else None
        method, seed = self.settings.consensus, self.settings.seed
        return fit_evidence(self.ratings, self._taught, learner, method=method, seed=seed, linked=self._linked)

    @cached_property
    def unseen(self) -> Floats | None:
        """What the features alone say of each labelled item, for a plan to choose its second opinions by.

        The evidence has that once raters have met. A team's first second opinions should go to suspect labels too.
        """
        evidence, raters = self.evidence, np.unique(self.ratings.rater[~self.ratings.gold])
        if evidence.predicted is not None or len(raters) < 2:
            return evidence.predicted
        if not FEWEST_TO_PREDICT <= len(evidence.rows) <= _EARLY_LABELS:
            return None
        guide = OutOfFold(self._fresh_learner(), self._taught, evidence.rows, evidence.belief, self.settings.seed)
        return guide.predict(evidence.belief)

    @property
    def learner(self) -> Learner:
        """The fitted learner."""
        if self.evidence.learner is None:
            raise InputError(f"There are no features in {self.items.source}, so there is nothing to learn from.")
        return self.evidence.learner

    @cached_property
    def _prevalence(self) -> Floats:
        if self.evidence.learner is None:
            return self.evidence.belief.mean(axis=0)
        sample = self.items.shuffled(f"prevalence {self.settings.seed}")[:_PREVALENCE_SAMPLE]
        return self.learner.proba(self.items, sample).mean(axis=0)

    @cached_property
    def class_weights(self) -> Floats:
        """What a right answer is worth in each class."""
        if not len(self.ratings):
            return np.ones(len(self.ratings.scale.classes))
        return self.goal.weights(self.ratings.scale, lambda: self._prevalence)

    @cached_property
    def link(self) -> Link | None:
        """What takes the classes of labelled instances to those of bags. None where only bags have labels."""
        if self.mix is not None and self.mixed:
            return self.mix.link
        if self.level == Level.BAG or self.ratings.scale.kind == "continuous":
            return None
        units, labels = self.items.units[self.evidence.rows], self.evidence.belief.argmax(axis=1)
        varied = self.items.bag is not None and np.unique([units, labels], axis=1).shape[1] > 1.1 * len(
            np.unique(units)
        )
        return lone_link(self.ratings.scale, self.goal, self._prevalence if varied else None)

    @serial_blas
    def predictions(self, items: Items | None = None) -> Predictions:
        """For new items, or for the rows. There a labelled item has the belief that its labels give."""
        if items is not None:
            return Predictions(items.ids, self.learner.proba(items), self.ratings.scale, self.class_weights)
        evidence = self.evidence
        if evidence.learner is None:
            belief = np.tile(evidence.belief.mean(axis=0), (len(self.items), 1))
        else:
            belief = evidence.learner.proba(self.items)
        if self.mix is not None and self.mixed:
            belief = self.mix.informed(self.level, self.items, belief)
        belief[evidence.rows] = evidence.belief
        return Predictions(self.items.ids, belief, self.ratings.scale, self.class_weights)

    @cached_property
    def _own_model(self) -> Model:
        items, evidence = self.items, self.evidence
        learner, seen = self.learner, Seen.of(items, evidence.rows)
        familiarity = Familiarity.of(items, self.settings.seed)
        scores = score_scale(learner, items, evidence.rows, evidence.belief)
        return Model(
            items.recipe, self.ratings.scale, learner, self.goal, self.class_weights, familiarity, seen, *scores
        )

    def model(self) -> Model:
        """The model of this level, which holds the other's too if that has labels."""
        if not len(self.ratings) and self.mix is not None and len(self.mix.ratings(Level(1 - self.level))):
            return self.other.model()
        return replace(self._own_model, link=self.link, other=self.other._own_model if self.mixed else None)

    @cached_property
    def assessor(self) -> PoolAssessor:
        """How good the learner is."""
        evidence, ratings, seed = self.evidence, self.ratings, self.settings.seed
        # A file of given labels is often sorted by class, so the learning curve takes those in a random order.
        turn = np.full(len(self.items), len(ratings))
        np.minimum.at(turn, ratings.target, np.where(ratings.selected == Selected.GIVEN, -1, np.arange(len(ratings))))
        order = np.lexsort((self.items.index.lots(f"curve {seed}")[evidence.rows], turn[evidence.rows]))
        blind, truth = ratings[~ratings.hinted], np.zeros((len(self.items), evidence.opinion.shape[1]))
        truth[evidence.rows] = evidence.opinion
        if self.log.hinted.any() and len(blind):  # a label that followed a hint would flatter the model
            unhinted = fit_evidence(blind, method=self.settings.consensus)
            truth[unhinted.rows] = unhinted.opinion
        rows = evidence.rows[order]
        training = Training(
            *(self._taught, rows, evidence.belief[order], truth[rows]),
            *(ratings.scale, self.class_weights, self._fresh_learner(), seed),
        )
        return PoolAssessor(training, self.learner, self.history, blind)

    @cached_property
    def quality(self) -> "Quality":
        """How good each rater is at this level. What the other level settles checks them as gold does."""
        from fewlabels.raters.quality import Quality
        from fewlabels.raters.study import Study

        ratings, evidence, scale = self.ratings, self.evidence, self.ratings.scale
        ratings, belief = (
            ratings[~(ratings.gold & ratings.hinted)],
            np.zeros((len(self.items), evidence.belief.shape[1])),
        )
        belief[evidence.rows] = evidence.belief
        known = (
            (ratings, belief) if self.mix is None else self.mix.with_settled(self.level, self.items, ratings, belief)
        )
        named = self.goal.positive is not None and len(scale.classes) == 2
        study = Study(known[0], known[1], self.items.units, seed=self.settings.seed)
        return Quality(study, self.goal.positive_in(scale) if named else None)
