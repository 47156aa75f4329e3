"""The manual is whole: its links lead somewhere, and it names all that the product has."""

import re
import runpy
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

import fewlabels
from fewlabels.active.strategies import STRATEGIES
from fewlabels.bags import BAG_LEARNERS
from fewlabels.learners import LEARNERS
from fewlabels.raters import METHODS

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return re.sub(r"^```.*?^```", "", text(page), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def names_in_code(page):
    return {name for code in re.findall(r"`([^`]+)`", prose(page)) for name in re.findall(r"[\w-]+", code)}


@each_page
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert not broken


def test_the_readme_lists_every_page():
    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text(PAGES[0])]


def test_the_page_of_commands_is_up_to_date():
    made = runpy.run_path(str(DOCS / "make_commands.py"))["page"]()
    assert text(DOCS / "commands.md") == made, "Run: python docs/make_commands.py"


def test_the_pages_name_only_options_that_exist():
    pages = [page for page in PAGES if page.stem not in ("figures", "studies", "cluster")]  # those name other programs'
    named = {word for page in pages for word in names_in_code(page) if word.startswith("--")}
    assert not named - names_in_code(DOCS / "commands.md")


def test_the_python_page_has_every_public_name():
    packages = ["active.strategies", "bags", "images", "learners", "project", "raters"]
    packages += ["fewshot"] * bool(find_spec("torch"))
    public = {name for package in packages for name in import_module(f"fewlabels.{package}").__all__}
    public |= {*dir(fewlabels), *dir(fewlabels.ActiveLearner), *dir(fewlabels.raters.Consensus)}
    plumbing = {"from_contents"}
    missing = {name for name in public if not name.startswith("_")} - plumbing - names_in_code(DOCS / "python.md")
    assert not missing


def test_the_methods_page_has_every_method():
    registered = {*STRATEGIES.paths, *LEARNERS.paths, *BAG_LEARNERS.paths, *METHODS}
    assert not registered - names_in_code(DOCS / "methods.md")


@pytest.mark.parametrize("name", ["figures", "studies"])
def test_every_figure_names_a_script_that_exists(name):
    scripts = re.findall(r"`(\w+\.py)\b", text(DOCS / f"{name}.md"))
    assert scripts
    assert not [script for script in scripts if not (ROOT / "benchmarks" / script).exists()]
