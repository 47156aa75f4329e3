import numpy as np
import pandas as pd
import pytest

from fewlabels import ActiveLearner
from fewlabels.core.answers import Selected
from fewlabels.core.errors import InputError
from fewlabels.sources import read_answers, read_items, write_features, write_sheet
from fewlabels.sources.copies import chance_of_match
from fewlabels.studies.datasets import DataSet


@pytest.fixture
def cells(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(50, 20, (150, 3)), columns=["area", "depth", "hue"])
    return frame.assign(stain=rng.choice(["HE", "PAS"], 150), seen="2024-01-31")


@pytest.fixture
def truth():
    return np.random.default_rng(1).choice(["fat", "duct"], 150)


def saved(frame, name):
    frame.to_csv(name, index=False)
    return name


def labelled(items, labels, **options):
    loop = ActiveLearner(items)
    loop.add(labels, **options)
    return loop


@pytest.mark.parametrize("name", ["ObjectNumber", "nucleus"])
def test_labels_join_on_the_column_that_both_files_have(cells, truth, name):
    cells.insert(0, name, range(1, 151))
    labels = saved(cells.assign(label=truth)[[name, "label"]][10:40], "labels.csv")
    assert labelled(saved(cells, "items.csv"), labels).ratings.target.tolist() == list(range(10, 40))


def test_labels_of_a_column_that_repeats_are_not_joined_to_rows(cells):
    labels = {"well": [1, 2, 3], "label": list("xyx")}
    with pytest.raises(InputError, match=r"names its items by 'well'.*--bag-column"):
        labelled(cells.assign(well=np.arange(150) % 5), labels)
    by_image = labelled(cells.assign(ImageNumber=np.arange(150) % 5), {"ImageNumber": [1, 2, 3], "label": list("xyx")})
    assert by_image.items.ids[by_image.ratings.target].tolist() == [1, 2, 3]
    assert len(by_image.items) == 5


