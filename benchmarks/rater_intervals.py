"""Whether the figures for raters are honest: python benchmarks/rater_intervals.py DATA [PART]...

The parts are coverage, scores and pairs, which simulate; gold and learned, which hide real gold; and speed.
A simulated rater sees each item through normal noise, and a design says how much of that noise is shared.
"""

import argparse
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from measure import heading
from scipy.special import ndtr, ndtri
from sklearn.metrics import roc_auc_score

from fewlabels.raters import Consensus


@dataclass(frozen=True)
class Design:
    items: int = 100
    raters: int = 4
    each: int | None = None  # raters to an item, if not all
    classes: int = 2
    positives: float = 0.4
    skill: tuple[float, float] = (0.7, 0.92)
    shared: float = 0.0  # correlation of the errors on an item
    clique: int | None = None  # how many raters share them, if not all
    hard: float = 0.0  # share of items on which all guess
    patient: int = 1  # items to a patient, who mostly have one class, and whom a rater misreads alike
    gold: float = 0.0
    ordinal: bool = False
    runs: float = 1.0


DESIGNS = {
    "4 readers, 100 cases": Design(),
    "3 raters, 300 cases": Design(300, 3),
    "5 raters, 2,000 cases": Design(2000, 5, runs=0.4),
    "2 raters, 300 cases": Design(300, 2),
    "Crowd of 100, 4 to each of 600 items": Design(600, 100, 4, skill=(0.5, 0.95), runs=0.2),
    "Near-perfect raters": Design(200, skill=(0.97, 1.0)),
    "5% positives, 400 cases": Design(400, positives=0.05, skill=(0.8, 0.97)),
    "40 patients with 8 items each": Design(320, patient=8),
    "4 readers who err together (0.3), 100 cases": Design(shared=0.3),
    "7 raters who err together (0.4), 500 cases": Design(500, 7, shared=0.4, runs=0.5),
    "3 of 7 err together (0.8), 500 cases": Design(500, 7, shared=0.8, clique=3, runs=0.5),
    "5 raters, a fifth of 400 items hard for all": Design(400, 5, skill=(0.85, 0.97), hard=0.2, runs=0.5),
    "4 readers who err together, 20% gold": Design(200, shared=0.3, gold=0.2),
    "4 classes, 5 raters, 200 cases": Design(200, 5, classes=4, runs=0.5),
    "5 grades, 5 raters, 200 cases": Design(200, 5, classes=5, skill=(0.55, 0.8), ordinal=True, runs=0.5),
}


def simulate(design, rng):
    """Ratings, gold, the truth, each item's shared look, and each rater's sensitivity for each class."""
    n, r, k = design.items, design.raters, design.classes
    group = np.arange(n) // design.patient
    shares = [1 - design.positives, design.positives] if k == 2 else None
    truth = np.where(rng.random(n) < 0.7, rng.choice(k, n, p=shares)[group], rng.choice(k, n, p=shares))
    skill = rng.uniform(*design.skill, (r, k))
    shared, look = design.shared * (np.arange(r) < (design.clique or r)), rng.normal(size=(n, 1))
    own = (rng.normal(size=(n, r))[group] + rng.normal(size=(n, r))) / 2**0.5
    right = shared**0.5 * look + (1 - shared) ** 0.5 * own < ndtri(skill[:, truth].T)
    step = rng.choice([-1, 1], (n, r)) if design.ordinal else rng.integers(1, k, (n, r))
    wrong = k - 1 - np.abs(k - 1 - np.abs(truth[:, None] + step)) if design.ordinal else (truth[:, None] + step) % k
    label = np.where(right, truth[:, None], wrong)
    label = np.where(rng.random((n, 1)) < design.hard, rng.integers(k, size=(n, r)), label)
    busy = np.log(np.arange(r) + 3.0) + np.log(rng.exponential(size=(n, r)))
    item, rater = np.nonzero(busy.argsort(axis=1).argsort(axis=1) < (design.each or r))
    table = pl.DataFrame({"id": item, "rater": rater, "label": label[item, rater], "group": group[item]})
    gold = {i: int(truth[i]) for i in range(round(design.gold * n))} or None
    return table, gold, truth, look[:, 0], skill * (1 - design.hard) + design.hard / k


