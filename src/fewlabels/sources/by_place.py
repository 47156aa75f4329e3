"""Labels tables that name each item by its image and its place there, or its number in the mask."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fewlabels.core.answers import Answers, Level
from fewlabels.core.arrays import Floats, Ints, Values, factorize
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.ids import IdIndex, id_key
from fewlabels.core.items import Items
from fewlabels.core.ratings import rater_key
from fewlabels.sources.long import long_answers, with_flags
from fewlabels.sources.places import ImageNames, Layout, layouts
from fewlabels.sources.roles import Options, Roles, find_roles, is_sheet
from fewlabels.tables.numbers import parse_numbers
from fewlabels.tables.table import Table

_FILES = ("file", "filename", "image", "imagename", "imageid", "path")
_SLIDES = ("slide", "slideid", "bag")
_NUMBERS = ("cell", "cellid", "cellnb", "cellnumber", "celllabel", "object", "objectid", "objectnumber", "maskid")
_AXES = ("{}", "{}px", "centroid{}", "centroid{}px", "{}centroid", "pos{}", "center{}", "centre{}")
_MICRONS = ("centroid{}µm", "centroid{}um", "{}µm", "{}um")


@dataclass(frozen=True)
class _Columns:
    """The columns that say which item a row is about."""

    file: str | None
    number: str | None
    axes: tuple[str, ...]
    microns: bool
    size: str | None


def answers_by_place(table: Table, items: Items, options: Options) -> tuple[Answers, Roles] | None:
    """The answers of a table such as (file, x, y, label), or None if it is not one.

    A row with a `size` is a square, and one without is a point.
    """
    if (items.places is None and items.instances is None) or not table.named or is_sheet(table):
        return None
    columns = _columns(table, items, options)
    if columns is None or not (images := layouts(items)):
        return None
    spared = [name for name in (columns.file, columns.number, *columns.axes) if name]
    sought = {"label": options["label"], "rater": options["rater"], "group": None}
    roles = find_roles(table, sought, one_row_each=False, spared=spared)
    others = [name for name in table.columns if name not in (*spared, columns.size, *roles.columns.values())]
    if (columns.number and roles.get("label") == columns.number) or not roles.get("label"):
        remedy = f"Name it with --label-column: {listing(others)}" if others else "Add one"
        raise InputError(f"{table.source} has places, but no label column. {remedy}.")
    if columns.file is None and len(images) > 1:
        raise InputError(f"{table.source} has places, but does not say in which image. Add a column called file.")
    answers = with_flags(long_answers(table, np.arange(len(table)), roles), table, roles)
    answers = answers[np.array([id_key(label) != "" for label in answers.label.tolist()], bool)]
    at = answers.id.astype(np.intp)
    ids: list[Values] = [np.empty(0, object)]
    taken: list[Ints] = [np.empty(0, np.intp)]
    for layout, here in _by_image(table, columns, images, at):
        item, which = _items_in(layout, table, columns, at[here], answers[here])
        ids.append(layout.ids[item])
        taken.append(here[which])
    kept = np.concatenate(taken)
    if len(answers) and not len(kept):
        raise InputError(
            f"No place in {table.source} is that of an item. Give x and y in full-resolution pixels from the top left."
        )
    if columns.size and len(kept) != len(answers):
        roles.notes.append(f"The {count(len(answers), 'square')} of {table.source} gave {count(len(kept), 'label')}.")
    elif len(lost := np.setdiff1d(np.arange(len(answers)), kept)):
        rows = listing(answers.row[lost].tolist())
        roles.notes.append(f"Not used, since no item lies there: {count(len(lost), 'row')} of {table.source} ({rows}).")
    order = np.argsort(kept, kind="stable")
    return replace(answers[kept[order]], id=np.concatenate(ids)[order]), roles


def with_image_names(answers: Answers, items: Items) -> Answers:
    """The answers, with the file's own name for each slide that they name in another way, as without its suffix."""
    if items.scenes is None or items.places is None:
        return answers
    known = np.where(answers.level == Level.BAG, items.bag_index.find(answers.id), items.index.find(answers.id)) >= 0
    if known.all():
        return answers
    groups = set() if items.group is None else set(map(id_key, factorize(items.group)[1].tolist()))
    finder, ids = ImageNames(set(items.places.file.tolist())), answers.id.astype(object)
    for at in np.flatnonzero(~known & (items.bag_index.find(ids) < 0)).tolist():
        if id_key(ids[at]) not in groups:
            ids[at] = finder.find(id_key(ids[at])) or ids[at]
    return replace(answers, id=ids)


