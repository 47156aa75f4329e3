"""Whether `estimate` is honest: python benchmarks/estimate.py DATA

Each run splits a table 70/30, by group where it has one, labels 100 or 200 items of the pool with the default
settings, and compares the estimate with the model's accuracy on the other 30%. Where items are skipped, they
are the hardest tenth of the pool: those whose true class a forest trained on the whole pool finds least likely.
The last column is what cross-validation on all the labels would have said.
"""

import argparse
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from measure import heading
from sklearn.ensemble import RandomForestClassifier
from table_data import read, split

from fewlabels import ActiveLearner
from fewlabels.studies.simulation import play

PLAIN = ("breast_wisconsin", "cardiotocography", "dcis_cells", "hypothyroid", "mammography", "pima", "segment", "yeast")
CASES = [
    *((name, "") for name in PLAIN),
    ("mice_protein", "grouped by mouse"),
    ("mice_protein", "grouped by mouse, hardest skipped"),
    *((name, "hardest skipped") for name in ("cardiotocography", "dcis_cells", "pima", "segment")),
]


def hardest(features, truth, seed):
    forest = RandomForestClassifier(60, oob_score=True, random_state=seed).fit(features, truth)
    likelihood = forest.oob_decision_function_[np.arange(len(truth)), np.searchsorted(forest.classes_, truth)]
    return np.argsort(likelihood)[: len(truth) // 10]


def run(table, case, seed):
    """Whether the interval covered, the signed error, the interval's width, and cross-validation's error."""
    features, truth, groups = table
    if "grouped" in case:
        features = features.assign(group=groups)
    pool, truth, test, test_truth = split(features, truth, groups, seed)
    loop, answers = ActiveLearner(pool, random_state=seed), truth.astype(object)
    if "skipped" in case:
        answers[hardest(loop.items.features, truth, seed)] = "skip"
    list(play(loop, answers, budget=(100, 200)[seed % 2], batch=20))
    true, estimate = np.mean(loop.predict(test) == test_truth), loop.estimate()
    naive = ActiveLearner(pool.iloc[loop.ratings.target].reset_index(drop=True), random_state=seed)
    naive.tell(range(len(loop.ratings)), truth[loop.ratings.target])
    if estimate.interval is None:
        return [np.nan] * 4
    covered, width = estimate.low <= true <= estimate.high, estimate.high - estimate.low
    return [covered, estimate.accuracy - true, width, naive.estimate().accuracy - true]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()

    def row(name, runs):
        covered, error, width, naive = 100 * np.nanmean(runs, axis=0)
        given = f"{np.isfinite(runs[:, 0]).sum()} of {len(runs)}"
        print(f"| {name} | {given} | {covered:.0f}% | {error:+.1f} | {width:.0f} | {naive:+.1f} |", flush=True)

    heading("Table | Runs with a number | Covered | Mean error, points | Width | Cross-validation's error")
    results = []
    for name, case in CASES:
        table = read(args.data, name)
        results.append(np.array(Parallel(args.jobs)(delayed(run)(table, case, seed) for seed in range(args.seeds))))
        row(f"{name}, {case}" if case else name, results[-1])
    row("**all**", np.concatenate(results))


if __name__ == "__main__":
    main()
