import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

from fewlabels.project import Project


def test_the_demo_serves_tiles_that_qupath_can_label_and_more_can_join(run, monkeypatch):
    served = []
    monkeypatch.setattr("fewlabels.workbench.serving.serve", lambda project, *_, **__: served.append(project.items))
    for _ in range(2):
        run("demo --serve --out demo")
    assert [(len(items), items.scenes("colon.png").size) for items in served] == [(1024, (512, 512))] * 2

    def square(x, y, name):
        ring = [[x, y], [x + 32, y], [x + 32, y + 32], [x, y + 32], [x, y]]
        properties = {"objectType": "annotation", "classification": {"name": name}}
        return {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [ring]}, "properties": properties}

    Path("colon.geojson").write_text(json.dumps([square(0, 0, "Stained gland"), square(128, 256, "Stroma")]))
    assert "Imported 8 labels" in run("import demo/project colon.geojson --rater Ann")
    assert "Imported 0 labels" in run("import demo/project colon.geojson --rater ann")
    Image.open("demo/images/colon.png").crop((0, 0, 64, 64)).save("demo/images/more.png")
    assert "Took in 16 new items" in run("update demo/project")
    assert "'fat'" in run("update demo/project --classes fat")
    with Project("demo/project") as project:
        assert (len(project.log.labels.standing), project.items.scenes("more.png").size) == (8, (64, 64))


def test_serving_a_folder_again_carries_on_unless_its_options_differ(run, monkeypatch):
    monkeypatch.setattr("fewlabels.workbench.serving.serve", lambda *_, **__: None)
    Path("t.csv").write_text("name,size\na,1\nb,2\n")
    assert "Made the project t.csv-project" in run("serve t.csv --id-column name")
    assert "Carrying on" in run("serve t.csv --classes x,y")
    assert "other options" in run("serve t.csv --seed 1", fails=True)
    with Project("t.csv-project") as project:
        assert list(project.log.classes.names.values()) == ["x", "y"]


def test_inviting_and_importing_load_no_learner(run):
    Path("t.csv").write_text("id,size\na,1\nb,2\n")
    Path("labels.csv").write_text("id,label\na,x\nb,y\n")
    run("new study t.csv")
    program = """
import sys
from fewlabels.cli import main
assert main(["invite", "study", "Ann"]) == 0 and "polars" not in sys.modules
assert main(["import", "study", "labels.csv"]) == 0
print({"scipy", "numba", "sklearn", "matplotlib"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("set()\n")


def test_a_network_goes_with_its_project(run):
    pytest.importorskip("torch")
    kinds = np.arange(40) % 2
    images = np.random.default_rng(0).poisson(0.1 + np.eye(2)[kinds][..., None, None], (40, 2, 12, 12))
    np.savez("cells.npz", images=images, channels=["CD3", "CD8"], labels=kinds)
    run("meta-train cells.npz --steps 1 --out net.safetensors")
    run("new study cells.npz --learner net.safetensors")
    Path("net.safetensors").unlink()
    shutil.move("study", "moved")
    run("export moved --out results")
    assert "AGILE" in Path("results/report.html").read_text(encoding="utf-8")
    assert len(pl.read_csv("results/labels.csv")) == 40
