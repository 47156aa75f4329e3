"""The default AGILE on tasks that were drawn after its design: python benchmarks/fewshot_confirm.py DATA

The protocol is that of fewshot_talk.py, with 16 labels. One network serves both columns.

The first is split 1 with the images of dcis_multi divided anew. The second is dcis_published, which has its authors'
labels: the three types with over 30 cells that meta-training did not see, each against all the other cells, in all
23 channels. It is one image, so 60% of the cells of each type are learnt from, and the others are the test.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from fewshot_data import divided, known, load
from fewshot_talk import METHODS, Study, cells_of
from measure import heading

from fewlabels.fewshot import AGILE

SEED = 1
NEW_TYPES = ["fibroblast", "myeloid", "myoepithelial"]
SHOWN = [name for name, (kind, _) in METHODS.items() if kind in ("roots", "ranks", "default", "untrained")]


def published(data):
    arrays, rng = dict(np.load(data / "cells" / "dcis_published.npz")), np.random.default_rng(SEED)
    learning = np.zeros(len(arrays["labels"]), bool)
    for name in np.unique(arrays["labels"]):
        rows = rng.permutation(np.flatnonzero(arrays["labels"] == name))
        learning[rows[: round(0.6 * len(rows))]] = True
    return divided(arrays, learning, ~learning, arrays["channels"].tolist())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    torch.set_num_threads(1)
    studies = Study(*load(data, SEED), 1), Study(*published(data), 1, new=NEW_TYPES)
    network = AGILE().meta_fit(*known(studies[0].pool, 1))
    heading("Accuracy with 16 labels | Split 1, divided anew | dcis_published")
    for name in SHOWN:
        kind, strategy = METHODS[name]
        results = (study.by_labels(kind, strategy, (16,), network if kind == "default" else None) for study in studies)
        print(f"| {name} | {' | '.join(cells_of(each[:, 0]).split(' | ')[-1] for each in results)} |", flush=True)


if __name__ == "__main__":
    main()
