"""How work is shared among the cores.

numpy and scipy each bring a BLAS whose idle threads spin. On many small products in turn the two starve each other,
which makes a fit about four times slower than on one thread. So BLAS gets one thread, and whole folds or blocks of
rows go to the cores instead.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, lru_cache
from threading import Lock
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

AHEAD = 4
"""How many jobs are under way for each thread or process, so that one slow job leaves none idle."""

_MOST_THREADS = 8
_most_cores: ContextVar[int | None] = ContextVar("most_cores", default=None)


def cores() -> int:
    """How many cores the caller may use."""
    present = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return _most_cores.get() or present


@contextmanager
def on_cores(most: int | None) -> Iterator[None]:
    """Inside this block, `cores` gives this number."""
    token = _most_cores.set(most)
    try:
        yield
    finally:
        _most_cores.reset(token)


@cache
def _blas_libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  (a library must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


class _SerialBlas(ContextDecorator):
    """Holds BLAS to one thread while any caller, in any thread, is inside. The last to leave puts it back."""

    def __init__(self) -> None:
        self._lock, self._inside = Lock(), 0
        self._before: list[tuple[Any, int]] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._before = [(blas, n) for blas in _blas_libraries() if (n := blas.get_num_threads() or 1) > 1]
                for blas, _ in self._before:
                    blas.set_num_threads(1)
            self._inside += 1

    def __exit__(self, *raised: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                for blas, n in self._before:
                    blas.set_num_threads(n)


serial_blas = _SerialBlas()


@contextmanager
def serial_libraries() -> Iterator[None]:
    """As `serial_blas`, and holds this thread's OpenMP to one thread too, for scikit-learn and torch."""
    with serial_blas, _openmp_libraries(len(sys.modules)).limit(limits=1):
        yield


@lru_cache(1)
def _openmp_libraries(modules: int) -> Any:
    """The search is slow, so it is repeated only when more `modules` have been imported."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")


def mapped(work: Callable[[T], R], jobs: Iterable[T], threaded: bool) -> Generator[R, None, None]:
    """The result of each job, in order. Work that is already on one of our threads stays there.

    >>> list(mapped(abs, [-1, -2], threaded=True))
    [1, 2]
    """
    threads = min(cores(), _MOST_THREADS)
    with serial_blas if threaded else nullcontext():
        if not threaded or threads == 1:
            yield from map(work, jobs)
            return
        pool = ThreadPoolExecutor(threads, initializer=_most_cores.set, initargs=(1,))
        try:
            yield from in_order(lambda job: pool.submit(work, job).result, jobs, lambda: AHEAD * threads)
        finally:
            pool.shutdown(cancel_futures=True)


def in_order(start: Callable[[T], Callable[[], R]], jobs: Iterable[T], room: Callable[[], int]) -> Iterator[R]:
    """Keep `room()` jobs under way, and give their results in order. `start` returns what waits for a result."""
    running: deque[Callable[[], R]] = deque()
    for job in jobs:
        running.append(start(job))
        while len(running) >= room():
            yield running.popleft()()
    while running:
        yield running.popleft()()
