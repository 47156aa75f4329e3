import numpy as np
import polars as pl
import pytest

from fewlabels import ActiveLearner, Items
from fewlabels.assessment.audit import History, draw_audit
from fewlabels.core.answers import Selected
from fewlabels.studies.simulation import play


@pytest.mark.parametrize("batch", [1, 3, 10])
def test_the_audit_share_holds_for_any_batch_size(batch, blobs):
    features, labels = blobs(400)
    loop = ActiveLearner(features, learner="logistic", strategy="uncertainty")
    list(play(loop, labels, 60, batch))
    assert (loop.ratings.selected == Selected.AUDIT).sum() == 12


def test_weighted_draws_see_a_rare_class_often_and_still_count_it_rightly():
    items, rare = Items.ready(np.zeros((5000, 1))), np.arange(5000) < 100
    nothing = np.zeros(5000, bool)
    history = History(nothing, nothing, nothing, nothing, np.zeros(5000), nothing)
    draws = [draw_audit(items, history, ~nothing, 40, lambda rows: rare[rows] * 1, seed) for seed in range(100)]
    assert min(rare[rows].sum() for rows, _ in draws) >= 1
    assert np.mean([np.average(rare[rows], weights=w) for rows, w in draws]) == pytest.approx(0.02, abs=0.003)


def test_too_few_audit_labels_give_no_number(blobs):
    features, labels = blobs(2000)
    for audit, budget in ((0.2, 0), (0.2, 40), (0, 100)):
        loop = ActiveLearner(features, audit=audit)
        list(play(loop, labels, budget, 20))
        estimate = loop.estimate()
        assert (estimate.accuracy, estimate.interval) == (None, None)
        assert "Too few random audit labels" in str(estimate)


def test_the_estimate_is_unbiased_where_cross_validation_on_chosen_labels_is_not(blobs):
    errors, covered, naive = [], [], []
    for seed in range(25):
        features, labels = blobs(4000, "ab", gap=2.5, seed=seed)
        loop = ActiveLearner(features[:2000], strategy="uncertainty", learner="logistic", random_state=seed)
        list(play(loop, labels, 150, 30))
        true, estimate = (loop.predict(features[2000:]) == labels[2000:]).mean(), loop.estimate()
        errors.append(estimate.accuracy - true)
        covered.append(estimate.low <= true <= estimate.high)
        only = ActiveLearner(features[loop.ratings.target], learner="logistic")
        only.tell(range(150), labels[loop.ratings.target])
        naive.append(only.estimate().accuracy - true)
    assert abs(np.mean(errors)) < 0.03
    assert np.mean(covered) >= 0.88
    assert np.mean(naive) < -0.1


def test_given_labels_are_cross_validated(blobs):
    features, labels = blobs(1000)
    loop = ActiveLearner(features)
    loop.tell(range(80), labels[:80])
    estimate = loop.estimate()
    assert (estimate.method, estimate.labels) == ("cross-validation", 80)
    assert "cross-validation" in str(estimate)


def test_chosen_labels_that_lost_their_marks_are_not_cross_validated(blobs):
    features, labels = blobs(2000, gap=2)
    loop, copy = ActiveLearner(features), ActiveLearner(features)
    list(play(loop, labels, 150, 30))
    copy.tell(loop.ratings.target, labels[loop.ratings.target])
    assert copy.estimate().method == "audit"
    assert 20 <= copy.estimate().labels <= 35


def test_a_patient_is_never_on_both_sides():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 6)
    table = pl.DataFrame(rng.normal(size=(40, 8))[patient] + rng.normal(0, 0.01, (240, 8)))
    estimates = []
    for items in (table, table.with_columns(group=patient)):
        loop = ActiveLearner(items)
        loop.tell(range(240), patient % 2)
        estimates.append(loop.estimate())
    leaky, grouped = estimates
    assert leaky.accuracy > 0.95
    assert grouped.low < 0.5 < grouped.high
    assert grouped.high - grouped.low > 0.25  # 40 patients, not 240 items
    assert "groups" in grouped.about


