import os
from importlib.util import find_spec

# Tests run side by side, one to a core. This must be set before numpy is imported.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pytest
from hypothesis import settings

# The search for doctests imports every module.
NEED_TORCH = (
    "bags/whole/attention_network",
    "fewshot/agile",
    "fewshot/maml",
    "fewshot/networks",
    "fewshot/training",
    "images/embedding",
)
collect_ignore = [] if find_spec("torch") else [f"src/fewlabels/{module}.py" for module in NEED_TORCH]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("FEWLABELS_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def blobs():
    """Makes round clusters, one a class, whose centres are `gap` standard deviations apart."""

    def make(n=200, classes="abc", gap=6.0, seed=0, shares=None):
        rng = np.random.default_rng(seed)
        codes = rng.choice(len(classes), n, p=shares)
        centres = np.eye(len(classes), len(classes) + 1) * gap / 2**0.5
        return centres[codes] + rng.normal(size=(n, len(classes) + 1)), np.array(list(classes), object)[codes]

    return make


@pytest.fixture
def slides(tmp_path):
    """Writes a folder of HDF5 files, in which every second slide has three tumour tiles, and its labels.csv."""

    def write(names=20, folder="slides", seed=0):
        import h5py

        rng = np.random.default_rng(seed)
        names = [f"s{i}" for i in range(names)] if isinstance(names, int) else names
        (tmp_path / folder).mkdir()
        for i, name in enumerate(names):
            features = rng.normal(size=(12, 4))
            features[:3, 0] += 8 * (i % 2)
            with h5py.File(tmp_path / folder / f"{name}.h5", "w") as file:
                file["features"] = features.astype(np.float32)
                file["coords"] = 256 * np.c_[np.arange(12) % 4, np.arange(12) // 4]
                file["coords"].attrs["patch_size_level0"] = 256
        rows = [f"{name},{'tumour' if i % 2 else 'normal'}\n" for i, name in enumerate(names)]
        (tmp_path / folder / "labels.csv").write_text("slide_id,label\n" + "".join(rows))
        return tmp_path / folder

    return write
