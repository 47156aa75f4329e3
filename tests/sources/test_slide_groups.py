import numpy as np
import pytest

from fewlabels import read_items
from fewlabels.core.errors import InputError
from fewlabels.core.items import Items
from fewlabels.sources import read_answers


def tiles(files, x, **options):
    table = {"id": list("abcdef")[: len(x)], "file": files, "x": x, "y": [0] * len(x), "tone": np.sqrt(x)}
    return read_items(table | {"bag": files, "group": files}, **options)


def grouped(items, **groups):
    labels = {"id": list(groups), "label": ["x"] * len(groups), "group": list(groups.values())}
    return items.grouped_by(read_answers(labels, items=items))


def test_the_cores_of_a_microarray_get_their_patients_in_any_order():
    array = tiles(["tma"] * 5 + ["other"], [0, 30, 900, 930, 960, 0])
    first = grouped(array, a="p1")
    assert first.group.tolist() == ["p1"] * 5 + ["other"]
    for items in (
        grouped(array, a="p1", d="p2"),
        grouped(first, d="p2"),
        grouped(Items.from_plain(first.to_plain()), d="p2"),
    ):
        assert items.group.tolist() == ["p1", "p1", "p2", "p2", "p2", "other"]
    with pytest.raises(InputError, match="Each item has one group"):
        grouped(first, a="p2")


def test_meta_finds_an_image_as_labels_do_but_not_by_a_namesake():
    meta = {"file": ["C:\\scans\\one\\S.svs", "t"], "group": ["p1", "p2"]}
    items = tiles(["one/s.svs", "two/s.svs", "two/T.ome.tif"], [0, 1, 2], meta=meta)
    assert items.group.tolist() == ["p1", "two/s.svs", "p2"]
