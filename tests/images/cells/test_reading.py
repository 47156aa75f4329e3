import shutil
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import polars as pl
import pytest
from PIL import Image
from scipy import ndimage
from tifffile import imwrite

from fewlabels import read_items
from fewlabels.cli import main
from fewlabels.core.errors import InputError
from fewlabels.images.cells import files, measuring
from fewlabels.images.cells.gallery import own_pixels
from fewlabels.images.cells.reading import read_cells
from fewlabels.images.display import item_thumbnail
from fewlabels.images.imaging import Imaging
from fewlabels.sources import write_features

MARKERS = ("DNA", "CD3", "CD20", "PanCK", "SMA")


def read(path, masks=None, recipe=None, **options):
    return read_cells(path, Imaging(masks=masks or path, **options), recipe)


def true_means(image, mask):
    return np.array([ndimage.mean(layer, mask, np.unique(mask)[1:]) for layer in image]).T


def test_five_named_channels_of_sixteen_bits(study, tissue):
    items, (image, mask) = read_items(study, masks=study), tissue(1)
    assert items.channels == items.names[:5] == MARKERS
    assert items.ids[30:32].tolist() == ["b.tif:1", "b.tif:2"]
    assert items.group[30] == items.bag[30] == items.places.file[30] == "b.tif"
    np.testing.assert_allclose(read(study).values[30:60, :5], true_means(image, mask), rtol=1e-6)
    shown = np.asarray(Image.open(BytesIO(item_thumbnail(items, 44, 300))).convert("L"))
    dna, cd3, cd20 = (np.median(shown[46:54, left + 46 : left + 54]) for left in (0, 100, 200))
    assert min(dna, cd3) > 140
    assert cd20 < 40


def test_crops_are_raw_and_centred_in_any_order_and_from_any_thread(study, tissue):
    items, (image, mask) = read_items(study, masks=study), tissue(0)
    padded, rows = np.pad(image, ((0, 0), (32, 32), (32, 32))), np.random.default_rng(0).permutation(90)
    with ThreadPoolExecutor(4) as pool:
        crops = dict(zip(rows, pool.map(items.pixels, rows), strict=True))
    for row in range(30):
        x, y = int(items.places.x[row]), int(items.places.y[row])
        assert crops[row].dtype == np.uint16
        assert np.array_equal(crops[row], padded[:, y + 32 : y + 64, x + 32 : x + 64].transpose(1, 2, 0))
        assert np.array_equal(items.scenes("a.tif").read(x, y, 32, 32), crops[row])
        assert own_pixels(items, row).sum() == (mask == row + 1).sum()
        assert np.abs(np.subtract(ndimage.center_of_mass(own_pixels(items, row)), 15.5)).max() <= 0.5


@pytest.mark.parametrize("layout", [{}, {"tile": (16, 16)}, {"rowsperstrip": 7, "compression": "lzw"}, "interleaved"])
def test_a_large_image_is_measured_in_bands(tmp_path, tissue, save, layout, monkeypatch):
    for module in (files, measuring):
        monkeypatch.setattr(module, "BAND", 2000)
    image, mask = tissue()
    if layout == "interleaved":
        imwrite(tmp_path / "a.tif", image.transpose(1, 2, 0), photometric="minisblack", planarconfig="contig")
    else:
        save(tmp_path / "a.tif", image, **layout)
    imwrite(tmp_path / "a_mask.tif", mask, rowsperstrip=9, compression="zlib")
    np.testing.assert_allclose(read(tmp_path).values[:, :5], true_means(image, mask), rtol=1e-6)


@pytest.mark.parametrize("kind", ["float", "png", "palette", "sparse"])
def test_kinds_of_mask(tmp_path, tissue, save, kind):
    image, mask = tissue()
    (tmp_path / "masks").mkdir()
    if kind in ("float", "sparse"):
        imwrite(tmp_path / "masks/a.tif", mask.astype("f4") if kind == "float" else mask.astype("u4") * 10**8)
    else:
        picture = Image.fromarray(mask.astype("u1" if kind == "palette" else "u2"))
        if kind == "palette":
            picture.putpalette(np.random.default_rng(0).bytes(768))
        picture.save(tmp_path / "masks/a.png")
    save(tmp_path / "a.tif", image)
    cells = read(tmp_path, tmp_path / "masks")
    assert cells.ids[-1] == ("a.tif:3000000000" if kind == "sparse" else "a.tif:30")
    np.testing.assert_allclose(cells.values[:, :5], true_means(image, mask), rtol=1e-6)
    assert cells.pixels(29).shape == (32, 32, 5)


