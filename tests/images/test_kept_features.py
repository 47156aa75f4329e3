import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import islice

import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from fewlabels.core import cache
from fewlabels.core.progress import showing
from fewlabels.images import extraction
from fewlabels.images.describer import Describer
from fewlabels.images.folder import read_folder


@pytest.fixture
def measured(monkeypatch):
    """The pictures whose features were computed."""
    pictures, describe = [], Describer.describe
    monkeypatch.setattr(Describer, "describe", lambda *given: pictures.extend(given[1]) or describe(*given))
    return pictures


def test_only_new_content_is_measured(folder, tile, measured):
    for seed, name in [(5, "a.bmp"), (6, "b.bmp")]:
        Image.fromarray(tile(seed)).save(folder / name)
    before = set(folder.iterdir())
    first = read_folder(folder)
    assert set(folder.iterdir()) == before
    measured.clear()
    stamp = (folder / "a.bmp").stat()
    Image.fromarray(tile(7)).save(folder / "a.bmp")  # the same size and date, but other pixels
    os.utime(folder / "a.bmp", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    Image.fromarray(tile(8)).save(folder / "c.png")
    (folder / "0.png").rename(folder / "z.png")
    (folder / "1.png").unlink()
    second = read_folder(folder)
    assert second.ids.tolist() == ["2.png", "3.png", "a.bmp", "b.bmp", "c.png", "z.png"]
    assert len(measured) == 2
    assert_array_equal(second.values[[0, 1, 3, 5]], first.values[[2, 3, 5, 0]])
    assert (second.values[2] != first.values[4]).any()


def test_a_cached_run_does_not_load_the_compiler(folder):
    read_folder(folder)
    code = (
        "import sys; from fewlabels.images.folder import read_folder; "
        "print(len(read_folder(sys.argv[1]).ids), 'numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, folder], text=True).split() == ["4", "False"]


def test_work_survives_an_interruption(folder, measured, monkeypatch):
    monkeypatch.setattr(extraction, "_BYTES_A_JOB", (1, 1))

    def interrupted(steps, task, _):
        if task != "Measuring images":
            yield from steps
            return
        yield from islice(steps, 3)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), showing(interrupted):
        read_folder(folder)
    measured.clear()
    read_folder(folder)
    assert len(measured) == 1


@pytest.mark.parametrize("damage", ["junk", "cut", "pages", "value"])
def test_a_damaged_cache_mends_itself(folder, cache_folder, measured, damage):
    first = read_folder(folder)
    [path] = cache_folder.iterdir()
    whole = path.read_bytes()
    damaged = {
        "junk": b"junk" * 999,
        "cut": whole[:5000],
        "pages": whole[:4096] + b"\xff" * (len(whole) - 4096),
        "value": whole.replace(first.values[0, :4].tobytes(), bytes(16)),
    }[damage]
    assert damaged != whole
    path.write_bytes(damaged)
    assert_array_equal(read_folder(folder).values, first.values)
    measured.clear()
    assert read_folder(folder).notes == ()
    assert not measured


def test_an_unusable_cache_folder_is_only_noted(folder, cache_folder):
    cache_folder.write_text("a file in the way")
    found = read_folder(folder)
    assert len(found.ids) == 4
    assert "FEWLABELS_CACHE" in found.notes[0]


def test_a_locked_cache_is_left_alone(folder, cache_folder, monkeypatch, measured):
    first = read_folder(folder)
    monkeypatch.setattr(cache, "_WAIT_SECONDS", 0)
    with closing(sqlite3.connect(next(cache_folder.iterdir()))) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert_array_equal(read_folder(folder).values, first.values)
    measured.clear()
    read_folder(folder)
    assert not measured
