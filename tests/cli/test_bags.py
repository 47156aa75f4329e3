from pathlib import Path

import h5py
import numpy as np
import polars as pl
import pytest
from PIL import Image

TRAIN = "train slides --labels slides/labels.csv --out out"


def read(path):
    return pl.read_csv(path, schema_overrides={"id": pl.String})


def maps(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_from_slide_labels_to_maps(run, slides):
    slides(6), slides(["001", "A.1"], "new", seed=1)
    run(TRAIN)
    trained = read("out/predictions.csv")
    assert trained["cv_label"].to_list() == trained["label"].to_list() == ["normal", "tumour"] * 3
    assert maps("out/heatmaps") == [f"s{i}.png" for i in range(6)]
    assert Path("out/report.html").read_text().count("Heat map of") == 6

    run("predict out/model.fewlabels new --out new.csv")
    run("evaluate out/model.fewlabels new --labels new/labels.csv --out test")
    predicted, scores = read("new.csv"), read("new_instances.csv")
    assert predicted.select("id", "label").rows() == [("001", "normal"), ("A.1", "tumour")]
    assert set(scores.top_k(3, by="score")["id"]) == {"A.1:0:0", "A.1:256:0", "A.1:512:0"}
    assert read("test/predictions.csv").equals(predicted)
    for name, p in predicted.select("id", "p_tumour").rows():
        with Image.open(f"new_heatmaps/{name}.png") as picture:
            assert float(picture.text["Title"].split()[-1]) == pytest.approx(p, abs=5e-4)

    run("predict out/model.fewlabels new --out new.csv --smooth 1")
    assert read("new_instances.csv")["score"].std() < scores["score"].std()
    assert "trained on every labelled bag" in run(
        "evaluate out/model.fewlabels slides --labels slides/labels.csv --out again", fails=True
    )


def test_a_method_with_no_scores_leaves_no_stale_ones(run, slides):
    slides(4)
    run(TRAIN)
    Path("out/heatmaps/mine.png").write_bytes(b"the user's own")
    assert "no instance scores" in run(f"{TRAIN} --learner citation-knn")
    assert maps("out") == ["heatmaps", "metrics.json", "model.fewlabels", "predictions.csv", "report.html"]
    assert maps("out/heatmaps") == ["mine.png"]


def test_bags_of_any_size_and_an_empty_one(run):
    Path("slides").mkdir()
    for name, size, shift in (("one", 1, 0), ("three", 3, 5), ("fifty", 50, 0), ("void", 0, 5)):
        with h5py.File(f"slides/{name}.h5", "w") as file:
            file["features"] = np.random.default_rng(size).normal(shift, size=(size, 3))
    Path("slides/labels.csv").write_text("bag,label\none,a\nthree,b\nfifty,a\nvoid,b\n")
    assert "Empty: 'void'" in run(TRAIN)
    assert len(read("out/predictions.csv")) == 4
    assert len(read("out/instances.csv")) == 54
    assert "Smoothing needs places" in run(f"{TRAIN} --smooth 1", fails=True)


def test_one_label_for_a_patient(run, slides):
    slides(8), slides(["a", "b"], "new", seed=1)
    patients = {
        "s0": "p",
        "s1": "p",
        "s2": "q",
        "s4": "q",
        "s3": "r",
        "s5": "t",
        "s7": "t",
        "s6": "u",
        "a": "v",
        "b": "v",
    }
    pl.DataFrame({"slide": list(patients), "patient": list(patients.values())}).write_csv("meta.csv")
    Path("labels.csv").write_text("patient,label\np,tumour\nq,normal\nr,tumour\nt,tumour\nu,normal\n")
    run("train slides --labels labels.csv --meta meta.csv --out out")
    assert read("out/predictions.csv").select("id", "decided_by").row(0) == ("p", "s1")
    run("predict out/model.fewlabels new --meta meta.csv --out new.csv")
    assert read("new.csv").select("id", "label", "decided_by").rows() == [("v", "tumour", "b")]
    assert maps("new_heatmaps") == ["a.png", "b.png"]


@pytest.mark.parametrize(
    "tiles", ["id,label\ns1:0:0,tumour\ns1:0:256,normal", "bag,row,label\ns1,0,tumour\ns1,4,normal"]
)
def test_tile_labels_beside_slide_labels_or_alone(run, slides, tiles):
    slides(2)
    Path("tiles.csv").write_text(tiles)
    assert "labels of 2 instances" in run(f"{TRAIN} --labels tiles.csv")
    run("train slides --labels tiles.csv --out out")
    assert read("out/predictions.csv").filter(pl.col("from") == "label")["id"].to_list() == ["s1:0:0", "s1:0:256"]
    assert "instances.csv" not in maps("out")
    assert maps("out/heatmaps") == ["s0.png", "s1.png"]


def test_a_table_of_three_classes(run):
    features = np.random.default_rng(0).normal(size=(72, 3))
    features[::4] += 9 * np.eye(3)[np.arange(18) % 3]
    bags = np.arange(72) // 4
    frame = pl.DataFrame({"bag": bags, "label": np.array(list("abc"))[bags % 3]}).hstack(pl.DataFrame(features))
    frame.write_csv("instances.csv")
    assert "is an input" in run("train instances.csv --out .", fails=True)
    assert "on new bags" in run("train instances.csv --out out")
    assert (read("out/predictions.csv").select(pl.col("cv_label") == pl.col("label")).to_series()).all()
    assert read("out/instances.csv")["score_b"].arg_max() % 12 == 4
    assert " items" not in Path("out/report.html").read_text().split("<main>")[1].split("What was used")[0]


def test_suggest_asks_for_slides(run, slides):
    slides(12)
    seen = set()
    for sheet in ("first.csv", "second.csv"):
        run(f"suggest slides -n 5 --out {sheet}" + " --labels first.csv" * bool(seen))
        asked = pl.read_csv(sheet)
        asked.with_columns(label=pl.col("bag").str.slice(1).cast(int) % 2).write_csv(sheet)
        seen |= set(asked["bag"])
    assert len(seen) == 10
    assert "No label for 2 bags" in run("train slides --labels first.csv second.csv --learner citation-knn --out out")


def test_a_healthy_slide_on_its_own_shows_no_hot_spot(run, slides):
    slides(6), slides(["healthy", "ill"], "new", seed=1)
    run(TRAIN)
    for name in ("healthy", "ill"):
        run(f"predict out/model.fewlabels new/{name}.h5 --out {name}.csv")
        with Image.open(f"{name}_heatmaps/{name}.png") as picture:
            red, green, blue = np.asarray(picture.convert("RGB"))[:, : int(0.82 * picture.width)].T
        assert ((red > 150) & (green > 200) & (blue < 80)).any() == (name == "ill")


def mark_tiles(folder, names, rater="Bo"):
    rows = [
        (f"{name}:{256 * x}:0", rater, "tumour" if turn % 2 and x < 3 else "normal")
        for turn, name in enumerate(names)
        for x in range(4)
    ]
    pl.DataFrame(rows, ["id", "rater", "label"], orient="row").write_csv(f"{folder}.csv")


def test_labels_of_slides_and_of_tiles_give_results_for_both(run, slides):
    slides(4), slides(["a", "b"], "new", seed=1)
    mark_tiles("slides", ["s0", "s1"]), mark_tiles("new", "ab")
    assert "by_item has the same for items" in run(f"{TRAIN} --labels slides.csv")
    assert read("out/predictions.csv")["label"].to_list() == ["normal", "tumour"] * 2
    assert (read("out/by_item/predictions.csv")["from"] == "label").sum() == 8
    assert read("out/by_item/raters.csv").select("rater", "checked").rows() == [("Bo", 4)]
    assert len(maps("out/heatmaps")) == 4

    run("predict out/model.fewlabels new --out fresh.csv")
    assert set(read("fresh_by_item.csv").filter(label="tumour")["id"]) == {"b:0:0", "b:256:0", "b:512:0"}
    run("evaluate out/model.fewlabels new --labels new/labels.csv --labels new.csv --out test")
    assert read("test/by_item/predictions.csv")["label"].equals(read("fresh_by_item.csv")["label"])
    run(TRAIN)
    assert not Path("out/by_item").exists()


def test_one_slide_label_beside_many_tiles_keeps_the_model_of_tiles(run, slides):
    slides(6), slides(["a", "b"], "new", seed=1)
    mark_tiles("tiles", [f"s{i}" for i in range(4)])
    Path("one.csv").write_text("slide,rater,label\ns5,Ann,tumour\n")
    run("train slides --labels tiles.csv --labels one.csv --out out")
    assert read("out/predictions.csv").filter(label="tumour").height == 9
    assert read("out/by_bag/predictions.csv")["label"].to_list() == ["normal", "tumour"] * 3
    run("predict out/model.fewlabels new --out fresh.csv")
    assert read("fresh_by_bag.csv").select("id", "label").rows() == [("a", "normal"), ("b", "tumour")]
