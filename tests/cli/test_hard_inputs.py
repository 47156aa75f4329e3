"""Small inputs that other tools get wrong, from the file to what the command writes."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
import tifffile
from PIL import Image

from fewlabels import ActiveLearner, load, read_items


def test_with_every_item_labelled_the_sheet_is_empty_and_a_line_says_so(run):
    Path("items.csv").write_text("id,size,label\na,1,x\nb,5,y\nc,2,x\n")
    assert "Every item is labelled" in run("suggest items.csv --out next.csv")
    assert pl.read_csv("next.csv").is_empty()


def test_three_rows_with_a_gap_are_all_ranked(run):
    Path("items.csv").write_text("area,depth\n1,\n2,3\n4,5\n")
    run("suggest items.csv --out next.csv")
    assert sorted(pl.read_csv("next.csv")["id"]) == [0, 1, 2]


def test_a_loop_with_two_labels_asks_the_same_when_reopened(blobs, tmp_path):
    loop = ActiveLearner(blobs(60)[0])
    loop.tell(loop.ask(2), ["a", "b"])
    loop.save(tmp_path / "loop")
    assert load(tmp_path / "loop").ask(10).tolist() == loop.ask(10).tolist()


@pytest.mark.parametrize("skip", ["?", "skip"])
def test_a_skip_is_no_class_and_is_not_asked_again(skip, run):
    Path("items.csv").write_text("id,size\na,1\nb,5\nc,2\nd,7\n")
    Path("labels.csv").write_text(f"id,label\na,x\nb,y\nc,{skip}\n")
    run("suggest items.csv --labels labels.csv --out next.csv")
    run("train items.csv --labels labels.csv --learner knn --out model")
    assert pl.read_csv("next.csv")["id"].to_list() == ["d"]
    assert [name for name in pl.read_csv("model/predictions.csv").columns if name[:2] == "p_"] == ["p_x", "p_y"]


def test_ids_are_joined_across_formats_and_written_back_as_typed(run):
    Path("items.csv").write_text("id,size\n007,1\nA.1,5\n1,9\n7,2\n")
    Path("ann.csv").write_text("id,label\n007,x\nA.1,y\n")
    pl.DataFrame({"id": [1], "label": ["z"]}).write_excel("bo.xlsx")
    run("train items.csv --labels ann.csv bo.xlsx --learner knn --out model")
    written = pl.read_csv("model/predictions.csv", infer_schema=False)
    assert written["id"].to_list() == ["007", "A.1", "1", "7"]
    assert written.filter(pl.col("from") == "label")["label"].to_list() == ["x", "y", "z"]


def test_a_turned_image_has_the_pixels_places_and_features_of_its_upright_twin(tmp_path):
    upright, exif = Image.fromarray(np.random.default_rng(0).integers(60, 200, (64, 96, 3), np.uint8)), Image.Exif()
    exif[274] = 6
    upright.save(tmp_path / "a.png")
    upright.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "b.png", exif=exif)
    tiles = read_items(tmp_path, tile=32)
    assert tiles.places.x.tolist() == [0, 32, 64] * 4
    np.testing.assert_array_equal(tiles.features[6:], tiles.features[:6])
    np.testing.assert_array_equal(tiles.pixels(11), np.asarray(upright)[32:, 64:])


def test_features_of_16_bit_images_are_from_the_raw_values(tmp_path):
    pixels = np.random.default_rng(0).integers(300, 2000, (32, 32), np.uint16)
    for name, gain in (("a", 1), ("b", 2)):  # on screen, the two look the same
        tifffile.imwrite(tmp_path / f"{name}.tif", pixels * gain)
    items = read_items(tmp_path)
    np.testing.assert_array_equal(items.pixels(1).squeeze(), 2 * pixels)
    assert abs(items.features[0] - items.features[1]).max() > 1
