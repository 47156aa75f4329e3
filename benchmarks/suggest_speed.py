"""`fewlabels suggest` as a whole process, beside a pandas and scikit-activeml script with margin and a random forest.

    python benchmarks/suggest_speed.py

Both read a Parquet file of 32 features and 200 labels, and write the 20 items to label next. The script's forest runs
on one core, as it does by default, and on all. It is kept from importing torch, which would cost it a second. Each
figure is the median of five turns.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from measure import FEWLABELS, Figure, median, process, show

PEER = "pandas + scikit-activeml"
SCRIPT = """
import sys

class NoTorch:
    def find_spec(self, name, *rest):
        if name in ("torch", "skorch"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoTorch())

import pandas as pd
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import UncertaintySampling
from sklearn.ensemble import RandomForestClassifier

items, labels, out, jobs = sys.argv[1:]
table = pd.read_parquet(items).set_index("id")
y = pd.read_csv(labels, index_col="id")["label"].astype("category").cat.codes.reindex(table.index).to_numpy(float)
forest = SklearnClassifier(RandomForestClassifier(n_jobs=int(jobs), random_state=0), classes=[0, 1])
asked = UncertaintySampling("margin_sampling", random_state=0).query(table.to_numpy(), y, forest, batch_size=20)
pd.DataFrame({"id": table.index[asked], "label": ""}).to_csv(out, index=False)
"""


def write(folder, n):
    rng = np.random.default_rng(0)
    x, told = rng.normal(size=(n, 32)), rng.choice(n, 200, replace=False)
    label = np.where(x[told, 0] + x[told, 1] * x[told, 2] > 0, "tumour", "stroma")
    pl.DataFrame(x).with_row_index("id").write_parquet(folder / "items.parquet")
    pl.DataFrame({"id": told, "label": label}).write_csv(folder / "labels.csv")
    return folder / "items.parquet", folder / "labels.csv", folder / "next.csv"


def figures(data):
    import skactiveml  # noqa: F401

    for n in (500, 1_000_000):
        with TemporaryDirectory() as folder:
            items, labels, out = write(Path(folder), n)
            commands = [(*FEWLABELS, "suggest", items, "--labels", labels, "--out", out)]
            commands += [(sys.executable, "-c", SCRIPT, items, labels, f"{out}.peer", jobs) for jobs in (1, -1)]
            process(*commands[0])  # the first run after installing compiles
            rounds = [[process(*command) for command in commands] for _ in range(5)]
        ours, plain, threaded = map(median, zip(*rounds, strict=True))
        yield Figure(f"`suggest`, {n:,} × 32", ours.wall, PEER, plain.wall)
    yield Figure("The same", ours.wall, "The same, with the forest on all cores", threaded.wall)
    yield Figure("The same, peak memory", ours.memory, PEER, min(plain.memory, threaded.memory), unit="MB")


if __name__ == "__main__":
    show(figures(None))
