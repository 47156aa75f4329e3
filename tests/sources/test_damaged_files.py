"""Whatever is done to a file, reading it gives a result or an InputError. FUZZ_ROUNDS makes the search longer."""

import copy
import io
import json
import os
import random
import re
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pytest
from PIL import Image
from scipy.io import savemat

from fewlabels.core.errors import InputError
from fewlabels.sources import read_items, read_ratings

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 30))
SEED = int(os.environ.get("FUZZ_SEED", 0))

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:shapely")

PIECES = [
    *",;\t\n\r\"' .-+%{}?\\@#:/e0^$*(\0é",
    *["", "nan", "inf", "1e999", "-1e308", "9" * 25, "1,234", "1.234,5", "31/02/2024", "99:99", "٣", "²", "\n\n"],
    *["id", "label", "bag", "rater", "gold", "group", "selected", "audit_weight", "id_check", "^a$", "@end", "@data"],
]
VALUES = [None, True, 0, -1, 1e308, float("nan"), 10**30, "", "x", "a/b?d=", [], [[]], [0], [[0, 0]], {}, {"a": 1}]

ITEMS = "Study\n\nid,size,day,dose,label,bag\n" + "".join(
    f'c{i},"{i + 1},{i}50.5",{i + 13}/01/2024 10:30,{i}.5 mm,{"xy"[i % 2]},s{i % 3}\n' for i in range(12)
)
LONG = "id;rater;label;gold;selected;audit_weight\n" + "".join(f"c{i};r{i % 2};{i % 3};0;audit;2,5\n" for i in range(6))
WIDE = ",item,Ann,Bo,truth\n" + "".join(f"{i},c{i},{i % 2},{i % 3},1\n" for i in range(11))
PLACES = "file,x,y,size,label,rater\na.png,0,0,32,x,Ann\na.png,40.5,40,0,y,Bo\na.png,10,20,64,y,Ann\n"
ARFF = (
    "@relation r\n@attribute name {a,b}\n@attribute bag relational\n@attribute 'f 1' numeric\n@attribute g real\n"
    "@end bag\n@attribute class {0,1}\n@data\na,\"1,2\\n3,?\",1\nb,'5,6',0 % remark\n"
)
SQUARE = [[0, 0], [70, 0], [70, 70], [0, 70], [0, 0]]
GEOJSON = {
    "type": "FeatureCollection",
    "features": [
        {
            "type": "Feature",
            "geometry": {"type": kind, "coordinates": at},
            "properties": {"classification": {"name": kind}},
        }
        for kind, at in [("Polygon", [SQUARE]), ("LineString", SQUARE[:3]), ("MultiPoint", SQUARE[1:3])]
    ],
}
REGIONS = [
    {"points": SQUARE, "polygonlabels": ["x"]},
    {"x": 5, "y": 5, "width": 50, "height": 50, "rotation": 9, "rectanglelabels": ["y"]},
    {"x": 50, "y": 50, "radiusX": 30, "radiusY": 20, "ellipselabels": ["y"]},
    {"x": 80, "y": 80, "keypointlabels": ["z"]},
]
STUDIO = [
    {
        "data": {"image": "/data/upload/1/a.png"},
        "annotations": [{"completed_by": 1, "result": [{"from_name": "c", "value": region} for region in REGIONS]}],
    }
]
STUDIO_MIN = [{"id": i, "name": f"c{i}", "choice": "xy"[i % 2], "annotator": 1, "annotation_id": i} for i in range(3)]


def retyped(text, rng):
    parts = re.findall(r"\w+|\W", text)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = min(rng.randrange(len(parts)), rng.randrange(len(parts)))
        parts[at : at + rng.choice([0, 1, 1, 3, 40])] = [rng.choice(PIECES if rng.random() < 0.8 else parts)]
    return "".join(parts).encode()


def flipped(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 3])):
        data[rng.randrange(len(data))] = rng.randrange(256)
    return data if rng.random() < 0.9 else data[: rng.randrange(len(data))]


