import numpy as np
import polars as pl
import pytest

from fewlabels import ActiveLearner, InputError, compare, read_items, read_ratings
from fewlabels.studies.policies import Policy
from fewlabels.studies.teams import Raters

QUICK = {"folds": 2, "repeats": 1, "reuse": False}


def crowd(n=60, seed=0):
    """The truth, and ratings with gaps by two good raters and one who guesses."""
    rng, truth = np.random.default_rng(seed), np.arange(n) % 2
    item, rater = np.nonzero(rng.random((n, 3)) < 0.8)
    label = truth[item] ^ (rng.random(len(item)) > np.array([0.95, 0.9, 0.5])[rater])
    return truth, pl.DataFrame({"id": item, "rater": np.array(list("abc"))[rater], "label": label})


def test_simulated_raters_are_as_accurate_as_stated():
    truth = np.arange(6000) % 3
    script = Raters.of({"a": 1, "b": 2}, {"B": 0.9, "a": 0.4}, False).simulated(truth, 3, seed=0)
    shifts = (script.label - truth[script.row]) % 3
    for rater, expected in enumerate([[0.4, 0.3, 0.3], [0.9, 0.05, 0.05]]):
        assert np.bincount(shifts[script.rater == rater]) / 6000 == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("features", [False, True])
@pytest.mark.parametrize("policy", [Policy(), Policy(3), Policy(1, price=3)], ids=str)
def test_a_replay_pays_for_real_ratings_alone(policy, features):
    truth, ratings = crowd()
    items = read_items(truth[:, None] + np.linspace(0, 1.5, 60)[:, None] if features else {"id": range(60)})
    costs = {"a": 3, "b": 1, "c": 1}
    script = Raters.of(costs, None, True).replayed(read_ratings(ratings, items))
    loop = ActiveLearner(items, [0, 1], learner="logistic")
    for budget, spent in zip([2, 30, 70], policy.play(loop, script, [2, 30, 70]), strict=True):
        told = loop.ratings
        rows = list(zip(told.target, told.raters[told.rater], told.label, strict=True))
        assert len(set(rows)) == len(rows)
        assert set(rows) <= set(ratings.rows())
        assert budget - 5 < sum(costs[name] for _, name, _ in rows) == spent.sum() <= budget


def test_with_no_features_the_consensus_is_scored_on_the_gold():
    truth, ratings = crowd()
    # Gold that contradicts the raters shows both that it is the measure, and that no run sees it.
    gold = pl.DataFrame({"id": range(30), "rater": "biopsy", "label": 1 - truth[:30], "gold": "yes"})
    labels = pl.concat([ratings.with_columns(gold=pl.lit("no")), gold])
    found = compare(pl.DataFrame({"id": range(60)}), labels=labels, replay=True, budget=200, batch=100, **QUICK)
    assert set(found.summary["strategy"]) == {"plan", "random"}
    assert found.summary["final"].max() < 0.25


def test_other_accuracies_are_not_taken_from_the_cache(blobs):
    def final(accuracy):
        settings = QUICK | {"reuse": True, "budget": 30, "batch": 30}
        return compare(blobs(80, "ab"), learners="logistic", accuracies={"a": accuracy}, **settings).summary["final"]

    assert final(1).min() > 0.9 > 0.1 > final(0).max()


@pytest.mark.parametrize("team", [{}, {"accuracies": {"a": 0.95, "b": 0.9}}])
def test_bags_are_compared_too(slides, team):
    folder = slides(32)
    found = compare(folder, "auto", "statistics", labels=folder / "labels.csv", budget=14, batch=7, **team, **QUICK)
    assert found.summary["final"].max() > 0.9


@pytest.mark.parametrize(
    ("team", "message"),
    [
        ({"costs": {"a": 1}}, "--accuracies"),
        ({"costs": {"a": 1}, "accuracies": {"b": 0.9}}, "accuracies for 'b'"),
        ({"accuracies": {"a": 90}}, "Give a share"),
        ({"accuracies": {"a": 0.9}, "replay": True}, "either"),
        ({"costs": {"a": 500}, "accuracies": {"a": 0.9}, "budget": 100}, "buys no label"),
        ({"replay": True}, "no raters to replay"),
    ],
)
def test_faults_in_a_team(blobs, team, message):
    with pytest.raises(InputError, match=message):
        compare(blobs(40), **team)
