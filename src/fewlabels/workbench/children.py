"""Heavy work in a process of its own, where it holds no lock of the server's, and which ends when the server does."""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from fewlabels.core.errors import InputError
from fewlabels.workbench.fits import State


class Child:
    """A job of `fewlabels.workbench.jobs`, under way. Iterating gives what it publishes, until it ends."""

    def __init__(self, job: str, *paths: Path) -> None:
        command = [sys.executable, "-P", "-m", "fewlabels.workbench.jobs", job, *(str(p.absolute()) for p in paths)]
        # In a group of its own, so that Ctrl-C reaches only the server.
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0)

    def __iter__(self) -> Iterator[Any]:
        assert self.process.stdout is not None
        with self.process:
            try:
                while True:
                    yield pickle.load(self.process.stdout)  # from our own process, never from a file
            except (EOFError, pickle.UnpicklingError):
                pass
            finally:
                self.stop()

    def result(self) -> State:
        """Wait for the job's last word."""
        return [ENDED, *self][-1]

    def stop(self) -> None:
        """End the job at once. Its writes are whole or absent."""
        self.process.kill()
        self.process.wait()


ENDED = State("failed", "The process that does this work ended, perhaps for lack of memory.")


def become_child() -> Any:
    """Tie this process to its parent and give way to it. The result publishes a message."""
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints must not get into the pipe
    threading.Thread(target=_end_with_parent, daemon=True).start()

    def publish(message: Any) -> None:
        try:
            pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
            pipe.flush()
        except BrokenPipeError:
            os._exit(0)

    return publish


def give_way(niceness: int) -> None:
    """Leave the server a core of its own, and the first claim on the others. Threads that start later do the same."""
    with suppress(AttributeError, OSError):  # not every system has these
        os.nice(niceness)
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, cores - {min(cores)} or cores)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the parent is gone, however it went
    os._exit(0)


def explain(error: Exception) -> str:
    """A failure in a sentence. One that is not the input's fault also gets its traceback printed."""
    if isinstance(error, InputError):
        return str(error)
    traceback.print_exception(error)
    return f"{type(error).__name__}: {error}"
