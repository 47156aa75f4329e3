"""The real commands, in processes of their own."""

import multiprocessing
import os
import random
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx2
import numpy as np
import pytest
from PIL import Image

from fewlabels.cli import main
from fewlabels.project import Project, create_project

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def until(condition):
    for _ in range(6000):
        with suppress(httpx2.TransportError):
            if result := condition():
                return result
        time.sleep(0.02)
    raise TimeoutError


def client_of(link):
    address, token = link.strip().split("/#token=")
    return httpx2.Client(base_url=address, headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60)


def test_twenty_kills_under_writes_lose_no_acknowledged_label(tmp_path):
    forks = multiprocessing.get_context("forkserver")  # so that each start is quick
    forks.set_forkserver_preload(["fewlabels.cli", "fewlabels.workbench.serving"])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with create_project(tmp_path / "study", {"size": np.arange(20_000.0) % 97}, ["a", "b"]) as project:
        project.set(address=f"http://127.0.0.1:{port}")
        clients = [client_of(project.invite(name)) for name in ("Ann", "Bo", "Cy")]
    pairs, acknowledged, pause = count(0, 2), set(), random.Random(0)

    def write(client):
        with suppress(httpx2.TransportError):
            for first in pairs:
                labels = [{"id": first, "label": "a"}, {"id": first + 1, "label": "b"}]
                client.post("/api/labels", json={"labels": labels}).raise_for_status()
                acknowledged.update((first, first + 1))

    for _ in range(20):
        server = forks.Process(target=main, args=[["serve", str(tmp_path / "study"), f"--port={port}", "--no-browser"]])
        server.start()
        with ThreadPoolExecutor(3) as pool:
            try:
                until(lambda: clients[0].get("/api/status"))
                before, writers = len(acknowledged), pool.map(write, clients)
                until(lambda before=before: len(acknowledged) > before)
                time.sleep(pause.uniform(0, 0.05))
            finally:
                server.kill()
                server.join()
            list(writers)
        with Project(tmp_path / "study") as project:
            stored = [int(label.id) for label in project.log.labels]
        assert acknowledged <= set(stored) == {row ^ 1 for row in stored}
        assert len(stored) == len(set(stored))


def test_one_command_serves_a_folder_and_its_work_ends_with_it(tmp_path, capsys):
    def draw(shades):
        for shade in shades:
            Image.new("RGB", (16, 16), (shade, 0, 90)).save(tmp_path / "tiles" / f"{shade}.png")

    (tmp_path / "tiles").mkdir()
    draw(range(0, 250, 25))
    folder = str(tmp_path / "tiles-project")
    command = [sys.executable, "-m", "fewlabels", "serve", "tiles", "--classes", "a,b", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            printed = "".join(iter(server.stdout.readline, "Stop with Ctrl-C. Labels are saved as they are given.\n"))
            assert main(["invite", folder, "owner"]) == 0
            link = capsys.readouterr().out
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/#token=\w{40}\n", link)
            owner = client_of(link)
            assert (
                owner.get(owner.get("/api/next").json()["items"][0]["picture"]).headers["Content-Type"] == "image/jpeg"
            )
            (tmp_path / "labels.csv").write_text("id,label\n0.png,a\n225.png,b\n")
            assert main(["import", folder, str(tmp_path / "labels.csv")]) == 0
            until(lambda: owner.get("/api/status").json()["model"])
            draw([240])
            owner.post("/api/intake")
            until(lambda: owner.get("/api/status").json()["intake"]["state"] == "done")
            assert owner.get("/api/project").json()["items"] == 11
            until(lambda: owner.get("/api/status").json()["model"])
            assert main(["serve", str(tmp_path / "tiles"), "--classes", "a,b", "--no-browser"]) == 1
            assert "being served already" in capsys.readouterr().err
        finally:
            server.send_signal(signal.SIGKILL)
        # The trainer shares this pipe, which therefore ends only when the trainer has.
        printed += server.communicate(timeout=60)[0]
    assert "token=" not in printed
    assert link.strip()[-40:] not in printed


def test_a_lock_that_cannot_be_taken_is_not_called_a_running_server(table_bench, capsys):
    (table_bench.project.folder / "serving.lock").mkdir()
    assert main(["serve", str(table_bench.project.folder), "--no-browser"]) == 1
    assert "so delete it" in capsys.readouterr().err


def test_a_trainer_that_dies_is_shown_and_started_again(table_bench):
    background = table_bench.desk.background
    with table_bench.owner as owner:
        until(lambda: list(background._children))[0].stop()
        until(lambda: owner.get("/api/status").json()["state"] == "failed")
        table_bench.work(10)
        until(lambda: owner.get("/api/status").json()["state"] == "ready")


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--host", "0.0.0.0"], "--public-url"), (["--public-url", "lab"], "no address"), (["--tile", "8"], "update")],
)
def test_serve_refuses_what_is_unsafe_or_would_be_ignored(table_bench, capsys, options, message):
    assert main(["serve", str(table_bench.project.folder), "--no-browser", *options]) == 1
    assert message in capsys.readouterr().err
