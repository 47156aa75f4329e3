"""Labels of bags and of instances together, and several raters on bags: python benchmarks/mixed_evidence.py DATA"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from bag_data import load
from measure import heading
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, train_test_split

from fewlabels import ActiveLearner, read_items

MARKS, BATCH = 40, 10
MIXES = ((200, 0), (200, 1), (200, 2), (200, 10), (200, 60), (10, 60), (0, 60))  # labels of instances, of bags
ACCURACIES = (0.9, 0.8, 0.7, 0.6, 0.55)


def as_table(bags):
    """A row for each instance, whose id is its row."""
    sizes = list(map(len, bags))
    names = pl.Series([f"b{bag}" for bag in np.repeat(np.arange(len(bags)), sizes)])
    return pl.DataFrame(np.vstack(bags)).with_columns(bag=names)


def marked(loop, truth, costs):
    """The loop after it has chosen instances of known truth in batches, and the rows that it chose."""
    known, chosen = np.flatnonzero(~np.isnan(truth)).tolist(), []
    available = None if len(known) == len(truth) else [(row, "Ann") for row in known]
    while len(chosen) < MARKS:
        rows = loop.plan(BATCH, costs=costs, available=available)["id"].to_numpy().astype(int)
        loop.tell(rows, truth[rows].astype(int), rater="Ann")
        chosen += rows.tolist()
    return loop, chosen


def instances(data, name, seeds):
    found = load(data, name)
    items, truth, n = read_items(as_table(found.bags)), np.concatenate(found.truth), len(found.bags)
    inside = np.repeat(found.labels, list(map(len, found.bags))) == 1
    areas = []
    for seed in range(seeds):
        diagnosed, both, alone = (ActiveLearner(items, audit=0, random_state=seed) for _ in range(3))
        for loop in (diagnosed, both):
            loop.tell([f"b{bag}" for bag in range(n)], found.labels, rater="Ann", level="bag")
        (both, ours), (alone, theirs) = marked(both, truth, {"Ann": {"item": 1}}), marked(alone, truth, {"Ann": 1})
        scored = ~np.isnan(truth)
        scored[ours + theirs] = False
        scores = [loop.predictions(level="item", labelled=False).proba[:, -1] for loop in (diagnosed, alone, both)]
        areas.append([[roc_auc_score(truth[rows], s[rows]) for s in scores] for rows in (scored, scored & inside)])
    for where, each in zip(("all", "of positive bags"), 100 * np.swapaxes(areas, 0, 1), strict=True):
        wins = int((each[:, 2] > each[:, :2].max(axis=1)).sum())
        print(f"| {name} | {where} | {' | '.join(f'{x:.1f}' for x in each.mean(axis=0))} | {wins} of {seeds} |")


def mixes(data, name, seeds):
    """Labels in 70% of the bags, and the AUC on the others. Instances come from three positive bags and one other."""
    found = load(data, name)
    truth, results = found.labels.astype(int), []
    for seed in range(seeds):
        pool, test = train_test_split(np.arange(len(truth)), test_size=0.3, stratify=truth, random_state=seed)
        items, new = (read_items(as_table([found.bags[bag] for bag in part])) for part in (pool, test))
        inner, new_inner = (np.concatenate([found.truth[bag] for bag in part]) for part in (pool, test))
        sides = [np.flatnonzero(truth[pool] == side) for side in (1, 0)]
        owner = np.repeat(np.arange(len(pool)), [len(found.bags[bag]) for bag in pool])
        rng, results_of_seed = np.random.default_rng(seed), []
        rows = rng.permutation(np.flatnonzero(np.isin(owner, [*sides[0][-3:], sides[1][-1]])))
        for n_instances, n_bags in MIXES:
            loop, bags = ActiveLearner(items, random_state=seed), np.ravel(list(zip(*sides, strict=False)))[:n_bags]
            loop.tell(rows[:n_instances], inner[rows[:n_instances]].astype(int))
            loop.tell([f"b{bag}" for bag in bags], truth[pool][bags], level="bag")
            tiles, slides = (loop.predictions(new, level) for level in ("item", "bag"))
            areas = roc_auc_score(new_inner, tiles.proba[:, -1]), roc_auc_score(truth[test], slides.proba[:, -1])
            right = np.mean(tiles.labels == new_inner), np.mean(slides.labels == truth[test])
            results_of_seed.append([areas[0], right[0], areas[1], right[1]])
        results.append(results_of_seed)
    for (n_instances, n_bags), row in zip(MIXES, 100 * np.mean(results, axis=0), strict=True):
        print(f"| {name} | {n_instances} | {n_bags} | {' | '.join(f'{x:.1f}' for x in row)} |")


def raters(data, name, seeds):
    found = load(data, name)
    truth, results = found.labels.astype(int), []
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        said = np.array([np.where(rng.random(len(truth)) < accuracy, truth, 1 - truth) for accuracy in ACCURACIES])
        proba, labels = np.zeros((2, 2, len(truth)))
        for train, test in StratifiedKFold(4, shuffle=True, random_state=seed).split(truth, truth):
            pool, ids = read_items([found.bags[bag] for bag in train]), np.arange(len(train))
            for column, consensus in enumerate(("hard-majority", "auto")):
                loop = ActiveLearner(pool, consensus=consensus, random_state=seed)
                for rater, answers in enumerate(said):
                    loop.tell(ids, answers[train], rater=rater, level="bag")
                proba[column, test] = loop.predict_proba([found.bags[bag] for bag in test])[:, 1]
                labels[column, train] += (loop.predict() == truth[train]) / 3
        areas = [roc_auc_score(truth, each) for each in proba]
        results.append([areas, ((proba > 0.5) == truth).mean(axis=1), labels.mean(axis=1)])
    results = 100 * np.array(results)
    cells = [f"{vote:.1f} | {joint:.1f}" for vote, joint in results.mean(axis=0)]
    print(f"| {name} | {' | '.join(cells)} | {(results[:, 0, 1] > results[:, 0, 0]).sum()} of {seeds} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--instances", nargs="*", default=["colon_h5", "winter_wren"])
    parser.add_argument("--mixes", nargs="*", default=["colon_h5"])
    parser.add_argument("--raters", nargs="*", default=["musk2", "elephant"])
    options = parser.parse_args()
    heading("Set | Instances | Bag labels | 40 instance labels | Both | Both beat either")
    for name in options.instances:
        instances(options.data, name, options.seeds)
    heading("Set | Instance labels | Bag labels | Instances: AUC | Accuracy | Bags: AUC | Accuracy")
    for name in options.mixes:
        mixes(options.data, name, options.seeds)
    heading("Set | AUC, vote | joint | Accuracy, vote | joint | Labels right, vote | joint | Joint AUC higher")
    for name in options.raters:
        raters(options.data, name, options.seeds)


if __name__ == "__main__":
    main()
