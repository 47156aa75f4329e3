"""The exact transport problem, by successive shortest paths."""

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.compiled import kernel

_NOTHING = 1e-12


@kernel
def transport_costs(costs: Floats, supply: Floats, demands: Floats, offsets: Ints) -> Floats:
    """The least cost of moving `supply` onto each run of `demands`. `costs` has a column for each demand."""
    totals = np.empty(len(offsets) - 1)
    for k in range(len(totals)):
        start, stop = offsets[k], offsets[k + 1]
        totals[k] = _transport(np.ascontiguousarray(costs[:, start:stop]), supply.copy(), demands[start:stop].copy())
    return totals


@kernel
def _transport(costs: Floats, supply: Floats, demand: Floats) -> float:
    """Empty each source in turn along cheapest paths, which may turn earlier flow aside.

    The prices keep every reduced cost at 0 or above, and at 0 where there is flow, so Dijkstra's search serves.
    """
    n, m = costs.shape
    inflow, source_price, sink_price = np.zeros((m, n)), np.zeros(n), np.zeros(m)
    to_source, to_sink, settled = np.empty(n), np.empty(m), np.empty(m, np.bool_)
    from_sink, from_source = np.empty(n, np.int64), np.empty(m, np.int64)
    for first in range(n):
        while supply[first] > _NOTHING and demand.max() > 0:
            to_source[:], to_sink[:], settled[:] = np.inf, np.inf, False
            sink, length = -1, 0.0
            while sink < 0 or demand[sink] <= 0:
                for i in range(n):
                    if (i == first if sink < 0 else inflow[sink, i] > 0) and to_source[i] == np.inf:
                        to_source[i], from_sink[i] = length, sink
                        for j in range(m):
                            through = length + costs[i, j] - source_price[i] - sink_price[j]
                            if through < to_sink[j] and not settled[j]:
                                to_sink[j], from_source[j] = through, i
                length = np.inf
                for j in range(m):
                    if to_sink[j] < length and not settled[j]:
                        sink, length = j, to_sink[j]
                settled[sink] = True
            for i in range(n):
                source_price[i] += max(length - to_source[i], 0.0)
            for j in range(m):
                sink_price[j] -= max(length - to_sink[j], 0.0)

            amount, i = min(supply[first], demand[sink]), from_source[sink]
            while i != first:
                amount, i = min(amount, inflow[from_sink[i], i]), from_source[from_sink[i]]
            supply[first] -= amount
            demand[sink] -= amount
            while sink >= 0:
                i = from_source[sink]
                inflow[sink, i] += amount
                sink = from_sink[i]
                if sink >= 0:
                    inflow[sink, i] -= amount
    return (inflow.T * costs).sum()
