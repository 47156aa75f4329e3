"""A project's raters, and the hashes of their tokens."""

import hashlib
from dataclasses import dataclass

from fewlabels.core.errors import InputError, listing
from fewlabels.core.ratings import rater_key

OWNER = 0


@dataclass
class Rater:
    """Someone who labels. `cost` is the price of their label beside the others'."""

    number: int
    name: str
    cost: float = 1.0

    @property
    def owner(self) -> bool:
        """Whether this is who made the project."""
        return self.number == OWNER


def digest(token: str) -> str:
    """What is stored of a token. Tokens are long and random, so a fast hash with no salt is safe."""
    return hashlib.sha256(token.encode()).hexdigest()


class People:
    """The raters as the log leaves them. The first is the owner."""

    def __init__(self) -> None:
        self.all: list[Rater] = []
        self.links: dict[str, int] = {}
        """From the digest of each token that works to its rater."""
        self._by_name: dict[str, Rater] = {}

    def add(self, name: str) -> None:
        """Follow an event."""
        self.all.append(Rater(len(self.all), name))
        self._by_name[rater_key(name)] = self.all[-1]

    def revoke(self, rater: int, keep: str | None) -> None:
        """Follow an event."""
        self.links = {hashed: who for hashed, who in self.links.items() if who != rater or hashed == keep}

    def find(self, name: object) -> Rater | None:
        """The rater of this name, however it is spelt."""
        return self._by_name.get(rater_key(name))

    def named(self, name: str) -> Rater:
        """The rater of this name, who must exist."""
        if (rater := self.find(name)) is None:
            raise InputError(f"There is no rater {listing([name])}, only {listing(r.name for r in self.all)}.")
        return rater

    def holding(self, token: str) -> Rater | None:
        """Whose token this is, if it works."""
        number = self.links.get(digest(token))
        return None if number is None else self.all[number]

    @property
    def active(self) -> list[Rater]:
        """The owner, and those who have a link that works."""
        return [self.all[number] for number in sorted({OWNER, *self.links.values()})]
