import json
import re
from pathlib import Path

import numpy as np
import pytest
import shapely

from fewlabels import read_items
from fewlabels.core.answers import Selected
from fewlabels.core.errors import InputError
from fewlabels.sources.answers import read_labels


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grid(*files, side=10, size=10):
    rows = [(file, size * x, size * y) for file in files for y in range(side) for x in range(side)]
    file, x, y = map(list, zip(*rows, strict=True))
    ids = [f"{f}:{a}:{b}" for f, a, b in rows]
    tones = np.random.default_rng(0).normal(size=len(ids))
    return read_items({"id": ids, "file": file, "x": x, "y": y, "size": [size] * len(ids), "tone": tones})


def feature(shape, name, kind="annotation", **more):
    said = {"objectType": kind, **({"classification": {"name": name, "color": [1, 2, 3]}} if name else {}), **more}
    return {"type": "Feature", "geometry": shapely.geometry.mapping(shape), "properties": said}


def save(name, *features, encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(json.dumps({"type": "FeatureCollection", "features": features}), encoding=encoding)
    return name


def said(source, items, **options):
    answers = read_labels(source, items=items, **options).answers
    return dict(zip(answers.id.tolist(), answers.label.tolist(), strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_a_tile_has_the_class_that_covers_most_of_it(seed):
    random = np.random.default_rng(seed)
    outer = shapely.Point(random.uniform(30, 70, 2)).buffer(random.uniform(25, 45))
    focus = shapely.Point(random.uniform(40, 60, 2)).buffer(random.uniform(9, 18))
    outer = outer.difference(shapely.box(0, 42, 33, 71))
    found = said(save("a.geojson", feature(focus, "tumour"), feature(outer, "stroma")), items := grid("a.svs"))
    for name, x, y in zip(items.ids, items.places.x, items.places.y, strict=True):
        tile = shapely.box(x, y, x + 10, y + 10)
        shares = {"tumour": tile.intersection(focus).area, "stroma": tile.intersection(outer - focus).area}
        assert all(found.get(name) == label for label, share in shares.items() if share > 62)
        assert name not in found or shares[found[name]] > 38


def test_strips_of_one_class_add_up():
    strips = [feature(shapely.box(x, 0, x + 4, 10), "fat") for x in (0, 4)]
    assert said(save("a.geojson", *strips), grid("a.svs")) == {"a.svs:0:0": "fat"}


def test_points_and_lines_take_the_place_of_the_region_around_them():
    region = feature(shapely.box(0, 0, 30, 10), "stroma")
    marks = feature(shapely.MultiPoint([(12, 3), (15, 9), (900, 0)]), "tumour")
    line = feature(shapely.LineString([(55, 5), (55, 25), (55, 25.5)]), "fat")
    far = feature(shapely.LineString([(-1e15, -50), (1e15, -50)]), "fat")
    answers = read_labels(save("a.geojson", region, marks, line, far), items=grid("a.svs")).answers
    assert sorted(zip(answers.label.tolist(), answers.id.tolist(), strict=True)) == [
        *(("fat", f"a.svs:50:{y}") for y in (0, 10, 20)),
        *(("stroma", f"a.svs:{x}:0") for x in (0, 20)),
        ("tumour", "a.svs:10:0"),
    ]


@pytest.mark.parametrize(
    ("properties", "label"),
    [
        ({"classification": {"name": "Tumor", "colorRGB": -3670016}, "object_type": "annotation"}, "Tumor"),
        ({"classification": {"names": ["Tumor", "Positive"], "color": [1, 2, 3]}}, "Tumor: Positive"),
        ({"classification": "Läsion"}, "Läsion"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_version_of_the_format(properties, label, encoding):
    one = feature(shapely.box(0, 0, 10, 10), None) | {"properties": properties}
    for contents in (one, [one], {"type": "FeatureCollection", "features": [one]}):
        Path("a.json").write_text(json.dumps(contents, ensure_ascii=False), encoding=encoding)
        assert said("a.json", grid("a.svs")) == {"a.svs:0:0": label}


def test_what_is_no_label_is_passed_over_and_named():
    boxes = [shapely.box(x, 0, x + 10, 10) for x in range(0, 60, 10)]
    reading = read_labels(
        save(
            "a.geojson",
            feature(boxes[0], "fat"),
            feature(boxes[1], None),
            feature(boxes[2], "Ignore*"),
            feature(boxes[3], "fat", "detection"),
            feature(boxes[4], "fat", "tile", metadata={"fewlabels": "fat"}),
            feature(boxes[5], "duct", "tile", metadata={"fewlabels": "fat"}),
        ),
        items=grid("a.svs"),
    )
    answers = reading.answers
    assert answers.id.tolist() == ["a.svs:0:0", "a.svs:50:0"]
    assert (answers.hinted.tolist(), answers.selected.tolist()) == ([False, True], [Selected.GIVEN, Selected.CHOSEN])
    assert sum("passed over 1 object" in note for note in reading.notes) == 4


@pytest.mark.parametrize("name", ["A.1", "a.1.svs", "A.1 annotations", "A.1.svs - Image0", "A.1_labels"])
def test_a_file_finds_its_image(name):
    save(f"drawn/{name}.geojson", feature(shapely.box(0, 0, 10, 10), "fat"))
    Path("drawn/settings.json").write_text("{}")
    assert said("drawn", grid("2024/A.1.svs", "A.svs", "A.10.svs")) == {"2024/A.1.svs:0:0": "fat"}


def test_a_file_never_goes_to_another_image():
    square = feature(shapely.box(0, 0, 10, 10), "fat")
    with pytest.raises(InputError, match="not named after"):
        said(save("A-2.geojson", square), grid("A.svs", "B.svs"))
    with pytest.raises(InputError, match="not named after"):
        said([save("A.geojson", square), save("B.geojson", square)], grid("A.svs"))
    with pytest.raises(InputError, match="any of the images"):
        said("A.geojson", grid("one/A.svs", "two/A.svs"))
    assert said(save("two/A.geojson", square), grid("one/A.svs", "two/A.svs")) == {"two/A.svs:0:0": "fat"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"type": "FeatureCollection", "features": [', "not whole JSON"),
        ("[" * 100_000, "not whole JSON"),
        ('{"type": "FeatureCollection", "features": [7]}', "damaged"),
        ('{"type": "Feature", "geometry": {"type": "Blob"}, "properties": {"classification": "a"}}', "damaged"),
        (json.dumps(feature(shapely.Point(np.inf, 0), "a")), "damaged"),
        (json.dumps(feature(shapely.box(500, 0, 600, 90), "a")), "drawn on that image"),
        ('{"a": 1}', "no labels that can be read"),
    ],
    ids=range(7),
)
def test_bad_files_name_their_fault(text, cause):
    Path("a.geojson").write_text(text)
    with pytest.raises(InputError, match=cause):
        said("a.geojson", grid("a.svs"))


def test_items_with_no_places_are_refused():
    with pytest.raises(InputError, match=re.escape("--tile")):
        said(save("a.geojson", feature(shapely.Point(0, 0), "a")), read_items([[1], [2]]))


def test_a_table_of_corners_or_points():
    Path("t.csv").write_text("File;X;Y;Label\nA;10;0;fat\nscans/a.svs;29,9;19,9;duct\nb.svs;0;0;\nb.svs;500;0;fat\n")
    reading = read_labels("t.csv", items=grid("a.svs", "b.svs"))
    assert reading.answers.id.tolist() == ["a.svs:10:0", "a.svs:20:10"]
    assert reading.answers.row.tolist() == [2, 3]
    assert "1 row of t.csv (5)" in reading.notes[-1].replace("'", "")


def test_squares_label_tiles_of_any_size():
    squares = {"file": ["a"] * 4, "x": [0, 10, 0, 10], "y": [0, 0, 10, 10], "size": [10] * 4, "label": list("uuuv")}
    assert said(squares, grid("a.svs")) == {"a.svs:0:0": "u", "a.svs:10:0": "u", "a.svs:0:10": "u", "a.svs:10:10": "v"}
    assert said(squares, grid("a.svs", size=20)) == {"a.svs:0:0": "u"}
    small = said(squares, grid("a.svs", size=5))
    assert len(small) == 16
    assert {name for name in small if small[name] == "v"} == {f"a.svs:{x}:{y}" for x in (10, 15) for y in (10, 15)}


def test_each_rater_keeps_their_own_squares():
    both = {"file": ["a"] * 2, "x": [0, 0], "y": [0, 0], "size": [12, 12], "label": ["u", "v"], "rater": ["Ann", "Bo"]}
    answers = read_labels(both, items=grid("a.svs")).answers
    assert (answers.rater.tolist(), answers.label.tolist()) == (["Ann", "Bo"], ["u", "v"])


def test_ids_come_before_places():
    table = {"id": ["a.svs:10:0"], "file": ["a.svs"], "x": [50], "y": [50], "label": ["u"]}
    assert said(table, grid("a.svs")) == {"a.svs:10:0": "u"}


@pytest.mark.parametrize(
    ("row", "cause"),
    [("c.svs,0,0,u", "no items lie in 'c.svs'"), ("a,left,0,u", "not a number"), ("a,900,0,u", "pixels")],
)
def test_bad_places_name_their_fault(row, cause):
    Path("t.csv").write_text(f"file,x,y,label\n{row}\n")
    with pytest.raises(InputError, match=cause):
        said("t.csv", grid("a.svs", "b.svs"))
