"""scikit-learn's estimator contract, met without importing scikit-learn.

Importing any part of it takes a second, which is longer than most commands work. Its tools ask for `get_params`,
`set_params` and tags, not for a base class, so pipelines, searches and its own checks take these estimators.
"""

import inspect
from copy import deepcopy
from functools import cache
from typing import TYPE_CHECKING, Any, Self, TypeVar

from fewlabels.core.errors import InputError, listing

if TYPE_CHECKING:
    from sklearn.utils import Tags

T = TypeVar("T")


class Estimator:
    """A method whose settings are the arguments of `__init__`, kept under the same names.

    >>> class Smoother(Estimator):
    ...     def __init__(self, width=1.0, rounds=2):
    ...         self.width, self.rounds = width, rounds
    >>> clone(Smoother().set_params(rounds=5))
    Smoother(rounds=5)
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings by name. With `deep`, also those of the estimators among them, as `outer__inner`."""
        settings = {name: getattr(self, name) for name in self._defaults()}
        inner = [(name, value) for name, value in settings.items() if deep and _has_settings(value)]
        return settings | {f"{name}__{key}": each for name, value in inner for key, each in value.get_params().items()}

    def set_params(self, **settings: Any) -> Self:
        """Change settings, by the names that `get_params` gives."""
        known = self._defaults()
        for key in sorted(settings, key=len):  # an estimator is replaced before its own settings are set
            name, _, inner = key.partition("__")
            if name not in known:
                raise InputError(f"{type(self).__name__} has no setting {name!r}. It has {listing(known, most=50)}.")
            if inner:
                getattr(self, name).set_params(**{inner: settings[key]})
            else:
                setattr(self, name, settings[key])
        return self

    def __repr__(self) -> str:
        shown = {name: repr(value) for name, value in self.get_params(deep=False).items()}
        changed = [f"{name}={text}" for name, text in shown.items() if text != repr(self._defaults()[name])]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_clone__(self) -> Self:
        return type(self)(**{name: clone(value) for name, value in self.get_params(deep=False).items()})

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    @classmethod
    @cache
    def _defaults(cls) -> dict[str, Any]:
        parameters = inspect.signature(cls).parameters.values()
        return {each.name: each.default for each in sorted(parameters, key=lambda each: each.name)}

    def _check_fitted(self, attribute: str) -> None:
        if not hasattr(self, attribute):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call `fit` first.")


class Classifier(Estimator):
    """An estimator with `fit` and `predict`, which scikit-learn's tools treat as a classifier."""

    def predict(self, X: Any) -> Any:
        """A class for each of `X`."""
        raise NotImplementedError

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of `X` whose class is predicted right."""
        from sklearn.metrics import accuracy_score

        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))

    def get_metadata_routing(self) -> Any:
        """Tells scikit-learn's routing that `score` takes weights."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(type(self).__name__)
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())


def clone(method: T) -> T:
    """An unfitted copy of an estimator, ours or scikit-learn's, and a plain copy of anything else."""
    if isinstance(method, Estimator):
        return method.__sklearn_clone__()
    if isinstance(method, list | tuple | dict) or _has_settings(method):
        import sklearn.base

        return sklearn.base.clone(method, safe=False)
    return deepcopy(method)


def _has_settings(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)
