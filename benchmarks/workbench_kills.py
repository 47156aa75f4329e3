"""Does kill -9 lose a label that was acknowledged? python benchmarks/workbench_kills.py

In each round four raters label as fast as they can while the model trains, and the server is killed at a random
moment. The project is then read, and each rater sends again the request that got no answer.
"""

import argparse
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import heading
from workbench_served import caller, generated, served

from fewlabels.project import Project


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="not used: the items are generated")
    parser.add_argument("--rounds", type=int, default=20)
    rounds, pause, keys = parser.parse_args().rounds, random.Random(0), count()
    acknowledged, unanswered, lost, twice, torn, retried = set(), {}, set(), set(), 0, 0

    def work(address, rater):
        call = caller(address, tokens[rater])
        with suppress(OSError, HTTPException):
            while True:
                if rater not in unanswered:
                    labels = [{"id": item["id"], "label": truth[int(item["id"])]} for item in call("next?n=3")["items"]]
                    unanswered[rater] = {"labels": labels, "key": str(next(keys)) if rater % 2 else None}
                call("labels", unanswered[rater])
                acknowledged.update((rater + 1, each["id"], each["label"]) for each in unanswered.pop(rater)["labels"])

    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "project")
        truth, tokens = generated(folder, 50_000, raters=4)
        for _ in range(rounds):
            retried += len(unanswered)
            with ThreadPoolExecutor(4) as pool, served(folder) as (server, address):
                caller(address, tokens[0])("status")
                raters = [pool.submit(work, address, rater) for rater in range(4)]
                time.sleep(pause.uniform(0.2, 1.2))
                server.kill()
            for rater in raters:
                rater.result()
            with Project(folder) as project:
                batches, name = project.log.labels.batches.values(), project.log.classes.name
                rows = Counter((row.rater, row.id, name(row.label)) for batch in batches for row in batch.labels)
                torn = sum(len(batch.labels) != 3 for batch in batches)
            lost |= acknowledged - rows.keys()
            twice |= {row for row, times in rows.items() if times > 1}
    heading("Kills | Labels acknowledged | Lost | Requests sent again | Counted twice | Half written")
    print(f"| {rounds} | {len(acknowledged):,} | {len(lost)} | {retried} | {len(twice)} | {torn} |")


if __name__ == "__main__":
    main()
