"""What is in a file, as a digest. Results are kept by content, so that a copy is not measured and a change is."""

import hashlib
import time
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

from fewlabels.core.cache import Cache
from fewlabels.core.progress import track
from fewlabels.core.workers import spread
from fewlabels.images.picture import BadImage
from fewlabels.images.reading import opened

_SMALL = 2**17  # bytes of a file that is read about as soon as its digest is looked up
_SETTLED_SECONDS = 3  # a file's times may be too coarse to show a second change sooner than this
_BYTES_A_JOB = 2**27


def stamp_of(path: Path) -> str:
    """What changes whenever the file does."""
    status = path.stat()
    return ascii((str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def size_of(path: Path) -> int:
    """A file's bytes, or 0 if it cannot be reached, which reading it then reports."""
    with suppress(OSError):
        return path.stat().st_size
    return 0


def digest_of(path: Path) -> bytes:
    """The SHA-256 of the file as it is now, or `BadImage`."""
    with opened(path) as file:
        return hashlib.file_digest(file, "sha256").digest()  # type: ignore[call-overload]


def digests_of(paths: Iterable[Path], cache: Cache) -> dict[Path, bytes | BadImage]:
    """The digest of each file, or why it has none. One with the size and the times that it had is not read again."""
    sizes = {path: size_of(path) for path in paths}
    keys = {
        path: f"digest {stamp_of(path)}".encode()
        for path, size in sizes.items()
        if size > _SMALL and time.time() - path.stat().st_mtime > _SETTLED_SECONDS
    }
    digests: dict[Path, bytes | BadImage] = {path: saved for path, key in keys.items() if (saved := cache.get(key))}
    new = [path for path in sizes if path not in digests]
    jobs = [new[some] for some in batches([max(sizes[path], _SMALL) for path in new], _BYTES_A_JOB)]
    # On small files, threads would only wait for each other.
    large = sum(sizes[path] for path in new) > 2 * _SMALL * len(new)
    with closing(spread(_digests, jobs, threads=large, processes=False, reads=new)) as outcomes:
        for digest, path in zip(track(chain.from_iterable(outcomes), "Reading files", len(new)), new, strict=True):
            digests[path] = digest
            if keys and path in keys and isinstance(digest, bytes):
                cache.put(keys[path], digest)
    return digests


def joint_digest(paths: Sequence[Path], digests: dict[Path, bytes | BadImage]) -> bytes:
    """One digest for the files of an image, or the `BadImage` of the first that has none."""
    whole = hashlib.sha256()
    for path in paths:
        if isinstance(digest := digests[path], BadImage):
            raise BadImage(f"of {path.name}, {digest}" if len(paths) > 1 else str(digest))
        whole.update(digest)
    return whole.digest()


def batches(sizes: Sequence[int], enough: float) -> list[slice]:
    """Runs of files, each of which ends once it has enough bytes.

    >>> [(some.start, some.stop) for some in batches([1, 9, 5, 2], 5)]
    [(0, 2), (2, 3), (3, 4)]
    """
    found, start, held = [], 0, 0
    for stop, size in enumerate(sizes, start=1):
        held += size
        if held >= enough or stop == len(sizes):
            found.append(slice(start, stop))
            start, held = stop, 0
    return found


def _digests(paths: list[Path]) -> list[bytes | BadImage]:
    found: list[bytes | BadImage] = []
    for path in paths:
        try:
            found.append(digest_of(path))
        except BadImage as error:
            found.append(BadImage(str(error)))
    return found
