import numpy as np
import polars as pl
import pytest
import tifffile
from numpy.testing import assert_array_equal

from fewlabels.core import spill
from fewlabels.sources import encoding, read_items, write_features
from fewlabels.tables import write
from fewlabels.tables.read import read_table


@pytest.fixture
def on_disk(monkeypatch, tmp_path):
    """Call it, and even a small matrix counts as large."""
    monkeypatch.setenv("FEWLABELS_CACHE", str(tmp_path / "cache"))

    def shrink():
        monkeypatch.setattr(spill, "LARGE", 10)
        monkeypatch.setattr(encoding, "_MOST_IN_MEMORY", 2**15)
        monkeypatch.setattr(write, "_GROUP_CELLS", 2**12)

    return shrink


def test_values_outlast_letting_go_and_leave_no_file(on_disk, tmp_path):
    on_disk()
    matrix, values = spill.spilled(5000, 3), np.arange(15000).reshape(5000, 3)
    matrix[:] = values
    spill.let_go()
    assert not matrix.flags.owndata
    assert_array_equal(matrix, values)
    del matrix
    assert not list((tmp_path / "cache").iterdir())


def test_with_nowhere_to_write_the_matrix_is_in_memory(on_disk, tmp_path):
    on_disk()
    (tmp_path / "cache").write_text("in the way")
    assert spill.spilled(5000, 3).flags.owndata


def test_a_slide_gives_the_same_items_and_file_from_disk(on_disk, tmp_path):
    slide = tmp_path / "a.tif"
    tifffile.imwrite(slide, np.random.default_rng(0).integers(40, 160, (200, 240, 3), np.uint8))
    held = write_features(slide, tmp_path / "held.parquet", tile=16)
    on_disk()
    for items in (write_features(slide, tmp_path / "spilt.parquet", tile=16), read_items(tmp_path / "spilt.parquet")):
        assert not items.features.flags.owndata
        assert_array_equal(items.features, held.features)
        assert items.recipe == held.recipe
    assert pl.read_parquet(tmp_path / "spilt.parquet").equals(pl.read_parquet(tmp_path / "held.parquet"))


def test_gaps_and_the_order_of_columns_survive(on_disk, tmp_path):
    on_disk()
    columns = {"a*": [1.0] * 9, "id": list("abcdefghi"), "b": [None, *range(8)]}
    frame = pl.DataFrame(columns, schema_overrides={"a*": pl.Float32, "b": pl.Float32})
    write.write_table(tmp_path / "t.parquet", frame.to_dict())
    assert read_table(tmp_path / "t.parquet").frame.to_dict(as_series=False) == columns