def fit(design, table, gold):
    return Consensus(kind="ordinal" if design.ordinal else None, classes=range(design.classes)).fit(table, gold=gold)


def marks(value, low, high, true):
    """Whether each interval covers, its width, and the error."""
    rows = np.column_stack([(low <= true) & (true <= high), high - low, value - true])
    return rows[np.isfinite(rows[:, 2])]


def column_marks(found, name, true):
    parts = (found[name + end].to_numpy() for end in ("", "_low", "_high"))
    return marks(*parts, true[found["rater"].to_numpy()])


def rater_run(design, seed):
    table, gold, _, _, skill = simulate(design, np.random.default_rng(seed))
    found, k = fit(design, table, gold).raters_, design.classes
    names = ["specificity", "sensitivity"] if k == 2 else [f"sensitivity_{code}" for code in range(k)]
    return np.concatenate([column_marks(found, name, skill[:, code]) for code, name in enumerate(names)])


def measured_run(name, items, raters, each, patient, gold, seed):
    rng = np.random.default_rng(seed)
    truth, bias, sd = rng.normal(30, 10, items), rng.normal(0, 2, raters), rng.uniform(1, 4, raters)
    group = np.arange(items) // patient
    noise = (rng.normal(size=(items, raters))[group] + rng.standard_t(6, (items, raters)) / 1.5**0.5) / 2**0.5
    item, rater = np.nonzero(rng.random((items, raters)).argsort(axis=1) < each)
    label = (truth[:, None] + bias + sd * noise)[item, rater]
    table = pl.DataFrame({"id": item, "rater": rater, "label": label, "group": group[item]})
    found = Consensus().fit(table, gold=dict(enumerate(truth[:gold].tolist())) or None).raters_
    return column_marks(found, name, {"bias": bias - (0 if gold else bias.mean()), "sd": sd}[name])


def line(name, runs, spec=".3f"):
    covered, width, error = np.concatenate(runs).mean(axis=0)
    print(f"| {name} | {len(runs)} | {covered:.1%} | {width:{spec}} | {error:+{spec}} |", flush=True)


def coverage(args, many):
    heading("Design", "Runs", "Covered", "Width", "Mean error")
    for name, design in DESIGNS.items():
        if args.only in name:
            line(name, many(rater_run, design, share=design.runs))
    measured = {
        "4 readers, 100 cases": (100, 4, 4, 1, 0),
        "3 readers, 40 cases, 8 with gold": (40, 3, 3, 1, 8),
        "30 patients with 6 items each": (180, 4, 4, 6, 0),
        "crowd of 60, 4 to each of 300 items": (300, 60, 4, 1, 0),
    }
    for name, design in measured.items():
        for figure in ("bias", "sd"):
            if args.only in (title := f"Measurements, {figure}: {name}"):
                line(title, many(measured_run, figure, *design, share=0.25 if design[1] > 9 else 1), ".2f")


def score_run(design, swayed, seed):
    """A score whose true AUC is 0.856 for each class, and which shares `swayed` of its noise with the raters."""
    rng, gap, k = np.random.default_rng(seed), 1.5, design.classes
    table, gold, truth, look, _ = simulate(design, rng)
    consensus = fit(design, table, gold)
    if k == 2:
        noise = swayed**0.5 * look * (1 - 2 * truth) + (1 - swayed) ** 0.5 * rng.normal(size=len(truth))
        score = gap * (truth - 0.5) + noise
        found, true = consensus.evaluate({"id": range(len(truth)), "score": ndtr(score)}), ndtr(gap / 2)
    else:
        logs = gap * np.eye(k)[truth] + rng.normal(size=(len(truth), k))
        scores = {f"p_{code}": ndtr(logs[:, code]) for code in range(k)}
        found, score = consensus.evaluate({"id": range(len(truth)), **scores}), logs[:, 1]
        true = np.mean(ndtr(gap + np.random.default_rng(0).normal(size=200_000)) ** (k - 1))
    result, area, belief = found.by_class[1], ndtr(gap / 2**0.5), consensus.proba_[:, 1]
    naive = roc_auc_score([1] * len(belief) + [0] * len(belief), [*score] * 2, sample_weight=[*belief, *1 - belief])
    rows = [marks(*vars(figure).values(), x)[0] for figure, x in ((result.auc, area), (result.sensitivity, true))]
    return [*rows[0], rows[1][0], rows[1][2], naive - area]


