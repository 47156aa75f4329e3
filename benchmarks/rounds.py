"""The main job through the commands: python benchmarks/rounds.py DATA

Each run keeps 30% of a set aside, by patient where it has them, and gives fewlabels the rest with no labels.
Five rounds of suggest, fill in and train follow, and then predict on what was kept aside. Random labelling is
the same job with `--strategy random`.
"""

import argparse
import json
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from measure import command, heading
from sklearn.model_selection import GroupShuffleSplit

SETS = ("tables/heart.csv", "tables/hypothyroid.csv", "tables/dcis_cells.parquet", "images/malaria")
ROUNDS, BATCH = 5, 20


def lay_out(source, seed):
    """Write the pool and the new items with no labels. Return the truth and the names of those two."""
    if source.is_dir():
        table = pl.read_csv(source / "truth.csv")
    else:
        table = pl.read_parquet(source) if source.suffix == ".parquet" else pl.read_csv(source, infer_schema=False)
    groups = table["group" if "group" in table.columns else "id"]
    parts = next(GroupShuffleSplit(1, test_size=0.3, random_state=seed).split(groups, groups=groups))
    for name, rows in zip(("pool", "new"), parts, strict=True):
        if source.is_dir():
            Path(name).mkdir()
            for file in table["id"][rows]:
                shutil.copy(source / "images" / file, name)
            table[rows].select("id", "group").write_csv(f"{name}-patients.csv")
        else:
            table[rows].drop("label").write_csv(f"{name}.csv")
    truth = dict(zip(table["id"].cast(str), table["label"], strict=True))
    return truth, *(("pool --meta pool-patients.csv", "new") if source.is_dir() else ("pool.csv", "new.csv"))


def job(truth, pool, new, strategy, seed):
    """The accuracy on the new items, and what train estimated."""
    Path(strategy).mkdir()
    for turn in range(ROUNDS):
        sheet, shared = f"{strategy}/round{turn}.csv", f"{pool} --labels {strategy} --seed {seed}"
        command(*f"suggest {shared} --strategy {strategy} -n {BATCH} --out {sheet}".split())
        pl.read_csv(sheet, infer_schema=False).with_columns(label=pl.col("id").replace_strict(truth)).write_csv(sheet)
        if pl.read_csv(f"{strategy}/*.csv", infer_schema=False)["label"].n_unique() > 1:
            command(*f"train {shared} --out {strategy}-model".split())
    command(*f"predict {strategy}-model/model.fewlabels {new} --out predicted.csv".split())
    predicted = pl.read_csv("predicted.csv", infer_schema=False)
    estimate = json.loads(Path(f"{strategy}-model/metrics.json").read_text())["accuracy"]
    return (predicted["id"].replace_strict(truth) == predicted["label"]).mean(), estimate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    heading("Set | fewlabels | Its own estimate | Random labelling | Difference ± standard error")
    for name in SETS:
        source, runs = (args.data / name).resolve(), []
        for seed in range(args.seeds):
            with TemporaryDirectory() as folder, chdir(folder):
                laid = lay_out(source, seed)
                runs.append([*job(*laid, "auto", seed), job(*laid, "random", seed)[0]])
        ours, estimate, random = np.array(runs, float).T
        gain = f"{np.mean(ours - random):+.3f} ± {np.std(ours - random, ddof=1) / args.seeds**0.5:.3f}"
        print(
            f"| {source.stem} | {ours.mean():.3f} | {estimate.mean():.3f} | {random.mean():.3f} | {gain} |", flush=True
        )


if __name__ == "__main__":
    main()
