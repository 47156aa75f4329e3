"""A labels table whose ids might be those of items or of bags."""

import numpy as np
import polars as pl

from fewlabels.core.answers import Answers
from fewlabels.core.arrays import Values
from fewlabels.core.errors import InputError, listing
from fewlabels.core.ids import id_key
from fewlabels.core.items import Items
from fewlabels.sources.gathering import as_bags
from fewlabels.sources.instances import instances_of
from fewlabels.sources.roles import Roles, index_column, is_sheet
from fewlabels.sources.tabled import Cells
from fewlabels.tables.headers import is_index, synonym_key
from fewlabels.tables.table import Table

_FEWEST_TO_DOUBT = 4
_OF_ITEMS = ("item", "itemid", "cellid", "objectid", "tileid", "instanceid")


def bags_named(items: Items, answers: Answers, table: Table, roles: Roles) -> Values | None:
    """The bag that each answer is about, or None if they are not about bags. What could be either is refused."""
    key, column = roles.get("id"), roles.get("bag")
    if key in (None, column, roles.get("group")) or is_sheet(table):
        return None
    if not _has_bags(items):
        return None
    assert key is not None
    own = items.cells.raw.table.find(key) if isinstance(items.cells, Cells) else None
    # A column that the items have too, under a name of its own, joins on that column.
    of_items = synonym_key(key) in _OF_ITEMS or bool(own and synonym_key(key) != "id" and not is_index(key))
    if column:
        return _beside_ids(items, answers, table.values(column)[np.searchsorted(table.rows, answers.row)], of_items)
    return None if of_items or items.instances is not None else _numbered(items, answers, key)


def within_bags(table: Table, bag: str, roles: Roles, items: Items | None) -> list[str]:
    """The columns `x` and `y`, or `row`, where they say which of a bag's instances each label is for."""
    x, y, row = (None if (n := table.find(name)) in roles.columns.values() else n for name in ("x", "y", "row"))
    columns = [x, y] if x and y else [row] if row else []
    if is_sheet(table) or columns in ([], [index_column(table)]):
        return []
    if table.frame.n_unique([bag, *columns]) > table.frame.n_unique(bag):
        return columns
    # With one place a bag, this is a marked instance in each, or else where each core lies on a tissue array.
    on_a_grid = columns == [row] and (table.find("column") or table.find("col"))
    if on_a_grid or items is None or not _has_bags(items):
        return []
    instances = instances_of(items if items.instances is not None else as_bags(items, "bag"))
    return columns if (instances.locate(instance_names(table, [bag, *columns]))[0] >= 0).mean() > 0.5 else []


def instance_names(table: Table, columns: list[str]) -> Values:
    """`BAG:ROW` or `BAG:X:Y` for each row."""
    return np.array(pl.select(pl.concat_str(list(map(table.text, columns)), separator=":")).to_series(), object)


def _has_bags(items: Items) -> bool:
    return items.instances is not None or 0 < len(items.bag_ids) < len(items)


def _beside_ids(items: Items, answers: Answers, bags: Values, of_items: bool) -> Values | None:
    """Ids beside a bag column are those of items in these bags, or else only a list's own names for its bags."""
    stated, ids = items.bag_index.find(bags), list(map(id_key, answers.id.tolist()))
    if (stated < 0).all():
        return None
    one_each = not of_items and len(set(ids)) == len(set(bags.tolist())) == len(set(zip(ids, bags, strict=True)))
    if items.bag is None or items.instances is not None:
        return bags if one_each and not any(":" in name for name in ids) else None
    rows = items.index.find(answers.id)
    inside = (rows >= 0) & (items.bag_index.find(items.bag[rows]) == stated)
    if one_each and 2 * inside.sum() < len(ids):
        return bags
    if len(astray := np.flatnonzero(~inside & (rows >= 0) & (stated >= 0))):
        at = int(astray[0])
        raise InputError(
            f"{answers.where(at)}: item {ids[at]!r} is in the bag {listing([bags[at]])} here, but in "
            f"{listing([items.bag[rows[at]]])} in {items.source}. Correct it. If these numbers start again in each "
            "bag, count from 0 and call their column 'row'."
        )
    return None


def _numbered(items: Items, answers: Answers, key: str) -> Values | None:
    """Numbered items and numbered bags look alike. A table that names every bag and nothing else is theirs."""
    bags = items.bag_index.find(answers.id)
    if (bags < 0).any() or (items.index.find(answers.id) < 0).any():
        return None
    named, own_ids = len(np.unique(bags)), isinstance(items.cells, Cells) and items.cells.roles.get("id")
    if named < _FEWEST_TO_DOUBT or (own_ids and 2 * named < len(items.bag_ids)):
        return None
    if named == len(items.bag_ids):
        return answers.id
    raise InputError(
        f"The ids in {answers.file[0]} may be those of items or of bags in {items.source}, which are numbered "
        f"alike. Say which: rename the column {key!r} to 'item' or to 'bag'."
    )
