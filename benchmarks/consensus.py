"""Accuracy of the consensus on public sets with gold, beside crowd-kit and cleanlab.

Usage: python benchmarks/consensus.py DATA [--each N]

No method sees the gold, and no setting changes between sets. `--each N` keeps N random ratings of each item, and
averages five such draws. cleanlab needs a model's probabilities: with no features it gets the soft vote.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_label_quality_multiannotator
from crowdkit.aggregation import DawidSkene, MajorityVote
from measure import heading
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewlabels.raters import Consensus

SETS = "rte bluebird dog web trec weather_cf polarity zencrowd_us product music gastro2 gastro3 medrel_treat"
WITH_FEATURES = "music gastro2 gastro3 medrel_treat"


def ours(method, **settings):
    def fit(ratings, items=None):
        fitted = Consensus(method, **settings).fit(ratings, items)
        return pd.Series(fitted.labels_, fitted.ids_)

    return fit


def crowd_kit(model):
    return lambda ratings: model().fit_predict(ratings.rename(columns={"id": "task", "rater": "worker"}))


def cleanlab(ratings, items=None):
    codes, classes = pd.factorize(ratings["label"], sort=True)
    wide = ratings.assign(label=codes).pivot_table("label", "id", "rater", aggfunc="first")
    proba = pd.crosstab(ratings["id"], codes, normalize="index").loc[wide.index].to_numpy()
    if items is not None:
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        features = items.set_index("id").loc[wide.index]
        proba = cross_val_predict(model, features, proba.argmax(axis=1), method="predict_proba")
    found = get_label_quality_multiannotator(
        wide, proba, return_detailed_quality=False, return_annotator_stats=False, verbose=False
    )
    return pd.Series(classes[found["label_quality"]["consensus_label"].to_numpy(int)], wide.index)


FROM_RATINGS = {
    "crowd-kit vote": crowd_kit(MajorityVote),
    "crowd-kit Dawid-Skene": crowd_kit(DawidSkene),
    "cleanlab": cleanlab,
    **{f"`{method}`": ours(method) for method in ("majority", "dawid-skene", "bwa", "auto")},
}
FROM_FEATURES = {"cleanlab, logistic": cleanlab, "`raykar`": ours("raykar"), "`auto`": ours("auto")}


def load(folder, each):
    """The draws of a set's ratings, and its gold."""
    ratings, truth = pd.read_csv(folder / "labels.csv"), pd.read_csv(folder / "truth.csv", index_col="id")["label"]
    if not each:
        return [ratings], truth
    return [ratings.sample(frac=1, random_state=seed).groupby("id").head(each) for seed in range(5)], truth


def accuracy(fit, draws, truth, *items):
    return np.mean([(fit(ratings, *items).reindex(truth.index) == truth).mean() for ratings in draws])


def rmse(fit, draws, truth):
    return np.mean([((fit(ratings).reindex(truth.index) - truth) ** 2).mean() ** 0.5 for ratings in draws])


def row(name, figures):
    print(f"| {name} | " + " | ".join(f"{figure:.3f}" for figure in figures) + " |", flush=True)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--each", type=int)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    folder = arguments.data / "raters"
    sets = {name: load(folder / name, arguments.each) for name in [*SETS.split(), "emotion"]}

    heading("From the ratings alone", *FROM_RATINGS)
    rows = [row(name, [accuracy(fit, *sets[name]) for fit in FROM_RATINGS.values()]) for name in SETS.split()]
    print("| **Mean** | " + " | ".join(f"{figure:.4f}" for figure in np.mean(rows, axis=0)) + " |")

    heading("With features", *FROM_FEATURES)
    for name in WITH_FEATURES.split():
        items = pd.read_csv(folder / name / "items.csv")
        row(name, [accuracy(fit, *sets[name], items) for fit in FROM_FEATURES.values()])

    heading("Other kinds", "Vote or mean", "`auto`")
    row("web as ordinal, accuracy", [accuracy(ours(m, kind="ordinal"), *sets["web"]) for m in ("majority", "auto")])
    row("emotion, RMSE", [rmse(ours(m, kind="continuous"), *sets["emotion"]) for m in ("mean", "auto")])
    plain = Consensus("dawid-skene", priors="none").fit(folder / "carcinoma2" / "labels.csv")
    print(f"\nThe log-likelihood on carcinoma2 with no prior is {plain.log_likelihood_:.4f}.")


if __name__ == "__main__":
    main()
