"""Keeping text from running as a formula when a spreadsheet program opens a CSV file."""

import polars as pl

_STARTS_FORMULA = r"^'*\s*[=+\-@]"
_HARMLESS = r"^([+\-]?(\d+[.,]?\d*|[.,]\d+)([eE][+\-]?\d+)?%?|[+\-/]+|-inf)$"


def _risky(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_STARTS_FORMULA) & ~text.str.contains(_HARMLESS)


def disarmed(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that would run.

    >>> disarmed(pl.DataFrame({"label": ["=1+1", "-1", "+"]}))["label"].to_list()
    ["'=1+1", '-1', '+']
    """
    text = pl.col(pl.String)
    return frame.with_columns(pl.when(_risky(text)).then(text.str.replace("^", "'")).otherwise(text))


def shielded(text: pl.Series) -> pl.Series:
    """For a workbook, where no text runs: another apostrophe only where `restored` would take one off."""
    cells = pl.first()
    doubled = pl.when(cells.str.starts_with("'") & _risky(cells)).then("'" + cells).otherwise(cells)
    return text.to_frame("").select(doubled.alias("")).to_series()


def restored(frame: pl.DataFrame) -> pl.DataFrame:
    """Undo `disarmed`."""
    text = pl.col(pl.String)
    bare = text.str.strip_prefix("'")
    return frame.with_columns(pl.when(_risky(bare)).then(bare).otherwise(text))
