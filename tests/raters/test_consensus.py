"""Consensus as a user meets it, starting with the small inputs that other tools get wrong."""

from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.neighbors import KNeighborsClassifier
from xlsxwriter import Workbook

from fewlabels.core.errors import InputError
from fewlabels.raters import Consensus
from fewlabels.sources import read_answers, read_ratings


def rows(table):
    """Long rows from a list with a row for each item and a column for each rater."""
    return [(i, j, label) for i, row in enumerate(table) for j, label in enumerate(row) if label is not None]


def noisy(accuracies, n, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=n)
    return truth, rows((truth[:, None] ^ (rng.random((n, len(accuracies))) > accuracies)).tolist())


def test_spellings_of_a_class_are_one_class():
    fitted = Consensus().fit(rows([["Monocyte", "monocyte", "Monocyte "], ["Blast", "Blast", "Monocyte"]]))
    assert fitted.classes_.tolist() == ["Blast", "Monocyte"]
    assert fitted.labels_.tolist() == ["Monocyte", "Blast"]


def test_a_misspelt_class_is_named_with_its_row_and_the_nearest_class(tmp_path):
    (tmp_path / "labels.csv").write_text("id,rater,label\na,Ann,Blast\nb,Ann,Monocite\n")
    with pytest.raises(InputError, match=r"row 3.*'Monocite'.*nearest is 'Monocyte'"):
        Consensus(classes=["Blast", "Monocyte"]).fit(tmp_path / "labels.csv")


def test_skips_are_no_class_and_are_remembered():
    fitted = Consensus().fit(rows([["x", "?"], ["skip", "y"]]))
    assert fitted.classes_.tolist() == fitted.labels_.tolist() == ["x", "y"]
    assert fitted.ratings_.unanswered.skipped.tolist() == [True, True]


def test_unknown_and_repeated_ids_are_listed():
    ratings = [("a", "Ann", "x"), ("q", "Ann", "y"), ("r", "Ann", "y")]
    with pytest.raises(InputError, match="'q', 'r'"):
        Consensus().fit(ratings, {"id": ["a", "b"], "size": [1, 2]})
    with pytest.raises(InputError, match="'q'"):
        Consensus().fit(ratings, {"id": ["a", "q", "q", "r"], "size": [1, 2, 3, 4]})


