"""Dates as people type them."""

import datetime
from collections import Counter
from collections.abc import Iterable

import polars as pl

from fewlabels.tables.blocks import whole_of
from fewlabels.tables.numbers import GAPS
from fewlabels.tables.table import Table, as_text, coded

_LOOKS = r"(?i)^(\d{1,4}[-/. ]+(\d{1,2}|[a-z]{3,9})[-/., ]+\d{1,4}|[a-z]{3,9}\.? \d{1,2},? \d{4})\b"
_WEEKDAY = r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+"
_RUN_TOGETHER = r"(?i)^(?:(19\d\d|20\d\d)([01]\d)([0-3]\d)|(\d\d?)([a-z]{3})(\d{4}|\d\d))\b"
_TIME = r"(?i)[T, ]+(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)? ?(?:Z|UTC|[+-]\d\d:?\d\d)?$"
_YEAR, _MONTH = r"(19\d\d|20\d\d)", r"(0?[1-9]|1[0-2])"
_REWRITTEN = {
    r"^(\d{8})[_T -](\d\d)(\d\d)(\d\d)$": "${1} ${2}:${3}:${4}",
    r"^(\d{4}):(\d\d):(\d\d)\b": "${1}-${2}-${3}",
    r"(?i)(\d)(?:st|nd|rd|th)\b": "${1}",
    rf"^{_YEAR}[-/]{_MONTH}$": "${1}-${2}-1",
    rf"^{_MONTH}[-/]{_YEAR}$": "${2}-${1}-1",
    rf"(?i)^((?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)[- ]{_YEAR}$": "${2}-${1}-1",
}
"""A scanner's stamp, a camera's, an ordinal, and a month with no day, in forms that are read like any other date."""

_SAMPLE = 200
_FORMATS = {
    "year first": ["%Y-%m-%d", "%Y-%B-%d"],
    "day first": ["%d-%m-%Y", "%d-%m-%y", "%d-%B-%Y", "%d-%B-%y"],
    "month first": ["%m-%d-%Y", "%m-%d-%y", "%B-%d-%Y"],
}


def parse_dates(text: pl.Series) -> dict[str, pl.Series]:
    """Days since 1970 for each order of day and month that reads the most cells. Empty if not dates.

    >>> {order: days.to_list() for order, days in parse_dates(pl.Series(["13.01.1970", None])).items()}
    {'day first': [12.0, None]}
    """
    if not _look_like_dates(text.drop_nulls().head(_SAMPLE)):
        return {}
    readings = _readings(text)
    return {order: readings[order] for order in _likeliest([(text, readings)])}


def days_in(table: Table, name: str, usual: str) -> pl.Series:
    """A column as days since 1970, in the `usual` order unless another reads more of its cells."""
    text, whole = table.text(name), whole_of(table)
    readings = _readings(text)

    def likeliest() -> list[str]:
        if not _look_like_dates(whole.first(name, _SAMPLE)):
            return []
        return _likeliest(
            [(text, readings)] if table.within is None else ((t, _readings(t)) for t in whole.texts(name))
        )

    orders = whole.settled(("dates", name), likeliest)
    return readings[usual if usual in orders else orders[0]] if orders else readings[usual].clear(len(text))


def _look_like_dates(first: pl.Series) -> bool:
    first = first.filter(~first.str.to_lowercase().is_in(GAPS))
    return 2 * _day(_rewritten(first)).str.contains(_LOOKS).sum() > len(first)


def _readings(text: pl.Series) -> dict[str, pl.Series]:
    text, codes = coded(text)
    text = _rewritten(text)
    clock = text.str.extract_groups(_TIME).struct.unnest()
    hours, minutes, seconds = (clock[part].cast(pl.Float64, strict=False).fill_null(0) for part in "123")
    half = clock["4"].str.to_lowercase()
    hours = (hours % 12 + 12 * (half == "pm").cast(pl.Int8)).zip_with(half.is_not_null(), hours)
    time = (hours * 3600 + minutes * 60 + seconds) / 86_400
    day = _day(text).str.replace_all(r"[-/., ]+", "-")
    readings = {}
    for order, formats in _FORMATS.items():
        dates = [_date(day, form) for form in formats]
        plausible = pl.coalesce(pl.when(date.dt.year() >= 1000).then(date) for date in dates)
        readings[order] = (pl.select(plausible).to_series().cast(pl.Int32) + time).gather(codes)
    return readings


def _date(day: pl.Series, form: str) -> pl.Expr:
    """A year of two digits is never long in the future: born in 55 is 1955."""
    read = pl.lit(day).str.to_date(form, strict=False)
    if "%y" not in form:
        return read
    return pl.when(read.dt.year() > datetime.date.today().year + 2).then(read.dt.offset_by("-100y")).otherwise(read)


def _likeliest(blocks: Iterable[tuple[pl.Series, dict[str, pl.Series]]]) -> list[str]:
    """The orders that read the most cells, given each block's text and its readings."""
    counts, dotted = Counter[str](), False
    for text, readings in blocks:
        counts.update({order: days.count() for order, days in readings.items()})
        dotted = dotted or text.str.contains(r"^\d+\.\d+\.").any()
    best = [order for order in _FORMATS if counts[order] == max(counts.values()) > 0]
    # No country puts the month first between dots.
    return [order for order in best if order != "month first"] if dotted and len(best) > 1 else best


def are_run_together(column: pl.Series) -> bool:
    """Whether what look like numbers are all dates such as 20241231.

    >>> are_run_together(pl.Series([20241231, None, 20250101])), are_run_together(pl.Series([20241231, 20241232]))
    (True, False)
    """
    first = str(column[0] if column[0] is not None else column.drop_nulls().first()).removesuffix(".0")
    if not (len(first) == 8 and first.isdigit() and first.startswith(("19", "20"))):
        return False
    text = as_text(column)
    return any(days.count() == text.str.contains(r"\d").sum() for days in parse_dates(text).values())


def _rewritten(text: pl.Series) -> pl.Series:
    cells = pl.first()
    for pattern, plain in _REWRITTEN.items():
        cells = cells.str.replace(pattern, plain)
    return text.to_frame("").select(cells).to_series()


def _day(text: pl.Series) -> pl.Series:
    """Without the weekday and the time, and with 20241231 and 31DEC2024 taken apart."""
    day = pl.first().str.replace(_TIME, "").str.replace(_WEEKDAY, "")
    return text.to_frame("").select(day.str.replace(_RUN_TOGETHER, "${1}${4}-${2}${5}-${3}${6}")).to_series()
