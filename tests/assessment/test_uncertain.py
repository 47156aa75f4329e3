import numpy as np
import pytest

from fewlabels import ActiveLearner
from fewlabels.core.answers import Answers


def rated(truth, skill, rng):
    return np.where(rng.random(len(truth)) < skill, truth, np.where(truth == "a", "b", "a"))


def test_noisy_raters_do_not_lower_the_estimate(blobs):
    (X, truth), (new, new_truth), rng = blobs(600, "ab", 2.8), blobs(3000, "ab", 2.8, seed=1), np.random.default_rng(0)
    loop = ActiveLearner(X, learner="logistic")
    for name in "ABC":
        loop.tell(range(600), rated(truth, 0.75, rng), rater=name)
    true, found = np.mean(loop.predict(new) == new_truth), loop.assess()
    assert found.estimate.low < true < found.estimate.high
    assert found.estimate.accuracy == pytest.approx(true, abs=0.05)
    assert "assumes that the raters" in found.estimate.note
    assert found.by_class[1].auc.value > 0.93
    assert np.trace(found.confusion) / 600 == pytest.approx(found.estimate.accuracy)
    assert found.curve[-1].figure.value == found.estimate.accuracy

    table = {"id": range(600), **{name: rated(new_truth[:600], 0.75, rng) for name in "ABC"}}
    outside = loop.model().evaluate(new[:600], table).estimate
    assert outside.low < true < outside.high


def test_labels_that_nothing_can_check_are_taken_as_given(blobs):
    X, truth = blobs(100, "ab", 2.0)
    alone, apart = (ActiveLearner(X, learner="logistic") for _ in range(2))
    alone.tell(range(100), truth, rater="A")
    apart.tell(range(100), truth, rater=["A", "B"] * 50)
    assert alone.estimate().interval == apart.estimate().interval
    assert "raters" not in alone.estimate().note
    assert "taken as right" in apart.estimate().note


def test_the_interval_allows_for_mistakes_that_the_model_learnt_from_the_raters(blobs):
    (X, truth), rng = blobs(400, "ab", 2.8), np.random.default_rng(0)
    loop = ActiveLearner(X, learner="logistic")
    said = [rated(truth, 0.75, rng) for _ in range(3)]
    for name, labels in zip("ABC", said, strict=True):
        loop.tell(range(400), labels, rater=name)
    vote = np.where(np.mean(np.array(said) == "a", axis=0) > 0.5, "a", "b")
    assert loop.estimate().low < np.mean(loop.predict(X) == vote) < loop.estimate().accuracy


def test_raters_who_nearly_always_agree_give_about_one_raters_interval(blobs):
    (X, truth), rng, widths = blobs(400, "ab", 1.5), np.random.default_rng(0), []
    for skills in ([1.0], [0.97] * 3):
        loop = ActiveLearner(X, learner="logistic", strategy="uncertainty")
        for _ in range(3):
            ids = np.array(loop.ask(40))
            for name, skill in enumerate(skills):
                loop.tell(ids, rated(truth[ids], skill, rng), rater=name)
        widths.append(np.ptp(loop.estimate().interval))
    assert widths[1] < 1.3 * widths[0]


def test_one_raters_estimate_says_whose_labels_it_agrees_with(blobs):
    X, truth = blobs(60, "ab", 2.0)
    named, gold = (ActiveLearner(X, learner="logistic") for _ in range(2))
    named.tell(range(60), truth, rater="Ann")
    gold.tell(range(60), truth, gold=True)
    assert "agreement with the labels of 'Ann'" in str(named.estimate())
    assert "agreement" not in str(gold.estimate())


def test_gold_on_other_items_corrects_an_estimate_from_one_fallible_rater(blobs):
    (X, truth), (new, new_truth), rng = blobs(600, "ab", 3.5), blobs(2000, "ab", 3.5, seed=1), np.random.default_rng(0)
    loop = ActiveLearner(X, learner="logistic")
    loop.tell(range(600), rated(truth, 0.75, rng), rater="Ann")
    assert loop.estimate().high < 0.8
    loop.tell(range(60), truth[:60], gold=True)
    assert loop.estimate().low < np.mean(loop.predict(new) == new_truth) < loop.estimate().high


@pytest.mark.parametrize("gold", [False, True])
def test_labels_that_followed_a_hint_do_not_flatter_the_model(blobs, gold):
    X, truth = blobs(200, "ab", 1.0)
    loop = ActiveLearner(X, learner="logistic")
    loop.tell(range(100), truth[:100], rater="Ann")
    before, guesses = loop.estimate(), loop.predict(X)
    for name in ("Bo", "Cy"):
        loop.add(Answers.of(range(200), guesses, rater=name, hinted=True, gold=gold))
    after = loop.estimate()
    assert (after.labels, after.skipped) == (100, 0)
    assert after.accuracy == pytest.approx(before.accuracy, abs=0.05)
    test = Answers.joined([Answers.of(range(50), truth[:50]), Answers.of(range(200), guesses, hinted=True)])
    assert loop.model().evaluate(X + 0.001, test).estimate.accuracy == np.mean(
        loop.predict(X + 0.001)[:50] == truth[:50]
    )


def test_the_tiles_of_one_slide_are_tested_on_each_other(blobs):
    X, truth = blobs(60, "ab", 4.0)
    loop = ActiveLearner({"bag": ["slide"] * 60, "a": X[:, 0], "b": X[:, 1]}, learner="logistic")
    loop.tell(range(60), truth)
    assert loop.estimate().accuracy > 0.8
    assert "not on new bags" in loop.estimate().about
