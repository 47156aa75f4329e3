"""The default bag learner on the published sets: python benchmarks/bag_default.py DATA

Each repeat is a stratified 10-fold split. A figure is taken over the held-out predictions of all ten folds
together, and averaged over the repeats. Instance AUC is over the instances of known truth in positive held-out
bags. With `--known N`, N random instances of positive training bags are labelled too.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from bag_data import load
from joblib import Parallel, delayed
from measure import heading
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from fewlabels.bags import BagClassifier

SETS = (
    *("musk1", "musk2", "elephant", "tiger", "fox", "ucsb_breast", "newsgroups_hockey", "mutagenesis1"),
    *("colon_h5", "brown_creeper", "winter_wren", "corel20"),
)


def some_known(truth, labels, n, chance):
    known = [(i, j) for i in np.flatnonzero(labels) for j in np.flatnonzero(~np.isnan(truth[i]))]
    entries = [{} for _ in labels]
    for i, j in chance.permutation(known)[:n]:
        entries[i][j] = int(truth[i][j])
    return entries


def repeat(bags, labels, truth, seed, n_known):
    """AUC, accuracy, mean confidence and instance AUC in per cent, and the CPU seconds of a fit."""
    proba, scores, seconds = np.zeros((len(bags), labels.max() + 1)), {}, 0
    for train, test in StratifiedKFold(10, shuffle=True, random_state=seed).split(bags, labels):
        known = truth and some_known([truth[i] for i in train], labels[train], n_known, np.random.default_rng(seed))
        start = time.process_time()
        model = BagClassifier(random_state=seed).fit([bags[i] for i in train], labels[train], known)
        seconds += time.process_time() - start
        proba[test] = model.predict_proba([bags[i] for i in test])
        if truth:
            positive = test[labels[test] == 1]
            scores.update(zip(positive, model.score_instances([bags[i] for i in positive]), strict=True))
    instance_auc = np.nan
    if truth:
        found, true = np.concatenate(list(scores.values())), np.concatenate([truth[i] for i in scores])
        instance_auc = roc_auc_score(true[~np.isnan(true)], found[~np.isnan(true)])
    auc = roc_auc_score(labels, proba[:, 1] if proba.shape[1] == 2 else proba, multi_class="ovr")
    figures = auc, (proba.argmax(axis=1) == labels).mean(), proba.max(axis=1).mean(), instance_auc
    return *(100 * figure for figure in figures), seconds / 10


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--known", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    heading("Set | AUC | Accuracy | Mean confidence | Instance AUC | A fit, CPU s")
    for name in options.sets:
        data = load(options.data, name)
        runs = Parallel(options.jobs)(delayed(repeat)(*data, seed, options.known) for seed in range(options.repeats))
        *figures, seconds = np.mean(runs, axis=0)
        cells = ["" if np.isnan(figure) else f"{figure:.1f}" for figure in figures]
        print(f"| {name} | {' | '.join(cells)} | {seconds:.2f} |", flush=True)
