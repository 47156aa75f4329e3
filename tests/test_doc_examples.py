"""The manual's examples run as they are written, on small generated files that have the names they use."""

import json
import re
import shlex
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
import tifffile
from PIL import Image

from fewlabels.cli import main, make_app
from fewlabels.project import import_labels

DOCS = Path(__file__).parent.parent / "docs"
# Added to a command whose real size would take minutes.
SMALL = {
    "compare": ["--folds", "2", "--repeats", "1", "--budget", "20", "--batch", "10", "--jobs", "1"],
    "meta-train": ["--steps", "2"],
}
CELL_TYPES = ("T", "B", "other")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("fewlabels ")]


def pages_with(examples):
    without_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs the torch extra")
    pages = [page for page in sorted(DOCS.glob("*.md")) if examples(page)]
    marked = [pytest.param(page, id=page.stem, marks=[without_torch] * (page.stem == "few-shot")) for page in pages]
    return pytest.mark.parametrize("page", marked)


def write_tables():
    """Each of these writes the files of some guides, and gives what a person would answer for an id."""
    rng = np.random.default_rng(0)
    ill = np.arange(120) % 2
    labels = np.array(["benign", "malignant"])[ill]
    table = pl.DataFrame({"id": np.arange(120), "size": 6 * ill + rng.normal(size=120), "shade": rng.normal(size=120)})
    labelled = table.with_columns(label=labels)
    for name in ("items", "features"):
        table[:80].write_csv(f"{name}.csv")
    table[80:].write_csv("new.csv")
    labelled[:80].write_csv("labelled.csv")
    labelled[80:].write_csv("other.csv")
    labelled[:80].select("id", "label").write_csv("truth.csv")
    labelled[80:].select("id", "label").write_csv("new_labels.csv")
    table[:80].select("id", score=pl.col("size") - 3).write_csv("scores.csv")
    answers = {name: labels[np.arange(80) ^ (rng.random(80) < 0.15)] for name in ("Ann", "Bo", "Cy")}
    readers = pl.DataFrame({"id": np.arange(80), **answers})
    readers.write_csv("readers.csv")
    readers.unpivot(index="id", variable_name="rater", value_name="label").write_csv("ratings.csv")
    return lambda name: labels[int(name)]


def write_slides():
    rng = np.random.default_rng(0)
    for folder in ("slides", "new_slides", "annotations"):
        Path(folder).mkdir()
    for path in ("slides/a.png", "slides/b.png", "new_slides/c.png"):
        colours = np.repeat([[110, 50, 140], [220, 130, 180]], 512, axis=0)
        Image.fromarray((colours + rng.integers(-30, 30, (512, 1024, 3))).astype(np.uint8)).save(path)
    regions = [
        {
            "type": "Feature",
            "geometry": {"type": "Polygon", "coordinates": [[[x, 0], [x + 512, 0], [x + 512, 256], [x, 256], [x, 0]]]},
            "properties": {"objectType": "annotation", "classification": {"name": name}},
        }
        for x, name in ((0, "tumour"), (512, "stroma"))
    ]
    Path("annotations/a.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": regions}))
    return lambda name: "tumour" if int(name.split(":")[1]) < 512 else "stroma"


def write_cells():
    rng = np.random.default_rng(0)
    mask = np.kron(np.arange(1, 37).reshape(6, 6), np.pad(np.ones((8, 8)), 4)).astype(np.uint16)
    markers = np.array([mask > 0, (mask > 0) & (mask % 3 == 0), mask % 3 == 1, 0 * mask])
    for prefix, wells in (("", (1, 2)), ("new_", (3,)), ("known_", (4,))):
        Path(f"{prefix}images").mkdir()
        Path(f"{prefix}masks").mkdir()
        for well in wells:
            image = rng.poisson(1 + 20 * markers).astype(np.uint16)
            tifffile.imwrite(f"{prefix}images/well{well}.tif", image, photometric="minisblack")
            tifffile.imwrite(f"{prefix}masks/well{well}_mask.tif", mask)
    Path("panel.csv").write_text(blocks(DOCS / "cells.md", "csv")[0])
    known = {"file": "well4.tif", "cell": range(1, 37), "label": [CELL_TYPES[cell % 3] for cell in range(1, 37)]}
    pl.DataFrame(known).write_csv("types.csv")
    return lambda name: CELL_TYPES[int(name.split(":")[1]) % 3]


def write_bags(slides):
    for prefix, names in (("", 20), ("new_", [f"new{number}" for number in range(6)])):
        (slides(names, f"{prefix}features", seed=len(prefix)) / "labels.csv").rename(f"{prefix}slides.csv")
    return lambda name: ("normal", "tumour")[int(re.sub(r"\D", "", name)) % 2]


def fill_in_sheets(answer):
    for path in Path("sheets").glob("*.xlsx"):
        book = openpyxl.load_workbook(path)
        for id_cell, label_cell in book.worksheets[0].iter_rows(min_row=2, max_col=2):
            label_cell.value = answer(id_cell.value)
        book.save(path)
    for path in Path("study").glob("disputed.csv"):
        disputed = pl.read_csv(path, infer_schema=False)
        disputed.with_columns(label=pl.Series([answer(name) for name in disputed["id"]])).write_csv(path)


@pages_with(lambda page: blocks(page, "python"))
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {})


@pages_with(commands)
def test_shell_examples_run(page, slides, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    writers = {"cells": write_cells, "few-shot": write_cells, "project": write_slides, "workbench": write_slides}
    answer = write_bags(slides) if page.stem == "slide-labels" else writers.get(page.stem, write_tables)()

    def label_in_the_browser(project, serving):
        ids = project.items.ids[::3].tolist()
        import_labels(project, {"id": ids, "label": [answer(name) for name in ids]})

    monkeypatch.setattr(import_module("fewlabels.cli.serve"), "run", label_in_the_browser)
    for arguments in commands(page):
        if "--scheduler" in arguments:
            assert make_app().parse_args(arguments, exit_on_error=False)
        else:
            assert main(arguments + SMALL.get(arguments[0], [])) == 0, arguments
        fill_in_sheets(answer)
        if arguments[0] == "predict" and (out := Path(arguments[arguments.index("--out") + 1])).exists():
            predicted = pl.read_csv(out, infer_schema=False)
            assert np.mean([answer(row[0]) == row[1] for row in predicted.iter_rows()]) > 0.9, arguments
