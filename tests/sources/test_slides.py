import hashlib
import os
import shutil

import numpy as np
import polars as pl
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import gaussian_filter

from fewlabels import ActiveLearner, load
from fewlabels.cli import main
from fewlabels.core.errors import InputError
from fewlabels.images.describer import Describer
from fewlabels.images.slides import files, grid, survey
from fewlabels.sources import read_items, write_features


def tissue(seed=0, height=128, width=192):
    """Glass, with tissue from x 32 to 160 and y 32 to 96, whose right half is darker."""
    pixels = np.full((height, width, 3), 243, np.uint8)
    grain = gaussian_filter(np.random.default_rng(seed).normal(size=(64, 128, 1)), (2, 2, 0))
    stain = np.where(np.arange(128)[:, None] < 64, (225, 150, 200), (130, 70, 160))
    pixels[32:96, 32:160] = (stain + 100 * grain).clip(0, 255)
    return pixels


def write(path, pixels, mpp=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    scale = {"resolution": (1e4 / mpp,) * 2, "resolutionunit": "centimeter"} if mpp else {}
    tifffile.imwrite(path, pixels, tile=(32, 32), compression="zlib", **scale)
    return path


def doubled(pixels):
    return pixels.repeat(2, 0).repeat(2, 1)


def raw(items):
    return items.cells.raw.table.frame.select(items.cells.inputs).to_numpy()


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(["a.tif", "more/b.tif"]):
        write(tmp_path / "slides" / name, tissue(seed), 0.5)
    return tmp_path / "slides"


@pytest.fixture
def described(monkeypatch):
    """The number of tiles in each batch that gets measured."""
    batches, describe = [], Describer.describe
    monkeypatch.setattr(
        Describer, "describe", lambda d, tiles, *more: batches.append(len(tiles)) or describe(d, tiles, *more)
    )
    return batches


def test_each_tile_knows_its_slide_and_place(folder):
    items = read_items(folder, tile=32)
    corners = [(x, y) for y in (32, 64) for x in (32, 64, 96, 128)]
    assert items.ids.tolist() == [f"{name}:{x}:{y}" for name in ("a.tif", "more/b.tif") for x, y in corners]
    assert (
        items.bag.tolist() == items.group.tolist() == items.places.file.tolist() == ["a.tif"] * 8 + ["more/b.tif"] * 8
    )
    assert (items.places.x[9], items.places.y[9], items.places.size[9]) == (64, 32, 32)
    assert np.array_equal(items.pixels(9), tissue(1)[32:64, 64:96])
    alone = Describer().describe(np.array([items.pixels(row) for row in range(16)]))
    assert np.array_equal(raw(items)[:, : alone.shape[1]], alone)
    assert np.allclose(raw(items)[8, alone.shape[1] :], alone[[8, 9, 12, 13]].mean(0), atol=1e-5)
    assert np.array_equal(raw(read_items(folder / "a.tif", tile=32, neighbours=False)), alone[:8])


@pytest.mark.parametrize("mpp", [None, 0.5])
def test_slides_of_two_resolutions_get_tiles_of_one_area(folder, mpp):
    write(folder / "more" / "b.tif", doubled(tissue(0)), 0.252)
    items = read_items(folder, tile=32, mpp=mpp)
    assert items.places.size.tolist() == [32] * 8 + [64] * 8
    assert items.ids[8] == "more/b.tif:64:64"
    assert np.array_equal(raw(items)[:8], raw(items)[8:])
    assert any("all are cut at 0.5" in note for note in items.notes) == (mpp is None)


def test_resampled_tiles_look_as_they_were_measured(folder):
    items = read_items(folder, tile=20, mpp=0.8, neighbours=False)
    assert set(items.places.size) == {32}
    assert np.array_equal(raw(items), Describer().describe(np.array([items.pixels(row) for row in range(16)])))


def test_a_slide_with_no_resolution_asks_for_it_when_it_matters(folder):
    model = read_items(folder, tile=32).recipe
    write(folder / "c.tif", doubled(tissue(2)))
    assert any("'c.tif', so 0.5 µm" in note for note in read_items(folder, tile=32).notes)
    for options in ({"tile": 32, "mpp": 0.5}, {"recipe": model}):
        with pytest.raises(InputError, match=r"'c\.tif'.*--slide-mpp"):
            read_items(folder, **options)
        assert read_items(folder, slide_mpp=0.25, **options).places.size.tolist() == [32] * 8 + [64] * 8 + [32] * 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tile": 64}, "trained with --tile 32, so --tile 64"),
        ({"mpp": 1}, "trained with --mpp 0.5"),
        ({"neighbours": False}, "so --no-neighbours"),
        ({"normalise": True}, "--normalise does not apply to tiles"),
        ({"masks": "."}, "trained on tiles of slides"),
        ({"tile": 0}, "whole number of pixels"),
        ({"mpp": float("nan")}, "side of a pixel"),
    ],
)
def test_an_option_that_does_not_fit_is_refused(folder, options, message):
    with pytest.raises(InputError, match=message):
        read_items(folder, recipe=read_items(folder, tile=32).recipe, **options)


