"""Decoded pixels that are likely to be wanted again, within a budget that all scenes share."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from weakref import WeakSet

from fewlabels.images.picture import Pixels

_memories: WeakSet["Memory"] = WeakSet()


def forget_pixels() -> None:
    """Empty every `Memory`, to make room for the work that follows the reading."""
    for memory in _memories:
        memory.forget()


class Memory:
    """The arrays used last, up to a number of bytes, and always the very last. Safe for any number of threads.

    >>> import numpy as np
    >>> memory = Memory(100)
    >>> memory.get("a", lambda: np.ones(2)).tolist(), memory.get("a", lambda: np.zeros(2)).tolist()
    ([1.0, 1.0], [1.0, 1.0])
    """

    def __init__(self, budget: int) -> None:
        self._budget, self._held = budget, 0
        self._arrays: OrderedDict[Hashable, Pixels] = OrderedDict()
        self._making: dict[Hashable, Lock] = {}
        self._lock = Lock()
        _memories.add(self)

    def forget(self) -> None:
        """Drop all the arrays."""
        with self._lock:
            self._arrays.clear()
            self._held = 0

    def get(self, key: Hashable, make: Callable[[], Pixels]) -> Pixels:
        """The array under this key, which is read-only. Threads that want it while it is being made wait."""
        with self._lock:
            turn = self._making.setdefault(key, Lock())
        try:
            with turn:
                with self._lock:
                    if key in self._arrays:
                        self._arrays.move_to_end(key)
                        return self._arrays[key]
                return self._keep(key, make())
        finally:
            with self._lock:
                self._making.pop(key, None)

    def _keep(self, key: Hashable, array: Pixels) -> Pixels:
        array.flags.writeable = False
        with self._lock:
            self._held += 0 if key in self._arrays else array.nbytes
            self._arrays[key] = array
            while self._held > self._budget and len(self._arrays) > 1:
                self._held -= self._arrays.popitem(last=False)[1].nbytes
        return array
