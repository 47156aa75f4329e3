"""The instances of bags, read one bag at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from fewlabels.core.arrays import Floats, Ints, Values
from fewlabels.core.ids import id_key
from fewlabels.core.items import Items
from fewlabels.tables.table import as_text


@dataclass(frozen=True, eq=False, repr=False)
class Instances(Sequence[Floats]):
    """A sequence of 2-D arrays that keeps none of them, and knows which instances they hold.

    Attributes
    ----------
    sizes : array of int
        The number of instances in each bag.
    read : callable
        From a bag's position to its features, unscaled, with NaN for a gap.
    members : callable
        From a bag's position to a frame with a row for each instance: `id`, `bag` (its slide), `row` (its position
        in that slide) and, where they are known, `file`, `x`, `y` and `size`.
    origin : Items, optional
        The tiles or slides that were gathered into these bags.
    path : str, optional
        Where the files are, if the bags are read from disk.
    merged : bool
        Whether a bag may be made of several slides, as a patient is.
    """

    sizes: Ints
    read: Callable[[int], Floats]
    members: Callable[[int], pl.DataFrame]
    origin: Items | None = None
    path: str | None = None
    merged: bool = False
    _kept: dict[str, pl.DataFrame] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, row: Any) -> Any:
        rows = range(len(self))[row]
        return self.read(rows) if isinstance(rows, int) else list(map(self.read, rows))

    def __repr__(self) -> str:
        return f"Instances({len(self):,} bags, {self.sizes.sum():,} instances)"

    def _names(self) -> pl.DataFrame:
        """Each instance under its id, and then as `BAG:ROW` and `BAG:X:Y`."""
        members = pl.concat(map(self.members, range(len(self))), how="diagonal")
        owner = np.repeat(np.arange(len(self)), self.sizes)
        position = np.arange(len(owner)) - (np.cumsum(self.sizes) - self.sizes)[owner]
        names = [members["id"], by_row(members), *([by_place(members)] if "x" in members.columns else [])]
        found = pl.DataFrame({"id": members["id"], "owner": owner, "position": position})
        return pl.concat([found.with_columns(name=name) for name in names]).unique("name", keep="first")

    def _find(self, ids: Values) -> pl.DataFrame:
        wanted = pl.DataFrame({"name": list(map(id_key, ids.tolist()))})
        if not self._kept:  # copies share it, and one is made each time that labels are added
            self._kept["names"] = self._names()
        return wanted.join(self._kept["names"], on="name", how="left", maintain_order="left")

    def own_ids(self, ids: Values) -> Values:
        """The ids, with each that names an instance by its bag and its row or place replaced by that one's id."""
        found = self._find(ids)
        return np.where((found["id"] != found["name"]).fill_null(False).to_numpy(), found["id"].to_numpy(), ids)

    def locate(self, ids: Values) -> tuple[Ints, Ints]:
        """The bag of each instance and its position in there, or -1 for an unknown id."""
        if not len(ids):
            return np.empty(0, np.intp), np.empty(0, np.intp)
        found = self._find(ids).select("owner", "position").fill_null(-1)
        return found["owner"].to_numpy(), found["position"].to_numpy()


def instances_of(items: Items) -> Instances:
    """The instances of items whose rows are bags. Those of a plain sequence are named by their positions."""
    given = items.instances
    assert given is not None
    if isinstance(given, Instances):
        return given
    sizes = items.derived("bag sizes", lambda: np.array([len(bag) for bag in given]))
    return Instances(sizes, given.__getitem__, lambda row: numbered(id_key(items.ids[row]), sizes[row]))


def origin_of(items: Items) -> Items:
    """The items as their source has them, before any gathering into bags."""
    origin = getattr(items.instances, "origin", None)
    return items if origin is None else origin


def numbered(bag: str, n: int) -> pl.DataFrame:
    """The members of a bag that have no ids of their own, as `BAG:ROW`.

    >>> numbered("a", 2).rows()
    [('a:0', 'a', 0), ('a:1', 'a', 1)]
    """
    rows = pl.DataFrame({"bag": pl.repeat(bag, int(n), dtype=pl.String, eager=True), "row": np.arange(n)})
    return rows.select(by_row(rows).alias("id"), "bag", "row")


def by_row(members: pl.DataFrame) -> pl.Series:
    """`BAG:ROW` for each member."""
    return members["bag"] + ":" + as_text(members["row"])


def by_place(members: pl.DataFrame) -> pl.Series:
    """`BAG:X:Y` for each member."""
    return members["bag"] + ":" + as_text(members["x"]) + ":" + as_text(members["y"])
