"""The sweep leaves nothing out, and says what went wrong. Nothing here is timed."""

import sys
import threading
from importlib import import_module
from pathlib import Path

import pytest

from fewlabels.active.strategies import STRATEGIES
from fewlabels.bags import BAG_LEARNERS
from fewlabels.learners import LEARNERS
from fewlabels.project import create_project
from fewlabels.raters import METHODS
from fewlabels.workbench.app import make_app

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks read /proc")


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return import_module


@pytest.mark.parametrize(
    ("family", "registry"),
    [("learners", LEARNERS), ("bags", BAG_LEARNERS), ("consensus", METHODS), ("strategies", STRATEGIES)],
)
def test_every_method_has_a_case_and_every_peer_a_method(bench, family, registry):
    module = bench(f"sweep.{family}")
    assert set(module.PEERS) <= set(registry) <= {case.name for case in module.FAMILY.cases}


def test_every_command_has_its_arguments(bench):
    commands = bench("sweep.commands")
    assert {*commands.LINES, "serve"} == {commands.case(function).name for function in commands.COMMANDS}


def test_every_route_has_its_request(bench, tmp_path):
    with create_project(tmp_path / "project", {"size": [1, 2, 4]}, ["small", "large"]) as project:
        paths = make_app(project).openapi()["paths"]
    served = {f"{method.upper()} {path.removeprefix('/api/')}" for path in paths for method in paths[path]}
    routes = bench("sweep.routes")
    assert served | {"GET /"} == set(routes.REQUESTS) == {case.name for case in routes.FAMILY.cases}


@pytest.mark.parametrize("name", ["learners/logistic", "bags/noisy-or", "consensus/majority", "strategies/plan"])
def test_a_small_case_runs(bench, name):
    (case,) = bench("sweep.running").chosen([name])[name.partition("/")[0]]
    assert case.ours(case.sizes[0]).wall > 0


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_table_shows_growth_losses_failures_and_hangs(bench, monkeypatch, tmp_path):
    running, report, kinds, cost = *map(bench, ("sweep.running", "sweep.report", "sweep.case")), bench("measure").Cost
    square = kinds.Case("square", (1, 2), lambda n: cost(n * n, n * n, 5 * n), "linear", lambda n: cost(n, n))
    broken = kinds.Case("broken", (1,), lambda n: n / 0)
    stuck = kinds.Case("stuck", (1,), lambda n: threading.Event().wait())
    monkeypatch.setitem(running.FAMILIES, "toys", kinds.Family("Toys", "", [square, broken, stuck]))
    running.run({"toys": [square, broken]}, path := tmp_path / "results", limit=60)
    running.run({"toys": [stuck]}, path, limit=0.2)

    text = report.report(cases := running.chosen(["toys"]), running.saved(path))
    assert "| `square` | 1; 2 | 1.0 | 4.0 | 400 | 400 | 100 | 100.0 | 10.0 | linear | 2.0 | **0.50** |" in text
    assert "| `broken` | 1 | failed: ZeroDivisionError" in text
    assert "| `stuck` | 1 | over 0.2 s |" in text
    assert running.unfinished(cases, path)["toys"] == [broken, stuck]


def test_only_what_lies_between_the_markers_is_replaced(bench):
    page = "a\n<!-- x -->\nold\n<!-- /x -->\nb\n<!-- y -->\n<!-- /y -->"
    assert bench("run").between_markers(page, "x", r"new \1") == page.replace("old", "\nnew \\1\n")
