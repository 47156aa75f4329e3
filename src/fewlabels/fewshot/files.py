"""Networks and checkpoints on disk: safetensors files, with a format number and a checksum. They hold no code."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

import fewlabels
from fewlabels.core.arrays import Floats
from fewlabels.core.errors import InputError
from fewlabels.core.outputs import whole_file
from fewlabels.fewshot.extra import needing_torch

FORMAT = 1

_KEY = "fewlabels"
_REMEDIES = {"network": "Give the file that meta-train wrote.", "checkpoint": "Delete it to start again."}


def digest(arrays: dict[str, Any], facts: object = None) -> str:
    """Equal for equal arrays with equal facts."""
    hashed = hashlib.sha256(json.dumps(facts, sort_keys=True, default=repr).encode())
    for name, values in sorted(arrays.items()):
        hashed.update(f"{name}{values.shape}{values.dtype}".encode())
        hashed.update(np.ascontiguousarray(values).data)
    return hashed.hexdigest()


def write_arrays(path: str | os.PathLike[str], holds: str, arrays: dict[str, Floats], facts: dict[str, Any]) -> None:
    """Write the file whole or not at all."""
    with needing_torch():
        from safetensors.numpy import save
    facts = json.loads(json.dumps(facts, default=np.generic.item))
    header = {"format": FORMAT, "written_by": f"fewlabels {fewlabels.__version__}", "holds": holds}
    header |= {"facts": facts, "sha256": digest(arrays, facts)}
    with whole_file(path) as draft:
        draft.write_bytes(save({k: np.array(v, order="C") for k, v in arrays.items()}, {_KEY: json.dumps(header)}))


def read_arrays(path: str | os.PathLike[str], holds: str) -> tuple[dict[str, Floats], dict[str, Any]]:
    """The arrays and facts that `write_arrays` was given."""
    with needing_torch():
        from safetensors import SafetensorError, safe_open
    remedy = _REMEDIES[holds]
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}. {remedy}")
    try:
        with safe_open(path, "np") as file:
            if _KEY not in (file.metadata() or {}):
                raise InputError(f"{path} holds the weights of another program. {remedy}")
            header = json.loads(file.metadata()[_KEY])
            if header["format"] > FORMAT:
                raise InputError(
                    f"{path} has format {header['format']}, from {header['written_by']}, and this fewlabels reads up "
                    f"to format {FORMAT}. Upgrade fewlabels."
                )
            if header["holds"] != holds:
                raise InputError(f"{path} is a {header['holds']}, not a {holds}. {remedy}")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118  (it is no dict)
        if header["sha256"] != digest(arrays, header["facts"]):
            raise ValueError("its checksum is wrong")
    except InputError:
        raise
    except (SafetensorError, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged, or is not a {holds} of fewlabels ({error}). {remedy}") from error
    return arrays, header["facts"]
