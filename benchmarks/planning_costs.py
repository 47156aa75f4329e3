"""What a given accuracy costs with one expert and three novices: python benchmarks/planning_costs.py DATA

The expert is right 95% of the time and costs 10. The novices are right 70%, 75% and 80% of the time and cost 1.
Each seed splits a table 70/30 and draws every rater's answer on every item once, for all the ways of asking. A curve
is the mean test accuracy against the cost, made non-decreasing by isotonic regression. The accuracies to reach are
those of random items with three votes at a cost of 300, 600 and 900. All but scikit-activeml use the default learner.
"""

import argparse
import warnings
from importlib.metadata import version
from pathlib import Path

import joblib
import numpy as np
from measure import heading
from platformdirs import user_cache_path
from scipy.optimize import isotonic_regression
from scipy.stats import gmean
from sklearn.linear_model import LogisticRegression
from table_data import read, split

from fewlabels import ActiveLearner, read_items
from fewlabels.studies.policies import Policy
from fewlabels.studies.simulation import labels_needed
from fewlabels.studies.teams import Raters

# The team and the tables were fixed before any result was seen. Tuning used the first group, with seeds from 1,000 up.
TEAM = Raters.of(
    {"expert": 10, "novice 1": 1, "novice 2": 1, "novice 3": 1},
    {"expert": 0.95, "novice 1": 0.70, "novice 2": 0.75, "novice 3": 0.80},
    replay=False,
)
TABLES = {"tuning": ("segment", "cardiotocography", "dcis_cells"), "confirmation": ("mice_protein",)}
COSTS = np.r_[np.arange(30, 301, 30), np.arange(360, 601, 60), np.arange(700, 901, 100)]
MARKS, SHOWN = (300, 600, 900), (150, 300, 600)
BASELINE = "Random items, three votes"
WAYS = {
    BASELINE: ("random", Policy(3, price=1)),
    "Margin, the expert alone": ("uncertainty", Policy(1, price=10)),
    "Margin, one novice an item": ("uncertainty", Policy(1, price=1)),
    "Margin, three novices' votes": ("uncertainty", Policy(3, price=1)),
    "`plan`": ("auto", Policy()),
}
PEERS = ("scikit-activeml, IEThresh", "scikit-activeml, margin with any rater", "scikit-activeml, margin with the best")


def prepared(table, seed):
    pool, truth, test, test_truth = split(*table, seed)
    items, classes = read_items(pool), np.arange(table[1].max() + 1)
    return items, classes, TEAM.simulated(truth, len(classes), seed), read_items(test, recipe=items.recipe), test_truth


def our_curve(way, table, seed, costs=COSTS, audit=0):
    items, classes, script, test, truth = prepared(table, seed)
    strategy, policy = WAYS[way]
    loop = ActiveLearner(
        items, classes, strategy, "auto", audit, seed, consensus="majority" if policy.votes else "auto"
    )
    return [np.mean(loop.predict(test) == truth) for _ in policy.play(loop, script, costs)]


def peer_curve(way, table, seed):
    """With its own model of raters, by logistic regression. Its strategies take no costs."""
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.classifier.multiannotator import AnnotatorLogisticRegression
    from skactiveml.pool import UncertaintySampling
    from skactiveml.pool.multiannotator import IntervalEstimationThreshold, SingleAnnotatorWrapper
    from skactiveml.utils import majority_vote

    warnings.simplefilter("ignore")
    items, classes, script, test, truth = prepared(table, seed)
    X, said = items.features, script.label.reshape(len(items), -1)
    told, spent, curve = np.full(said.shape, np.nan), 0.0, []
    joint = AnnotatorLogisticRegression(classes=classes, n_annotators=said.shape[1], max_iter=10, random_state=seed)
    plain = SklearnClassifier(LogisticRegression(max_iter=1000), classes=classes, random_state=seed)
    margin = SingleAnnotatorWrapper(UncertaintySampling("margin_sampling", random_state=seed), random_state=seed)
    plain.fit(X, majority_vote(told))
    joint.fit(X, told)
    for cost in COSTS:
        n = max(int(cost - spent), 1)
        if "IEThresh" in way:
            asked = IntervalEstimationThreshold(random_state=seed).query(X, told, plain, fit_clf=False, batch_size=n)
        elif "best" in way:
            quality = joint.predict(X, extra_outputs="annotator_perf")[1] if spent else None
            asked = margin.query(X, told, clf=joint, fit_clf=False, A_perf=quality, batch_size=n)
        else:
            asked = margin.query(X, told, clf=plain, fit_clf=False, batch_size=n)
        row, rater = asked[spent + np.cumsum(TEAM.costs[asked[:, 1]]) <= cost].T
        told[row, rater], spent = said[row, rater], spent + TEAM.costs[rater].sum()
        rated = ~np.isnan(told).all(axis=1)
        model = (
            joint.fit(X[rated], told[rated]) if "best" in way else plain.fit(X, majority_vote(told, random_state=seed))
        )
        curve.append(np.mean(model.predict(test.features) == truth))
    return curve


def cached(cache, way, name, table, seed):
    """The curves of the other ways do not change with the planner, so they are kept on disk."""
    versions = [version(package) for package in ("fewlabels", "scikit-activeml", "scikit-learn")]
    path = cache / f"{joblib.hash((versions, way, name, seed, COSTS, vars(TEAM)))}.npy"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        np.save(path, (peer_curve if way in PEERS else our_curve)(way, table, seed))
    return np.load(path)


def needed(curves, levels):
    """The cost of each level, or infinity."""
    curve = isotonic_regression(np.mean(curves, axis=0)).x
    return np.array([labels_needed(COSTS[: len(curve)], curve, level) or np.inf for level in levels])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--audit", type=float, default=0, help="the plan's audit share")
    parser.add_argument("--tables", nargs="+", default=[name for names in TABLES.values() for name in names])
    parser.add_argument("--cache", type=Path, default=user_cache_path("fewlabels") / "benchmarks")
    args = parser.parse_args()
    for name in args.tables:
        table, seeds = read(args.data, name), range(args.seeds)
        curves = {
            way: [cached(args.cache, way, name, table, seed) for seed in seeds] for way in (*list(WAYS)[:-1], *PEERS)
        }
        curves["`plan`"] = [our_curve("`plan`", table, seed, COSTS[SHOWN[-1] >= COSTS], args.audit) for seed in seeds]
        levels = isotonic_regression(np.mean(curves[BASELINE], axis=0)).x[np.isin(COSTS, MARKS)]
        heads = [f"Cost of {level:.1%}" for level in levels] + ["Over `plan`"] + [f"Accuracy at {at}" for at in SHOWN]
        heading(name, *heads)
        for way, runs in curves.items():
            costs = needed(runs, levels)
            ratio = gmean(np.minimum(costs, COSTS[-1]) / needed(curves["`plan`"], levels))
            cells = [f"{cost:.0f}" if cost < np.inf else f"> {COSTS[len(runs[0]) - 1]}" for cost in costs]
            cells.append(f"{'> ' * bool(np.isinf(costs).any())}{ratio:.2f}")
            cells += [f"{accuracy:.3f}" for accuracy in np.mean(runs, axis=0)[np.searchsorted(COSTS, SHOWN)]]
            print(f"| {way} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
