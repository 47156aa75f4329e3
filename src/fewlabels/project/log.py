"""The append-only log of a project, and the state that it leads to."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from threading import RLock
from typing import Any

from fewlabels.project.classes import Classes
from fewlabels.project.labels import Batch, Label, Labels
from fewlabels.project.people import OWNER, People
from fewlabels.project.store import FILE, damaged, open_store, transaction

_LABEL = 'rater, level, id, class, selected, weight, hinted, gold, "group", event'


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
        self.classes, self.people, self.labels = Classes(), People(), Labels()
        self.last = self.setup = 0
        self._lock = RLock()
        try:
            self._catch_up()
        except (sqlite3.Error, LookupError, TypeError, ValueError) as error:
            self.store.close()
            raise damaged(folder / FILE, f"event {self.last + 1} cannot be read") from error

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
        news = "SELECT event, at, who, kind, data FROM events WHERE event > ? ORDER BY event"
        for event, at, who, kind, data in self.store.execute(news, (self.last,)).fetchall():
            if kind in ("labels", "import"):
                rows = self.store.execute(
                    f"SELECT {_LABEL}, number FROM labels WHERE event = ? ORDER BY number", [event]
                )
                self.labels.add(event, Batch(who, at, kind == "import", list(map(Label._make, rows))))
            else:
                self._follow(event, kind, json.loads(data))
            self.last = event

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
            case "undo":
                self.labels.undo(data["batch"])
            case _:
                raise LookupError(kind)
