"""Speed and memory of active learning, beside scikit-activeml: python benchmarks/active_speed.py DATA

Ours always goes through `ActiveLearner` with `audit=0`, and a cycle is an ask and a tell, with the refit that
the last tell made necessary. Times are medians. Memory is the peak resident size of a fresh process that holds
the pool as float64, takes 100 labels and asks for 1, 10 and 5,000. A run on vertebral is scored after each label, over
10 × 10 folds, and the loop reads the repeated test array only once.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from measure import Figure, fresh, median, peak, show, timed

from fewlabels import ActiveLearner
from fewlabels.active.strategies import STRATEGIES

FEATURES, LABELS = 32, 100


def pool(n):
    """Two overlapping classes, each a mixture of four Gaussians."""
    chance = np.random.default_rng(0)
    features, clump = chance.standard_normal((n, FEATURES)), chance.integers(8, size=n)
    for column, centres in zip(features.T, chance.normal(0, 0.5, (FEATURES, 8)), strict=True):
        column += centres[clump]
    return features, clump % 2


def our_cycles(features, truth, batches, **settings):
    """The seconds that each cycle takes. The first also builds the loop and all that it keeps."""
    start, seconds = time.perf_counter(), []
    loop = ActiveLearner(features, audit=0, **settings)
    loop.tell(np.arange(LABELS), truth[:LABELS])
    for n in batches:
        ids = loop.ask(n)
        loop.tell(ids, truth[ids])
        assert len(set(ids)) == n
        seconds.append(time.perf_counter() - start)
        start = time.perf_counter()
    return seconds


def cycles():
    from skactiveml.classifier import ParzenWindowClassifier, SklearnClassifier
    from skactiveml.pool import ProbabilisticAL, UncertaintySampling
    from sklearn.ensemble import RandomForestClassifier

    features, truth = pool(100_000)
    told = np.where(np.arange(len(truth)) < LABELS, truth, np.nan)
    # Given the labelled rows alone, or its kernel would span the whole pool.
    parzen = ParzenWindowClassifier(classes=[0, 1]).fit(features[:LABELS], truth[:LABELS])
    forest = SklearnClassifier(RandomForestClassifier(random_state=0), classes=[0, 1])
    margin = UncertaintySampling("margin_sampling")
    pal = median(timed(ProbabilisticAL().query, features, told, parzen, False)[1] for _ in range(3)).wall
    trees = median(timed(margin.query, features, told, forest)[1] for _ in range(5)).wall
    for strategy, learner, n, *peer in [
        ("pal", "parzen", 1, "scikit-activeml, PAL + fitted Parzen", pal),
        ("pal", "auto", 1, "scikit-activeml, PAL + fitted Parzen", pal),
        ("auto", "auto", 10, "scikit-activeml, margin + forest", trees),
    ]:
        our_cycles(features[:1000], truth, [n], strategy=strategy, learner=learner)  # imports are not timed
        first, *later = our_cycles(features, truth, [n] * 8, strategy=strategy, learner=learner)
        job = f"A cycle of `{strategy}` + `{learner}`, 100,000 × {FEATURES}"
        yield Figure(job, np.median(later), *peer, note=f"A batch of {n}")
        yield Figure("The same, the first cycle", first, *peer, note="It also reads the pool")


def million(strategy):
    our_cycles(*pool(1_000_000), [1, 10, 5000], strategy=strategy)
    return peak()


def memory():
    peaks = {strategy: fresh(million, strategy) for strategy in STRATEGIES}
    most = max(peaks, key=peaks.get)
    note = f"`{most}`; the least is {min(peaks.values()):,.0f} MB"
    return Figure(f"The highest peak of any strategy, 1,000,000 × {FEATURES}", peaks[most], unit="MB", note=note)


def our_run(features, truth, test, test_truth):
    loop = ActiveLearner(features, classes=[0, 1], strategy="pal", learner="parzen", audit=0)
    scores = []
    for _ in range(40):
        ids = loop.ask(1)
        loop.tell(ids, truth[ids])
        scores.append((loop.predict(test) == test_truth).mean())
    return np.mean(scores)


def peer_run(features, truth, test, test_truth):
    """With density weights, and the γ of 0.5 that suits this table once it is standardised."""
    from skactiveml.classifier import ParzenWindowClassifier
    from skactiveml.pool import ProbabilisticAL
    from sklearn.metrics.pairwise import rbf_kernel

    features, test = ((rows - features.mean(axis=0)) / features.std(axis=0) for rows in (features, test))
    parzen = ParzenWindowClassifier(classes=[0, 1], metric_dict={"gamma": 0.5}, random_state=0)
    strategy, density = ProbabilisticAL(random_state=0), rbf_kernel(features, gamma=0.5).mean(axis=1)
    told, scores = np.full(len(truth), np.nan), []
    parzen.fit(features, told)
    for _ in range(40):
        rows = strategy.query(features, told, parzen, fit_clf=False, utility_weight=density)
        told[rows] = truth[rows]
        scores.append((parzen.fit(features, told).predict(test) == test_truth).mean())
    return np.mean(scores)


def vertebral(data):
    import pandas as pd
    from sklearn.model_selection import RepeatedStratifiedKFold

    table = pd.read_csv(data / "tables" / "vertebral.csv")
    features, truth = table.drop(columns=["id", "label"]).to_numpy(), pd.factorize(table["label"])[0]
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0).split(features, truth)
    results = [
        [timed(run, features[a], truth[a], features[b], truth[b]) for run in (our_run, peer_run)] for a, b in folds
    ]
    (ours, accuracy), (theirs, their_accuracy) = (
        (median(cost for _, cost in side).wall, np.mean([score for score, _ in side]))
        for side in zip(*results, strict=True)
    )
    note = f"Mean accuracy {accuracy:.3f} against {their_accuracy:.3f}; the peer's bandwidth was set by hand"
    return Figure("40 labels by PAL on vertebral", ours, "scikit-activeml", theirs, note=note)


def figures(data):
    warnings.filterwarnings("ignore", module="skactiveml")
    yield from cycles()
    yield vertebral(data)
    yield memory()


if __name__ == "__main__":
    show(figures(Path(sys.argv[1])))
