"""From labels files and dataframes to Answers and Ratings."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np

from fewlabels.core.answers import NO_ANSWERS, Answers
from fewlabels.core.errors import InputError, count
from fewlabels.core.items import Items
from fewlabels.core.ratings import Ratings
from fewlabels.core.scale import Kind
from fewlabels.sources.folders import tables_in
from fewlabels.sources.instances import origin_of
from fewlabels.sources.json_labels import is_json
from fewlabels.sources.label_columns import Layout
from fewlabels.sources.labels_file import Reading, read_one, resolved
from fewlabels.sources.repeats import asked_once, not_yet_read
from fewlabels.tables.read import as_path, is_path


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
    id_column, label_column, rater_column, group_column : str, optional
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
    group_column: str | None = None,
    layout: Layout | None = None,
    sheet: str | int | None = None,
    gold: bool = False,
) -> Reading:
    """`read_answers`, with its notes. What is `earlier` from the same file, or from a sheet, is not taken again."""
    if layout not in (None, "long", "wide"):
        raise InputError(f"There is no layout {layout!r}. Choose 'long' or 'wide'.")
    options = {"id": id_column, "label": label_column, "rater": rater_column}
    options |= {"group": group_column} if group_column else {}
    items = items and origin_of(items)
    each, notes = _each_once(sources, [*besides, *([] if items is None else [Path(items.source)])])
    alone = sum(map(is_json, each)) == 1
    parts = [read_one(source, items, options, layout, sheet, alone) for source in each]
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
        if is_path(source) and Path(source).name.startswith("~$"):  # as *.xlsx finds while a sheet is open
            notes.append(f"Passed over {source}: it only shows that Excel has a file open. Is that one saved?")
            continue
        folder = is_path(source) and as_path(source).is_dir()
        inside, passed = tables_in(Path(source), besides) if folder else ([source], [])
        sources += inside
        notes += passed
    return list({resolved(s) if is_path(s) else id(s): s for s in sources}.values()), notes
