from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest

from fewlabels import read_ratings

SUGGEST = "suggest items.csv --learner logistic --raters Ann=2,Bo=2"


@pytest.fixture
def truth(run, blobs):
    features, labels = blobs(120, gap=3)
    pl.DataFrame(features).write_csv("items.csv")
    pl.DataFrame(features).with_columns(label=pl.Series(labels.tolist())).write_csv("known.csv")
    return labels


def fill(path, truth):
    if path.suffix == ".csv":
        sheet = pl.read_csv(path)
        sheet.with_columns(label=pl.Series(truth[sheet["id"]].tolist())).write_csv(path)
        return sheet["id"].to_list()
    book = openpyxl.load_workbook(path)
    rows = list(book.worksheets[0].iter_rows(min_row=2, max_col=2))
    for id_cell, label_cell in rows:
        label_cell.value = truth[int(id_cell.value)]
    book.save(path)
    return [int(id_cell.value) for id_cell, _ in rows]


def sheets(pattern="*"):
    return sorted(Path("sheets").glob(pattern))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_sheets_come_back_with_their_raters(run, truth, suffix):
    asked = []
    for number in (1, 2):
        run(f"{SUGGEST} --budget 60 --out sheets/round{number}.{suffix}" + " --labels sheets" * (number - 1))
        for name in ("Ann", "Bo"):
            asked += [(row, name) for row in fill(Path(f"sheets/round{number}-{name}.{suffix}"), truth)]
    ratings = read_ratings("sheets")
    assert len(set(asked)) == 60
    assert sorted(zip(ratings.ids[ratings.target].astype(int), ratings.raters[ratings.rater], strict=True)) == sorted(
        asked
    )


def test_a_second_opinion_looks_like_any_other_question(run, truth):
    pl.DataFrame({"id": range(40), "rater": "Cy", "label": truth[:40].tolist()}).write_csv("cy.csv")
    run("suggest items.csv --learner logistic --labels cy.csv --raters Bo -n 40 --out next.csv")
    sheet = pl.read_csv("next-Bo.csv")
    again = (sheet["id"] < 40).to_numpy()
    assert sheet["label"].null_count() == 40
    assert "Cy" not in Path("next-Bo.csv").read_text()
    assert set(sheet.filter(again)["selected"]) == {"chosen"}
    assert 5 < again.sum() < 35
    assert np.ptp(np.flatnonzero(again)) > again.sum() + 5


def test_one_filled_sheet_stops_them_all(run, truth):
    run(f"{SUGGEST} --out sheets/next.csv")
    fill(Path("sheets/next-Bo.csv"), truth)
    before = [path.read_bytes() for path in sheets()]
    assert "next-Bo.csv has" in run(f"{SUGGEST} --seed 1 --out sheets/next.csv", fails=True)
    assert [path.read_bytes() for path in sheets()] == before


def test_an_empty_sheet_of_an_older_plan_goes(run, truth):
    run(f"{SUGGEST} --out sheets/next.csv")
    Path("team.csv").write_text("rater,cost\nAnn,50\nBo,1\n")
    assert "No sheet for 'Ann'" in run("suggest items.csv --raters team.csv --budget 9 --out sheets/next.csv")
    assert [path.name for path in sheets()] == ["next-Bo.csv"]


def test_only_the_available_pairs_with_no_features(run):
    Path("ids.csv").write_text("id\na\nb\nc\n")
    Path("may.csv").write_text("id,rater\na,Ann\nc,Ann\nb,Bo\n")
    run("suggest ids.csv --available may.csv --out sheets/next.csv")
    assert [sorted(pl.read_csv(path)["id"]) for path in sheets()] == [["a", "c"], ["b"]]


def test_slides_and_tiles_go_on_sheets_of_their_own(run, slides):
    slides(30)
    pl.read_csv("slides/labels.csv").head(4).with_columns(rater=pl.lit("Ann")).write_csv("first.csv")
    line = "suggest slides --raters Ann:bag=1,Ann:item=3,Bo:item=1 --budget 60 --labels first.csv"
    run(f"{line} --out sheets/one.csv")
    bags, tiles = (pl.read_csv(f"sheets/one-{name}.csv") for name in ("Ann-bags", "Bo-items"))
    assert (bags.columns[0], tiles.columns[0]) == ("bag", "id")
    bags.with_columns(label=pl.lit("normal")).write_csv("sheets/one-Ann-bags.csv")
    tiles.with_columns(label=pl.lit("tumour")).write_csv("sheets/one-Bo-items.csv")
    run(f"{line} sheets --out sheets/two.csv")
    assert not set(tiles["id"]) & {name for path in sheets("two-Bo*") for name in pl.read_csv(path)["id"]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--budget 5", "--raters"),
        ("--raters Ann=dear", "above 0"),
        ("--raters Ann=0,5", "Cannot read --raters"),
        ("--raters Ann=10 --budget 5", "buys nothing"),
        ("--raters A/B,A+B", "same name"),
        ("--raters nobody.csv", "Cannot read nobody.csv"),
    ],
)
def test_faults_leave_nothing(run, truth, options, message):
    assert message in run(f"suggest items.csv {options} --out sheets/next.csv", fails=True)
    assert not Path("sheets").exists()


def test_compare_plots_a_team_by_cost(run, truth):
    team = "--raters Ann=5,<b>=1 --accuracies Ann=0.95,<b>=0.8"
    run(f"compare known.csv {team} --learners logistic --budget 40 --batch 20 --folds 2 --repeats 1 --out out")
    curves = pl.read_csv("out/curves.csv")
    assert set(curves["strategy"]) == {"plan", "random", "uncertainty, Ann alone", "uncertainty, <b> alone"}
    assert curves.filter(strategy="uncertainty, Ann alone").select("cost", "cost_Ann").rows() == [(20, 20), (40, 40)]
    page = Path("out/report.html").read_text()
    assert "against cost" in page
    assert "&lt;b&gt; alone" in page
