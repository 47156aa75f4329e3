"""The append-only log of a project, and the state that it leads to."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from threading import RLock
from typing import Any

from fewlabels.project.classes import Classes
from fewlabels.project.labels import Batch, Label, Labels
from fewlabels.project.people import OWNER, People
from fewlabels.project.store import FILE, StoreError, damaged, open_store, transaction

_LABEL = 'rater, level, id, class, selected, weight, hinted, gold, "group", event'
_OF_LABELS = "('labels', 'import', 'undo')"
_SOUND = (
    "rater BETWEEN 0 AND :raters - 1 AND coalesce(class, 0) BETWEEN 0 AND max(0, :classes - 1) AND level IN (0, 1) "
    "AND selected IN (0, 1, 2) AND typeof(id) = 'text' AND weight BETWEEN 0 AND 1e300"
)


class Log:
    """Any number of threads and processes may read and write at once, each inside `reading` or `writing`.

    Attributes
    ----------
    settings : dict
        The latest value of each: `id`, `model`, `items`, and any `name`, `address` and `port`.
    last : int
        The number of the latest event.
    setup : int
        That of the latest change to the classes or the items.
    """

    def __init__(self, folder: Path) -> None:
        self.store = open_store(folder)
        self.settings: dict[str, Any] = {}
        self.classes, self.people = Classes(), People()
        self.last = self.setup = 0
        self._path, self._lock = folder / FILE, RLock()
        self._labels, self._labels_last = Labels(), 0
        try:
            self._catch_up()
        except StoreError:
            self.store.close()
            raise

    @property
    def labels(self) -> Labels:
        """They are most of the log, so a command that needs none reads none."""
        with self._lock:
            if self._labels_last < self.last:
                self._follow_labels()
            return self._labels

    @property
    def evidence(self) -> tuple[int, int]:
        """What changes whenever a fit would."""
        return len(self.labels.changed), self.setup

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Hold the state still, with all that anyone has written."""
        with self._lock:
            self._catch_up()
            yield

    @contextmanager
    def writing(self, *, flush: bool = True) -> Iterator[None]:
        """Hold the state still, and keep all of the block's appends or none. The state has them afterwards."""
        with self._lock:
            with transaction(self.store, flush=flush):
                self._catch_up()
                yield
            self._catch_up()

    def append(self, kind: str, who: int = OWNER, key: str | None = None, /, **data: Any) -> int:
        """Add an event, and give its number. `key` is its sender's name for it."""
        row = datetime.now(UTC).isoformat(timespec="milliseconds"), who, kind, key, json.dumps(data)
        return self.store.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid or 0

    def append_labels(self, event: int, labels: Iterable[Label]) -> None:
        """Add the labels of an event of the kind `labels` or `import`."""
        rows = ((*label[:-2], event) for label in labels)
        self.store.executemany(f"INSERT INTO labels ({_LABEL}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def keyed(self, who: int, key: str | None) -> tuple[int, dict[str, Any]] | None:
        """The number and the data of the event that was sent with this key, if any."""
        found = self.store.execute("SELECT event, data FROM events WHERE who = ? AND key = ?", (who, key)).fetchone()
        return found and (found[0], json.loads(found[1]))

    def _catch_up(self) -> None:
        with self._trusting():
            (latest,) = self.store.execute("SELECT coalesce(max(event), 0) FROM events").fetchone()
            for event, _, _, kind, data in self._events(self.last, latest, f"NOT IN {_OF_LABELS}"):
                self._follow(event, kind, json.loads(data))
                self.last = event
            self.last = latest

    def _events(self, after: int, last: int, kinds: str) -> list[Any]:
        news = f"SELECT event, at, who, kind, data FROM events WHERE event > ? AND event <= ? AND kind {kinds}"
        return self.store.execute(f"{news} ORDER BY event", (after, last)).fetchall()

    def _follow_labels(self) -> None:
        news, span = (
            "FROM labels WHERE event > :after AND event <= :last",
            {"after": self._labels_last, "last": self.last},
        )
        with self._trusting():
            sizes = {"raters": len(self.people.all), "classes": len(self.classes.now)}
            if odd := self.store.execute(f"SELECT number {news} AND NOT ({_SOUND})", span | sizes).fetchone():
                raise ValueError(f"label {odd[0]}")
            rows = map(Label._make, self.store.execute(f"SELECT {_LABEL}, number {news} ORDER BY event, number", span))
            batches = {event: list(some) for event, some in groupby(rows, attrgetter("event"))}
            for event, at, who, kind, data in self._events(self._labels_last, self.last, f"IN {_OF_LABELS}"):
                if kind == "undo":
                    self._labels.undo(json.loads(data)["batch"])
                else:
                    self._labels.add(event, Batch(who, at, kind == "import", batches.pop(event, [])))
            if batches:
                raise LookupError(f"event {min(batches)}")
        self._labels_last = self.last

    @contextmanager
    def _trusting(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, LookupError, TypeError, ValueError, RecursionError) as error:
            raise damaged(self._path, f"its log cannot be read: {error}") from error

    def _follow(self, event: int, kind: str, data: dict[str, Any]) -> None:
        if kind in ("classes", "rename", "merge") or (kind == "settings" and "items" in data):
            self.setup = event
        match kind:
            case "settings":
                self.settings |= data
            case "classes":
                self.classes.add(data["names"])
            case "rename":
                self.classes.rename(data["number"], data["to"])
            case "merge":
                self.classes.merge(data["number"], data["into"])
            case "rater":
                self.people.add(data["name"])
            case "link":
                self.people.links[data["digest"]] = data["rater"]
            case "revoke":
                self.people.revoke(data["rater"], data["keep"])
            case "cost":
                self.people.all[data["rater"]].cost = data["cost"]
            case _:
                raise LookupError(kind)
