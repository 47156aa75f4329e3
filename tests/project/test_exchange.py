import json

import numpy as np
import polars as pl
import pytest

from fewlabels import ActiveLearner
from fewlabels.cli import main
from fewlabels.core.errors import InputError
from fewlabels.project import create_project, export_project, import_labels
from fewlabels.project.learning import Snapshot


def standing(project):
    answers = Snapshot.of(project).answers
    return list(zip(answers.id.tolist(), answers.rater.tolist(), answers.label.tolist(), strict=True))


def test_what_the_project_has_is_not_imported_again(project):
    first = {"id": ["i000", "i000", "i001", "i002"], "label": ["A ", "a", "?", None]}
    assert [import_labels(project, first).taken for _ in range(2)] == [3, 0]
    grown = import_labels(project, {"id": ["i000", "i000", "i003"], "label": ["a", "b", "b"]})
    assert (grown.taken, grown.known, grown.differing) == (2, 1, 1)
    assert import_labels(project, first, rater="Ann").taken == 3


@pytest.mark.parametrize(("row", "message"), [("i001,bb", "row 3.*nearest is 'b'"), ("i999,a", "row 3.*'i999'")])
def test_a_refused_file_adds_no_label_and_no_rater(project, tmp_path, row, message):
    (tmp_path / "labels.csv").write_text(f"id,label\ni000,a\n{row}\n")
    with pytest.raises(InputError, match=message):
        import_labels(project, tmp_path / "labels.csv", rater="Ann")
    assert (standing(project), len(project.log.people.all)) == ([], 1)


def test_a_file_from_before_a_rename_still_counts_once(project):
    labels = {"id": ["i000"], "label": ["a"]}
    import_labels(project, labels)
    project.rename_class("a", "fat")
    import_labels(project, labels)
    assert standing(project) == [("i000", "owner", "fat")]


def test_the_exported_labels_give_train_the_same_result(project, tmp_path):
    loop = ActiveLearner(project.items, learner="logistic", audit=0.5)
    asked = loop.questions(80)
    ids = project.items.ids[asked.rows].tolist()
    selected = np.where(asked.selected == 2, "audit", "chosen")
    sheet = {"id": ids, "label": [project.truth[i] for i in ids], "selected": selected, "audit_weight": asked.weights}
    import_labels(project, {**sheet, "hinted": ["yes" if turn % 8 == 1 else "no" for turn in range(80)]})
    import_labels(project, {"id": ids[:20], "label": ["a"] * 19 + ["?"]}, rater="=Ann")
    import_labels(project, {"id": ids[:1], "label": ["b"]}, gold=True)
    export_project(project, out := tmp_path / "out")
    items = str(project.file(project.log.settings["items"]["file"]))
    options = ["--labels", str(out / "labels.csv"), "--learner", "logistic", "--out", str(tmp_path / "again")]
    assert main(["train", items, *options]) == 0
    for name in ("predictions.csv", "metrics.json", "raters.csv"):
        assert (out / name).read_text() == (tmp_path / "again" / name).read_text()
    assert json.loads((out / "metrics.json").read_text())["method"] == "audit"
    assert import_labels(project, out / "labels.csv").taken == 0


def test_an_item_and_a_bag_of_one_name_stay_apart_and_yes_is_no_gold(tmp_path):
    table = {"id": ["1", "2", "3", "4"], "bag": ["1", "1", "2", "2"], "size": [1, 2, 4, 8]}
    with create_project(tmp_path / "a", table, ["yes", "no"]) as one, create_project(tmp_path / "b", table) as other:
        import_labels(one, {"bag": ["1", "2"], "label": ["yes", "no"]})
        for rater in ("Ann", "Bo"):
            import_labels(one, {"id": ["1", "2"], "label": ["no", "yes"]}, rater=rater)
        export_project(one, tmp_path / "out")
        import_labels(other, tmp_path / "out" / "labels.csv")
        assert standing(other) == standing(one)
        assert Snapshot.of(other).answers.level.tolist() == [1, 1, 0, 0, 0, 0]


def test_labels_are_exported_with_no_model_and_an_older_model_goes(project, tmp_path):
    project.add_classes(["c"])
    import_labels(project, {"id": ["i000", "i001"], "label": ["a", "b"]})
    export_project(project, out := tmp_path / "out")
    assert (out / "model.fewlabels").exists()
    project.merge_classes("b", "a")
    assert "no model" in export_project(project, out)[-1]
    assert [path.name for path in out.iterdir()] == ["labels.csv"]
    assert pl.read_csv(out / "labels.csv")["label"].to_list() == ["a", "a"]


def test_an_item_cannot_be_given_a_second_group(project):
    import_labels(project, {"id": ["i000"], "label": ["a"], "group": ["p1"]})
    with pytest.raises(InputError, match="has one group"):
        import_labels(project, {"id": ["i000"], "label": ["b"], "group": ["p2"]})


def test_export_leaves_a_labels_file_of_the_users_alone(project, tmp_path):
    (tmp_path / "labels.csv").write_text("id,label\ni000,a\n")
    with pytest.raises(InputError, match="would be lost"):
        export_project(project, tmp_path)
