"""The routes of `fewlabels serve`, over loopback."""

import pkgutil
import time
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import numpy as np
from measure import Cost, median, peak, processor_time
from workbench_served import caller, served

import fewlabels.workbench.routes
from fewlabels.project import create_project, import_labels
from sweep import inputs
from sweep.case import Case, Family

ROWS, TILES, TILE, REPEATS = (500, 20_000), (100, 1000), 32, 5


class Server(ExitStack):
    """A served project, and what it cost until the first item came."""

    def __init__(self, folder, link):
        super().__init__()
        start = time.perf_counter()
        self.process, address = self.enter_context(served(folder))
        self.call, self.link = caller(address, link.partition("=")[2]), link
        self.call("next")
        self.started = Cost(time.perf_counter() - start, processor_time(self.process.pid), peak(self.process.pid))

    def cost(self, route, body=None):
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")
        before, start = processor_time(self.process.pid), time.perf_counter()
        self.call(route, body)
        return Cost(time.perf_counter() - start, processor_time(self.process.pid) - before, peak(self.process.pid))

    def settle(self):
        """Wait until the model and the figures have caught up with the labels."""
        while (status := self.call("status"))["state"] != "ready" or self.call("progress")["updating"]:
            if status["state"] == "failed":
                raise RuntimeError(status["error"])
            time.sleep(0.2)


_running = {}


def server_of(slide, n):
    """The server of a project in which each of two raters has labelled one item in 100. One runs at a time."""
    if (slide, n) not in _running:
        while _running:
            _running.popitem()[1].close()
        source, reading = (inputs.slide_file(n, TILE), {"tile": TILE}) if slide else (inputs.rows(n)[0], {})
        with create_project(folder := inputs.scratch(), source, list(inputs.CLASSES), reading=reading) as project:
            ids, link, labelled = project.items.ids, project.invite("owner"), max(40, n // 100)
            said = inputs.ratings(4 * labelled)[::2]
            raters = np.resize(["owner", "Ann"], len(said))
            import_labels(project, {"id": ids[said["id"]], "label": inputs.CLASSES[said["label"]], "rater": raters})
        _running[slide, n] = server = Server(folder, link)
        server.ids = ids.tolist()[::-1]
        server.settle()
    return _running[slide, n]


def tile(server, i, levels_up=0):
    level = server.call("scene?file=slide.tif")["max_level"] - levels_up
    return f"file=slide.tif&level={level}&col={i % 2 * (not levels_up)}&row=0"


def label(server, i):
    return {"labels": [{"id": server.ids[i], "label": "fat"}]}


# For each route, from the server and the number of the repeat to the query or the body. They run in this order.
OF_A_SLIDE = {
    "GET picture": lambda server, i: f"id={server.ids[i]}&context=true",
    "GET channels": lambda server, i: "file=slide.tif",
    "GET scenes": lambda server, i: "",
    "GET scene": lambda server, i: "file=slide.tif",
    "GET scene/tile": tile,
    "GET scene/overlay": lambda server, i: tile(server, i, levels_up=3) + "&show=guess",
    "GET scene/guess": lambda server, i: "file=slide.tif",
    "POST scene/labels": lambda server, i: {
        "file": "slide.tif",
        "points": [(0, 0), (400, 0), (0, 400)],
        "label": inputs.CLASSES[i % 4],
    },
    "POST intake": lambda server, i: {},
}
OF_A_TABLE = {
    **dict.fromkeys(
        ["GET /", "GET project", "GET status", "GET progress", "GET next", "GET grid", "GET history", "GET review"],
        lambda server, i: "",
    ),
    **dict.fromkeys(["GET raters", "GET export/labels.csv", "GET export/results.zip"], lambda server, i: ""),
    "GET item": lambda server, i: f"id={server.ids[i]}",
    "POST labels": label,
    "POST undo": lambda server, i: {"batch": server.call("labels", label(server, 10 + i))["batch"]},
    "POST review": lambda server, i: label(server, 20 + i),
    "POST raters": lambda server, i: {"name": f"guest {i}"},
    "POST raters/cost": lambda server, i: {"name": "Ann", "cost": i + 2},
    "POST raters/revoke": lambda server, i: {"name": server.call("raters", {"name": f"leaver {i}"})["name"]},
    "POST classes": lambda server, i: {"names": [f"new {i}"]},
    "POST classes/rename": lambda server, i: {"name": added(server, f"misspelt {i}"), "to": f"renamed {i}"},
    "POST classes/merge": lambda server, i: {"name": added(server, f"needless {i}"), "into": "fat"},
}
REQUESTS = OF_A_SLIDE | OF_A_TABLE


def added(server, name):
    server.call("classes", {"names": [name]})
    return name


def case(name):
    method, path = name.split()

    def once(server, i):
        given = REQUESTS[name](server, i)
        return server.cost(path, given) if method == "POST" else server.cost(f"{path}?{given}")

    def run(n):
        server = server_of(name in OF_A_SLIDE, n)
        return median(once(server, i) for i in range(1 if path.endswith(".zip") else REPEATS))

    return Case(name, TILES if name in OF_A_SLIDE else ROWS, run)


def names():
    """Every route of the application."""
    package = fewlabels.workbench.routes
    modules = (import_module(f"{package.__name__}.{module.name}") for module in pkgutil.iter_modules(package.__path__))
    routes = (route for module in modules if hasattr(module, "router") for route in module.router.routes)
    return ["GET /", *(f"{method} {route.path[1:]}" for route in routes for method in route.methods)]


FAMILY = Family(
    "Routes",
    f"The median of {REPEATS} requests below `/api/`, with the server's whole memory. The project has so many rows, or "
    f"tiles of {TILE} px, and two raters have each labelled one in 100. The model is ready for the GETs, and trains "
    "during the POSTs. The exports, the review and the overlay grow with the project.",
    [case(name) for name in sorted(names(), key=[*REQUESTS, *names()].index)],
    together=True,
)
