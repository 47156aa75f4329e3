"""Results kept between commands. A cache that fails costs time, and never the run."""

import os
import sqlite3
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Self

from platformdirs import user_cache_path

_SAVE_SECONDS = 1.0
_WAIT_SECONDS = 10.0


def cache_folder() -> Path:
    """Where the caches are."""
    return Path(os.environ.get("FEWLABELS_CACHE") or user_cache_path("fewlabels", appauthor=False)).expanduser()


class Cache:
    """Bytes by key, in one SQLite file that several commands may share. For use by one thread.

    Attributes
    ----------
    failed : bool
        Whether something could not be kept.
    """

    def __init__(self, name: str) -> None:
        self.path = cache_folder() / f"{name}.sqlite"
        self.failed = False
        self._unsaved: list[tuple[bytes, bytes, int]] = []
        self._saved_at = time.monotonic()
        self._renewed = False
        self._database: sqlite3.Connection | None = None

    def __enter__(self) -> Self:
        self._open()
        return self

    def __exit__(self, *_: object) -> None:
        self._save()
        self._close()

    def get(self, key: bytes) -> bytes | None:
        """What was saved under the key, if it is there and intact."""
        if self._database is None:
            return None
        try:
            row = self._database.execute("SELECT value, crc FROM results WHERE key = ?", (key,)).fetchone()
        except sqlite3.Error as error:
            self._recover(error)
            return None
        return row[0] if row and isinstance(row[0], bytes) and zlib.crc32(key + row[0]) == row[1] else None

    def put(self, key: bytes, value: bytes) -> None:
        """Keep a value. Values go to disk together about once a second, and on leaving the block."""
        self._unsaved.append((key, value, zlib.crc32(key + value)))
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self._save()

    def _save(self) -> None:
        while self._unsaved and self._database is not None:
            try:
                with self._database:
                    self._database.executemany("REPLACE INTO results VALUES (?, ?, ?)", self._unsaved)
                self._unsaved = []
            except sqlite3.Error as error:
                self._recover(error)
        self.failed |= bool(self._unsaved)
        self._unsaved, self._saved_at = [], time.monotonic()

    def _open(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # The default journal, since the write-ahead log fails in home folders on a network.
            self._database = sqlite3.connect(self.path, timeout=_WAIT_SECONDS)
            self._database.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, value, crc)")
        except (OSError, sqlite3.Error) as error:
            self._recover(error)

    def _recover(self, error: Exception) -> None:
        """Replace a damaged file, once. Do without a cache that is locked, full or not writable."""
        self._close()
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR) and not self._renewed:
            self._renewed = True
            with suppress(OSError):
                self.path.unlink()
            self._open()

    def _close(self) -> None:
        if self._database is not None:
            self._database.close()
        self._database = None
