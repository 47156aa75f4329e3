"""Which column is the id, the label, the rater, the group and the bag."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

import polars as pl

from fewlabels.core.errors import InputError, listing
from fewlabels.sources.columns import TINY
from fewlabels.tables.blocks import whole_of
from fewlabels.tables.headers import SYNONYMS, is_index, name_key, synonym_key
from fewlabels.tables.numbers import GAPS
from fewlabels.tables.table import Table

Options = Mapping[str, str | None]
"""For each role that is sought, the column that the user named, if any. "none" says that there is none."""

CHECK = "id_check"
SHEET_COLUMNS = ("selected", "audit_weight", CHECK)
RESERVED = {name_key(name) for name in (*SYNONYMS, *SHEET_COLUMNS, "gold", "hinted")}

_ALL_SYNONYMS = {name for names in SYNONYMS.values() for name in names}
_ANSWERS = ["answer", "response", "rating", "vote", "category", "grade", "score", "truth", "outcome", "y"]
_ENDS_IN_ID = re.compile(r"[\s_.-][iI][dD]$|[a-z]I[dD]$")
_KINDS_TOO = ("mouse", "rat", "animal", "individual", "volunteer")
"""A column with such a name may hold a strain or a species."""

NO_LABEL = ["", "skip", *GAPS]
YES_NO = ["0", "1", "y", "n", "yes", "no", "t", "f", "true", "false", "case", "control", "patient"]


@dataclass
class Roles:
    """The column in each role that was found, and what the user should know of the choice.

    `declined` has the roles for which the user said that there is no column, and `passed` the columns that plainly
    have none.
    """

    columns: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    declined: set[str] = field(default_factory=set)
    passed: list[str] = field(default_factory=list)

    def get(self, role: str) -> str | None:
        return self.columns.get(role)


def keeps_text(*named: object) -> Callable[[str], bool]:
    """A test for the columns that may hold ids or labels, which must be read as typed."""
    keys = RESERVED | _ALL_SYNONYMS | {name_key(name) for name in named if name is not None}
    return lambda name: name_key(name) in keys or synonym_key(name) in _ALL_SYNONYMS or is_index(name)


def find_roles(table: Table, options: Options, *, one_row_each: bool, spared: Collection[str] = ()) -> Roles:
    """Give each role to the column named by the user, else by the role, else by a synonym that fits.

    With `one_row_each`, an id must tell the rows apart. No synonym takes a column that is `spared`.
    """
    roles = Roles()
    for role, name in options.items():
        if name is not None and (not _says_none(name) or table.find(str(name))):
            roles.columns[role] = table.require(name, f"--{role}-column")
        elif name is not None:
            roles.declined.add(role)
    sought = [role for role, name in options.items() if name is None]
    for role in sought:
        if name := only_column(table, role, roles.columns.values()):
            roles.columns[role] = name
    if "id" in sought and table.index and not is_index(table.index) and _is_id(table, table.index, 1.0):
        roles.columns.setdefault("id", table.index)
    for role in (role for role in sought if role not in roles.columns):
        for synonym, name in _synonyms(table, role, one_row_each):
            free = name not in spared and name not in roles.columns.values()
            if free and _fits(table, name, role, synonym, one_row_each):
                roles.columns[role] = name
                roles.notes.append(
                    f"Took column {name!r} as the {role}. If it is not, use --{role}-column with another "
                    "column, or with none."
                )
                break
    return roles


def identifiers(table: Table, names: Iterable[str], options: Options) -> list[str]:
    """Those of these columns that tell items or patients apart, unless the user said that none does."""
    names = set(names)
    ending = (name for name in table.columns if name in names and _ENDS_IN_ID.search(name))
    found = {name: True for name in ending if not has_decimals(table.text(name))}
    for role in ("id", "group", "bag"):
        for key, name in ((k, n) for k in SYNONYMS[role] for n in table.by_synonym.get(k, ()) if n in names):
            if _says_none(options[role]) and not name_key(name).endswith("id"):
                found[name] = False
            elif len(table) >= TINY and (
                _fits(table, name, role, key, one_row_each=True)
                or (key.endswith("id") and not has_decimals(table.text(name)))
            ):
                found[name] = True
    return [name for name in found if found[name]]


def _says_none(option: str | None) -> bool:
    return option is not None and str(option).casefold() in ("", "none")


def only_column(table: Table, name: str, taken: Collection[str] = ()) -> str | None:
    """The column with this name. Two that differ are a fault."""
    found = [column for column in table.spelt_like(name) if column not in taken]
    whole = whole_of(table)

    def differ() -> bool:
        return any(not piece.text(a).equals(piece.text(found[0])) for piece in whole.pieces(*found) for a in found[1:])

    if len(found) > 1 and whole.settled(("differ", *found), differ):
        raise InputError(f"{table.source} has more than one {name} column: {listing(found)}. Rename all but one.")
    return found[0] if found else None


def index_column(table: Table) -> str | None:
    """The row names that pandas or R put first, or a dataframe's own index."""
    first = next(iter(table.columns), None)
    return table.index or (first if first is not None and is_index(first) else None)


