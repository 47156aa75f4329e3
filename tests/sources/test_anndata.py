import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from tifffile import imwrite

from fewlabels import read_items
from fewlabels.cli import main
from fewlabels.core.errors import InputError
from fewlabels.sources import write_features

anndata = pytest.importorskip("anndata")


@pytest.fixture
def data():
    rng, kind = np.random.default_rng(0), np.arange(120) % 2
    counts = rng.poisson(np.c_[1 + 20 * kind, 21 - 20 * kind, rng.lognormal(size=120)]).astype(np.float32)
    obs = {
        "cell_type": pd.Categorical(np.array(["CD4/CD8", "B", None])[np.where(np.arange(120) < 40, kind, 2)]),
        "leiden": kind,
        "label": np.arange(120) + 1,
        "CD3": rng.random(120),
        "patient": np.repeat(list("pqrs"), 30),
        "fov": np.repeat(list("abcdef"), 20),
    }
    obs, var = pd.DataFrame(obs, [f"{n:03}" for n in range(120)]), pd.DataFrame(index=["CD3", "Target", "ID"])
    return anndata.AnnData(counts, obs, var, obsm={"spatial": rng.random((120, 2))}, layers={"raw": counts.copy()})


@pytest.mark.parametrize("matrix", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_only_x_makes_features(data, tmp_path, matrix):
    dense, data.X = data.X.copy(), matrix(data.X)
    data.write_h5ad(tmp_path / "a.h5ad")
    for source in (data, tmp_path / "a.h5ad"):
        items = read_items(source)
        assert (items.names, items.labels) == (("CD3", "Target", "ID (2)"), None)
        assert (items.ids[7], items.group[35], items.places.file[35]) == ("007", "q", "b")
        assert np.array_equal(items.places.y, data.obsm["spatial"][:, 1])
        assert np.corrcoef(items.features[:, 0], dense[:, 0])[0, 1] > 0.9999
        assert np.corrcoef(items.features[:, 2], np.sqrt(dense[:, 2]))[0, 1] > 0.9999  # it is skewed
        named = read_items(source, label_column="cell_type", group_column="fov")
        assert (len(named.labels), named.group[35], named.names) == (40, "b", items.names)


def test_the_image_is_the_group_for_want_of_another(data):
    del data.obs["patient"]
    assert read_items(data).group[35] == "b"


def test_predictions_join_a_copy(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data.write_h5ad("a.h5ad")
    assert main(["train", "a.h5ad", "--label-column", "cell_type", "--out", "out"]) == 0
    assert main(["predict", "out/model.fewlabels", "a.h5ad", "--out", "b.h5ad"]) == 0
    copy = anndata.read_h5ad("b.h5ad")
    assert copy.obs["fewlabels_label"].tolist() == ["CD4/CD8", "B"] * 60
    assert np.allclose(copy.obs["fewlabels_p_B"] + copy.obs["fewlabels_p_CD4_CD8"], 1, atol=1e-3)
    assert np.array_equal(copy.layers["raw"], data.X)
    pd.testing.assert_frame_equal(copy.obs[data.obs.columns], anndata.read_h5ad("a.h5ad").obs)
    assert read_items("b.h5ad").names == read_items("a.h5ad").names


def test_a_features_file_stands_for_its_images_until_x_changes(tmp_path):
    image, mask = np.random.default_rng(0).random((2, 8, 8), "f4"), np.arange(1, 5, dtype="u1").repeat(16).reshape(8, 8)
    imwrite(tmp_path / "a.tif", image)
    imwrite(tmp_path / "a_mask.tif", mask)
    items = write_features(tmp_path, tmp_path / "f.h5ad", masks=tmp_path)
    again, data = read_items(tmp_path / "f.h5ad"), anndata.read_h5ad(tmp_path / "f.h5ad")
    assert again.recipe == items.recipe
    assert np.array_equal(again.pixels(2), items.pixels(2))
    assert np.allclose(data.X[:, :2], image.reshape(2, 4, 16).mean(axis=2).T)
    assert data.obsm["spatial"].tolist() == [[4, 1], [4, 3], [4, 5], [4, 7]]
    data.X = np.log1p(data.X)
    data.write_h5ad(tmp_path / "f.h5ad")
    assert "measured" not in read_items(tmp_path / "f.h5ad").recipe


def test_faults(data, tmp_path, monkeypatch):
    (tmp_path / "bad.h5ad").write_text("not HDF5")
    data.obs_names = ["a", "a", *data.obs_names[2:]]
    for source, said in ((tmp_path / "bad.h5ad", "damaged"), (tmp_path / "no.h5ad", "no such"), (data, "make_unique")):
        with pytest.raises(InputError, match=said):
            read_items(source)
    with pytest.raises(InputError, match="only numbers, unlike 'stain'"):
        write_features({"stain": ["HE", "IHC"]}, tmp_path / "f.h5ad")
    monkeypatch.setattr("fewlabels.sources.anndata.MAX_VALUES", 100)
    with pytest.raises(InputError, match="limit"):
        read_items(data)
