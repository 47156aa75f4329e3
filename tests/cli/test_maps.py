import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import shapely
import tifffile
from PIL import Image

from fewlabels import read_items

TRAIN = "train slides --tile 32 --learner logistic --labels drawn --out out"


def region(shape, name):
    said = {"objectType": "annotation", "classification": {"name": name, "color": [0, 0, 0]}}
    return {"type": "Feature", "geometry": shapely.geometry.mapping(shape), "properties": said}


def objects(path):
    return json.loads(Path(path).read_text())["features"]


@pytest.fixture
def two_slides(run):
    """Slides of 8 by 4 tiles at 0.5 µm. The right quarter of the first, and the right half of the second, is dark."""
    Path("slides").mkdir()
    Path("drawn").mkdir()
    for name, edge in (("a", 192), ("b", 128)):
        pixels = np.random.default_rng(edge).normal((215, 150, 190), 12, (128, 256, 3))
        pixels[:, edge:] -= (110, 90, 40)
        tifffile.imwrite(
            f"slides/{name}.tif", pixels.clip(0, 255).astype("u1"), resolution=(2e4, 2e4), resolutionunit=3
        )
    drawn = [region(shapely.box(0, 0, 130, 128), "stroma"), region(shapely.box(190, 0, 256, 128), 'tu"mour $x$')]
    Path("drawn/a.geojson").write_text(json.dumps(drawn))


def test_annotations_in_and_maps_out(run, two_slides):
    assert "gave 24 labels" in run(TRAIN)
    counts = pl.read_csv("out/counts.csv")
    assert counts["file", "items", "n_stroma"].rows() == [("a.tif", 32, 24), ("b.tif", 32, 16)]
    assert counts["mm2_stroma"].to_list() == pytest.approx([24 * 0.016**2, 16 * 0.016**2])
    tiles = objects("out/qupath/b.tif.geojson")
    dark = [shapely.geometry.shape(t["geometry"]) for t in tiles if "mour" in t["properties"]["classification"]["name"]]
    assert shapely.union_all(dark).equals(shapely.box(128, 0, 256, 128))
    said = tiles[0]["properties"]
    assert (said["objectType"], len(said["classification"]["color"])) == ("tile", 3)
    assert sum(said["measurements"].values()) == pytest.approx(1, abs=1e-4)
    with Image.open("out/heatmaps/b.tif.png") as picture:
        line = np.asarray(picture.convert("RGB"), int)[picture.height // 2]
    # The map is the right panel, in which the rarer class is yellow and the other violet.
    yellow, violet = (np.flatnonzero(sign * (line[:, 1] - line[:, 2]) > 30) for sign in (1, -1))
    assert len(yellow) > 250
    assert np.isin(np.arange(yellow[0] - 250, yellow[0] - 5), violet).all()


def test_our_geojson_is_no_label_until_someone_changes_it(run, two_slides):
    run(TRAIN)
    tiles = objects("out/qupath/b.tif.geojson")
    tiles[0]["properties"]["classification"]["name"] = "fat"
    Path("drawn/b.geojson").write_text(json.dumps(tiles))
    assert "passed over 31 objects" in run(TRAIN)
    assert pl.read_csv("out/predictions.csv").filter(label="fat", **{"from": "label"})["id"].to_list() == ["b.tif:0:0"]


def test_a_later_run_removes_only_our_maps(run, two_slides):
    run(TRAIN)
    run("predict out/model.fewlabels slides --out new.csv")
    Path("new_qupath/mine.geojson").write_text("[]")
    run("predict out/model.fewlabels slides/a.tif --out new.csv")
    assert sorted(path.name for path in Path().glob("new_*/*")) == ["a.tif.geojson", "a.tif.png", "mine.geojson"]
    assert pl.read_csv("new_counts.csv")["file"].to_list() == ["a.tif"]


def test_slides_may_be_labelled_without_their_suffix(run, two_slides):
    Path("labels.csv").write_text("slide_id,label\nA,normal\nb,tumour\n")
    run("train slides --tile 32 --labels labels.csv --out out")
    assert pl.read_csv("out/predictions.csv")["id", "label"].rows() == [("a.tif", "normal"), ("b.tif", "tumour")]
    assert list(objects("out/qupath/a.tif.geojson")[0]["properties"]["measurements"]) == ["fewlabels score"]


@pytest.fixture
def cells(run):
    """Twelve cells, shaped as an L, with numbers that skip. Every second one is bright in the first channel."""
    mask, image = np.zeros((60, 80), "u2"), np.random.default_rng(0).poisson(3, (2, 60, 80)).astype("u2")
    for cell in range(12):
        y, x = 20 * (cell // 4), 20 * (cell % 4)
        mask[y : y + 12, x : x + 5] = mask[y + 7 : y + 12, x : x + 14] = 7 * cell + 7
        image[cell % 2][mask == 7 * cell + 7] += 50
    tifffile.imwrite("core.tif", image, photometric="minisblack")
    tifffile.imwrite("core_mask.tif", mask)
    return mask


@pytest.mark.parametrize(
    "labels",
    [
        "x,y,label\n1,1,T\n33,11,B\n41,1,T\n61,1,B\n12,2,B\n",
        "Image,Object Number,label\ncore,7,T\ncore,14,B\ncore,21,T\ncore,28,B\n",
    ],
)
def test_cells_are_labelled_by_place_or_number_and_outlined(run, cells, labels):
    Path("labels.csv").write_text(labels)
    run("train core.tif --masks core_mask.tif --learner logistic --labels labels.csv --out out")
    given = pl.read_csv("out/predictions.csv").filter(**{"from": "label"})
    assert given["id", "label"].rows() == [(f"core.tif:{7 * n + 7}", "TB"[n % 2]) for n in range(4)]
    assert pl.read_csv("out/counts.csv")["n_B", "n_T"].rows() == [(6, 6)]
    rows, columns = np.indices(cells.shape)
    for cell, found in enumerate(objects("out/qupath/core.tif.geojson")):
        outline = shapely.geometry.shape(found["geometry"])
        assert outline.is_valid
        np.testing.assert_array_equal(shapely.contains_xy(outline, columns + 0.5, rows + 0.5), cells == 7 * cell + 7)
        assert found["properties"]["classification"]["name"] == "TB"[cell % 2]


def test_a_lone_slide_is_tested_on_its_other_regions(run, two_slides):
    said = run("train slides/a.tif --tile 16 --learner logistic --labels drawn --out out")
    assert "on other regions of this one image" in said
    tiles = read_items("slides/a.tif", tile=16)
    for unit in np.unique(tiles.units):
        x, y = (axis[tiles.units == unit] for axis in (tiles.places.x, tiles.places.y))
        assert len(x) == (np.ptp(x) / 16 + 1) * (np.ptp(y) / 16 + 1) < len(tiles) / 16
    assert len(np.unique(read_items("slides", tile=16).units)) == 2


def test_a_slide_that_is_gone_costs_only_the_picture_under_its_map(run, two_slides):
    run("features slides --tile 32 --out tiles.parquet")
    Path("slides/b.tif").unlink()
    assert "gone or damaged: 'b.tif'" in run("train tiles.parquet --learner logistic --labels drawn --out out")
    assert len(objects("out/qupath/b.tif.geojson")) == 32
    assert pl.read_csv("out/counts.csv")["n_stroma"].to_list() == [24, 16]
