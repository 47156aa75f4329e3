"""Outputs that appear whole or not at all."""

import errno
import os
import shutil
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from fewlabels.core.errors import InputError

_DRAFT, _TURN = ".fewlabels-draft-", ".fewlabels-replacing"
_ABANDONED_SECONDS = 7 * 24 * 3600
_PATIENCE = 20.0
_LAST = {".fewlabels": 1, ".html": 2}
"""A model and a report are the first to go and the last to come, so that a folder which has them is whole."""


@contextmanager
def whole_folder(folder: str | os.PathLike[str], stale: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty draft folder, whose files and subfolders move into `folder` only if the block succeeds.

    The `stale` files, which an earlier run wrote, then go, as does a subfolder that this leaves empty. The block may
    add to them.
    """
    folder = Path(folder)
    made: list[Path] = []
    try:
        made = [path for path in (folder, *folder.parents) if not path.exists()]
        with draft_in(folder) as draft:
            yield draft
            moves = {folder / file.relative_to(draft): file for file in draft.rglob("*") if file.is_file()}
            for target, file in moves.items():
                if target.is_dir():
                    raise InputError(f"{target} is a folder. Give another name for the output.")
                if target.parent.is_file():
                    raise InputError(f"{target.parent} is a file. Move it, or give another name for the output.")
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
            inner = {path for target in moves for path in target.parents if not path.exists()}
            made = [*sorted(inner, reverse=True), *made]
            for path in inner:
                path.mkdir(parents=True, exist_ok=True)
            gone = set(stale)
            _replace(folder, moves, gone)
        made = [file.parent for file in gone if file.parent != folder]
    except OSError as error:
        raise _unwritable(folder, error) from error
    finally:
        for path in made:
            with suppress(OSError):
                path.rmdir()


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft path with the same name, which replaces `path` only if the block succeeds."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file for the output.")
    with whole_folder(path.parent) as draft:
        yield draft / path.name


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder that goes with the block. Those that killed commands left a week ago go too."""
    folder.mkdir(parents=True, exist_ok=True)
    for left in folder.glob(f"{_DRAFT}*"):
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(left)
    with TemporaryDirectory(prefix=_DRAFT, dir=folder, ignore_cleanup_errors=True) as draft:
        yield Path(draft)


def check_writable(folder: Path) -> None:
    """Refuse a folder that cannot be made or written in. Call it before long work."""
    try:
        TemporaryFile(dir=next((path for path in (folder, *folder.parents) if path.exists()), folder)).close()
    except OSError as error:
        raise _unwritable(folder, error) from error


def need_room(folder: Path, size: int) -> None:
    """Raise the OSError of a full disk now, ahead of a library that cannot recover from one."""
    if shutil.disk_usage(folder).free < size:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    with TemporaryFile(dir=folder) as file:
        file.truncate(size)  # some drives limit a file's size


def _unwritable(folder: Path, error: OSError) -> InputError:
    final = Path(*(part for part in folder.parts if not part.startswith(_DRAFT)))
    return InputError(
        f"Cannot write in {final}: {' '.join(str(error.strerror or error).split())}. Check that it is a folder with "
        "free space that you may write to, and that no other program has the output open."
    )


def _replace(folder: Path, moves: Mapping[Path, Path], stale: Collection[Path]) -> None:
    """All the old files leave before a new one comes, so not even a kill mixes the two. A fault undoes every step."""
    if len(moves) == 1 and not stale:
        ((target, file),) = moves.items()
        file.replace(target)
        return
    targets = sorted({*moves, *stale}, key=lambda path: (_LAST.get(path.suffix, 0), -len(path.parts), path))
    with _turn(folder) as aside:
        steps = [(path, aside / str(at)) for at, path in enumerate(reversed(targets)) if os.path.lexists(path)]
        steps += [(moves[path], path) for path in targets if path in moves]
        begun = []
        try:
            for source, target in steps:
                begun.append((source, target))
                source.replace(target)
        except BaseException:
            for source, target in reversed(begun):
                if not os.path.lexists(source):
                    target.replace(source)
            raise


@contextmanager
def _turn(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that one command has at a time. Unlike a lock on a file, this works on any drive."""
    turn, due = folder / _TURN, time.monotonic() + _PATIENCE
    while True:
        with suppress(FileExistsError):
            turn.mkdir()
            break
        if time.monotonic() > due:  # its command was killed
            shutil.rmtree(turn)
            due = time.monotonic() + _PATIENCE
        time.sleep(0.02)
    try:
        yield turn
    finally:
        shutil.rmtree(turn, ignore_errors=True)
