"""The client's side of a Dask cluster, with what each way of failing means to the user."""

import asyncio
import logging
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import partial, reduce
from operator import call
from pathlib import Path
from pkgutil import resolve_name
from time import monotonic, sleep
from typing import Any, Self, TypeVar
from uuid import uuid4
from weakref import WeakSet

import cloudpickle
from distributed import Client, KilledWorker
from distributed.client import ClosedClientError

from fewlabels.core.errors import InputError
from fewlabels.core.release import release
from fewlabels.core.remote import Parcel
from fewlabels.core.threads import in_order

T = TypeVar("T")
R = TypeVar("R")

PATIENCE = 10.0
"""Seconds to wait for a scheduler to answer, or for it to have a worker."""

_LOOK_EVERY = 2.0
_FILES_CHECKED = 32
_DO = "fewlabels.core.remote:do"


class Cluster:
    """A connection to a scheduler, which lasts for a `with` block."""

    def __init__(self, address: str) -> None:
        self.address = address
        self._threads, self._looked = 0, -math.inf

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            for log in map(logging.getLogger, ("distributed", "distributed.client")):
                stack.callback(log.setLevel, log.level)
                log.setLevel(logging.CRITICAL + 1)  # it would print a traceback beside each of our messages
            try:
                self._client = Client(self.address, timeout=PATIENCE, set_as_default=False)
            except (OSError, ValueError, TypeError, RuntimeError) as error:
                raise InputError(
                    f"Cannot reach a Dask scheduler at {self.address}: {str(error).rstrip('.')}. Check that `dask "
                    "scheduler` is running, and give the address that it printed, such as tcp://10.0.0.5:8786. "
                    "For tls://, docs/cluster.md shows how to give your certificate."
                ) from error
            stack.callback(self._close)
            with self._explained():
                self._count_threads()
            self._exit = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def mapped(self, work: Callable[[T], R], jobs: Iterable[T], reads: Sequence[Path], ahead: int) -> Iterator[R]:
        """As `spread`. Jobs under way are given up when it is closed."""
        name = f"fewlabels-{uuid4().hex}"
        sizes = {
            str(path): path.stat().st_size for path in reads[:: len(reads) // _FILES_CHECKED + 1] if path.is_file()
        }
        parcel = Parcel(name, release(), sizes, cloudpickle.dumps(work))
        # The result of a task, unlike scattered data, is made again if the workers that hold it die.
        sent = self._submit(bytes, cloudpickle.dumps(parcel), key=f"work-{name}")
        awaited: WeakSet[Future[R]] = WeakSet()
        loop: Any = self._client.loop

        def start(numbered: tuple[int, T]) -> Callable[[], R]:
            # Pickled here, so that Dask neither searches the job for futures nor opens it on the scheduler.
            arguments = [name, sent, cloudpickle.dumps(numbered[1])]
            # This is resolve_name(_DO)(arguments). A function of ours would end a worker that cannot import it.
            task = self._submit(reduce, call, [_DO, arguments], resolve_name, key=(name, numbered[0]))
            awaited.add(future := asyncio.run_coroutine_threadsafe(_fetched(task), loop.asyncio_loop))
            return partial(self._result, future)

        try:
            yield from in_order(start, enumerate(jobs), lambda: ahead * self._threads)
        except BaseException:
            for future in list(awaited):
                future.cancel()
            raise

    def _submit(self, *task: Any, key: Any) -> Any:
        with self._explained(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(*task, key=key)

    def _result(self, future: Future[R]) -> R:
        while True:
            with self._explained():
                self._count_threads()
                if wait([future], _LOOK_EVERY).done:
                    return future.result()

    def _count_threads(self) -> None:
        """Workers may come and go, and Dask would wait for them without end."""
        since = monotonic()
        while monotonic() - self._looked >= _LOOK_EVERY:
            try:
                self._threads = sum(self._client.nthreads(callback_timeout=3 * PATIENCE).values())
            except OSError as error:
                raise self._lost() from error
            if self._threads:
                self._looked = monotonic()
            elif monotonic() - since > PATIENCE:
                raise InputError(
                    f"The scheduler at {self.address} has had no worker for {PATIENCE:g} seconds. Start some with: "
                    f"dask worker {self.address} --nworkers auto --nthreads 1"
                )
            else:
                sleep(0.2)

    def _lost(self) -> InputError:
        return InputError(f"Lost the scheduler at {self.address}. See that it runs, and give the command again.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        if self._client.status != "running":
            raise self._lost()
        try:
            yield
        except KilledWorker as error:
            raise InputError(
                "One piece of the work ended every worker that took it, perhaps for lack of memory. Start the "
                "workers with a larger --memory-limit."
            ) from error
        except ImportError as error:
            raise InputError(
                f"A worker of {self.address} lacks a library: {error}. Install fewlabels with the same extras on "
                "every machine, and start the workers again."
            ) from error
        except (CancelledError, ClosedClientError) as error:
            raise self._lost() from error

    def _close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=_LOOK_EVERY)


async def _fetched(task: Any) -> Any:
    """A result comes over as soon as it is made, whether or not it is next."""
    return await task
