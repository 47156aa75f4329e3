"""Files as people save them, and labels that come twice or hide among the features."""

import importlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from fewlabels import ActiveLearner
from fewlabels.core.answers import Selected
from fewlabels.core.errors import InputError
from fewlabels.sources import read_answers, read_items, read_ratings
from fewlabels.sources.answers import read_labels


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("file_variations")


def test_variations_are_read_the_same_unless_they_are_ambiguous(bench, tmp_path):
    results = list(bench.outcomes(list(bench.variations(100, seed=0))[::3], tmp_path))
    assert [story for _, outcome, story in results if outcome in bench.OUTCOMES[2:]] == []
    assert Counter(outcome for _, outcome, _ in results)["read the same"] >= 200


@pytest.mark.parametrize("kind", ["long", "wide"])
def test_the_clean_files_are_read_as_they_were_written(bench, tmp_path, kind):
    truth = sorted(tuple(cell.casefold() for cell in row.values()) for row in bench.draft("long", False).rows)
    assert bench.said(read_ratings(bench.FORMATS["csv"](bench.draft(kind, False), tmp_path / "a"))) == truth


@pytest.mark.parametrize(
    ("ids", "typed", "row"),
    [
        (["11", "12"], "12.0", 1),
        (["11.0", "12.0"], "12", 1),
        (["12", "12.0"], "12.0", 1),
        (["12", "12.1"], "12.0", -1),
        (["11", "012"], "12.0", -1),
        (["11", "12"], "12.000", -1),
        (["1", "9007199254740992"], "9007199254740992.0", -1),
    ],
)
def test_an_id_saved_as_a_float_joins_only_where_that_is_safe(ids, typed, row):
    assert read_items({"id": ids}).index.find(np.array([typed], object)).tolist() == [row]


def test_float_ids_join_in_meta_and_between_labels_files():
    assert read_items({"id": ["1", "2"]}, meta={"id": ["2.0", "1.0"], "group": ["q", "p"]}).group.tolist() == ["p", "q"]
    assert read_ratings([("1", "Ann", "x"), ("1.0", "Bo", "x")]).target.tolist() == [0, 0]


def test_an_id_that_became_another_items_is_refused():
    items = read_items({"id": ["007", "7"], "size": [1.5, 8], "tone": [3, 9]})
    sheet = {"id": ["7"], "label": ["x"], "selected": ["chosen"], "size": [1.5], "tone": [3]}
    with pytest.raises(InputError, match="rewrite its id"):
        read_answers(sheet, items=items)


def test_a_sheet_without_selected_is_no_fair_sample():
    answers = read_answers({"id": ["a", "b"], "label": ["x", "y"], "audit_weight": [None, 2.5]})
    assert (answers.selected.tolist(), answers.weight.tolist()) == ([Selected.CHOSEN, Selected.AUDIT], [1, 2.5])


def test_columns_that_are_left_out_are_named():
    notes = read_labels({"id": ["a", "a"], "who": ["Ann", "Bo"], "label": ["x", "x."]}).notes
    assert "left out 1 column: 'who'" in notes[0]
    assert "--rater-column" in notes[0]


def test_a_folder_that_is_added_again_gives_only_what_is_new(tmp_path):
    loop = ActiveLearner({"id": list("abc"), "size": [1, 2, 4]})
    (tmp_path / "mine.csv").write_text("id,label\na,x\na,x\nb,y\n")
    loop.add(tmp_path)
    loop.add(tmp_path)
    assert loop.ratings.target.tolist() == [0, 0, 1]
    (tmp_path / "mine.csv").write_text("id,label\nc,y\nb,y\na,x\na,x\n")
    loop.add(tmp_path)
    assert loop.ratings.target.tolist() == [0, 0, 1, 2]


@pytest.mark.parametrize(
    ("name", "told", "filled", "left_out"),
    [("is_tumour", 20, 120, True), ("Outcome", 20, 120, True), ("v", 20, 20, True), ("v", 110, 120, True),
     ("v", 20, 120, False)],
)  # fmt: skip
def test_a_copy_of_told_labels_is_left_out_or_named(name, told, filled, left_out):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=120)
    loop = ActiveLearner({"size": rng.normal(size=120), name: np.where(np.arange(120) < filled, truth, np.nan)})
    loop.tell(range(told), np.array(["stroma", "tumour"])[truth[:told]])
    assert (name not in loop.items.names) == left_out
    assert repr(name) in loop.items.notes[-1]
    assert loop.predict_proba().shape == (120, 2)
