import os

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from fewlabels import ActiveLearner, InputError, compare
from fewlabels.active.strategies.pal import PAL
from fewlabels.active.strategies.random import Random
from fewlabels.studies import schedule
from fewlabels.studies.design import Method
from fewlabels.studies.results import Results
from fewlabels.studies.runs import Run
from fewlabels.studies.verdict import verdict

QUICK = {"budget": 12, "batch": 3, "folds": 3, "repeats": 2, "jobs": 1}


@pytest.fixture
def data(blobs):
    return blobs(90, gap=2.5, shares=[0.6, 0.25, 0.15])


@pytest.mark.parametrize(("classes", "objective", "audit"), [("ab", "accuracy", 0), ("abc", "balanced", 0.3)])
def test_a_run_is_what_a_user_of_the_loop_gets(blobs, classes, objective, audit):
    X, y = blobs(90, classes, gap=2)
    found = compare((X, y), "margin", "logistic", **QUICK, objective=objective, audit=audit)
    fold = found.validations[0].folds[4]
    seed = found.validations[0].split(fold).seed
    loop = ActiveLearner(X[fold.pool], list(classes), "margin", "logistic", audit, seed, objective=objective)
    run = found.runs.filter(strategy="margin", repeat=1, fold=1)
    assert run["labels"].to_list() == [3, 6, 9, 12]
    for ours in run.select("accuracy", "balanced_accuracy", "auc").rows():
        ids = loop.ask(3)
        loop.tell(ids, y[fold.pool][ids])
        truth, said, proba = y[fold.test], loop.predict(X[fold.test]), loop.predict_proba(X[fold.test])
        auc = roc_auc_score(truth, proba[:, 1] if len(classes) == 2 else proba, multi_class="ovr")
        assert ours == pytest.approx((accuracy_score(truth, said), balanced_accuracy_score(truth, said), auc))


def test_the_tables_follow_from_the_runs(data, blobs):
    frame = pd.DataFrame(data[0], columns=list("pqrs")).assign(label=data[1])
    found = compare({"first": frame, "second": blobs(60, gap=2, seed=1)}, "pal", ["parzen", "knn"], **QUICK)
    runs, keys = found.runs, ["dataset", "strategy", "learner", "labels"]
    means = runs.groupby(keys)["auc"].mean()
    np.testing.assert_allclose(found.curves.set_index(keys)["auc"].loc[means.index], means)
    assert (found.curves["accuracy_low"] <= found.curves["accuracy"]).all()
    paired = runs.query("labels == 6 and learner == 'knn'").pivot(
        index=["dataset", "repeat", "fold"], columns="strategy", values="accuracy"
    )
    gain = paired["pal"] - paired["random"]
    (row,) = found.wins.query(
        "dataset == '(all)' and measure == 'accuracy' and labels == 6 and strategy == 'pal' and learner == 'knn' "
        "and rival_strategy == 'random'"
    ).itertuples()
    assert (row.wins, row.ties, row.losses) == ((gain > 0).sum(), (gain == 0).sum(), (gain < 0).sum())
    assert row.difference == pytest.approx(gain.mean())
    best = runs.groupby(["strategy", "learner"])["accuracy"].mean()
    assert tuple(found.summary.iloc[0][["strategy", "learner"]]) == best.idxmax()


def test_seeds_are_paired_and_noise_teaches_nothing():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(300, 4)), np.arange(300) % 2
    found = compare(noise, {"twin": Random(), "pal": "pal"}, "knn", **QUICK | {"budget": 60, "batch": 30})
    assert (found.wins.filter(strategy="twin", rival_strategy="random")["ties"] == 6).all()
    assert found.curves["accuracy"].to_numpy() == pytest.approx(0.5, abs=0.08)


def test_a_strategys_notes_are_kept_by_round(data):
    curves = compare(data, "coa", "parzen", **QUICK | {"repeats": 1}).curves
    later = curves.filter(pl.col("labels") > 6, strategy="coa")
    assert later["consensus_ratio"].is_between(0, 1).all()
    assert (later["eligible"] <= later["union"]).all()
    assert curves.filter(strategy="random")["eligible"].count() == 0


