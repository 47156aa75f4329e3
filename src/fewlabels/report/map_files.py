"""The files that say where in the images things are: their names, and which an earlier run left."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from fewlabels.report.page import data_url
from fewlabels.sources.qupath import OURS

SCORES, COUNTS, PICTURES, OBJECTS = "instances.csv", "counts.csv", "heatmaps", "qupath"

PICTURE_MARK = f"{OURS} heat map"
OBJECTS_MARK = f'{{"type":"FeatureCollection","software":"{OURS}","features":[\n'

_SHOWN = 6


@dataclass
class MapFiles:
    """A draft folder for maps, with sentences on what it holds, and the `src` and name of the maps for the report."""

    folder: Path
    prefix: str = ""
    said: list[str] = field(default_factory=list)
    shown: list[tuple[str, str]] = field(default_factory=list)
    taken: set[str] = field(default_factory=set)
    of_bags: bool = False

    def path(self, name: str) -> Path:
        """Where one of the tables or subfolders goes."""
        return self.folder / f"{self.prefix}{name}"

    def add(self, image: str, png: bytes, title: str) -> Path:
        """Write an image's map, and return the path for its GeoJSON."""
        stem = _safe_name(image, self.taken)
        for name in (PICTURES, OBJECTS):
            self.path(name).mkdir(exist_ok=True)
        (self.path(PICTURES) / f"{stem}.png").write_bytes(png)
        if len(self.shown) < _SHOWN:
            self.shown.append((data_url(png, "image/png"), title))
        return self.path(OBJECTS) / f"{stem}.geojson"

    def say_where(self) -> None:
        """Add the sentence on the two subfolders."""
        n = len(self.taken)
        self.said.append(
            f"The folder {self.path(PICTURES).name} has {n:,} heat map{'s' * (n != 1)}, and {self.path(OBJECTS).name} "
            "has the same for QuPath's File > Import objects."
        )


def _safe_name(name: str, taken: set[str]) -> str:
    """A name that is safe on any disk, and is added to those `taken`.

    >>> taken = set()
    >>> _safe_name("A.1", taken), _safe_name("a.1", taken), _safe_name("../b", taken)
    ('A.1', 'a.1 (2)', '_b')
    """
    stem = re.sub(r"[^\w .+-]", "_", name).lstrip(". ").encode()[:200].decode(errors="ignore") or "_"
    free, copy = stem, 1
    while free.casefold() in taken:
        copy += 1
        free = f"{stem} ({copy})"
    taken.add(free.casefold())
    return free


def earlier_maps(folder: Path, prefix: str = "") -> list[Path]:
    """What an earlier run's `write_maps` left, and no file of the user's own."""
    return list(_ours(MapFiles(folder, prefix)))


def _ours(files: MapFiles) -> Iterator[Path]:
    for name, first, last in ((SCORES, "id,bag,row,", "score"), (COUNTS, "file,items,", ("share_", "mm2_", "sd"))):
        header = _start(files.path(name), 2**16).partition("\n")[0].replace('"', "").strip()
        if header.startswith(first) and header.rpartition(",")[2].startswith(last):
            yield files.path(name)
    for name, pattern, mark in ((PICTURES, "*.png", PICTURE_MARK), (OBJECTS, "*.geojson", OBJECTS_MARK)):
        yield from (path for path in files.path(name).glob(pattern) if mark in _start(path, 1024))


def _start(path: Path, size: int) -> str:
    with suppress(OSError), path.open("rb") as file:
        return file.read(size).decode("utf-8-sig", "ignore")
    return ""
