"""Who can be asked what, and at what cost."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from fewlabels.core.answers import Answers, Level, as_level
from fewlabels.core.arrays import Floats, Ints, Values, as_values, factorize
from fewlabels.core.errors import InputError, listing
from fewlabels.core.ratings import rater_key
from fewlabels.tables.read import is_path, read_table
from fewlabels.tables.table import Table

_ANY = len(Level)


@dataclass(frozen=True, eq=False)
class Available:
    """The questions that may be asked: an id, a position in the team, and a level, or -1 where none was named."""

    id: Values
    rater: Ints
    level: Ints


@dataclass(frozen=True, eq=False)
class Team:
    """Raters with their costs.

    Attributes
    ----------
    names : array of shape (raters,)
    prices : array of shape (raters, levels + 1)
        The cost at each `Level`, and last the cost that was given for no level. Infinite where there is none.
    pairs : Available or None
        With None, anyone may be asked anything.
    """

    names: Values
    prices: Floats
    pairs: Available | None = None

    @classmethod
    def of(cls, costs: Any, available: Any, known: Values) -> Self:
        """Check the arguments of `ActiveLearner.plan`. With neither, the team is the `known` raters, at a cost of 1.

        The costs may be a team already, which saves reading a long list of pairs in each round.

        >>> Team.of({"Ann": {"bag": 10}, "Bo": 1}, ["ann"], as_values([])).costs(Level.BAG, Level.BAG).tolist()
        [10.0]
        """
        if isinstance(costs, cls):
            return costs
        priced = None if costs is None else read_costs(costs)
        if available is None:
            named = known if len(known) else as_values([None])
            return cls(*(priced or (named, _flat(len(named)))))
        ids, raters, levels = _read_available(available)
        codes, spellings = factorize(raters)
        merged, keys = factorize(as_values(map(rater_key, spellings.tolist())))
        names = spellings[np.unique(merged, return_index=True)[1]]
        prices = _flat(len(names))
        if priced is not None:
            places = cls(*priced).find(names)
            if (places < 0).any():
                raise InputError(
                    f"There is no cost for {listing(names[places < 0])}. Give one for each who is available."
                )
            names, prices = priced[0][places], priced[1][places]
        # In an order of their own, so that a plan does not depend on how the pairs were sorted.
        order = np.argsort(keys)
        pairs = None if ids is None else Available(ids, np.argsort(order)[merged[codes]], levels)
        return cls(names[order], prices[order], pairs)

    def __len__(self) -> int:
        return len(self.names)

    def find(self, names: Values) -> Ints:
        """The position of each name in the team, however it is spelt, or -1."""
        places = {rater_key(name): place for place, name in enumerate(self.names.tolist())}
        return np.array([places.get(rater_key(name), -1) for name in names.tolist()], np.intp)

    def prices_level(self, level: Level) -> bool:
        """Whether anybody has a cost for this level by name."""
        return bool(np.isfinite(self.prices[:, level]).any())

    def costs(self, level: Level, of_pool: Level) -> Floats:
        """What each rater costs at a level. A cost with no level is for a row of the pool."""
        return self.prices[:, level] if level != of_pool else np.minimum(self.prices[:, level], self.prices[:, _ANY])


def fallible_raters(log: Answers) -> Values:
    """Who has answered, gold aside. Labels with no name make a rater only where nobody has one."""
    names = {rater_key(name): name for name in factorize(log.rater[~log.gold])[1].tolist()[::-1]}
    return as_values(name for key, name in sorted(names.items()) if key)


def _flat(n: int) -> Floats:
    return np.tile([np.inf] * _ANY + [1.0], (n, 1))


def read_costs(costs: Any) -> tuple[Values, Floats]:
    """Names and `Team.prices`, from a dict, or from a table of `rater`, `cost` and perhaps `level`."""
    if hasattr(costs, "iloc") and costs.ndim == 1:
        costs = costs.to_dict()
    if isinstance(costs, Mapping) and set(costs) - {"level"} != {"rater", "cost"}:
        entries = [
            (name, level, cost, "")
            for name, own in costs.items()
            for level, cost in (own.items() if isinstance(own, Mapping) else [(None, own)])
        ]
    else:
        entries = _listed_costs(costs)
    if not entries:
        raise InputError("The costs name no rater. Give some, as in {'Ann': 10, 'Bo': 1}.")
    names: dict[str, Any] = {}
    prices: dict[str, Floats] = {}
    for name, level, cost, where in entries:
        if isinstance(cost, bool) or not isinstance(cost, Real) or not 0 < float(cost) < np.inf:
            raise InputError(f"{where}The cost of {listing([name])} is {cost!r}. Give a number above 0.")
        names.setdefault(rater_key(name), name)
        own = prices.setdefault(rater_key(name), np.full(_ANY + 1, np.inf))
        column = _ANY if level is None else as_level(level, where)
        if np.isfinite(own[column]):
            raise InputError(f"{where}{listing([name])} has two costs for the same work. Give one.")
        own[column] = cost
    return as_values(names.values()), np.array(list(prices.values()))


def _listed_costs(costs: Any) -> list[tuple[Any, Any, Any, str]]:
    if not (is_path(costs) or isinstance(costs, Mapping) or hasattr(costs, "columns")):
        raise InputError("Give the costs as a dict, as in {'Ann': 10, 'Bo': 1}, or as a table of rater and cost.")
    table = read_table(costs)
    names, texts = _column(table, "rater"), _column(table, "cost")
    levels = _column(table, "level") if table.find("level") else [None] * len(table)
    rows = zip(names.tolist(), levels, texts.tolist(), strict=True)
    return [(name, level, number(text), f"{table.where(row)}: ") for row, (name, level, text) in enumerate(rows)]


def number(text: Any) -> Any:
    """A number that was typed, or else the text, for a message to quote."""
    try:
        return float(text)
    except (TypeError, ValueError):
        return text


def _column(table: Table, name: str) -> Values:
    if (found := table.find(name)) is None:
        raise InputError(f"{table.source} has no column {name!r}, only {listing(table.columns)}. Add or rename one.")
    return table.values(found)


def _read_available(available: Any) -> tuple[Values | None, Values, Ints]:
    """Ids, raters and levels; with no ids, where only raters were named."""
    in_file = isinstance(available, str) and available.lower().endswith((".csv", ".tsv", ".xlsx", ".parquet"))
    if isinstance(available, Mapping) and "rater" not in available:
        available = [(each, name) for name, ids in available.items() for each in as_values(ids).tolist()]
    if isinstance(available, Mapping) or hasattr(available, "columns") or in_file or hasattr(available, "__fspath__"):
        table = read_table(available)
        raters, key = _column(table, "rater"), next(filter(table.find, ("id", "bag")), None)
        levels = np.full(len(table), Level.BAG if key == "bag" else -1)
        if table.find("level"):
            codes, named = factorize(_column(table, "level"))
            levels = np.array([as_level(name, f"{table.source}: ") for name in named], np.intp)[codes]
        return (None if key is None and len(table.columns) == 1 else _column(table, key or "id")), raters, levels
    entries = as_values(available.tolist() if hasattr(available, "tolist") else available)
    paired = [isinstance(entry, tuple | list) and len(entry) == 2 for entry in entries]
    if not any(isinstance(entry, tuple | list) for entry in entries):
        return None, entries, np.empty(0, np.intp)
    if not all(paired):
        raise InputError(f"Who is available includes {entries[paired.index(False)]!r}. Give pairs of (id, rater).")
    ids, raters = (as_values(entry[side] for entry in entries) for side in (0, 1))
    return ids, raters, np.full(len(entries), -1)
