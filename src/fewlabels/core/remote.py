"""A cluster's worker's side: it opens the work that it is sent, if it is fit to do it."""

import ctypes
import pickle
import platform
import socket
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

from fewlabels.core.errors import InputError
from fewlabels.core.release import release
from fewlabels.core.threads import on_cores

_KEPT = 2  # commands may share a cluster
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_opened: dict[str, Callable[[Any], Any]] = {}
_opening = Lock()


@dataclass(frozen=True)
class Parcel:
    """Pickled work, with the sender's release and the sizes of some files that the work reads."""

    name: str
    release: dict[str, str]
    sizes: dict[str, int]
    work: bytes

    def open(self) -> Callable[[Any], Any]:
        """The work, unless this machine would get other results than the sender."""
        worker = f"A worker on {socket.gethostname()}"
        for name, wanted in self.release.items():
            if (found := release().get(name)) != wanted:
                raise InputError(
                    f"{worker} has {name} {found}, but this machine has {wanted}. Install the same versions "
                    "everywhere, and start the workers again."
                )
        for path, size in self.sizes.items():
            if not Path(path).is_file() or Path(path).stat().st_size != size:
                raise InputError(
                    f"{worker} cannot see {path}, or sees another file there. Put the files on storage that every "
                    "machine has under the same path."
                )
        _reuse_memory()
        return pickle.loads(self.work)


def do(arguments: tuple[str, bytes, bytes]) -> Any:
    """One job, from a parcel's name, the parcel and the job. The parcel of this name is opened once."""
    name, parcel, job = arguments
    with _opening:
        work = _opened[name] = _opened.pop(name) if name in _opened else pickle.loads(parcel).open()
        while len(_opened) > _KEPT:
            del _opened[next(iter(_opened))]
    try:
        with on_cores(1):
            return work(pickle.loads(job))
    except InputError as error:
        if isinstance(error.__cause__, ImportError):  # an extra is missing here, and the message would blame the sender
            raise ImportError(str(error.__cause__)) from None
        raise


def _reuse_memory() -> None:
    """Dask has glibc give back every freed array over 128 kB, and faulting them in again halves the speed on images.

    These are the limits that glibc reaches when it is left alone.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**26)
