"""From labels files and dataframes to Answers and Ratings."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np

from fewlabels.core.answers import NO_ANSWERS, Answers, Level
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.items import Items
from fewlabels.core.ratings import Ratings
from fewlabels.core.scale import Kind
from fewlabels.sources.by_place import answers_by_place, with_image_names
from fewlabels.sources.folders import is_predictions, tables_in
from fewlabels.sources.instances import origin_of
from fewlabels.sources.joining import joined_to
from fewlabels.sources.json_labels import is_json, read_json
from fewlabels.sources.label_columns import Layout, label_roles
from fewlabels.sources.label_studio import read_label_studio
from fewlabels.sources.long import ids_in, long_answers, with_flags
from fewlabels.sources.named_bags import instance_names, within_bags
from fewlabels.sources.places import layouts
from fewlabels.sources.qupath import is_geojson, read_annotations
from fewlabels.sources.repeats import asked_once, not_yet_read
from fewlabels.sources.roles import CHECK, Options, Roles, is_sheet
from fewlabels.sources.studio_tasks import is_label_studio
from fewlabels.sources.wide import rater_columns, wide_answers
from fewlabels.tables.headers import is_index, name_key
from fewlabels.tables.read import is_path, read_table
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


def read_answers(source_or_sources: Any, **options: Any) -> Answers:
    """Read labels as they were given, in order, with the blank ones of long files.

    Parameters
    ----------
    source_or_sources : path, dataframe, rows of (id, rater, label), Answers, or a list of these
        A folder stands for the labels files in it. A file that is given twice counts once. With `items` that
        have places, QuPath's GeoJSON and tables of (file, x, y, label) label the tiles or cells that lie there.
    items : Items, optional
        What was labelled. With these, rows that might join to the wrong items are refused.
    besides : list of paths
        Other inputs, to be passed over in a folder.
    id_column, label_column, rater_column : str, optional
        For a column with a name of its own. "none" says that there is no such column.
    layout : {"long", "wide"}, optional
        A row for each answer, or a column for each rater. By default the columns tell.
    sheet : str or int, optional
        A workbook's sheet.
    gold : bool
        Whether all these labels are known to be right.

    Examples
    --------
    >>> answers = read_answers({"id": ["a", "b"], "Ann": ["x", None], "Bo": ["x", "y"]})
    >>> answers.id.tolist(), answers.rater.tolist()
    (['a', 'a', 'b'], ['Ann', 'Bo', 'Bo'])
    """
    return read_labels(source_or_sources, **options).answers


def read_labels(
    sources: Any,
    *,
    items: Items | None = None,
    besides: Collection[Path] = (),
    earlier: Answers | None = None,
    id_column: str | None = None,
    label_column: str | None = None,
    rater_column: str | None = None,
    layout: Layout | None = None,
    sheet: str | int | None = None,
    gold: bool = False,
) -> Reading:
    """`read_answers`, with its notes. What is `earlier` from the same file, or from a sheet, is not taken again."""
    if layout not in (None, "long", "wide"):
        raise InputError(f"There is no layout {layout!r}. Choose 'long' or 'wide'.")
    options = {"id": id_column, "label": label_column, "rater": rater_column}
    items = items and origin_of(items)
    each, notes = _each_once(sources, [*besides, *([] if items is None else [Path(items.source)])])
    alone = sum(map(is_json, each)) == 1
    parts = [_read_one(source, items, options, layout, sheet, alone) for source in each]
    earlier = NO_ANSWERS if earlier is None else earlier
    for source, part in zip(each, parts, strict=True):
        if gold:
            part.answers = replace(part.answers, gold=np.ones(len(part.answers), bool))
        if is_path(source) and (gold or not part.of_sheet):
            read, part.answers = len(part.answers), not_yet_read(part.answers, earlier)
            if again := read - len(part.answers):
                part.notes.append(f"Counted once: {count(again, 'label')} that {source} gave before.")
    sheets = [part for part in parts if part.of_sheet]
    before = NO_ANSWERS if gold else earlier
    for part, once in zip(sheets, asked_once([part.answers for part in sheets], before), strict=True):
        if again := len(part.answers) - len(once):
            part.notes.append(f"Counted once: {count(again, 'row')} of {part.answers.file[0]} that another sheet has.")
        part.answers = once
    answers = parts[0].answers if len(parts) == 1 else Answers.joined([part.answers for part in parts])
    return Reading(
        answers,
        notes + [note for part in parts for note in part.notes],
        [name for part in parts for name in part.label_columns],
    )


def read_ratings(
    source: Any,
    items: Items | None = None,
    *,
    classes: Sequence[Any] | None = None,
    kind: Kind | None = None,
    **options: Any,
) -> Ratings:
    """Read labels, and code them for the models.

    Parameters
    ----------
    source, **options
        As for `read_answers`.
    items : Items, optional
        With these, an unknown id is an error.
    classes : list, optional
        With these, any other label is an error.
    kind : {"categorical", "ordinal", "continuous"}, optional

    Examples
    --------
    >>> ratings = read_ratings([("a", "Ann", "fat"), ("a", "Bo", "fat "), ("b", "Bo", "?"), ("c", "Bo", "duct")])
    >>> ratings.scale.classes, ratings.label.tolist()
    (('duct', 'fat'), [1, 1, 0])
    """
    return Ratings.from_answers(read_answers(source, items=items, **options), items, classes=classes, kind=kind)


def _each_once(given: Any, besides: Collection[Path]) -> tuple[list[Any], list[str]]:
    """The sources, with each folder replaced by its labels files, and notes on what that passed over."""

    def is_source(value: Any) -> bool:
        frame = isinstance(nw.from_native(value, pass_through=True), nw.DataFrame | nw.LazyFrame)
        return frame or is_path(value) or isinstance(value, Answers)

    if not isinstance(given, list | tuple) or not all(map(is_source, given)):
        given = [given]
    sources, notes = [], []
    for source in given:
        folder = is_path(source) and Path(source).expanduser().is_dir()
        inside, passed = tables_in(Path(source), besides) if folder else ([source], [])
        sources += inside
        notes += passed
    return list({_resolved(s) if is_path(s) else id(s): s for s in sources}.values()), notes


def _resolved(path: Any) -> Path:
    return Path(path).expanduser().resolve()


def _read_one(
    source: Any, items: Items | None, options: Options, layout: Layout | None, sheet: str | int | None, alone: bool
) -> Reading:
    if isinstance(source, Answers):
        return Reading(source)
    if is_json(source):
        return _from_json(Path(source).expanduser(), items, options, alone)
    plain = is_path(source) and not (any(options.values()) or layout or sheet)
    if plain and items is not None and items.labels is not None and _resolved(source) == _resolved(items.source):
        return Reading(items.labels)
    try:
        table = _table_of(source, options, sheet)
        if items is not None and layout != "wide" and (placed := answers_by_place(table, items, options)):
            return Reading(placed[0], [*table.notes, *map(_for_labels, placed[1].notes)])
        roles, level = _roles_of(table, options, layout)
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
    if not roles.get("id"):
        notes.append(f"{table.source} has no id column, so its rows are taken in the order of the items.")
    return list(map(_for_labels, notes))


def _unused(table: Table, roles: Roles) -> list[str]:
    read = map(table.find, ("level", "hinted", "gold")) if roles.get("label") else rater_columns(table, roles)
    used = {*roles.columns.values(), *read}
    return [name for name in table.columns if name not in used and not is_index(name)]


def _table_of(source: Any, options: Options, sheet: str | int | None) -> Table:
    # Options that describe the user's own files do not apply to a sheet of ours that is given with them.
    if sheet is not None and is_path(source) and _is_our_workbook(Path(source)):
        sheet = None
    table = read_table(source, sheet=sheet)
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
    if key and level == Level.BAG and (within := within_bags(table, key, roles, items)):
        ids = instance_names(table, [key, *within])
        level, roles.columns = Level.ITEM, roles.columns | {name: name for name in within}
    if roles.get("label"):
        answers = with_flags(long_answers(table, ids, roles, level), table, roles)
        said = [roles.columns["label"]]
    else:
        said = rater_columns(table, roles)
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
