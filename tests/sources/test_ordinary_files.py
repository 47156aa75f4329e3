"""Files as people save them, and labels that come twice or hide among the features."""

import importlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from fewlabels import ActiveLearner
from fewlabels.core.answers import Selected
from fewlabels.core.errors import InputError
from fewlabels.sources import read_answers, read_items, read_ratings, write_sheet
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


def test_ids_that_one_file_has_as_floats_count_once(tmp_path):
    def saved(name, ending, more=""):
        (tmp_path / name).write_text(f"id,label{more and ',selected'}\n12{ending},1{ending}{more}\n3{ending},0{more}\n")
        return tmp_path / name

    items = read_items({"id": ["3", "12", "13"], "size": [0.5, 2.5, 1.0]})
    for more in ("", ",chosen"):
        loop = ActiveLearner(items)
        loop.add(saved("first.csv", "", more))
        loop.add(saved("second.csv" if more else "first.csv", ".0", more))
        loop.tell("12.0", "0", replace=True)
        assert (len(loop.ratings), loop.ratings.scale.classes) == (2, ("0",))


@pytest.mark.parametrize(("yes", "no"), [("x", None), (1, 0), (1.0, 0.0), (True, False)])
def test_a_column_for_each_class_gives_one_label_for_each_item(yes, no):
    classes = ["fat", "duct", "stroma"] * 4
    table = {"image": list("abcdefghijkl")} | {name: [yes if c == name else no for c in classes] for name in classes}
    read = read_labels(table)
    assert read.answers.label.tolist() == classes
    assert "--layout wide" in read.notes[0]
    assert set(read_answers(table, layout="wide").rater) == set(classes)
    assert set(read_answers(table | {"fat": [yes] * 12}).rater) == set(classes)


@pytest.mark.parametrize(("ids", "items"), [(["c1", "c2", "c3"], None), (["ash", "elm", "oak"], True)])
def test_a_first_label_is_never_taken_for_the_header(tmp_path, ids, items):
    (tmp_path / "labels.csv").write_text("".join(f"{name},{at}\n" for at, name in enumerate(ids)))
    with pytest.raises(InputError, match="Add a first row that names the columns"):
        read_answers(tmp_path / "labels.csv", items=items and read_items({"id": ids}))


def test_a_rater_or_a_group_that_only_some_rows_have_is_named():
    [note] = read_labels({"id": list("abc"), "rater": ["Ann", None, None], "label": ["x", "y", None]}).notes
    assert "'rater' is empty for 1 label" in note
    [note] = read_items({"group": ["p", "p", None], "size": [1.5, 2.0, 4.0]}).notes
    assert "'group' is empty for 1 item" in note


def test_a_group_in_two_spellings_stays_in_one_fold():
    units = read_items({"group": ["P1", "p1", "7", "7.0", "P2"], "size": [1.5, 2.0, 4.0, 3.5, 0.1]}).units
    assert np.unique(units, return_inverse=True)[1].tolist() == [0, 0, 1, 1, 2]


def test_a_counter_with_rows_removed_is_left_out_but_whole_measurements_stay():
    rng = np.random.default_rng(0)
    table = {"Nr": rng.permutation(150)[:100], "size": rng.normal(size=100)}
    assert read_items(table).names == ("size",)
    assert read_items(table, keep="Nr").names == ("Nr", "size")
    for n in (10, 20, 40, 100):
        drawn = {f"{span} {j}": rng.integers(span, size=n) for span in (2 * n, 5 * n, n * n) for j in range(30)}
        assert len(read_items(drawn).names) == len(drawn)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (["13/01/55", "14/01/70", "15/01/05"], ["1955-01-13", "1970-01-14", "2005-01-15"]),
        (["2023-01", "2023-11", "2024-05"], ["2023-01-01", "2023-11-01", "2024-05-01"]),
        (["1/2023", "11/2023", "May 2024"], ["2023-01-01", "2023-11-01", "2024-05-01"]),
        (["1.5 mm", "2", "3", "4 mm", "5", "6", "7", "9 mm"], [1.5, 2, 3, 4, 5, 6, 7, 9]),
    ],
)
def test_cells_in_a_short_form_mean_what_the_long_form_does(typed, meant):
    np.testing.assert_allclose(read_items({"a": typed}).features, read_items({"a": meant}).features, atol=1e-6)


