import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from fewlabels import InputError
from fewlabels.fewshot.crops import Levels, as_crops, picked, read


@pytest.mark.parametrize(("height", "width"), [(32, 32), (28, 20), (5, 5)])
def test_resizing_takes_means_over_areas(height, width):
    images = np.random.default_rng(0).random((3, 2, height, width))
    fine = images.repeat(16, axis=2).repeat(16, axis=3).reshape(3, 2, 16, height, 16, width)
    crops = read(as_crops(images), np.array([2, 0]), [1, 0], 16)
    np.testing.assert_allclose(crops, fine.mean(axis=(3, 5))[[2, 0], ::-1], rtol=1e-5)


def test_images_of_several_sizes_keep_their_order():
    images = [np.full((side, side), value) for value, side in enumerate([4, 4, 900, 7, 4])]
    crops = read(replace(as_crops(np.zeros((5, 1, 2, 2))), pixels=images.__getitem__), np.arange(5), [0], 4)
    np.testing.assert_allclose(crops.mean(axis=(1, 2, 3)), range(5), rtol=1e-5)


def test_a_missing_pixel_is_dark_and_the_image_is_left_alone():
    images = np.array([[[[np.nan, 4], [np.inf, 8]]]])
    assert read(as_crops(images), np.arange(1), [0], 1).item() == 3
    assert np.isnan(images[0, 0, 0, 0])


def test_levels_undo_any_gain_and_offset_and_survive_a_blank_channel(cells):
    crops = cells()[0].astype(np.float32)
    crops[:, 3] = 0
    other = crops * np.float32([40, 0.01, 1, 1])[:, None, None] + np.float32([300, 0, -5, 7])[:, None, None]
    np.testing.assert_allclose(Levels.of(other).applied(other), Levels.of(crops).applied(crops), atol=1e-2)


def test_channels_are_found_by_name_or_else_by_position():
    named = as_crops(np.zeros((1, 3, 4, 4)), ["cd8 ", "SMA", "dna"])
    assert picked(named, ["DNA", "CD8"]) == [2, 0]
    assert picked(replace(named, channels=()), ["A", "B", "C"]) == [0, 1, 2]
    with pytest.raises(InputError, match="lacks 1 marker of the network: 'CD3'"):
        picked(named, ["DNA", "CD3"])
    with pytest.raises(InputError, match="no names"):
        picked(replace(named, channels=()), ["DNA", "CD8"])


@pytest.mark.parametrize(
    ("images", "channels", "message"),
    [
        (np.zeros((4, 8, 8)), None, r"shape \(4, 8, 8\)"),
        (np.zeros((4, 8, 8, 3)), None, "come last"),
        (np.full((1, 1, 2, 2), "a"), None, "Give numbers"),
        ([np.zeros((1, 2, 2)), np.zeros((1, 3, 3))], None, "differ in shape"),
        (np.zeros((4, 2, 8, 8)), ["CD3"], "2 channels"),
        (np.zeros((4, 2, 8, 8)), ["CD3", "cd3"], "a name of its own"),
    ],
)
def test_arrays_that_are_not_crops(images, channels, message):
    with pytest.raises(InputError, match=message):
        as_crops(images, channels)


def test_without_the_extra_every_way_in_names_the_install_command():
    script = """
import sys
from importlib.abc import MetaPathFinder

class Absent(MetaPathFinder):
    def find_spec(self, name, *_):
        if name in ("torch", "safetensors"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Absent())
import numpy as np
from fewlabels import ActiveLearner, InputError
from fewlabels.cli import main
from fewlabels.fewshot import AGILE

images, types = np.arange(64.0).reshape(4, 1, 4, 4), [0, 0, 1, 1]
for ask in (
    lambda: AGILE().meta_fit(images, types),
    lambda: AGILE().fit(images, types),
    lambda: ActiveLearner(images, learner="agile"),
    lambda: ActiveLearner(images, learner=AGILE()),
    lambda: ActiveLearner(images, learner="cells.safetensors"),
):
    try:
        ask()
    except InputError as error:
        print(error, file=sys.stderr)
main(["meta-train", "cells.npz", "--out", "cells.safetensors"])
"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr
    assert said.count('pip install ".[torch]"') == 6
