"""Running cases, each in a process that is forked from this one, and keeping their results."""

import json
import os
import signal
import sys
import tempfile
import warnings
from contextlib import redirect_stdout, suppress
from fnmatch import fnmatch
from functools import partial
from multiprocessing import get_context

from measure import median

from sweep import FAMILIES

BRIEF = 0.3  # seconds: one so short a run is too noisy to show growth


def chosen(patterns):
    """Each family's cases that any pattern names, such as `bags`, `bags/miles` or `*/auto`."""
    return {
        name: [
            case
            for case in family.cases
            if any(name == given or fnmatch(f"{name}/{case.name}", given) for given in patterns)
        ]
        for name, family in FAMILIES.items()
    }


def saved(path):
    """The latest result of each (family, case, step): a cost, or why there is none."""
    lines = map(json.loads, path.read_text().splitlines() if path.exists() else [])
    return {tuple(key): result for *key, result in lines}


def unfinished(cases, path):
    """The cases that lack a cost."""
    done = {key for key, result in saved(path).items() if isinstance(result, list)}
    return {
        name: [case for case in some if any((name, case.name, step) not in done for step in _steps(case))]
        for name, some in cases.items()
    }


def run(cases, path, limit):
    """Measure cases, and add each result to the file as it comes."""
    with tempfile.TemporaryDirectory() as folder:
        for family, some in cases.items():
            for batch in filter(None, [some] if FAMILIES[family].together else [[case] for case in some]):
                print(f"{family}/{batch[0].name if len(batch) == 1 else '*'}", file=sys.stderr, flush=True)
                _watch(family, batch, path, folder, limit * (5 if FAMILIES[family].together else 1))


def _watch(family, batch, path, folder, limit):
    keys = [(family, case.name, step) for case in batch for step in _steps(case)]
    for key in keys:
        _save(path, key, None)
    child = get_context("fork").Process(target=_measure, args=(family, batch, path, folder))
    child.start()
    try:
        child.join(limit)
        why = f"over {limit:g} s" if child.is_alive() else "failed: the process died"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)  # with the commands and servers that it started
        child.join()
    results = saved(path)
    for key in keys:
        if results[key] is None:
            _save(path, key, why)


def _measure(family, batch, path, folder):
    os.setpgid(0, 0)
    tempfile.tempdir = os.environ["TMPDIR"] = os.environ["FEWLABELS_CACHE"] = folder
    warnings.simplefilter("ignore")
    for step in "small", "large", "peer", "tenfold":
        for case in (case for case in batch if step in _steps(case)):
            try:
                with redirect_stdout(sys.stderr):
                    result = _cost(case, step, repeat=not FAMILIES[family].together)
            except Exception as error:
                result = f"failed: {type(error).__name__}: {str(error).strip().rpartition(chr(10))[2]}"
                print(f"{family}/{case.name}, {step}: {error!r}", file=sys.stderr)
            _save(path, (family, case.name, step), result)


def _steps(case):
    return [*case.steps, "peer"] if case.peer else [*case.steps]


def _cost(case, step, repeat):
    if step == "peer":
        case.theirs(case.sizes[0])  # so that it pays for no import
    work = partial(case.theirs, case.sizes[-1]) if step == "peer" else partial(case.ours, case.steps[step])
    cost = work()
    return median([cost, work(), work()]) if repeat and step != "small" and cost.cpu < BRIEF else cost


def _save(path, key, result):
    with path.open("a") as file:
        print(json.dumps([*key, result]), file=file)
