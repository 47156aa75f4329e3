"""What a class or a rater may be called."""

from fewlabels.core.errors import InputError, listing

LONGEST = 100


def checked_name(name: object, noun: str) -> str:
    """A name on one line, without spaces at its ends.

    >>> checked_name(" high  grade ", "class")
    'high grade'
    """
    text = " ".join(str(name).split())
    if not 0 < len(text) <= LONGEST or any(c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff" for c in text):
        raise InputError(f"A {noun} cannot be called {listing([text])}. Give a name of 1 to {LONGEST} letters.")
    return text
