"""`predict` on tables that are larger than the memory that it may use, beside a pandas and scikit-learn script.

    python benchmarks/predict_stream.py

The tables have an id and 32 numbers. The larger ones take 3 GB, in the working folder, and while CSV is read half as
much again goes to the cache's folder. It takes a few minutes.

Each command runs on two cores, under a limit on the memory that it may allocate (RLIMIT_DATA): 1 GB for ours and 4 GB
for the script. That counts what threads reserve and never use, but not a file that is only mapped. The peak is the
resident size, which counts the mapped pages that were read.
"""

import os
import pickle
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from measure import FEWLABELS, Cost, Figure, process, show
from polars.io.plugins import register_io_source

from fewlabels import ActiveLearner

WIDTH = 32
PEER = """
import pickle, sys
import pandas as pd
model, table, out = sys.argv[1:]
forest = pickle.load(open(model, "rb"))
frame = pd.read_csv(table) if table.endswith(".csv") else pd.read_parquet(table)
proba = forest.predict_proba(frame.drop(columns="id").to_numpy())
columns = {"id": frame["id"], "label": forest.classes_[proba.argmax(axis=1)], "confidence": proba.max(axis=1)}
pd.DataFrame(columns | {f"p_{name}": p for name, p in zip(forest.classes_, proba.T)}).to_csv(out, index=False)
"""


def rows(start, n):
    """Some rows, and their classes."""
    rng = np.random.default_rng(start)
    classes = rng.integers(3, size=n)
    features = pl.DataFrame(rng.normal(size=(n, WIDTH)) + 2 * np.eye(3, WIDTH)[classes])
    ids = pl.format("cell{}", pl.int_range(start, start + n))
    return features.select(ids.alias("id"), pl.all()), np.array(["a", "b", "c"])[classes]


def write(path, n):
    """A table of n rows. Parquet has groups of a million, as pandas writes it."""

    def parts(*_):
        return (rows(start, min(100_000, n - start))[0] for start in range(0, n, 100_000))

    source = register_io_source(parts, schema=rows(0, 1)[0].schema)
    source.sink_csv(path) if path.suffix == ".csv" else source.sink_parquet(path, row_group_size=2**20)


def train(folder):
    """Both models, from 200 labels."""
    from sklearn.ensemble import RandomForestClassifier

    pool, labels = rows(0, 20_000)
    loop = ActiveLearner(pool)
    loop.tell(pool["id"][:200], labels[:200])
    loop.model().save(folder / "model.fewlabels")
    forest = RandomForestClassifier(n_jobs=-1, random_state=0).fit(pool.drop("id")[:200].to_numpy(), labels[:200])
    (folder / "forest.pickle").write_bytes(pickle.dumps(forest))


def capped(gigabytes, *command):
    two = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    return process("taskset", "-c", two, "prlimit", f"--data={gigabytes * 10**9}", *command)


def compared(folder, suffix, n):
    """The figures for one table."""
    write(table := folder / f"new{suffix}", n)
    ours = capped(1, *FEWLABELS, "predict", folder / "model.fewlabels", table, "--out", folder / "p.csv")
    assert pl.scan_csv(folder / "p.csv").select(pl.len()).collect().item() == n
    note, peer = f"The file has {table.stat().st_size / 1e6:,.0f} MB", "pandas + scikit-learn"
    try:
        theirs = capped(4, sys.executable, "-c", PEER, folder / "forest.pickle", table, folder / "p.csv")
    except RuntimeError as error:
        if "memory" not in str(error).lower():
            raise
        theirs, note = Cost(None, None, None), f"{note}. The script runs out of 4 GB"
    table.unlink()
    yield Figure(f"`predict`, {suffix[1:]}, {n:,} × {WIDTH}", ours.wall, peer, theirs.wall, note=note)
    yield Figure("The same, processor time", ours.cpu, peer, theirs.cpu)
    yield Figure("The same, peak memory", ours.memory, peer, theirs.memory, unit="MB")


def figures(data, parquet=1_000_000, csv=1_000_000):
    with TemporaryDirectory(dir=".") as name:
        train(folder := Path(name))
        for suffix, n in ((".parquet", parquet), (".csv", csv)):
            yield from compared(folder, suffix, n // 10)
            yield from compared(folder, suffix, n)


if __name__ == "__main__":
    show(figures(None, parquet=12_000_000, csv=5_000_000))
