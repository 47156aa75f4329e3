"""Files that earlier releases wrote still open, whole."""

import json
from pathlib import Path

import numpy as np
import pytest

from fewlabels import ActiveLearner, load, read_items
from fewlabels.modelfile.archive import FORMAT

KEPT = Path(__file__).with_name("kept")


def kept(suffix):
    return pytest.mark.parametrize(
        "path", sorted(KEPT.glob(f"*/*.{suffix}")), ids=lambda p: f"{p.parent.name}/{p.stem}"
    )


def expected(path):
    return json.loads(path.with_name("expected.json").read_text())[path.stem]


def opened(path, monkeypatch):
    """What the file holds, and the new items for it."""
    if path.stem == "agile":
        pytest.importorskip("torch")
    monkeypatch.chdir(path.parent)
    saved, new = load(path), expected(path)
    if "masks" not in new:
        return saved, new["items"]
    return saved, read_items(new["items"], masks=new["masks"], recipe=load(path.with_suffix(".fewlabels")).recipe)


def assert_close(belief, earlier):
    np.testing.assert_allclose(belief, earlier, rtol=1e-3, atol=1e-3)


def test_every_format_has_its_files():
    assert {path.parent.name for path in KEPT.glob("*/auto.fewlabels")} == {f"format{n + 1}" for n in range(FORMAT)}


@kept("fewlabels")
def test_a_model_predicts_as_it_did(path, monkeypatch):
    model, items = opened(path, monkeypatch)
    assert_close(model.predictions(items).belief, expected(path)["belief"])
    for level in {"item", "bag"} & set(expected(path)):
        assert_close(model.predictions(items, level).belief, expected(path)[level])


@kept("parquet")
def test_a_features_file_stands_in_for_its_slides_as_it_did(path):
    assert_close(load(path.with_suffix(".fewlabels")).predictions(path).belief, expected(path)["belief"])
    assert read_items(path).pixels(0).shape == (16, 16, 3)


@kept("safetensors")
def test_a_network_still_learns(path):
    pytest.importorskip("torch")
    cells = read_items(path.with_name("cells"), masks=path.with_name("masks"))
    loop = ActiveLearner(cells, learner=path)
    loop.tell(cells.ids[:6], ["T", "other"] * 3)
    assert loop.predict().tolist() == ["T", "other"] * 8


@kept("loop")
def test_a_loop_keeps_its_labels_and_carries_on(path, monkeypatch):
    loop, items = opened(path, monkeypatch)
    assert len(loop.ratings) == expected(path)["labels"]
    assert len(loop.ask(100)) == len(loop.items) - len(loop.ratings)
    assert loop.predict_proba(items).shape == np.shape(expected(path)["belief"])
