"""Matrices that are kept on disk, since a fine grid over a slide has more features than a laptop has memory."""

import mmap
import shutil
from contextlib import suppress
from tempfile import TemporaryFile
from threading import Lock
from typing import Literal
from weakref import WeakSet

import numpy as np

from fewlabels.core.arrays import Floats
from fewlabels.core.cache import cache_folder

LARGE = 2**24
"""A matrix of more numbers than this goes to disk."""

_maps: WeakSet[mmap.mmap] = WeakSet()
_lock = Lock()


def spilled(rows: int, columns: int, order: Literal["C", "F"] = "F") -> Floats:
    """An unfilled float32 matrix, whose columns are contiguous or, in the `order` C, whose rows are.

    A large one lies in a file with no name, which goes when the matrix does or the process ends. It is in the cache's
    folder, since the system's temporary folder may itself be in memory. Without room there, it is in memory.

    >>> spilled(3, 2).flags.f_contiguous
    True
    """
    size, folder = 4 * rows * columns, cache_folder()
    if rows * columns > LARGE:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(folder).free > 3 * size:  # a full disk under a mapping would end the process
                with TemporaryFile(dir=folder) as file:
                    file.truncate(size)
                    mapping = mmap.mmap(file.fileno(), size)
                if hasattr(mapping, "madvise"):
                    with _lock:
                        _maps.add(mapping)
                return np.ndarray((rows, columns), np.float32, mapping, order=order)
    return np.empty((rows, columns), np.float32, order=order)


def let_go(scattered: bool = False) -> None:
    """Give back the memory of the parts that were used. No value changes. A long pass calls this as it goes.

    `scattered` says that a little of each column is wanted next, so that the system brings in no more.
    """
    with _lock:
        for mapping in _maps:
            mapping.madvise(mmap.MADV_DONTNEED)
            mapping.madvise(mmap.MADV_RANDOM if scattered else mmap.MADV_NORMAL)
