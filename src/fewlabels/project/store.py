"""The SQLite file of a project: its format, and writes that are on disk when they return."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fewlabels.core.errors import InputError

FILE = "project.sqlite"
FORMAT = 1
_APPLICATION = int.from_bytes(b"FEWL")
_PATIENCE = 30.0
_NOT_ITS_FAULT = tuple(f"SQLITE_{name}" for name in ("BUSY", "CANTOPEN", "FULL", "IOERR", "PERM", "READONLY"))

_SCHEMA = """
CREATE TABLE events (
    event INTEGER PRIMARY KEY, at TEXT NOT NULL, who INTEGER NOT NULL, kind TEXT NOT NULL, key TEXT,
    data TEXT NOT NULL, UNIQUE (who, key)
);
CREATE TABLE labels (
    number INTEGER PRIMARY KEY, event INTEGER NOT NULL, rater INTEGER NOT NULL, level INTEGER NOT NULL,
    id TEXT NOT NULL, class INTEGER, selected INTEGER NOT NULL, weight REAL NOT NULL, hinted INTEGER NOT NULL,
    gold INTEGER NOT NULL, "group" TEXT
);
CREATE INDEX labels_by_event ON labels (event);
CREATE TABLE asked (
    number INTEGER PRIMARY KEY, rater INTEGER NOT NULL, level INTEGER NOT NULL, id TEXT NOT NULL,
    selected INTEGER NOT NULL, weight REAL NOT NULL, at REAL NOT NULL
);
CREATE TABLE shown (
    rater INTEGER NOT NULL, level INTEGER NOT NULL, id TEXT NOT NULL, PRIMARY KEY (rater, level, id)
) WITHOUT ROWID;
""" + "".join(
    f"CREATE TRIGGER no_{change.lower()}_of_{table} BEFORE {change} ON {table} "
    "BEGIN SELECT RAISE(ABORT, 'The log is only ever added to.'); END;"
    for table in ("events", "labels")
    for change in ("UPDATE", "DELETE")
)


class StoreError(InputError):
    """The project cannot be read or written, through no fault of the request. Nothing of a write was kept."""


def create_store(folder: Path) -> None:
    """Make an empty store in a folder."""
    with closing(sqlite3.connect(folder / FILE)) as store:
        marks = f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {FORMAT};"
        store.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {marks} {_SCHEMA} COMMIT;")


def open_store(folder: Path) -> sqlite3.Connection:
    """Open a project's store, once it is seen to be ours, whole, and of a format that this version knows."""
    path = folder / FILE
    if not path.is_file():
        raise InputError(
            f"{folder} is not a project: it has no {FILE}. Check the path, or make one with: fewlabels new"
        )
    store = None
    try:
        store = sqlite3.connect(path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False)
        _check(store, path)
    except (sqlite3.Error, InputError, UnicodeError) as error:
        if store:
            store.close()
        if isinstance(error, InputError):
            raise
        if getattr(error, "sqlite_errorname", "").startswith(_NOT_ITS_FAULT):
            raise InputError(
                f"Cannot open {path}: {error}. Put the project on a disk with room, where you may write."
            ) from error
        raise damaged(path, error) from error
    return store


def _check(store: sqlite3.Connection, path: Path) -> None:
    store.execute("PRAGMA trusted_schema = OFF")
    store.execute("PRAGMA fullfsync = ON")  # a Mac's plain fsync stops at the disk's cache
    application, version = (
        store.execute(f"PRAGMA {mark}").fetchone()[0] for mark in ("application_id", "user_version")
    )
    if application != _APPLICATION or version < 1:
        raise InputError(f"{path} is empty, or was not made by fewlabels. Give the folder of a project.")
    if version > FORMAT:
        raise InputError(f"{path} has format {version}, and this version reads up to {FORMAT}. Upgrade fewlabels.")
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(_SCHEMA)
        ours, found = (set(each.execute("SELECT sql FROM sqlite_master")) for each in (model, store))
    if not ours <= found:
        raise damaged(path, "its tables have been changed")
    if (verdict := store.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise damaged(path, verdict.splitlines()[-1])


def damaged(path: Path, reason: object) -> StoreError:
    """The refusal of a store that cannot be trusted."""
    return StoreError(
        f"{path} is damaged, or is not a project's ({reason}). Restore the folder from a backup, or make a new "
        "project and import the last labels.csv."
    )


@contextmanager
def transaction(store: sqlite3.Connection, *, flush: bool) -> Iterator[None]:
    """Write all of a block or none of it, while other writers wait.

    Without `flush`, the write outlives the process but perhaps not a power cut, until the next one with it.
    """
    try:
        store.execute(f"PRAGMA synchronous = {'FULL' if flush else 'NORMAL'}")
        store.execute("BEGIN IMMEDIATE")
        yield
        store.execute("COMMIT")
    except sqlite3.OperationalError as error:
        raise StoreError(
            f"Cannot write to the project: {error}. Check that its disk has room, that you may write there, and that "
            "no other program has it open. Then try again."
        ) from error
    finally:
        if store.in_transaction:
            store.execute("ROLLBACK")
