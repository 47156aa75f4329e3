"""The client's side of a Dask cluster, with what each way of failing means to the user."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, Self, TypeVar
from uuid import uuid4

import cloudpickle
from distributed import Client, Future, KilledWorker
from distributed.client import ClosedClientError

from fewlabels.core.errors import InputError
from fewlabels.core.release import release
from fewlabels.core.remote import Parcel, do
from fewlabels.core.threads import in_order

T = TypeVar("T")
R = TypeVar("R")

PATIENCE = 10.0
"""Seconds to wait for a scheduler to answer, or for it to have a worker."""

_LOOK_EVERY = 2.0
_FILES_CHECKED = 32


class Cluster:
    """A connection to a scheduler, which lasts for a `with` block."""

    def __init__(self, address: str) -> None:
        self.address = address
        self._threads, self._looked = 0, -_LOOK_EVERY

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            log = logging.getLogger("distributed")  # it would print a traceback beside each of our messages
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL + 1)
            try:
                self._client = Client(self.address, timeout=PATIENCE, set_as_default=False)
            except (OSError, ValueError, TypeError, RuntimeError) as error:
                raise InputError(
                    f"Cannot reach a Dask scheduler at {self.address}: {str(error).rstrip('.')}. Check that `dask "
                    "scheduler` is running, and give the address that it printed, such as tcp://10.0.0.5:8786."
                ) from error
            stack.callback(self._close)
            with self._explained():
                self._working_threads()
            self._exit = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def mapped(self, work: Callable[[T], R], jobs: Iterable[T], reads: Sequence[Path], ahead: int) -> Iterator[R]:
        """As `spread`. Dask cancels the jobs under way once their futures are dropped."""
        name = f"fewlabels-{uuid4().hex}"
        sizes = {
            str(path): path.stat().st_size for path in reads[:: len(reads) // _FILES_CHECKED + 1] if path.is_file()
        }
        parcel = Parcel(name, release(), sizes, cloudpickle.dumps(work))
        with self._explained(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # The result of a task, unlike scattered data, is made again if the workers that hold it die.
            sent = self._client.submit(bytes, cloudpickle.dumps(parcel), key=f"work-{name}")

        def start(numbered: tuple[int, T]) -> Callable[[], R]:
            number, job = numbered
            with self._explained(), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                # Pickled here, so that Dask neither searches the job for futures nor opens it on the scheduler.
                future = self._client.submit(do, name, sent, cloudpickle.dumps(job), key=(name, number))
            return partial(self._result, future)

        return in_order(start, enumerate(jobs), lambda: ahead * self._threads)

    def _result(self, future: Future) -> Any:
        with self._explained():
            while True:
                self._working_threads()
                with suppress(TimeoutError):
                    future.exception(timeout=_LOOK_EVERY)
                    break
            return future.result()

    def _working_threads(self) -> None:
        """Workers may come and go."""
        if monotonic() - self._looked < _LOOK_EVERY:
            return
        try:
            self._client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError as error:
            raise InputError(
                f"The scheduler at {self.address} has had no worker for {PATIENCE:g} seconds. Start some with: dask "
                f"worker {self.address} --nworkers auto --nthreads 1"
            ) from error
        self._threads, self._looked = max(1, sum(self._client.nthreads().values())), monotonic()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise InputError(
                "One piece of the work ended every worker that took it, perhaps for lack of memory. Start the "
                "workers with a larger --memory-limit."
            ) from error
        except (CancelledError, ClosedClientError) as error:
            raise InputError(f"Lost the scheduler at {self.address}. Start it, and run the command again.") from error

    def _close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=_LOOK_EVERY)
