"""Which files in a folder hold labels, and which are our own outputs."""

from collections.abc import Collection
from pathlib import Path

from fewlabels.core.errors import InputError, listing
from fewlabels.sources.json_labels import is_json, seems_labels
from fewlabels.tables.headers import SYNONYMS
from fewlabels.tables.read import SUFFIXES, as_path, read_table
from fewlabels.tables.table import Table

_REPORTS = {"model.fewlabels", "metrics.json", "report.html"}
_RESULTS = {
    "raters.csv": "checked",
    "instances.csv": "row",
    "counts.csv": "items",
    "curves.csv": "strategy",
    "wins.csv": "strategy",
}
"""How the names of our other tables end, with a column that tells each from a user's file of that name."""

_OURS = "written by fewlabels"


def tables_in(folder: Path, besides: Collection[Path] = ()) -> tuple[list[Path], list[str]]:
    """The labels files in a folder, and notes on all else but hidden files. `besides` are other inputs."""
    others = {as_path(path).resolve() for path in besides}
    paths: list[Path] = []
    passed: dict[str, list[str]] = {}
    for path in sorted(as_path(folder).glob("[!.~]*")):
        if why := "another input" if path.resolve() in others else _why_not(path):
            passed.setdefault(why, []).append(path.name)
        else:
            paths.append(path)
    return paths, [f"In {folder}, passed over {listing(names, 20)}: {why}." for why, names in passed.items()]


def is_predictions(table: Table) -> bool:
    """Whether a model wrote these labels. A consensus has much the same columns, but also counts its `ratings`."""
    return _has_beliefs(table) and not table.find("ratings")


def is_ours(path: Path) -> bool:
    """Whether fewlabels wrote this file, and not a user who chose the same name."""
    return _why_not(path) == _OURS


def _has_beliefs(table: Table) -> bool:
    classes = table.find("confidence") and any(name.startswith("p_") for name in table.columns)
    return bool(table.find("label") and (classes or table.find("sd")) and (table.find("from") or table.find("unusual")))


def _why_not(path: Path) -> str | None:
    if path.is_dir():
        return "subfolders are read only when they are named"
    if is_json(path) and path.name not in _REPORTS and seems_labels(path):
        return None
    if path.suffix.lower() not in SUFFIXES:
        return _OURS if path.name in _REPORTS else "not a table"
    prose = "no column of ids or labels" if path.suffix.lower() == ".txt" else None
    try:
        table = read_table(path)
    except InputError:
        return prose  # any other file gets its message when it is read for its labels
    if _has_beliefs(table):
        return _OURS
    if not table.find("label") and any(path.name.endswith(end) and table.find(n) for end, n in _RESULTS.items()):
        return _OURS
    headings = {name for role in ("id", "label", "bag") for name in (role, *SYNONYMS[role])}
    return prose if len(table.columns) < 2 or headings.isdisjoint(table.by_synonym) else None
