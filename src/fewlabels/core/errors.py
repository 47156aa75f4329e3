"""The error that a user can mend."""

from collections.abc import Iterable


class InputError(ValueError):
    """A fault in what the user gave. The message names the file, the row or column, and the remedy."""


def missing_extra(need: str, extra: str) -> InputError:
    """The error for an optional part that is not installed."""
    return InputError(f'{need}. In the folder of fewlabels, run: pip install ".[{extra}]"')


def listing(values: Iterable[object], most: int = 8) -> str:
    """Quote the first few values for a message.

    >>> listing("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    texts = [str(value) for value in values]
    shown = ", ".join(repr(text if len(text) <= 80 else text[:77] + "...") for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def count(n: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun, for a message.

    >>> count(1, "item"), count(1200, "class", "classes")
    ('1 item', '1,200 classes')
    """
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"