def regrown(contents, rng):
    contents, places = copy.deepcopy(contents), []

    def walk(node):
        for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
            places.append((node, key))
            walk(node[key])

    walk(contents)
    node, key = rng.choice(places)
    if rng.random() < 0.2:
        del node[key]
    else:
        node[key] = rng.choice(VALUES)
    return json.dumps(contents).encode()


def odd_matlab(_, rng):
    odd = [np.zeros((0, 0)), np.ones((2, 2, 2)), "text", np.ones(3), np.nan, np.inf, 1j, {"a": 1}, np.ones((1, 0))]
    cells = np.empty((3, 2), object)
    for row in range(3):
        cells[row] = [np.arange(6.0).reshape(3, 2) * row, row % 2]
    for _ in range(rng.choice([1, 2, 4])):
        cells[rng.randrange(3), rng.randrange(2)] = rng.choice(odd)
    savemat(file := io.BytesIO(), {"data": cells}, do_compression=True)
    return file.getvalue() if rng.random() < 0.8 else flipped(file.getvalue(), rng)


def plain_matlab():
    """With no compression, no checksum stands between a damaged byte and scipy's compiled reader."""
    cells = np.empty((2, 2), object)
    cells[:] = [[np.eye(2), 0], [np.ones((3, 2)), 1]]
    savemat(file := io.BytesIO(), {"data": cells})
    return file.getvalue()


def test_a_matlab_element_of_no_known_type_is_refused(tmp_path):
    (tmp_path / "bags.mat").write_bytes(plain_matlab().replace(b"\x09\0\0\0\x20", b"\x09\x7f\0\0\x20"))
    with pytest.raises(InputError, match="is damaged"):
        read_items(tmp_path / "bags.mat")


def workbook():
    book = openpyxl.Workbook()
    book.create_sheet("notes").append(["Read me"])
    for row in [["id", "size"], ["a", 1.5], ["b", 2]]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def repacked(data, rng):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        target = rng.choice(["xl/workbook.xml", *["xl/worksheets/sheet1.xml"] * 3])
        for name in old.namelist():
            new.writestr(name, retyped(old.read(name).decode(), rng) if name == target else old.read(name))
    return file.getvalue()


@pytest.fixture(scope="module")
def pools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slides")
    Image.fromarray(np.random.default_rng(0).integers(60, 200, (96, 96, 3), np.uint8)).save(folder / "a.png")
    return {"cells": read_items({"id": [f"c{i}" for i in range(12)]}), "tiles": read_items(folder, tile=32)}


@pytest.mark.parametrize(
    ("name", "whole", "damage", "pool"),
    [
        pytest.param(name, *rest, id=name)
        for name, *rest in [
            ("items.csv", ITEMS, retyped, None),
            ("utf16.csv", ITEMS.encode("utf-16"), flipped, None),
            ("long.csv", LONG, retyped, "cells"),
            ("wide.csv", WIDE, retyped, "cells"),
            ("places.csv", PLACES, retyped, "tiles"),
            ("bags.arff", ARFF, retyped, None),
            ("bags.mat", None, odd_matlab, None),
            ("plain.mat", plain_matlab(), flipped, None),
            ("a.geojson", GEOJSON, regrown, "tiles"),
            ("studio.json", STUDIO, regrown, "tiles"),
            ("min.json", STUDIO_MIN, regrown, "cells"),
            ("bytes.xlsx", workbook(), flipped, None),
            ("parts.xlsx", workbook(), repacked, None),
        ]
    ],
)
def test_only_input_errors_come_out(tmp_path, pools, name, whole, damage, pool):
    read, crashes = 0, {}
    for seed in range(SEED, SEED + ROUNDS):
        (tmp_path / name).write_bytes(damage(whole, random.Random(seed)))
        try:
            if pool:
                read_ratings(tmp_path / name, pools[pool])
            else:
                assert np.isfinite(read_items(tmp_path / name).features).all()
            read += 1
        except InputError:
            continue
        except (Exception, pl.exceptions.PanicException) as error:
            crashes.setdefault(repr(error)[:90], seed)
    assert not crashes
    assert read, "no damaged file was read, so little was tried"
