"""Features of many files: from the cache where they are there, and otherwise on all cores."""

import hashlib
import json
import os
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import BinaryIO, Self

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.cache import Cache
from fewlabels.core.threads import cores
from fewlabels.images.describer import Describer
from fewlabels.images.nuclei.masks import mask_digest, read_mask
from fewlabels.images.picture import BadImage, Picture
from fewlabels.images.reading import opened, read_header

_LARGE = 2**25  # bytes of a file, or values of an image
_MAX_THREADS = 16
_FILES_A_JOB = 64
_BYTES_A_JOB = 2**18  # of files, which keeps a job short
_VALUES_A_BATCH = 2**22  # of decoded images, since a small file may hold many
_one_large_image = Lock()  # so that memory does not grow with the cores


@dataclass(frozen=True)
class Measured:
    """The features of one image, with the names of its channels."""

    channels: tuple[str, ...]
    values: Floats

    def to_bytes(self) -> bytes:
        return json.dumps(self.channels).encode() + b"\n" + self.values.astype("<f4").tobytes()

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        channels, _, values = saved.partition(b"\n")
        return cls(tuple(json.loads(channels)), np.frombuffer(values, "<f4"))


Outcome = tuple[int, Measured | BadImage]


@dataclass(frozen=True)
class _File:
    position: int
    path: Path
    mask: Path | None
    digest: bytes


def measure_files(
    paths: Sequence[Path], describer: Describer, cache: Cache, mask_of: Callable[[int], Path] | None = None
) -> Generator[Outcome, None, None]:
    """The position and the outcome of each file, in any order. `mask_of` gives a position's mask of nuclei."""
    threads = min(cores(), _MAX_THREADS)
    pool = ThreadPoolExecutor(threads)
    running: deque[tuple[list[_File], Future[dict[int, Measured | BadImage]]]] = deque()
    job: list[_File] = []
    job_bytes = 0

    def oldest() -> Iterator[Outcome]:
        files, future = running.popleft()
        outcomes = future.result()
        for file in files:
            if isinstance(measured := outcomes[file.position], Measured):
                cache.put(file.digest, measured.to_bytes())
        return iter(outcomes.items())

    try:
        for position, path in enumerate(paths):
            try:
                mask = None if mask_of is None else mask_of(position)
                with opened(path) as file:
                    digest, size = _digest(file, mask), file.tell()
            except BadImage as error:
                yield position, BadImage(str(error))
                continue
            if saved := cache.get(digest):
                yield position, Measured.from_bytes(saved)
            else:
                job.append(_File(position, path, mask, digest))
                job_bytes += size
            if len(job) >= _FILES_A_JOB or job_bytes >= _BYTES_A_JOB:
                running.append((job, pool.submit(_measure, job, describer)))
                job, job_bytes = [], 0
            while running and (len(running) > 4 * threads or running[0][1].done()):
                yield from oldest()
        running.append((job, pool.submit(_measure, job, describer)))
        while running:
            yield from oldest()
    finally:
        pool.shutdown(cancel_futures=True)


def _digest(file: BinaryIO, mask: Path | None) -> bytes:
    if os.fstat(file.fileno()).st_size > _LARGE:
        read_header(file)  # refuses a whole slide before its gigabytes are read
    file.seek(0)
    digest = hashlib.sha256()
    while block := file.read(2**18):
        digest.update(block)
    if mask is not None:
        digest.update(mask_digest(mask))
    return digest.digest()


def _measure(files: list[_File], describer: Describer) -> dict[int, Measured | BadImage]:
    """Images of one size and kind are described together."""
    outcomes: dict[int, Measured | BadImage] = {}
    waiting: dict[tuple[object, ...], list[tuple[int, Picture, Ints | None]]] = defaultdict(list)

    def describe_waiting() -> None:
        while waiting:
            positions, pictures, masks = zip(*waiting.popitem()[1], strict=True)
            channels = pictures[0].channels
            nuclei = None if masks[0] is None else _stacked(masks)
            try:
                rows = describer.describe(_stacked([picture.pixels for picture in pictures]), channels, nuclei)
                outcomes.update(zip(positions, (Measured(channels, row) for row in rows), strict=True))
            except BadImage as error:
                outcomes.update(dict.fromkeys(positions, BadImage(str(error))))

    for file in files:
        with ExitStack() as turn:
            try:
                picture, nuclei = _decode(file, turn)
            except BadImage as error:
                outcomes[file.position] = BadImage(str(error))  # without the traceback, which holds pixels
                continue
            kind = (picture.pixels.shape, picture.pixels.dtype, picture.channels)
            waiting[kind].append((file.position, picture, nuclei))
            del picture, nuclei
            if sum(len(alike) * alike[0][1].pixels.size for alike in waiting.values()) > _VALUES_A_BATCH:
                describe_waiting()
    describe_waiting()
    return outcomes


def _decode(source: _File, turn: ExitStack) -> tuple[Picture, Ints | None]:
    with opened(source.path) as file:
        header = read_header(file)
        if header.values > _LARGE:
            turn.enter_context(_one_large_image)
        picture, nuclei = header.decode(), None
        if source.mask is not None:
            nuclei = read_mask(source.mask, picture.pixels.shape[:2])
        if _digest(file, source.mask) != source.digest:
            raise BadImage("it changed while it was read. Run the command again")
    return picture, nuclei


def _stacked(arrays: Sequence[Ints]) -> Ints:
    """One image, which may be huge, is not copied."""
    return arrays[0][None] if len(arrays) == 1 else np.stack(arrays)
