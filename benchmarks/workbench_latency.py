"""The time from a label to the next item, on loopback: python benchmarks/workbench_latency.py

A turn is POST /api/labels, which waits for the disk, and then GET /api/next?n=5, with nothing fetched ahead. Each rater
thinks for a random time between turns, and polls the status as the pages do. An idle project is the same server with
no trainer at all. The busy one starts with 2,000 labels, and is timed once its first model is there. A lone rater
thinks for an eighth of the time, and so asks as often as the team. It all takes about two minutes.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import Figure, show
from workbench_served import caller, generated, served

from fewlabels.project import Project, import_labels


def measure(n, raters, training, turns, thinking):
    """Each turn's seconds, and how many models came meanwhile."""

    def work(rater):
        call, rng, times = caller(address, tokens[rater]), np.random.default_rng(rater), []
        head = call("next?n=5")["items"][0]["id"]
        for turn in range(turns // raters):
            time.sleep(rng.uniform(0.2, 1.8) * thinking)
            start = time.perf_counter()
            call("labels", {"labels": [{"id": head, "label": truth[int(head)]}], "key": str(turn)})
            head = call("next?n=5")["items"][0]["id"]
            times.append(time.perf_counter() - start)
            if turn % 2:
                call("status")
        return times

    with TemporaryDirectory() as scratch:
        truth, tokens = generated(folder := Path(scratch, "project"), n, raters)
        with Project(folder) as project:
            given = np.arange(n // 50)
            import_labels(
                project, {"id": given, "label": truth[given], "rater": [f"rater {i % raters}" for i in given]}
            )
        with served(folder, training) as (_, address), ThreadPoolExecutor(raters) as pool:
            while training and not caller(address, tokens[0])("status")["model"]:
                time.sleep(0.5)
            before = caller(address, tokens[0])("status")["model"]
            times = np.concatenate(list(pool.map(work, range(raters))))
            status = caller(address, tokens[0])("status")
    if training and status["state"] == "failed":
        raise RuntimeError("The training failed, so the server was not busy.")
    return times, status["model"] - before


def turn(job, *arguments):
    times, fits = measure(*arguments)
    middle, high, worst = np.percentile(1000 * times, [50, 95, 100])
    note = f"Median {middle:.1f} ms, worst {worst:.0f} ms" + (f", during {fits} fits" if fits else "")
    return Figure(f"Label to next item, 95th percentile: {job}", high, unit="ms", note=note)


def figures(data):
    yield turn("1,000 items, 1 rater, idle", 1000, 1, False, 240, 1 / 8)
    yield (idle := turn("1,000 items, 8 raters, idle", 1000, 8, False, 160, 1))
    busy = turn("100,000 items, 8 raters, training", 100_000, 8, True, 480, 1)
    yield busy._replace(peer="The same team, idle", theirs=idle.ours)


if __name__ == "__main__":
    show(figures(None))
