"""The commands as whole processes, beside short scripts."""

import shutil
import sys
from pathlib import Path

import numpy as np
from measure import FEWLABELS, process

from fewlabels.cli import COMMANDS
from fewlabels.project import Project, create_project, import_labels
from sweep import inputs
from sweep.case import Case, Family
from sweep.inputs import kept, scratch, table_files
from sweep.routes import Server

ROWS = 500, 50_000


def table(n):
    return table_files(n) / "items.csv"


def labels(n):
    return table_files(n) / "labels.csv"


def test(n):
    return table_files(n) / "test.csv"


@kept
def trained(folder, n):
    process(*FEWLABELS, "train", table(n), "--labels", labels(n), "--out", folder)


@kept
def forest(folder, n):
    process(sys.executable, Path(__file__).with_name("scripts.py"), "train", table(n), labels(n), folder)


@kept
def labelled_project(folder, n):
    with create_project(folder, table(n), list(inputs.CLASSES)) as made:
        import_labels(made, labels(n))


def project(n):
    return shutil.copytree(labelled_project(n), scratch() / "project")


def ratings(n):
    frame, path = inputs.ratings(n), scratch() / "ratings.csv"
    frame.assign(label=inputs.CLASSES[frame["label"]]).to_csv(path, index=False)
    return path


def crops(n):
    images, types = inputs.crops(n)
    np.savez(path := scratch() / "cells.npz", images=images, labels=inputs.CLASSES[types])
    return path


def model():
    return trained(ROWS[1]) / "model.fewlabels"


def out(name=""):
    return "--out", scratch() / name


SHORT_STUDY = "--strategies", "auto", "--learners", "auto", "--repeats", 1, "--budget", 50

# For each command, its sizes and its arguments at a size.
LINES = {
    "demo": ((569,), lambda n: out()),
    "suggest": (ROWS, lambda n: (table(n), "--labels", labels(n), *out("sheet.csv"))),
    "train": (ROWS, lambda n: (table(n), "--labels", labels(n), *out())),
    "predict": (ROWS, lambda n: (model(), test(n), *out("predictions.csv"))),
    "evaluate": (ROWS, lambda n: (model(), test(n), *out())),
    "consensus": ((400, 20_000), lambda n: (ratings(n), *out())),
    "compare": (ROWS, lambda n: (test(n), *SHORT_STUDY, *out())),
    "features": ((10, 1000), lambda n: (inputs.image_files(n), *out("features.parquet"))),
    "new": (ROWS, lambda n: (scratch(), table(n))),
    "invite": (ROWS, lambda n: (project(n), "Ann")),
    "update": (ROWS, lambda n: (project(n), table_files(n) / "more.csv")),
    "import": (ROWS, lambda n: (project(n), ratings(n // 5))),
    "export": (ROWS, lambda n: (project(n), *out())),
    "meta-train": ((100, 1000), lambda n: (crops(n), "--steps", 200, *out("network.safetensors"))),
}


def command(name, *emptied):
    def run(n):
        empty = {variable: str(scratch()) for variable in ("FEWLABELS_CACHE", *emptied)}
        return process(FEWLABELS[0], "-X", "importtime", *FEWLABELS[1:], name, *LINES[name][1](n), **empty)

    return run


def serve(n):
    with Project(folder := project(n)) as opened:
        link = opened.invite("owner")
    with Server(folder, link) as server:
        return server.started


def script(peer, name, paths):
    return peer, lambda n: process(sys.executable, Path(__file__).with_name("scripts.py"), name, *paths(n), scratch())


PEERS = {
    "suggest": script("scikit-activeml", "suggest", lambda n: (table(n), labels(n))),
    "train": script("scikit-learn", "train", lambda n: (table(n), labels(n))),
    "predict": script("scikit-learn", "predict", lambda n: (forest(ROWS[1]) / "model.pickle", test(n))),
    "evaluate": script("scikit-learn", "evaluate", lambda n: (forest(ROWS[1]) / "model.pickle", test(n))),
    "consensus": script("crowd-kit", "consensus", lambda n: (ratings(n),)),
}


def case(function):
    name = function.__name__.strip("_").replace("_", "-")
    if name == "serve":
        return Case(name, ROWS, serve)
    return Case(name, LINES.get(name, [ROWS])[0], command(name), *PEERS.get(name, ()))


FAMILY = Family(
    "Commands",
    f"Whole processes, with their whole memory. The size is the rows of a CSV file with {inputs.FEATURES} features, of "
    "which one in 100 has a label; for `consensus` it is ratings, for `features` images of 64 px, and for "
    "`meta-train` (200 steps) crops. `compare` has two strategies, five folds and 50 labels. `serve` is timed until "
    "it gives an item. `update` adds a tenth as many rows, and `import` a fifth as many labels. Start-up is the share "
    "of the large run that goes on imports. Only the first `features` after an install compiles. The peers are "
    "[short pandas scripts](../benchmarks/sweep/scripts.py), with a forest or Dawid-Skene, that report far less.",
    [*map(case, COMMANDS), Case("features, compiling", (10,), command("features", "NUMBA_CACHE_DIR"))],
)
