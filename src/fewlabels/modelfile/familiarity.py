"""Whether new items are like any in the pool. On those that are not, a model's confidence means little."""

from dataclasses import dataclass

import numpy as np

from fewlabels.core.arrays import Bools, Floats, chunks
from fewlabels.core.items import Items
from fewlabels.core.spill import let_go
from fewlabels.core.threads import mapped, serial_blas
from fewlabels.learners.kernels import nearest_distances, squared_distances

_EXAMPLES = 1000
_PROBES = 10_000
_QUANTILE = 0.99
_LEEWAY = 1.25
_TURNS = (32, 200)


@dataclass(frozen=True, eq=False)
class Familiarity:
    """Examples from the pool, the squared distance from them that is usual, and each feature's usual bounds.

    An item is unusual when it is well beyond the distance within which 99% of the pool has an example, or when
    one feature is out of the pool's range by more than that range, as after a change of units.
    """

    examples: Floats
    reach: float
    low: Floats
    high: Floats

    @classmethod
    def of(cls, items: Items, seed: int) -> "Familiarity":
        """Sum a pool up."""
        rows = items.shuffled(f"familiarity {seed}")[:_PROBES]
        probes = items.features[rows[np.sort(np.unique(items.fingerprints[rows], return_index=True)[1])]]
        examples = probes[:_EXAMPLES]
        among = squared_distances(examples, examples)
        np.fill_diagonal(among, np.inf)
        distances = np.r_[among.min(axis=1), nearest_distances(probes[_EXAMPLES:], examples)]
        reach = _LEEWAY**2 * float(np.quantile(distances, _QUANTILE, method="higher"))
        strays = probes[_EXAMPLES:][distances[_EXAMPLES:] > reach]
        low, high = items.features.min(axis=0), items.features.max(axis=0)
        return cls(np.r_[examples, strays], reach, 2 * low - high, 2 * high - low)

    @serial_blas
    def unusual(self, features: Floats) -> Bools:
        """Which rows are unlike anything in the pool."""

        def among(rows: slice) -> Bools:
            block = features[rows]
            unusual = np.asarray(((block < self.low) | (block > self.high)).any(axis=1))
            # Most rows are within reach of one of the first few examples, and need not meet the others.
            far = np.flatnonzero(~unusual)
            for examples in np.split(self.examples, _TURNS):
                far = far[nearest_distances(block[far], examples) > self.reach]
            unusual[far] = True
            let_go()
            return unusual

        parts = list(chunks(len(features), features.shape[1]))
        return np.concatenate([np.empty(0, bool), *mapped(among, parts, threaded=len(parts) > 1)])
