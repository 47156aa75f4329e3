import json
import os
import sys

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from fewlabels.core.errors import InputError
from fewlabels.core.progress import showing
from fewlabels.images.describer import Describer
from fewlabels.images.folder import read_folder


def test_images_are_found_and_clutter_is_passed_over(tmp_path, tile):
    images = ["B.TIFF", "a.tif", "sub/c.JPG", "sub/deep/é d.Png", "sub/e.bmp", "x.jpg/f.webp"]
    for seed, name in enumerate([*images, ".hidden/g.png", "__MACOSX/h.png"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(tile(seed, 5 + 7 * seed, 20)).save(tmp_path / name)
    for name in ("Thumbs.db", "._a.jpg", "notes.txt"):
        (tmp_path / name).write_text("clutter")
    found = read_folder(str(tmp_path))
    assert (found.ids.tolist(), found.notes) == (images, ())
    assert (found.values.dtype, found.values.shape) == (np.float32, (6, len(found.names)))
    assert_array_equal(found.values, [Describer().describe(found.pixels(row)[None])[0] for row in range(6)])
    assert_array_equal(found.pixels(1), tile(1, 12, 20))


def test_a_bad_file_is_named_and_left_out(folder, tile):
    Image.fromarray(tile()).save(folder / "1.jpg")
    (folder / "1.jpg").write_bytes((folder / "1.jpg").read_bytes()[:700])
    (folder / "scan.czi").touch()
    found = read_folder(folder)
    assert found.ids.tolist() == ["0.png", "1.png", "2.png", "3.png"]
    assert "'scan.czi'" in found.notes[0]
    assert found.notes[1].startswith("1.jpg is left out: it is cut off")
    assert_array_equal(found.pixels(2), tile(2))


def test_many_bad_files_are_counted(folder):
    for number in range(70):
        (folder / f"bad{number}.png").touch()
    assert "20 more images" in read_folder(folder).notes[-1]


def test_nothing_to_read_is_an_error(tmp_path):
    with pytest.raises(InputError, match="holds no images"):
        read_folder(tmp_path)
    with pytest.raises(InputError, match="Cannot open the folder"):
        read_folder(tmp_path / "absent")
    (tmp_path / "a.png").write_text("not an image")
    with pytest.raises(InputError, match=r"No image .* a\.png: it is empty"):
        read_folder(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, and names that are any bytes")
def test_links_and_foreign_names(folder, tmp_path):
    (tmp_path / "pool").mkdir()
    (tmp_path / "pool/linked").symlink_to(folder)
    (folder / "loop").symlink_to(tmp_path)
    (folder / "broken.png").symlink_to("absent.png")
    (folder / os.fsdecode(b"caf\xe9.png")).touch()
    found = read_folder(tmp_path / "pool")
    assert found.ids.tolist() == [f"linked/{k}.png" for k in range(4)]
    assert [note.split()[0] for note in found.notes] == ["linked/caf?.png", "linked/broken.png"]


def test_a_recipe_gives_the_same_features_or_a_refusal(folder):
    first = read_folder(folder)
    assert_array_equal(read_folder(folder, recipe=json.loads(json.dumps(first.recipe))).values, first.values)
    for change in ({"version": 99}, {"features": "other"}, {"channels": 3}, {"stain": "new"}):
        with pytest.raises(InputError, match="train the model again"):
            read_folder(folder, recipe=first.recipe | change)


def test_the_commonest_channels_win_unless_the_recipe_says(folder):
    colour = read_folder(folder).recipe
    for number in range(5):
        tifffile.imwrite(folder / f"m{number}.tif", np.full((5, 8, 8), number, "u2"))
    markers = read_folder(folder)
    assert (len(markers.ids), markers.pixels(0).shape) == (5, (8, 8, 5))
    assert "channel5_median" in markers.names
    assert markers.notes[0].startswith("0.png is left out: it has plain grey or colour")
    assert len(read_folder(folder, recipe=colour).ids) == 4
    for path in folder.glob("*.tif"):
        path.unlink()
    with pytest.raises(InputError, match="the model needs 5 channels"):
        read_folder(folder, recipe=markers.recipe)


def test_progress_counts_every_file(folder):
    seen = []
    with showing(lambda steps, _, total: (seen.append(total) or step for step in steps)):
        read_folder(folder)
    assert seen == [4] * 8  # as each is read, and as each is measured


def test_pixels_of_a_removed_file(folder):
    found = read_folder(folder)
    (folder / "0.png").unlink()
    with pytest.raises(InputError, match=r"0\.png: it is gone"):
        found.pixels(0)
