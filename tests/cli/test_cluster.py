"""A real scheduler and real workers, on loopback."""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import pytest
import tifffile
from distributed import Client
from PIL import Image
from scipy.ndimage import gaussian_filter

from fewlabels import InputError, workers
from fewlabels.core import cluster as client_side
from fewlabels.core.errors import missing_extra
from fewlabels.core.workers import spread

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
DESCRIBE = "fewlabels.images.describer:Describer", "describe"


class Cluster:
    """Its processes run in a folder of their own, so a relative path means something else to them."""

    def __init__(self, stack):
        self._stack, self.folder = stack, Path(stack.enter_context(TemporaryDirectory()))
        file = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        self.client = stack.enter_context(Client(scheduler_file=str(file), set_as_default=False, timeout=60))
        self.address = json.loads(file.read_text())["address"]

    def _start(self, *words):
        own = {"FEWLABELS_CACHE": str(self.folder / "cache"), "DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
        process = subprocess.Popen(command, cwd=self.folder, env=os.environ | own, stderr=subprocess.DEVNULL)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process

    def add_worker(self):
        """The process, and its address."""
        before = set(self.client.nthreads())
        process = self._start("worker", self.address, "--nthreads", "1", "--no-nanny")
        self.client.wait_for_workers(len(before) + 1, timeout=60)
        [address] = set(self.client.nthreads()) - before
        return process, address


@pytest.fixture(scope="module")
def cluster():
    """It has one worker that lasts."""
    with ExitStack() as stack:
        made = Cluster(stack)
        made.add_worker()
        yield made


@pytest.fixture
def empty_cluster(monkeypatch):
    monkeypatch.setattr(client_side, "PATIENCE", 1.0)
    monkeypatch.setattr(client_side, "_LOOK_EVERY", 0.2)
    with ExitStack() as stack:
        yield Cluster(stack)


@contextmanager
def second_worker(cluster):
    process, address = cluster.add_worker()

    def doom(owner, name):
        """From now on it finishes one call of this function, and is killed inside the next."""

        def arm():
            function, finished = getattr(resolve_name(owner), name), []

            def doomed(*arguments, **options):
                if finished:
                    os.kill(os.getpid(), signal.SIGKILL)
                finished.append(function(*arguments, **options))
                return finished[0]

            setattr(resolve_name(owner), name, doomed)

        cluster.client.run(arm, workers=[address])

    try:
        yield process, doom
    finally:
        process.kill()
        while address in cluster.client.nthreads():
            time.sleep(0.02)


@pytest.fixture
def same_everywhere(cluster, run, monkeypatch, tmp_path):
    """Runs a command here, on two workers, and on two of which one dies part-way: each time with an empty cache."""
    monkeypatch.setattr("fewlabels.images.extraction._BYTES_A_JOB", (1, 1))
    monkeypatch.setattr("fewlabels.images.slides.grid._BLOCK_PIXELS", 1)

    def check(command, out, fatal):
        def written(name, option=f"--scheduler {cluster.address}"):
            monkeypatch.setenv("FEWLABELS_CACHE", str(tmp_path / f"cache-{name}"))
            run(f"{command} --out {name}/{out} {option}")
            files = (file for file in Path(name).rglob("*") if file.is_file())
            return {file.relative_to(name): file.read_bytes() for file in files}

        local = written("local", "")
        assert local
        with second_worker(cluster) as (process, doom):
            assert written("two") == local
            doom(*fatal)
            assert process.poll() is None
            assert written("killed") == local
            assert process.wait(1) == -signal.SIGKILL
        assert not list((cluster.folder / "cache").glob("[!o]*"))  # only a slide's overview may be kept there

    return check


def stained(seed, shape=(32, 32)):
    grain = gaussian_filter(np.random.default_rng(seed).normal(size=(*shape, 1)), (2, 2, 0))
    return (np.array([(225, 150, 200), (130, 70, 160)][seed % 2]) + 100 * grain).clip(0, 255).astype(np.uint8)


@pytest.fixture
def images(tmp_path):
    (tmp_path / "images").mkdir()
    for seed in range(30):
        Image.fromarray(stained(seed)).save(tmp_path / "images" / f"{seed}.png")
    (tmp_path / "images" / "broken.png").write_text("not an image")


@pytest.fixture
def table(tmp_path, blobs):
    features, labels = blobs(300, gap=3)
    pl.DataFrame(features).with_columns(label=labels.astype(str)).write_csv(tmp_path / "table.csv")


def test_features_of_a_folder(same_everywhere, images):
    same_everywhere("features images", "items.csv", DESCRIBE)


def test_features_of_one_slide(same_everywhere):
    tifffile.imwrite("slide.tif", stained(0, (64, 960)), tile=(32, 32), compression="zlib")
    same_everywhere("features slide.tif --tile 32", "items.csv", DESCRIBE)


def test_features_of_cells(same_everywhere):
    Path("study").mkdir()
    mask = np.kron(np.arange(16, dtype="u2").reshape(4, 4), np.pad(np.ones((5, 5), "u2"), 1))
    for seed in range(24):
        markers = np.random.default_rng(seed).integers(0, 999, (2, *mask.shape), "u2")
        tifffile.imwrite(f"study/{seed}.ome.tif", markers, metadata={"Channel": {"Name": ["DNA", "CD3"]}})
        tifffile.imwrite(f"study/{seed}_mask.tif", mask)
    same_everywhere("features study --masks study", "items.csv", ("fewlabels.images.cells.measuring", "measure"))


def test_predict_on_images(same_everywhere, run, images):
    Path("labels.csv").write_text("id,label\n" + "".join(f"{seed}.png,{'ab'[seed % 2]}\n" for seed in range(12)))
    run("train images --labels labels.csv --learner logistic --out trained")
    same_everywhere("predict trained/model.fewlabels images", "predictions.csv", DESCRIBE)


def test_predict_on_a_table(same_everywhere, run, table, monkeypatch):
    run("train table.csv --out trained")
    monkeypatch.setattr("fewlabels.tables.blocks._MOST_ROWS", 10)
    same_everywhere(
        "predict trained/model.fewlabels table.csv", "predictions.csv", ("fewlabels.modelfile.model:Model", "proba")
    )


def test_compare(same_everywhere, table):
    command = "compare table.csv --strategies pal,margin --learners parzen --budget 12 --batch 4 --folds 4 --repeats 2"
    same_everywhere(command, "study", ("fewlabels.studies.runs:Run", "_rounds"))


def test_a_lone_slide_with_no_pyramid_is_surveyed_by_the_workers(cluster, run, monkeypatch):
    monkeypatch.setattr("fewlabels.images.slides.scene._OVERVIEW_VALUES", 2**18)
    monkeypatch.setattr("fewlabels.images.slides.scene._PIECE_ROWS", 64)
    tifffile.imwrite("slide.tif", np.pad(stained(1, (256, 256)), ((128,), (128,), (0,)), constant_values=243))
    run("features slide.tif --tile 64 --out local.csv")
    os.utime("slide.tif")
    monkeypatch.setenv("FEWLABELS_CACHE", "empty")
    monkeypatch.setattr("fewlabels.images.slides.tiff_scene.TiffScene._stored", None)  # this process can read no pixel
    run(f"features slide.tif --tile 64 --out shared.csv --scheduler {cluster.address}")
    assert Path("shared.csv").read_text() == Path("local.csv").read_text()


def test_ctrl_c_cancels_the_jobs_and_keeps_what_was_measured(cluster, run, images, monkeypatch):
    monkeypatch.setattr("fewlabels.images.extraction._BYTES_A_JOB", (1, 1))
    result, taken = client_side.Cluster._result, []

    def interrupted(*arguments):
        if len(taken) == 12:
            raise KeyboardInterrupt
        taken.append(1)
        return result(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(client_side.Cluster, "_result", interrupted)
        assert run(f"features images --out a.csv --scheduler {cluster.address}", fails=True).endswith("Stopped.\n")
    assert not Path("a.csv").exists()
    deadline = time.monotonic() + 20
    while cluster.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)):
        assert time.monotonic() < deadline
    describe, measured = resolve_name(DESCRIBE[0]).describe, []
    monkeypatch.setattr(resolve_name(DESCRIBE[0]), "describe", lambda *given: measured.append(1) or describe(*given))
    assert "Read 30 images" in run("features images --out a.csv --jobs 1")
    assert len(measured) == 30 - 11  # the first result was the digests


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs a path that differs between processes")
def test_workers_that_cannot_see_the_files(cluster, run, images):
    said = run(f"features /proc/self/cwd/images --out a.csv --scheduler {cluster.address}", fails=True)
    assert "cannot see /proc/self/cwd/images/0.png" in said