def test_a_column_called_id_holds_the_ids_that_were_chosen(cells):
    items = read_items(cells.assign(id=np.arange(150) // 2), id_column="none")
    assert labelled(items, {"id": [3, 9], "label": ["x", "y"]}).ratings.target.tolist() == [3, 9]


def test_ids_that_may_be_a_counter_or_row_numbers_are_refused(cells, truth):
    cells.insert(0, "nucleus", range(1, 151))
    items, labels = saved(cells, "items.csv"), saved(pd.DataFrame({"id": [3, 9], "label": ["x", "y"]}), "labels.csv")
    with pytest.raises(InputError, match="--id-column 'nucleus' or --id-column none"):
        labelled(items, labels)
    assert labelled(read_items(items, id_column="nucleus"), labels).ratings.target.tolist() == [2, 8]
    assert labelled(read_items(items, id_column="none"), labels).ratings.target.tolist() == [3, 9]


def test_a_sheet_shows_that_the_items_were_sorted(cells):
    write_sheet(
        "sheet.csv", read_items(saved(cells, "items.csv")), range(20), [Selected.CHOSEN] * 20, 1, [], strict=False
    )
    sheet = pd.read_csv("sheet.csv").round(1).assign(label="x", seen="31.01.24", stain=lambda s: s.stain.str.lower())
    sheet.to_csv("sheet.csv", sep=";", decimal=",", index=False)
    assert len(labelled("items.csv", "sheet.csv").ratings) == 20
    assert len(labelled(saved(cells.assign(area=cells.area / 10), "items.csv"), "sheet.csv").ratings) == 20
    for changed in (cells.sort_values("area"), cells.drop(index=15)):
        with pytest.raises(InputError, match=r"sheet\.csv, row \d+ shows other values than items\.csv, row"):
            labelled(saved(changed, "items.csv"), "sheet.csv")


def test_rows_join_by_position_only_where_that_is_sure(cells, truth):
    with pytest.raises(InputError, match="100 rows for 150 items"):
        labelled(cells, {"label": truth[:100]})
    backwards = cells.assign(id=range(149, -1, -1))
    assert labelled(backwards, {"label": truth}).ratings.target.tolist() == list(range(150))
    assert len(labelled(cells, cells.assign(label=truth)[:100]).ratings) == 100


def test_a_copy_of_labels_from_another_file_is_left_out(cells, truth):
    code, plain = (truth == "fat").astype(int), read_items(cells)
    for copy, labels, options in [
        (truth, {"id": range(30), "label": truth[:30]}, {}),
        (code, {"id": range(30), "result": code[:30]}, {"label_column": "result"}),
        (code, {"id": range(35), "label": truth[:35]}, {}),
        (np.where(code, "F", "D"), {"id": range(35), "label": truth[:35]}, {}),
        (2.5 * code, {"id": range(150), "label": truth}, {}),
    ]:
        loop = labelled(cells.assign(result=copy), labels, **options)
        assert loop.items.notes[-1].startswith("Left out 'result': a copy of the label.")
        loop.tell(149, (truth if "label" in labels else code)[149])
        np.testing.assert_array_equal(loop.items.features, plain.features)
        assert len(loop.model().predict(cells)) == 150


def test_a_comparison_leaves_the_copy_out_too(cells, truth):
    data = DataSet.of("cells", read_items(cells.assign(result=truth)), read_answers({"id": range(150), "label": truth}))
    assert data.items.names == labelled(data.items, {"id": [0, 1], "label": list("xy")}).items.names
    assert data.items.names == read_items(cells).names


def test_a_good_feature_that_matches_the_labels_stays(cells, truth):
    fat = truth == "fat"
    for marker, n in [(fat.astype(int), 20), (np.where(fat, "round", "long"), 60), (fat + cells.hue / 999, 150)]:
        loop = labelled(cells.assign(marker=marker), {"id": range(n), "label": truth[:n]})
        assert loop.items.names[-1].startswith("marker")
    assert labelled({"marker": fat}, {"id": range(60), "label": truth[:60]}).items.features.shape[1] == 1


def test_a_column_that_is_kept_is_no_copy_and_no_identifier(cells, truth):
    table = cells.assign(marker=(truth == "fat").astype(int), lipid_id=np.arange(150) % 7)
    for own in ({}, {"label": truth}):
        write_features(table.assign(**own), "items.parquet", keep=["Marker", "lipid_id"])
        items = read_items("items.parquet")
        assert labelled(items, {"id": range(150), "label": truth}).items.names[-2:] == ("marker", "lipid_id")


@pytest.mark.parametrize("raters", [None, ["Ann", "Bo"] * 40])
def test_a_copy_in_an_array_is_left_out_until_a_label_contradicts_it(cells, truth, raters):
    X = np.c_[cells.area, truth == "fat", cells.depth]
    loop = ActiveLearner(X)
    loop.tell(range(80), truth[:80], rater=raters)
    assert loop.items.names == ("x0", "x2")
    np.testing.assert_array_equal(loop.predict_proba(X), loop.predict_proba(X * [1, 0, 1]))
    loop.tell([80, 81], np.where(truth[80:82] == "fat", "duct", "fat"), rater=raters and raters[:2])
    np.testing.assert_array_equal(loop.items.features, read_items(X).features)
    assert [note.partition(".")[0] for note in loop.items.notes] == ["The labels so far closely follow 'x1'"]


def test_the_chance_of_a_match_is_that_of_simulated_features():
    rng = np.random.default_rng(0)
    values = [rng.multinomial(n, rng.dirichlet(np.ones(3), 200_000)) for n in (2, 1, 3)]
    pure = np.all([(each > 0).sum(axis=1) == 1 for each in values], axis=0)
    apart = (sum(values) > 0).all(axis=1)
    assert chance_of_match([2, 1, 3]) == pytest.approx((pure & apart).mean(), rel=0.05)


def test_an_audit_row_that_lost_its_weight_is_not_given_one():
    sheet = {"id": list("abc"), "label": list("xyx"), "selected": ["audit", "chosen", "audit"]}
    assert read_answers(sheet).selected.tolist() == [Selected.GIVEN, Selected.CHOSEN, Selected.GIVEN]
    emptied = read_answers({**sheet, "audit_weight": [None, None, 2.5]})
    assert emptied.selected.tolist() == [Selected.GIVEN, Selected.CHOSEN, Selected.AUDIT]


def test_a_question_in_two_sheets_counts_once(cells):
    def sheet(name, labels, **more):
        return saved(pd.DataFrame({"id": [1, 2, 3], "label": labels, "selected": "chosen", **more}), name)

    old, new = sheet("old.csv", ["x", "skip", None]), sheet("new.csv", ["X", "y", "x"])
    for both in ([old, new], [new, old]):
        answers = read_answers(both)
        assert sorted(zip(answers.id, map(str.lower, answers.label), strict=True)) == list(
            zip("123", "xyx", strict=True)
        )
    loop = labelled(cells, old)
    loop.add([old, new])
    assert len(loop.ratings) == 3
    with pytest.raises(InputError, match=r"new\.csv, row 3 .* other\.csv, row 3 .*rater column"):
        read_answers([new, sheet("other.csv", ["x", "x", "x"])])
    assert len(read_answers([new, sheet("other.csv", ["x", "x", "x"], rater="Bo")])) == 6


def test_labels_that_say_na_do_not_hide_a_copy(cells, truth):
    table, labels = cells.assign(flag=(truth == "fat").astype(int)), np.where(np.arange(150) < 60, truth, "NA")
    assert "flag" not in read_items(table.assign(label=labels)).names
    assert "flag" not in labelled(table, {"id": range(150), "label": labels}).items.names


def test_an_older_label_that_is_no_exact_copy_is_named(cells, truth):
    items = read_items(cells.assign(label=truth, oldLabel=np.r_[truth[:140], truth[:10]], subclass=cells.hue))
    assert items.notes[-1].startswith("Used as features: 'oldLabel'.")


def test_a_copy_with_gaps_or_slips_and_a_column_for_one_class_are_named(cells, truth):
    at = np.arange(150)
    three = np.where(at % 3, truth, "gland")
    for column, labels, named in [
        (np.where(at == 4, np.nan, truth == "fat"), truth, True),
        (np.where(at % 50, truth, "dcut"), truth, True),
        (three == "gland", three, True),
        ((truth == "fat") ^ (at % 8 == 0), truth, False),
        ((truth == "fat") + cells.hue / 999, truth, False),
    ]:
        notes = labelled(cells.assign(result=column), {"id": at, "label": labels}).items.notes
        assert any("closely follow 'result'." in note for note in notes) == named
