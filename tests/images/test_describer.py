import json

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from fewlabels.core.errors import InputError
from fewlabels.images import describer
from fewlabels.images.describer import Describer
from fewlabels.images.folder import read_folder
from fewlabels.images.imaging import Imaging
from fewlabels.images.registry import FEATURE_SETS

EVERYTHING = Imaging(features=tuple(FEATURE_SETS))


@pytest.mark.parametrize("name", list(FEATURE_SETS))
def test_a_tile_is_the_same_alone_and_in_any_batch(name, tile, monkeypatch):
    tiles = np.array([tile(seed, 30, 30) for seed in range(9)])
    tiles[2] = 255
    tiles[4] //= 4
    tiles[5] *= (np.hypot(*(np.indices((30, 30)) - 15)) < 14)[..., None]  # a cut-out object
    tiles.flags.writeable = False
    describe = Describer((name,)).describe
    alone = np.concatenate([describe(each[None]) for each in tiles])
    assert_allclose(describe(tiles), alone, rtol=1e-5, atol=1e-6)
    monkeypatch.setattr(describer, "_PIXELS_AT_ONCE", 4 * 900)
    assert_allclose(describe(tiles[::-1])[::-1], alone, rtol=1e-5, atol=1e-6)
    assert describe(tiles[:0]).shape == (0, alone.shape[1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (2, 2), (3, 5), (17, 40)])
@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "f2", "f4", "f8"])
def test_any_size_and_type_gives_finite_named_features(shape, dtype):
    rng, every = np.random.default_rng(0), Describer.of(EVERYTHING)
    for depth, channels in [(1, ()), (3, ()), (2, ("a", "b"))]:
        size = (*shape, depth)
        anything = np.frombuffer(rng.bytes(int(np.prod(size)) * int(dtype[1])), dtype).reshape(size)
        tiles = np.array([anything, np.zeros(size, dtype), np.ones(size, dtype), (rng.random(size) > 0.5)], dtype)
        values = every.describe(tiles, channels, rng.integers(0, 5, (4, *shape)) if channels else None)
        assert np.isfinite(values).all()
        assert values.shape == (4, len(set(every.names(channels))))


def test_the_recipe_of_released_models_is_followed():
    recipe = {"features": "colour-texture", "version": 1, "channels": []}
    assert Describer.of(Imaging()).recipe() == recipe
    assert len(Describer.of(Imaging(), recipe).names()) == 190


def test_sets_are_joined_in_one_order_and_come_back_from_the_recipe(folder):
    both = read_folder(folder, Imaging(features=("Nuclei", "texture")))
    parts = [read_folder(folder, Imaging(features=(name,))) for name in ("texture", "nuclei")]
    assert both.names == parts[0].names + parts[1].names
    assert_array_equal(both.values, np.hstack([part.values for part in parts]))
    assert read_folder(folder, recipe=json.loads(json.dumps(both.recipe))).names == both.names


def test_options_that_contradict_a_model_are_refused(tmp_path):
    recipe = Describer().recipe()
    assert Describer.of(Imaging(features=("color_texture",)), recipe).sets == ("colour-texture",)
    for options, remedy in [
        (Imaging(features=("texture",)), "Leave out --features"),
        (Imaging(embed="some/model"), "Leave out --features and --embed"),
        (Imaging(nuclei_masks=tmp_path), "Leave out --nuclei-masks"),
    ]:
        with pytest.raises(InputError, match=remedy):
            Describer.of(options, recipe)
    with pytest.raises(InputError, match="Give these images' masks"):
        Describer.of(Imaging(), Describer.of(Imaging(nuclei_masks=tmp_path)).recipe())
    with pytest.raises(InputError, match=r"'shape'\. Choose from 'colour-texture'"):
        Describer.of(Imaging(features=("shape",)))
    with pytest.raises(InputError, match="train the model again"):
        Describer.of(Imaging(), recipe | {"embed": {"model": 3}})


def test_a_file_that_a_set_cannot_measure_is_left_out(folder):
    tifffile.imwrite(folder / "markers.tif", np.ones((5, 8, 8), "u2"))
    found = read_folder(folder, EVERYTHING)
    assert len(found.ids) == 4
    assert "markers.tif is left out: it has 5 channels, but nuclei are found only in H&E" in found.notes[0]
