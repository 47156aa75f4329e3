import numpy as np
import pytest

from fewlabels import read_items
from fewlabels.core.errors import InputError
from fewlabels.images.cells import arrays
from fewlabels.images.cells.gallery import own_pixels
from fewlabels.images.cells.reading import read_cells
from fewlabels.images.imaging import Imaging

CROPS = np.random.default_rng(0).integers(0, 4000, (6, 2, 8, 8)).astype(np.uint16)


def test_crops_with_labels_groups_and_channels(tmp_path):
    labels, group = ["T", "B", "", "T", "B", "T"], [1, 1, 1, 2, 2, 2]
    np.savez_compressed(tmp_path / "c.npz", images=CROPS, labels=labels, group=group, channels=[b"CD3", b"CD20"])
    items = read_items(tmp_path / "c.npz")
    assert items.names == items.channels == ("CD3", "CD20")
    assert (items.labels.id.tolist(), items.group.tolist()) == (list("01345"), list("111222"))
    assert np.array_equal(items.pixels(4), CROPS[4].transpose(1, 2, 0))
    np.savez(tmp_path / "new.npz", images=CROPS[:, ::-1], channels=["cd20", "cd3"])
    assert np.array_equal(read_items(tmp_path / "new.npz", recipe=items.recipe).features, items.features)


def test_crops_with_masks_are_measured_as_their_images_are(study, tmp_path):
    items = read_items(study, masks=study)
    images, masks = zip(
        *((items.pixels(row).transpose(2, 0, 1), own_pixels(items, row)) for row in range(90)), strict=True
    )
    np.savez(tmp_path / "c.npz", images=images, masks=masks, channels=items.channels)
    np.testing.assert_allclose(read_items(tmp_path / "c.npz", recipe=items.recipe).features, items.features, atol=1e-4)


def test_without_masks_the_middle_counts_most():
    crops = np.zeros((2, 1, 16, 16))
    crops[0, 0, 6:10, 6:10] = crops[1, 0, :4, :4] = 1
    middle, corner = arrays.read_crops({"images": crops}, "", Imaging()).values[:, 0]
    assert middle > 100 * corner


def test_an_array_of_crops():
    items = read_items(CROPS)
    assert items.ids.tolist() == list(range(6))
    assert np.array_equal(items.pixels(1), CROPS[1].transpose(1, 2, 0))


@pytest.mark.parametrize(
    ("held", "said"),
    [
        ({"x": CROPS}, "no array called images"),
        ({"images": CROPS, "labels": np.array(list("abcdef"), object)}, "'labels' .* holds Python objects"),
        ({"images": CROPS, "labels": [1, 2]}, "6 cells in images, but 2 values in labels"),
        ({"images": CROPS.transpose(0, 2, 3, 1)}, "come last"),
        ({"images": CROPS[0, 0]}, "shape"),
        ({"images": CROPS, "masks": np.zeros((6, 8, 8))}, "empty"),
    ],
)
def test_bad_arrays(tmp_path, held, said):
    np.savez(tmp_path / "c.npz", **held)
    with pytest.raises(InputError, match=said):
        read_cells(tmp_path / "c.npz", Imaging())


def test_a_damaged_or_huge_file(tmp_path, monkeypatch):
    np.savez(tmp_path / "c.npz", images=CROPS)
    monkeypatch.setattr(arrays, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="limit"):
        read_items(tmp_path / "c.npz")
    (tmp_path / "c.npz").write_bytes(b"PK")
    with pytest.raises(InputError, match="damaged"):
        read_items(tmp_path / "c.npz")
