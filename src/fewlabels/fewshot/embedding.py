"""What a network makes of some items. Each cell is embedded once, however many fits ask for it."""

import math
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fewlabels.core.arrays import Floats, Ints, chunks
from fewlabels.core.items import Items
from fewlabels.core.progress import track
from fewlabels.fewshot.crops import Levels, backgrounds, channels_of, matched, picked, read
from fewlabels.fewshot.extra import needing_torch
from fewlabels.fewshot.files import digest
from fewlabels.fewshot.settings import Settings

if TYPE_CHECKING:
    from fewlabels.fewshot.networks import Network

_PIXELS_A_READ = 2**21
_ENOUGH_FOR_LEVELS, _LEVEL_CELLS = 100, 1000


def network_for(kind: Any, channels: int, side: int) -> "Network":
    """The first use of torch."""
    with needing_torch():
        from fewlabels.fewshot.networks import Network
    return Network(kind, channels, side)


@dataclass(frozen=True, eq=False)
class Embedder:
    """A network, made for `made_for` channels, with its weights and the channels that it reads."""

    kind: Any
    made_for: int
    side: int
    weights: dict[str, Floats]
    channels: tuple[str, ...]
    levels: Levels

    def network(self) -> "Network":
        """The network without its weights."""
        return network_for(self.kind, self.made_for, self.side)

    def crops(self, items: Items, rows: Ints) -> Floats:
        """The crops as the network takes them."""
        return self.levels.applied(read(items, rows, picked(items, self.channels), self.side))

    def fresh(self, items: Items, rows: Ints) -> Floats:
        """Embeddings that are not kept, for weights that belong to one task."""
        embedded = np.empty((len(rows), self._width), np.float32)
        self._fill(items, rows, embedded, np.arange(len(rows)))
        return embedded

    def kept(self, items: Items, rows: Ints) -> Floats:
        """Embeddings that stay with the items."""
        return self.store(items, rows)[rows]

    def store(self, items: Items, rows: Ints) -> Floats:
        """Where the items' embeddings are kept, with at least these rows filled in."""
        body = {name: values for name, values in self.weights.items() if not name.startswith("head.")}
        key = "embeddings", digest(body | vars(self.levels), [self.kind, self.side, list(self.channels)])
        embedded, known = items.derived(
            key, lambda: (np.empty((len(items), self._width), np.float32), np.zeros(len(items), bool))
        )
        new = np.unique(rows[~known[rows]])
        self._fill(items, new, embedded, new)
        known[new] = True
        return embedded

    @property
    def _width(self) -> int:
        width = len(self.weights["head.weight"])
        return width // self.made_for * len(self.channels) if self.kind == "markers" else width

    def _fill(self, items: Items, rows: Ints, out: Floats, places: Ints) -> None:
        if not len(rows):
            return
        network = self.network()
        weights, parts = (
            network.tensors(self.weights),
            list(chunks(len(rows), len(self.channels) * self.side**2, _PIXELS_A_READ)),
        )
        for part in track(parts, "Looking at the cells", len(parts)) if len(parts) > 1 else parts:
            out[places[part]] = network.embedded(weights, self.crops(items, rows[part]))


def channels_to_read(items: Items, settings: Settings, meta: dict[str, Any] | None) -> tuple[str, ...]:
    """All the items' own, unless some weights belong to the channels of meta-training."""
    if meta is None or settings.takes_any_channels:
        return channels_of(items)
    return tuple(meta["channels"])


def embedder_for(items: Items, settings: Settings, meta: dict[str, Any] | None, ways: int) -> Embedder:
    """How a task on these items starts: from what `meta` learnt, or with none from random weights.

    The levels are measured on the items themselves, so another instrument or a stronger stain changes nothing. A
    few cells overstate the markers of their own type, and meta-training understates those of a new one. So for a few
    cells, each channel that it had takes the geometric mean of the two, and its background. A channel on
    another baseline, as after a change of camera, keeps its own levels.
    """
    own, kind, channels = channels_of(items), settings.network, channels_to_read(items, settings, meta)
    made_for = len(meta["channels"] if meta else own)
    weights = meta["weights"] if meta else network_for(kind, made_for, settings.side).start(ways, settings.seed)
    places, rows = picked(items, channels), items.shuffled("levels")[:_LEVEL_CELLS]
    floor, unit = items.derived(
        ("levels", settings.side),
        lambda: astuple(Levels.of(read(items, np.sort(rows), range(len(own)), settings.side))),
    )
    levels = Levels(floor[places], unit[places])
    if meta is not None and len(items) < _ENOUGH_FOR_LEVELS:
        lowest, highest = items.derived(
            ("backgrounds", settings.side), lambda: backgrounds(read(items, rows, range(len(own)), settings.side))
        )
        for place, learnt in matched(meta["channels"], channels).items():
            if lowest[places[place]] <= (background := meta["floor"][learnt]) <= highest[places[place]]:
                units = float(levels.unit[place]), float(meta["unit"][learnt])
                levels.floor[place], levels.unit[place] = background, math.sqrt(math.prod(units)) or max(units)
    return Embedder(kind, made_for, settings.side, weights, channels, levels)
