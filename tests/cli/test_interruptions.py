"""Every command that writes, under Ctrl-C, a full disk and a folder that may not be written in."""

import errno
import os
import shutil
import sqlite3
from contextlib import closing, contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from fewlabels import ActiveLearner
from fewlabels.cli import main
from fewlabels.project import Project, create_project, import_labels, log
from fewlabels.report import training

QUICK, SHORT = "--learner logistic", "--budget 8 --folds 2 --repeats 1 --jobs 1"
NEEDS = {"h5ad": "anndata", "meta-train": "torch"}
COMMANDS = {
    "sheet": "suggest items.csv --out out/next.csv",
    "workbook": "suggest items.csv --out out/next.xlsx",
    "sheets": "suggest items.csv --raters Ann=1,Bo=1 --out out/next.xlsx",
    "train": f"train items.csv --labels labels.csv {QUICK} --out out",
    "predict": "predict model.fewlabels tiles.csv --out out/predictions.csv",
    "predict h5ad": "predict model.fewlabels items.csv --out out/cells.h5ad",
    "evaluate": "evaluate model.fewlabels tiles.csv --out out",
    "consensus": "consensus panel.csv --method majority --out out",
    "compare": f"compare tiles.csv --strategies random --learners knn {SHORT} --out out",
    "features": "features items.csv --out out/items.parquet",
    "features h5ad": "features items.csv --out out/items.h5ad",
    "meta-train": "meta-train crops.npz --steps 1 --out out/net.safetensors",
    "new": f"new out/project items.csv {QUICK}",
    "update": "update project more.csv",
    "import": "import project panel.csv",
    "export": "export project --out out",
}
OF_THE_LOG = ("update", "import")

# Python prints a traceback for an error in a library's clean-up.
pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")


