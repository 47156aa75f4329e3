"""What a comparison compares, and how."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from fewlabels.active.settings import Settings
from fewlabels.active.strategies import STRATEGIES, Strategy, make_strategy
from fewlabels.bags.choosing import is_for_bags
from fewlabels.core.arrays import Ints
from fewlabels.core.decision import Goal, Objective
from fewlabels.core.errors import InputError
from fewlabels.core.registry import Registry, method_key
from fewlabels.learners import LEARNERS
from fewlabels.learners.registry import is_network_file, opened
from fewlabels.learners.settings import check_count
from fewlabels.studies.teams import Raters

BASELINE = "random"


@dataclass(frozen=True)
class Design:
    """The protocol. See `fewlabels.compare` for what each setting means."""

    budget: int
    batch: int
    folds: int
    repeats: int
    pool: int
    audit: float
    objective: Objective
    seed: int
    raters: Raters | None = None

    def __post_init__(self) -> None:
        check_count("budget", self.budget)
        check_count("batch", self.batch)
        check_count("folds", self.folds, least=2, most=100)
        check_count("repeats", self.repeats, most=1000)
        check_count("pool", self.pool, least=1 if self.raters else self.budget)
        check_count("seed", self.seed, least=0)
        if self.raters and self.budget < self.raters.cheapest:
            raise InputError(f"A budget of {self.budget} buys no label. With raters it is a cost: give a larger one.")
        Settings((), None, make_strategy(BASELINE), "auto", "auto", self.audit, Goal(self.objective), self.seed)

    @classmethod
    def of(cls, budget: int | None, batch: int | None, raters: Raters | None, **rest: Any) -> "Design":
        """A design with the default budget and batch, which for raters depend on their costs.

        >>> usual = {"folds": 5, "repeats": 4, "pool": 3000, "audit": 0, "objective": "accuracy", "seed": 0}
        >>> Design.of(None, None, Raters.of({"Ann": 20, "Bo": 2}, None, replay=True), **usual).batch
        60
        """
        if budget is None:
            budget = 100 if raters is None else ceil(300 * raters.cheapest)
        check_count("budget", budget)
        usual = 10 if raters is None else ceil(budget / 10)
        return cls(budget, usual if batch is None else batch, raters=raters, **rest)

    def rounds(self, pool: int) -> Ints:
        """The number of labels after each round. A small pool ends at its last full batch. With raters, the cost.

        >>> design = Design(25, 10, 5, 1, 100, 0, "accuracy", 0)
        >>> design.rounds(100).tolist(), design.rounds(24).tolist()
        ([10, 20, 25], [10, 20])
        """
        labels = np.minimum(np.arange(1, -(-self.budget // self.batch) + 1) * self.batch, self.budget)
        return labels[(labels <= pool) | bool(self.raters and pool)]


@dataclass(frozen=True, order=True)
class Method:
    """A strategy with a learner, by the names that the results give them."""

    strategy: str
    learner: str

    def __str__(self) -> str:
        return f"{self.strategy} + {self.learner}"

    @property
    def baseline(self) -> "Method":
        """Random labelling with the same learner."""
        return Method(BASELINE, self.learner)


def methods_of(strategies: Any, learners: Any) -> dict[Method, tuple[Strategy, Any]]:
    """Each strategy with each learner, the baseline included.

    >>> list(map(str, methods_of("pal", ["knn", "parzen"])))
    ['pal + knn', 'random + knn', 'pal + parzen', 'random + parzen']
    """
    choosers = _named(strategies, STRATEGIES, make_strategy)
    if STRATEGIES.name_of(make_strategy(choosers.setdefault(BASELINE, BASELINE))) != BASELINE:
        raise InputError(f"The name {BASELINE!r} is that of the baseline. Give your strategy another.")
    return {
        Method(strategy, name): (make_strategy(chooser), opened(learner))
        for name, learner in _named(learners, LEARNERS, lambda each: is_for_bags(opened(each))).items()
        for strategy, chooser in choosers.items()
    }


def _named(given: Any, registry: Registry, check: Callable[[Any], object]) -> dict[str, Any]:
    if isinstance(given, Mapping):
        named = {str(name): method for name, method in given.items()}
    else:
        listed = given if isinstance(given, list | tuple) else [given]
        tidy = [os.fspath(m) if is_network_file(m) else method_key(m) if isinstance(m, str) else m for m in listed]
        distinct = [m for place, m in enumerate(tidy) if not (isinstance(m, str) and m in tidy[:place])]
        names = (m if isinstance(m, str) else registry.name_of(m) or type(m).__name__ for m in distinct)
        named = dict(zip(made_distinct(names), distinct, strict=True))
    if not named:
        raise InputError(f"No {registry.noun} is named. Give at least one, such as 'auto'.")
    for method in named.values():
        check(method)
    return named


def made_distinct(names: Iterable[str]) -> list[str]:
    """Names made distinct.

    >>> made_distinct(["pal", "svm", "pal"])
    ['pal', 'svm', 'pal (2)']
    """
    times: Counter[str] = Counter()
    distinct: list[str] = []
    for name in names:
        free = name
        while free in distinct:
            times[name] += 1
            free = f"{name} ({times[name] + 1})"
        distinct.append(free)
    return distinct
