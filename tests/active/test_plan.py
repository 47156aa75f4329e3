from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest

from fewlabels import ActiveLearner, InputError, load
from fewlabels.active.planning.skills import Skills
from fewlabels.core.answers import Answers, Selected
from fewlabels.core.ratings import Ratings
from fewlabels.raters import fit_evidence


def pairs(plan):
    return list(zip(plan["id"], plan["rater"], strict=True))


def bare(n, **settings):
    return ActiveLearner({"id": range(n)}, **settings)


def work(loop, truth, accuracies, rounds, seed=0, **request):
    """Play raters of two classes, and count who was asked in each round."""
    rng, asked = np.random.default_rng(seed), []
    for _ in range(rounds):
        plan = loop.assignments(**request)
        right = rng.random(len(plan)) < [accuracies[name] for name in plan.raters]
        loop.add(plan.answered(np.where(right, truth[plan.rows], 1 - truth[plan.rows])))
        asked.append(Counter(plan.raters.tolist()))
    return asked


@pytest.mark.parametrize("seed", range(12))
def test_every_limit_holds_until_nothing_is_left(seed):
    rng = np.random.default_rng(seed)
    items = rng.normal(size=(9, 2)) if seed % 2 else {"id": range(9)}
    kind = "continuous" if seed % 3 == 0 else None
    loop, costs = ActiveLearner(items, learner="auto" if kind else "logistic", kind=kind), {"a": 1, "b": 1.5, "c": 4}
    every = list(product(range(9), costs))
    allowed = [pair for pair in every if rng.random() < 0.7] if seed % 4 < 2 else None
    asked = []
    while len(plan := loop.plan(5, costs, allowed, budget=6)):
        assert len(plan) <= 5
        assert plan["cost"].to_list() == [costs[name] for name in plan["rater"]]
        assert plan["cost"].sum() <= 6
        asked += pairs(plan)
        loop.tell(plan["id"], [rng.choice(["skip", "0", "1", "2"]) for _ in range(len(plan))], plan["rater"])
    assert sorted(asked) == (allowed or every)


def test_the_table_is_of_the_callers_kind_with_the_callers_ids():
    frame = pd.DataFrame({"id": ["007", "A.1"], "size": [1, 2]})
    plan = ActiveLearner(frame).plan(2, available=[7])
    assert isinstance(plan, pd.DataFrame)
    assert sorted(pairs(plan)) == [("007", 7), ("A.1", 7)]
    assert isinstance(ActiveLearner(pl.DataFrame({"id": [1, 2]})).plan(1), pl.DataFrame)


def test_a_saved_loop_and_an_empty_plan_keep_the_kinds(tmp_path):
    ActiveLearner(pd.DataFrame({"id": [1, 2]})).save(tmp_path / "loop")
    assert isinstance(load(tmp_path / "loop").plan(1), pd.DataFrame)
    loop = bare(1)
    first = loop.plan(5, {7: 1})
    loop.tell(first["id"], ["x"], first["rater"])
    assert pl.concat([first, loop.plan(5, {7: 1})]).equals(first)


def test_columns_of_a_sorted_dataframe_stay_in_line():
    loop, answers = bare(4), pd.DataFrame({"id": [1, 2, 0, 3], "label": list("bcad")}).sort_values("id")
    loop.tell(answers["id"], answers["label"])
    assert loop.predict().tolist() == list("abcd")


@pytest.mark.parametrize(
    "available",
    [
        [(1, "Ann"), (2, "Bo")],
        {(2, "Bo"), (1, "Ann")},
        np.array([[1, "Ann"], [2, "Bo"]], object),
        pd.DataFrame({"id": [1, 2], "rater": ["Ann", "Bo"], "label": ["x", "y"]}),
        pl.DataFrame({"rater": ["Bo", "Ann"], "id": ["2", "1"]}),
        {"Ann": [1], "Bo": [2]},
    ],
)
def test_pairs_in_any_form(available):
    assert sorted(pairs(bare(4).plan(9, available=available))) == [(1, "Ann"), (2, "Bo")]


