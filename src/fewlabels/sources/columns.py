"""How one raw column becomes features. A step is plain JSON, fitted on the pool and without labels."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.errors import InputError, listing
from fewlabels.core.scale import TYPESET
from fewlabels.sources.scaling import UNCHANGED, fit_scaling, is_skewed, rooted
from fewlabels.tables.dates import are_run_together, days_in, parse_dates
from fewlabels.tables.numbers import GAPS, decimal_mark, parse_numbers, shared_unit
from fewlabels.tables.table import Table, as_text, coded

Step = dict[str, Any]

A_COUNTER = "a row counter. If it is none, use --keep"

MAX_VALUES = 50
"""A text column's rarer values share one indicator."""

TINY = 10
"""With fewer rows than this, chance explains a column that counts or never repeats."""

_MAX_WORDS = 100
_UNLIKELY = -np.log(1e-4)
_MISSING = "(missing)"


class LeftOut(Exception):
    """Why a column makes no features."""


def fit_column(table: Table, name: str, may_be_counter: bool, intensity: bool = False) -> Step:
    """The step for a column, or `LeftOut`. An `intensity` with a long tail is scaled by its square root."""
    column = table.columns[name]
    if column.null_count() == len(column):
        raise LeftOut("empty")
    if column.dtype == pl.Boolean:
        return _fit_text(name, column)
    if column.dtype == pl.String and not column.str.contains(r"\d").any():
        return _fit_text(name, column)
    step: Step = {"name": name, "kind": "number", "words": []}
    if table.separator == ";" or (table.separator and column.dtype == pl.String):
        step["marks"] = {table.separator: decimal_mark(table, name)}  # holds only for files that are saved alike
    dated = not intensity and are_run_together(column)
    if column.dtype.is_numeric() and not dated:
        if intensity and is_skewed(_floats(column)):
            return _fit_numbers({**step, "root": True}, rooted(_floats(column)))
        return _fit_numbers(step, _floats(column), may_be_counter)
    numbers, words = parse_numbers(table, name)
    if words.count() and (unit := shared_unit(table.text(name).filter(words.is_not_null()))):
        step["unit"] = unit
        numbers, words = parse_numbers(table, name, unit)
    stray = words.drop_nulls().unique().sort().to_list()
    if (stray or dated) and (readings := parse_dates(table.text(name))):
        order, days = next(iter(readings.items()))
        if any(not other.equals(days) for other in readings.values()):
            raise LeftOut("dates with no sign whether the day or the month is first; write them as 2024-12-31")
        words = words.set(days.is_not_null(), None) if stray else words
        stray = words.drop_nulls().unique().sort().to_list()
        if len(stray) <= _MAX_WORDS:
            return _fit_numbers({"name": name, "kind": "date", "order": order, "words": stray}, _floats(days))
    if stray or not numbers.count():
        varied = numbers.drop_nulls().n_unique() > min(TINY, max(3, 0.7 * numbers.count()))
        mostly = numbers.count() > words.count() and varied
        one_word = numbers.count() >= 9 * words.count() and len(stray) == 1 and not stray[0][0].isdigit()
        if not (mostly or one_word) or len(stray) > _MAX_WORDS:
            return _fit_text(name, column)
    _refuse_two_scales(table, name, numbers)
    return _fit_numbers({**step, "words": stray}, _floats(numbers), may_be_counter)


def _refuse_two_scales(table: Table, name: str, numbers: pl.Series) -> None:
    signed = table.text(name).str.ends_with("%")
    if signed.any() and len(bare := (~signed & (numbers > 1)).arg_true()):
        raise InputError(
            f"{table.where(bare[0])}: {table.text(name)[bare[0]]} in column {name!r} has no per cent sign, though "
            "other cells have. Give all of them the sign, or none, or leave the column out (--ignore)."
        )


def is_counter(numbers: Floats) -> bool:
    """Whether these are whole numbers that count, in any order, perhaps with some rows removed.

    Of n measurements among m whole numbers, no two are equal with a chance of at most about exp(-n² / 2m).

    >>> is_counter(np.delete(np.arange(50.0), [3, 4, 20])), is_counter(np.arange(50.0) ** 2)
    (True, False)
    """
    n = len(numbers)
    if n < TINY or not float(numbers[0]).is_integer() or not (np.abs(numbers) < 2**53).all():
        return False
    if not n <= np.ptp(numbers) + 1 <= max(n, n**2 / (2 * _UNLIKELY)):
        return False
    steps = np.diff(np.sort(numbers))
    return bool(((steps >= 1) & (steps % 1 == 0)).all())


def feature_names(step: Step) -> list[str]:
    name = step["name"]
    if step["kind"] == "text":
        return [f"{name}={value}" for value in step["values"]] + [f"{name}=(other)"] * step["other"]
    return [name] * (step["scaling"] is not None) + [f"{name}={_MISSING}"] * step["gaps"]


def apply_step(step: Step, table: Table, name: str) -> Iterator[tuple[np.ndarray, dict[str, float]]]:
    """Each feature that the step makes of a column, and how to scale it. A row's result depends on that row alone."""
    if step["kind"] == "text":
        known = {value: code for code, value in enumerate(step["values"])}
        known |= dict.fromkeys(step["usual"], -1)
        spellings, cells = _spelt(table.columns[name])
        codes = np.array([known.get(word, -2) for word in spellings], np.int16)[cells]
        yield from ((codes == code, UNCHANGED) for code in range(len(step["values"])))
        if step["other"]:
            yield codes == -2, UNCHANGED
        return
    numbers = column_numbers(step, table, name)
    if step["scaling"] is not None:
        yield rooted(numbers) if step.get("root") else numbers, step["scaling"]
    if step["gaps"]:
        yield ~np.isfinite(numbers), UNCHANGED


