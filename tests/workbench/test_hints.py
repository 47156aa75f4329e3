"""What is shown to whom, and what that makes of their labels."""

from io import BytesIO

import numpy as np
from PIL import Image

from fewlabels.core.answers import Selected
from fewlabels.project.learning import Snapshot
from fewlabels.report.colours import class_colours, rgb


def overlay(rater, **query):
    """The colour in the middle of each tile, by id."""
    tiles = (rater.call("scene/overlay", file="s.png", level=9, col=col, row=0, **query) for col in (0, 1))
    pixels = np.hstack([np.asarray(Image.open(BytesIO(tile))) for tile in tiles])
    return {f"s.png:{x}:{y}": pixels[y + 8, x + 8].tolist() for x in range(0, 320, 16) for y in range(0, 160, 16)}


def test_a_grid_is_hinted_for_who_saw_it_and_one_undo_takes_it_back(table_bench):
    owner = table_bench.owner
    assert owner.call("grid")["items"] == []
    blind = table_bench.work(20)
    table_bench.train()
    grid = owner.ids("grid", label="b", n=12)
    assert {table_bench.truth[name] for name in grid} == {"b"}
    assert not set(grid) & set(table_bench.rater("Bo").ids("grid", label="b"))
    table_bench.rater("Ann").say({grid[0]: "b"})
    batch = table_bench.restarted().owner.say(dict.fromkeys(grid, "b"))
    assert table_bench.said("hinted", "owner") == {**dict.fromkeys(blind, False), **dict.fromkeys(grid, True)}
    assert table_bench.said("hinted", "Ann") == {grid[0]: False}
    owner.call("undo", batch)
    assert list(table_bench.said(rater="owner")) == blind


def test_labelling_all_the_grids_leaves_the_audit_blind_and_its_interval_tight(table_bench):
    table_bench.work(10)
    table_bench.train()
    while (grid := table_bench.owner.call("grid", n=100))["items"]:
        table_bench.owner.say({item["id"]: grid["label"] for item in grid["items"]})
    audit = table_bench.work(100, audit=True)
    assert len(audit) > 25
    assert {(table_bench.said("hinted")[name], table_bench.said("selected")[name]) for name in audit} == {(False, 2)}
    table_bench.train()
    progress = table_bench.owner.call("progress")
    assert progress["hinted"] > 200
    assert progress["estimate"]["labels"] <= 10 + len(audit)
    assert progress["estimate"]["low"] > 0.75


def test_the_heat_map_hints_at_all_but_the_audit(slide_bench):
    first, owner = slide_bench.work(20), slide_bench.owner
    slide_bench.train()
    assert {name for name, colour in overlay(owner).items() if colour[3]} == set(first)
    second = slide_bench.work(5)
    colours = dict(zip("ab", map(rgb, class_colours(2)), strict=True))
    painted = overlay(owner, show="guess")
    assert np.mean([painted[name][:3] == colours[label] for name, label in slide_bench.truth.items()]) > 0.95
    third = slide_bench.work(30)
    hinted, selected = slide_bench.said("hinted"), slide_bench.said("selected")
    assert not any(hinted[name] for name in first + second)
    assert [hinted[name] for name in third if selected[name] == Selected.AUDIT] == [False] * 6
    assert np.mean([hinted[name] for name in third]) > 0.5


def test_nothing_that_is_shown_depends_on_the_guess_for_an_audit_item(slide_bench):
    slide_bench.work(20)
    slide_bench.train()
    owner, guesses = slide_bench.owner, slide_bench.desk.model.items

    def shown():
        grid = owner.call("grid", label="a", n=200)
        return overlay(owner, show="guess"), overlay(owner, show="guess", label="a"), grid

    before, rows = shown(), [slide_bench.desk.board.rows[name] for name in owner.ids(n=100, audit=True)]
    assert len(rows) > 20
    guesses.proba[rows], guesses.best[rows] = guesses.proba[rows, ::-1], 1 - guesses.best[rows]
    assert shown() == before


def test_no_route_tells_a_rater_what_another_said(slide_bench):
    ann, bo = map(slide_bench.rater, ("Ann", "Bo"))
    done = slide_bench.work(20)
    slide_bench.train()
    kept, rows = slide_bench.desk.withheld(2), slide_bench.desk.board.rows
    name = next(name for name in slide_bench.truth if name not in done and not kept[rows[name]])
    before = overlay(bo, show="guess")
    ann.say({name: "b", "s.png": "b"})
    fits = bo.call("status")["model"]
    slide_bench.trainer.step()
    assert bo.call("status")["model"] == fits + 1
    assert overlay(bo, show="guess")[name] == before[name]
    assert not any(colour[3] for colour in overlay(bo).values())
    assert name not in bo.ids("grid", label="b", n=200)
    assert bo.call("item", id=name)["mine"] is bo.call("scene", file="s.png")["mine"] is None
    progress = bo.call("progress")
    assert {(count["mine"], count["team"]) for count in progress["counts"]} == {(0, None)}
    assert ([rater["name"] for rater in progress["raters"]], bo.call("history")["batches"]) == (["Bo"], [])


