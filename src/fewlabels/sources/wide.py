"""Answers from a table with a row for each item and a column for each rater."""

import numpy as np

from fewlabels.core.answers import Answers, Level
from fewlabels.core.arrays import Values
from fewlabels.core.errors import InputError
from fewlabels.sources.roles import Roles
from fewlabels.tables.headers import COPY, UNNAMED, is_index, name_key, words_in
from fewlabels.tables.table import Table

GOLD = {"gold", "goldlabel", "truth", "groundtruth", "truelabel"}
_REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks", "date", "time", "timestamp"}
_NO_RATER = {
    *_REMARKS,
    "confidence",
    "conf",
    "certainty",
    "consensus",
    "majority",
    "agree",
    "agreement",
    "disagreement",
}
_NO_RATER |= {"mean", "average", "avg", "median", "sum", "total", "diff", "difference"}


def is_about_answers(name: str) -> bool:
    """Whether a heading is that of a remark on the answers, or of something worked out from them.

    >>> [is_about_answers(name) for name in ("Ann's comment", "majorityVote", "Meander")]
    [True, True, False]
    """
    return not _NO_RATER.isdisjoint(words_in(name))


def rater_columns(table: Table, roles: Roles) -> list[str]:
    """The columns that have no other role and are no remarks."""
    taken = {*roles.columns.values(), *roles.passed}
    return [
        name for name in table.columns if name not in taken and name_key(name) not in _REMARKS and not is_index(name)
    ]


def wide_answers(table: Table, ids: Values, raters: list[str], roles: Roles, level: Level, unrated: bool) -> Answers:
    """An answer for each cell that is not empty, row by row. A column such as `truth` is gold.

    With `unrated`, a row that is all empty gives one blank answer, so that its item is still known.
    """
    for name in table.columns:
        if name.startswith(UNNAMED) and name != next(iter(table.columns)):
            raise InputError(f"{table.source}: column {name.split()[-1]} has no name. Give it its rater's name.")
    filled = [table.text(name).is_not_null().arg_true().to_numpy() for name in raters]
    if unrated:
        at = next((j for j, name in enumerate(raters) if name_key(name) not in GOLD), 0)
        filled[at] = np.r_[filled[at], np.delete(np.arange(len(table)), np.concatenate(filled))]
    parts = [table.values(name)[rows] for name, rows in zip(raters, filled, strict=True)]
    labels = np.concatenate(parts, dtype=object if len({part.dtype for part in parts}) > 1 else None)
    rows = np.concatenate(filled)
    order = np.argsort(rows, kind="stable")
    rows, rater = rows[order], np.repeat(np.arange(len(raters)), list(map(len, filled)))[order]
    names = np.array([name.split(COPY)[0] for name in raters] if table.named else range(len(raters)), object)
    return Answers.of(
        ids[rows],
        labels[order],
        rater=names[rater],
        level=level,
        gold=np.array([name_key(name) in GOLD for name in raters])[rater],
        group=table.values(name)[rows] if (name := roles.get("group") or "") else None,
        file=table.source,
        row=table.rows[rows],
    )