def is_sheet(table: Table) -> bool:
    """Whether this is a sheet of items to label, as `write_sheet` writes it."""
    if table.find("audit_weight") or table.find(CHECK):
        return True
    selected, whole = table.find("selected"), whole_of(table)
    drawn = (cells.str.to_lowercase().is_in(["chosen", "audit"]).any() for cells in whole.texts(selected or ""))
    return bool(selected and whole.settled("sheet", lambda: any(drawn)))


def _synonyms(table: Table, role: str, one_row_each: bool) -> Iterable[tuple[str, str]]:
    synonyms = SYNONYMS[role]
    if role == "id" and one_row_each:
        synonyms = [*synonyms, *SYNONYMS["group"]]
    elif role == "label" and not one_row_each:
        synonyms = [*synonyms, *_ANSWERS]
    elif role == "rater" and one_row_each:
        synonyms = []
    elif role == "group" and one_row_each:
        synonyms = [*synonyms, "sampleid", "imageid"]
    return ((synonym, name) for synonym in synonyms for name in table.by_synonym.get(synonym, ()))


def _fits(table: Table, name: str, role: str, synonym: str, one_row_each: bool) -> bool:
    """Whether the cells bear out the name. Where they do not, the column is a feature."""
    if not one_row_each:
        if role == "id" and synonym in ("path", "image", "name") and not table.find("label"):
            # In a wide file, this may be a rater.
            return name in list(table.columns)[:2] and table.text(name).n_unique() > min(TINY, len(table) / 2)
        return role == "label" or table.text(name).count() > 0
    if role == "id":
        # A few repeats are a fault among ids, but they are what makes a group.
        grouped = any(key in table.by_synonym for key in ("group", *SYNONYMS["group"]) if key != synonym)
        sample = grouped and synonym in SYNONYMS["id"] and synonym.endswith("id")
        return _is_id(table, name, 0.7 if synonym in SYNONYMS["id"][:4] else 0.95 if sample else 1.0)
    whole = whole_of(table)
    first = whole.first(name, 1000)
    if role == "label":
        return synonym == "target" or not has_decimals(first)
    numbered = (cells.str.contains(r"\d").all() for cells in whole.texts(name))
    if synonym in _KINDS_TOO and whole.n_distinct(name) < TINY and not all(numbered):
        return False
    yes_no = not synonym.endswith("id") and all(c.str.to_lowercase().is_in(YES_NO).all() for c in whole.texts(name))
    return len(first) > 0 and not yes_no and not has_decimals(first)


def _is_id(table: Table, name: str, share_distinct: float) -> bool:
    whole = whole_of(table)
    return not has_decimals(whole.first(name, 1000)) and whole.n_distinct(name) >= share_distinct * len(whole)


def has_decimals(cells: pl.Series) -> bool:
    first = cells.head(1000)
    return bool(first.str.contains(r"^-?\d*[.,]\d*[1-9]").any() and first.str.contains(r"^[-\d.,]").all())
