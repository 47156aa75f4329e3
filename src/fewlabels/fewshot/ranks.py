"""The items' own marker means, as ranks beside the embedding. They know each cell's outline, which a crop does not."""

from collections.abc import Sequence

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.errors import InputError, listing
from fewlabels.core.items import Items
from fewlabels.tables.headers import name_key

Knots = dict[str, Floats]
"""For each marker, some of its means in order, above their ranks in units of the ranks' standard deviation."""

_KNOTS = 200
_SAY = 1.2


def knots_of(items: Items, rows: Ints, channels: Sequence[str]) -> Knots:
    """For each feature that is named after a channel. Tied cells share their middle rank.

    >>> cells = Items(np.arange(4), np.array([[0.0, 5], [0, 6], [9, 7], [9, 8]]), ("CD8", "area"))
    >>> {name: knots.tolist() for name, knots in knots_of(cells, np.arange(4), ["CD8"]).items()}
    {'cd8': [[0.0, 9.0], [1.0, 3.0]]}
    """
    knots, markers = {}, set(map(name_key, channels))
    for place, name in enumerate(map(name_key, items.names)):
        if name in markers:
            means = np.sort(items.features[rows, place])
            values = np.unique(np.quantile(means, np.linspace(0, 1, _KNOTS), method="nearest"))
            ranks = means.searchsorted(values) + means.searchsorted(values, side="right")
            knots[name] = np.array([values, ranks / (np.interp(means, values, ranks).std() or 1)])
    return knots


def ranked(items: Items, rows: Ints, knots: Knots) -> Floats:
    """A column for each marker that has knots."""
    places = {name_key(name): place for place, name in enumerate(items.names)}
    if missing := [name for name in knots if name not in places]:
        raise InputError(
            f"This AGILE also learnt from the marker means {listing(missing)}, which are not in {items.source}. Read "
            "the new cells with `read_items(source, recipe=items.recipe)`."
        )
    ranks = [np.interp(items.features[rows, places[name]], *knots[name]) for name in knots]
    return _SAY * np.reshape(ranks, (len(knots), len(rows))).T
