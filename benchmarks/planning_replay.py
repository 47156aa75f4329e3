"""Planned ratings against evenly spread ones, on real raters: python benchmarks/planning_replay.py DATA

Only the ratings that a set really has can be asked for, and each costs 1. There are no features, and no method sees
the gold. A plan starts from nothing and gets its answers after each eighth of a rating an item, up to 2.5, and then
after each half. An item that has no rating yet gets the commonest class. Even spreading gives each item its next
rating from a rater at random, and is combined by the default consensus, or by crowd-kit's Dawid-Skene.
"""

import argparse
import warnings
from importlib.metadata import version
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from measure import heading
from platformdirs import user_cache_path

from fewlabels import ActiveLearner, read_items, read_ratings
from fewlabels.studies.policies import Policy
from fewlabels.studies.teams import Raters

# The planner was tuned on the first group, and the others' results changed nothing in it.
GROUPS = {
    "tuning": ("rte", "dog", "bluebird", "web", "medrel_treat"),
    "confirmation": ("trec",),
    "looked at": ("zencrowd_us",),
}
BUDGETS = (1, 1.5, 2, 2.5, 3, 4, 5)
ROUNDS = np.r_[np.arange(1, 21) / 8, np.arange(6, 11) / 2]


def load(folder):
    """The ratings and the gold. Of trec's 19,000 items, only those with gold are kept."""
    ratings = pd.read_csv(folder / "labels.csv").drop_duplicates(["id", "rater"])
    truth = pd.read_csv(folder / "truth.csv", index_col="id")["label"]
    ratings = ratings[ratings["id"].isin(truth.index)] if folder.name == "trec" else ratings
    return ratings, truth[truth.index.isin(ratings["id"])]


def curve(policy, rounds, ratings, truth, seed):
    """The accuracy of the loop's consensus at each of the budgets."""
    items = read_items({"id": ratings["id"].unique()})
    coded = read_ratings(ratings, items)
    script, tested = Raters.of(None, None, replay=True).replayed(coded), items.index.find(truth.index.to_numpy())
    loop = ActiveLearner(items, coded.scale.classes, random_state=seed)
    steps = zip(rounds, policy.play(loop, script, np.multiply(rounds, len(items))), strict=True)
    return [np.mean(loop.predict()[tested] == truth) for each, _ in steps if each in BUDGETS]


def crowd_kit(ratings, truth, seed):
    from crowdkit.aggregation import DawidSkene

    five = ratings.sample(frac=1, random_state=seed).groupby("id").head(5)
    found = DawidSkene().fit_predict(five.rename(columns={"id": "task", "rater": "worker"}))
    return np.mean(found.reindex(truth.index) == truth)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--cache", type=Path, default=user_cache_path("fewlabels") / "benchmarks")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    peer = joblib.Memory(args.cache / version("crowd-kit"), verbose=0).cache(crowd_kit)

    def row(name, figures):
        planned, even, theirs = np.split(figures, [len(BUDGETS), 2 * len(BUDGETS)])
        cells = [f"{ours:.3f} ({other:.3f})" for ours, other in zip(planned, even, strict=True)]
        print(f"| {name} | " + " | ".join(cells) + f" | {theirs[0]:.3f} |", flush=True)
        return figures

    print("Planned, and in brackets evenly spread, by ratings an item.\n")
    heading("Set", *map(str, BUDGETS), "crowd-kit at 5")
    for names in GROUPS.values():
        means = []
        for name in names:
            ratings, truth = load(args.data / "raters" / name)
            runs = [
                [
                    *curve(Policy(), ROUNDS, ratings, truth, seed),
                    *curve(Policy(votes=1), BUDGETS, ratings, truth, seed),
                    peer(ratings, truth, seed),
                ]
                # One answer is a whole point on a set of about a hundred items.
                for seed in range(args.seeds * (4 if len(truth) < 400 else 1))
            ]
            means.append(row(name, np.mean(runs, axis=0)))
        if names is GROUPS["tuning"]:
            row("**Mean of the five**", np.mean(means, axis=0))


if __name__ == "__main__":
    main()
