"""The time from a label to the next item, on loopback: python benchmarks/workbench_latency.py

A turn is POST /api/labels, which waits for the disk, and then GET /api/next?n=5, with nothing fetched ahead. Each rater
thinks for a random time between turns, and polls the status as the pages do. An idle project is the same server with
no trainer at all. The busy one starts with 2,000 labels, and is timed once its first model is there. A lone rater
thinks for an eighth of the time, and so asks as often as the team. It all takes about two minutes.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="not used: the items are generated")
    parser.add_argument("--turns", type=int, default=480, help="of the busy project; the idle ones take fewer")
    parser.add_argument("--thinking", type=float, default=1.0, help="the mean seconds between a rater's turns")
    options = parser.parse_args()
    print("| Items | Raters | Models fitted | Turns | Median (ms) | 95th percentile (ms) | Worst (ms) |")
    print("|---|---|---|---|---|---|---|")
    high = []
    runs = (1000, 1, False, 1 / 2, 1 / 8), (1000, 8, False, 1 / 3, 1), (100_000, 8, True, 1, 1)
    for n, raters, training, turns, thinking in runs:
        times, fits = measure(n, raters, training, round(options.turns * turns), options.thinking * thinking)
        figures = np.percentile(1000 * times, [50, 95, 100])
        high.append(figures[1])
        print(f"| {n:,} | {raters} | {fits} | {len(times)} | " + " | ".join(f"{ms:.1f}" for ms in figures) + " |")
    print(f"\nBusy over idle, at the 95th percentile: {high[2] / high[1]:.2f} beside the same team, ", end="")
    print(f"and {high[2] / high[0]:.2f} beside a lone rater.")


if __name__ == "__main__":
    main()
