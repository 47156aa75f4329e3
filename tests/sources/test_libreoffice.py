"""Sheets that LibreOffice has opened and saved."""

import csv
import shutil
import subprocess

import numpy as np
import openpyxl
import pytest

from fewlabels.core.errors import InputError
from fewlabels.sources import read_answers, read_items, read_ratings, write_sheet
from fewlabels.tables import read_table

pytestmark = pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")

IDS = [
    *["007", "7", "1E5", "100000", "1-2", "SEPT2", "12345678901234567890", "12345678901234567891", "a.svs:10:20"],
    *["3:15", "3:150", "1.10", "1.1", "12.0", "12", "1,5", "1/2", "2024-01-02", "TRUE", "50%", "$5", "(5)", "1e-3"],
    *["=1+1", "+ve", "-3", "-x", "@home", "'q", "é ü", "a;=2+2", 'say "hi"', "#N/A"],
]
TEXTS = ["=1+1", "+ve", "-ve", "@SUM(1)", "x,=2+2", "plain"]
CLASSES = ["+ve", "-ve", "=odd", "+"]
LABELS = [CLASSES[at % 4] for at in range(len(IDS))]
NOTES = [TEXTS[at % 6] for at in range(len(IDS))]
SELECTED = [1 + (at % 3 == 0) for at in range(len(IDS))]
# The second way of opening has "detect special numbers" on, and so makes dates and times as Excel does.
OPENINGS = {"plain": "CSV:44,34,76,1", "eager": "CSV:44,34,76,1,,1033,false,true"}
SAVINGS = {"csv": "csv:Text - txt - csv (StarCalc):59,34,76", "xlsx": "xlsx", "xls": "xls", "ods": "ods"}
TRIPS = [("plain", "xlsx"), ("eager", "csv"), ("eager", "ods"), ("book", "xls"), ("book", "xlsx")]


@pytest.fixture(scope="module")
def items():
    return read_items({"id": IDS, "note": NOTES, "size": np.arange(len(IDS)) ** 2 / 7})


@pytest.fixture(scope="module")
def saved(tmp_path_factory, items):
    folder = tmp_path_factory.mktemp("sheets")
    for name in ("next.csv", "next.xlsx"):
        write_sheet(folder / name, items, range(len(IDS)), SELECTED, [2.5] * len(IDS), CLASSES, strict=True)
    with (folder / "next.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    book = openpyxl.load_workbook(folder / "next.xlsx")
    for at, label in enumerate(LABELS, start=1):
        rows[at][1] = f"'{label}" if len(label) > 1 else label
        book.active.cell(at + 1, 2, label).data_type = "s"
    book.save(folder / "next.xlsx")
    for name, width in (("next.csv", None), ("unchecked.csv", -1)):
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(row[:width] for row in rows)
    for opening, saving in TRIPS:
        given = ["next.xlsx"] if opening == "book" else [f"--infilter={OPENINGS[opening]}", "next.csv", "unchecked.csv"]
        command = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
        command += ["--convert-to", SAVINGS[saving], "--outdir", opening, *given]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.parametrize(("opening", "saving"), TRIPS)
def test_a_sheet_comes_back_as_it_was(saved, items, opening, saving):
    path = saved / opening / f"next.{saving}"
    answers = read_answers(path, items=items)
    assert (answers.id.tolist(), answers.label.tolist(), answers.selected.tolist()) == (IDS, LABELS, SELECTED)
    assert answers.weight.tolist() == [2.5 if how == 2 else 1 for how in SELECTED]
    assert read_table(path).values("note").tolist() == NOTES


def test_nothing_became_a_formula(saved):
    for path in saved.glob("*/next.xlsx"):
        assert "f" not in {cell.data_type for row in openpyxl.load_workbook(path).active for cell in row}


def test_without_the_check_column_mangled_ids_are_named(saved, items):
    with pytest.raises(InputError, match=r"unchecked\.csv, row"):
        read_ratings(saved / "eager" / "unchecked.csv", items)
