"""What the benchmarks share: clocks, peak memory, commands and tables. Memory is read from /proc, which needs Linux."""

import ctypes
import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np

FEWLABELS = (sys.executable, "-m", "fewlabels")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode

# A process inherits the peak memory of the one that starts it, so a small one stands between.
_STARTER = """
import json, os, sys, time
start = time.perf_counter()
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ)
_, status, used = os.wait4(pid, 0)
print("\\n" + json.dumps([time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024e-6]))
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    """Seconds on the clock and of the processor, megabytes at the peak, and the seconds that went on imports."""

    wall: float
    cpu: float
    memory: float = 0.0
    imports: float = 0.0


class Figure(NamedTuple):
    """A row of the table of speed. Less is better, and `theirs` is None where there is no peer."""

    job: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    unit: str = "s"
    note: str = ""


def timed(work, *arguments, **options):
    """The result of a call, and its times."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = work(*arguments, **options)
    return result, Cost(time.perf_counter() - wall, time.process_time() - cpu)


def weighed(work, *arguments, **options):
    """The same, with the memory that the call adds at its peak."""
    ctypes.CDLL(None).malloc_trim(0)  # memory that was freed and kept would be used again unseen
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from the present size
    before = peak()
    result, cost = timed(work, *arguments, **options)
    return result, cost._replace(memory=peak() - before)


def peak(pid="self"):
    """A process's peak resident size, in megabytes."""
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024e-6


def processor_time(pid):
    """The seconds of the processor that another process has used."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def process(*command, **environment):
    """The cost of a whole process. Its imports are timed if it is Python with `-X importtime`."""
    words = [sys.executable, "-IS", "-c", _STARTER, *map(str, command)]
    done = subprocess.run(words, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(re.sub(r"import time:.*\n", "", done.stderr).strip() or f"{command} was killed.")
    imports = sum(map(int, re.findall(r"^import time:\s+(\d+)", done.stderr, re.MULTILINE))) / 1e6
    return Cost(*json.loads(done.stdout.splitlines()[-1]), imports)


def command(*words):
    """Run a command of ours in this process, which saves starting Python each time, and return what it said."""
    from fewlabels.cli import main

    with redirect_stdout(StringIO()) as said, redirect_stderr(said):
        status = main([str(word) for word in words])
    if status:
        raise SystemExit(said.getvalue())
    return said.getvalue()


def fresh(work, *arguments):
    """The result of a module's function, called in a new process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def median(costs):
    """The median of each part of several costs."""
    return Cost(*np.median(list(costs), axis=0).tolist())


def rounded(value):
    """Two significant digits, and all the whole ones."""
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.{min(4, 1 - int(f'{value:.1e}'.split('e')[1]))}f}"


def heading(*names):
    """Start a table, whose rows the caller prints. A name may hold several, with " | " between."""
    print("", *table(" | ".join(names).split(" | "), ()), sep="\n")


def table(header, rows):
    """The lines of a Markdown table, each as soon as its row is there."""
    yield "| " + " | ".join(header) + " |"
    yield "|---" * len(header) + "|"
    for row in rows:
        yield "| " + " | ".join(map(str, row)) + " |"


def ratio(ours, theirs):
    """How many times better we are. A loss is in bold."""
    return rounded(theirs / ours) if theirs >= ours else f"**{rounded(theirs / ours)}**"


def show(figures):
    """Print figures as they come, and return the table."""

    def cells(job, ours, peer, theirs, unit, note):
        beside = ("", "") if theirs is None else (f"{rounded(theirs)} {unit}", ratio(ours, theirs))
        return job, "" if ours is None else f"{rounded(ours)} {unit}", peer, *beside, note

    lines = []
    for line in table(("Job", "fewlabels", "Peer", "Peer's", "Times better", "Note"), (cells(*f) for f in figures)):
        print(line, flush=True)
        lines.append(line)
    return "\n".join(lines)