def test_names_join_however_they_are_spelt_and_gold_closes_an_item():
    loop = bare(3)
    loop.tell([0, 1], ["x", "y"], rater="ann")
    loop.tell([1], ["y"], gold=True)
    assert pairs(loop.plan(9, {"Ann": 1, "Bo": 1}, ["ANN"])) == [(2, "Ann")]
    assert pairs(loop.plan(9)) == [(2, "ann")]
    assert sorted(loop.plan(9, available=["Bo"])["id"]) == [0, 2]
    assert not len(loop.plan(9, available=[]))


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"costs": {"Ann": 0}}, "above 0"),
        ({"costs": {"Ann": float("nan")}}, "above 0"),
        ({"costs": {"Ann": 1, "ann": 2}}, "two costs"),
        ({"costs": {"Ann": {"page": 1}}}, "no level 'page'"),
        ({"costs": {"Ann": {"bag": 1}}}, "no bags"),
        ({"costs": [1, 2]}, "as a dict"),
        ({"costs": {"Ann": 1}, "available": ["Bo"]}, "no cost for 'Bo'"),
        ({"available": [("Ann", 1)]}, r"not found.*\(id, rater\)"),
        ({"available": [(1, "Ann", "x")]}, "Give pairs"),
        ({"budget": -1}, "budget"),
        ({"n": 2.5}, "whole number"),
    ],
)
def test_faults_say_what_to_do(request_, message):
    with pytest.raises(InputError, match=message):
        bare(3).plan(**request_)


def test_the_gain_is_the_expected_fall_in_squared_error():
    ratings = Ratings.from_answers(Answers.of([0, 0, 1, 1, 2], list("aabca"), rater=[0, 1, 0, 1, 0]))
    skills = Skills(ratings, None, 4, np.zeros(2))
    first = 1 - np.sum(skills.belief[3] ** 2)
    for target, rater in product(range(4), range(2)):
        belief, confusion, errors = skills.belief[target], skills.confusion[rater], 0
        for truth, answer in product(range(3), repeat=2):
            after = belief * confusion[:, answer] / (belief @ confusion[:, answer])
            errors += belief[truth] * confusion[truth, answer] * np.sum((after - np.eye(3)[truth]) ** 2)
        fall = 1 - np.sum(belief**2) - errors
        assert skills.settled(np.array([target]), np.array([rater])) == pytest.approx(fall / first)


def test_disputes_and_new_items_come_before_agreed_ones():
    loop, truth = bare(43), np.arange(40) % 2
    for name in "abc":
        loop.tell(range(40), truth, rater=name)
    loop.tell([40, 40, 41, 41], [0, 1, 1, 1], rater=list("abab"))
    assert set(loop.plan(2, available=["c"])["id"]) == {40, 42}


def test_good_raters_are_found_and_beat_even_spreading():
    truth = np.arange(300) % 2
    accuracies = {"good": 0.95, "fine": 0.9, "sound": 0.9} | {f"guesser {i}": 0.52 for i in range(5)}
    loop = bare(300)
    asked = sum(work(loop, truth, accuracies, 12, n=60, available=list(accuracies))[-5:], Counter())
    assert asked["good"] + asked["fine"] + asked["sound"] > 0.8 * asked.total()
    rng, names = np.random.default_rng(1), np.array(list(accuracies))
    raters = names[np.argsort(rng.random((300, 8)))[:, :4]].ravel()
    ids = np.repeat(np.arange(300), 4)
    even = bare(300)
    even.tell(ids, truth[ids] ^ (rng.random(1200) > [accuracies[name] for name in raters]), raters)
    assert np.mean(loop.predict() == truth) > np.mean(even.predict() == truth)


@pytest.mark.parametrize(("novices", "least", "most"), [(0.52, 0.6, 1), (0.85, 0, 0.15)])
def test_the_expert_is_paid_more_where_novices_are_of_no_use(novices, least, most):
    truth, costs = np.arange(1000) % 2, {"expert": 5, "a": 1, "b": 1, "c": 1}
    accuracies = dict.fromkeys(costs, novices) | {"expert": 0.97}
    late = [work(bare(1000), truth, accuracies, 10, seed, costs=costs, budget=100)[5:] for seed in range(6)]
    assert least <= np.mean([each["expert"] * 5 / 100 for asked in late for each in asked]) <= most


@pytest.mark.parametrize("features", [False, True])
def test_a_newcomer_is_tried_beside_raters_who_never_err(blobs, features):
    X, y = blobs(300, "ab")
    loop = ActiveLearner(X, learner="logistic") if features else bare(300)
    for name in ("Ann", "Bo"):
        loop.tell(range(60), y[:60], rater=name)
    assert "Cy" in loop.plan(10, {"Ann": 1, "Bo": 1, "Cy": 2})["rater"]


