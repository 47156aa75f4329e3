"""Answers that come twice: a file that is read again, or one question in several of our sheets."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from fewlabels.core.answers import Answers, Selected
from fewlabels.core.arrays import factorize
from fewlabels.core.errors import InputError, listing
from fewlabels.core.ids import id_key, loose_key
from fewlabels.core.ratings import rater_key
from fewlabels.sources.columns import spelt_alike
from fewlabels.sources.roles import NO_LABEL


def not_yet_read(answers: Answers, earlier: Answers) -> Answers:
    """One file's answers, less those that the `earlier` log has from the same file. Rows may have moved since."""
    if not len(answers) or not len(earlier):
        return answers
    path = Path(answers.file[0]).resolve()
    codes, files = factorize(earlier.file)
    same = np.array([file is not None and Path(file).resolve() == path for file in files.tolist()])
    if not (before := Counter(_statements(earlier[same[codes]]))):
        return answers
    new = np.ones(len(answers), bool)
    for at, statement in enumerate(_statements(answers)):
        new[at] = before[statement] <= 0
        before[statement] -= 1
    return answers[new]


def _statements(log: Answers) -> Iterator[tuple[object, ...]]:
    return zip(
        map(loose_key, log.id), map(rater_key, log.rater), map(loose_key, log.label), log.gold.tolist(), strict=True
    )


def asked_once(sheets: Sequence[Answers], earlier: Answers) -> list[Answers]:
    """The sheets, less the rows that another sheet, or one in the `earlier` log, answers at least as well."""
    logs = [earlier[(earlier.selected != Selected.GIVEN) & np.not_equal(earlier.file, np.array(None))], *sheets]
    if sum(map(bool, logs)) < 2:
        return list(sheets)
    every, sizes = Answers.joined(logs), list(map(len, logs))
    origin = np.repeat(np.arange(len(logs)), sizes)
    typed = [id_key(label).casefold() for label in every.label.tolist()]
    words = spelt_alike(pl.Series(typed, dtype=pl.String)).to_list()
    labelled = np.array([text not in NO_LABEL for text in typed])
    # The row to keep comes first: a label, then a skip, and of those the one that still has its weight.
    order = np.lexsort((every.selected == Selected.GIVEN, origin > 0, np.array(typed) == "", ~labelled))
    keep = np.ones(len(every), bool)
    best: dict[tuple[object, ...], int] = {}
    for at in order.tolist():
        question = every.level[at], loose_key(every.id[at]), rater_key(every.rater[at]), every.gold[at]
        first = best.setdefault(question, at)
        if origin[first] == origin[at]:
            continue
        if labelled[at] and words[at] != words[first]:
            raise InputError(
                f"{every.where(first)} labels {listing([every.id[at]])} as {listing([every.label[first]])}, but "
                f"{every.where(at)} as {listing([every.label[at]])}. Remove the old one or, if two people "
                "answered, add a rater column."
            )
        # An audit draw that went unanswered stays in the log, even if the item was chosen later.
        keep[at] = not labelled[at] and (every.selected[at], every.selected[first]) == (Selected.AUDIT, Selected.CHOSEN)
    return [sheet[keep[origin == number]] for number, sheet in enumerate(sheets, start=1)]
