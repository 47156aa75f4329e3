"""The container: a zip of one JSON document and plain arrays. Nothing in it is ever run."""

import json
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

import fewlabels
from fewlabels.core.errors import InputError
from fewlabels.core.outputs import whole_file

FORMAT = 1
MAX_BYTES, MAX_TEXT_BYTES = 16 * 10**9, 250 * 10**6
"""The limits on a file, and on its JSON, which takes many times its size in memory."""

_CONTENTS = "fewlabels.json"
_HEADER = re.compile(r'{\s*"format":\s*(\d+),\s*"written_by":\s*"([^"]*)"')
_REMEDY = "Give the model.fewlabels file that train wrote."
_PLAIN = (str, bool, int, float, type(None))


def write_archive(path: str | os.PathLike[str], holds: str, contents: dict[str, Any]) -> None:
    """Write nested dicts, lists, tuples, arrays and plain values. Any other value is kept as its text."""
    with whole_file(path) as draft, zipfile.ZipFile(draft, "w") as archive:

        def packed(value: Any) -> Any:
            if isinstance(value, np.ndarray) and value.dtype.kind not in "biuf":
                return {"values": [packed(v) for v in value.tolist()]}
            if isinstance(value, np.ndarray):
                name = f"{len(archive.filelist)}.npy"
                with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, value, allow_pickle=False)
                return {"array": name}
            if isinstance(value, np.generic):
                return packed(value.item())
            if isinstance(value, dict):
                return {"dict": [[packed(key), packed(v)] for key, v in value.items()]}
            if isinstance(value, tuple):
                return {"tuple": [packed(v) for v in value]}
            if isinstance(value, list):
                return [packed(v) for v in value]
            return value if isinstance(value, _PLAIN) else str(value)

        header = {"format": FORMAT, "written_by": f"fewlabels {fewlabels.__version__}", "holds": holds}
        archive.writestr(zipfile.ZipInfo(_CONTENTS), json.dumps({**header, "contents": packed(contents)}))
        _check_size(archive, path)


def _check_size(archive: zipfile.ZipFile, path: str | os.PathLike[str]) -> None:
    if archive.getinfo(_CONTENTS).file_size > MAX_TEXT_BYTES or _unpacked_size(archive) > MAX_BYTES:
        raise InputError(
            f"{path} is past the limit of {MAX_BYTES // 10**9} GB for a model file, or of {MAX_TEXT_BYTES // 10**6} MB "
            "for its ids and settings. Save only the model, or a loop with a smaller pool."
        )


def _unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in archive.filelist)


@contextmanager
def open_archive(path: str | os.PathLike[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield what the file holds and its contents. A fault in the block is reported as damage to the file."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_format(archive, path)  # first, since all the rest may differ in a later format
            _check_size(archive, path)
            # Nothing is compressed or read twice, so the memory that a file can claim is bounded by its size.
            if _unpacked_size(archive) > Path(path).stat().st_size:
                raise ValueError("it has been compressed")
            document = _document(archive)
        yield document["holds"], document["contents"]
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(
            f"There is not enough memory to open {path}, which has {Path(path).stat().st_size / 1e6:,.1f} MB. If that "
            "is far less than is free, the file is damaged: train the model again."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. {_REMEDY}") from error
    except Exception as error:
        raise InputError(
            f"{path} is damaged, or is not a fewlabels model ({type(error).__name__}: {str(error)[:200]}). {_REMEDY}"
        ) from error


def _check_format(archive: zipfile.ZipFile, path: str | os.PathLike[str]) -> None:
    # zipfile unpacks the other methods with no bound, however few bytes are asked for.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.filelist):
        raise ValueError("it has been compressed")
    with archive.open(_CONTENTS) as start:
        written = _HEADER.match(start.read(200).decode(errors="replace"))
    if written is None:
        raise ValueError("it has no format number")
    if int(written[1]) > FORMAT:
        raise InputError(
            f"{path} has format {written[1]}, from {written[2]}, and this fewlabels reads up to format {FORMAT}. "
            "Upgrade fewlabels."
        )


def _document(archive: zipfile.ZipFile) -> Any:
    unread = set(archive.namelist())

    def unpacked(node: dict[str, Any]) -> Any:
        match node:
            case {"array": name}:
                unread.remove(name)
                with archive.open(name) as member:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                    if member.read(1):  # a checksum is tested only once its part has been read to the end
                        raise ValueError(f"{name} is longer than it says")
                return array
            case {"values": values}:
                return np.fromiter(values, object, len(values))
            case {"dict": pairs}:
                return dict(pairs)
            case {"tuple": values}:
                return tuple(values)
        return node

    with archive.open(_CONTENTS) as text:  # without a size, it would unpack all before cutting it to the stated one
        return json.loads(text.read(archive.getinfo(_CONTENTS).file_size), object_hook=unpacked)
