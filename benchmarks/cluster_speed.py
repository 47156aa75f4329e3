"""Two single-threaded workers against one: python benchmarks/cluster_speed.py DATA [COPIES].

DATA holds images/colon5/images, which are copied COPIES times (5), each with other bytes at its end. Each figure is
the whole `features` command with an empty cache, on a new scheduler and new workers on this machine. So the command
and the scheduler take their time from the same cores as the workers. It needs two idle cores. The two
sides take three turns each, since a machine's speed drifts, and the times are the medians.
"""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from measure import FEWLABELS, Figure, median, process, show

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
ONE_THREAD = {f"{name}_THREADS": "1" for name in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMBA_NUM", "POLARS_MAX")}


@contextmanager
def cluster(workers, folder):
    """The address of a scheduler with this many workers, started as in docs/cluster.md."""
    from distributed import Client

    file, environment = folder / "address.json", os.environ | ONE_THREAD | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
    file.unlink(missing_ok=True)
    with ExitStack() as stack:
        for words in (("scheduler", "--port", "0"), ("worker", "--nworkers", str(workers), "--nthreads", "1")):
            command = [sys.executable, "-m", "dask", *words, "--scheduler-file", file, *LOOPBACK]
            started = stack.enter_context(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
            stack.callback(started.terminate)
        with Client(scheduler_file=str(file), timeout=60) as client:
            client.wait_for_workers(workers, timeout=60)
            address = client.scheduler.address
        yield address


def figures(data, copies=5):
    originals = sorted((data / "images" / "colon5" / "images").iterdir())
    with TemporaryDirectory() as temporary:
        folder, costs = Path(temporary), {1: [], 2: []}
        (images := folder / "images").mkdir()
        for copy in range(copies):
            for file in originals:
                (images / f"{copy}-{file.name}").write_bytes(file.read_bytes() + bytes(copy))

        def features(source, name, *options):
            out = folder / f"{name}.parquet"
            return process(*FEWLABELS, "features", source, "--out", out, *options, FEWLABELS_CACHE=f"{folder}/{name}")

        features(originals[0], "compiled")
        for turn, workers in enumerate([1, 2] * 3):
            with cluster(workers, folder) as address:
                costs[workers].append(features(images, turn, "--scheduler", address))
        one, two = (pl.read_parquet(folder / f"{turn}.parquet") for turn in (0, 1))
        assert one.equals(two)
        assert len(one) == copies * len(originals)
    note = "By turn: " + ", ".join(f"{slow.wall / quick.wall:.2f}" for slow, quick in zip(*costs.values(), strict=True))
    slow, quick = (median(each).wall for each in costs.values())
    yield Figure(f"`features`, {len(one):,} images, two workers", quick, "one worker", slow, note=note)


if __name__ == "__main__":
    show(figures(Path(sys.argv[1]), *map(int, sys.argv[2:])))
