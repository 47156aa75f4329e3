"""A colour for each class, the same in maps, in QuPath and in the workbench."""

from itertools import cycle, islice

OKABE_ITO = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
"""Colour-blind readers can tell these apart."""

# Okabe and Ito's yellow is too pale for a line on white, but serves for areas. The rest are from Paul Tol's schemes.
_FURTHER = ("#F0E442", "#332288", "#882255", "#999933", "#44BB99", "#EE8866", "#AA4499", "#BBBBBB", "#225522")


def class_colours(n: int) -> list[str]:
    """A colour for each of `n` classes. Adding a class changes none, and they repeat after fifteen.

    >>> class_colours(2)
    ['#0072B2', '#D55E00']
    """
    return list(islice(cycle(OKABE_ITO + _FURTHER), n))


def rgb(colour: str) -> list[int]:
    """Red, green and blue, from 0 to 255.

    >>> rgb("#0072B2")
    [0, 114, 178]
    """
    return list(bytes.fromhex(colour[1:]))