def test_messages_say_what_to_add_or_leave_out(folder, monkeypatch):
    with pytest.raises(InputError, match="--tile 32 is for images"):
        read_items({"size": [1, 2]}, tile=32)
    with pytest.raises(InputError, match="smaller than a tile"):
        read_items(folder, tile=256)
    monkeypatch.setattr(survey, "MOST_NUMBERS", 380 * 10)
    with pytest.raises(InputError, match=r"16 tiles.*the limit is 10\."):
        read_items(folder, tile=32)
    with pytest.raises(InputError, match="Add --tile 256"):
        read_items((folder / "a.tif").rename(folder / "a.svs"))


def test_every_kind_of_file_is_read_and_the_bad_ones_are_named(tmp_path):
    image, exif = Image.fromarray(tissue()), Image.Exif()
    exif[274] = 6
    image.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=exif)
    image.save(tmp_path / "plain.TIFF")
    image.convert("L").save(tmp_path / "grey.png")
    image.convert("CMYK").save(tmp_path / "cmyk.tif")
    image.quantize().save(tmp_path / "palette.png")
    clear = np.dstack([tissue(), np.full((128, 192), 255, np.uint8)])
    clear[(tissue() == 243).all(2)] = 120, 20, 120, 0
    Image.fromarray(clear).save(tmp_path / "clear.png")
    image.save(tmp_path / "cut.jpg")
    os.truncate(tmp_path / "cut.jpg", 1000)
    Image.new("RGB", (99, 99), "white").save(tmp_path / "blank.png")
    for clutter in ("Thumbs.db", "._a.jpg"):
        (tmp_path / clutter).write_bytes(b"x")
    items = read_items(tmp_path, tile=32)
    assert [note[:29] for note in items.notes] == ["blank.png is left out: no tis", "cut.jpg is left out: it is cu"]
    assert len(items.bag_ids) == 6
    assert {tuple(items.places.x[items.bag == bag]) for bag in items.bag_ids} == {(32, 64, 96, 128) * 2}
    assert np.array_equal(raw(items)[items.bag == "turned.png"], raw(items)[items.bag == "plain.TIFF"])


def test_five_channels_of_16_bits_keep_their_names_and_values(tmp_path):
    planes = np.random.default_rng(0).integers(300, 4000, (5, 64, 96), np.uint16)
    tifffile.imwrite(tmp_path / "a.ome.tif", planes, metadata={"axes": "CYX", "Channel": {"Name": list("vwxyz")}})
    write_features(tmp_path / "a.ome.tif", tmp_path / "a.parquet", tile=32)
    items = read_items(tmp_path / "a.parquet")
    assert (len(items), items.channels) == (6, tuple("vwxyz"))
    assert np.array_equal(items.pixels(5), np.moveaxis(planes, 0, 2)[32:, 64:])


