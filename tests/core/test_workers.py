import os
import signal
import sys
import time
from contextlib import closing
from functools import partial
from threading import get_ident

import pytest

from fewlabels import InputError, workers
from fewlabels.core.threads import cores
from fewlabels.core.workers import spread


@pytest.fixture
def long(monkeypatch):
    """Any work counts as long enough for processes."""
    monkeypatch.setattr("fewlabels.core.workers.START_SECONDS", 0)


@pytest.mark.parametrize("threads", [False, True])
def test_results_come_in_order_and_few_jobs_are_drawn_ahead(long, threads):
    drawn = []

    def work(job):
        time.sleep(0.002 * (job % 3))
        return job, os.getpid()

    with workers(2):
        seen = [
            (*result, len(drawn)) for result in spread(work, (drawn.append(j) or j for j in range(60)), threads=threads)
        ]
    assert [job for job, _, _ in seen] == list(range(60))
    assert max(ahead - job for job, _, ahead in seen) <= 8
    assert seen[0][1] == os.getpid() != seen[-1][1]


def test_short_work_starts_no_process_and_one_job_no_thread():
    with workers(2):
        assert set(spread(lambda _: os.getpid(), range(50), 50)) == {os.getpid()}
        assert list(spread(lambda _: get_ident(), [0], threads=True)) == [get_ident()]
        assert get_ident() not in spread(lambda _: get_ident(), range(5), threads=True)


@pytest.mark.parametrize(("jobs", "processes"), [(1, True), (2, False)])
def test_processes_can_be_forbidden(long, jobs, processes):
    with workers(jobs):
        assert set(spread(lambda _: os.getpid(), range(20), 20, processes=processes)) == {os.getpid()}


def test_what_the_jobs_share_is_sent_once_and_each_gets_one_core(long):
    sent = []

    class Model:
        def __reduce__(self):
            sent.append(1)
            return list, ()

    with workers(2):
        given = list(spread(partial(lambda model, job: cores(), Model()), range(20), 20))
    assert (sent, given[0], given[-1]) == ([1], 2, 1)


def test_an_error_in_a_process_is_raised_and_the_processes_end(long):
    def work(job):
        if job == 15:
            raise InputError("Row 15 is wrong.")
        return os.getpid()

    pids = set()
    with workers(2), pytest.raises(InputError, match="Row 15"), closing(spread(work, range(99), 99)) as results:
        pids.update(results)
    assert pids - {os.getpid()}
    for pid in pids - {os.getpid()}:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_stopping_with_many_jobs_in_the_queue_is_silent(long):
    with workers(2), closing(spread(abs, range(9999), 9999, ahead=500)) as results:
        assert 100 in results


def test_a_killed_process_is_explained(long):
    own = os.getpid()
    with workers(2), pytest.raises(InputError, match="smaller --jobs"):
        list(spread(lambda _: os.getpid() == own or os.kill(os.getpid(), signal.SIGKILL), range(20), 20))


def test_a_scheduler_without_dask_names_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "fewlabels.core.cluster", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install .*\[cluster\]"), workers(scheduler="tcp://127.0.0.1:1"):
        pass