def test_numbers_on_two_scales_are_refused_or_named():
    with pytest.raises(InputError, match="row 2: 30 in column 'ki67' has no per cent sign"):
        read_items({"ki67": ["20%", "0", "30", "5%"]})
    [note] = read_items({"size": [f"{at}.5 {'cm' if at % 2 else 'mm'}" for at in range(12)] * 2}).notes
    assert "Took column 'size' as text" in note


def test_typeset_apostrophes_and_dashes_are_the_typed_ones():
    words = ["Crohn's", "Crohn’s", "high-grade", "high–grade"]
    assert read_ratings({"id": list("abcd"), "label": words}).label.tolist() == [0, 0, 1, 1]
    assert read_items({"kind": words}).features.ravel().tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("ids", [["a", "b", "c"], ["007", "1-2", "=c"]])
@pytest.mark.parametrize("form", ["{};{}", '"{}";{}', '"{}",{}', "{}\t{}", "{};{};"])
@pytest.mark.parametrize("heading", ["", "label"])
def test_labels_typed_beside_a_sheet_that_opened_in_one_column_are_read(tmp_path, ids, form, heading):
    items, path = read_items({"id": ids, "size": [1.5, 2.0, 4.0]}), tmp_path / "next.csv"
    write_sheet(
        path, items, [0, 1, 2], [Selected.CHOSEN, Selected.AUDIT, Selected.CHOSEN], [1, 2.5, 1], [], strict=False
    )
    assert read_labels(path).notes == [f"{path} has no labels in it yet."]
    path.write_text("\n".join(map(form.format, path.read_text().split(), [heading, "fat", "duct", ""])))
    answers = read_answers(path, items=items)
    assert list(zip(answers.id, answers.label, answers.weight, strict=True)) == list(
        zip(ids, ["fat", "duct", None], [1, 2.5, 1], strict=True)
    )


def test_labels_with_no_heading_do_not_turn_the_header_into_a_title(tmp_path):
    (tmp_path / "labels.csv").write_text("ID,\nash,z\nelm,x\noak,y\n")
    with pytest.raises(InputError, match="has no label column"):
        read_answers(tmp_path / "labels.csv")


def test_a_name_may_start_with_a_tilde_and_excels_lock_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("~old.csv").write_text("id,label\na,x\nb,y\n")
    Path("~$next.xlsx").write_bytes(bytes(165))
    read = read_labels(["~old.csv", "~$next.xlsx"], items=read_items("~old.csv"))
    assert len(read.answers) == 2
    assert "Excel has a file open" in read.notes[0]


@pytest.mark.parametrize("start", ["<HTML><body>", "\ufeff\n<?xml version='1.0'?>", "{\\rtf1\\ansi"])
def test_a_web_page_under_a_tables_name_is_refused(tmp_path, start):
    (tmp_path / "export.xls").write_text(f"{start}\nid,size\na,1\n", encoding="utf-8")
    with pytest.raises(InputError, match="web page or a document"):
        read_items(tmp_path / "export.xls")


def test_a_counter_with_a_gap_and_a_patient_after_a_merge_are_no_features():
    at = np.arange(30)
    items = read_items({"size": at**0.5, "nr": np.where(at == 7, np.nan, at), "patient_id_x": at // 3})
    assert (items.names, len(set(items.group))) == (("size",), 10)


def test_counts_of_votes_are_not_taken_for_raters():
    votes = {"id": [f"c{at}" for at in range(24)], "fat": np.arange(24) % 4, "duct": 3 - np.arange(24) % 4}
    with pytest.raises(InputError, match=r"add up to 3 in every row.*--layout wide"):
        read_answers(votes)
    assert len(read_answers(votes, layout="wide")) == 48
