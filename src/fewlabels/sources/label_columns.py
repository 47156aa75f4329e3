"""What each column of a table of labels is for, and so whether the table is long or wide."""

from typing import Literal

import polars as pl

from fewlabels.core.answers import Level
from fewlabels.core.errors import InputError, listing
from fewlabels.sources.columns import TINY, spelt_alike
from fewlabels.sources.roles import Options, Roles, find_roles, has_decimals, index_column, is_sheet
from fewlabels.sources.wide import GOLD, is_about_answers, rater_columns
from fewlabels.tables.dates import parse_dates
from fewlabels.tables.headers import is_index, name_key
from fewlabels.tables.table import Table

Layout = Literal["long", "wide"]

_FEW_COLUMNS = 3
"""With more columns than this beside the label, a table is taken for the items themselves."""


def label_roles(table: Table, options: Options, layout: Layout | None) -> tuple[Roles, Level]:
    """The roles in a labels table. It is long if one of them is the label, and otherwise wide."""
    if not table.named:
        return _roles_by_position(table, layout), Level.ITEM
    columns, sheet = list(table.columns), is_sheet(table)
    # What a sheet shows of each item comes after `selected`, and no synonym may take it.
    shown = columns[columns.index(table.find("selected") or columns[0]) :] if sheet else []
    sought = {"group": None, **options, "bag": None} | ({"label": "", "rater": ""} if layout == "wide" else {})
    roles = find_roles(table, sought, one_row_each=False, spared=shown)
    if sheet and not (roles.get("id") or roles.get("bag")):
        raise InputError(f"{table.source} has lost its id column. Call it 'id' again, or name it with --id-column.")
    level = _settle_id(table, roles) if sought["id"] is None or sought["id"] == roles.get("bag") else Level.ITEM
    if layout is None and not sheet:
        _doubt_synonyms(table, roles, options)
    if roles.get("label"):
        return roles, level
    if layout != "wide" and roles.get("id"):
        roles.passed = _bookkeeping(table, rater_columns(table, roles))
        free = rater_columns(table, roles)
        if len(about := list(filter(is_about_answers, free))) < len(free):
            roles.passed += about
    others = rater_columns(table, roles)
    long = layout == "long" or bool(roles.get("rater"))
    if len(others) == 1 and not sheet and (long or (layout is None and not roles.get("id"))):
        roles.columns["label"] = others[0]
    elif long or sheet or not others:
        raise InputError(
            f"{table.source} has no label column, only {listing(columns)}. Call one 'label', or name it with "
            "--label-column."
        )
    elif layout is None and len(others) > 1:
        _refuse_strangers(table, others)
    return roles, level


def _roles_by_position(table: Table, layout: Layout | None) -> Roles:
    """An array is (id, rater, label) or (id, label). A wide one is all labels, with row numbers as ids."""
    columns = list(table.columns)
    if layout == "wide":
        return Roles()
    if len(columns) not in (2, 3) or table.from_file:
        raise InputError(
            f"The columns of {table.source} have no names. Name them, give rows of (id, rater, label), or use "
            "--layout wide for a row an item and a column a rater."
        )
    roles = ("id", "rater", "label") if len(columns) == 3 else ("id", "label")
    return Roles(dict(zip(roles, columns, strict=True)))


def _settle_id(table: Table, roles: Roles) -> Level:
    """Find the id where no name gave it away: the bag, the first column, the patient, or the row names."""
    name, bag = roles.get("id"), roles.get("bag")
    if bag and name in (None, bag):
        roles.columns["id"] = bag
        return Level.BAG
    if name := name or _first_column_as_id(table, roles) or _patient_as_id(table, roles) or index_column(table):
        roles.columns["id"] = name
    return Level.ITEM


def _patient_as_id(table: Table, roles: Roles) -> str | None:
    """The column stays the group too, so joining its numbers to the ids of tiles shows as a clash of groups."""
    name = roles.get("group")
    if name is None or name_key(name) == "group":
        return None
    leads = name == next(column for column in table.columns if not is_index(column))
    return name if leads or roles.get("rater") or table.text(name).n_unique() == len(table) else None