def test_a_rater_who_mostly_skips_is_asked_less():
    loop = bare(300)
    loop.tell(range(60), [0, 1] * 30, rater="keen")
    loop.tell(range(60, 160), [0, 1] * 5 + ["?"] * 90, rater="shy")
    assert Counter(loop.plan(50)["rater"])["shy"] < 10


def test_hinted_labels_say_nothing_of_a_rater():
    truth, ids = np.arange(40) % 2, np.tile(np.arange(40), 3)
    raters = np.repeat([0, 1, 2], 40)

    def third_and_unseen(hinted):
        ratings = Ratings.from_answers(Answers.of(ids, truth[ids], rater=raters, hinted=hinted & (raters == 2)))
        return Skills(ratings, None, 41, np.zeros(4)).settled(np.array([40, 40]), np.array([2, 3]))

    assert np.subtract(*third_and_unseen(True)) == pytest.approx(0, abs=1e-9)
    assert np.subtract(*third_and_unseen(False)) > 0.1


def test_a_label_that_the_features_contradict_gets_a_second_opinion(blobs):
    X, y = blobs(300, "ab")
    loop, said = ActiveLearner(X, learner="logistic"), y[:100].copy()
    said[[70, 80]] = np.where(said[[70, 80]] == "a", "b", "a")
    loop.tell(range(100), said, rater="Ann")
    loop.tell(range(40), np.r_[said[:37], np.where(said[37:40] == "a", "b", "a")], rater="Bo")
    again = [row for row in loop.plan(30, available=["Bo"])["id"] if row < 100]
    assert set(again[:2]) == {70, 80}


def test_one_rater_gets_what_ask_gives(blobs):
    X, y = blobs(200)
    loop = ActiveLearner(X, learner="logistic")
    loop.tell(range(12), y[:12])
    assert loop.plan(10)["id"].to_list() == loop.ask(10).tolist()


def test_a_plan_follows_from_the_answers_alone(blobs, tmp_path):
    X, y = blobs(150, "ab", gap=2)
    loop, costs = ActiveLearner(X, learner="logistic"), {"a": 1, "b": 1, "c": 3}
    work(loop, 1 * (y == "a"), {"a": 0.7, "b": 0.8, "c": 0.9}, 4, n=25, costs=costs)
    loop.save(tmp_path / "loop")
    assert load(tmp_path / "loop").plan(20, costs).equals(loop.plan(20, costs))


def test_audit_draws_keep_their_share_and_give_an_estimate(blobs):
    X, y = blobs(400)
    loop, drawn = ActiveLearner(X, learner="logistic"), set()
    for _ in range(4):
        plan = loop.plan(40, available=["a", "b"])
        drawn |= set(plan.filter(selected="audit")["id"])
        loop.tell(plan["id"], y[plan["id"]], plan["rater"], level=plan["level"])
    ratings = loop.ratings
    assert set(ratings.target[ratings.selected == Selected.AUDIT]) == drawn
    assert len(drawn) == pytest.approx(0.2 * len(set(ratings.target)), abs=1)
    assert loop.estimate().high > 0.95


def test_queues_are_full_and_allow_for_what_is_handed_out(blobs):
    loop, names = ActiveLearner(blobs(300)[0]), list("abcd")
    first = loop.assignments(40, available=names, each=10)
    assert Counter(first.raters) == dict.fromkeys(names, 10)
    more = loop.assignments(20, available=names, each={"a": 20, "b": 0, "c": 0, "d": 0}, pending=first.answered())
    assert more.raters.tolist() == ["a"] * 20
    assert not set(more.rows) & set(first.rows[first.raters == "a"])
    assert len(set(more.rows) - set(first.rows)) >= 15


def test_the_precise_rater_is_asked_to_measure():
    rng, noise = np.random.default_rng(0), {"steady": 0.2, "fair": 0.7, "so-so": 0.7, "shaky": 2.0}
    truth, loop = rng.normal(size=200), bare(200)
    for name, sd in noise.items():
        loop.tell(range(100), truth[:100] + rng.normal(0, sd, 100), rater=name)
    plan = loop.plan(60)
    asked = Counter(plan["rater"])
    assert plan["id"].n_unique() == 60
    assert asked["steady"] > asked["fair"] >= asked["shaky"]


