"""A team as it is typed on the command line."""

from pathlib import Path
from typing import Any

from fewlabels.active.planning.team import number
from fewlabels.cli.inputs import names
from fewlabels.core.errors import InputError, listing
from fewlabels.tables.read import SUFFIXES


def read_raters(text: str | None) -> Any:
    """The costs that `ActiveLearner.plan` takes, from a table's path or from a list. A name alone costs 1.

    >>> read_raters("Ann:bag=10, Ann:item=2, Bo")
    {'rater': ['Ann', 'Ann', 'Bo'], 'level': ['bag', 'item', None], 'cost': [10.0, 2.0, 1.0]}
    """
    if text is None or Path(text).suffix.lower() in SUFFIXES:
        return text and Path(text)
    entries = [(*name.partition(":"), cost) for name, cost in _entries(text, "--raters", "1")]
    return {
        "rater": [name.strip() for name, *_ in entries],
        "level": [level or None for _, _, level, _ in entries],
        "cost": [cost for *_, cost in entries],
    }


def read_accuracies(text: str | None) -> dict[str, Any] | None:
    """Each rater's accuracy.

    >>> read_accuracies("Ann=0.95,Bo=0.7")
    {'Ann': 0.95, 'Bo': 0.7}
    """
    return None if text is None else dict(_entries(text, "--accuracies", ""))


def _entries(text: str, option: str, default: str) -> list[tuple[str, Any]]:
    parts = [entry.partition("=") for entry in names(text) or [""]]
    # A bare number is the tail of a decimal comma, as in Ann=0,5.
    if any(not name.strip() or (name.isdigit() and not sign and "=" in text) for name, sign, _ in parts):
        raise InputError(f"Cannot read {option} {listing([text])}. Write it as Ann=0.9,Bo=0.7.")
    return [(name.strip(), number(value if sign else default)) for name, sign, value in parts]
