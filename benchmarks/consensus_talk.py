"""The experiments of Raykar's talk "Supervised learning from multiple experts", with simulated raters.

Usage: python benchmarks/consensus_talk.py DATA [--seeds N]

Each seed splits a table 70/30 and draws the raters' answers for the larger part. The consensus is scored on that
part, and the classifier on the other. Every method has logistic regression as its learner.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from measure import heading
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from fewlabels.raters import Consensus

# Each rater's sensitivity and specificity.
PANELS = {
    "two experts, three novices": [(0.90, 0.95), (0.80, 0.85), (0.57, 0.62), (0.60, 0.65), (0.55, 0.58)],
    "one good rater among poor ones": [(0.90, 0.90), (0.55, 0.55), (0.57, 0.53), (0.52, 0.58), (0.56, 0.54)],
    "a malicious rater": [(0.80, 0.85), (0.70, 0.75), (0.60, 0.65), (0.62, 0.58), (0.10, 0.10)],
}
METHODS = ("hard-majority", "majority", "raykar", "auto")


def tables(data):
    features, benign = load_breast_cancer(return_X_y=True)
    yield "breast cancer", features, 1 - benign
    frame = pl.read_csv(data / "tables" / "mammography.csv")
    rare = frame["label"].value_counts(sort=True)["label"][-1]
    yield "mammography", frame.drop("id", "label").to_numpy(), (frame["label"] == rare).to_numpy().astype(int)


def simulated(truth, panel, rng):
    sensitivity, specificity = np.transpose(panel)
    says = rng.random((len(truth), len(panel))) < np.where(truth[:, None], sensitivity, 1 - specificity)
    item, rater = np.indices(says.shape).reshape(2, -1)
    return pl.DataFrame({"id": item, "rater": rater, "label": says.ravel().astype(int)})


def trial(features, truth, panel, seed):
    """For each method: the consensus's accuracy and AUC, and the classifier's AUC."""
    seen, unseen, y, test = train_test_split(features, truth, test_size=0.3, stratify=truth, random_state=seed)
    ratings = simulated(y, panel, np.random.default_rng(seed))
    for method in METHODS:
        fitted = Consensus(method, learner="logistic").fit(ratings, seen)
        yield (
            np.mean(fitted.labels_ == y[fitted.ids_]),
            roc_auc_score(y[fitted.ids_], fitted.proba_[:, 1]),
            roc_auc_score(test, fitted.predict_proba(unseen)[:, 1]),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    heading("Table | Raters | Method | Consensus accuracy | Consensus AUC | Classifier AUC")
    for name, features, truth in tables(arguments.data):
        for story, panel in PANELS.items():
            means = np.mean([list(trial(features, truth, panel, seed)) for seed in range(arguments.seeds)], axis=0)
            for method, figures in zip(METHODS, means, strict=True):
                print(f"| {name} | {story} | {method} | " + " | ".join(f"{x:.3f}" for x in figures) + " |", flush=True)


if __name__ == "__main__":
    main()