def test_a_worker_with_another_release(cluster, run, images, monkeypatch):
    monkeypatch.setattr(client_side, "release", lambda: {"fewlabels": "9.9"})
    assert "but this machine has 9.9" in run(f"features images --out a.csv --scheduler {cluster.address}", fails=True)


def test_a_worker_without_fewlabels_is_explained_and_lives(empty_cluster, run, images):
    process, _ = empty_cluster.add_worker()
    empty_cluster.client.run(exec, "import sys; sys.modules['fewlabels'] = None")
    said = run(f"features images --out a.csv --scheduler {empty_cluster.address}", fails=True)
    assert "lacks a library" in said
    assert process.poll() is None


def test_an_extra_that_a_worker_lacks_is_laid_to_it(cluster):
    def work(job):
        raise missing_extra("Slides need OpenSlide", "slides") from ImportError("No module named 'openslide'")

    with workers(scheduler=cluster.address), pytest.raises(InputError, match=r"A worker of .* named 'openslide'"):
        list(spread(work, range(3)))


def test_an_error_in_a_job_is_raised_as_it_is(cluster):
    def work(job):
        raise TimeoutError(f"job {job}")

    with workers(scheduler=cluster.address), pytest.raises(TimeoutError, match="job 0"):
        list(spread(work, range(3)))


@pytest.mark.parametrize(
    "address", ["tcp://127.0.0.1:{}", "ftp://127.0.0.1:{}", "127.0.0.1:port", "tls://127.0.0.1:{}"]
)
def test_a_scheduler_that_cannot_be_reached(run, images, monkeypatch, address):
    monkeypatch.setattr(client_side, "PATIENCE", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        said = run(f"features images --out a.csv --scheduler {address.format(deaf.getsockname()[1])}", fails=True)
    assert said.startswith("Error: Cannot reach a Dask scheduler at")


def test_a_scheduler_with_no_workers_or_that_is_lost(empty_cluster, run, images, monkeypatch):
    logged = []
    monkeypatch.setattr(logging.getLogger("distributed.client"), "handle", logged.append)
    address = empty_cluster.address
    assert f"dask worker {address}" in run(f"features images --out a.csv --scheduler {address}", fails=True)
    for ended, message in [("worker", "has had no worker"), ("scheduler", "Lost the scheduler")]:
        worker = empty_cluster.add_worker()[0]
        if ended == "scheduler":
            empty_cluster.client.close()  # it would log the loss too
        with workers(scheduler=address):
            results = spread(lambda job: time.sleep(0.01), range(999))
            next(results)
            (worker if ended == "worker" else empty_cluster.scheduler).kill()
            with pytest.raises(InputError, match=message):
                list(results)
    assert not logged
