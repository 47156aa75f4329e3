"""A sheet for each rater of a team."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.core.answers import Selected
from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.errors import InputError, listing
from fewlabels.core.ids import id_key
from fewlabels.core.items import Items
from fewlabels.core.outputs import whole_folder
from fewlabels.sources.sheet import check_sheet_is_free, shown_names, write_sheet


@dataclass(frozen=True, eq=False)
class Sheet:
    """One rater's questions at one level, with the classes to offer."""

    rater: Any
    items: Items
    rows: Ints
    selected: Ints
    weights: Floats
    classes: Sequence[Any]


def sheet_paths(out: Path, raters: Sequence[Any], ending: str = "") -> list[Path]:
    """The name of each rater's sheet.

    >>> [path.name for path in sheet_paths(Path("next.csv"), ["Ann", "Dr Bo/2"])]
    ['next-Ann.csv', 'next-Dr_Bo_2.csv']
    """
    stems = [re.sub(r"[^\w-]+", "_", id_key(rater)) for rater in raters]
    folded = [stem.casefold() for stem in stems]
    if alike := [rater for rater, stem in zip(raters, folded, strict=True) if folded.count(stem) > 1]:
        raise InputError(f"The sheets of {listing(alike)} would have the same name. Give names that differ more.")
    return [out.with_name(f"{out.stem}-{stem}{ending}{out.suffix}") for stem in stems]


def write_sheets(folder: Path, sheets: Mapping[Path, Sheet], unused: Collection[Path], *, strict: bool) -> None:
    """Write all the sheets in a folder, or none. Empty sheets at the `unused` paths are of an older plan, and go.

    The chosen rows are shuffled, since a row's place in a plan could show that it is a second opinion.
    """
    shown = {path: shown_names(sheet.items) for path, sheet in sheets.items()}
    for path in (*sheets, *unused):
        check_sheet_is_free(path, shown.get(path, set().union(*shown.values())))
    with whole_folder(folder, stale=unused) as draft:
        for path, sheet in sheets.items():
            order, chosen = np.arange(len(sheet.rows)), np.flatnonzero(sheet.selected != Selected.AUDIT)
            order[chosen] = chosen[np.argsort(sheet.items.index.lots(f"sheet {sheet.rater}")[sheet.rows[chosen]])]
            questions = sheet.rows[order], sheet.selected[order], sheet.weights[order]
            write_sheet(draft / path.name, sheet.items, *questions, sheet.classes, strict=strict, rater=sheet.rater)