def test_labels_of_one_patient_among_others_give_no_number(blobs):
    features, labels = blobs(60)
    loop = ActiveLearner(pl.DataFrame(features).with_columns(group=pl.Series(["P1"] * 50 + ["P2"] * 10)))
    loop.tell(range(50), labels[:50])
    assert loop.estimate().accuracy is None
    assert "more groups" in loop.estimate().note


@pytest.mark.parametrize("refusal", ["skip", "blank", "left out"])
def test_audit_items_that_get_no_answer_widen_the_interval(refusal, blobs):
    features, labels = blobs(3000, gap=9)
    loop, missed = ActiveLearner(features, learner="logistic"), 0
    for _ in range(5):
        asked = loop.questions(40)
        hard = np.arange(40) == np.argmax(asked.selected == Selected.AUDIT)
        missed += 1
        if refusal == "left out":
            loop.tell(asked.rows[~hard], labels[asked.rows[~hard]])
        else:
            loop.tell(asked.rows, np.where(hard, "?" if refusal == "skip" else None, labels[asked.rows]))
    estimate = loop.estimate()
    assert estimate.skipped == missed
    assert estimate.low < 0.8
    assert estimate.high == pytest.approx(1)


def test_questions_still_waiting_are_not_skips(blobs):
    features, labels = blobs(3000)
    loop = ActiveLearner(features, learner="logistic")
    list(play(loop, labels, 100, 50))
    ids = loop.ask(50)
    loop.tell(ids[:10], labels[ids[:10]])
    assert loop.estimate().skipped == 0


def sheet_of(loop, labels, n):
    """One round as a filled-in sheet, whose ids are rows."""
    asked = loop.questions(n)
    loop.tell(asked.rows, labels[asked.rows])
    audit = asked.selected == Selected.AUDIT
    columns = {"selected": np.where(audit, "audit", "chosen"), "audit_weight": asked.weights}
    return pl.DataFrame({"id": asked.rows, "label": labels[asked.rows].tolist(), **columns})


@pytest.mark.parametrize("columns", [["id", "label", "selected", "audit_weight"], ["id", "label"]])
def test_an_old_audit_does_not_speak_for_a_pool_that_has_grown(columns, blobs):
    features, labels = blobs(3000, "abcd", gap=9)
    order = np.argsort(labels, kind="stable")
    features, labels = features[order], labels[order]
    old = ActiveLearner(features[:1400], learner="logistic")
    sheets = [sheet_of(old, labels, 50) for _ in range(3)]
    assert old.estimate().accuracy > 0.95
    grown = ActiveLearner(features, learner="logistic", audit=1)
    grown.add(pl.concat(sheets).select(columns))
    assert grown.estimate().accuracy is None
    if "selected" in columns:
        assert "has grown" in str(grown.estimate())
        assert not grown.advice().stop
    sheet_of(grown, labels, 40)
    assert grown.estimate().low < (grown.predict(features) == labels).mean() <= grown.estimate().high


def test_a_half_done_sheet_has_no_skips_however_it_is_sorted(blobs, tmp_path):
    features, labels = blobs(2000)
    first = ActiveLearner(features, learner="logistic")
    done, begun = sheet_of(first, labels, 100), sheet_of(first, labels, 100)
    begun.with_columns(label=pl.when(pl.int_range(100) < 30).then("label")).sort("id").write_csv(tmp_path / "2.csv")
    loop = ActiveLearner(features, learner="logistic")
    loop.add([done, tmp_path / "2.csv"])
    assert (loop.estimate().skipped, loop.estimate().labels >= 26) == (0, True)


def test_an_outside_test_leaves_out_what_a_strategy_chose(blobs):
    features, labels = blobs(2000, gap=2)
    teacher = ActiveLearner(features[1000:], learner="logistic")
    teacher.tell(range(50), labels[1000:1050])
    sheet = sheet_of(ActiveLearner(features[:1000]), labels, 100)
    assert teacher.model().evaluate(features[:1000], sheet).estimate.labels == 20
