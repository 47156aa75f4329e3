"""A network of multiplex cells on stained images: python benchmarks/fewshot_tiles.py DATA

The network is that of split 1 in fewshot_talk.py. Labels are drawn at random, as many of each class, and the accuracy
on all the other images is the mean of 10 draws. Patients are not kept apart.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
import torch
from fewshot_data import known, load
from measure import heading

from fewlabels import read_items
from fewlabels.fewshot import AGILE
from fewlabels.learners import make_learner

SETS, LABELS, DRAWS = ("malaria", "colon5"), (20, 160), 10


def accuracy(learner, items, codes, labels, seed):
    rng, classes = np.random.default_rng(seed), codes.max() + 1
    rows = np.concatenate([rng.permutation(np.flatnonzero(codes == k))[: labels // classes] for k in range(classes)])
    test = np.setdiff1d(np.arange(len(items)), rows)
    fitted = make_learner(learner, seed).learn(items, rows, np.eye(classes)[codes[rows]])
    return np.mean(fitted.proba(items, test).argmax(axis=1) == codes[test])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    torch.set_num_threads(1)
    learners = AGILE().meta_fit(*known(load(data)[0], 1)), "auto"
    heading("Images | Labels | AGILE | The learner auto")
    for name in SETS:
        items = read_items(data / "images" / name / "images")
        truth = dict(pl.read_csv(data / "images" / name / "truth.csv").select("id", "label").iter_rows())
        codes = np.unique([truth[id_] for id_ in items.ids], return_inverse=True)[1]
        for labels in LABELS:
            means = (np.mean([accuracy(each, items, codes, labels, s) for s in range(DRAWS)]) for each in learners)
            print(f"| {name} | {labels} | {' | '.join(f'{mean:.3f}'.lstrip('0') for mean in means)} |", flush=True)


if __name__ == "__main__":
    main()
