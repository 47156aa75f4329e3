"""The container: a zip of one JSON document and plain arrays. Nothing in it is ever run."""

import json
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

import fewlabels
from fewlabels.core.errors import InputError
from fewlabels.core.outputs import whole_file

FORMAT = 1

_CONTENTS = "fewlabels.json"
_HEADER = re.compile(r'{\s*"format":\s*(\d+),\s*"written_by":\s*"([^"]*)"')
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


@contextmanager
def open_archive(path: str | os.PathLike[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield what the file holds and its contents. A fault in the block is reported as damage to the file."""
    try:
        with zipfile.ZipFile(path) as archive:
            with archive.open(_CONTENTS) as start:  # first, since all the rest may differ in a later format
                written = _HEADER.match(start.read(200).decode(errors="replace"))
            if written is None:
                raise ValueError("it has no format number")
            if int(written[1]) > FORMAT:
                raise InputError(
                    f"{path} has format {written[1]}, from {written[2]}, and this fewlabels reads up to format "
                    f"{FORMAT}. Upgrade fewlabels."
                )
            # Nothing is compressed or read twice, so the memory that a file can claim is bounded by its size.
            if sum(member.file_size for member in archive.filelist) > os.path.getsize(path):  # noqa: PTH202
                raise ValueError("it has been compressed")
            unread = set(archive.namelist())

            def unpacked(node: dict[str, Any]) -> Any:
                match node:
                    case {"array": name}:
                        unread.remove(name)
                        with archive.open(name) as member:
                            return np.lib.format.read_array(member, allow_pickle=False)
                    case {"values": values}:
                        return np.fromiter(values, object, len(values))
                    case {"dict": pairs}:
                        return dict(pairs)
                    case {"tuple": values}:
                        return tuple(values)
                return node

            document = json.loads(archive.read(_CONTENTS), object_hook=unpacked)
        yield document["holds"], document["contents"]
    except InputError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror or error}. Give the model.fewlabels file that train wrote."
        ) from error
    except Exception as error:
        raise InputError(
            f"{path} is damaged, or is not a fewlabels model ({type(error).__name__}: {error}). "
            "Give the model.fewlabels file that train wrote."
        ) from error
