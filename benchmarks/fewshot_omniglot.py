"""New characters from a few examples: python benchmarks/fewshot_omniglot.py DATA

The default AGILE is meta-trained on five alphabets of omniglot_small, and tested on 600 tasks from the other three.
A task has five characters of any of those, and 15 test drawings of each. The baselines have the same tasks.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from measure import heading
from sklearn.linear_model import LogisticRegression

from fewlabels.fewshot import AGILE

TASKS, WAYS, QUERIES = 600, 5, 15


def accuracy(learner, images, characters, shots):
    rng, names, scores = np.random.default_rng(shots), np.unique(characters), []
    for _ in range(TASKS):
        drawn = rng.choice(names, WAYS, replace=False)
        rows = np.array([rng.permutation(np.flatnonzero(characters == name)) for name in drawn])
        support, query = rows[:, :shots].ravel(), rows[:, -QUERIES:].ravel()
        scores.append(learner.fit(images[support], characters[support]).score(images[query], characters[query]))
    return f"{np.mean(scores):.3f} ± {1.96 * np.std(scores, ddof=1) / TASKS**0.5:.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    torch.set_num_threads(1)
    arrays = np.load(parser.parse_args().data / "cells" / "omniglot_small.npz")
    images, characters, alphabets = arrays["images"], arrays["labels"], arrays["group"]
    known = np.isin(alphabets, np.random.default_rng(0).permutation(np.unique(alphabets))[:5])
    print(f"Tested on {', '.join(np.unique(alphabets[~known]))}\n")
    heading("Method | 5-way 1-shot | 5-way 5-shot")
    for name, learner, seen in (
        ("Default", AGILE().meta_fit(images[known], characters[known]), images),
        ("Default, not meta-trained", AGILE(), images),
        ("Logistic regression on pixels", LogisticRegression(), images.reshape(len(images), -1) / 255),
    ):
        results = (accuracy(learner, seen[~known], characters[~known], shots) for shots in (1, 5))
        print(f"| {name} | {' | '.join(results)} |", flush=True)


if __name__ == "__main__":
    main()