@pytest.mark.parametrize("mask_name", ["{0}_whole_cell.tif", "{0}/mask.tif", "{0}/{0}_DNA_cp_masks.tif"])
def test_a_file_for_each_marker(tmp_path, tissue, mask_name):
    for seed, fov in enumerate(("fov1", "fov2")):
        image, mask = tissue(seed)
        (tmp_path / fov).mkdir()
        for name, layer in zip(MARKERS, image, strict=True):
            Image.fromarray(layer).save(tmp_path / fov / f"{fov}_{name}.{'png' if seed else 'tif'}")
        imwrite(tmp_path / mask_name.format(fov), mask)
    cells, order = read(tmp_path), np.argsort(MARKERS)
    assert (cells.ids[30], cells.channels) == ("fov2:1", tuple(sorted(MARKERS)))
    np.testing.assert_allclose(cells.values[30:, :5], true_means(image[order], mask), rtol=1e-6)
    alone = read(tmp_path / "fov2", tmp_path / mask_name.format("fov2"))
    assert np.array_equal(alone.values, cells.values[30:])
    assert np.array_equal(alone.pixels(3), cells.pixels(33))


def test_markers_match_by_name(study, tissue, save):
    before, (image, _) = read(study), tissue(1)
    save(study / "b.tif", np.r_[image[::-1], image[:1]], ["sma", "Pan-CK", "cd20", "cd3", "dna", "Ki67"])
    after = read(study)
    assert np.array_equal(after.values, before.values)
    assert np.array_equal(after.pixels(40), before.pixels(40))
    assert "'Ki67'" in after.notes[0]
    assert np.array_equal(read(study / "b.tif", study, before.recipe).values, before.values[30:60])
    model = read_items(study, masks=study)
    write_features(study / "b.tif", study / "b.parquet", masks=study)
    assert np.array_equal(read_items(study / "b.parquet", recipe=model.recipe).features, model.features[30:60])
    save(study / "b.tif", image[:4], MARKERS[:4])
    assert "b.tif is left out: it lacks 1 marker of the other images: 'SMA'" in read(study).notes[0]
    with pytest.raises(InputError, match="lacks 1 marker of the model: 'SMA'"):
        read(study / "b.tif", study, before.recipe)


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (lambda at: (at / "b_mask.tif").unlink(), "no mask"),
        (lambda at: imwrite(at / "b_mask.tif", np.ones((90, 70), "u1")), "70 × 90 pixels, but the image 90 × 70"),
        (lambda at: imwrite(at / "b_mask.tif", np.zeros((70, 90), "u1")), "no cells"),
        (lambda at: (at / "b_mask.tif").write_bytes(b""), "b_mask.tif"),
        (lambda at: (at / "b.tif").write_bytes((at / "b.tif").read_bytes()[:9000]), "damaged"),
        (lambda at: shutil.copy(at / "b_mask.tif", at / "b_labels.tif"), "all fit"),
    ],
)
def test_a_bad_image_is_named_and_costs_nothing_else(study, harm, said):
    whole = read(study)
    harm(study)
    cells = read(study)
    assert any(note.startswith("b.tif is left out") and said in note for note in cells.notes)
    assert np.array_equal(cells.values, np.delete(whole.values, slice(30, 60), axis=0))


def test_the_cells_of_a_lone_image_can_be_held_out(study):
    assert len(np.unique(read_items(study / "a.tif", masks=study).units)) == 30


def test_missing_and_wrong_masks(study):
    with pytest.raises(InputError, match=r"is the mask of b\.tif"):
        read(study / "a.tif", study / "b_mask.tif")
    assert len(read(study, study / "b_mask.tif").ids) == 30
    for mask in study.glob("*_mask.tif"):
        mask.unlink()
    with pytest.raises(InputError, match=r"holds no masks.*Cellpose"):
        read(study)


def test_the_masks_option_is_suggested(study):
    assert any("--masks" in note for note in read_items(study).notes)


