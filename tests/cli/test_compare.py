from inspect import signature
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import fewlabels
from fewlabels.cli.compare import ProtocolOptions, compare

QUICK = "--budget 12 --batch 3 --folds 3 --repeats 1 --jobs 1"


@pytest.fixture
def tables(run, blobs):
    for name, seed in (("cells", 0), ("<b>&", 1)):
        X, y = blobs(60, gap=3, seed=seed)
        y[:3] = ["?", "", "skip"]
        pl.DataFrame(X).with_columns(label=pl.Series(list(y))).write_csv(f"{name}.csv")


@pytest.mark.usefixtures("tables")
def test_two_tables_and_then_one_more_strategy(run):
    printed = run(f"compare cells.csv <b>&.csv --strategies pal --learners parzen {QUICK} --out first")
    assert "Left out 3 items" in printed
    assert sorted(path.name for path in Path("first").iterdir()) == ["curves.csv", "report.html", "wins.csv"]
    curves = pl.read_csv("first/curves.csv")
    assert len(curves) == 2 * 2 * 4
    assert curves.filter(labels=12)["accuracy"].mean() > 0.7
    assert set(pl.read_csv("first/wins.csv")["dataset"]) == {"(all)", "cells", "<b>&"}
    page = Path("first/report.html").read_text(encoding="utf-8")
    for words in (
        "not independent",
        "Nadeau and Bengio",
        "Wilcoxon",
        "Labels saved",
        "--learner parzen",
        "&lt;b&gt;&amp;",
    ):
        assert words in page
    assert "<b>&" not in page

    assert "Reused 6 runs" in run(f"compare cells.csv --strategies pal,coa --learners parzen {QUICK} --out first")
    assert "Consensus ratio against labels" in Path("first/report.html").read_text(encoding="utf-8")
    again = pl.read_csv("first/curves.csv").filter(strategy="pal").select(curves.columns)
    assert again.equals(curves.filter(strategy="pal", dataset="cells"))


def test_a_folder_of_images_with_a_labels_file_that_has_groups(run):
    rng, names = np.random.default_rng(0), [f"{number}.png" for number in range(26)]
    Path("tiles").mkdir()
    for number, name in enumerate(names):
        Image.fromarray(rng.integers(0, 60, (16, 16, 3), np.uint8) + np.uint8(number % 2 * 150)).save(f"tiles/{name}")
    labels = {"id": names[:24], "label": ["dark", "pale"] * 12, "group": np.arange(24) // 4}
    pl.DataFrame(labels).write_csv("labels.csv")
    run(f"compare tiles --labels labels.csv --strategies random --learners logistic {QUICK} --out out")
    assert pl.read_csv("out/curves.csv").row(-1, named=True)["auc"] == 1
    assert "24 labelled items in 6 groups" in Path("out/report.html").read_text(encoding="utf-8")


def test_a_coded_copy_of_the_labels_is_left_out_with_a_note(run):
    rng, codes = np.random.default_rng(0), np.arange(60) % 2
    pl.DataFrame({"id": range(60), "noise": rng.normal(size=60), "relapse": codes}).write_csv("cells.csv")
    labels = pl.DataFrame({"id": range(60), "relapse": np.array(["early", "late"])[codes]})
    labels.write_csv("labels.csv")
    methods = f"--strategies random --learners logistic {QUICK}"
    printed = run(f"compare cells.csv --labels labels.csv --labels-column relapse {methods} --out out")
    assert "Left out 'relapse': a copy of the label." in printed
    assert pl.read_csv("out/curves.csv")["accuracy"].max() < 0.8

    worded = pl.read_csv("cells.csv").with_columns(labels["relapse"])
    found = fewlabels.compare(worded, "random", "logistic", labels=labels.rename({"relapse": "label"}), budget=10)
    assert "data: Left out 'relapse': a copy of the label." in str(found)


@pytest.mark.usefixtures("tables")
def test_a_fault_leaves_nothing_and_loses_nothing(run):
    assert "no strategy 'best'" in run("compare missing.csv --strategies best --out out", fails=True)
    assert "missing.csv" in run("compare cells.csv missing.csv --out out", fails=True)
    assert "--labels" in run("compare cells.csv cells.csv --labels cells.csv --out out", fails=True)
    assert "Cannot write" in run("compare cells.csv --out cells.csv/out", fails=True)
    assert not Path("out").exists()
    Path("cells.csv").rename("curves.csv")
    assert "would be lost" in run("compare curves.csv --out .", fails=True)
    Path("report.html").write_text("Of a model.")
    assert "another report" in run("compare <b>&.csv --out .", fails=True)


def test_the_command_and_the_call_have_the_same_defaults():
    call = {name: parameter.default for name, parameter in signature(fewlabels.compare).parameters.items()}
    assert vars(ProtocolOptions()).items() <= (call | {"seed": call["random_state"]}).items()
    for name in ("strategies", "learners"):
        assert signature(compare).parameters[name].default is call[name] is None