def _columns(table: Table, items: Items, options: Options) -> _Columns | None:
    def first(*names: str) -> str | None:
        return next(filter(None, map(table.find, names)), None)

    key = options["id"] or table.find("id")
    named = table.find(str(key)) if key else first("item", "item_id", "tile_id", "cell_id")
    if named and (items.index.find(table.values(named)[:1000]) >= 0).any():
        return None
    masked, file, number = "cells" in items.recipe.get("measured", {}), first(*_FILES), None
    if masked:
        # In the tables of scikit-image and ImageJ, `label` is the number in the mask.
        number = named or first(*_NUMBERS, "label")
        whole = number is not None and not table.text(number).cast(pl.Int64, strict=False).has_nulls()
        keys = [name for name in (file, number) if name]
        repeats = number == table.find("label") and table.frame.n_unique(keys or None) < len(table)
        number = number if whole and not repeats and number != table.find(options["label"] or "") else None
    if key and not number:
        return None
    for patterns in (_AXES, _MICRONS):
        if all(axes := tuple(first(*(p.format(axis) for p in patterns)) or "" for axis in "xy")):
            break
    file = file or (first(*_SLIDES) if items.scenes else None)
    if not (number or all(axes)) or not (file or items.scenes):
        return None
    return _Columns(file, number, axes, patterns is _MICRONS, None if masked else table.find("size"))


def _by_image(table: Table, columns: _Columns, images: dict[str, Layout], at: Ints) -> list[tuple[Layout, Ints]]:
    if columns.file is None:
        return [(next(iter(images.values())), np.arange(len(at)))]
    codes, names = factorize(table.text(columns.file).fill_null("").to_numpy()[at])
    finder = ImageNames(images)
    files = [finder.find(name) for name in names.tolist()]
    if unknown := [code for code, file in enumerate(files) if file is None]:
        raise InputError(
            f"{table.where(at[np.isin(codes, unknown).argmax()])}: no items lie in {listing(names[unknown])}. The "
            f"images are called {listing(images, 3)}. Correct or remove those labels."
        )
    of_row = np.array(files, object)[codes]
    return [(images[file], np.flatnonzero(of_row == file)) for file in dict.fromkeys(filter(None, files))]


def _items_in(layout: Layout, table: Table, columns: _Columns, at: Ints, answers: Answers) -> tuple[Ints, Ints]:
    """Pairs of an item of this image and one of its answers."""
    import shapely

    from fewlabels.sources.coverage import covered, pointed_at

    if columns.number:
        found = IdIndex(layout.numbers).find(table.text(columns.number).cast(pl.Int64).to_numpy()[at])
        if (found < 0).any():
            raise InputError(
                f"{table.where(at[found.argmin()])}: the mask of {layout.file} has no cell with this "
                f"{columns.number}. Correct it, or remove that column if it does not hold the numbers in the mask."
            )
        return found, np.arange(len(at))
    unit = _pixel(layout, table) if columns.microns else 1.0
    points = np.stack([_numbers(table, name, at) for name in columns.axes], axis=1) / unit
    sizes = _numbers(table, columns.size, at) / unit if columns.size else np.zeros(len(at))
    found = pointed_at(layout, points)
    # A square that is not just one tile labels those that it covers. Each rater's squares are taken on their own.
    exact = (found >= 0) & (layout.corners[found] == points).all(axis=1) & (layout.sizes[found] == sizes)
    squares = (sizes > 0) & ~exact
    pairs = [(found[~squares & (found >= 0)], np.flatnonzero(~squares & (found >= 0)))]
    raters: Values = np.array(list(map(rater_key, answers.rater.tolist())), object) + answers.gold.astype(str)
    for rater in dict.fromkeys(raters[squares].tolist()):
        own = np.flatnonzero(squares & (raters == rater))
        boxes = shapely.box(*points[own].T, *(points[own] + sizes[own, None]).T)
        item, which = covered(layout, boxes, factorize(answers.label[own])[0])
        pairs.append((item, own[which]))
    items, which = zip(*pairs, strict=True)
    return np.concatenate(items), np.concatenate(which)


def _numbers(table: Table, name: str, at: Ints) -> Floats:
    numbers = parse_numbers(table.part([name], at), name)[0].cast(pl.Float64).to_numpy()
    if not (known := np.isfinite(numbers)).all():
        raise InputError(f"{table.where(at[known.argmin()])} has a label, but its {name} is not a number. Correct it.")
    return numbers


def _pixel(layout: Layout, table: Table) -> float:
    mpp = layout.scene().mpp if layout.scene else None
    if mpp is None:
        raise InputError(f"The places in {table.source} are in µm, but {layout.file} states no resolution. Use pixels.")
    return mpp
