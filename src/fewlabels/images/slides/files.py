"""Which files make up each slide, and a digest of their content."""

import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fewlabels.core.cache import Cache
from fewlabels.images.picture import BadImage
from fewlabels.images.reading import opened
from fewlabels.images.slides.scanner_scene import ScannerScene
from fewlabels.images.slides.scene import stamp_of

_SETTLED_SECONDS = 3  # a file's times may be too coarse to show a second change sooner than this


def slide_files(folder: Path, names: Sequence[str], cache: Cache) -> dict[str, list[Path]]:
    """Each slide's name, with its files. A DICOM series goes by the first of its files that is named."""
    slides: dict[str, list[Path]] = {}
    series: dict[Path, dict[Path, str]] = {}
    taken: set[Path] = set()
    for name in names:
        path = folder / name
        if path in taken:
            continue
        slides[name] = [path]
        if path.suffix.lower() == ".mrxs":
            slides[name] += sorted(file for file in path.with_suffix("").glob("[!.]*") if file.is_file())
        elif path.suffix.lower() == ".dcm":
            if path.parent not in series:
                beside = sorted(file for file in path.parent.glob("[!.]*") if file.suffix.lower() == ".dcm")
                series[path.parent] = {file: _series(file, cache) for file in beside}
            if own := series[path.parent].get(path):
                slides[name] = [file for file, uid in series[path.parent].items() if uid == own]
                taken.update(slides[name])
    return slides


def _series(path: Path, cache: Cache) -> str:
    """Empty for a file that is no part of a slide."""
    with suppress(BadImage, OSError):
        key = f"series {stamp_of(path)}".encode()
        if not (uid := cache.get(key)):
            cache.put(key, uid := ScannerScene(path).series.encode())
        return uid.decode()
    return ""


def digest_of(files: Sequence[Path], cache: Cache) -> bytes:
    """A digest of the content. A file with the size and the times that it had is not read again."""
    whole = hashlib.sha256()
    for path in files:
        with opened(path) as file:
            key = f"digest {stamp_of(path)}".encode()
            if not (digest := cache.get(key)):
                settled = time.time() - path.stat().st_mtime > _SETTLED_SECONDS
                digest = hashlib.file_digest(file, "sha256").digest()  # type: ignore[call-overload]
                if settled:
                    cache.put(key, digest)
        whole.update(digest)
    return whole.digest()
