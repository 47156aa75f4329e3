"""Images and model files past a limit are refused by a process that has little memory and little time."""

import json
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

CAPPED = """
import resource, sys
from fewlabels import InputError, load, read_items

resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        print(load(path) if path.endswith(".fewlabels") else read_items(path, tile=32 if "slide" in path else None))
    except InputError as error:
        print(str(error).replace("\\n", " "))
"""


def png(path, side):
    Image.new("L", (1, 1)).save(path)
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    return path


def tiff(path, side):
    tifffile.imwrite(path, np.zeros((8, 8), "u1"), metadata=None)
    with tifffile.TiffFile(path, mode="r+") as file:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            file.pages[0].tags[tag].overwrite(side)
    return path


def archive(path, member, numbers, stated=None):
    """An array that is only a header. `stated` is its size in the archive's index."""
    with zipfile.ZipFile(path, "w") as whole:
        header = {"format": 1, "written_by": "fewlabels", "holds": "model", "contents": {"array": member}}
        whole.writestr("fewlabels.json", json.dumps(header))
        with whole.open(member, "w") as file:
            np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": numbers})
        whole.filelist[-1].file_size = stated or whole.filelist[-1].file_size
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are those of Linux")
def test_what_is_past_a_limit_is_refused_within_the_caps(tmp_path):
    tifffile.imwrite(stack := tmp_path / "stack.tif", np.zeros((150, 128, 128), "u1"))
    expected = {
        png(tmp_path / "large.png", 60_000): "limit of 80,000,000 pixels",
        tiff(tmp_path / "large.tif", 60_000): "limit of 80,000,000 pixels",
        png(tmp_path / "slide.png", 60_000): "limit of 400,000,000 pixels",
        stack: "the limit is 100",
        archive(tmp_path / "crops.npz", "images.npy", (10**6, 5, 64, 64), 10**11): "limit of 8 GB",
        archive(tmp_path / "large.fewlabels", "0.npy", (10**10,), 8 * 10**10): "limit of 16 GB",
        archive(tmp_path / "packed.fewlabels", "0.npy", (10**9,), 8 * 10**9): "it has been compressed",
        archive(tmp_path / "hollow.fewlabels", "0.npy", (10**10,)): "is damaged",
    }
    names = [path.name for path in expected]
    done = subprocess.run([sys.executable, "-c", CAPPED, *names], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    for line, message in zip(done.stdout.splitlines(), expected.values(), strict=True):
        assert message in line
