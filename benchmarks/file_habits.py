"""Small files of items and labels, and the habits with which people and their programs save them.

Nothing here uses fewlabels: the files are written with the csv module, openpyxl and pandas.
"""

import csv
import datetime
import io
import itertools
import random
from dataclasses import dataclass, field

import openpyxl
import pandas as pd

CLASSES, RATERS = ["tumour", "stroma", "nécrose"], ["Ann", "Bo", "Zoë"]


@dataclass
class Draft:
    """A table before it is saved. `names` has the heading of each column, and `doubt` what makes it ambiguous."""

    kind: str
    rows: list
    names: dict
    above: list = field(default_factory=list)
    below: list = field(default_factory=list)
    grid: list = field(default_factory=list)
    mark: str = "."
    number: object = None
    encoding: str = "utf-8"
    ends: tuple = ("\n",)
    doubt: str = ""


def draft(kind, numbered):
    """The clean items, long labels or wide labels. Either ids and classes are numbers, or both are words."""
    rng = random.Random(0)
    ids = rng.sample(range(1, 900), 30) if numbered else [f"c{i:03}" for i in range(30)]
    classes = [0, 1, 2] if numbered else CLASSES
    said = [(i, r, rng.choice(classes)) for i in ids for r in RATERS if r == "Ann" or rng.random() < 0.8]
    if kind == "long":
        rows = [{"id": i, "rater": r, "label": label} for i, r, label in said]
    elif kind == "wide":
        rows = [{"id": i, **dict.fromkeys(RATERS), **{r: label for j, r, label in said if j == i}} for i in ids]
    else:
        rows = [
            {
                "id": i,
                "area": round(rng.uniform(300, 30_000), 2),
                "ratio": round(rng.uniform(-1, 2), 3),
                "count": rng.randrange(200, 9000),
                "dose": None if at % 7 == 3 else round(rng.uniform(1, 9), 1),
                "stain": rng.choice(["H&E", "PAS", "Mü"]),
                "fixed": rng.random() < 0.5,
                "day": datetime.date(2023, 1, 1) + datetime.timedelta(rng.randrange(600)),
                "group": f"p{at % 10}",
                "label": None if at % 3 == 2 else rng.choice(classes),
            }
            for at, i in enumerate(ids)
        ]
    return Draft(kind, rows, {name: name for name in rows[0]})


def _set(**fields):
    return lambda d: vars(d).update(fields)


def _headings(change):
    return lambda d: d.names.update({key: change(name) for key, name in d.names.items()})


def _called(**names):
    return lambda d: d.names.update({key: name for key, name in names.items() if key in d.names})


def _cells(change, *keys):
    def habit(d):
        for at, row in enumerate(d.rows):
            row.update({key: change(row[key], at) for key in keys if key in row})

    return habit


def _labels(change):
    return _cells(lambda value, at: None if value is None else change(value, at), "label", *RATERS)


def _gaps(*words):
    return _cells(lambda value, at: words[at % len(words)] if value is None else value, "dose", "label", *RATERS)


def _dates(form):
    return _cells(lambda day, at: day.strftime(form), "day")


def _column(heading, value, first=True, kinds=("items", "long", "wide")):
    def habit(d):
        if d.kind in kinds:
            key = f"added {len(d.names)}"
            d.names = {key: heading, **d.names} if first else {**d.names, key: heading}
            for at, row in enumerate(d.rows):
                row[key] = value(at)

    return habit


def _thousands(separator=None):
    def typed(number, mark):
        return f"{number:,}".translate({44: separator or {".": ",", ",": "."}[mark], 46: mark})

    return _set(number=typed)


def _reshaped(change):
    return lambda d: d.grid.append(change)


def _reversed_columns(d):
    keys = list(d.names)[::-1]
    d.names = {key: d.names[key] for key in (["id", *keys] if d.kind == "wide" else keys)}


def _banner(d):
    d.above = [["Sample", "Results", *[None] * (len(d.names) - 2)]]


def _ditto(d):
    if d.kind == "long":
        for row, above in reversed(list(zip(d.rows[1:], d.rows, strict=False))):
            row["id"] = None if row["id"] == above["id"] else row["id"]
        d.doubt = "has a label but no"


