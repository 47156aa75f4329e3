"""However a table is cut into blocks, `predict` gives what it gives for the table in one piece."""

import csv
import io
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from datetime import date, timedelta
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from fewlabels import ActiveLearner, InputError, load
from fewlabels.cli import main
from fewlabels.core import spill
from fewlabels.sources.streams import Stream
from fewlabels.tables import blocks, delimited, read_table, text, write_table
from fewlabels.tables.read import open_table

N = 40


@contextmanager
def small_blocks(rows=9, size=150):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_MOST_ROWS", rows)
        patch.setattr(blocks, "_COMPARED", 2 * rows)
        patch.setattr(text, "_READ", size)
        patch.setattr(delimited, "_PARSED", size)
        patch.setattr(delimited, "_PARSED_A_COLUMN", 0)
        yield


def predict(model, table, name="p.csv", *options):
    """What the command printed, and each file that it wrote."""
    folder, printed = Path(mkdtemp(dir=table.parent)), io.StringIO()
    with redirect_stdout(printed), redirect_stderr(printed):
        main(["predict", str(model), str(table), "--out", str(folder / name), *options])
    lines = printed.getvalue().replace(str(folder), "").splitlines()
    files = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    return [line for line in lines if not line.startswith(("Reading: ", "Predicting: ", "Drawing maps: "))], files


def assert_alike(model, table, *options, **sizes):
    said, files = predict(model, table, *options)
    with small_blocks(**sizes):
        said_in_blocks, in_blocks = predict(model, table, *options)
    assert said_in_blocks == said
    assert in_blocks.keys() == files.keys()
    for name, path in files.items():
        if path.suffix in (".csv", ".tsv", ".parquet"):
            frames = (
                read_table(each, keep_text=lambda name: name in ("id", "label", "bag", "file", "unusual")).frame
                for each in (path, in_blocks[name])
            )
            assert_frame_equal(*frames, abs_tol=1e-4)
            assert path.read_bytes()[:4] == in_blocks[name].read_bytes()[:4]  # a byte-order mark, and quotes
    return "\n".join(said), files


def cells(n=N, seed=0):
    """Columns of text, of which the first rows do not show the decimal mark or the order of day and month."""
    rng = np.random.default_rng(seed)
    days = [date(2024, 1 + i % 12, 1 + i % 11) + timedelta(15 * (i > n - 4)) for i in range(n)]
    return {
        "id": [f"{i:03}" for i in range(n)],
        "size": [f"{value:.4f}" for value in rng.normal(size=n)],
        "mass": [f"{value:.{3 if i < n - 3 else 1}f}" for i, value in enumerate(rng.uniform(1, 9, n))],
        "stain": rng.choice(["HE", "he", "IHC", "PAS", ""], n).tolist(),
        "taken": [day.isoformat() for day in days],
    }


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path, columns = tmp_path_factory.mktemp("model") / "m.fewlabels", cells(60, seed=1)
    loop = ActiveLearner(columns, learner="logistic")
    tall = np.array(columns["size"], float) + np.array(columns["mass"], float) / 3 > 1.7
    loop.tell(columns["id"], np.where(tall, "high", "low"))
    loop.model().save(path)
    return path


def put(name, row, cell):
    def change(columns):
        columns.setdefault(name, [""] * N)[row] = cell

    return change


def rename_ids(name, repeated=False):
    def change(columns):
        ids = columns.pop("id", None) or [f"k{i}" for i in range(N)]
        rest = dict(columns)
        columns.clear()
        columns |= {name: [*ids[:-1], ids[0 if repeated else -1]], **rest}

    return change


def dates_as(form):
    def change(columns):
        columns["taken"] = [date.fromisoformat(day).strftime(form) for day in cells()["taken"]]

    return change


