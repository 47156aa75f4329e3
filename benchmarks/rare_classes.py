"""What the two settings for rare classes buy: python benchmarks/rare_classes.py DATA

Each run splits a table 70/30 and labels the pool in twenties, from none, with the default learner and audit share.
"""

import argparse
from pathlib import Path

import numpy as np
from measure import heading
from table_data import read, split

from fewlabels import ActiveLearner
from fewlabels.active.strategies.hunt import Hunt
from fewlabels.studies.runs import score
from fewlabels.studies.simulation import play

BUDGET, BATCH = 100, 20
TABLES = ("mammography", "hypothyroid", "yeast")
FEWEST = 20


def labelled(pool, truth, classes, seed, **settings):
    loop = ActiveLearner(pool, classes, random_state=seed, **settings)
    list(play(loop, truth, BUDGET, BATCH))
    return loop


def run(table, wanted, seed):
    """Balanced accuracy and accuracy under each objective; then the members in the pool, and those found."""
    pool, truth, test, test_truth = split(*table, seed)
    classes = np.unique(table[1]).tolist()
    loops = [labelled(pool, truth, classes, seed, objective=objective) for objective in ("accuracy", "balanced")]
    scores = [score(loop.predictions(test), test_truth) for loop in loops]
    hunt, members = labelled(pool, truth, classes, seed, strategy=Hunt(wanted)), truth == wanted
    found = [members[loop.ratings.target].sum() for loop in (loops[0], hunt)]
    figures = [one[measure] for measure in ("balanced_accuracy", "accuracy") for one in scores]
    return *figures, members.sum(), BUDGET * members.mean(), *found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    heading("Table | Balanced accuracy | Accuracy | Members in the pool | Found at random | By default | By `--find`")
    for name in TABLES:
        table = read(args.data, name)
        sizes = np.bincount(table[1])
        wanted = int(np.where(sizes >= FEWEST, sizes, np.inf).argmin())
        means = np.mean([run(table, wanted, seed) for seed in range(args.seeds)], axis=0)
        cells = "{:.3f} → {:.3f} | {:.3f} → {:.3f} | {:.0f} | {:.1f} | {:.1f} | {:.1f}".format(*means)
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
