"""A labels table with a column for each class, and in each row one tick, or counts."""

from dataclasses import replace

import numpy as np
import polars as pl

from fewlabels.core.errors import InputError, listing
from fewlabels.sources.columns import TINY, spelt_alike
from fewlabels.tables.table import Table

_TICKS = ["1", "x", "✓", "✔", "yes", "y"]
_CLEAR = ["0", "no", "n", "(missing)"]


def with_ticks_as_labels(table: Table, names: list[str]) -> Table | None:
    """The table with a label column in place of these columns, or None if they may be raters.

    Raters do not take turns so that every row has one yes.

    >>> from fewlabels.tables import read_table
    >>> ticked = read_table({"fat": [1, 0] * 5, "duct": [0, 1] * 5})
    >>> with_ticks_as_labels(ticked, ["fat", "duct"]).values("label").tolist()[:3]
    ['fat', 'duct', 'fat']
    """
    if len(names) < 2 or len(table) < TINY or not table.named:
        return None
    ticks, filled = np.zeros((2, len(table)), int)
    chosen = np.full(len(table), len(names))
    for at, name in enumerate(names):
        cells = spelt_alike(table.columns[name])
        ticked = cells.is_in(_TICKS).to_numpy()
        if not cells.is_in(_TICKS + _CLEAR).all() or ticks[ticked].any():
            return None
        ticks += ticked
        filled += table.columns[name].is_not_null().to_numpy()
        chosen[ticked] = at
    if ticks.sum() < TINY or (ticks < (filled > 0)).any() or len(np.unique(chosen[ticks > 0])) < 2:
        return None
    kept = [column for name, column in table.columns.items() if name not in names]
    note = f"In {table.source}, took the columns {listing(names)} as classes. If they are raters, use --layout wide."
    frame = pl.DataFrame([*kept, pl.Series("label", [*names, None]).gather(chosen)])
    return replace(table, frame=frame, notes=(*table.notes, note))


def refuse_counts(table: Table, names: list[str]) -> None:
    """Raters do not see to it that every row has the same sum. Counts or shares of votes do."""
    if len(names) < 2 or len(table) < 2 * TINY or not table.named:
        return
    sums, varied = np.zeros(len(table)), False
    for name in names:
        numbers = table.text(name).cast(pl.Float64, strict=False)
        if numbers.has_nulls():
            return
        sums, varied = sums + numbers.to_numpy(), varied or numbers.n_unique() > 2
    if varied and np.allclose(sums, sums[0]):
        raise InputError(
            f"In {table.source}, the columns {listing(names)} add up to {sums[0]:g} in every row, as counts of votes "
            "do. Give a row for each vote, with id, rater and label. If they are raters, use --layout wide."
        )
