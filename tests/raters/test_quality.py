import numpy as np
import polars as pl
import pytest
from scipy.special import ndtri
from scipy.stats import binomtest

from fewlabels import InputError
from fewlabels.raters import Consensus


def panel(skills, n=400, k=2, seed=0, shared=0.0):
    rng = np.random.default_rng(seed)
    truth, shared = rng.integers(k, size=n), np.asarray(shared)
    noise = shared**0.5 * rng.normal(size=(n, 1)) + (1 - shared) ** 0.5 * rng.normal(size=(n, len(skills)))
    said = np.where(noise < ndtri(skills), truth[:, None], (truth[:, None] + rng.integers(1, k, noise.shape)) % k)
    return long(said), truth


def long(said):
    item, rater = np.indices(said.shape).reshape(2, -1)
    return pl.DataFrame({"id": item, "rater": rater, "label": said.reshape(-1)})


def covers(table, name, true):
    return (table[f"{name}_low"].to_numpy() <= true) & (true <= table[f"{name}_high"].to_numpy())


def width(table, name):
    return (table[f"{name}_high"] - table[f"{name}_low"]).mean()


def test_the_good_the_guessing_and_the_opposite_are_told_apart():
    skills = np.array([0.95, 0.85, 0.8, 0.5, 0.1])
    found = Consensus().fit(panel(skills, n=800)[0]).raters_
    for name in ("sensitivity", "specificity", "accuracy"):
        assert found[name].to_numpy() == pytest.approx(skills, abs=0.06)
        assert width(found, name) < 0.13
    assert found["verdict"].to_list() == ["informative"] * 3 + ["guessing", "opposite"]
    assert found["spammer_score"].to_numpy() == pytest.approx((found["sensitivity"] + found["specificity"] - 1) ** 2)


def test_intervals_cover_for_a_small_study():
    skills, covered = np.array([0.9, 0.8, 0.75]), []
    for seed in range(12):
        found = Consensus("dawid-skene").fit(panel(skills, n=100, seed=seed)[0]).raters_
        covered += [covers(found, name, skills) for name in ("sensitivity", "specificity")]
    assert np.mean(covered) >= 0.92


@pytest.mark.parametrize("shared", [0.45, [0.85] * 3 + [0.0] * 4])
def test_raters_who_err_together_do_not_flatter_each_other(shared):
    consensus = Consensus().fit(panel(np.full(7, 0.8), n=600, shared=shared)[0])
    assert consensus.raters_["accuracy"].to_numpy() == pytest.approx(0.8, abs=0.07)
    assert covers(consensus.raters_, "accuracy", 0.8).sum() >= 6
    assert "raters err together" in consensus.quality_.assumes


def test_with_gold_for_all_the_figures_are_the_counts():
    table, truth = panel([0.9, 0.7], n=120)
    found = Consensus().fit(table, gold=dict(enumerate(truth))).raters_
    hits = table.filter(pl.col("rater") == 1)["label"].to_numpy()[truth == 1]
    exact = binomtest(int(hits.sum()), len(hits)).proportion_ci()
    assert found["sensitivity"][1] == pytest.approx(hits.mean())
    assert (found["sensitivity_low"][1], found["sensitivity_high"][1]) == pytest.approx(exact, abs=0.02)
    assert found["rater"].to_list() == [0, 1]


def test_copies_of_a_patients_items_are_no_new_evidence():
    table, truth = panel([0.85, 0.8, 0.75], n=60)
    copied = pl.concat([table.with_columns(pl.col("id") + 60 * copy, group=pl.col("id")) for copy in range(6)])
    gold = dict(enumerate(np.tile(truth, 6)))
    once = Consensus().fit(table, gold=dict(enumerate(truth))).raters_
    grouped, loose = (Consensus().fit(rows, gold=gold).raters_ for rows in (copied, copied.drop("group")))
    assert width(grouped, "accuracy") == pytest.approx(width(once, "accuracy"), rel=0.15)
    assert width(loose, "accuracy") < 0.5 * width(grouped, "accuracy")


def test_hinted_labels_say_nothing_of_a_rater():
    table, truth = panel([0.85, 0.85, 0.85, 0.6], n=300)
    hints = pl.DataFrame({"id": np.arange(300), "rater": np.full(300, 3), "label": truth, "hinted": True})
    found = Consensus().fit(pl.concat([table.with_columns(hinted=False), hints])).raters_
    assert found["accuracy"][3] == pytest.approx(0.6, abs=0.07)
    assert (found["ratings"][3], found["checked"][3]) == (600, 300)