def test_a_region_labels_what_it_covers_but_spares_the_audit_under_a_heat_map(slide_bench):
    owner = slide_bench.owner
    corner = {"file": "s.png", "points": [[0, 0], [37, 0], [37, 16], [0, 16]], "label": "a"}
    assert owner.call("scene/labels", corner)["taken"] == 2
    owner.call("scene/labels", {"file": "s.png", "points": [[319, 159]], "label": "b"})
    assert slide_bench.said() == {"s.png:0:0": "a", "s.png:16:0": "a", "s.png:304:144": "b"}
    assert slide_bench.train()["state"] == "ready"
    overlay(owner, show="guess")
    half = {"file": "s.png", "points": [[0, 16], [160, 16], [160, 160], [0, 160]], "label": "a", "key": "k"}
    answer = owner.call("scene/labels", half)
    assert answer["taken"] + answer["kept_back"] == 90 > answer["taken"]
    assert owner.call("scene/labels", half) == answer
    answers = Snapshot.of(slide_bench.project).answers
    assert (answers.hinted.sum(), set(answers.selected.tolist())) == (answer["taken"], {Selected.CHOSEN})


def test_a_learner_that_repeats_its_labels_does_not_show_them(bench_of):
    sizes = np.r_[np.arange(60.0), 1000 + np.arange(60.0), -500]
    bench = bench_of({"size": sizes}, learner="parzen")
    bench.rater("Ann").say({str(row): "ab"[row >= 60] for row in range(0, 121, 2)})
    bench.trainer.step()
    assert bench.desk.model.items.best[[0, 1, 120]].tolist() == [-1, 0, -1]
    bench.reporter.step()
    held_out = Snapshot.of(bench.project).loop().cross_validated()
    np.testing.assert_allclose(bench.desk.model.items.proba[::2], held_out[::2], atol=1e-6)


def test_the_audit_does_not_draw_from_what_the_grids_left(table_bench):
    table_bench.work(10)
    table_bench.train()
    for label in "ab":
        table_bench.owner.say(dict.fromkeys(table_bench.owner.ids("grid", label=label, n=80), label))
    board, audit = table_bench.desk.board, table_bench.work(300, audit=True)
    hinted, order = table_bench.said("hinted"), [board.ids[row] for row in board.audit_order]
    assert not any(map(hinted.get, order[: max(map(order.index, audit))]))
    assert len(audit) > 25
    assert table_bench.owner.call("next")["left"] > 50


def test_grids_make_a_check_due_and_are_no_reason_to_stop(table_bench):
    owner = table_bench.owner
    table_bench.work(20)
    assert not table_bench.train()["check"]
    for label in "ab":
        owner.say(dict.fromkeys(owner.ids("grid", label=label, n=60), label))
    assert owner.call("progress")["updating"]
    assert table_bench.train()["check"]
    progress = owner.call("progress")
    assert (progress["updating"], progress["advice"]["stop"]) == (False, False)
    table_bench.work(10)
    table_bench.work(30, audit=True)
    assert not table_bench.train()["check"]
    assert "the last 20 labels" in owner.call("progress")["advice"]["text"]
    assert owner.call("progress")["estimate"]["accuracy"] > 0.9


def test_the_legend_counts_every_tile(slide_bench):
    slide_bench.work(20)
    slide_bench.train()
    assert slide_bench.owner.call("scene/guess", file="s.png")["counts"] == {"a": 100, "b": 100}


def test_a_slide_that_is_an_audit_question_has_no_map_until_it_is_answered(bench_of, tmp_path):
    (tmp_path / "slides").mkdir()
    for n in range(8):
        pixels = np.random.default_rng(n).integers(0, 60, (32, 32, 3)) + [(150, 40, 90), (60, 40, 150)][n % 2]
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / "slides" / f"{n}.png")
    bench = bench_of(tmp_path / "slides", learner="auto", reading={"tile": 16, "slide_mpp": 0.5})
    owner = bench.owner
    owner.say({f"{n}.png": "ab"[n % 2] for n in range(4)})
    bench.train()
    (slide,) = owner.ids(n=1, audit=True)

    def shown():
        tile = owner.call("scene/overlay", file=slide, level=5, col=0, row=0, show="guess")
        counts = owner.call("scene/guess", file=slide)["counts"]
        return np.asarray(Image.open(BytesIO(tile))).any(), any(counts.values())

    assert shown() == (False, False)
    owner.say({slide: "a"})
    assert (bench.said("hinted")[slide], bench.said("selected")[slide]) == (False, Selected.AUDIT)
    assert shown() == (True, True)
    assert owner.call("progress")["slides"] == 5