def test_each_level_has_its_own_cost(slides):
    folder = slides(30)
    loop, costs = ActiveLearner(folder), {"Ann": {"bag": 2}, "Bo": {"item": 1}}
    loop.tell([f"s{i}" for i in range(16)], ["normal", "tumour"] * 8, rater="Ann", level="bag")
    plan = loop.plan(costs=costs, budget=150)
    assert set(plan.select("rater", "level", "cost").rows()) == {("Ann", "bag", 2), ("Bo", "item", 1)}
    assert set(loop.plan(5, {"Ann": 10, "Bo": 1})["level"]) == {"bag"}


def test_a_table_of_tiles_is_planned_at_both_levels_from_the_start():
    tiles = {"bag": [f"s{row // 20}" for row in range(200)], "size": np.random.default_rng(0).normal(size=200)}
    loop, costs = ActiveLearner(tiles), {"Ann": {"bag": 10}, "Bo": {"item": 1}, "Cy": {"item": 1}}
    assert "bag" in loop.plan(costs=costs, budget=40)["level"]
    loop.tell([0, 1, 20, 21], ["normal", "tumour"] * 2, rater="Bo")
    assert loop.plan(costs=costs, budget=40)["cost"].sum() == 40


def test_a_first_plan_of_tiles_is_mostly_new_tiles():
    tiles = {"bag": [f"s{row // 50}" for row in range(400)], "size": np.random.default_rng(0).normal(size=400)}
    loop = ActiveLearner(tiles)
    loop.tell([f"s{slide}" for slide in range(8)], ["normal", "tumour"] * 4, level="bag")
    assert loop.plan(80, {"Bo": {"item": 1}, "Cy": {"item": 1}})["id"].n_unique() >= 65


def test_a_consensus_does_not_depend_on_how_its_ratings_were_selected(blobs):
    X, y = blobs(200, "ab", gap=2)
    loop = ActiveLearner(X, learner="logistic")
    work(loop, 1 * (y == "a"), {"a": 0.7, "b": 0.8, "c": 0.9}, 4, n=40, available=list("abc"))
    ratings, plain = loop.ratings, ActiveLearner(X, learner="logistic")
    plain.tell(ratings.target, loop.classes_[ratings.label], ratings.raters[ratings.rater])
    assert np.allclose(plain.predict_proba(), loop.predict_proba())


@pytest.mark.parametrize(("classes", "readers"), [(2, 2), (5, 4)])
def test_ratings_that_went_to_the_disputes_are_combined_by_profiles(classes, readers):
    rng, truth = np.random.default_rng(0), np.arange(200) % classes
    said = np.where(rng.random((readers + 1, 200)) < 0.7, truth, rng.integers(classes, size=(readers + 1, 200)))
    disputed = np.ptp(said[:-1], axis=0) > 0

    def method(again):
        rater, ids = np.nonzero(np.vstack([np.ones((readers, 200), bool), again]))
        return fit_evidence(Ratings.from_answers(Answers.of(ids, said[rater, ids], rater=rater))).method

    assert method(disputed) == "profiles" != method(rng.permutation(disputed))


@pytest.mark.parametrize(("share", "profiled"), [(0.5, True), (0.1, False)])
def test_a_crowds_three_ratings_are_combined_by_profiles_unless_a_class_is_rare(share, profiled):
    rng, ids = np.random.default_rng(0), np.repeat(np.arange(300), 3)
    labels, raters = (ids < 300 * share) ^ (rng.random(900) < 0.15), (ids + np.arange(900) % 3 * 5) % 20
    assert (fit_evidence(Ratings.from_answers(Answers.of(ids, labels, rater=raters))).method == "profiles") == profiled


def test_a_first_plan_buys_new_items_and_the_next_checks_suspect_labels(blobs):
    X, y = blobs(300, "ab")
    loop, costs = ActiveLearner(X, learner="logistic", audit=0), {"Ann": 10, "Bo": 1, "Cy": 1}
    assert loop.plan(costs=costs, budget=30)["id"].n_unique() == 30
    said = y[:40].copy()
    said[[5, 30]] = np.where(said[[5, 30]] == "a", "b", "a")
    loop.tell(range(40), said, rater=["Bo"] * 20 + ["Cy"] * 20)
    assert {5, 30} <= set(loop.plan(costs=costs, budget=20)["id"])


def test_the_pairs_may_be_a_pandas_index():
    pairs = pd.DataFrame({"id": [3, 5], "rater": ["Ann", "Bo"]})
    plan = ActiveLearner(pd.DataFrame({"id": range(9)})).plan(5, available=pd.MultiIndex.from_frame(pairs))
    assert sorted(zip(plan["id"], plan["rater"], strict=True)) == [(3, "Ann"), (5, "Bo")]
