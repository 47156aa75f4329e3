"""The items' own features, as ranks beside the embedding.

A cell's marker means know its outline, which a crop does not. A picture's features know its colour and fine texture.
"""

from collections.abc import Sequence

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.errors import InputError, listing
from fewlabels.core.items import Items
from fewlabels.tables.headers import name_key

Knots = dict[str, Floats]
"""For each feature, some of its values in order, above their ranks in units of the ranks' standard deviation."""

_KNOTS = 200
_SAY = 1.2


def knots_of(items: Items, rows: Ints, channels: Sequence[str], weight: float = 1.0) -> Knots:
    """For each feature that is named after a channel. Of grey or colour pictures, for all, at this `weight`.

    Tied items share their middle rank.

    >>> cells = Items(np.arange(4), np.array([[0.0, 5], [0, 6], [9, 7], [9, 8]]), ("CD8", "area"), channels=("CD8",))
    >>> {name: knots.tolist() for name, knots in knots_of(cells, np.arange(4), ["CD8"]).items()}
    {'cd8': [[0.0, 9.0], [1.0, 3.0]]}
    """
    knots, markers = {}, set(map(name_key, channels))
    for place, name in enumerate(map(name_key, items.names)):
        if name in markers or not items.channels:
            column = np.sort(items.features[rows, place])
            values = np.unique(np.quantile(column, np.linspace(0, 1, _KNOTS), method="nearest"))
            ranks = column.searchsorted(values) + column.searchsorted(values, side="right")
            spread = np.interp(column, values, ranks).std() or 1
            knots[name] = np.array([values, ranks / spread * (1 if items.channels else weight)])
    return knots


def ranked(items: Items, rows: Ints, knots: Knots) -> Floats:
    """A column for each feature that has knots."""
    places = {name_key(name): place for place, name in enumerate(items.names)}
    if missing := [name for name in knots if name not in places]:
        raise InputError(
            f"This AGILE also learnt from the features {listing(missing)}, which are not in {items.source}. Read "
            "the new items with `read_items(source, recipe=items.recipe)`."
        )
    ranks = [np.interp(items.features[rows, places[name]], *knots[name]) for name in knots]
    return _SAY * np.reshape(ranks, (len(knots), len(rows))).T