def test_workers_change_no_byte(data, tmp_path, monkeypatch):
    class Whereabouts(Random):
        def score(self, situation):
            (tmp_path / f"{os.getpid()}.pid").touch()
            return super().score(situation)

    settings = QUICK | {"strategies": {"auto": "auto", "own": Whereabouts()}, "learners": "auto", "reuse": False}
    compare(data, **settings, out=tmp_path / "one")
    monkeypatch.setattr("fewlabels.core.workers.START_SECONDS", 0)
    compare(data, **settings | {"jobs": 2}, out=tmp_path / "two")
    assert len(list(tmp_path.glob("*.pid"))) > 1
    for name in ("curves.csv", "wins.csv", "report.html"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()


def test_a_stopped_comparison_carries_on(data, tmp_path, monkeypatch):
    whole = compare(data, "pal", "parzen", **QUICK, reuse=False)
    play, played = Run.play, []

    def interrupted(run):
        played.append(run)
        if len(played) == 6:
            raise KeyboardInterrupt
        return play(run)

    monkeypatch.setattr(Run, "play", interrupted)
    with pytest.raises(KeyboardInterrupt):
        compare(data, "pal", "parzen", **QUICK, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
    resumed = compare(data, "pal", "parzen", **QUICK)
    assert (resumed.reused, len(played)) == (5, 13)
    assert resumed.curves.equals(whole.curves)


def test_only_runs_that_would_come_out_the_same_are_reused(data, monkeypatch):
    def reused(data=data, strategies="pal", learners="parzen", **settings):
        return compare(data, strategies, learners, **QUICK | {"repeats": 1} | settings).reused

    X, y = data
    assert [reused(), reused(), reused(strategies=["margin", PAL()]), reused(repeats=2)] == [0, 6, 6, 6]
    assert reused(strategies=PAL(density=False)) == 3
    moved, relabelled = X.copy(), y.copy()
    moved[0, 0], relabelled[0] = 0.5, "a" if y[0] != "a" else "b"
    for change in (
        *({"data": (moved, y)}, {"data": (X, relabelled)}, {"data": (X, y, np.arange(90) // 2)}, {"folds": 4}),
        *({"budget": 9}, {"batch": 4}, {"pool": 30}, {"audit": 0.2}, {"objective": "balanced"}, {"random_state": 1}),
        *({"learners": KNeighborsClassifier(1)}, {"learners": KNeighborsClassifier(2)}, {"reuse": False}),
    ):
        assert reused(**change) == 0, change
    own = type("Own", (DummyClassifier,), {})()
    assert [reused(learners=own), reused(learners=own)] == [0, 0]
    monkeypatch.setattr(schedule, "release", lambda: "another version")
    assert reused() == 0


def test_a_failing_learner_is_named(data):
    with pytest.raises(InputError, match=r"'pal' with the learner 'big' failed on cells, in round \d.*n_neighbors"):
        compare({"cells": data}, "pal", {"knn": "knn", "big": KNeighborsClassifier(50)}, **QUICK)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"strategies": ["pal", "nope"]}, "no strategy 'nope'"),
        ({"strategies": {"random": "pal"}}, "baseline"),
        ({"learners": []}, "No learner"),
        ({"folds": 1}, "folds"),
        ({"pool": 5}, "pool"),
        ({"audit": 2}, "audit share"),
        ({"jobs": 0}, "jobs"),
        ({"data": []}, "no data"),
        ({"data": np.eye(9)}, "no labels"),
        ({"data": (np.eye(9), [0, 1])}, "9 rows but 2 labels"),
        ({"data": (np.eye(9), np.arange(9) / 7)}, "measurements"),
        ({"data": (np.eye(9), ["a"] * 9)}, "two classes"),
    ],
)
def test_faults_are_found_before_any_run(data, monkeypatch, fault, message):
    monkeypatch.delattr(Run, "play")
    with pytest.raises(InputError, match=message):
        compare(**{"data": data} | fault)


def made_up(**curves):
    """Results in which each strategy has the given curve, with noise of its own that averages out."""
    noise = 0.01 * np.array([[1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]])
    scores = {
        Method(name, "auto"): {"accuracy": np.add.outer(np.tile(own, 5), curve)}
        for own, (name, curve) in zip(noise, curves.items(), strict=False)
    }
    return Results("data", np.array([10, 20, 30, 40]), [scores], [0.25], "accuracy")


def test_labels_saved_and_the_verdict():
    random, good = np.array([0.5, 0.6, 0.7, 0.8]), np.array([0.7, 0.9, 0.9, 0.9])
    results = made_up(pal=good, random=random, auto=random - 0.1)
    assert [standing.saved for standing in results.standings] == pytest.approx([1 - 15 / 40, 0, np.nan], nan_ok=True)
    lucky = made_up(pal=[0.7, 0.82, 0.7, 0.7], random=random)
    assert np.isnan(lucky.standings[0].saved)
    assert results.standings[0].gain.value == pytest.approx(0.2)
    assert str(verdict(results)).startswith("Use the strategy pal with the learner auto")
    assert "Its gain over random labelling is more than chance" in str(verdict(results))
    assert verdict(made_up(pal=good + 0.004, random=random, auto=good)).headline == "Keep the defaults"
    assert "no strategy did better" in str(verdict(made_up(pal=random, random=good)))
    assert "random labelling could be chance" in str(verdict(made_up(pal=random + 0.005, random=random)))
    assert "level with random + auto" in str(verdict(made_up(pal=random, random=random)))
