"""A generated project behind `fewlabels serve`, for the benchmarks of the workbench."""

import json
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urljoin, urlsplit

import numpy as np

from fewlabels.project import create_project

CLASSES = list("abcde")
UNTRAINED = (
    "import sys; from fewlabels.cli import main; from fewlabels.workbench.background import Background; "
    "Background.start = lambda self: None; main(sys.argv[1:])"
)


def generated(folder, n, raters):
    """Make a project of overlapping clusters with 32 features. The result has each row's class, and the tokens."""
    rng = np.random.default_rng(0)
    truth = rng.integers(len(CLASSES), size=n)
    features = rng.normal(size=(len(CLASSES), 32))[truth] / 2 + rng.normal(size=(n, 32))
    with create_project(folder, features, CLASSES) as project:
        tokens = [project.invite(f"rater {number}").partition("=")[2] for number in range(raters)]
    return np.array(CLASSES)[truth], tokens


@contextmanager
def served(folder, training=True):
    """Yield the server's process and address, and kill it afterwards."""
    program = ["-m", "fewlabels"] if training else ["-c", UNTRAINED]
    command = [sys.executable, *program, "serve", str(folder), "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, urlsplit(server.stdout.readline().split()[-1]).netloc
        finally:
            server.kill()


def caller(address, token):
    """A function from a route, and any body, to the answer, over one connection as a browser keeps it."""
    connection = HTTPConnection(address)

    def call(route, body=None):
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        connection.request(method, urljoin("/api/", route), content, {"Authorization": f"Bearer {token}"})
        response = connection.getresponse()
        answer = response.read()
        if response.getheader("Content-Type") == "application/json":
            answer = json.loads(answer)
        if response.status != 200:
            raise RuntimeError(answer)
        return answer

    return call
