"""The cells of known types that a network is meta-trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabels.core.arrays import Floats, Ints, as_values, chunks, factorize
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.ids import id_key
from fewlabels.core.items import Items
from fewlabels.core.progress import track
from fewlabels.fewshot.crops import Levels, channels_of, read
from fewlabels.fewshot.settings import Settings

_MOST_CELLS = 20_000
_FEWEST_A_TYPE, _MOST_A_TYPE = 2, 1000
_TYPES_FOR_HALF_TRUST = 9


def trust_from(types: int) -> float:
    """How much of what this many types teach a CNN is taken to hold for other types."""
    return types / (types + _TYPES_FOR_HALF_TRUST)


def coded(items: Items, labels: Any) -> tuple[Ints, Any, Ints]:
    """The rows that have a label, the sorted classes, and the position of each of those rows' class."""
    labels = as_values(labels.tolist() if hasattr(labels, "requires_grad") else labels)  # a tensor's items are tensors
    if len(labels) != len(items):
        raise InputError(
            f"There are {count(len(items), 'image')} but {count(len(labels), 'label')}. Give one for each."
        )
    rows = np.flatnonzero([id_key(label) != "" for label in labels.tolist()])
    try:
        classes, codes = np.unique(labels[rows], return_inverse=True)
    except TypeError as error:
        raise InputError("The labels mix text and numbers. Give them all as text.") from error
    return rows, classes, codes


@dataclass(frozen=True, eq=False)
class Known:
    """Crops as the network takes them, and the positions among them of each type's `members`.

    Those lists and their cells are in an order drawn from the ids, so the rows' order and the names have no say.
    """

    crops: Floats
    types: list[str]
    members: Sequence[Ints]
    channels: tuple[str, ...]
    levels: Levels

    @classmethod
    def of(cls, items: Items, cell_types: Any, settings: Settings) -> "Known":
        """Of a common type only a sample is read, so memory does not grow with the cells. A lone cell is left out."""
        rows, types, codes = coded(items, cell_types)
        usable = np.flatnonzero(np.bincount(codes) >= _FEWEST_A_TYPE)
        if len(usable) < (needed := 2 if isinstance(settings.ways, str) else settings.ways):
            raise InputError(
                f"Meta-training needs {needed} types with at least {_FEWEST_A_TYPE} cells each, and {items.source} "
                f"has {listing(types[usable]) or 'none'}. Label more cells."
            )
        most = max(settings.support[1] + settings.queries, min(_MOST_A_TYPE, _MOST_CELLS // len(usable)))
        order = np.argsort(items.index.lots(f"known cells {settings.seed}")[rows])
        drawn = [code for code in factorize(codes[order])[1] if code in usable]
        samples = [rows[order[codes[order] == code]][:most] for code in drawn]
        taken = np.sort(np.concatenate(samples))
        channels = channels_of(items)
        crops = np.empty((len(taken), len(channels), settings.side, settings.side), np.float32)
        parts = list(chunks(len(crops), crops[0].size))
        for part in track(parts, "Reading the cells", len(parts)):
            crops[part] = read(items, taken[part], range(len(channels)), settings.side)
        levels, members = Levels.of(crops), [taken.searchsorted(sample) for sample in samples]
        return cls(levels.applied(crops), list(map(str, types[usable])), members, channels, levels)
