import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from fewlabels import ActiveLearner, load
from fewlabels.core.answers import Answers, Selected
from fewlabels.sources import tiles as tile_source

SIZE = 20


def cohort(n=30, seed=0, gap=4.0):
    """Slides of 20 tiles. Every second has five of tumour. The result has the tiles and their truth."""
    rng, slide, place = np.random.default_rng(seed), np.arange(n * SIZE) // SIZE, np.arange(n * SIZE) % SIZE
    truth = (slide % 2 == 1) & (place < 5)
    features = rng.normal(size=(len(slide), 6))
    features[:, :2] += gap / 2**0.5 * truth[:, None]
    ids = {"id": [f"t{row}" for row in range(len(slide))], "bag": [f"s{each}" for each in slide]}
    return pl.DataFrame(ids | dict(zip("abcdef", features.T, strict=True))), np.where(truth, "tumour", "normal")


def diagnose(loop, slides, names=("normal", "tumour"), **how):
    loop.tell([f"s{each}" for each in slides], [names[each % 2] for each in slides], level="bag", **how)
    return loop


def mark(loop, rows, labels, **how):
    loop.tell([f"t{row}" for row in rows], labels, **how)
    return loop


TILES, TRUTH = cohort()
NEW, NEW_TRUTH = cohort(seed=1)
NEW_SLIDES = ["normal", "tumour"] * 15


@pytest.mark.parametrize("slides", [[1], [0], [0, 1], [6, 7]])
def test_a_slide_label_or_two_leave_a_tile_loop_as_good_as_it_was(slides):
    alone = mark(ActiveLearner(TILES), range(80), TRUTH[:80])
    mixed = diagnose(mark(ActiveLearner(TILES), range(80), TRUTH[:80]), slides)
    assert mixed.levels == ("item", "bag")
    assert mixed.ask(1)[0].startswith("t")
    before, after = (np.mean(loop.predict(NEW) == NEW_TRUTH) for loop in (alone, mixed))
    assert after >= before - 0.005
    assert np.mean(mixed.predictions(NEW, "bag").labels == NEW_SLIDES) > 0.85


@pytest.mark.parametrize(("n_slides", "n_tiles"), [(0, 80), (30, 0), (30, 26), (2, 80)])
def test_every_mix_predicts_both_levels_and_saves(n_slides, n_tiles, tmp_path):
    loop = diagnose(mark(ActiveLearner(TILES), range(n_tiles), TRUTH[:n_tiles]), range(n_slides))
    loop.model().save(tmp_path / "model")
    loop.save(tmp_path / "loop")
    tiles, slides = (load(tmp_path / "model").predictions(NEW, level) for level in ("item", "bag"))
    assert tiles.ids.tolist() == NEW["id"].to_list()
    assert np.mean(tiles.labels == NEW_TRUTH) > 0.9
    assert np.mean(slides.labels == NEW_SLIDES) > 0.8
    for level, made, truth in (("item", tiles, TRUTH), ("bag", slides, NEW_SLIDES)):
        np.testing.assert_allclose(loop.predictions(NEW, level).proba, made.proba)
        pool = loop.predictions(level=level)
        assert np.mean(pool.labels == truth) > 0.8
        np.testing.assert_allclose(pool.proba.sum(axis=1), 1)
        np.testing.assert_allclose(load(tmp_path / "loop").predictions(level=level).proba, pool.proba, atol=1e-6)
        own = loop.predictions(level=level, labelled=False).proba
        np.testing.assert_allclose(own, loop.predictions(TILES, level).proba, atol=1e-6)


def test_both_levels_together_find_tiles_better_than_either():
    (tiles, truth), (new, new_truth) = cohort(60, gap=2.5), cohort(60, seed=1, gap=2.5)
    rows = [20, 21, 22, 30, 31, 32]

    def area(loop):
        return roc_auc_score(new_truth, loop.predictions(new, "item").proba[:, 1])

    marked = area(mark(ActiveLearner(tiles), rows, truth[rows]))
    diagnosed = area(diagnose(ActiveLearner(tiles), range(12)))
    assert area(diagnose(mark(ActiveLearner(tiles), rows, truth[rows]), range(12))) > max(marked, diagnosed)


def test_a_mark_in_a_slide_with_no_label_speaks_for_the_slide_and_teaches():
    loop = diagnose(ActiveLearner(TILES), range(20))
    before = loop.predictions(NEW, "item").proba
    assert loop.predict()[22] == "normal"
    mark(loop, range(440, 460), ["tumour"] + ["normal"] * 19)
    assert loop.predict()[22] == "tumour"
    assert not np.allclose(loop.predictions(NEW, "item").proba, before)


