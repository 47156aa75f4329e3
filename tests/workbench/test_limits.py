"""Requests past the stated limits, sent to a real server that has a cap on its memory and its time."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from http.client import HTTPResponse
from itertools import chain, repeat

import numpy as np
import pytest
from PIL import Image

from fewlabels.core.scale import MAX_CLASSES
from fewlabels.project import Project, create_project
from fewlabels.workbench.guard import MOST_BYTES
from fewlabels.workbench.routes.common import MOST_LABELS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")

CAPPED = """
import resource, signal, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
signal.signal(signal.SIGINT, signal.default_int_handler)
from fewlabels.cli import main
from fewlabels.workbench import background, guard
background.Background.start, guard.PATIENCE = lambda self: None, 2
sys.exit(main(["serve", sys.argv[1], "--port", "0", "--no-browser"]))
"""
CLASSES = [f"class {number}" for number in range(MAX_CLASSES)]
TILE = "s.png:0:0"


@pytest.fixture(scope="module")
def send(tmp_path_factory):
    """Posts raw parts, and gives the status and the body. Afterwards, Ctrl-C must leave one whole file of labels."""
    folder = tmp_path_factory.mktemp("capped")
    Image.fromarray(np.random.default_rng(0).integers(40, 160, (64, 64, 3), np.uint8)).save(folder / "s.png")
    with create_project(folder / "study", folder / "s.png", CLASSES, reading={"tile": 16}) as project:
        token = project.invite("owner").partition("=")[2]

    def post(route, header, parts):
        head = f"POST /api/{route} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n{header}\r\n\r\n"
        with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
            for part in chain([head.encode()], parts):
                connection.sendall(part)
            with HTTPResponse(connection) as answer:
                answer.begin()
                return answer.status, answer.read().decode()

    command = [sys.executable, "-c", CAPPED, folder / "study"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            port = int(server.stdout.readline().rpartition(":")[2])
            yield post
            assert as_json(post, "labels", {"labels": [{"id": TILE, "label": "class 7"}]})[0] == 200
            server.send_signal(signal.SIGINT)
            assert "Traceback" not in server.communicate(timeout=60)[0]
        finally:
            server.kill()
    assert (server.returncode, list(folder.glob("study/project.sqlite-*"))) == (0, [])
    with Project(folder / "study") as project:
        assert [(label.id, label.label) for label in project.log.labels] == [(TILE, 7)]


def as_json(send, route, body):
    content = json.dumps(body, separators=(",", ":")).encode()
    return send(route, f"Content-Length: {len(content)}", [content])


def test_a_body_that_says_it_is_too_large_is_refused_before_it_comes(send):
    assert send("labels", f"Content-Length: {10**12}", [])[0] == 413


def test_a_body_in_chunks_is_refused_at_the_limit_without_its_end(send):
    chunk = b"100000\r\n" + b" " * 2**20 + b"\r\n"
    assert send("labels", "Transfer-Encoding: chunked", repeat(chunk, 100))[0] == 413
    assert send("labels", "Transfer-Encoding: chunked\r\nContent-Length: 2", repeat(chunk, 5))[0] in (400, 413)


@pytest.mark.parametrize(("more", "status"), [(1, 408), (-1, 400)])
def test_a_body_of_another_length_than_it_says_gives_no_label(send, more, status):
    content = json.dumps({"labels": [{"id": "s.png:16:0", "label": "class 0"}]}).encode()
    assert send("labels", f"Content-Length: {len(content) + more}", [content])[0] == status


def test_headers_have_a_limit(send):
    answer = (400, "cut off")
    with suppress(ConnectionError):
        answer = send("labels", "Content-Length: 13\r\nX-Long: " + "x" * MOST_BYTES, [b'{"labels":[]}'])
    assert answer[0] == 400


@pytest.mark.parametrize(
    ("route", "body", "message"),
    [
        ("labels", lambda: {"labels": [[]] * (MOST_BYTES // 3 - 10)}, "at most 20000"),
        ("labels", lambda: {"labels": [{"id": TILE, "label": "class 0"}] * (MOST_LABELS + 1)}, "at most 20000"),
        ("labels", lambda: {"labels": [{"id": n, "label": n} for n in range(MOST_LABELS)]}, "20,000 ids not found"),
        ("labels", lambda: {"labels": [{"id": TILE, "label": name} for name in [*CLASSES, "x" * 2000]]}, "not one of"),
        (
            "labels",
            lambda: {
                "labels": [{"id": TILE, "label": "class 0" + " " * n} for n in range(1990)]
                + [{"id": TILE, "label": "x"}]
            },
            "not one of",
        ),
        ("classes", lambda: {"names": ["one more"]}, "up to 1,000 classes"),
        ("scene/labels", lambda: scribble(5001), "at most 5000"),
        ("scene/labels", lambda: scribble(5000), "crosses itself"),
    ],
)
def test_a_small_body_that_would_be_great_work_gets_a_sentence(send, route, body, message):
    status, answer = as_json(send, route, body())
    assert status == 400
    assert message in json.loads(answer)["error"]


def scribble(n):
    return {"file": "s.png", "label": "class 0", "points": np.random.default_rng(0).uniform(0, 64, (n, 2)).tolist()}
