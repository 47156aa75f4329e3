"""The answers in one labels file, whatever its kind."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.core.answers import Answers, Level
from fewlabels.core.arrays import as_values
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.items import Items
from fewlabels.sources.by_place import answers_by_place, with_image_names
from fewlabels.sources.folders import is_predictions
from fewlabels.sources.joining import joined_to
from fewlabels.sources.json_labels import is_json, read_json
from fewlabels.sources.label_columns import Layout, label_roles
from fewlabels.sources.label_studio import read_label_studio
from fewlabels.sources.long import ids_in, long_answers, with_flags
from fewlabels.sources.named_bags import instance_names, within_bags
from fewlabels.sources.places import layouts
from fewlabels.sources.qupath import is_geojson, read_annotations
from fewlabels.sources.roles import CHECK, Options, Roles, is_sheet
from fewlabels.sources.studio_tasks import is_label_studio
from fewlabels.sources.ticks import refuse_counts, with_ticks_as_labels
from fewlabels.sources.unsplit import split_again
from fewlabels.sources.wide import rater_columns, wide_answers
from fewlabels.tables.headers import is_index, name_key
from fewlabels.tables.read import as_path, is_path, read_table
from fewlabels.tables.table import Table

_LABEL_OPTIONS = {"--id-column": "--labels-id-column", "--label-column": "--labels-column", "--sheet": "--labels-sheet"}
"""The shared readers name the options for items. Labels files have their own."""

_ITEM_OPTION = re.compile("|".join(_LABEL_OPTIONS))


@dataclass
class Reading:
    """Answers, what the user should know of how they were read, and the names of their label columns."""

    answers: Answers
    notes: list[str] = field(default_factory=list)
    label_columns: list[str] = field(default_factory=list)
    of_sheet: bool = False


def resolved(path: Any) -> Path:
    """The one name of a file, however it was typed."""
    return as_path(path).resolve()


def read_one(
    source: Any, items: Items | None, options: Options, layout: Layout | None, sheet: str | int | None, alone: bool
) -> Reading:
    """The answers of a table or a JSON file. `alone` says that no other JSON file is read with it."""
    if isinstance(source, Answers):
        return Reading(source)
    if is_json(source):
        return _from_json(as_path(source), items, options, alone)
    plain = is_path(source) and not (any(options.values()) or layout or sheet)
    if plain and items is not None and items.labels is not None and resolved(source) == resolved(items.source):
        return Reading(items.labels)
    try:
        table = _table_of(source, options, sheet)
        if items is not None and layout != "wide" and (placed := answers_by_place(table, items, options)):
            return Reading(placed[0], [*table.notes, *map(_for_labels, placed[1].notes)])
        roles, level = _roles_of(table, options, layout)
        if not (layout or roles.get("label")):
            refuse_counts(table, free := rater_columns(table, roles))
            if ticked := with_ticks_as_labels(table, free):
                table, roles.columns["label"] = ticked, "label"
        answers = _from_table(table, roles, level, items)
    except InputError as error:
        raise InputError(_for_labels(str(error))) from error.__cause__
    return Reading(
        answers if items is None else joined_to(items, with_image_names(answers, items), table, roles),
        _notes(table, roles, options),
        [name for name in [roles.get("label")] if name],
        is_sheet(table),
    )


def _from_json(path: Path, items: Items | None, options: Options, alone: bool) -> Reading:
    contents = read_json(path)
    if is_label_studio(contents):
        return Reading(*read_label_studio(path, contents, items, options))
    if not is_geojson(contents):
        raise InputError(f"{path} holds no labels that can be read. Give a table, or QuPath's or Label Studio's JSON.")
    return Reading(*read_annotations(path, contents, {} if items is None else layouts(items), alone))


def _for_labels(message: str) -> str:
    return _ITEM_OPTION.sub(lambda found: _LABEL_OPTIONS[found[0]], message)


def _notes(table: Table, roles: Roles, options: Options) -> list[str]:
    # The second worksheet of one of our sheets only holds its drop-down list.
    notes = [note for note in table.notes if not (is_sheet(table) and "--sheet" in note)]
    for role, name in roles.columns.items():
        plain = name_key(name) == role or is_index(name) or (role == "id" and name == roles.get("bag"))
        if table.named and not plain and not options.get(role):
            remedy = f"use --{role}-column" if role in options else "rename it"
            notes.append(f"In {table.source}, took column {name!r} as the {role}. If it is not, {remedy}.")
    if table.named and not is_sheet(table) and (unused := _unused(table, roles)):
        key, hint = roles.get("id"), ""
        if key and roles.get("label") and not roles.get("rater") and table.columns[key].is_duplicated().any():
            hint = " Some items have several labels: if a column says whose they are, name it with --rater-column."
        notes.append(f"In {table.source}, left out {count(len(unused), 'column')}: {listing(unused)}.{hint}")
    if table.from_file and not any(table.columns[name].count() for name in _answer_columns(table, roles)):
        notes.append(f"{table.source} has no labels in it yet.")
    for name, empty in _partly_empty(table, roles):
        notes.append(
            f"In {table.source}, column {name!r} is empty for {count(empty, 'label')}. If it is meant to be as in "
            "the row above, fill it down."
        )
    if not roles.get("id"):
        notes.append(f"{table.source} has no id column, so its rows are taken in the order of the items.")
    return list(map(_for_labels, notes))


def _answer_columns(table: Table, roles: Roles) -> list[str]:
    return [label] if (label := roles.get("label")) else rater_columns(table, roles)


def _partly_empty(table: Table, roles: Roles) -> Iterator[tuple[str, int]]:
    """The columns of raters and groups that only some labels have, with how many have none."""
    for name in filter(None, map(roles.get, ("rater", "group"))):
        if (label := roles.get("label")) and 0 < table.columns[name].null_count() < len(table):
            empty = table.columns[name].is_null() & table.columns[label].is_not_null()
            yield from [(name, int(empty.sum()))] if empty.any() else []


def _unused(table: Table, roles: Roles) -> list[str]:
    read = map(table.find, ("level", "hinted", "gold")) if roles.get("label") else rater_columns(table, roles)
    used = {*roles.columns.values(), *read}
    return [name for name in table.columns if name not in used and not is_index(name)]


def _table_of(source: Any, options: Options, sheet: str | int | None) -> Table:
    # Options that describe the user's own files do not apply to a sheet of ours that is given with them.
    if sheet is not None and is_path(source) and _is_our_workbook(Path(source)):
        sheet = None
    table = split_again(read_table(source, sheet=sheet))
    if is_predictions(table) and name_key(options["label"] or "label") == "label":
        raise InputError(
            f"{table.source} holds a model's predictions, which are no labels. To use those that a person has "
            "checked, keep only the columns id and label of those rows."
        )
    return table


def _roles_of(table: Table, options: Options, layout: Layout | None) -> tuple[Roles, Level]:
    if is_sheet(table) and (table.find("id") or table.find("bag")) and table.find("label"):
        options, layout = {role: name if table.find(name or "") else None for role, name in options.items()}, "long"
    return label_roles(table, options, layout)


def _is_our_workbook(path: Path) -> bool:
    try:
        return path.suffix.lower() == ".xlsx" and is_sheet(read_table(path))
    except InputError:
        return False


def _from_table(table: Table, roles: Roles, level: Level, items: Items | None) -> Answers:
    key = roles.get("id")
    ids = table.row_numbers() if key is None else ids_in(table, key)
    if key and items is not None and table.from_file and table.named and items.index.find(as_values(key))[0] >= 0:
        raise InputError(f"{table.source} starts with the item {key!r}. Add a first row that names the columns.")
    if key and level == Level.BAG and (within := within_bags(table, key, roles, items)):
        ids = instance_names(table, [key, *within])
        level, roles.columns = Level.ITEM, roles.columns | {name: name for name in within}
    said = _answer_columns(table, roles)
    if roles.get("label"):
        answers = with_flags(long_answers(table, ids, roles, level), table, roles)
    else:
        answers = wide_answers(table, ids, said, roles, level, unrated=items is None)
    if key is None or not (table.columns[key].has_nulls() or table.columns[key].dtype.is_float()):
        return answers
    nameless = table.text(key).is_null()
    if check := table.find(CHECK):
        nameless &= table.text(check).is_null()
    for name in said:
        if len(lost := (nameless & table.text(name).is_not_null()).arg_true()):
            raise InputError(f"{table.where(lost[0])} has a label but no {key}. Add it, or remove the row.")
    return answers[~np.isin(answers.row, table.rows[nameless.to_numpy()])]