def gaps_and_novelties(step: Step, table: Table, name: str) -> tuple[Bools, Bools]:
    """Which cells are empty, and which hold text that is not among the step's values."""
    if step["kind"] != "text":
        gaps = ~np.isfinite(column_numbers(step, table, name))
        return gaps, np.zeros_like(gaps)
    cells = spelt_alike(table.columns[name])
    return (cells == _MISSING).to_numpy(), ~cells.is_in([*step["values"], *step["usual"], _MISSING]).to_numpy()


def expects_gaps(step: Step) -> bool:
    """Whether the pool may have had empty cells in this column."""
    return bool(step.get("gaps") or step.get("other")) or _MISSING in (*step.get("values", ()), *step.get("usual", ()))


def column_numbers(step: Step, table: Table, name: str) -> Floats:
    """The numbers or days in a column. A word that the pool did not have there is a fault."""
    column = table.columns[name]
    if step["kind"] == "number" and (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        return _floats(column)
    kept = {} if table.within is None else table.parsed
    if (key := f"{name} {step}") not in kept:
        kept[key] = _parsed(step, table, name)
    return kept[key]


def _parsed(step: Step, table: Table, name: str) -> Floats:
    numbers, words = parse_numbers(table, name, step.get("unit", ""), step.get("marks", {}).get(table.separator, ""))
    if step["kind"] == "date":
        text, days = table.text(name), days_in(table, name, step["order"])
        words = text.str.to_lowercase().set(days.is_not_null(), None)
        words = words.set((words.is_in(GAPS) | words.is_in(["-", "none", "unknown"])).fill_null(True), None)
        numbers = days
    new = (~words.is_in(pl.Series(step["words"], dtype=pl.String).implode())).arg_true()
    if len(new):
        raise InputError(
            f"{table.where(new[0])}: column {name!r} holds {listing([table.text(name)[new[0]]])}, but the model "
            f"was trained with {step['kind']}s there. Correct the cell, or empty it."
        )
    return _floats(numbers)


def _floats(numbers: pl.Series) -> Floats:
    return (numbers if numbers.dtype.is_float() else numbers.cast(pl.Float64)).to_numpy()


def _fit_numbers(step: Step, numbers: Floats, may_be_counter: bool = False) -> Step:
    finite = np.count_nonzero(np.isfinite(numbers))
    if may_be_counter and is_counter(numbers if finite == len(numbers) else numbers[np.isfinite(numbers)]):
        raise LeftOut(A_COUNTER)
    scaling, gaps = fit_scaling(numbers), bool(0 < finite < len(numbers))
    if scaling is None and not gaps:
        raise LeftOut("the same in every row" if finite else "empty")
    return {**step, "scaling": scaling, "gaps": gaps}


def spelt_alike(column: pl.Series) -> pl.Series:
    """Text in one spelling. That holds for numbers too, which one file may have as 1 and the next as 1.0."""
    spellings, cells = _spelt(column)
    return spellings.gather(cells)


def _spelt(column: pl.Series) -> tuple[pl.Series, Ints]:
    """The spelling of each distinct value and then that of a gap, and each cell's place among them."""
    distinct, codes = coded(as_text(column))
    keys = _remembered(*distinct) if len(distinct) <= _MAX_WORDS else _spellings(distinct)
    return keys, codes.cast(pl.UInt32).fill_null(len(distinct)).to_numpy()


def _spellings(distinct: pl.Series) -> pl.Series:
    keys = distinct.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    keys = keys.str.replace_many(TYPESET)
    numbers = as_text(keys.str.replace(",", ".").cast(pl.Float64, strict=False))
    keys = numbers.fill_null(keys).replace(GAPS, _MISSING).str.replace(r"(\w)\.$", "${1}")
    return keys.replace({"true": "1", "false": "0"}).extend_constant(_MISSING, 1)


@lru_cache(maxsize=1024)
def _remembered(*distinct: str) -> pl.Series:
    """New data keep bringing the same few words."""
    return _spellings(pl.Series(distinct, dtype=pl.String))


def _fit_text(name: str, column: pl.Series) -> Step:
    counts = spelt_alike(column).alias("value").value_counts().sort("count", "value", descending=[True, False])
    filled = counts.filter(pl.col("value") != _MISSING)
    if len(counts) == 1:
        raise LeftOut("the same in every row" if len(filled) else "empty")
    if filled["count"].sum() >= TINY and len(filled) > 0.9 * float(filled["count"].sum()):
        raise LeftOut("text that differs in nearly every row (if it names the items, use --id-column)")
    if len(counts) == 2:  # one indicator says it all
        values, usual = counts["value"][1:].to_list(), counts["value"][:1].to_list()
    else:
        common = counts.filter(pl.col("count") >= (2 if len(column) >= 2 * TINY else 1))
        values, usual = common["value"].head(MAX_VALUES).sort().to_list(), []
    other = len(values) + len(usual) < len(counts)
    return {"name": name, "kind": "text", "values": values, "usual": usual, "other": other}
