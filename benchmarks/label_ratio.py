"""How many times fewer labels the defaults need than scikit-activeml: python benchmarks/label_ratio.py DATA

Each seed splits a table 70/30, by group where it has one, and keeps a pool of at most 3,000. Every method
asks for 200 labels in tens, from none. A curve is the running maximum of the mean test accuracy. For the
peer's accuracy at 60, 100, 140 and 200 labels, the ratio is the labels that the peer needs over the labels
that we need (300 if we never get there). Ratios are averaged geometrically.
"""

import argparse
import warnings
from functools import partial
from importlib.metadata import version
from pathlib import Path

import joblib
import numpy as np
from measure import heading
from platformdirs import user_cache_path
from scipy.stats import gmean
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from table_data import GROUPS, IMAGES, read, split

from fewlabels import ActiveLearner, read_items

PEERS = ("random + logistic", "margin + logistic", "margin + forest")
BATCH, NEVER = 10, 300
LABELS = np.arange(BATCH, 201, BATCH)
MARKS = np.isin(LABELS, (60, 100, 140, 200))


def peer_curve(peer, pool, truth, test, test_truth, seed):
    """scikit-activeml's test accuracy after each batch, on imputed, standardised, one-hot features."""
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import RandomSampling, UncertaintySampling

    warnings.simplefilter("ignore")  # it warns of each fit to fewer than two classes
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    prepare = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    pool, test = prepare.fit_transform(pool), prepare.transform(test)
    base = RandomForestClassifier(random_state=seed) if "forest" in peer else LogisticRegression(max_iter=1000)
    model = SklearnClassifier(base, classes=np.unique(truth), random_state=seed)
    margin = UncertaintySampling("margin_sampling", random_state=seed)
    random = RandomSampling(random_state=seed)
    told = np.full(len(pool), np.nan)
    model.fit(pool, told)
    curve = []
    for _ in LABELS:
        if "margin" in peer:
            asked = margin.query(pool, told, model, fit_clf=False, batch_size=BATCH)
        else:
            asked = random.query(pool, told, batch_size=BATCH)
        told[asked] = truth[asked]
        curve.append(np.mean(model.fit(pool, told).predict(test) == test_truth))
    return curve


def cached_peer_curve(cache, peer, pool, truth, test, test_truth, seed):
    """A peer's curve does not change with our code, so it is kept on disk."""
    versions = version("scikit-activeml"), version("scikit-learn")
    path = cache / f"{joblib.hash((versions, peer, list(pool), truth, test_truth, seed))}.npy"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        np.save(path, peer_curve(peer, pool, truth, test, test_truth, seed))
    return np.load(path)


def our_curve(settings, pool, truth, test, test_truth, seed):
    """The same for fewlabels, which gets the raw columns and is not told the classes."""
    loop = ActiveLearner(pool, random_state=seed, **settings)
    test = read_items(test, recipe=loop.items.recipe)
    curve = []
    for _ in LABELS:
        asked = np.asarray(loop.ask(BATCH), int)
        loop.tell(asked, truth[asked])
        curve.append(np.mean(loop.predict(test) == test_truth))
    return curve


def needed(curve, accuracy):
    """The labels at which a rising curve reaches an accuracy."""
    after = np.searchsorted(curve, accuracy - 1e-12)
    if after == len(curve):
        return NEVER
    around = slice(max(after - 1, 0), after + 1)
    return np.interp(accuracy, curve[around], LABELS[around])


def label_ratio(peer_curves, our_curves):
    """The ratio on one table, from a curve for each seed."""
    peer, ours = (np.maximum.accumulate(np.mean(curves, axis=0)) for curves in (peer_curves, our_curves))
    return gmean([needed(peer, accuracy) / needed(ours, accuracy) for accuracy in peer[MARKS]])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--images", action="store_true", help="use the folders of images, not the tables")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--cache", type=Path, default=user_cache_path("fewlabels") / "benchmarks", help="peers' curves")
    args = parser.parse_args()

    def curves(run, method, table):
        jobs = (joblib.delayed(run)(method, *split(*table, seed), seed) for seed in range(args.seeds))
        return np.array(joblib.Parallel(args.jobs)(jobs))

    def row(name, ratios, accuracies=("", "")):
        cells = [f"{plain:.2f} ({audited:.2f})" for plain, audited in ratios]
        print("|", " | ".join([name, *cells, *accuracies]), "|", flush=True)

    print(f"Label ratio over {args.seeds} seeds with audit=0, and in brackets with the default audit share.\n")
    heading("Set", *PEERS, "Our accuracy at 100", "Best peer's at 100")
    ratios, resampled = {}, []
    draws = np.random.default_rng(0).integers(args.seeds, size=(500, args.seeds))
    for group, names in (IMAGES if args.images else GROUPS).items():
        for name in names:
            table = read(args.data, name)
            peers = [curves(partial(cached_peer_curve, args.cache), peer, table) for peer in PEERS]
            ours = [curves(our_curve, settings, table) for settings in ({"audit": 0}, {})]
            ratios[name] = [[label_ratio(peer, own) for own in ours] for peer in peers]
            resampled.append([[label_ratio(peer[draw], ours[0][draw]) for peer in peers] for draw in draws])
            own, *others = (runs[:, LABELS == 100].mean() for runs in (ours[0], *peers))
            row(name, ratios[name], (f"{own:.3f}", f"{max(others):.3f}"))
        if not args.images:
            row(f"**{group} group**", gmean([ratios[name] for name in names]))
    row("**all**", gmean(list(ratios.values())))
    bounds = np.percentile(gmean(resampled), (2.5, 97.5), axis=0).T
    print("\n95% intervals for all, resampling the seeds:", ", ".join(f"{a:.2f} to {b:.2f}" for a, b in bounds))


if __name__ == "__main__":
    main()
