"""The marker means and shapes of every cell: from the cache where they are there, and otherwise on all cores."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from fewlabels.core.arrays import Floats, Ints, chunks
from fewlabels.core.cache import Cache
from fewlabels.core.progress import track
from fewlabels.core.threads import mapped
from fewlabels.images.cells.files import BAND, bands, read_mask
from fewlabels.images.cells.scene import CellScene
from fewlabels.images.picture import BadImage
from fewlabels.images.reading import opened
from fewlabels.images.slides.scene import stamp_of

_WORTH_THREADS = 2**18
_LARGE_FILE = 2**26


@dataclass(frozen=True)
class Measured:
    """The cells of one image: their numbers, centroids as (column, row), shapes and marker means."""

    numbers: Ints
    centres: Floats
    shapes: Floats
    means: Floats

    def to_bytes(self) -> bytes:
        file = BytesIO()
        for array in vars(self).values():
            np.save(file, array)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        file = BytesIO(saved)
        return cls(np.load(file), np.load(file), np.load(file), np.load(file))


def measure_images(scenes: Mapping[str, CellScene], cache: Cache) -> Iterator[tuple[str, Measured | BadImage]]:
    """The outcome for each image, in any order."""
    digests, keys = _digests({path for scene in scenes.values() for path in _paths(scene)}, cache), {}
    for name, scene in scenes.items():
        if unread := [path for path in _paths(scene) if isinstance(digests[path], BadImage)]:
            yield name, BadImage(f"of {unread[0].name}, {digests[unread[0]]}")
            continue
        parts = [digests[scene.paths.mask], *((digests[file.path], channel) for file, channel in scene.planes)]
        key = hashlib.sha256(json.dumps(parts).encode()).digest()
        if saved := cache.get(key):
            yield name, Measured.from_bytes(saved)
        else:
            keys[name] = key
    # Small images share the cores. A large one has them all in its turn, so that memory does not grow with them.
    small = [name for name in keys if len(keys) > 1 and np.prod(scenes[name].size) <= BAND]
    large = sorted(set(keys) - set(small))
    shared = (
        track(mapped(_tried, [scenes[name] for name in small], True), "Measuring cells", len(small)) if small else ()
    )
    for name, outcome in zip(small + large, chain(shared, (_tried(scenes[name], name) for name in large)), strict=True):
        if isinstance(outcome, Measured):
            cache.put(keys[name], outcome.to_bytes())
        yield name, outcome


def measure(scene: CellScene, name: str = "") -> Measured:
    """Measure a band of one marker at a time. An image with a `name` shows its own progress."""
    from fewlabels.images.cells.sums import add_sums

    (width, height), markers = scene.size, len(scene.planes)
    cells = read_mask(scene.paths.mask, scene.size)
    centres, shapes = cells.geometry()
    totals = np.zeros((markers, len(cells.numbers)))
    file = max((file for file, _ in scene.planes), key=lambda file: file.chunk[0])
    rows, together = bands(file), list(chunks(markers, 1, file.interleaved))

    def add(top: int, some: slice) -> None:
        layers = scene.layers((0, top, width, min(top + rows.step, height)), some)
        for total, layer in zip(totals[some], layers, strict=True):
            add_sums(total, cells, layer, top)

    # The cores share the markers of one band, so no two add to one total.
    threaded = _WORTH_THREADS < width * min(height, rows.step) * file.interleaved <= 2 * BAND
    done = (step for top in rows for step in mapped(partial(add, top), together, threaded))
    for _ in track(done, f"Measuring {name}", len(rows) * len(together)) if name else done:
        pass
    totals /= shapes[:, 0]
    return Measured(cells.numbers, centres, shapes.astype(np.float32), totals.T.clip(-1e38, 1e38).astype(np.float32))


def _tried(scene: CellScene, name: str = "") -> Measured | BadImage:
    try:
        return measure(scene, name)
    except BadImage as error:
        return BadImage(str(error))  # without the traceback, which holds pixels


def _paths(scene: CellScene) -> list[Path]:
    return [scene.paths.mask, *(file.path for file, _ in scene.planes)]


def _digests(paths: set[Path], cache: Cache) -> dict[Path, str | BadImage]:
    """The hash of each file's content. That of a large file is remembered for as long as the file is untouched."""
    stamps = {path: stamp_of(path).encode() for path in paths if path.is_file() and path.stat().st_size > _LARGE_FILE}
    digests: dict[Path, str | BadImage] = {p: saved.decode() for p in stamps if (saved := cache.get(stamps[p]))}
    new = sorted(paths - set(digests))
    for path, digest in zip(new, track(mapped(_digest, new, True), "Reading files", len(new)), strict=True):
        digests[path] = digest
        if path in stamps and isinstance(digest, str):
            cache.put(stamps[path], digest.encode())
    return digests


def _digest(path: Path) -> str | BadImage:
    try:
        with opened(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    except BadImage as error:
        return BadImage(str(error))
