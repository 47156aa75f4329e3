"""The learners by name."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from fewlabels.core.errors import InputError
from fewlabels.core.estimator import clone
from fewlabels.core.items import Items
from fewlabels.core.learner import Learner
from fewlabels.core.registry import Registry, method_key

LEARNERS = Registry(
    "learner",
    {
        "auto": "fewlabels.learners.auto:AutoLearner",
        "logistic": "fewlabels.learners.logistic:Logistic",
        "parzen": "fewlabels.learners.parzen:Parzen",
        "naive-bayes": "fewlabels.learners.naive_bayes:NaiveBayes",
        "knn": "fewlabels.learners.knn:NearestNeighbours",
        "hoeffding": "fewlabels.learners.hoeffding:HoeffdingTree",
        "pbt": "fewlabels.learners.boosting_tree:BoostingTree",
        "agile": "fewlabels.fewshot.agile:AGILE",
    },
)

WRAPPERS = Registry(
    "wrapper",
    {
        "borrowed": "fewlabels.learners.borrowed:Borrowed",
        "auto-regressor": "fewlabels.learners.regressor:AutoRegressor",
        "guided": "fewlabels.bags.mixed.guided:Guided",
        "pooling": "fewlabels.bags.mixed.pooling:Pooling",
        "cause-finder": "fewlabels.bags.default.auto:CauseFinder",
        "borrowed-regressor": "fewlabels.learners.regressor:BorrowedRegressor",
    },
)
"""What a model file may hold besides the learners that users name."""


def is_network_file(learner: Any) -> bool:
    """Whether a learner is given as the path of a meta-trained network. A method's name has no dot and no slash.

    >>> is_network_file("cells.safetensors"), is_network_file("naive-bayes")
    (True, False)
    """
    if not isinstance(learner, str):
        return isinstance(learner, os.PathLike)
    return bool({".", "/", os.sep} & set(learner)) or (method_key(learner) not in LEARNERS and _is_safetensors(learner))


def _is_safetensors(name: str) -> bool:
    """The format starts with 8 bytes of length and a JSON object."""
    with suppress(OSError, ValueError), Path(name).open("rb") as file:
        return file.read(10)[8:] == b'{"'
    return False


def opened(learner: Any, items: Items | None = None) -> Any:
    """A network from its file or its name, once it is seen to suit the items. Any other learner stays as it is."""
    if is_network_file(learner):
        network = LEARNERS["agile"].load(Path(learner).expanduser())
    elif isinstance(learner, str) and method_key(learner) == "agile":
        network = LEARNERS["agile"]()
    else:
        if reads_pixels(learner):
            learner.check()  # not against the items: a saved loop whose images have moved must still open
        return learner
    network.check(items)
    return network


def reads_pixels(learner: Any) -> bool:
    """Whether a learner, as `opened` gives it, needs the items' images."""
    return not isinstance(learner, type) and getattr(learner, "reads_pixels", False)


def make_learner(learner: Any, seed: int = 0) -> Learner:
    """A fresh learner from a name, a file, a learner or any scikit-learn classifier. Unset seeds become `seed`."""
    if isinstance(learner := opened(learner), str):
        fresh = LEARNERS[learner]()
    elif isinstance(learner, type) or not (isinstance(learner, Learner) or hasattr(learner, "fit")):
        raise InputError(f"{learner!r} is not a learner. Give a name, or a classifier such as `SVC()`.")
    else:
        fresh = clone(learner)
    if hasattr(fresh, "get_params"):
        unset = [k for k, v in fresh.get_params().items() if k.endswith("random_state") and v is None]
        fresh.set_params(**dict.fromkeys(unset, seed))
    return fresh if hasattr(fresh, "learn") else WRAPPERS["borrowed"](fresh)