def commands(*besides):
    def needs(name):
        return [
            pytest.mark.skipif(not find_spec(NEEDS[word]), reason="an extra") for word in name.split() if word in NEEDS
        ]

    named = [pytest.param(line, id=name, marks=needs(name)) for name, line in COMMANDS.items() if name not in besides]
    return pytest.mark.parametrize("line", named)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, rng, codes = tmp_path_factory.mktemp("inputs"), np.random.default_rng(0), np.arange(32) % 2
    labels = pl.Series(np.array(["a", "b"])[codes])
    items, more = (
        pl.DataFrame({"id": [f"{p}{n}" for n in range(32)], "area": rng.normal(3 * codes), "hue": rng.normal(size=32)})
        for p in "im"
    )
    places = {"file": pl.lit("slide"), "x": pl.int_range(32) % 8 * 10, "y": pl.int_range(32) // 8 * 10}
    tables = {"items": items, "more": more, "labels": items.select("id", label=labels).head(8)}
    tables |= {"tiles": more.with_columns(label=labels, **places), "panel": items.select("id", Ann=labels, Bo=labels)}
    for name, table in tables.items():
        table.write_csv(folder / f"{name}.csv")
    np.savez(folder / "crops.npz", images=rng.poisson(1, (32, 2, 8, 8)), labels=np.array(["a", "b"])[codes])
    loop = ActiveLearner(folder / "items.csv", learner="logistic")
    loop.add(folder / "labels.csv")
    loop.model().save(folder / "model.fewlabels")
    with create_project(folder / "project", folder / "items.csv", learner="logistic") as project:
        import_labels(project, folder / "labels.csv")
    return folder


@pytest.fixture(autouse=True)
def _with_earlier_results(inputs, tmp_path, monkeypatch):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()
    for name in ("predictions.csv", "report.html", "curves.csv", "wins.csv", "items.parquet", "net.safetensors"):
        Path("out", name).write_text("earlier")


def state():
    with closing(sqlite3.connect("project/project.sqlite")) as store:
        events = list(store.iterdump())
    return events, {
        path: path.is_file() and path.read_bytes() for path in Path().rglob("*") if "sqlite" not in path.name
    }


@contextmanager
def room_for(size):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def one_message(capsys):
    [message] = [line for line in capsys.readouterr().err.splitlines() if " of " not in line or "Error" in line]
    assert "draft" not in message
    return message


@commands()
def test_a_full_disk_changes_nothing_and_the_next_run_works(line, capsys):
    before = state()
    for size in (100, 2000, 10_000, 40_000, 10**7):
        with room_for(size):
            if not main(line.split()):
                break
        assert one_message(capsys).startswith("Error: ")
        after = state()
        after[1].pop(Path("out/labels.csv"), None)  # export gives the labels whatever becomes of the model
        assert after == before
    assert size > 100
    assert state() != before


@commands(*OF_THE_LOG)
def test_ctrl_c_as_the_outputs_arrive_changes_nothing(line, capsys, monkeypatch):
    def move(source, target, replace=Path.replace):
        if "draft" in str(source) and "draft" not in str(target):
            raise KeyboardInterrupt
        return replace(source, target)

    before = state()
    monkeypatch.setattr(Path, "replace", move)
    monkeypatch.setattr(Path, "rename", move)
    assert main(line.split()) == 130
    assert one_message(capsys) == "Stopped."
    assert state() == before


@pytest.mark.parametrize("name", OF_THE_LOG)
@pytest.mark.parametrize("kept", [False, True])
def test_ctrl_c_on_either_side_of_a_commit_leaves_a_whole_project(name, kept, monkeypatch):
    @contextmanager
    def stopped(store, flush):
        with transaction(store, flush=flush):
            yield
            if not kept:
                raise KeyboardInterrupt
        raise KeyboardInterrupt

    before, transaction = state(), log.transaction
    monkeypatch.setattr(log, "transaction", stopped)
    assert main(COMMANDS[name].split()) == 130
    assert (state() != before) == kept
    with Project("project") as project:
        assert len(project.items) == (64 if kept and name == "update" else 32)


@commands("import")
def test_a_read_only_folder_is_refused_before_any_fit(line, capsys, monkeypatch):
    def refusing(call):
        def refuse(path, *arguments, **options):
            if Path(path).absolute().is_relative_to(Path.cwd()):
                raise PermissionError(errno.EACCES, "Permission denied", path)
            return call(path, *arguments, **options)

        return refuse

    before = state()
    with monkeypatch.context() as patch:
        for name in ("mkdir", "open"):
            patch.setattr(os, name, refusing(getattr(os, name)))
        patch.delattr(ActiveLearner, "model")
        assert main(line.split()) == 1
    assert "Permission denied" in one_message(capsys)
    assert state() == before


@pytest.mark.parametrize("name", ["counts.csv", "predictions.csv"])
def test_train_refuses_to_overwrite_an_input_before_it_trains(name, run, monkeypatch):
    shutil.copy("tiles.csv", f"out/{name}")
    monkeypatch.delattr(ActiveLearner, "model")
    assert "an input of this command" in run(f"train out/{name} --out out", fails=True)


def test_nothing_of_an_earlier_run_is_left_beside_the_new_results(run):
    run(f"train items.csv --labels panel.csv {QUICK} --out trained")
    run(f"consensus panel.csv --items items.csv {QUICK} --out agreed")
    assert Path("trained/raters.csv").exists()
    assert Path("agreed/model.fewlabels").exists()
    run(f"train items.csv --labels labels.csv {QUICK} --out trained")
    run("consensus panel.csv --out agreed")
    assert not Path("trained/raters.csv").exists()
    assert not Path("agreed/model.fewlabels").exists()


def test_of_two_trainings_at_once_only_the_later_leaves_files(run, monkeypatch):
    def overtaken(*arguments):
        monkeypatch.setattr(training, "write_training", write)
        run(f"train items.csv --labels panel.csv {QUICK} --out both")
        return write(*arguments)

    write = training.write_training
    monkeypatch.setattr(training, "write_training", overtaken)
    run(f"train items.csv --labels labels.csv {QUICK} --out both")
    assert {path.name for path in Path("both").iterdir()} == {
        "metrics.json",
        "model.fewlabels",
        "predictions.csv",
        "report.html",
    }


def from_compiled_code():
    error = SystemError("returned a result with an exception set")
    error.__cause__ = KeyboardInterrupt()
    return error


@pytest.mark.parametrize(
    ("error", "message"),
    [(from_compiled_code(), "Stopped."), (MemoryError(), "memory"), (OSError(errno.EIO, "Bad disk", "a.csv"), "a.csv")],
)
def test_faults_of_the_machine_get_one_message(error, message, run, monkeypatch):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(import_module("fewlabels.cli.inputs"), "read_items", fail)
    assert message in run(COMMANDS["sheet"], fails=True)
