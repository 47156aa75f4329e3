from pathlib import Path

import numpy as np
import polars as pl
import pytest

from fewlabels.cli import main

pytest.importorskip("torch")


def crops(name, channels, types, seed):
    """Each cell's type is the name of its bright channel."""
    kinds = np.array(types)[np.arange(90) % len(types)]
    bright = np.char.upper(channels) == kinds[:, None]
    images = np.random.default_rng(seed).poisson(0.1 + bright[:, :, None, None], (90, len(channels), 12, 12))
    np.savez(f"{name}.npz", images=images, channels=channels)
    pl.DataFrame({"id": range(90), "label": kinds}).write_csv(f"{name}.csv")
    return kinds


@pytest.fixture(autouse=True)
def _known(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    crops("known", ["CD3", "CD8", "SMA"], ["CD3", "CD8", "SMA"], 0)


def run(line):
    return main(line.split())


def test_from_known_types_to_predictions_of_new_ones(capsys):
    assert run("meta-train known.npz --labels known.csv --steps 3 --out My_Net.safetensors") == 0
    assert "Trained on 3 types and 3 channels" in capsys.readouterr().out
    assert not list(Path().glob("*.checkpoint"))
    truth = crops("pool", ["CD31", "cd3", "CD20", "DNA"], ["CD31", "CD20", "CD3"], 1)
    learner = "--learner My_Net.safetensors"
    assert run(f"suggest pool.npz {learner} -n 9 --out one.csv") == 0
    sheet = pl.read_csv("one.csv")
    sheet.with_columns(label=truth[sheet["id"].to_numpy()]).write_csv("one.csv")
    assert run(f"suggest pool.npz {learner} --labels one.csv --strategy mc-dropout --out two.csv") == 0
    assert run(f"train pool.npz {learner} --labels one.csv --out model") == 0
    assert "AGILE" in Path("model/report.html").read_text(encoding="utf-8")

    protocol = "--strategies mc-dropout --budget 12 --batch 6 --folds 2 --repeats 1"
    assert run(f"compare pool.npz --labels pool.csv --learners My_Net.safetensors,knn {protocol} --out tried") == 0
    assert set(pl.read_csv("tried/curves.csv")["learner"]) == {"My_Net.safetensors", "knn"}

    assert run(f"new project pool.npz --classes CD3,CD20,CD31 {learner}") == 0
    Path("My_Net.safetensors").unlink()
    assert run("import project one.csv") == 0
    assert run("export project --out exported") == 0
    assert "AGILE" in Path("exported/report.html").read_text(encoding="utf-8")
    truth = crops("new", ["DNA", "CD20", "SMA", "CD3", "cd31"], ["CD20", "CD3", "CD31"], 2)
    assert run("predict model/model.fewlabels new.npz --out made.csv") == 0
    assert (pl.read_csv("made.csv")["label"].to_numpy() == truth).mean() > 0.95


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("meta-train known.npz --out net", "no labels"),
        ("meta-train table.csv --out net", "learns from images"),
        ("meta-train known.npz --labels known.csv --steps 0 --out net", "`steps` is 0"),
        ("meta-train known.npz --labels known.csv --ways 5 --out net", "needs 5 types"),
        ("meta-train known.npz --labels known.csv --out known.csv", "an input of this command"),
        ("suggest known.npz --learner known.csv --out net.csv", "not a network"),
        ("suggest known.npz --learner lost.safetensors --out net.csv", "There is no file lost.safetensors"),
        ("suggest table.csv --learner agile --out net.csv", "learns from images"),
    ],
)
def test_a_fault_is_one_message_and_leaves_nothing(line, message, capsys):
    Path("table.csv").write_text("size,label\n1,a\n2,b\n3,a\n5,b\n")
    assert run(line) == 1
    assert message in capsys.readouterr().err
    assert not list(Path().glob("net*"))