def test_nothing_is_claimed_that_the_ratings_cannot_show():
    table, _ = panel([0.99, 0.7, 0.8], n=500)
    two = Consensus().fit(table.filter(pl.col("rater") < 2))
    assert covers(two.raters_, "sensitivity", np.array([0.99, 0.7])).all()
    assert two.raters_["sensitivity_high"].to_list() == [1, 1]
    assert "either rater" in two.quality_.assumes
    alone = table.filter(pl.col("rater") == 0).with_columns(pl.col("id") + 500, pl.col("rater") + 9)
    for rows in (alone, pl.concat([table, alone])):
        last = Consensus().fit(rows).raters_.row(-1, named=True)
        assert (last["sensitivity"], last["sensitivity_low"], last["verdict"]) == (None, None, "not checked")


def test_the_positive_class_may_be_named_and_priors_follow_it():
    table, priors = panel([0.9, 0.8, 0.7], n=80)[0], {7: {"sensitivity": (91, 11)}}
    first, last = (Consensus(positive=name, priors=priors).fit(table).raters_ for name in (0, None))
    assert first["sensitivity"][:3].to_numpy() == pytest.approx(last["specificity"][:3].to_numpy(), abs=1e-5)
    assert (first["sensitivity"][3], last["sensitivity"][3]) == pytest.approx((0.9, 0.9))


def test_the_order_of_the_rows_changes_nothing():
    table = panel([0.9, 0.8, 0.7], n=60)[0]
    one, other = (Consensus("majority").fit(rows).raters_ for rows in (table, table.reverse()))
    assert one["sensitivity_low"].to_numpy() == pytest.approx(other["sensitivity_low"].to_numpy(), abs=1e-5)


@pytest.mark.parametrize("kind", ["categorical", "ordinal"])
def test_several_classes_get_a_confusion_matrix_and_a_spammer_score(kind):
    table, truth = panel([1.0, 0.7, 1 / 3], n=600, k=3)
    consensus = Consensus(kind=kind).fit(table, gold=dict(enumerate(truth)))
    assert consensus.raters_["spammer_score"].to_numpy() == pytest.approx([1, 0.55**2, 0], abs=0.06)
    counts = np.zeros((3, 3))
    np.add.at(counts, (truth, table.filter(pl.col("rater") == 1)["label"]), 1)
    matrix = consensus.confusion(1)
    assert matrix["chance"].to_numpy().reshape(3, 3) == pytest.approx(counts / counts.sum(axis=1, keepdims=True))
    assert consensus.raters_["sensitivity_2"][1] == matrix["chance"][-1]
    with pytest.raises(InputError, match="no rater 'Zed'"):
        consensus.confusion("Zed")


def test_a_class_that_nobody_used_is_not_made_up():
    found = Consensus(classes=[0, 1, 2]).fit(panel([0.9, 0.8, 0.8], n=150)[0]).raters_
    assert found["sensitivity_2"].null_count() == 3
    assert found["accuracy"].to_numpy() == pytest.approx([0.9, 0.8, 0.8], abs=0.09)


def test_measurements_get_a_bias_and_a_precision():
    rng, bias, sd = np.random.default_rng(0), np.array([3.0, 1, 0, 0]), np.array([1.0, 2, 3, 1.5])
    truth = rng.normal(30, 10, 400)
    table = long(truth[:, None] + bias + sd * rng.normal(size=(400, 4)))
    consensus, anchored = Consensus().fit(table), Consensus().fit(table, gold=dict(enumerate(truth[:40])))
    found = consensus.raters_
    assert found["bias"].to_numpy() == pytest.approx(bias - 1, abs=0.3)
    assert anchored.raters_["bias"].to_numpy() == pytest.approx(bias, abs=0.45)
    assert covers(found, "sd", sd).all()
    assert covers(found, "precision", sd**-2).all()
    assert width(found, "sd") < 0.5
    assert consensus.compare(0, 1)["bias"].value == pytest.approx(2, abs=0.3)
    assert consensus.compare(2, 3)["bias"].p_value > 0.01 > consensus.compare(2, 3)["sd"].p_value
    assert covers(Consensus().fit(table.filter(pl.col("rater").is_in([0, 2]))).raters_, "sd", sd[[0, 2]]).all()
