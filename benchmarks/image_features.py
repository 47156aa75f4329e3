"""How well image features work with the default learner: python benchmarks/image_features.py DATA.

DATA holds images/malaria, images/colon5 and images/gleason, each with images/ and truth.csv. Labels are drawn at
random. The score is accuracy, or AUC on gleason, over the pooled test parts.
"""

import argparse
from pathlib import Path

import numpy as np
from image_data import cancer_or_not, folders, read_truth, splits
from measure import heading
from sklearn.metrics import roc_auc_score

from fewlabels import ActiveLearner, read_items

DRAWS = 3
TASKS = {
    "colon5": ("colon5, accuracy on the test part", lambda truth: truth),
    "malaria": ("malaria, accuracy by patient", lambda truth: truth),
    "gleason": ("gleason, G3 and G4 against the rest, AUC by image", cancer_or_not),
    "gleason-grade": ("gleason, G3 against G4, AUC by image", lambda truth: truth[truth["label"].isin(["G3", "G4"])]),
}


def scores(data, name, truth, budgets, options):
    rng, classes, tiled = np.random.default_rng(0), sorted(set(truth["label"])), name == "gleason"
    guesses = {(budget, draw): [] for budget in budgets for draw in range(DRAWS if budget else 1)}
    right, files = [], []
    for train, test in splits(truth):
        with folders(data, name, train, test) as root:
            patients = train["group"].reset_index() if name == "malaria" else None
            items, new = read_items(root / "train", meta=patients, tile=30 if tiled else None, **options), None
            for (budget, _), made in guesses.items():
                told = train.iloc[rng.permutation(len(train))[: budget or None]]
                loop = ActiveLearner(items, classes=classes)
                loop.tell(told.index.to_numpy(), told["label"].to_numpy())
                new = loop.model().read(root / "test") if new is None else new
                made.append(loop.model().predict_proba(new)[new.index.find(test.index.to_numpy())])
        assert set(test.index) <= set(new.ids)
        right.extend(np.searchsorted(classes, test["label"]))
        files.extend(test["file"])
    found, right, files = {budget: [] for budget in budgets}, np.array(right), np.array(files)
    mixed = [files == file for file in sorted(set(files)) if np.ptp(right[files == file])]
    for (budget, _), made in guesses.items():
        proba = np.concatenate(made)
        if tiled:
            within = np.mean([roc_auc_score(right[image], proba[image, 1]) for image in mixed])
            found[budget].append([roc_auc_score(right, proba[:, 1]), within])
        else:
            found[budget].append([np.mean(proba.argmax(1) == right)])
    return np.transpose([np.mean(values, 0) for values in found.values()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--labels", nargs="+", type=int, default=[50, 200, 0], help="0 means all")
    parser.add_argument("--features")
    parser.add_argument("--embed")
    args = parser.parse_args()
    heading(f"Task | {' | '.join(f'{n} labels' if n else 'All labels' for n in args.labels)}")
    for task in args.tasks:
        name, (title, relabel) = task.partition("-")[0], TASKS[task]
        truth, options = relabel(read_truth(args.data, name)), {"features": args.features, "embed": args.embed}
        found = scores(args.data, name, truth, args.labels, options)
        for row, values in zip((title, "the same, as the mean of each image's own AUC"), found, strict=False):
            print(f"| {row} | {' | '.join(f'{value:.3f}' for value in values)} |", flush=True)


if __name__ == "__main__":
    main()
