"""New items for a model, a block at a time, so that a table may be larger than memory."""

import gc
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from fewlabels.core.items import Items, Recipe
from fewlabels.sources.census import Census
from fewlabels.sources.columns import feature_names
from fewlabels.sources.instances import origin_of
from fewlabels.sources.items import read_items
from fewlabels.sources.roles import keeps_text
from fewlabels.sources.tabled import cells_of
from fewlabels.tables.blocks import Blocks, block_rows
from fewlabels.tables.read import SUFFIXES, as_path, is_path, open_table


class Stream:
    """The blocks of a source as Items, to be gone through once. What is no table in a file is one block.

    Parameters
    ----------
    source, recipe, **options
        As for `read_items`.
    together : list of str
        The roles, of "bag" and "group", whose rows must share a block. Blocks grow as far as that takes.
    whole : bool
        Whether to read a table as one block, as `meta` also does, which is joined to all the rows at once.

    Attributes
    ----------
    tabular : bool
        Whether the source is a table in a file.
    said : list of str
        Once the last block is read, a line on what all of them held, and the notes.
    """

    def __init__(
        self, source: Any, recipe: Recipe, together: Sequence[str] = (), whole: bool = False, **options: Any
    ) -> None:
        self._source, self._options = source, {**options, "recipe": recipe}
        self._table: Blocks | None = None
        self._edges = [0, 0]
        self.said: list[str] = []
        path = as_path(source) if is_path(source) else Path()
        self.tabular = path.suffix.lower() in SUFFIXES and path.is_file()
        if self.tabular and not whole and options.get("meta") is None:
            named = [options.get(f"{role}_column") for role in ("id", "label", "group", "bag")]
            table = open_table(path, options.get("sheet"), keeps_text(*named, *recipe.get("roles", {}).values()))
            width = sum(len(feature_names(step)) for step in recipe.get("steps", ()))
            self._table = replace(table, step=min(table.step, block_rows(width)))
            self._edges = self._table.edges(self._columns(self._table, together))

    def _columns(self, table: Blocks, roles: Sequence[str]) -> list[str]:
        if not roles or len(table) <= table.step:
            return []
        of_rows = {key: part for key, part in self._options["recipe"].items() if key != "bags"}
        found = cells_of(read_items(table.take(0, 1), **{**self._options, "recipe": of_rows})).roles
        return [name for role in roles if (name := found.get(role))]

    @property
    def rows(self) -> int:
        """How many rows the table has, or 0 if that shows only once it is read."""
        return self._edges[-1]

    def __len__(self) -> int:
        return len(self._edges) - 1

    def __iter__(self) -> Iterator[Items]:
        census, notes = None, dict[str, None]()
        for start, stop in pairwise(self._edges):
            items = read_items(self._source if self._table is None else self._table.take(start, stop), **self._options)
            notes |= dict.fromkeys(items.notes)
            census = Census.of(items) if census is None else census.joined(Census.of(items))
            if stop == self._edges[-1]:
                self.said = [str(self._recounted(census, items) if start else census), *notes]
            yield items
            if items.instances is not None and len(self) > 1:
                gc.collect()  # bags and their rows refer to each other

    def _recounted(self, census: Census, last: Items) -> Census:
        """A group or a bag may lie in several blocks, and labels are the bags' only if they are so in all."""
        table, roles = self._table, cells_of(origin_of(last)).roles
        assert table is not None
        census = replace(census, units={role: table.n_distinct(roles.columns[role]) for role in census.units})
        if not ((label := roles.get("label")) and (bag := roles.get("bag"))):
            return census
        if table.count(bag) == len(table) and table.n_distinct(bag, label) == table.n_distinct(bag):
            return replace(census, labels=table.n_distinct(label, bag), of_bags=True)
        return replace(census, labels=table.count(label), of_bags=False)
