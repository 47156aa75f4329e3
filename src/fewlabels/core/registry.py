"""Methods by name. A method's module is imported only when it is asked for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any

from fewlabels.core.errors import InputError, listing

_resolved = cache(resolve_name)


def method_key(name: str) -> str:
    """A method's name as the registries spell it."""
    return name.strip().lower().replace("_", "-")


@dataclass(frozen=True)
class Registry:
    """Names, each with the `module:Class` that it stands for."""

    noun: str
    paths: dict[str, str]

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __getitem__(self, name: str) -> Any:
        return _resolved(self.paths[self.checked(name)])

    def checked(self, name: str) -> str:
        """A name as it is registered. Nothing is imported."""
        if method_key(name) not in self.paths:
            raise InputError(f"There is no {self.noun} {name!r}. Choose from {listing(self, most=50)}.")
        return method_key(name)

    def name_of(self, method: object) -> str | None:
        """The name under which an object's class is registered, if it is."""
        path = f"{type(method).__module__}:{type(method).__qualname__}"
        return next((name for name, registered in self.paths.items() if registered == path), None)