def test_a_tile_is_less_likely_a_sign_in_a_slide_that_looks_plain():
    model = diagnose(mark(ActiveLearner(TILES), range(20, 30), TRUTH[20:30]), range(30)).model()
    within, loose = (model.predictions(new, "item").proba[:, 1].reshape(30, -1) for new in (NEW, NEW.drop("bag")))
    np.testing.assert_allclose(within[1::2], loose[1::2])
    assert (within[::2] < loose[::2]).all()


def test_normal_slides_and_tumour_tiles_are_enough():
    loop = diagnose(ActiveLearner(TILES), [0, 2, 4, 6])
    mark(loop, [20, 21, 60, 61, 100, 101, 140], ["tumour"] * 7)
    assert roc_auc_score(NEW_TRUTH, loop.predictions(NEW, "item").proba[:, 1]) > 0.95
    assert np.mean(loop.predictions(NEW, "bag").labels == NEW_SLIDES) > 0.8


def test_conflicts_go_to_the_stronger_evidence():
    def verdicts(marks, **how):
        loop = diagnose(ActiveLearner(TILES), range(20), **how)
        mark(loop, [20, 21, 30, 31, *range(marks)], ["tumour"] * 2 + ["normal"] * 2 + ["tumour"] * marks)
        return loop.predict()[0], loop.predictions(level="item").labels[0]

    assert verdicts(1) == ("normal", "normal")
    assert verdicts(5) == ("tumour", "tumour")
    assert verdicts(5, gold=True) == ("normal", "normal")
    gold = mark(diagnose(ActiveLearner(TILES), range(20)), [0], ["tumour"], gold=True)
    assert gold.predict()[0] == "tumour"


def test_normal_slides_show_up_a_rater_who_sees_tumour_everywhere():
    rng, rows = np.random.default_rng(0), np.arange(0, 600, 2)
    loop = diagnose(ActiveLearner(TILES, learner="logistic"), range(30), rater="Bo")
    mark(loop, rows, np.where(rng.random(300) < 0.3, "tumour", TRUTH[rows]), rater="Bo")
    mark(loop, rows + 1, TRUTH[rows + 1], rater="Ann")
    assert loop.predict().tolist() == NEW_SLIDES
    assert np.mean(loop.predictions(level="item").labels[rows] == TRUTH[rows]) > 0.95
    on_tiles = loop.quality("item").columns
    assert on_tiles["rater"].tolist() == ["Ann", "Bo"]
    assert on_tiles["specificity"] == pytest.approx([1, 0.7], abs=0.08)
    assert loop.quality("bag").columns["accuracy"] == pytest.approx([1], abs=0.05)


def test_a_normal_slide_may_hold_a_class_that_no_slide_has():
    kinds = np.where((TRUTH == "normal") & (TILES["c"].to_numpy() > 0), "stroma", TRUTH)
    loop = mark(ActiveLearner(TILES, ["tumour", "stroma", "normal"]), range(120), kinds[:120])
    diagnose(loop, range(12))
    assert np.mean(loop.predictions(level="item").labels == kinds) > 0.9
    assert np.mean(loop.predictions(NEW, "bag").labels == NEW_SLIDES) > 0.85


@pytest.mark.parametrize("names", [("p", "q"), ("q", "p")])
def test_the_plain_class_is_found_whatever_its_name(names):
    loop = diagnose(ActiveLearner(TILES), range(20), names)
    mark(loop, [20, 21, 30, 31, 440], [names[code] for code in (1, 1, 0, 0, 1)])
    assert loop.predict()[22] == names[1]
    assert set(loop.predictions(level="item").labels[:SIZE]) == {names[0]}


def test_tiles_may_have_classes_of_their_own():
    grades = np.where(TRUTH == "tumour", np.where(TILES["c"] > 0, "G4", "G3"), "stroma")
    loop = mark(ActiveLearner(TILES, positive="cancer"), range(120), grades[:120])
    diagnose(loop, range(30), ("benign", "cancer"))
    tiles, slides = (loop.predictions(NEW, level) for level in ("item", "bag"))
    assert (tiles.scale.classes, slides.scale.classes) == (("G3", "G4", "stroma"), ("benign", "cancer"))
    assert np.mean((tiles.labels == "stroma") == (NEW_TRUTH == "normal")) > 0.95
    assert np.mean(slides.labels == ["benign", "cancer"] * 15) > 0.9
    assert roc_auc_score(NEW_TRUTH, loop.model().score_instances(NEW)["score"]) > 0.98
    assert set(loop.predictions(level="item").labels[TILES["bag"] == "s8"]) == {"stroma"}