def test_a_damaged_region_costs_only_its_tiles(folder):
    whole = read_items(folder, tile=32, neighbours=False)
    with tifffile.TiffFile(folder / "a.tif") as tiff, (folder / "a.tif").open("r+b") as file:
        file.seek(tiff.pages[0].dataoffsets[6 + 4])
        file.write(bytes(50))
    items = read_items(folder, tile=32, neighbours=False)
    assert set(whole.ids) - set(items.ids) == {"a.tif:128:32", "a.tif:128:64"}
    assert np.array_equal(raw(items), raw(whole)[whole.index.find(items.ids)])
    assert "a.tif is cut off or damaged within x 128 to 192" in items.notes[0]


def test_an_interrupted_slide_resumes_and_a_copy_is_not_measured(tmp_path, described, monkeypatch):
    monkeypatch.setattr(grid, "_BLOCK_PIXELS", 1)
    monkeypatch.setattr("fewlabels.core.threads.cores", lambda: 1)
    path, describe = write(tmp_path / "a.tif", tissue()), Describer.describe

    def interrupted(*arguments):
        if len(described) == 3:
            raise KeyboardInterrupt
        return describe(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Describer, "describe", interrupted)
        with pytest.raises(KeyboardInterrupt):
            read_items(path, tile=32)
    resumed = read_items(path, tile=32)
    assert np.array_equal(read_items(shutil.copy(path, tmp_path / "b.tif"), tile=32).features, resumed.features)
    assert described == [2] * 4


def test_a_slide_is_hashed_again_only_when_it_changes(tmp_path, monkeypatch):
    path, hashed, digest = write(tmp_path / "a.tif", tissue()), [], hashlib.file_digest
    os.utime(path, (0, 0))
    monkeypatch.setattr("fewlabels.images.contents._SMALL", 1)
    monkeypatch.setattr(hashlib, "file_digest", lambda *arguments: hashed.append(1) or digest(*arguments))
    first, again = read_items(path, tile=32), read_items(path, tile=32)
    assert len(hashed) == 1
    assert np.array_equal(raw(first), raw(again))
    os.utime(write(path, tissue(1)), (0, 0))
    assert not np.array_equal(raw(first), raw(read_items(path, tile=32)))


def test_the_files_of_a_series_or_a_side_folder_are_one_slide(tmp_path, monkeypatch):
    names = ["a1.dcm", "a2.dcm", "b1.dcm", "m.mrxs"]
    (tmp_path / "m").mkdir()
    for name in [*names, "m/Data0000.dat"]:
        (tmp_path / name).touch()
    monkeypatch.setattr(files, "_series", lambda path, cache: path.name[0])
    found = {name: [path.name for path in paths] for name, paths in files.slide_files(tmp_path, names, None).items()}
    assert found == {"a1.dcm": names[:2], "b1.dcm": ["b1.dcm"], "m.mrxs": ["m.mrxs", "Data0000.dat"]}


@pytest.mark.parametrize("together", [True, False])
def test_a_features_file_stands_in_for_its_slides_after_a_move(tmp_path, folder, described, together):
    (tmp_path / "work").mkdir()
    slides = folder.rename(tmp_path / "work" / "slides") if together else folder
    first = write_features(slides, tmp_path / "work" / "items.parquet", tile=16, mpp=1)
    pixels, measured = first.pixels(9), len(described)
    (tmp_path / "far").mkdir()
    moved = (tmp_path / "work").rename(tmp_path / "far" / "away")
    items = read_items(moved / "items.parquet")
    for name in ("ids", "bag", "group", "features"):
        assert np.array_equal(getattr(items, name), getattr(first, name))
    assert np.array_equal(items.pixels(9), pixels)
    assert (items.scenes("more/b.tif").size, items.recipe, len(described)) == ((192, 128), first.recipe, measured)
    with pytest.raises(InputError, match="--tile 32 is for images"):
        read_items(moved / "items.parquet", tile=32)
    shutil.rmtree(moved / "slides" if together else folder)
    assert read_items(moved / "items.parquet").pixels is None


