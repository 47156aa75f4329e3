import numpy as np
import pytest
from PIL import Image

from fewlabels.project import create_project


@pytest.fixture
def project(tmp_path, blobs):
    features, truth = blobs(120, "ab", gap=3)
    table = {"id": [f"i{row:03}" for row in range(120)], **{f"f{j}": features[:, j] for j in range(3)}}
    with create_project(tmp_path / "study", table, ["a", "b"], learner="logistic") as made:
        made.truth = dict(zip(table["id"], truth, strict=True))
        yield made


@pytest.fixture
def write_images():
    def write(folder, names):
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            pixels = np.random.default_rng(ord(name)).integers(0, 255, (16, 16, 3), np.uint8)
            Image.fromarray(pixels).save(folder / f"{name}.png")
        return folder

    return write
