"""Repeated cross-validation: the pools that a loop labels, and the items that test it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import joblib
import numpy as np
import polars as pl

from fewlabels.core.arrays import Ints, factorize
from fewlabels.core.errors import InputError, count
from fewlabels.core.folds import folds
from fewlabels.core.items import Items
from fewlabels.core.scale import Scale
from fewlabels.sources.columns import Step, column_numbers
from fewlabels.sources.encoding import encode, fit_recipe, identity_recipe, match_columns
from fewlabels.sources.instances import Instances, instances_of, numbered
from fewlabels.sources.tabled import cells_of
from fewlabels.studies.datasets import DataSet
from fewlabels.studies.design import Design
from fewlabels.studies.teams import Script
from fewlabels.tables import Table
from fewlabels.tables.headers import position_names

MOST_TESTED = 2000

_FEWEST_GOLD = 20
_MOST_SENT = 2**23  # numbers in all the bags, of which each run under way has a copy


@dataclass(frozen=True, eq=False)
class Split:
    """A pool and test items, with their classes kept apart from them. Every method gets the same `seed`.

    `script` has what a team would say of the pool.
    """

    pool: Items
    pool_truth: Ints
    test: Items
    test_truth: Ints
    scale: Scale
    seed: int
    script: Script | None = None


@dataclass(frozen=True, eq=False)
class Fold:
    """Where a split's items are, as positions among a data set's labelled rows."""

    repeat: int
    number: int
    pool: Ints
    test: Ints


class CrossValidation:
    """The folds of one data set. Making it checks them, and encodes nothing.

    With no features there is no model to test. Each fold is then all the items, and their consensus is tested.

    Attributes
    ----------
    folds : list of Fold
    labels : array of int
        The number of labels after each round.
    overlap : float
        Tested over untested units (groups, or else items) in a fold: Nadeau and Bengio's n₂ / n₁.
    split : callable
        From a fold to its `Split`. The latest is kept, since the methods take their turns on it.
    """

    def __init__(self, data: DataSet, design: Design) -> None:
        self.data, self._design = data, design
        self.modelled, raters = bool(data.items.features.shape[1]), design.raters
        if not (self.modelled or raters):
            raise InputError(f"There are no features in {data.items.source}, so there is nothing to learn from.")
        self._real = raters.replayed(data.ratings) if raters and raters.accuracies is None else None
        self.split = lru_cache(maxsize=1)(self._split)
        self.folds = [fold for repeat in range(design.repeats) for fold in self._deal(repeat)]
        smallest = min((len(fold.pool) for fold in self.folds), default=0)
        self.labels = design.rounds(smallest)
        if not len(self.labels):
            remedy = "a smaller --batch" if smallest else "items of more groups, since a group is never split"
            raise InputError(
                f"{data.name} has {count(len(data.rows), 'labelled item')}, which leaves {smallest:,} to choose "
                f"from once some are held out for the test. Give more labels, or {remedy}."
            )
        units = data.items.units[data.rows]
        tested = np.mean([len(np.unique(units[fold.test])) for fold in self.folds])
        self.overlap = float(tested / (len(np.unique(units)) - tested)) if self.modelled else 0.0

    def _deal(self, repeat: int) -> Iterator[Fold]:
        data, design = self.data, self._design
        if not self.modelled:
            every, gold = np.arange(len(data.rows)), np.isin(data.rows, data.ratings.target[data.ratings.gold])
            tested = every[gold] if self._real and gold.sum() >= _FEWEST_GOLD else every
            yield from (Fold(repeat, number, every, tested) for number in range(design.folds))
            return
        dealt = folds(data.items, data.rows, strata=data.truth, n_folds=design.folds, seed=self._seed(repeat))
        for number, (pool, test) in enumerate(dealt):
            lots = data.items.index.lots(f"sample {self._seed(repeat, number)}")[data.rows]
            yield Fold(
                repeat,
                number,
                pool[np.argsort(lots[pool])[: design.pool]],
                test[np.argsort(lots[test])[:MOST_TESTED]],
            )

    def _seed(self, *place: int) -> int:
        return int(np.random.SeedSequence(self._design.seed, spawn_key=place).generate_state(1)[0] >> 1)

    @property
    def notes(self) -> list[str]:
        """Where the data could not give what the design asks for."""
        design, notes = self._design, []
        if (dealt := len(self.folds) // design.repeats) < design.folds:
            notes.append(f"There are only enough groups or distinct items for {dealt} folds.")
        if self.labels[-1] < design.budget:
            notes.append(f"The pool is small, so labelling stops at {self.labels[-1]:,}.")
        return notes

    @cached_property
    def _columns(self) -> tuple[Table, dict[str, Step]]:
        """The columns that make features, parsed but not scaled, and how the whole table reads each."""
        cells = cells_of(self.data.items)
        table, recipe = cells.raw.table, self.data.items.recipe or identity_recipe(cells.inputs)
        steps = dict(zip(match_columns(recipe, table, cells.inputs), recipe["steps"], strict=True))
        parsed = [
            table.columns[name]
            if step["kind"] == "text"
            else pl.Series(name, column_numbers(step, table, name), nan_to_null=True)
            for name, step in steps.items()
        ]
        return Table(pl.DataFrame(parsed), table.rows, table.source, separator=table.separator), steps

    @cached_property
    def _digest(self) -> str:
        data, raters = self.data, self._design.raters
        cells: list[Any] = [raters and vars(raters), self._real and vars(self._real)]
        if data.items.instances is not None or not self.modelled:
            steps = None
            cells += [joblib.hash(bag) for bag in data.items.instances or ()]
        else:
            table, steps = self._columns
            cells += [part.to_numpy() if part.dtype.is_float() else repr(part.to_list()) for part in table.frame]
        return joblib.hash(
            (cells, repr((steps, data.scale, self._grouped)), data.rows, data.truth, data.items.units), "sha1"
        )

    @property
    def _grouped(self) -> bool:
        return self.data.items.group is not None or self.data.items.bag is not None

    @cached_property
    def portable(self) -> bool:
        """Whether a split holds all its data, and so can be sent to another process."""
        items = self.data.items
        if items.instances is None:
            return True
        return int(instances_of(items).sizes[self.data.rows].sum()) * items.features.shape[1] <= _MOST_SENT

    def with_pixels(self, fold: Fold) -> Split:
        """The fold's split, for a learner that reads images. It cannot be sent to another process."""
        split, whole = self.split(fold), self.data.items
        if (pixels := whole.pixels) is None:
            return split

        def shown(items: Items, rows: Ints) -> Items:
            return replace(items, pixels=lambda row: pixels(int(rows[row])), channels=whole.channels)

        pool, test = self.data.rows[fold.pool], self.data.rows[fold.test]
        return replace(split, pool=shown(split.pool, pool), test=shown(split.test, test))

    def key(self, fold: Fold) -> str:
        """A digest of all that goes into a fold's split."""
        return joblib.hash((self._digest, fold.pool, fold.test, self._seed(fold.repeat, fold.number)), "sha1")

    def _split(self, fold: Fold) -> Split:
        """Ids and groups become numbers, in a random order: a file's name or a row's place may give its class away."""
        data, raters, seed = self.data, self._design.raters, self._seed(fold.repeat, fold.number)
        pool, test, truth = data.rows[fold.pool], data.rows[fold.test], data.truth[fold.pool]
        if not self.modelled:
            parts = [Items(ids, np.empty((len(ids), 0)), source=data.name) for ids in (fold.pool, fold.test)]
        else:
            parts = self._encoded(pool, test) if data.items.instances is None else [self._bags(pool), self._bags(test)]
        script = None
        if raters:
            script = self._real.among(pool) if self._real else raters.simulated(truth, len(data.scale.classes), seed)
        return Split(parts[0], truth, parts[1], data.truth[fold.test], data.scale, seed, script)

    def _groups(self, rows: Ints) -> Ints | None:
        return factorize(self.data.items.units[rows])[0] if self._grouped else None

    def _bags(self, rows: Ints) -> Items:
        """Their instances are unscaled. Many are read on demand."""
        items, whole = self.data.items, instances_of(self.data.items)
        sizes = whole.sizes[rows]
        read = [whole[row] for row in rows.tolist()].__getitem__ if self.portable else lambda at: whole[int(rows[at])]
        instances = Instances(sizes, read, lambda at: numbered(str(at), sizes[at]))
        ids, features = np.arange(len(rows)), items.features[rows]
        names = tuple(position_names(features.shape[1]))
        recipe = identity_recipe(names)
        return Items(ids, features, names, recipe, self._groups(rows), source=self.data.name, instances=instances)

    def _encoded(self, pool: Ints, test: Ints) -> list[Items]:
        """Make features as a user would who had only the pool."""
        data, (table, whole) = self.data, self._columns

        def part(rows: Ints) -> Table:
            return replace(table, frame=table.frame[rows], rows=table.rows[rows])

        recipe = fit_recipe(part(pool), list(whole), named=False, left_out={})
        names = [step["name"] for step in recipe["steps"]]
        if not names:
            raise InputError(f"No feature varies within one of the pools of {data.name}. Give more labelled items.")
        for place, name in enumerate(names):
            # Text that looks like numbers in this pool alone would refuse the test rows' words.
            if whole[name]["kind"] == "text" != recipe["steps"][place]["kind"]:
                recipe["steps"][place] = whole[name]

        def items(rows: Ints) -> Items:
            group = self._groups(rows)
            return Items(np.arange(len(rows)), *encode(recipe, part(rows), names), recipe, group, source=data.name)

        return [items(pool), items(test)]