CHANGES = {
    "no ids": lambda columns: columns.pop("id", None),
    "row names": rename_ids(""),
    "row names that repeat late": rename_ids("", repeated=True),
    "patients": rename_ids("patient"),
    "a patient who comes back": rename_ids("patient", repeated=True),
    "an id with an accent": put("note", -2, "Müller"),
    "a late gap": put("size", -3, "n/a"),
    "late thousands": put("mass", -1, "1,234.5"),
    "a late stain": put("stain", -1, "Congo"),
    "a late outlier": put("size", -5, "900"),
    "a line break": put("note", 17, 'one,\n"two"\r\nthree'),
    "a formula": put("stain", 30, "'=A1"),
    "a late cell with no name": put(" ", -4, "see me"),
    "day first": dates_as("%d/%m/%Y"),
    "month first": dates_as("%m/%d/%Y"),
    "dates unknown for a while": lambda columns: columns["taken"].__setitem__(slice(9, 20), ["unknown"] * 11),
    "sizes that begin late": lambda columns: columns["size"].__setitem__(slice(30), [""] * 30),
    "no stains": lambda columns: columns.update(stain=["other"] * N),
    "labels of bags": lambda columns: columns.update(bag=list("abcd" * 10), label=list("xxy " * 10)),
    "labels of items": lambda columns: columns.update(bag=list("abcd" * 10), label=list("xxy " * 9 + "yyyy")),
    "objects' numbers": lambda columns: columns.update(label=list(map(str, range(1, N + 1)))),
    "mice": lambda columns: columns.update(mouse=[f"m{chr(97 + i // 3)}" for i in range(N)]),
}
LAYOUTS = {
    "title": lambda rows: rows.__setitem__(slice(0), [["Study 12"], []]),
    "empty rows": lambda rows: [rows.insert(at, []) for at in (30, 19, 19, 10)],
    "second header": lambda rows: rows.insert(25, max(rows[:3], key=len)),
    "footer": lambda rows: rows.extend([[], ["Exported on Monday"], []]),
    "short row": lambda rows: rows[-6:-5] and rows.__setitem__(-6, rows[-6][:-1]),
}


def write_text(path, columns, separator=",", encoding="utf-8", end="\n", layouts=()):
    if separator == ";":
        swapped = str.maketrans(".,", ",.")
        columns = columns | {name: [cell.translate(swapped) for cell in columns[name]] for name in ("size", "mass")}
    rows = [list(columns), *map(list, zip(*columns.values(), strict=True))]
    for name in sorted(layouts):
        LAYOUTS[name](rows)
    with path.open("w", encoding=encoding, newline="") as file:
        for row in rows:
            line = io.StringIO()
            csv.writer(line, delimiter=separator).writerow(row)
            file.write(line.getvalue().removesuffix("\r\n") + end)
    return path


