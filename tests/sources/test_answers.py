import numpy as np
import pandas as pd
import polars as pl
import pytest

from fewlabels.core.answers import Level, Selected
from fewlabels.core.errors import InputError
from fewlabels.sources import read_answers, read_items, read_ratings

TRIPLES = [("007", "Ann", "x"), ("007", "Bo", "y"), ("A.1", "Bo", "x")]


def table(tmp_path, text, name="labels.csv"):
    (tmp_path / name).write_text(text, "utf-8")
    return tmp_path / name


def triples(answers):
    return list(zip(answers.id.tolist(), answers.rater.tolist(), answers.label.tolist(), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "id,rater,label\n007,Ann,x\n007,Bo,y\nA.1,Bo,x\n",
        "Worker;Class;Task;seconds\nAnn;x;007;1,5\nBo;y;007;2\nBo;x;A.1;3\n",
        ",item,annotator,label\n0,007,Ann,x\n1,007,Bo,y\n2,A.1,Bo,x\n",
        "nodule,reader,verdict\n007,Ann,x\n007,Bo,y\nA.1,Bo,x\n",
        "label,rater,nodule\nx,Ann,007\ny,Bo,007\nx,Bo,A.1\n",
        '"\ufeff""id""",Ann,Bo\n007,x,y\nA.1,,x\n',
        "id,Ann,Bo\n007,x,y\nA.1,,x\n",
        "nodule,Ann,Bo,Notes\n007,x,y,blurred\nA.1,,x,\n",
        ",nodule,Ann,Bo\n0,007,x,y\n1,A.1,,x\n",
        ",Ann,Bo\n007,x,y\nA.1,,x\n",
    ],
)
def test_long_and_wide_files_give_the_same_answers(tmp_path, text):
    assert triples(read_answers(table(tmp_path, text))) == TRIPLES


def test_python_sources_keep_their_types():
    rows = [(1, 10, 0), (1, 11, 1), (2, 11, 0)]
    names = ["id", "rater", "label"]
    wide = pd.DataFrame({10: [0, None], 11: [1, 0]}, index=[1, 2])
    for source in (rows, np.array(rows), pd.DataFrame(rows, columns=names), pl.DataFrame(rows, names, orient="row")):
        assert triples(read_answers(source)) == rows
    assert triples(read_answers(wide)) == [(i, str(rater), label) for i, rater, label in rows]
    assert triples(read_answers([[0, 1], [None, 0]], layout="wide")) == [(0, 0, 0), (0, 1, 1), (1, 1, 0)]


def test_blank_labels_of_a_long_file_stay_in_the_log(tmp_path):
    text = "id,label,selected,audit_weight\na,,audit,2.5\nb,x,Chosen,\nc,y,,\n"
    answers = read_answers(table(tmp_path, text))
    assert (answers.label.tolist(), answers.weight.tolist()) == ([None, "x", "y"], [2.5, 1, 1])
    assert answers.selected.tolist() == [Selected.AUDIT, Selected.CHOSEN, Selected.GIVEN]
    blanks = pd.DataFrame({"id": [1, 2, 3], "label": pd.array(["x", pd.NA, "y"], "string")})
    assert read_ratings(blanks).unanswered.target.tolist() == [1]


def test_rows_join_by_number_where_there_is_no_id(tmp_path):
    assert triples(read_answers(table(tmp_path, "label\nx\n\ny\n")))[2] == ("2", None, "y")
    path = table(tmp_path, "size,area,label\n1.5,2,x\n2.5,1,y\n")
    assert read_ratings(path, read_items(path)).target.tolist() == [0, 1]
    assert read_answers(table(tmp_path, "number,label\n5,x\n2,y\n")).id.tolist() == ["5", "2"]


def test_bags_groups_gold_and_hints(tmp_path):
    answers = read_answers(table(tmp_path, "patient,slide_id,label,gold,hinted\np,001,x,yes,0\np,002,y,,1\n"))
    assert (answers.id.tolist(), set(answers.level), set(answers.group)) == (["001", "002"], {Level.BAG}, {"p"})
    assert (answers.gold.tolist(), answers.hinted.tolist()) == ([True, False], [False, True])
    assert read_answers(TRIPLES, gold=True).gold.all()


@pytest.mark.parametrize(
    "text", ["id,rater,label,gold\na,A,1,0\na,B,1,0\nb,A,0,1\n", "id,A,B,truth\na,1,1,0\nb,0,,1\n"]
)
def test_a_column_of_true_labels_is_gold(tmp_path, text):
    answers = read_answers(table(tmp_path, text))
    assert [(i, label) for i, _, label in triples(answers[answers.gold])] == [("a", "0"), ("b", "1")]
    assert (~answers.gold).sum() == 3


def test_raters_named_by_their_job_make_a_wide_file(tmp_path):
    answers = read_answers(table(tmp_path, "id,pathologist,radiologist\na,x,y\nb,y,y\n"))
    assert answers.rater.tolist() == ["pathologist", "radiologist"] * 2


def test_patient_numbers_are_not_joined_to_the_ids_of_tiles():
    items = read_items({"id": [1, 2, 3, 4], "patient": [1, 1, 2, 2]})
    with pytest.raises(InputError, match="group"):
        items.grouped_by(read_answers({"patient": [1, 2], "label": ["x", "y"]}))


def test_a_file_given_twice_counts_once(tmp_path):
    first, second = table(tmp_path, "id,label\na,x\n"), table(tmp_path, "id,label\na,x\n", "more.csv")
    assert len(read_answers([first, str(tmp_path / "." / "labels.csv"), second])) == 2
    assert len(read_answers([])) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,label\na,x\n,y\n", "row 3 has a label but no id"),
        ("id,Ann,Bo,diagnosis\na,x,y,x\nb,y,y,y\n", "--labels-column or --layout wide"),
        ("id,Ann,Bo,age\n" + "".join(f"c{i},{i % 3},{i % 2},{50 + i}\n" for i in range(6)), "'age' cannot be"),
        ("number,label,sure\n5,x,yes\n2,y,no\n", "'number' could be one"),
        ("id,answer,selected,size,audit_weight\na,x,audit,1,0\n", "audit_weight is not a positive"),
        ("id,selected,size,audit_weight\na,chosen,1,\n", "no label column"),
        ("tile,label\na,x\na,y\nb,x\n", "'tile' could be one"),
        ("label,selected,size,audit_weight\nx,chosen,1,\n", "lost its id column"),
        ("a,Ann,x\nb,Ann,y\n", "not like a header"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_answers(table(tmp_path, text))


def test_a_level_column_in_any_letter_case():
    assert read_answers({"id": [1, 1], "label": ["a", "b"], "Level": ["Bag", "ITEM"]}).level.tolist() == [1, 0]
