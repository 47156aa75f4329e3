"""What the advice to stop costs: python benchmarks/stopping.py DATA

Each run splits a table 70/30 and labels the pool in twenties with the default settings, up to 400 labels. At the
first advice to stop, it notes the test accuracy, and then labels as many again to see what that would have bought.
"""

import argparse
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from measure import heading
from table_data import GROUPS, read, split

from fewlabels import ActiveLearner
from fewlabels.studies.simulation import play

BUDGET, BATCH = 400, 20


def run(table, seed):
    """Whether it advised stopping, after how many labels, and the gain from as many again."""
    pool, truth, test, test_truth = split(*table, seed)
    loop = ActiveLearner(pool, random_state=seed)
    labels = next((told for told in play(loop, truth, BUDGET, BATCH) if loop.advice().stop), None)
    before = np.mean(loop.predict(test) == test_truth)
    list(play(loop, truth, labels or BUDGET, BATCH))
    return labels is not None, labels or BUDGET, np.mean(loop.predict(test) == test_truth) - before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    heading("Table | Told to stop | At labels, median | Points that twice the labels gain | The same where not told")
    for name in sorted(name for names in GROUPS.values() for name in names):
        table = read(args.data, name)
        told, labels, gain = np.array(Parallel(args.jobs)(delayed(run)(table, seed) for seed in range(args.seeds))).T
        told = told > 0
        stopped = [f"{np.median(labels[told]):.0f}", f"{100 * gain[told].mean():+.1f}"] if told.any() else ["", ""]
        going = f"{100 * gain[~told].mean():+.1f}" if not told.all() else ""
        print(f"| {name} | {told.sum()} of {len(told)} | {stopped[0]} | {stopped[1]} | {going} |", flush=True)


if __name__ == "__main__":
    main()