def _first_column_as_id(table: Table, roles: Roles) -> str | None:
    """The first column with no role, if it names the items. Rows join by number only where that is plain."""
    index = index_column(table)
    free = [name for name in rater_columns(table, roles) if name != index]
    if not free or has_decimals(cells := table.text(free[0])):
        return None
    first, *others = free
    leads = first == next(name for name in table.columns if name != index and not is_index(name))
    distinct = cells.n_unique() >= (0.7 if len(cells) >= TINY else 1) * len(cells)
    indexed = index is not None and not (table.from_file and _counts_rows(table.text(index)))
    if not roles.get("label") and not roles.get("rater"):
        said = set().union(*(_vocabulary(table, name) for name in others))
        foreign = 2 * spelt_alike(cells).is_in(list(said | {"(missing)"})).sum() < len(cells)
        return first if leads and others and (foreign or (distinct and not (indexed or cells.has_nulls()))) else None
    if indexed or (not leads and _patient_as_id(table, roles)):
        return None
    if roles.get("rater"):
        return first if leads or (not others and roles.get("label")) else None
    if _counts_rows(cells, starts=(0,)) or (distinct and not others):
        return first
    worded = cells.cast(pl.Float64, strict=False).has_nulls()
    if not others or (distinct and (worded or len(others) <= _FEW_COLUMNS)):
        raise InputError(
            f"{table.source} has no id column, but {first!r} could be one. Name it with --id-column, or use "
            "--id-column none if the rows are in the order of the items."
        )
    return None


def _counts_rows(cells: pl.Series, starts: tuple[int, ...] = (0, 1)) -> bool:
    return any(cells.equals(pl.int_range(at, at + len(cells), eager=True).cast(pl.String)) for at in starts)


def _doubt_synonyms(table: Table, roles: Roles, options: Options) -> None:
    """A column called `pathologist` or `truth` may be one of a wide file's, if it has the others' words."""
    label, rater, key = roles.get("label"), roles.get("rater"), roles.get("id")
    if options["label"] or options["rater"] or table.find("label") or table.find("rater"):
        return
    if rater and (key is None or table.text(key).n_unique() == len(table)):
        answers = set().union(*(_vocabulary(table, n) for n in [label, *rater_columns(table, roles)] if n))
        if 2 * len(_vocabulary(table, rater) & answers) >= len(_vocabulary(table, rater)):
            del roles.columns["rater"]
    if not label or roles.get("rater"):
        return
    words, others = _vocabulary(table, label), rater_columns(table, roles)
    alike = [name for name in others if (used := _vocabulary(table, name)) and used <= words | {"skip"}]
    if alike == others and alike and name_key(label) in GOLD:
        del roles.columns["label"]
    elif alike and 2 * len(alike) > len(others):
        raise InputError(
            f"{table.source} may have its labels in {label!r}, or a column for each rater, such as "
            f"{listing(alike, 3)}. Use --label-column or --layout wide."
        )


def _vocabulary(table: Table, name: str) -> set[str]:
    return set(spelt_alike(table.columns[name].unique())) - {"(missing)"}


def _bookkeeping(table: Table, names: list[str]) -> list[str]:
    """The columns that hold no answers: a running number, dates, or one word throughout that no rater uses."""
    if len(table) < TINY // 2 or len(names) < 2:
        return []
    said = {name: _vocabulary(table, name) for name in names}
    varied = set().union(*(words for words in said.values() if len(words) > 1))

    def keeps_books(name: str) -> bool:
        cells = table.text(name)
        if len(said[name]) == 1 and varied and not (said[name] & varied or cells.has_nulls()):
            return len(table) >= TINY
        return (len(said[name]) >= TINY and _counts_rows(cells)) or bool(parse_dates(cells))

    found = list(filter(keeps_books, names))
    return found if len(found) < len(names) else []


def _refuse_strangers(table: Table, raters: list[str]) -> None:
    """Raters use the same words or the same range of numbers. A column that does not is something else."""
    said = pl.DataFrame(
        [(name, word) for name in raters for word in _vocabulary(table, name)],
        schema={"name": pl.String, "word": pl.String},
        orient="row",
    ).with_columns(number=pl.col("word").cast(pl.Float64, strict=False), shared=pl.col("word").is_duplicated())
    number = pl.col("number")
    each = said.group_by("name", maintain_order=True).agg(
        pl.col("shared").mean(), low=number.min(), middle=number.median(), high=number.max()
    )
    lows, highs = each["low"].drop_nulls().sort().head(2), each["high"].drop_nulls().sort().tail(2)
    strangers = []
    for name, shared, low, middle, high in each.iter_rows():
        in_range = False
        if middle is not None and len(lows) == 2:
            least, most = lows[int(low == lows[0])], highs[int(high != highs[1])]
            in_range = least - (most - least) <= middle <= most + (most - least)
        if table.columns[name].count() >= 5 and shared < 0.25 and not in_range:
            strangers.append(name)
    if strangers:
        raise InputError(
            f"{table.source} has no label column, and {listing(strangers)} cannot be among its raters: the "
            "values are unlike those of the other columns. Name the labels with --label-column, remove what "
            "is not a rater, or use --layout wide if all are raters."
        )
