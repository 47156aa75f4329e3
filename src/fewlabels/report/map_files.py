"""The files that say where in the images things are: their names, and which an earlier run left."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.progress import track
from fewlabels.core.threads import mapped
from fewlabels.sources.places import Layout
from fewlabels.sources.qupath import OURS

SCORES, COUNTS, PICTURES, OBJECTS = "instances.csv", "counts.csv", "heatmaps", "qupath"

PICTURE_MARK = f"{OURS} heat map"
OBJECTS_MARK = f'{{"type":"FeatureCollection","software":"{OURS}","features":[\n'

_SHOWN = 6


@dataclass(frozen=True)
class Map:
    """One image's map. Given the layout and a path, `write` puts the GeoJSON there and returns a PNG file."""

    image: str
    title: str
    layout: Layout
    write: Callable[[Layout, Path], bytes]


@dataclass
class MapFiles:
    """A draft folder for maps, with sentences on what it holds, and the `src` and name of the maps for the report."""

    folder: Path
    prefix: str = ""
    said: list[str] = field(default_factory=list)
    shown: list[tuple[str, str]] = field(default_factory=list)
    of_bags: bool = False

    def path(self, name: str) -> Path:
        """Where one of the tables or subfolders goes."""
        return self.folder / f"{self.prefix}{name}"

    def draw(self, maps: Sequence[Map]) -> None:
        """Write each image's picture and GeoJSON, on all cores. An image that cannot be read is mapped without it."""
        from fewlabels.report.page import data_url

        for name in (PICTURES, OBJECTS):
            self.path(name).mkdir(exist_ok=True)
        taken: set[str] = set()
        stems, unread = [_safe_name(each.image, taken) for each in maps], list[str]()

        def write(at: int) -> bytes:
            each, objects = maps[at], self.path(OBJECTS) / f"{stems[at]}.geojson"
            try:
                png = each.write(each.layout, objects)
            except InputError:
                unread.append(each.image)
                png = each.write(replace(each.layout, scene=None), objects)
            (self.path(PICTURES) / f"{stems[at]}.png").write_bytes(png)
            return png if at < _SHOWN else b""

        with closing(mapped(write, range(len(maps)), threaded=len(maps) > 1)) as pictures:
            for png, each in zip(track(pictures, "Drawing maps", len(maps)), maps, strict=True):
                self.shown += [(data_url(png, "image/png"), each.title)] if png else []
        self.said.append(
            f"The folder {self.path(PICTURES).name} has {count(len(maps), 'heat map')}, and {self.path(OBJECTS).name} "
            "has the same for QuPath's File > Import objects."
        )
        if unread:
            self.said.append(f"Drawn without the image, which is gone or damaged: {listing(sorted(unread))}.")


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