def test_ids_join_across_formats_and_come_back_as_typed(tmp_path):
    (tmp_path / "ann.csv").write_text("id,rater,label\n007,Ann,x\nA.1,Ann,y\n1,Ann,y\n7,Ann,y\n")
    with Workbook(tmp_path / "bo.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([("id", "rater", "label"), ("007", "Bo", "x"), (1, "Bo", "y")]):
            sheet.write_row(at, 0, row)
    fitted = Consensus().fit([tmp_path / "ann.csv", tmp_path / "bo.xlsx"])
    assert fitted.ids_.tolist() == ["007", "A.1", "1", "7"]
    assert np.bincount(fitted.ratings_.target).tolist() == [2, 1, 2, 1]


@pytest.mark.parametrize(
    "table",
    [
        [("a", "Ann", "x"), ("b", "Ann", ""), ("b", "Bo", None), ("c", "Bo", "y")],
        {"id": ["a", "b", "c", None], "Ann": ["x", "", None, None], "Bo": [None, None, "y", None]},
    ],
)
def test_an_item_with_only_blanks_is_unrated(table):
    fitted = Consensus().fit(table)
    assert (fitted.ids_.tolist(), fitted.unrated_.tolist()) == (["a", "c"], ["b"])
    assert fitted.ratings_.raters.tolist() == ["Ann", "Bo"]


def test_a_raters_own_column_and_a_copy_of_the_gold_are_no_features():
    rng = np.random.default_rng(0)
    truth, words = rng.integers(2, size=60), np.array(["benign", "malignant"])
    table = {"id": range(60), **{name: words[truth ^ (rng.random(60) < 0.2)] for name in ("Ann", "Bo", "Cy")}}
    items = {**table, "biopsy": words[truth], "size": truth + rng.normal(size=60)}
    fitted = Consensus(learner="logistic").fit(table, items, gold=dict(enumerate(words[truth[:20]].tolist())))
    assert fitted.items_.names == ("size",)
    assert "from 3 raters" in str(fitted.ratings_)


def test_labels_with_no_ids_must_have_a_row_for_each_item():
    with pytest.raises(InputError, match="unclear which they label"):
        Consensus().fit({"Ann": ["x", "y", "x"], "Bo": ["x", "y", "y"]}, {"size": [1.0, 2.0, 3.0, 4.0]})


@pytest.mark.parametrize("method", ["auto", "majority", "hard-majority", "dawid-skene", "raykar", "bwa"])
def test_one_against_one_is_a_tie_in_any_row_order(method):
    for ratings in permutations([("a", "A", "x"), ("a", "B", "y")]):
        fitted = Consensus(method).fit(list(ratings))
        np.testing.assert_allclose(fitted.proba_, [[0.5, 0.5]])
        assert (fitted.ties_.tolist(), fitted.labels_.tolist()) == ([True], ["x"])


def test_a_tie_goes_to_the_commoner_class():
    assert Consensus("majority").fit(rows(["xy", "yy"])).labels_.tolist() == ["y", "y"]


@pytest.mark.parametrize("method", ["auto", "majority", "dawid-skene", "bwa"])
@pytest.mark.parametrize("spelt", [int, bool, str])
def test_labels_come_back_in_the_callers_type(method, spelt):
    labels = Consensus(method).fit(rows([[spelt(int(c)) for c in row] for row in ("110", "000", "111", "010")])).labels_
    assert [(type(label), label) for label in labels.tolist()] == [(spelt, spelt(c)) for c in (1, 0, 1, 0)]


@pytest.mark.parametrize(
    "gold", [{0: 0}, [(0, 0)], pd.Series([0]), pd.DataFrame({"id": [0], "label": [0]}), {"id": [0], "label": [0]}]
)
def test_gold_beats_the_vote(gold):
    fitted = Consensus().fit(rows([[1, 1, 0]]), gold=gold)
    assert (fitted.labels_.tolist(), fitted.proba_.tolist()) == ([0], [[1, 0]])


def test_a_rater_with_no_ratings_is_at_the_mode_of_the_prior():
    table = Consensus(priors={"Dee": (91, 11)}).fit(noisy([0.9, 0.8, 0.7], 30)[1]).raters_
    assert table.filter(rater="Dee")["sensitivity"].item() == pytest.approx(0.9)


def test_sparse_rows_with_too_little_to_judge_raters_by():
    fitted = Consensus().fit(rows([(0, 1, None), (1, 1, None), (None, None, 0)]))
    assert fitted.ties_.tolist() == [True, False, False]
    assert fitted.labels_[1:].tolist() == [1, 0]


def test_a_class_that_never_wins_keeps_its_column():
    fitted = Consensus().fit(rows([(0, 0, 2), (1, 1, 1)]))
    assert (fitted.proba_.shape, fitted.labels_.tolist()) == ((2, 3), [0, 1])


def test_bi_rads_is_ordinal():
    fitted = Consensus().fit(rows([("4b", "5", "4a"), ("1", "2", "3"), ("4a", "4a", "3")]))
    assert (fitted.kind_, fitted.classes_.tolist()) == ("ordinal", ["1", "2", "3", "4a", "4b", "5"])
    assert fitted.labels_.tolist() == ["4b", "2", "4a"]


@pytest.mark.parametrize("method", ["auto", "majority"])
def test_repeated_ratings_all_count(method):
    fitted = Consensus(method).fit([("a", "Ann", "y")] * 3 + [("a", "Bo", "x"), ("a", "Cy", "x")])
    assert fitted.labels_.tolist() == ["y"]


@pytest.mark.parametrize(("n", "most"), [(12, 0.4), (300, 0.05)])  # twelve items leave doubt about who is right
def test_a_rater_who_says_the_opposite_is_found_out_and_used(n, most):
    truth, ratings = noisy([0.8, 0.8, 0.8, 0.8, 0.0], n)
    fitted = Consensus().fit(ratings)
    assert fitted.raters_["accuracy"][-1] < most
    without = Consensus().fit([row for row in ratings if row[1] != 4])
    assert np.mean(fitted.labels_ == truth) >= max(0.97, np.mean(without.labels_ == truth))


def test_every_form_of_ratings_gives_the_same(tmp_path):
    ratings = noisy([0.9, 0.8, 0.6], 40)[1]
    frame = pd.DataFrame(ratings, columns=["id", "rater", "label"])
    before = frame.copy()
    frame.to_csv(tmp_path / "labels.csv", index=False)
    expected = Consensus().fit(ratings).proba_
    for source in (frame, pl.from_pandas(frame), tmp_path / "labels.csv", read_answers(frame), read_ratings(frame)):
        fitted = Consensus().fit(source)
        np.testing.assert_allclose(fitted.proba_, expected)
        assert isinstance(fitted.raters_, pd.DataFrame if source is frame else pl.DataFrame)
    pd.testing.assert_frame_equal(frame, before)


def test_the_kind_is_taken_from_the_labels_or_set():
    assert Consensus().fit(rows([(1, 2), (3, 3)])).kind_ == "categorical"
    measured = Consensus().fit(rows([(8, 11, 14, 12), (11, 9.5, 9.6, 9), (33, 76, 71, 45)]))
    assert (measured.kind_, measured.proba_.shape) == ("continuous", (3, 0))
    np.testing.assert_allclose(measured.labels_, [11.25, 9.8, 56.25], rtol=0.15)
    graded = Consensus(kind="ordinal", classes=["low", "mid", "high"]).fit(rows([("low", "high", "mid")]))
    assert graded.labels_.tolist() == ["mid"]


def test_a_classifier_and_a_regressor_for_new_items():
    truth, ratings = noisy([0.9, 0.7, 0.6], 100)
    features = truth[:, None] + np.random.default_rng(1).normal(0, 0.2, (100, 1))
    fitted = Consensus(learner=KNeighborsClassifier()).fit(ratings, features)
    assert fitted.predict([[0.0], [1.0]]).tolist() == [0, 1]
    sizes = rows((5 * features + np.random.default_rng(2).normal(0, 0.5, (100, 3))).tolist())
    np.testing.assert_allclose(Consensus().fit(sizes, features).predict([[0.0], [1.0]]), [0, 5], atol=0.3)


@pytest.mark.parametrize(
    ("settings", "given", "message"),
    [
        ({"method": "dawid"}, {}, "no consensus method 'dawid'.*'dawid-skene'"),
        ({"method": "ordinal"}, {}, "taken as categorical.*--kind"),
        ({"method": "bwa", "kind": "continuous"}, {}, "taken as continuous"),
        ({"max_iter": 0}, {}, "max_iter"),
        ({"tol": -1}, {}, "tol"),
        ({"priors": {0: (1, 2, 3)}}, {}, "prior for '0'"),
        ({"priors": {0: (-1, 2)}}, {}, "positive numbers"),
        ({"priors": {0: {"accuracy": (9, 1)}}}, {}, "'sensitivity'"),
        ({}, {"gold": [(0, 0), (0, 1)]}, "gold labels disagree.*'0'"),
        ({}, {"ratings": [("a", "Ann", "?")]}, "no labels"),
    ],
)
def test_bad_input_gets_a_message(settings, given, message):
    with pytest.raises(InputError, match=message):
        Consensus(**settings).fit(**{"ratings": rows([(0, 1, 1), (0, 0, 1)]), **given})
