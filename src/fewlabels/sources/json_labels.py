"""Labels files that other programs save as JSON."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from fewlabels.core.errors import InputError
from fewlabels.tables.read import is_path

MOST_BYTES = 2**30


def is_json(source: Any) -> bool:
    """Whether this is the path of a JSON or GeoJSON file."""
    return is_path(source) and Path(source).suffix.lower() in (".json", ".geojson")


def seems_labels(path: Path) -> bool:
    """Whether a JSON file in a folder of labels is QuPath's or Label Studio's."""
    with suppress(OSError), path.open("rb") as file:
        start = file.read(2**16).replace(b"\0", b"")
        return path.suffix.lower() == ".geojson" or b'"Feature' in start or b'"annotation' in start
    return True  # it gets its message when it is read


def read_json(path: Path) -> Any:
    """What the file holds."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over the limit of 1 GB for a JSON file. Export only the annotations.")
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its name and permissions.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not whole JSON ({error}). Export it again.") from error
