"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from fewlabels.cli import COMMANDS, main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {})


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_the_readme_lists_every_page_and_command():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert not [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme]
    names = [command.__name__.strip("_").replace("_", "-") for command in COMMANDS]
    assert not [name for name in names if f"`{name}`" not in readme]


def test_the_guide_to_labelling_runs(blobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    features, labels = blobs(200)
    pl.DataFrame(features[:150]).write_csv("items.csv")
    pl.DataFrame(features[150:]).write_csv("new.csv")
    pl.DataFrame({"id": range(50), "label": labels[150:].tolist()}).write_csv("new_labels.csv")
    for line in blocks(ROOT / "docs" / "label-a-table.md", "sh"):
        _, *arguments = shlex.split(line)
        assert main(arguments) == 0
        if arguments[0] == "suggest":
            book = openpyxl.load_workbook(arguments[-1])
            for id_cell, label_cell in book.worksheets[0].iter_rows(min_row=2, max_col=2):
                label_cell.value = labels[int(id_cell.value)]
            book.save(arguments[-1])
    assert (pl.read_csv("predictions.csv")["label"].to_numpy() == labels[150:]).mean() > 0.9
