"""An open project, and the changes that its owner makes."""

import os
import secrets
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from fewlabels.core.errors import InputError, listing
from fewlabels.project.log import Log
from fewlabels.project.names import checked_name
from fewlabels.project.people import Rater, digest
from fewlabels.project.store import FILE, StoreError, damaged

if TYPE_CHECKING:
    from fewlabels.core.items import Items

PORT = 8765
OVERTAKEN = "Another command has changed the project's items meanwhile. Try again."
_REMEDY = "Put it back from a backup. Or save the labels with fewlabels export, and import them into a new project."
_SET = {
    "model": {"positive", "audit", "random_state"},
    "items": {"file", "images", "imaging", "reading", "numbered", "bags", "notes"},
}


class Project:
    """A project's folder, open for reading and writing. Others may have it open too.

    Examples
    --------
    >>> from fewlabels.project import create_project
    >>> create_project(folder := getfixture("tmp_path") / "study", {"size": [1, 2, 4]}, ["small", "large"]).close()
    >>> with Project(folder) as project:
    ...     project.rename_class("large", "big")
    ...     project.invite("Ann").partition("=")[0], list(project.log.classes.names.values())
    ('http://127.0.0.1:8765/#token', ['small', 'big'])
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()
        self.log = Log(self.folder)
        self._read: tuple[str, Items] | None = None
        settings = self.log.settings
        whole = all(
            isinstance(settings.get(name), dict) and keys <= settings[name].keys() for name, keys in _SET.items()
        )
        if not (whole and "id" in settings and self.log.people.all):
            self.close()
            raise damaged(self.folder / FILE, "its first settings are missing")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the store."""
        self.log.store.close()

    def file(self, name: str) -> Path:
        """A file that the log names. It is in the folder, whatever the log says."""
        if not (path := self.folder / Path(name).name).is_file():
            with self.log.reading():
                if name.startswith("items-") and name != self.log.settings["items"]["file"]:
                    raise StoreError(OVERTAKEN)
            raise StoreError(f"{path} is missing. {_REMEDY}")
        return path

    @property
    def items(self) -> "Items":
        """The items, with their pixels where the images can be found."""
        return self.items_of(self.log.settings["items"])

    def items_of(self, kept: dict[str, Any]) -> "Items":
        """The items that an entry of the log names."""
        from fewlabels.sources import read_items

        if self._read is None or self._read[0] != kept["file"]:
            path = self.file(kept["file"])
            if "crc32" in kept and kept["crc32"] != checksum(path):
                raise StoreError(f"{path} is damaged. {_REMEDY}")
            self._read = kept["file"], read_items(path)
        return self._read[1]

    @property
    def warning(self) -> str | None:
        """What to do, if the images are no longer where they were."""
        if not (place := self.log.settings["items"]["images"]) or self.items.pixels is not None:
            return None
        return (
            f"The images are no longer at {place}, so they cannot be shown. Say where they are now with: "
            f"fewlabels update {self.folder} NEW_PLACE"
        )

    @property
    def address(self) -> str:
        """Where the project was last served, and so where links lead."""
        return self.log.settings.get("address", f"http://127.0.0.1:{PORT}")

    def set(self, **settings: Any) -> None:
        """Change settings."""
        with self.log.writing():
            if any(self.log.settings.get(name) != value for name, value in settings.items()):
                self.log.append("settings", **settings)

    def enlist(self, name: str) -> Rater:
        """The rater of this name, who is added if new."""
        name = checked_name(name, "rater")
        with self.log.writing():
            if self.log.people.find(name) is None:
                self.log.append("rater", name=name)
        return self.log.people.named(name)

    def invite(self, name: str, cost: float | None = None) -> str:
        """A further link for a rater, new or not. Only its hash is kept, so it cannot be shown again."""
        if cost is not None:
            _check_cost(cost)
        rater, token = self.enlist(name), secrets.token_hex(20)
        if cost is not None:
            self.set_cost(name, cost)
        with self.log.writing():
            self.log.append("link", rater=rater.number, digest=digest(token))
        # A browser sends a fragment to nobody, so the token stays out of proxies' logs and of Referer.
        return f"{self.address}/#token={token}"

    def revoke(self, name: str, keep: str | None = None) -> None:
        """Stop all of a rater's links, but for the token `keep`. Their labels stay."""
        with self.log.writing():
            self.log.append("revoke", rater=self.log.people.named(name).number, keep=keep and digest(keep))

    def set_cost(self, name: str, cost: float) -> None:
        """Say what a rater's label costs beside the others', for planning who is asked what."""
        _check_cost(cost)
        with self.log.writing():
            self.log.append("cost", rater=self.log.people.named(name).number, cost=cost)

    def add_classes(self, names: Sequence[Any]) -> None:
        """Add classes after those that there are."""
        with self.log.writing():
            fresh = self.log.classes.fresh(names)
            self._check_count(len(self.log.classes.names) + len(fresh))
            self.log.append("classes", names=fresh)

    def rename_class(self, name: str, to: str) -> None:
        """Give a class, and so its labels, another name."""
        with self.log.writing():
            number = self.log.classes.number(name)
            self.log.append("rename", number=number, to=self.log.classes.fresh([to], besides=number)[0])

    def merge_classes(self, name: str, into: str) -> None:
        """Count one class's labels as another's."""
        with self.log.writing():
            number, other = map(self.log.classes.number, (name, into))
            if number == other:
                raise InputError(f"{listing([name])} and {listing([into])} are one class already.")
            self._check_count(len(self.log.classes.names) - 1)
            self.log.append("merge", number=number, into=other)

    def _check_count(self, classes: int) -> None:
        if classes < 2:
            raise InputError("A project needs at least two classes. Add another.")
        if classes > 2 and self.log.settings["model"].get("threshold") is not None:
            raise InputError("The project has a threshold, which is for two classes. For more, make it without one.")


def checksum(path: Path) -> int:
    """Parquet has none of its own, and one changed byte may give a label to another item."""
    crc = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            crc = zlib.crc32(block, crc)
    return crc


def _check_cost(cost: float) -> None:
    if not 1e-6 <= cost <= 1e9:
        raise InputError(f"The cost is {cost}. Give a number above 0, such as 10 for an expert beside a trainee's 1.")
