import zlib

from hypothesis import given
from hypothesis import strategies as st

from fewlabels.core.arrays import as_values
from fewlabels.core.ids import IdIndex

TWINS = ["plumless", "buckeroo"]
names = st.lists(st.sampled_from([*TWINS, "a", "b", "", "ü", "half\udc80"]), max_size=8)


def test_the_twins_share_a_digest():
    assert zlib.crc32(TWINS[0].encode()) == zlib.crc32(TWINS[1].encode())


@given(names, names)
def test_ids_are_found_as_in_a_dict(known, sought):
    rows = {name: row for row, name in enumerate(known)}
    assert IdIndex(as_values(known)).find(as_values(sought)).tolist() == [rows.get(name, -1) for name in sought]


def test_ids_are_found_again_past_the_few_that_are_remembered(monkeypatch):
    monkeypatch.setattr("fewlabels.core.ids._RECENT", 3)
    index = IdIndex(as_values([f" id{row}" for row in range(9)]))
    for start in (*range(10), 0):
        for rows in (range(start, start + 2), range(start + 1)):
            found = index.find(as_values([f"id{row}" for row in rows]))
            assert found.tolist() == [row if row < 9 else -1 for row in rows]
