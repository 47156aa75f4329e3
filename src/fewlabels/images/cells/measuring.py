"""The marker means and shapes of every cell: from the cache where they are there, or else by the workers."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Self

import numpy as np

from fewlabels.core.arrays import Floats, Ints, chunks
from fewlabels.core.cache import Cache
from fewlabels.core.progress import track
from fewlabels.core.threads import mapped
from fewlabels.core.workers import spread
from fewlabels.images.cells.files import BAND, bands, read_mask
from fewlabels.images.cells.scene import CellScene
from fewlabels.images.contents import digests_of, joint_digest
from fewlabels.images.picture import BadImage

_WORTH_THREADS = 2**18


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
    digests, keys = digests_of((path for scene in scenes.values() for path in _paths(scene)), cache), {}
    for name, scene in scenes.items():
        try:
            content = joint_digest(_paths(scene), digests)
        except BadImage as error:
            yield name, error
            continue
        key = hashlib.sha256(content + json.dumps([channel for _, channel in scene.planes]).encode()).digest()
        if saved := cache.get(key):
            yield name, Measured.from_bytes(saved)
        else:
            keys[name] = key
    # Small images share the cores. A large one has them all in its turn, so that memory does not grow with them.
    small = [name for name in keys if len(keys) > 1 and np.prod(scenes[name].size) <= BAND]
    large = sorted(set(keys) - set(small))
    for names, shared in ((small, True), (large, False)):
        jobs = [(scenes[name], "" if shared else name) for name in names]
        reads = [path for name in names for path in _paths(scenes[name])]
        with closing(spread(_tried, jobs, len(jobs), threads=shared, processes=shared, reads=reads)) as outcomes:
            done = track(outcomes, "Measuring cells", len(jobs)) if shared else outcomes
            for outcome, name in zip(done, names, strict=True):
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


def _tried(job: tuple[CellScene, str]) -> Measured | BadImage:
    try:
        return measure(*job)
    except BadImage as error:
        return BadImage(str(error))  # without the traceback, which holds pixels


def _paths(scene: CellScene) -> list[Path]:
    return [scene.paths.mask, *(file.path for file, _ in scene.planes)]
