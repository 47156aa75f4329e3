"""10-fold accuracy of the classic bag methods, beside published figures: python benchmarks/bag_classics.py DATA.

Each method runs with its defaults on every set; scaling and thresholds are fitted inside the training folds.
With --choose, it shows instead what a search of settings gives inside the training folds, and on the test folds.
"""

import argparse
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from bag_data import load
from joblib import Parallel, delayed
from measure import heading
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, ParameterGrid, RepeatedStratifiedKFold, StratifiedKFold

from fewlabels import bags as methods
from fewlabels.bags.concepts.naive import RULES
from fewlabels.bags.whole.dissimilarity import DISSIMILARITIES

SETS = ["musk1", "musk2", "elephant", "fox", "tiger"]
METHODS = {
    "rectangles": methods.Rectangles(),
    "diverse-density": methods.DiverseDensity(),
    "em-dd": methods.EMDD(),
    "mi-SVM": methods.RelabellingSVM(),
    "MI-SVM": methods.WitnessSVM(),
    "citation-knn": methods.CitationKNN(),
    "miles": methods.MILES(),
    "set-kernel": methods.SetKernel(),
    **({"attention": methods.Attention()} if find_spec("torch") else {}),
    "noisy-or": methods.NoisyOr(),
    "words": methods.BagOfWords(),
    **{f"naive-{rule}": methods.Naive(rule) for rule in RULES},
    **{measure: methods.BagDissimilarity(measure) for measure in DISSIMILARITIES},
}
# In the order of SETS. Most come from later papers' comparison tables.
PUBLISHED = {
    "rectangles": (92.4, 89.2, None, 53.2, None),
    "diverse-density": (88.9, 82.5, None, None, None),
    "em-dd": (84.9, 86.9, 77.1, 60.9, 73.0),
    "mi-SVM": (87.4, 83.6, 82.2, 58.2, 78.4),
    "MI-SVM": (77.9, 84.3, 81.4, 57.8, 84.0),
    "citation-knn": (90.3, 83.7, 82.6, 58.2, 78.8),
    "miles": (86.3, 87.7, None, None, None),
    "set-kernel": (88.0, 89.3, 84.3, 60.3, 84.2),
    "attention": (89.2, 85.8, 86.8, 61.5, 83.9),
}
GRIDS = {
    "rectangles": {"margin": [0.5, 1.0, 1.5], "tau": [0.99, 0.999]},
    "diverse-density": {"penalty": [0.001, 0.01, 0.1]},
    "em-dd": {"penalty": [0.001, 0.01, 0.1]},
    "citation-knn": {"references": [1, 2, 3, 4], "measure": ["min-min"]},
    "noisy-or": {"penalty": [0.3, 3.0, 30.0]},
}

load = cache(load)


def right(model, bags, labels, train, test):
    fitted = clone(model).fit([bags[i] for i in train], labels[train])
    return (fitted.predict([bags[i] for i in test]) == labels[test]).sum()


def fold_points(model, name, arguments):
    """What each test fold adds to the accuracy, in points."""
    bags, labels, _ = load(arguments.data, name)
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=arguments.repeats, random_state=100).split(labels, labels)
    counts = Parallel(arguments.jobs)(delayed(right)(model, bags, labels, *fold) for fold in folds)
    return 100 * np.array(counts) / len(labels) / arguments.repeats


def published(method, name):
    return dict(zip(SETS, PUBLISHED.get(method, ()), strict=False)).get(name)


def defaults(arguments):
    heading("Method", *arguments.sets)
    for method in arguments.methods or METHODS:
        cells = []
        for name in arguments.sets:
            figure = published(method, name)
            accuracy = fold_points(METHODS[method], name, arguments).sum()
            cells.append(f"{accuracy:.1f}" + (f" ({figure})" if figure else ""))
        print(f"| {method} | {' | '.join(cells)} |", flush=True)


def choices(arguments):
    heading("Method | Set | Chosen in the training folds | Best on all test folds | Best on each | Published")
    for method in arguments.methods or GRIDS:
        model, grid = METHODS[method], GRIDS[method]
        search = GridSearchCV(model, grid, cv=StratifiedKFold(3, shuffle=True, random_state=0))
        for name in arguments.sets:
            each = np.array(
                [fold_points(clone(model).set_params(**one), name, arguments) for one in ParameterGrid(grid)]
            )
            figures = fold_points(search, name, arguments).sum(), each.sum(axis=1).max(), each.max(axis=0).sum()
            cells = " | ".join(f"{figure:.1f}" for figure in figures)
            print(f"| {method} | {name} | {cells} | {published(method, name) or ''} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--methods", nargs="+", choices=METHODS)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--choose", action="store_true", help=f"for {', '.join(GRIDS)}")
    parsed = parser.parse_args()
    if parsed.choose and not set(parsed.methods or ()) <= set(GRIDS):
        parser.error(f"--choose has settings only for {', '.join(GRIDS)}")
    (choices if parsed.choose else defaults)(parsed)
