"""The marker means and shapes of every cell: from the cache where they are there, and otherwise on all cores."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from io import BytesIO
from itertools import product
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
    keys = {}
    for name, key in track(zip(scenes, mapped(_key, scenes.values(), True), strict=True), "Reading", len(scenes)):
        if isinstance(key, BadImage):
            yield name, key
        elif saved := cache.get(key):
            yield name, Measured.from_bytes(saved)
        else:
            keys[name] = key
    # Small images share the cores. A large one has them all in its turn, so that memory does not grow with them.
    small = [name for name in keys if len(keys) > 1 and np.prod(scenes[name].size) <= BAND]
    turns = [
        (small, track(mapped(_tried, [scenes[name] for name in small], True), "Measuring cells", len(small)))
    ] * bool(small)
    large = sorted(set(keys) - set(small))
    for names, outcomes in (*turns, (large, (_tried(scenes[name], name) for name in large))):
        for name, outcome in zip(names, outcomes, strict=True):
            if isinstance(outcome, Measured):
                cache.put(keys[name], outcome.to_bytes())
            yield name, outcome


def measure(scene: CellScene, name: str = "") -> Measured:
    """Measure a band of one marker at a time. An image with a `name` shows its own progress."""
    (width, height), markers = scene.size, len(scene.planes)
    cells = read_mask(scene.paths.mask, scene.size)
    centres, shapes = cells.geometry()
    file = max((file for file, _ in scene.planes), key=lambda file: file.chunk[0])
    rows = bands(file)
    band = width * min(height, rows.step)
    jobs = list(product(rows, chunks(markers, 1, file.interleaved)))

    def sums(job: tuple[int, slice]) -> list[list[tuple[Ints, Floats]]]:
        top, some = job
        layers = scene.layers((0, top, width, min(top + rows.step, height)), some)
        parts = list(chunks(*layers[0].shape, 2**21))  # the sums are taken in a copy of 8 bytes a pixel
        return [[cells.sums(layer[part], top + part.start) for part in parts] for layer in layers]

    totals = np.zeros((markers, len(cells.numbers)))
    done = mapped(sums, jobs, threaded=band * file.interleaved <= 2 * BAND)
    for (_, some), parts in zip(jobs, track(done, f"Measuring {name}", len(jobs)) if name else done, strict=True):
        for total, of_marker in zip(totals[some], parts, strict=True):
            for owners, part in of_marker:
                total[owners] += part
    totals /= shapes[:, 0]
    return Measured(cells.numbers, centres, shapes.astype(np.float32), totals.T.astype(np.float32))


def _tried(scene: CellScene, name: str = "") -> Measured | BadImage:
    try:
        return measure(scene, name)
    except BadImage as error:
        return BadImage(str(error))  # without the traceback, which holds pixels


def _key(scene: CellScene) -> bytes | BadImage:
    """What the measurements follow from: the content of the mask, and of each marker's file with its place there."""
    digests = {}
    for path in {scene.paths.mask, *(file.path for file, _ in scene.planes)}:
        try:
            with opened(path) as file:
                digests[path] = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[arg-type]
        except BadImage as error:
            return BadImage(f"of {path.name}, {error}")
    parts = [digests[scene.paths.mask], *((digests[file.path], channel) for file, channel in scene.planes)]
    return hashlib.sha256(json.dumps(parts).encode()).digest()
