import datetime

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from fewlabels.core.errors import InputError
from fewlabels.tables import extent, read_table

PLAIN = "id,size,stain\n007,1.5,µ\nA.1,2,H&E\n"
ROWS = [("007", "1.5", "µ"), ("A.1", "2", "H&E")]


def saved(tmp_path, content, name="table.csv"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def book(tmp_path, **sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        for row in rows:
            sheet.append(row)
    made.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        *(PLAIN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(PLAIN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", "\n\n", ",,\n")),
        *(PLAIN.replace(",", separator) for separator in (";", "\t", "|", " , ", " ")),
        PLAIN.rstrip(),
        "Study 12, all cells\n\n" + PLAIN,
        "sep=;\n" + PLAIN.replace(",", ";"),
        "Exported,2024-01-02,by hand\n" + PLAIN,
        PLAIN + ",,\n\nExported on Monday\n",
        PLAIN + "Total,3.5,\n",
        PLAIN + "Mean,1.75,\nSD,0.35,\n",
        PLAIN.replace("\n", "\n--,----,-----\n", 1),
        "id,size,stain\n007,1.5,µ\nid,size,stain\nA.1,2,H&E\n",
        ",id,,size,stain\n,007,,1.5,µ\n,A.1,,2,H&E\n",
        '"id", "size", "stain"\n"007", "1.5", "µ"\n"A.1", "2", "H&E"\n',
        "id,size,stain\n007,1.5,µ,,\nA.1,2,H&E\n",
    ],
)
def test_every_way_of_saving_gives_the_same_cells(tmp_path, content):
    table = read_table(saved(tmp_path, content))
    assert list(table.columns) == ["id", "size", "stain"]
    assert table.frame.rows() == ROWS


@pytest.mark.parametrize(
    "text", ["size,kind\nbig,item\nsmall,task\n", "state,n\nID,1\nNY,2\n", "male,n\nmale,1\n,2\n", "x\n1,5\n2,5\n"]
)
def test_data_that_resembles_a_header_stays_data(tmp_path, text):
    table = read_table(saved(tmp_path, text))
    assert (",".join(table.columns), len(table)) == (text.split()[0], 2)


@pytest.mark.parametrize("above", ["Exported,today\nVersion,3\n", "Who,,What\n"])
def test_a_header_with_other_names_is_found_below_facts_or_a_banner(tmp_path, above):
    table = read_table(saved(tmp_path, above + "imageId,reader,class\na,Ann,1\nb,Bo,2\n"))
    assert (list(table.columns), len(table)) == (["imageId", "reader", "class"], 2)


def test_odd_text_in_valid_utf8_is_not_taken_for_cp1252(tmp_path):
    assert read_table(saved(tmp_path, "id,label\nZoë,扣滚剧囱扣\n")).frame.rows() == [("Zoë", "扣滚剧囱扣")]


def test_rows_keep_the_numbers_that_a_spreadsheet_shows(tmp_path):
    text = 'Title\n\nid,note,n\na,"two\nlines",1\n\nb,x,2\n'
    assert read_table(saved(tmp_path, text)).rows.tolist() == [4, 6]
    rows = [[], ["Title"], ["id", "n"], ["a", 1], [], ["b", 2]]
    assert read_table(book(tmp_path, data=rows)).rows.tolist() == [4, 6]


def test_a_row_of_units_is_passed_over_and_said(tmp_path):
    table = read_table(saved(tmp_path, "id,size,ratio\n,mm,-\na,1,2\nb,3,4\n"))
    assert table.rows.tolist() == [3, 4]
    assert "Passed over row 2" in table.notes[0]


def test_stray_quotes_short_rows_and_row_names(tmp_path):
    assert read_table(saved(tmp_path, 'id,probe,n\na,5" tip,1\nb,6" tip\n')).frame.rows() == [
        ("a", '5" tip', "1"),
        ("b", '6" tip', None),
    ]
    from_r = read_table(saved(tmp_path, '"size"\t"n"\n"a"\t1\t2\n"b"\t3\t4\n'))
    assert from_r.values("size").tolist() == ["1", "3"]


def test_a_late_word_in_a_column_of_numbers_is_kept(tmp_path):
    text = "id,size\n" + "".join(f"{i},{i}.5\n" for i in range(500)) + "500,n/a\n"
    assert read_table(saved(tmp_path, text), keep_text=lambda name: False).text("size")[-1] == "n/a"


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        ("id,note\na,x\nb,soft, pale\nc,y\n", "a.csv", "row 3 has more cells"),
        ('id,note\na,x\nb,"open\nc,y\n', "a.csv", "row 3 has a quotation mark"),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", "a.csv", "not like a header"),
        (bytes(range(256)), "a.csv", "Save it as CSV"),
        (b"PK\x03\x04cut off", "a.xlsx", "damaged"),
        (b"PAR1cut off", "a.parquet", "damaged"),
        ("{}", "a.json", "not a kind of table"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, content, name, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_table(saved(tmp_path, content, name))


def test_workbook_cells_are_as_typed_and_lose_no_digits(tmp_path):
    rows = [["id", "x", "day"], [1, 1.23456789e-12, datetime.date(2024, 1, 2)], ["007", 1 / 3, None]]
    table = read_table(book(tmp_path, data=rows))
    assert table.values("id").tolist() == ["1", "007"]
    assert table.text("x").cast(pl.Float64).to_list() == [1.23456789e-12, 1 / 3]
    assert table.values("day").tolist() == ["2024-01-02", None]


def test_the_sheet_is_found_or_asked_for(tmp_path):
    first, second = [["id", "x"], ["a", 1]], [["id", "x"], ["b", 2]]
    assert read_table(book(tmp_path, about=[["Read me"]], empty=[], data=first)).values("id") == ["a"]
    path = book(tmp_path, first=first, second=second)
    with pytest.raises(InputError, match=r"'first', 'second'.*--sheet"):
        read_table(path)
    assert read_table(path, sheet="Second").values("id") == read_table(path, sheet=2).values("id") == ["b"]


def test_a_workbook_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(extent, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="limit"):
        read_table(book(tmp_path, data=[["id"], ["a"]]))


def test_python_values_keep_their_type_and_file_values_are_text(tmp_path):
    frame = pd.DataFrame({"id": [1, 2, 3], "label": pd.array([1, None, 0], "Int64"), "mixed": [1, "skip", pd.NA]})
    table = read_table(frame)
    assert table.values("id").tolist() == [1, 2, 3]
    assert table.values("label").tolist() == [1, None, 0]
    assert table.values("mixed").tolist() == [1, "skip", None]
    pl.DataFrame({"id": [1, 2], "label": [1.0, np.nan]}).write_parquet(tmp_path / "a[1].parquet")
    table = read_table(tmp_path / "a[1].parquet")
    assert (table.values("id").tolist(), table.values("label").tolist()) == (["1", "2"], ["1", None])


def test_damaged_text_is_read_or_refused_but_never_crashes(tmp_path):
    rng = np.random.default_rng(0)
    outcomes = set()
    for _ in range(80):
        text = list(PLAIN * 2)
        for at in rng.integers(len(text), size=4):
            text[at] = rng.choice([",", ";", '"', "\n", "\r", "\t", "'", " ", "", "#", "\\"])
        try:
            outcomes.add(len(read_table(saved(tmp_path, "".join(text)), keep_text=lambda name: False)) >= 0)
        except InputError:
            outcomes.add(False)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    "text",
    [
        "sample,diagnosis\ns1,ASD\ns2,ID\ns3,ASD\n",
        "child,finding\ns1,ASD\ns2,ID\ns3,ID\n",
        ",dx,age\n0,ASD,5\n1,ID,6\n2,ASD,7\n",
    ],
)
def test_a_cell_that_says_id_is_not_the_header(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert read_table(tmp_path / "a.csv").rows.tolist() == [2, 3, 4]


@pytest.mark.parametrize(
    ("first", "second"), [("size,hue", "hue,size"), ("id,Ann", "id,Bo"), ("id,b,c,d,e,f,g", "id,b,c,d,e,g,f")]
)
def test_files_with_other_columns_that_were_joined_are_refused(tmp_path, first, second):
    row = ",".join("1234567"[: first.count(",") + 1])
    with pytest.raises(InputError, match="row 3 is a second header"):
        read_table(saved(tmp_path, "\n".join([first, row, second, row])))


def test_a_last_id_that_may_be_a_statistic_stays_if_no_mean_is_beside_it(tmp_path):
    assert len(read_table(saved(tmp_path, "id,size\nAnn,1\nBo,2\nMax,3\n"))) == 3


def test_a_value_may_be_its_columns_name(tmp_path):
    assert len(read_table(saved(tmp_path, "sample,dose\nblank,0\nsample,1\nsample,2\n"))) == 3