def scores(args, many):
    heading("Design", "Runs", "AUC covered", "Width", "Mean error", "Sensitivity covered", "Mean error", "Naive error")
    cases = {
        "4 readers, 100 cases": (Design(), 0),
        "3 poor raters, 1,000 cases": (Design(1000, 3, skill=(0.62, 0.75), runs=0.5), 0),
        "2 raters, 400 cases": (Design(400, 2), 0),
        "5% positives, 400 cases": (DESIGNS["5% positives, 400 cases"], 0),
        "40 patients with 8 items each": (DESIGNS["40 patients with 8 items each"], 0),
        "5 raters who err together (0.3), 300 cases": (Design(300, 5, shared=0.3, runs=0.5), 0),
        "The same, and the score errs with them": (Design(300, 5, shared=0.3, runs=0.5), 0.3),
        "4 classes, 3 raters, 400 cases": (Design(400, 3, classes=4, skill=(0.6, 0.8), runs=0.5), 0),
    }
    for name, (design, swayed) in cases.items():
        if args.only in name:
            runs = many(score_run, design, swayed, share=design.runs)
            a, width, error, b, other, naive = np.mean(runs, axis=0)
            auc, sensitivity = f"{a:.0%} | {width:.3f} | {error:+.3f}", f"{b:.0%} | {other:+.3f}"
            print(f"| {name} | {len(runs)} | {auc} | {sensitivity} | {naive:+.3f} |", flush=True)


def pair_run(design, model, seed):
    rng = np.random.default_rng(seed)
    table, gold, *_ = simulate(design, rng)
    if model:
        labels = table.filter(pl.col("rater") == 0).select("id", "label")
        found = fit(design, table.filter(pl.col("rater") > 0), gold).compare(1, "model", scores=labels)
    else:
        found = fit(design, table, gold).compare(0, 1)
    return [difference.p_value < 0.05 for difference in found.differences.values()]


def pairs(args, many):
    heading("Equal readers", "Runs", "p < 0.05: sensitivity", "specificity", "accuracy")
    equal = Design(skill=(0.82, 0.82))
    cases = {
        "4 readers, 100 cases": (equal, False),
        "5 readers, 500 cases": (replace(equal, items=500, raters=5), False),
        "A reader and a model, 200 cases": (replace(equal, items=200), True),
        "40 patients with 8 items each": (replace(equal, items=320, patient=8), False),
        "Readers who err together (0.3), 200 cases": (replace(equal, items=200, shared=0.3), False),
    }
    for name, (design, model) in cases.items():
        runs = many(pair_run, design, model)
        print(f"| {name} | {len(runs)} | {' | '.join(f'{x:.1%}' for x in np.mean(runs, axis=0))} |", flush=True)


def gold(args, many):
    """Real raters, with 20 gold items of a class or more. Gold is itself a sample, so covering it is no exact test."""
    heading("Set", "Figures", "Covered", "Error", "Error against the consensus", "AUC: gold", "estimated", "naive")
    for name in (
        "gastro2",
        "bluebird",
        "rte",
        "polarity",
        "medrel_treat",
        "product",
        "zencrowd_us",
        "trec",
        "dog",
        "music",
    ):
        if args.only not in name:
            continue
        folder = args.data / "raters" / name
        table, truth = (pl.read_csv(folder / f"{part}.csv", infer_schema=False) for part in ("labels", "truth"))
        consensus = Consensus().fit(table)
        found, classes, rows = consensus.raters_, consensus.classes_.tolist(), []
        for code, label in enumerate(classes):
            column = ("specificity", "sensitivity")[code] if len(classes) == 2 else f"sensitivity_{label}"
            said, belief = (
                pl.col("label") == label,
                pl.DataFrame({"id": consensus.ids_, "p": consensus.proba_[:, code]}),
            )
            real = (
                table.join(truth.filter(said).select("id"), on="id").group_by("rater").agg(real=said.mean(), n=pl.len())
            )
            soft = (
                table.join(belief, on="id").group_by("rater").agg(soft=(said * pl.col("p")).sum() / pl.col("p").sum())
            )
            both = found.join(real.filter(pl.col("n") >= 20), on="rater").join(soft, on="rater")
            value, low, high, real, soft = both[column, f"{column}_low", f"{column}_high", "real", "soft"].to_numpy().T
            rows.append(np.column_stack([(low <= real) & (real <= high), abs(value - real), abs(soft - real)]))
        covered, error, soft = np.concatenate(rows).mean(axis=0)
        areas = gold_areas(consensus, folder, truth) if len(classes) == 2 else "| |"
        print(f"| {name} | {sum(map(len, rows))} | {covered:.0%} | {error:.3f} | {soft:.3f} | {areas} |", flush=True)


