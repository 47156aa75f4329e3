"""The one way to share long work: among this machine's threads or processes, or the workers of a cluster."""

import pickle
import signal
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from itertools import chain, islice
from numbers import Integral
from pathlib import Path
from queue import Empty
from time import monotonic, process_time
from typing import TYPE_CHECKING, Any, TypeVar

from fewlabels.core.errors import InputError, missing_extra
from fewlabels.core.threads import AHEAD, cores, in_order, mapped, on_cores

if TYPE_CHECKING:
    from fewlabels.core.cluster import Cluster

T = TypeVar("T")
R = TypeVar("R")

START_SECONDS = 4.0
"""What processes must save to be worth starting, since each imports the libraries and loads the compiled code."""

_ONE_THREAD = {f"{name}_THREADS": "1" for name in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "POLARS_MAX")}
_IDLE_SECONDS = 300  # after which a process ends, in case the command was killed

_cluster: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)
_work: ContextVar[Callable[[Any], Any]] = ContextVar("work")


@contextmanager
def workers(jobs: int = -1, scheduler: str | None = None) -> Iterator[None]:
    """Say where images are measured, predictions made and comparisons played, inside this block.

    The results do not depend on it.

    Parameters
    ----------
    jobs : int
        How many of this machine's cores to use. With -1, as many as outside the block: by default all.
    scheduler : str, optional
        The address of a Dask scheduler, such as "tcp://10.0.0.5:8786", whose workers are to do the work. They need
        the same release of fewlabels, and must see images under the same paths. It needs the extra `cluster`.

    Raises
    ------
    InputError
        If the scheduler cannot be reached, or has no workers.

    Examples
    --------
    >>> with workers(jobs=1):
    ...     cores()
    1
    """
    if not isinstance(jobs, Integral) or (jobs < 1 and jobs != -1):
        raise InputError(f"`jobs` is {jobs!r}. Give a whole number of at least 1.")
    with ExitStack() as stack:
        if jobs != -1:
            stack.enter_context(on_cores(jobs))
        if scheduler is not None:
            stack.callback(_cluster.reset, _cluster.set(stack.enter_context(_connected(scheduler))))
        yield


def spread(
    work: Callable[[T], R],
    jobs: Iterable[T],
    total: int | None = None,
    *,
    threads: bool = False,
    processes: bool = True,
    reads: Sequence[Path] = (),
    ahead: int = AHEAD,
) -> Generator[R, None, None]:
    """The result of each job, in order. Only a few jobs are drawn before their results are taken.

    Inside `workers` with a scheduler, the cluster does them all. Otherwise they start in this process, and move to
    others once that is seen to pay. Close the generator to stop early. An error in a job is raised here.

    Parameters
    ----------
    work : callable
        It is pickled, and sent to each worker once, so bind what all jobs share to it, such as a model. It gets one
        core. The threads of a worker may call it at the same time, and call it again for a job that was lost.
    jobs : iterable
        Drawn in the caller's thread. Each should be a tenth of a second or more of work.
    total : int, optional
        About how many there are, which shows sooner whether processes will pay.
    threads : bool
        Whether this process may do several jobs at once, which pays as far as the work releases the GIL.
    processes : bool
        Whether this machine may start processes, each with its own memory.
    reads : paths
        The files that the work reads, by absolute paths. A cluster's workers must see them.
    ahead : int
        How many jobs may be under way for each process.

    Examples
    --------
    >>> list(spread(abs, [-1, -2]))
    [1, 2]
    """
    jobs = iter(jobs)
    if not (first := list(islice(jobs, 2))):
        return
    jobs, several = chain(iter(first), jobs), len(first) > 1
    del first
    if (cluster := _cluster.get()) is not None:
        yield from cluster.mapped(work, jobs, reads, ahead)
        return
    pace = _Pace(total)
    with closing(mapped(work, pace.until_slow(jobs) if processes else jobs, threads and several)) as results:
        for result in results:
            pace.count()
            yield result
    if pace.wanted:
        yield from _in_processes(work, jobs, pace.wanted, ahead)


def _connected(address: str) -> "Cluster":
    try:
        from fewlabels.core.cluster import Cluster
    except ImportError as error:
        raise missing_extra("A scheduler needs Dask", "cluster") from error
    return Cluster(address)


class _Pace:
    """Times the jobs done in this process. `wanted` becomes the number of processes that should do the rest."""

    def __init__(self, total: int | None) -> None:
        self._total, self._done, self.wanted = total, 0, 0

    def count(self) -> None:
        if not self._done:  # the first job also loads or compiles code
            self._since = monotonic(), process_time()
        self._done += 1

    def until_slow(self, jobs: Iterator[T]) -> Iterator[T]:
        for drawn, job in enumerate(jobs, start=1):
            yield job
            left = drawn if self._total is None else self._total - drawn
            if self._done > 1 and (processes := min(cores(), left)) > 1:
                spent, busy = monotonic() - self._since[0], process_time() - self._since[1]
                saved = (spent - busy / processes) * left / (self._done - 1)
                if spent >= START_SECONDS / 4 and saved >= START_SECONDS:
                    self.wanted = cores() if self._total is None else processes
                    return


def _in_processes(work: Callable[[T], R], jobs: Iterator[T], processes: int, ahead: int) -> Iterator[R]:
    """joblib's executor, since its `Parallel` runs on however few results are taken."""
    import cloudpickle
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    start = {"initializer": _begin, "initargs": (cloudpickle.dumps((work, warnings.filters)),)}
    pool = ProcessPoolExecutor(processes, timeout=_IDLE_SECONDS, env=_ONE_THREAD, **start)
    try:
        yield from in_order(lambda job: pool.submit(_do, job).result, jobs, lambda: ahead * processes)
    except BrokenProcessPool as error:
        raise InputError("A process ended unexpectedly, perhaps for lack of memory. Give a smaller --jobs.") from error
    finally:
        with suppress(Empty):  # loky's thread would look up the jobs that it has dropped, and die with a traceback
            while True:
                pool._work_ids.get_nowait()
        pool.shutdown(kill_workers=True)


def _begin(pickled: bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command hears Ctrl-C, and ends its processes
    work, filters = pickle.loads(pickled)
    warnings.filters = filters
    _work.set(work)


def _do(job: Any) -> Any:
    with on_cores(1):
        return _work.get()(job)
