import csv

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from fewlabels.core.errors import InputError
from fewlabels.tables import read_table, table_like, write_table

TEXTS = ["=1+1", "+ve", "-ve", "@x", "'=a", "''+b", "'tis", "+", "-", "-1", "+/-", "007", 'a"b', "a,b;=c", "é\nx"]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_writing_and_reading_changes_nothing(tmp_path, suffix):
    rng = np.random.default_rng(0)
    pieces = ["=", "+", "-", "@", "'", '"', ",", ";", "\t", "a", "1", "é", "\n", "_x000D_"]
    texts = TEXTS + ["".join(rng.choice(pieces, 4)).strip() or "a" for _ in range(200)]
    numbers = rng.normal(size=len(texts)) * 10.0 ** rng.integers(-12, 12, len(texts))
    write_table(tmp_path / f"t{suffix}", {"id": np.arange(len(texts)), "=text": texts, "x": numbers})
    table = read_table(tmp_path / f"t{suffix}")
    assert table.values("=text").tolist() == texts
    np.testing.assert_allclose(table.text("x").cast(pl.Float64), numbers, rtol=1e-15)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
@pytest.mark.parametrize("seed", range(8))
def test_a_table_of_any_shape_comes_back(tmp_path, suffix, seed):
    rng = np.random.default_rng(seed)
    n, words = rng.integers(1, 30), [*TEXTS, "1E5", "3:15", "id", "NA", "a|b", "1,5", "Total", "# x", "扣", None]
    columns = {"id": [f"{at:03}" for at in range(n)]}
    for name in rng.permutation(["label", "a b", "'=x", "µ;m", "p_1", "7"])[: rng.integers(1, 7)].tolist():
        wholes = [int(value) for value in rng.integers(-(2**62), 2**62, n) >> rng.integers(62)]
        columns[name] = [rng.choice(np.array(words), n).tolist(), wholes, (rng.integers(9999, size=n) / 8).tolist()][
            rng.integers(3)
        ]
    write_table(tmp_path / f"t{suffix}", columns)
    table = read_table(tmp_path / f"t{suffix}")
    assert list(table.columns) == list(columns)
    for name, cells in columns.items():
        assert [type(old)(new) if new else new for old, new in zip(cells, table.values(name), strict=True)] == cells


def test_no_text_is_a_formula_and_plain_labels_stay(tmp_path):
    for name in ("t.csv", "t.xlsx"):
        write_table(tmp_path / name, {"text": TEXTS, "n": [-1.5] * len(TEXTS)})
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert [text for text, _ in rows if text[0] in "=+-@"] == ["+", "-", "-1", "+/-"]
    assert {n for _, n in rows} == {"-1.5"}
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]} == {"s"}


def test_a_refusal_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match=r"End the name with \.csv"):
        write_table(tmp_path / "t.json", {"id": [1]})
    with pytest.raises(InputError, match="too long"):
        write_table(tmp_path / "t.xlsx", {"id": ["x" * 40_000]})
    assert not list(tmp_path.iterdir())


def test_tables_come_back_in_the_callers_kind():
    columns = {"id": np.array([1, 2], object), "label": ["a", None]}
    for_pandas, for_others = table_like(pd.DataFrame(), columns), table_like(np.zeros((1, 1)), columns)
    assert isinstance(for_pandas, pd.DataFrame)
    assert for_pandas["id"].dtype == np.int64
    assert for_others.rows() == [(1, "a"), (2, None)]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_name_like_a_pattern_is_only_a_name(tmp_path, suffix):
    write_table(tmp_path / f"a.{suffix}", {"^a.*$": ["=x", "y"], "^b$": [1.5, None], "ab": ["u", "v"]})
    table = read_table(tmp_path / f"a.{suffix}")
    assert [table.text(name).to_list() for name in table.columns] == [["=x", "y"], ["1.5", None], ["u", "v"]]