def gold_areas(consensus, folder, truth):
    """The AUC of a score made from the gold and noise, on the items that have gold."""
    truth = truth.filter(pl.col("id").is_in(consensus.ids_.tolist()))
    positive = (truth["label"] == consensus.classes_[1]).to_numpy()
    score = 1.5 * (positive - 0.5) + np.random.default_rng(0).normal(size=len(truth))
    auc = consensus.evaluate({"id": truth["id"], "score": ndtr(score)}).auc
    belief = np.array([*map(dict(zip(consensus.ids_, consensus.proba_[:, 1], strict=True)).get, truth["id"])])
    naive = roc_auc_score([1] * len(belief) + [0] * len(belief), [*score] * 2, sample_weight=[*belief, *1 - belief])
    return f"{roc_auc_score(positive, score):.3f} | {auc.value:.3f} ({auc.low:.3f} to {auc.high:.3f}) | {naive:.3f}"


def learned(args, many):
    """What `train` would say of a classifier that learnt from real raters, beside its accuracy by the gold."""
    heading("Set", "Accuracy: gold", "estimated", "naive")
    for name in ("gastro2", "gastro3", "music"):
        folder = args.data / "raters" / name
        consensus = Consensus(learner="logistic").fit(folder / "labels.csv", folder / "items.csv")
        proba, truth = consensus.out_of_fold(), dict(pl.read_csv(folder / "truth.csv", infer_schema=False).rows())
        called, found = proba.argmax(axis=1), consensus.evaluate().accuracy
        true = np.mean(consensus.classes_[called] == [truth[item] for item in consensus.ids_])
        naive = consensus.evidence_.opinion[np.arange(len(called)), called].mean()
        print(f"| {name} | {true:.3f} | {found.value:.3f} ({found.low:.3f} to {found.high:.3f}) | {naive:.3f} |")


def speed(args, many):
    heading("Ratings", "CPU seconds for `raters_`")
    rng = np.random.default_rng(0)
    item, rater = np.repeat(np.arange(200_000), 5), rng.integers(1000, size=10**6)
    right = rng.random(10**6) < rng.uniform(0.5, 0.9, 1000)[rater]
    label = np.where(right, rng.integers(5, size=200_000)[item], rng.integers(5, size=10**6))
    tables = {
        "trec: 88,385 by 762 raters": args.data / "raters" / "trec" / "labels.csv",
        "A million by 1,000 raters, 5 classes": pl.DataFrame({"id": item, "rater": rater, "label": label}),
    }
    for name, table in tables.items():
        consensus, start = Consensus("dawid-skene").fit(table), time.process_time()
        assert len(consensus.raters_)
        print(f"| {name} | {time.process_time() - start:.1f} |", flush=True)


def main():
    parts = {part.__name__: part for part in (coverage, scores, pairs, gold, learned, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--only", default="", help="only the rows whose name holds this")
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()

    def many(run, *design, share=1.0):
        return Parallel(args.jobs)(delayed(run)(*design, seed) for seed in range(max(1, round(share * args.runs))))

    for part in args.parts:
        parts[part](args, many)


if __name__ == "__main__":
    main()
