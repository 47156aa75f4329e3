"""The one way to share long work: among this machine's threads or processes, or the workers of a cluster."""

import signal
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from numbers import Integral
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar

from fewlabels.core.errors import InputError
from fewlabels.core.threads import AHEAD, cores, in_order, mapped, on_cores

if TYPE_CHECKING:
    from fewlabels.core.cluster import Cluster

T = TypeVar("T")
R = TypeVar("R")

WORTH_PROCESSES = 8.0
"""Seconds of work left, past which processes repay the few seconds that they take to start."""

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
    reads: Iterable[Path] = (),
    ahead: int = AHEAD,
) -> Generator[R, None, None]:
    """The result of each job, in order. Only a few jobs are drawn before their results are taken.

    Close the generator to stop early. An error in a job is raised here.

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
        Whether the work releases the GIL, so that this machine's threads do it, in place of processes.
    reads : paths
        Some of the files that the work reads, by absolute paths. A cluster's workers must see them.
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
    elif threads:
        yield from mapped(work, jobs, threaded=several)
    else:
        yield from _here_until_long(work, jobs, total, ahead)


def _connected(address: str) -> "Cluster":
    try:
        from fewlabels.core.cluster import Cluster
    except ImportError as error:
        raise InputError('A scheduler needs Dask. Install it with: pip install "fewlabels[cluster]"') from error
    return Cluster(address)


def _here_until_long(work: Callable[[T], R], jobs: Iterator[T], total: int | None, ahead: int) -> Iterator[R]:
    spent = 0.0
    for done, job in enumerate(jobs, start=1):
        start = monotonic()
        result = work(job)
        spent += monotonic() - start
        yield result
        left = done if total is None else total - done
        # The first jobs load compiled code, so they make the rest look slower than they are.
        if min(cores(), left) > 1 and spent >= WORTH_PROCESSES / 4 and spent / done * left >= WORTH_PROCESSES:
            yield from _in_processes(work, jobs, cores() if total is None else min(cores(), left), ahead)


def _in_processes(work: Callable[[T], R], jobs: Iterator[T], processes: int, ahead: int) -> Iterator[R]:
    """joblib's executor, since its `Parallel` runs on however few results are taken."""
    import cloudpickle
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    start = {"initializer": _begin, "initargs": (cloudpickle.dumps(work),)}
    pool = ProcessPoolExecutor(processes, timeout=_IDLE_SECONDS, env=_ONE_THREAD, **start)
    try:
        yield from in_order(lambda job: pool.submit(_do, job).result, jobs, lambda: ahead * processes)
    except BrokenProcessPool as error:
        raise InputError("A process ended unexpectedly, perhaps for lack of memory. Give a smaller --jobs.") from error
    finally:
        pool.shutdown(kill_workers=True)


def _begin(work: bytes) -> None:
    import pickle

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command hears Ctrl-C, and ends its processes
    _work.set(pickle.loads(work))


def _do(job: Any) -> Any:
    with on_cores(1):
        return _work.get()(job)
