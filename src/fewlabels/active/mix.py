"""Labels of instances beside labels of bags: each level's own, and what each tells the other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fewlabels.active.classes import find_link, level_classes
from fewlabels.active.settings import Settings
from fewlabels.assessment.sample import MIN_LABELS
from fewlabels.bags.choosing import is_for_bags, sees_instances
from fewlabels.core.answers import Answers, Level, Selected
from fewlabels.core.arrays import Floats, Ints, Values, members
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.items import Items
from fewlabels.core.link import Across, Link
from fewlabels.core.ratings import Ratings
from fewlabels.raters import Evidence, fit_evidence
from fewlabels.raters.linking import weigh_levels
from fewlabels.raters.vote import SLIP
from fewlabels.sources.instances import instances_of, origin_of
from fewlabels.sources.levels import Pool
from fewlabels.sources.tiles import owners, tiles_to_learn_from

_SETTLED = 0.98


@dataclass(frozen=True, eq=False)
class Mix:
    """Bags with the answers at both levels, either of which may have none. Making one reads no slide.

    `of_instances` is coded against the ids that it names. `owner` and `position` say where each of those lies. `lone`
    is the link to use while no bag has a label.
    """

    pool: Pool
    of_bags: Ratings
    of_instances: Ratings
    owner: Ints
    position: Ints
    settings: Settings
    lone: Link | None = None

    @classmethod
    def of(cls, pool: Pool, settings: Settings) -> "Mix":
        """Check and code the answers of a pool whose rows are bags."""
        bags, answers, instances = pool.items, pool.of_instances, instances_of(pool.items)
        if len(unknown := np.flatnonzero(instances.locate(answers.id)[0] < 0)):
            names = dict.fromkeys(answers.id[unknown].tolist())
            start = "" if answers.file[unknown[0]] is None else f"{answers.where(unknown[0])}: "
            raise InputError(
                f"{start}{count(len(names), 'id')} not found in {bags.source}: {listing(names)}. Its bags look like "
                f"{listing(bags.ids[:3])}, and its instances like "
                f"{listing(instances.members(int(instances.sizes.argmax()))['id'][:3])}. "
                "Correct or remove those labels."
            )
        inner, outer = level_classes(answers, pool.of_rows, settings)
        of_bags = Ratings.from_answers(pool.of_rows, bags, classes=outer, kind=settings.kind)
        of_instances = Ratings.from_answers(answers, classes=inner, kind=settings.kind)
        return cls(pool, of_bags, of_instances, *instances.locate(of_instances.ids), settings)

    @property
    def both(self) -> bool:
        """Whether each level has labels."""
        return bool(len(self.of_bags) and len(self.of_instances))

    @property
    def bags_lead(self) -> bool:
        """Whether the loop's rows are the bags. A few labels of slides do not end a loop on tiles, nor the reverse."""
        bags, instances = self.of_bags, self.of_instances
        n_bags, n_instances = len(np.unique(bags.target)), len(np.unique(instances.target))
        asked = (bags.selected != Selected.GIVEN).any() and not (instances.selected == Selected.AUDIT).any()
        varied = n_bags > 0 and np.ptp(bags.label) > 0
        return bool(n_bags >= n_instances or (varied and (asked or n_bags >= MIN_LABELS or n_instances < MIN_LABELS)))

    def ratings(self, level: Level) -> Ratings:
        """One level's labels."""
        return self.of_bags if level == Level.BAG else self.of_instances

    def rows(self, level: Level, wanted: Values | None = None) -> tuple[Items, Answers, Ratings]:
        """A level's items, with its answers as they were given and as coded against those items."""
        items, answers, ratings = self.pool.items, self.pool.of_rows, self.of_bags
        if level == Level.ITEM:
            items, answers, scale = self._tiles(wanted), self.pool.of_instances, self.of_instances.scale
            ratings = Ratings.from_answers(answers, items, classes=scale.classes, kind=scale.kind)
        if self.both:
            others = len(np.unique(self.ratings(Level(1 - level)).target))
            note = f"Took the labels of {count(others, ('bag', 'instance')[level])} beside those of the {items.noun}s."
            items = replace(items, notes=(*items.notes, note))
        return items, answers, ratings

    def _tiles(self, wanted: Values | None) -> Items:
        """The instances as rows, in the groups of their bags. A sample of them has the labelled and the `wanted`."""
        bags, answers = self.pool.items, self.pool.of_instances
        source = origin_of(bags)
        ids = answers.id if wanted is None else np.concatenate([answers.id, wanted], dtype=object)
        tiles = tiles_to_learn_from(source, ids, lightly=self.bags_lead)
        if bags.group is not None:
            tiles = replace(tiles, group=np.append(bags.group.astype(object), np.array(None))[owners(bags, tiles)])
        return tiles if source.instances is None else tiles.grouped_by(answers)

    @cached_property
    def link(self) -> Link:
        """What ties the levels."""
        return self.lone or find_link(self.of_instances, self.owner, self.of_bags, self.settings.goal)

    @cached_property
    def _messages(self) -> tuple[Floats, Floats] | tuple[None, None]:
        if not (len(self.of_instances) and self.link.binds):
            return None, None
        return weigh_levels(self.of_instances, self.owner, self.of_bags, self.link, self.settings.consensus)

    def linked(self, level: Level, items: Items) -> Floats | None:
        """For each row of a level's items, the log-likelihood of each class from the other level's labels."""
        message = self._messages[level]
        if message is None or not self.both:
            return None
        if level == Level.BAG:
            return message
        linked = np.zeros((len(items), message.shape[1]))
        linked[items.index.find(self.of_instances.ids)] = message
        return linked

    def _opinion(self, level: Level) -> Evidence:
        """What all the labels, and no features, say of one level's labelled targets."""
        return fit_evidence(self.ratings(level), method=self.settings.consensus, linked=self._messages[level])

    def taught(self, level: Level, items: Items) -> Items:
        """A level's items with what a learner may know of the other level."""
        if not self.both or not self.link.speaks.size:
            return items
        if level == Level.ITEM:
            outer = self._opinion(Level.BAG)
            none = np.zeros(len(outer.rows), np.intp)
            across = Across(self.link, owners(self.pool.items, items), outer.rows, outer.belief, none)
            return replace(items, across=across)
        inner = self._opinion(Level.ITEM)
        owner, position, targets = self.owner[inner.rows], self.position[inner.rows], inner.belief @ self.link.speaks
        marks = {bag: (position[own], targets[own]) for bag, own in enumerate(members(owner)) if len(own)}
        across = Across(self.link, np.arange(len(items)), owner, inner.belief, position)
        # A method that sees only whole bags cannot take marks. They still reach it through its bags' labels.
        whole = is_for_bags(self.settings.learner) and not sees_instances(self.settings.learner)
        return replace(items, marks=None if whole else marks, across=across)

    @cached_property
    def plain_bags(self) -> Floats:
        """For each bag, the chance by the labels alone that it is plain. NaN where no label says."""
        chance, plain = np.full(len(self.pool.items), np.nan), self.link.plain
        if plain < 0:
            return chance
        if (message := self._messages[Level.BAG]) is not None:
            found = message.max(axis=1)
            chance[found > 0] = 1 / (1 + np.exp(found[found > 0]))
        if len(self.of_bags):
            outer = self._opinion(Level.BAG)
            chance[outer.rows] = outer.belief[:, plain]
        return chance

    def informed(self, level: Level, items: Items, proba: Floats) -> Floats:
        """A model's probabilities for a level's rows, given the other level's labels."""
        if not self.link.binds:
            return proba
        if level == Level.BAG:
            if (message := self._messages[level]) is None:
                return proba
            # The model has seen the same signs, so it may not argue against them.
            found = message.max(axis=1, keepdims=True)
            least, plain = np.where(found > 0, np.tanh(found / 2), 0), proba[:, [self.link.plain]]
            others = (proba + 1e-12) * (np.arange(proba.shape[1]) != self.link.plain)
            return proba + np.maximum(plain - (1 - least), 0) * (
                others / others.sum(axis=1, keepdims=True) - (others == 0)
            )
        plain = np.append(np.nan_to_num(self.plain_bags), 0)
        if not (plain > 0.5).any():
            return proba
        odds = (proba + 1e-12) * np.where(
            self.link.signs, 1 - plain[owners(self.pool.items, items), None] + SLIP, 1 + SLIP
        )
        return odds / odds.sum(axis=1, keepdims=True)

    def with_settled(self, level: Level, items: Items, ratings: Ratings, belief: Floats) -> tuple[Ratings, Floats]:
        """A level's ratings and belief, with gold for each rated row that the other level leaves in no doubt."""
        if (linked := self.linked(level, items)) is None:
            return ratings, belief
        if level == Level.BAG:
            sure = linked.max(axis=1) > np.log(_SETTLED / (1 - _SETTLED))
        else:
            sure = np.zeros(len(items), bool)
            sure[items.index.find(self.of_instances.ids)] = self.plain_bags[self.owner] > _SETTLED
        sure[ratings.target[ratings.gold]] = False
        rows, first = np.unique(ratings.target, return_index=True)
        rows, first = rows[sure[rows]], first[sure[rows]]
        allowed = linked[rows] >= linked[rows].max(axis=1, keepdims=True)
        classes, belief = ((belief[rows] + 1e-9) * allowed).argmax(axis=1), belief.copy()
        belief[rows] = np.eye(belief.shape[1])[classes]
        more = ratings[np.r_[np.arange(len(ratings)), first]]
        gold, hinted = np.r_[ratings.gold, np.ones(len(rows), bool)], np.r_[ratings.hinted, np.zeros(len(rows), bool)]
        return replace(more, label=np.r_[ratings.label, classes], gold=gold, hinted=hinted), belief