@settings(max_examples=25)
@given(
    changes=st.lists(st.sampled_from(list(CHANGES)), max_size=4, unique=True),
    layouts=st.sets(st.sampled_from(list(LAYOUTS)), max_size=2),
    form=st.sampled_from([",", ";", "\t", "parquet"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    out=st.sampled_from(["p.csv", "p.tsv", "p.parquet"]),
    rows=st.integers(8, 21),
    size=st.integers(101, 600),
)
def test_blocks_change_nothing(model, changes, layouts, form, encoding, end, out, rows, size):
    columns = cells()
    for name in changes:
        CHANGES[name](columns)
    if form == "parquet":
        pl.DataFrame(columns).write_parquet(table := model.with_name("new.parquet"), row_group_size=13)
    else:
        table = write_text(model.with_name("new.csv"), columns, form, encoding, end, layouts)
    assert_alike(model, table, out, rows=rows, size=size)


@pytest.mark.parametrize("change", CHANGES)
def test_what_shows_late_holds_for_the_first_block(model, tmp_path, change):
    CHANGES[change](columns := cells())
    said, _ = assert_alike(model, write_text(tmp_path / "new.tsv", columns, "\t"), rows=14, size=500)
    assert "Wrote 40 predictions" in said


def test_a_late_decimal_comma_settles_the_early_cells(model, tmp_path):
    columns = cells()
    expected = load(model).predict_proba(columns)
    columns["mass"] = [cell.replace(".", ",") for cell in columns["mass"]]
    with small_blocks():
        parts = list(load(model).predict_blocks(write_text(tmp_path / "new.tsv", columns, "\t")))
    assert [part.height for part in parts] == [9, 9, 9, 9, 4]
    assert pl.concat(parts)["id"].to_list() == columns["id"]
    np.testing.assert_allclose(pl.concat(parts).select("p_high", "p_low"), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (put("id", 37, "002"), "row 41: column 'id' has 1 id more than once: '002'"),
        (lambda columns: columns.update(id=columns["id"][:20] * 2), r"row 24: .* 20 ids .*'000', .*'007' and 12 more"),
        (put("id", 37, ""), "row 41 has no id"),
        (put("size", 37, "large"), "row 41: column 'size' holds 'large'"),
        (put("taken", 37, "soon"), "row 41: column 'taken' holds 'soon'"),
    ],
)
def test_a_fault_names_the_row_of_the_file_and_leaves_the_old_output(model, tmp_path, change, message):
    change(columns := cells())
    table = write_text(tmp_path / "new.csv", columns, layouts=["title"])
    (out := tmp_path / "p.csv").write_text("old")
    with small_blocks(), pytest.raises(InputError, match=message):
        load(model).write_predictions(table, out)
    assert out.read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.csv", "p.csv"]


@pytest.mark.parametrize(
    ("last", "message"),
    [('x,1,2,5" wide,2024-01-01', "Wrote 41"), ("x,1,2,HE,2024-01-01,7", "row 42 has more"), ('x,"1', "row 42 has a")],
)
def test_a_last_row_that_polars_does_not_take(model, tmp_path, last, message):
    table = write_text(tmp_path / "new.csv", cells())
    table.write_text(table.read_text() + last + "\n")
    assert message in assert_alike(model, table)[0]


def test_a_late_id_sets_the_mark_and_the_quotes_of_the_whole_output(model, tmp_path):
    put("id", -1, "é;=1")(columns := cells())
    _, files = assert_alike(model, write_text(tmp_path / "new.csv", columns))
    assert files["p.csv"].read_bytes().startswith('\ufeff"id"'.encode())


def test_an_embedding_that_the_last_block_lacks(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(19, 3))
    pl.DataFrame({"v": [*vectors[:-1].tolist(), None]}).write_parquet(table := tmp_path / "new.parquet")
    loop = ActiveLearner(table, learner="logistic")
    loop.tell(list(map(str, range(10))), vectors[:10, 0] > 0)
    loop.model().save(tmp_path / "m.fewlabels")
    assert "Wrote 19 predictions" in assert_alike(tmp_path / "m.fewlabels", table)[0]


def tiles():
    """Twelve slides of six patients. Every second patient's slides have two telling tiles."""
    slide, at = np.divmod(np.arange(72), 6)
    features = np.random.default_rng(0).normal(size=(2, 72)) + 6 * (slide // 2 % 2) * (at < 2)
    names = {
        "id": [f"t{i}" for i in range(72)],
        "bag": [f"s{i}" for i in slide],
        "group": [f"p{i}" for i in slide // 2],
    }
    return pl.DataFrame(names | {"a": features[0], "b": features[1]}), at


@pytest.mark.parametrize("labelled", ["bag", "group", "id", "bag id"])
def test_bags_are_never_parted(tmp_path, labelled):
    frame, at = tiles()
    loop = ActiveLearner(frame)
    for role in labelled.split():
        ill = frame.group_by(role, maintain_order=True).agg(pl.col("a").max() > 3.5)
        loop.tell(ill[role], np.where(ill["a"], "tumour", "normal"))
    loop.model().save(model := tmp_path / "m.fewlabels")
    shuffled = np.r_[:24, 24 + np.argsort(at[24:48], kind="stable"), 48:72]
    write_table(table := tmp_path / "new.csv", frame[shuffled].to_dict())
    assert "Wrote" in assert_alike(model, table)[0]
    with small_blocks():
        sizes = [len(block) for block in Stream(table, ActiveLearner(frame).items.recipe, ["bag"])]
    assert sizes == [12, 6, 30, 6, 12, 6]


@pytest.mark.parametrize("labelled", ["bag", "id"])
def test_maps_take_an_image_from_all_its_blocks(tmp_path, labelled):
    frame, at = tiles()
    frame = frame.with_columns(file="bag", x=pl.Series(at % 3 * 30), y=pl.Series(at // 3 * 30))
    ill = frame.group_by(labelled, maintain_order=True).agg(pl.col("a").max() > 3.5)
    loop = ActiveLearner(frame)
    loop.tell(ill[labelled], np.where(ill["a"], "tumour", "normal"))
    loop.model().save(model := tmp_path / "m.fewlabels")
    frame.head(18).write_parquet(table := tmp_path / "new.parquet")
    assert "has 3 heat maps" in assert_alike(model, table)[0]


def test_too_many_rows_for_a_workbook_are_refused_before_any_is_predicted(model, tmp_path, monkeypatch):
    monkeypatch.setattr("fewlabels.tables.spreadsheet.MAX_ROWS", 30)
    said, files = predict(model, write_text(tmp_path / "new.csv", cells()), "p.xlsx")
    assert said == ["Error: p.xlsx would have 40 rows, more than Excel holds. End the name with .csv or .parquet."]
    assert not files


def test_a_wide_table_waits_on_disk_with_its_gaps(tmp_path, monkeypatch):
    numbers = pl.DataFrame(np.random.default_rng(0).normal(size=(N, 4))).cast({"column_1": pl.Float32})
    frame = numbers.with_columns(id=pl.Series(cells()["id"]), gappy=pl.when(pl.nth(0) > 0).then(pl.nth(2)))
    frame.write_parquet(path := tmp_path / "wide.parquet")
    for module, name, value in ((spill, "LARGE", 50), (blocks, "_CELLS", 25), (blocks, "_FEWEST_ROWS", 1)):
        monkeypatch.setattr(module, name, value)
    table = open_table(path, None, lambda name: True)
    assert table.step == 4
    assert_frame_equal(pl.concat(piece.frame for piece in table.pieces()), frame)
