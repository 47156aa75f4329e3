import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from scipy.special import expit, softmax

from fewlabels.bags import Attention
from fewlabels.core.bags import Bags

needs_torch = pytest.mark.skipif(find_spec("torch") is None, reason="needs the torch extra")

LABELS = np.arange(60) % 2
BAGS = np.random.default_rng(0).normal(size=(60, 6, 3))
BAGS[1::2, 0] += 4


def test_without_torch_the_rest_works_and_attention_names_the_install_command():
    script = """
import sys

class NoTorch:
    def find_spec(self, name, path, target=None):
        if name == "torch":
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, NoTorch())
from fewlabels.bags import *

print(NoisyOr().fit([[[0.0]], [[1.0]]], [0, 1]).predict([[[1.0]]]))
Attention().fit([[[0.0]], [[1.0]]], [0, 1])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[1]\n"
    assert "InputError" in done.stderr
    assert 'pip install ".[torch]"' in done.stderr


@needs_torch
def test_it_finds_a_planted_instance():
    model = Attention(width=32, epochs=15, rate=0.01).fit(BAGS[:40], LABELS[:40])
    assert np.mean(model.predict(BAGS[40:]) == LABELS[40:]) >= 0.95
    assert [scores.argmax() for scores in model.score_instances(BAGS[41::2])] == [0] * 10


@needs_torch
def test_the_seed_alone_decides_the_result():
    import torch

    if torch.cuda.is_available():
        pytest.skip("sums on a GPU come in no fixed order")
    state = torch.get_rng_state()
    first, again, other = (
        Attention(width=8, epochs=2, random_state=seed).fit(BAGS, LABELS).predict_proba(BAGS) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)
    assert torch.equal(state, torch.get_rng_state())


@needs_torch
def test_the_pooling_is_gated_attention_over_each_bag_alone():
    from fewlabels.bags.whole.attention_network import contributions

    rng = np.random.default_rng(0)
    shapes = {"embed": (4, 4), "tanh": (5, 2), "gate": (5, 2), "attend": (3, 1), "classify": (5, 3)}
    weights = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    arrays, counts = [BAGS[0], BAGS[1, :1], BAGS[2, :3]], [np.ones(6, int), np.array([1]), np.array([3, 1, 2])]

    def layer(name, values):
        return values @ weights[name][:-1] + weights[name][-1]

    def plain(bag):
        hidden = np.maximum(layer("embed", bag), 0)
        attention = softmax(layer("attend", np.tanh(layer("tanh", hidden)) * expit(layer("gate", hidden))))
        return layer("classify", attention[:, 0] @ hidden)

    bags = Bags.of(arrays, counts)
    expected = [plain(np.repeat(array, times, axis=0)) for array, times in zip(arrays, counts, strict=True)]
    assert bags.sum(contributions(weights, bags)) == pytest.approx(np.array(expected), abs=1e-4)