def test_the_cache_goes_by_content_and_resumes(study, monkeypatch, tissue):
    read(study / "a.tif", study)
    measured, measure = [], measuring.measure
    monkeypatch.setattr(measuring, "measure", lambda scene, name: measured.append(scene.paths.mask) or measure(scene))
    read(shutil.copytree(study, study.with_name("copy")), neighbours=True)
    assert sorted(path.name for path in measured) == ["b_mask.tif", "c_mask.tif"]
    imwrite(study / "c_mask.tif", tissue(9)[1])
    read(study)
    assert measured[2:] == [study / "c_mask.tif"]


def test_normalising_takes_out_the_staining(study, tissue, save):
    before = read(study, normalise=True)
    save(study / "b.tif", tissue(1)[0] * np.arange(1, 6, dtype="u2")[:, None, None])
    np.testing.assert_allclose(read(study, recipe=before.recipe).values, before.values, rtol=1e-5)
    with pytest.raises(InputError, match="--no-normalise"):
        read(study, recipe=before.recipe, normalise=False)


def test_neighbours_are_the_six_nearest_in_the_same_image(study, tissue, save):
    image, mask = tissue()[0], np.zeros((70, 90), np.uint8)
    mask.flat[np.random.default_rng(3).choice(mask.size, 60, replace=False)] = np.arange(60) // 2 + 1
    imwrite(study / "c_mask.tif", mask)
    save(study / "c.tif", image)
    cells = read(study, neighbours=True)
    centres = np.array(ndimage.center_of_mass(mask > 0, mask, range(1, 31)))
    nearest = np.linalg.norm(centres[:, None] - centres, axis=2).argsort(axis=1)[:, 1:7]
    assert cells.names[-1] == "SMA_neighbours"
    np.testing.assert_allclose(cells.values[60:, -5:], true_means(image, mask)[nearest].mean(axis=1), rtol=1e-5)


def test_four_channels_that_a_writer_called_rgba(tmp_path, tissue):
    image, mask = tissue()
    imwrite(tmp_path / "a.tif", image[:4], photometric="rgb", planarconfig="separate")
    imwrite(tmp_path / "a_mask.tif", mask)
    np.testing.assert_allclose(read(tmp_path).values[:, :4], true_means(image[:4], mask), rtol=1e-6)


def test_slices_are_markers_only_once_they_are_named(tmp_path, tissue):
    image, mask = tissue()
    imwrite(tmp_path / "a.tif", image, imagej=True, metadata={"axes": "ZYX"})
    imwrite(tmp_path / "a_mask.tif", mask)
    with pytest.raises(InputError, match=r"5 slices.*--channels"):
        read(tmp_path)
    (tmp_path / "names.txt").write_text("\n".join(MARKERS))
    assert read(tmp_path, channels=tmp_path / "names.txt").channels == MARKERS


def test_odd_values_and_names(tmp_path, tissue, save):
    image, mask = tissue()
    image = np.where(image % 7 == 0, np.nan, image).astype("f4")
    save(tmp_path / "a.tif", image, ["size", "area", "Label", "CD3", "CD3"])
    imwrite(tmp_path / "a_mask.tif", mask)
    items = write_features(tmp_path, tmp_path / "f.parquet", masks=tmp_path)
    assert items.labels is None
    written = pl.read_parquet(tmp_path / "f.parquet").select(items.names[:5])
    np.testing.assert_allclose(written, true_means(np.nan_to_num(image), mask), rtol=1e-6)


def test_from_images_to_predictions(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"id": [f"a.tif:{n}" for n in range(1, 13)], "label": ["T", "B"] * 6}).write_csv("labels.csv")
    assert main(["features", "study", "--masks", "study", "--out", "cells.parquet"]) == 0
    assert np.array_equal(read_items("cells.parquet").pixels(50), read(study).pixels(50))
    assert main(["suggest", "cells.parquet", "--labels", "labels.csv", "-n", "3", "--out", "next.xlsx"]) == 0
    assert main(["train", "cells.parquet", "--labels", "labels.csv", "--out", "out"]) == 0
    assert main(["predict", "out/model.fewlabels", "study/c.tif", "--masks", "study", "--out", "p.csv"]) == 0
    assert pl.read_csv("p.csv")["label"].to_list() == ["T", "B"] * 15