def _merged(d):
    if d.kind == "items":
        for at, row in enumerate(d.rows):
            row["group"] = None if at % 3 else f"p{at // 3}"
        d.doubt = "fill it down"


def _twice(d):
    if d.kind == "items":
        d.rows.append({**d.rows[0], "area": 512.25})
        d.doubt = "more than once"


def _as_float(value, at):
    return f"{value}.0" if type(value) is int else value


def _save_text(separator=",", mark=".", suffix=".csv", quoting=csv.QUOTE_MINIMAL, pad="", first=""):
    def save(d, stem):
        d.mark, lines, ends = mark, [first] if first else [], itertools.cycle(d.ends)
        for row in _grid(d, typed=quoting == csv.QUOTE_NONNUMERIC):
            cells = []
            for cell in row:
                csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerow([cell])
                cells.append("" if cell is None else text.getvalue().removesuffix("\r\n"))
            lines.append((separator + pad).join(cells))
        text = "".join(line + next(ends) for line in lines)
        path = stem.with_suffix(suffix)
        path.write_bytes(("\ufeff" * d.encoding.startswith("utf-16") + text).encode(d.encoding))
        return path

    return save


def _save_book(before=(), after=(), as_text=False, hidden=False, corner=(0, 0), painted=False, twin=False):
    def save(d, stem):
        book, rows = openpyxl.Workbook(), _grid(d, typed=not as_text)
        book.remove(book.active)
        table = [[]] * corner[0] + [[None] * corner[1] + row for row in rows]
        for name, cells in [*before, ("Data", table), *after, *[("Data (2)", table[:9])] * twin]:
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if hidden and name != "Data" else "visible"
            for row in cells:
                sheet.append(row)
        if painted:
            book["Data"].cell(2000, 60).font = openpyxl.styles.Font(bold=True)
        d.doubt = "|".join(filter(None, [d.doubt, "--(labels-)?sheet" * (twin and not hidden)]))
        book.save(stem.with_suffix(".xlsx"))
        return stem.with_suffix(".xlsx")

    return save


def _save_parquet(indexed):
    def save(d, stem):
        frame = pd.DataFrame(d.rows)
        (frame.set_index("id") if indexed else frame).to_parquet(stem.with_suffix(".parquet"))
        return stem.with_suffix(".parquet")

    return save


def _grid(d, typed):
    def cell(key, value):
        measured = type(value) in (int, float) and key in ("area", "ratio", "count", "dose")
        if measured and d.number:
            return d.number(value, d.mark)
        if value is None or typed:
            return value
        return str(value).replace(".", d.mark) if measured else str(value)

    rows = [list(d.names.values()), *([cell(key, row[key]) for key in d.names] for row in d.rows)]
    for change in d.grid:
        rows = change(rows)
    return [*d.above, *rows, *d.below]


_ABOUT = ("Read me", [["Study 12"], ["Scored in March"]])
_FACTS = ("Info", [["Study", "Colon 12"], ["Scanner", "B"], ["Exported", "2024-03-01"]])
_LEGEND = ("Legend", [["class", "meaning"], *([name, f"Mostly {name}"] for name in CLASSES)])
_CODEBOOK = ("Codebook", [["Column", "Meaning"], ["id", "Names the cell"], ["label", "What it is"]])
_PIVOT = ("Summary", [["label", "n"], *([name, 10 + at] for at, name in enumerate(CLASSES))])

