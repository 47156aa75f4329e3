import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fewlabels.core.errors import InputError
from fewlabels.images.describer import Describer
from fewlabels.images.folder import read_folder
from fewlabels.images.imaging import Imaging

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

SMALL = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
VISION = SMALL | {"image_size": 16, "patch_size": 8}
PREPARATION = {"image_processor_type": "ViTImageProcessor", "size": 16, "image_mean": [0.4] * 3, "image_std": [0.2] * 3}


def saved(folder, kind="ViTForImageClassification", seed=0, settings=VISION):
    torch.manual_seed(seed)
    kind = getattr(transformers, kind)
    network = kind(kind.config_class(**settings)).eval()
    network.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(PREPARATION))
    return network


def embedded(folder, tiles):
    return Describer.of(Imaging(embed=str(folder))).describe(tiles)


@pytest.mark.parametrize(
    ("kind", "settings", "summary"),
    [
        ("ViTForImageClassification", VISION, lambda net, x: net.vit(x).last_hidden_state[:, 0]),  # it has no pooler
        ("Dinov2Model", VISION, lambda net, x: net(x).pooler_output),
        ("CLIPModel", {"vision_config": VISION, "text_config": SMALL}, lambda net, x: net.vision_model(x)[1]),
        (
            "ResNetForImageClassification",
            {"embedding_size": 4, "hidden_sizes": [8], "depths": [1]},
            lambda net, x: net.resnet(x).last_hidden_state.mean((2, 3)),
        ),
    ],
)
def test_embeddings_are_what_the_network_gives(tmp_path, tile, kind, settings, summary):
    network = saved(tmp_path, kind, settings=settings)
    tiles = np.array([tile(seed, 16, 16) for seed in range(40)])
    with torch.no_grad():
        expected = summary(network, (torch.from_numpy(tiles).permute(0, 3, 1, 2) / 255 - 0.4) / 0.2)
    assert_allclose(embedded(tmp_path, tiles), expected.numpy(), atol=1e-3)


def test_grey_and_dim_16_bit_images_look_like_their_8_bit_colour_twin(tmp_path, tile):
    saved(tmp_path)
    grey = tile()[None, ..., :1].copy()
    grey[0, 0, 0] = 255
    assert_allclose(embedded(tmp_path, grey.astype("u2") * 12), embedded(tmp_path, grey.repeat(3, 3)), atol=1e-3)


def test_the_recipe_pins_the_weights(tmp_path, folder):
    saved(tmp_path / "net")
    first = read_folder(folder, Imaging(embed=str(tmp_path / "net"), features=("colour-texture",)))
    assert first.names[189:] == ("brightness_pattern9", *(f"embedding{k}" for k in range(8)))
    recipe = json.loads(json.dumps(first.recipe))
    shutil.copytree(tmp_path / "net", tmp_path / "moved")
    saved(tmp_path / "net", seed=1)
    with pytest.raises(InputError, match="not those that the model was trained on"):
        read_folder(folder, recipe=recipe)
    again = read_folder(folder, Imaging(embed=str(tmp_path / "moved")), recipe)
    assert_array_equal(again.values, first.values)
    assert again.recipe == first.recipe
    changed = read_folder(folder, Imaging(embed=str(tmp_path / "net"), features=("colour-texture",)))
    assert (changed.values[:, 190:] != first.values[:, 190:]).all()


def test_pickled_or_absent_weights_and_custom_code_are_refused(tmp_path, tile):
    network, settings = saved(tmp_path), json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(settings | {"num_hidden_layers": 2}))
    with pytest.raises(InputError, match="lacks the weights"):
        embedded(tmp_path, tile()[None])

    custom = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (tmp_path / "config.json").write_text(json.dumps(settings | custom))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="without custom code"):
        embedded(tmp_path, tile()[None])
    assert not (tmp_path / "ran").exists()

    (tmp_path / "model.safetensors").unlink()
    torch.save(network.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"no model\.safetensors"):
        embedded(tmp_path, tile()[None])


def test_a_mistyped_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="absent is not a folder"):
        Describer.of(Imaging(embed=str(tmp_path / "absent")))


def test_a_model_by_name(tile):
    try:
        describer = Describer.of(Imaging(embed="facebook/dinov2-small"))
    except InputError:
        pytest.skip("the hub cannot be reached")
    stripes = np.uint8(255 * (np.indices((64, 64, 3))[1] // 4 % 2))
    values = Describer.of(Imaging(), describer.recipe()).describe(np.array([tile(0, 64, 64), tile(1, 64, 64), stripes]))
    assert values.shape == (3, 384)
    assert np.linalg.norm(values[0] - values[1]) < 0.6 * np.linalg.norm(values[0] - values[2])
