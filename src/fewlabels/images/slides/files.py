"""Which files make up each slide."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fewlabels.core.cache import Cache
from fewlabels.images.contents import stamp_of
from fewlabels.images.picture import BadImage
from fewlabels.images.slides.scanner_scene import ScannerScene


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