FORMATS = {
    "csv": _save_text(),
    "semicolons": _save_text(";"),
    "semicolons, decimal commas": _save_text(";", ","),
    "tabs": _save_text("\t", suffix=".tsv"),
    "tabs in .txt, decimal commas": _save_text("\t", ",", ".txt"),
    "tabs in .CSV": _save_text("\t", suffix=".CSV"),
    "tabs in .xls, as ImageJ saves": _save_text("\t", suffix=".xls"),
    "bars": _save_text("|"),
    "quoted decimal commas": _save_text(",", ","),
    "all quoted": _save_text(quoting=csv.QUOTE_ALL),
    "text quoted": _save_text(quoting=csv.QUOTE_NONNUMERIC),
    "a space after commas": _save_text(pad=" "),
    "a sep= line": _save_text(";", ",", first="sep=;"),
    "xlsx": _save_book(),
    "xlsx, all text": _save_book(as_text=True),
    "xlsx from C4": _save_book(corner=(3, 2)),
    "xlsx, a far cell formatted": _save_book(painted=True),
    "xlsx, empty sheets": _save_book([("Sheet1", [])], [("Sheet3", [])]),
    "xlsx, notes first": _save_book([_ABOUT, _FACTS]),
    "xlsx with a legend": _save_book(after=[_LEGEND]),
    "xlsx with a codebook": _save_book([_CODEBOOK]),
    "xlsx with a summary": _save_book(after=[_PIVOT]),
    "xlsx, an old copy hidden": _save_book(hidden=True, twin=True),
    "xlsx, two tables": _save_book(twin=True),
}
WHOLE_FORMATS = {"parquet": _save_parquet(False), "parquet, ids as index": _save_parquet(True)}
"""These have no room for habits."""

