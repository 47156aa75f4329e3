"""From offers to a batch: the best gain for the cost first, within the budget."""

from collections.abc import Iterator, Sequence
from heapq import heapify, heappop, heappush

import numpy as np

from fewlabels.active.planning.offers import Offers
from fewlabels.core.arrays import Bools, Floats

_STALE = 0.97  # of its last value, above which a question is still taken for the best


def best_first(levels: Sequence[Offers], n: int, budget: float, room: Floats) -> Iterator[tuple[int, int, int]]:
    """Up to `n` questions, each as a position in `levels`, a target and a rater. `room` limits each rater's number.

    Taking a question only lowers the worth of others, so a target is valued again only when it comes to the top.
    """
    room, heads = room.astype(float), [0] * len(levels)
    heap: list[tuple[float, int, int]] = []
    for level, offers in enumerate(levels):
        ceilings, queue = offers.ceilings(), offers.targets.queue
        rest = queue + np.flatnonzero(ceilings[queue:] > 0)
        heap += zip((-ceilings[rest]).tolist(), [level] * len(rest), rest.tolist(), strict=True)
        heap += [(-np.inf, level, 0)] if queue else []
    heapify(heap)

    def able() -> list[Bools]:
        return [(offers.costs <= budget * (1 + 1e-9)) & (room >= 1) for offers in levels]

    free, dearest = able(), max(offers.costs[np.isfinite(offers.costs)].max(initial=0) for offers in levels)
    while n and heap:
        last, level, target = heappop(heap)
        offers = levels[level]
        value, pair = offers.best(target, free[level])
        if 0 < value < -last * _STALE:
            heappush(heap, (-value, level, target))
            continue
        if target == heads[level] and target + 1 < offers.targets.queue:
            heads[level] += 1
            heappush(heap, (-np.inf, level, target + 1))
        if value > 0:
            rater = int(offers.rater[pair])
            yield level, target, rater
            offers.take(target, pair)
            n, budget, room[rater] = n - 1, budget - offers.costs[rater], room[rater] - 1
            if (budget < dearest or room[rater] < 1) and not any(map(np.any, free := able())):
                return
            heappush(heap, (-offers.best(target, free[level])[0], level, target))
