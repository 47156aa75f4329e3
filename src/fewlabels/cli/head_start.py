"""Loading the default learner while a large table is read: the one needs the GIL, and the other mostly does not."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import numpy as np

from fewlabels.tables.read import SUFFIXES

_LARGE = 2**24  # bytes
_TURN = 2e-4  # seconds; with Python's own 5 ms, the reading would wait that long after each call of numpy


@contextmanager
def loading_beside(path: Path) -> Iterator[None]:
    """A fault in the loading is dropped, since it comes again where the learner is used."""
    if not (path.suffix.lower() in SUFFIXES and path.is_file() and path.stat().st_size > _LARGE):
        yield
        return
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_TURN)
    try:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(_load)
            yield
    finally:
        sys.setswitchinterval(usual)


def _load() -> None:
    # The reading imports scipy.linalg too. Taken first, it leaves neither thread waiting on the other's imports.
    for module in ("scipy.linalg", "scipy.optimize", "fewlabels.active.loop", "fewlabels.learners.auto"):
        import_module(module)
    from fewlabels.learners.forest import forest_proba, grow_forest

    forest_proba(grow_forest(np.eye(2), np.eye(2), seed=0, n_trees=1), np.eye(2))  # numba loads its code on first use
