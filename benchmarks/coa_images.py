"""Doyle and Madabhushi's two experiments, through the commands: python benchmarks/coa_images.py DATA.

Each run is what a user does: `suggest` a sheet, fill it in, and again; then `train`, and `predict` on other images.
The boosting tree is the learner throughout. With --out, the first run's sheets, reports and heat maps are kept.
"""

import argparse
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from image_data import cancer_or_not, folders, read_truth, splits
from measure import command, heading
from sklearn.metrics import roc_auc_score

BATCH = 25
MARKS = (50, 100, 200)
RUNS = 5
EXPERIMENTS = {
    "gleason": (["--tile", "30", "--features", "texture"], cancer_or_not),
    "colon5": (["--features", "nuclei"], lambda truth: truth),
}


def score(path, test):
    """Accuracy, and AUC as the mean over the classes."""
    made, truth = pd.read_csv(path, index_col="id").loc[test.index], test["label"]
    aucs = [roc_auc_score(truth == name, made.get(f"p_{name}", 0 * made["confidence"])) for name in set(truth)]
    return (made["label"] == truth).mean(), np.mean(aucs)


def run(root, strategy, seed, train, test):
    """Accuracy, AUC and the consensus ratio at each of the marks."""
    work, rows, sheets = root / f"{strategy}{seed}", [], []
    work.mkdir()
    items, model = root / "train.parquet", ["--learner", "pbt", "--seed", seed]
    for count in range(BATCH, MARKS[-1] + 1, BATCH):
        sheet = work / f"round{count // BATCH}.csv"
        asking = ["--strategy", strategy, "--audit", 0, "-n", BATCH]
        said = command("suggest", items, *sheets, *model, *asking, "--out", sheet)
        asked = pd.read_csv(sheet)
        asked.assign(label=asked["id"].map(train["label"])).to_csv(sheet, index=False)
        sheets += ["--labels", sheet]
        if count in MARKS:
            command("train", items, *sheets, *model, "--out", work / "model")
            command("predict", work / "model/model.fewlabels", root / "test", "--out", work / "test.csv")
            ratio = re.search(r"Consensus ratio: (\S+)", said)
            rows.append([*score(work / "test.csv", test), float(ratio[1]) if ratio else np.nan])
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=EXPERIMENTS)
    parser.add_argument("--runs", type=int, default=RUNS, choices=range(1, RUNS + 1))
    parser.add_argument("--out", type=Path)
    args = parser.parse_args()
    heading(f"Data | Strategy | Measure | {' | '.join(f'{mark} labels' for mark in MARKS)}")
    for name in [args.only] if args.only else EXPERIMENTS:
        options, relabel = EXPERIMENTS[name]
        parts, results = splits(relabel(read_truth(args.data, name))), {"coa": [], "random": []}
        for seed in range(args.runs):
            train, test = parts[seed % len(parts)]
            with folders(args.data, name, train, test) as root:
                command("features", root / "train", *options, "--out", root / "train.parquet")
                for strategy, found in results.items():
                    found.append(run(root, strategy, seed, train, test))
                if args.out and not seed:
                    shutil.copytree(root / "coa0", args.out / name, dirs_exist_ok=True)
        for column, measure in enumerate(("accuracy", "AUC", "consensus ratio")):
            for strategy, found in results.items():
                if not np.isnan(values := np.array(found)[..., column]).all():
                    cells = (
                        f"{mean:.3f} ± {spread:.3f}" for mean, spread in zip(values.mean(0), values.std(0), strict=True)
                    )
                    print(f"| {name} | {strategy} | {measure} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
