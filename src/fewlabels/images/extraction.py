"""Features of many files: from the cache where they are there, and otherwise shared among the workers."""

import json
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.cache import Cache
from fewlabels.core.workers import spread
from fewlabels.images.contents import batches, digest_of, digests_of, joint_digest, size_of
from fewlabels.images.describer import Describer
from fewlabels.images.nuclei.masks import read_nuclei
from fewlabels.images.picture import BadImage, Picture
from fewlabels.images.reading import opened, read_header

_LARGE = 2**25  # bytes of a file, or values of an image
_LEAST_BYTES = 2**12  # what opening a file costs, in bytes to measure
_BYTES_A_JOB = 2**18, 2**20  # small jobs keep all cores busy on a few files, and large ones cost less to send
_VALUES_A_BATCH = 2**22  # of decoded images, since a small file may hold many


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


Outcome = Measured | BadImage


class _File(NamedTuple):
    """`paths` has the image, and then any mask of its nuclei."""

    position: int
    paths: tuple[Path, ...]
    digest: bytes


def measure_files(
    paths: Sequence[Path], describer: Describer, cache: Cache, mask_of: Callable[[int], Path] | None = None
) -> Generator[tuple[int, Outcome], None, None]:
    """The position and the outcome of each file, in any order. `mask_of` gives a position's mask of nuclei."""
    usable, refused, new = {}, {}, []
    for position, path in enumerate(paths):
        try:
            if size_of(path) > _LARGE:
                with opened(path) as file:
                    read_header(file)  # refuses a whole slide before its gigabytes are read
            usable[position] = (path,) if mask_of is None else (path, mask_of(position))
        except BadImage as error:
            refused[position] = BadImage(str(error))
    digests = digests_of((path for files in usable.values() for path in files), cache)
    yield from refused.items()
    for position, files in usable.items():
        try:
            digest = joint_digest(files, digests)
        except BadImage as error:
            yield position, error
            continue
        if saved := cache.get(digest):
            yield position, Measured.from_bytes(saved)
        else:
            new.append(_File(position, files, digest))
    yield from _measure_new(new, describer, cache)


def _measure_new(new: list[_File], describer: Describer, cache: Cache) -> Iterator[tuple[int, Outcome]]:
    """Large images are put off, and take turns at the end, so that memory does not grow with the cores."""
    sizes = [max(size_of(file.paths[0]), _LEAST_BYTES) for file in new]
    jobs = [new[some] for some in batches(sizes, np.clip(sum(sizes) / 100, *_BYTES_A_JOB))]
    for small in (True, False):
        reads = [*describer.reads, *(path for job in jobs for file in job for path in file.paths)]
        work, large = partial(_measure, describer, small), []
        processes = small and describer.model is None  # a network uses every core itself
        with closing(spread(work, jobs, len(jobs), threads=small, processes=processes, reads=reads)) as results:
            for job, outcomes in zip(jobs, results, strict=True):
                large += [[file] for file in job if file.position not in outcomes]
                for file in job:
                    if isinstance(measured := outcomes.get(file.position), Measured):
                        cache.put(file.digest, measured.to_bytes())
                yield from outcomes.items()
        jobs = large


def _measure(describer: Describer, only_small: bool, files: list[_File]) -> dict[int, Outcome]:
    """Images of one size and kind are described together."""
    outcomes: dict[int, Outcome] = {}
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
        try:
            decoded = _decode(file, only_small)
        except BadImage as error:
            outcomes[file.position] = BadImage(str(error))  # without the traceback, which holds pixels
            continue
        if decoded is not None:
            picture, nuclei = decoded
            waiting[picture.pixels.shape, picture.pixels.dtype, picture.channels].append(
                (file.position, picture, nuclei)
            )
            del decoded, picture, nuclei
        if sum(len(alike) * alike[0][1].pixels.size for alike in waiting.values()) > _VALUES_A_BATCH:
            describe_waiting()
    describe_waiting()
    return outcomes


def _decode(source: _File, only_small: bool) -> tuple[Picture, Ints | None] | None:
    image, *masks = source.paths
    with opened(image) as file:
        header = read_header(file)
        if only_small and header.values > _LARGE:
            return None
        picture = header.decode()
    nuclei = read_nuclei(masks[0], picture.pixels.shape[:2]) if masks else None
    if joint_digest(source.paths, {path: digest_of(path) for path in source.paths}) != source.digest:
        raise BadImage("it changed while it was read. Run the command again")
    return picture, nuclei


def _stacked(arrays: Sequence[Ints]) -> Ints:
    """One image, which may be huge, is not copied."""
    return arrays[0][None] if len(arrays) == 1 else np.stack(arrays)
