"""Learners and strategies as plain data. Only classes on fixed lists are ever built from a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np

from fewlabels.core.registry import Registry

_TAG = "$method"


class Unsavable(Exception):
    """The object holds code, or is of a class that is not on a list."""


def _scikit_learn() -> dict[str, type]:
    from sklearn.utils import all_estimators

    # The vectorisers can be set to read the files that their rows name.
    return {name: kind for name, kind in all_estimators() if ".feature_extraction." not in kind.__module__}


def _names_a_cache(value: Any) -> bool:
    """A pipeline's `memory` names a folder of pickles, which fitting would load. A search's grid can set it too."""
    if isinstance(value, dict):
        named = any(str(key).rpartition("__")[2] == "memory" and part is not None for key, part in value.items())
        return named or _names_a_cache(list(value.values()))
    nested = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object)
    return nested and any(map(_names_a_cache, value))


@dataclass(frozen=True)
class Methods:
    """Saves the methods of some registries, and scikit-learn's estimators by their settings.

    A registered method keeps its attributes that end in an underscore. A scikit-learn estimator keeps no
    fitted state, which changes from version to version: the learner that wraps it has `refit`, and is fitted
    again from its own rows.
    """

    registries: Sequence[Registry]

    def to_plain(self, value: Any) -> Any:
        """Plain data from which `from_plain` builds an equal object."""
        if isinstance(value, dict):
            return {key: self.to_plain(part) for key, part in value.items()}
        if isinstance(value, list | tuple):
            return (list if isinstance(value, list) else tuple)(map(self.to_plain, value))
        if value is None or isinstance(value, str | int | float | np.generic | np.ndarray):
            return value
        for registry in self.registries:
            if name := registry.name_of(value):
                state = {key: part for key, part in vars(value).items() if key.endswith("_") and key[0] != "_"}
                state.pop("empty_", None)  # the ids of a bag learner's empty bags
                return {
                    _TAG: (registry.noun, name),
                    "settings": self._settings(value),
                    "state": self.to_plain(state),
                }
        name = type(value).__name__
        listed = _scikit_learn().get(name) is type(value)
        if not listed or _names_a_cache(value.get_params(deep=False)):
            raise Unsavable(getattr(value, "__name__", name))
        return {
            _TAG: ("scikit-learn", name),
            "settings": self._settings(value, changed_only=True),
            "state": {},
        }

    def _settings(self, method: Any, changed_only: bool = False) -> dict[str, Any]:
        """Leaving out scikit-learn's defaults lets the file open after one of them is renamed or removed."""
        defaults = signature(type(method)).parameters
        return {
            key: self.to_plain(value)
            for key, value in method.get_params(deep=False).items()
            if not (changed_only and repr(value) == repr(defaults[key].default))
        }

    def from_plain(self, value: Any) -> Any:
        """The object that `to_plain` described."""
        if isinstance(value, list | tuple):
            return type(value)(map(self.from_plain, value))
        if not isinstance(value, dict):
            return value
        parts = {key: self.from_plain(part) for key, part in value.items()}
        if _TAG not in parts:
            return parts
        family, name = parts[_TAG]
        if _names_a_cache(parts["settings"]) or not all(k.endswith("_") and k[0] != "_" for k in parts["state"]):
            raise ValueError(f"{name} has settings that fewlabels never writes")
        listed = _scikit_learn() if family == "scikit-learn" else {r.noun: r for r in self.registries}[family]
        method = listed[name](**parts["settings"])
        vars(method).update(parts["state"])
        if "features_" in parts["state"] and hasattr(method, "refit"):
            method.refit()
        return method