@pytest.mark.parametrize("level", ["item", "bag"])
def test_no_label_of_a_tested_slide_reaches_its_model_from_the_other_level(level):
    rng = np.random.default_rng(0)
    features = np.repeat(rng.normal(size=(40, 12)), 5, axis=0) + 0.01 * rng.normal(size=(200, 12))
    tiles = pl.DataFrame(features).with_columns(bag=pl.format("s{}", pl.int_range(200) // 5))
    loop = diagnose(ActiveLearner(tiles), range(40))
    loop.tell(range(0, 200, 5), ["normal", "tumour"] * 20)
    assert loop.at(level).estimate().accuracy < 0.7


def test_large_slides_are_sampled_for_learning_and_all_scored(monkeypatch):
    monkeypatch.setattr(tile_source, "_AT_ONCE", 900)
    arrays = [part.drop("id", "bag").to_numpy() for part in TILES.partition_by("bag")]
    loop = ActiveLearner(arrays)
    loop.tell(range(30), NEW_SLIDES, level="bag")
    loop.tell([f"{bag}:{row}" for bag in (1, 3) for row in (1, 2, 9, 13)], ["tumour", "tumour", "normal", "normal"] * 2)
    assert len(loop.at("item").items) < 200
    made = loop.predictions(level="item")
    assert made.ids[21] == "1:1"
    assert made.proba[21, 1] == 1
    assert np.mean(made.labels == TRUTH) > 0.95
    plan = loop.plan(5, costs={"Ann": {"item": 1}}, available=[("5:7", "Ann")])
    assert plan["id"].to_list() == ["5:7"]


def test_a_plan_asks_for_tiles_of_positive_slides_and_for_slides_by_their_costs():
    loop = diagnose(ActiveLearner(cohort(gap=2.0)[0]), range(12), rater="Ann")
    cheap, dear = (loop.plan(10, costs={"Ann": {"bag": 10, "item": cost}}) for cost in (0.1, 1000))
    assert set(dear["level"]) == {"bag"}
    assert set(cheap["level"]) == {"item"}
    assert {int(name[1:]) // SIZE for name in cheap["id"]} <= set(range(1, 12, 2))
    loop.tell(cheap["id"], TRUTH[[int(name[1:]) for name in cheap["id"]]], rater="Ann")
    assert (loop.at("item").ratings.selected == Selected.CHOSEN).all()
    assert not set(loop.plan(10, costs={"Ann": {"item": 1}})["id"]) & set(cheap["id"])


def test_a_planned_tile_is_not_taken_for_the_bag_of_the_same_number():
    loop = ActiveLearner(TILES.drop("id").with_columns(bag=pl.int_range(600) // SIZE))
    costs = {"Ann": {"bag": 1}, "Bo": {"item": 1}}
    slides = loop.plan(30, costs=costs, available=["Ann"])["id"].to_numpy()
    loop.tell(slides, np.array(NEW_SLIDES)[slides], rater="Ann", level="bag")
    plan = loop.plan(5, costs=costs, available=[(21, "Bo")])
    loop.tell(plan["id"], ["tumour"], rater="Bo", level=plan["level"])
    assert (len(loop.ratings), len(loop.at("item").ratings)) == (30, 1)
    assert (loop.ratings.selected != Selected.GIVEN).all()


def test_hinted_marks_teach_but_judge_nobody():
    loop = diagnose(ActiveLearner(TILES), range(30))
    mark(loop, range(40), TRUTH[:40], rater="Ann")
    before = loop.predictions(NEW, "item").proba
    loop.add(Answers.of([f"t{row}" for row in range(40, 80)], ["tumour"] * 40, rater="Ann", hinted=True))
    assert loop.quality("item").columns["specificity"] == pytest.approx([1], abs=0.01)
    assert loop.predictions(level="bag").labels[2] == "normal"
    assert not np.allclose(loop.predictions(NEW, "item").proba, before)


def test_slides_that_only_hold_a_sign_do_not_make_tumour_the_commoner_class():
    (tiles, truth), (new, _) = cohort(gap=0), cohort(200, seed=1, gap=0)
    rows = [row for row in range(400) if row // SIZE % 2 and row % SIZE < 10]
    loop = diagnose(mark(ActiveLearner(tiles), rows, truth[rows]), [28, 29])
    assert loop.predictions(new, "bag").proba[:, 1].mean() < 0.62
