"""A trustworthy classifier from the least expert time.

The public names are imported when they are first used, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from fewlabels.active.loading import load as load
    from fewlabels.active.loop import ActiveLearner as ActiveLearner
    from fewlabels.core.errors import InputError as InputError
    from fewlabels.core.items import Items as Items
    from fewlabels.core.ratings import Ratings as Ratings
    from fewlabels.core.workers import workers as workers
    from fewlabels.modelfile.estimator import save as save
    from fewlabels.modelfile.model import Model as Model
    from fewlabels.report.comparison import compare as compare
    from fewlabels.sources import read_bags as read_bags
    from fewlabels.sources import read_items as read_items
    from fewlabels.sources import read_ratings as read_ratings

_HOMES = {
    "ActiveLearner": "active.loop",
    "InputError": "core.errors",
    "Items": "core.items",
    "Model": "modelfile.model",
    "Ratings": "core.ratings",
    "compare": "report.comparison",
    "load": "active.loading",
    "read_bags": "sources",
    "read_items": "sources",
    "read_ratings": "sources",
    "save": "modelfile.estimator",
    "workers": "core.workers",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'fewlabels' has no attribute {name!r}")
    return getattr(import_module(f"fewlabels.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