HABITS = {
    "encoding": {name: _set(encoding=name) for name in ("utf-8-sig", "utf-16-le", "utf-16-be", "cp1252")},
    "line ends": {
        "CRLF": _set(ends=("\r\n",)),
        "CR": _set(ends=("\r",)),
        "CRCRLF": _set(ends=("\r\r\n",)),
        "mixed line ends": _set(ends=("\n", "\r\n", "\n")),
    },
    "names": {
        "item, annotator, class": _called(id="item", rater="annotator", label="class", group="patient"),
        "task, worker": _called(id="task", rater="worker", group="subject"),
        "Item ID, Worker ID": _called(id="Item ID", rater="Worker ID", label="Class Label", group="Patient ID"),
        "sample, reader": _called(id="sample_id", rater="reader", label="diagnosis", group="case_no"),
        "camel case": _called(id="imageId", rater="userId", label="className", group="donorId"),
        "Sample name, Annotated by": _called(id="Sample name", rater="Annotated by", label="Annotation"),
        "file, Rater name": _called(id="File name", rater="Rater name", label="Labels"),
        "R's dotted names": _called(id="cell.id", rater="rater.id", group="patient.id"),
    },
    "headings": {
        "upper-case headings": _headings(str.upper),
        "title-case headings": _headings(str.title),
        "spaces around headings": _headings(" {} ".format),
        "no-break spaces after headings": _headings("{}\xa0".format),
        "line breaks in headings": _headings(lambda name: name.replace(" ", "\n") + "\n"),
    },
    "above": {
        "a title": _set(above=[["Study 12"]]),
        "a title and a gap": _set(above=[["Study 12, second reading"], []]),
        "facts above": _set(above=[["Study:", "Colon 12"], ["Date:", "2024-03-01"], ["Operator:", "Ann"], []]),
        "facts right above": _set(above=[["Exported", "2024-03-01"], ["Version", 3]]),
        "comment lines": _set(above=[["# exported by the scanner"], ["# one row each; sizes in µm"]]),
        "empty rows above": _set(above=[[], [None, None]]),
        "a banner over the headings": _banner,
    },
    "below": {
        "empty rows below": _set(below=[[None] * 3] * 40),
        "a remark below": _set(below=[[], ["Exported on 1 March 2024"]]),
        "a count below": _set(below=[[], ["Total", 30]]),
    },
    "grid": {
        "empty rows between": _reshaped(lambda rows: [*rows[:5], [], *rows[5:9], [None] * len(rows[0]), *rows[9:]]),
        "an empty row under the headings": _reshaped(lambda rows: [rows[0], [], *rows[1:]]),
        "an empty first column": _reshaped(lambda rows: [[None, *row] for row in rows]),
        "an empty column between": _reshaped(lambda rows: [[row[0], None, *row[1:]] for row in rows]),
        "empty last columns": _reshaped(lambda rows: [[*row, None, None] for row in rows]),
        "a separator after each data row": _reshaped(lambda rows: [rows[0], *([*row, None] for row in rows[1:])]),
        "two files joined": _reshaped(lambda rows: [*rows[:12], rows[0], *rows[12:]]),
        "two files joined, one in capitals": _reshaped(
            lambda rows: [*rows[:12], [name and name.upper() for name in rows[0]], *rows[12:]]
        ),
        "empty last cells dropped": _reshaped(lambda rows: [row[:-1] if row[-1] is None else row for row in rows]),
    },
    "order": {"columns reversed": _reversed_columns, "rows shuffled": lambda d: random.Random(1).shuffle(d.rows)},
    "index": {
        "pandas' index": _column(None, lambda at: at),
        "pandas' index after filtering": _column(None, lambda at: 3 * at + at % 2),
        "pandas' index after concat": _column(None, lambda at: at % 16),
        "pandas' index saved twice": lambda d: [_column(name, int)(d) for name in ("Unnamed: 0", None)],
        "R's row names": _column(None, lambda at: str(at + 1)),
        "R's row names read again": _column("X", lambda at: at + 1),
        "readr's row names": _column("...1", lambda at: at + 1),
        "an index column": _column("index", lambda at: at),
        "a running number": _column("No.", lambda at: at + 1),
        "a running number after filtering": _column("No.", lambda at: at + at // 7 + 1, kinds=("items", "long")),
    },
    "extra": {
        "a comment column": _column("Comment", lambda at: {2: "blurred, look again", 9: "odd"}.get(at), False,
                                    ("long", "wide")),
        "free text": _column("Notes", lambda at: f'seen; "{at}" times,\nsee log', False),
        "a time stamp": _column("created_at", lambda at: f"2024-03-01 10:{at % 60:02}:00", False, ("long", "wide")),
        "seconds taken": _column("seconds", lambda at: 3 + at % 11, False, ("long",)),
        "an empty named column": _column("checked", lambda at: None, False),
        "a constant column": _column("study", lambda at: "Colon 12", False),
        "the id only in its first row": _ditto,
        "an id twice": _twice,
        "the group only in its first row": _merged,
        "a rater's remarks": _column("Bo's comments", lambda at: {4: "fold"}.get(at), False, ("wide",)),
        "a rater's confidence": _column("Ann confidence", lambda at: at % 3, False, ("wide",)),
        "a count of those who agree": _column("n_agree", lambda at: 1 + at % 2, False, ("wide",)),
    },
    "numbers": {
        "thousands separators": _thousands(),
        "spaces in thousands": _thousands(" "),
        "no-break spaces in thousands": _thousands("\xa0"),
        "apostrophes in thousands": _thousands("'"),
        "scientific notation": _set(number=lambda n, mark: f"{n:.7E}".replace(".", mark)),
        "three decimals": _set(number=lambda n, mark: f"{n:.3f}".replace(".", mark)),
        "plus signs": _set(number=lambda n, mark: f"{n:+}".replace(".", mark)),
        "no zero before the mark": _set(number=lambda n, mark: str(n).removeprefix("0").replace(".", mark)),
        "padded numbers": _set(number=lambda n, mark: f"{n:10}".replace(".", mark)),
    },
    "gaps": {
        f"gaps as {' and '.join(words)}": _gaps(*words)
        for words in (["NA"], ["n/a", "N/A"], ["NaN"], ["#N/A"], ["NULL"], ["-"], [" "])
    },
    "dates": {
        f"dates as {form}": _dates(form)
        for form in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d-%b-%y", "%B %d, %Y", "%Y/%m/%d", "%Y-%m-%dT00:00:00Z",
                     "%m/%d/%Y 12:00:00 AM", "%a, %d %b %Y", "%d%b%Y", "%Y%m%d", "%Y%m%d_000000",
                     "%Y:%m:%d 00:00:00", "%B %dth, %Y")
    },
    "cells": {
        "labels in mixed case": _labels(lambda v, at: v.upper() if at % 4 == 1 and isinstance(v, str) else v),
        "spaces after labels": _labels(lambda v, at: f"{v} " if at % 3 else v),
        "labels as 1.0": _labels(_as_float),
        "ids as 12.0": _cells(_as_float, "id"),
        "spaces around ids": _cells(lambda v, at: f" {v} " if at % 2 else v, "id", "group", "rater"),
        "raters and stains in mixed case": _cells(lambda v, at: v.lower() if at % 5 == 4 else v, "rater", "stain"),
        "TRUE and FALSE": _cells(lambda v, at: str(v).upper(), "fixed"),
    },
}  # fmt: skip
"""By family. A file takes at most one habit of each."""