def test_a_saved_loop_gets_its_pixels_back(tmp_path, folder):
    ActiveLearner(read_items(folder, tile=32)).save(tmp_path / "one.loop")
    load(tmp_path / "one.loop").save(tmp_path / "two.loop")
    assert np.array_equal(load(tmp_path / "two.loop").items.pixels(0), tissue()[32:64, 32:64])
    shutil.rmtree(folder)
    assert load(tmp_path / "two.loop").items.pixels is None


@pytest.mark.parametrize("column", [{"file": ["a.tif", "more/b.tif"]}, {"slide_id": ["a", "b"]}])
def test_meta_gives_slides_their_patient(folder, column):
    assert read_items(folder, tile=32, meta={**column, "group": ["p", "q"]}).group.tolist() == ["p"] * 8 + ["q"] * 8


def test_a_group_in_the_labels_takes_the_whole_slide_along(folder):
    loop = ActiveLearner(read_items(folder, tile=32))
    loop.add({"id": ["a.tif:32:32", "a.tif:96:32"], "label": ["x", "y"], "group": ["p", "p"]})
    assert loop.items.group.tolist() == ["p"] * 8 + ["more/b.tif"] * 8
    loop = ActiveLearner(read_items(folder, tile=32))
    loop.add({"bag": ["a.tif", "more/b.tif"], "label": ["x", "y"], "group": ["p", "q"]})
    assert loop.items.group.tolist() == ["p", "q"]


def test_nuclei_come_from_a_mask_of_the_whole_image(tmp_path):
    mask = np.zeros((128, 192), np.uint8)
    for x in (36, 46, 56):
        mask[40:45, x : x + 5] = 255
    write(tmp_path / "masks" / "a.tif", mask)
    items = read_items(
        write(tmp_path / "a.tif", tissue()),
        tile=32,
        features="nuclei",
        nuclei_masks=tmp_path / "masks",
        neighbours=False,
    )
    assert not np.array_equal(
        raw(items)[0], Describer(("nuclei",)).describe(items.pixels(0)[None], (), np.zeros((1, 32, 32), np.int32))[0]
    )
    assert np.array_equal(
        raw(items)[0],
        Describer(("nuclei",)).describe(
            items.pixels(0)[None], (), (mask[None, 32:64, 32:64] > 0) * (np.arange(32) // 10 + 1)
        )[0],
    )


@pytest.mark.parametrize("learnt_from", ["slides", "tiles"])
def test_a_model_predicts_on_new_slides_or_their_features(tmp_path, folder, monkeypatch, learnt_from):
    monkeypatch.chdir(tmp_path)
    items = read_items(folder, tile=32)
    ids, labels, options = (
        items.ids.tolist(),
        np.where(items.places.x < 96, "pink", "purple").tolist(),
        ["--tile", "32"],
    )
    if learnt_from == "tiles":
        ids = [f"{row}.tif" for row in range(16)]
        for row, name in enumerate(ids):
            write(tmp_path / "tiles" / name, items.pixels(row))
    pl.DataFrame({"id": ids, "label": labels}).write_csv("labels.csv")
    at_scale = [*options, "--mpp", "0.505"]
    training, predicting = (options, []) if learnt_from == "slides" else ([], at_scale)
    write(tmp_path / "new.tif", doubled(tissue(5)), 0.25)
    assert main(["train", learnt_from, *training, "--labels", "labels.csv", "--learner", "logistic", "--out", "m"]) == 0
    assert (
        main(
            ["features", "new.tif", *at_scale, *["--no-neighbours"] * (learnt_from == "tiles"), "--out", "new.parquet"]
        )
        == 0
    )
    for source in (["new.tif", *predicting], ["new.parquet"]):
        assert main(["predict", "m/model.fewlabels", *source, "--out", "p.csv"]) == 0
        assert pl.read_csv("p.csv")["label"].to_list() == labels[:8]
