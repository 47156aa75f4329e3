"""The settings of `AGILE`, checked."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from fewlabels.core.errors import InputError, listing
from fewlabels.learners.settings import check_count, check_number

NETWORKS = ("markers", "conv4")
INNER_LOOPS = ("closed-form", "head", "first-order", "second-order", "fine-tune")

_INNER_DEFAULTS = {"closed-form": (4, 1.0), "fine-tune": (100, 1e-3)}


@dataclass(frozen=True)
class Settings:
    """See `AGILE` for what each means."""

    network: Any
    inner: str
    inner_steps: int
    inner_rate: float
    steps: int
    rate: float
    tasks: int
    ways: int | str
    support: tuple[int, int]
    queries: int
    flip: float
    shuffle: float
    rotate: float
    gain: float
    dropout: float
    side: int
    seed: int

    @classmethod
    def of(cls, given: dict[str, Any]) -> "Settings":
        """From the estimator's parameters, with what they leave open filled in."""
        given = dict(given)
        gentle = (given["network"], given["inner"]) != ("markers", "head")
        steps, rate = _INNER_DEFAULTS.get(given["inner"], (1, 0.03 if gentle else 1.0))
        for name, default in {"inner_steps": steps, "inner_rate": rate, "random_state": 0}.items():
            given[name] = default if given[name] is None else given[name]
        support = given["support"]
        given["support"] = tuple(support) if isinstance(support, list | tuple) else (support, support)
        return cls(seed=given.pop("random_state"), **given)

    def __post_init__(self) -> None:
        if self.network not in NETWORKS and (isinstance(self.network, type) or not hasattr(self.network, "forward")):
            raise InputError(f"There is no network {self.network!r}. Give {listing(NETWORKS)} or a torch module.")
        if self.inner not in INNER_LOOPS:
            raise InputError(f"There is no inner loop {self.inner!r}. Choose from {listing(INNER_LOOPS)}.")
        if self.ways not in ("mixed", "rest"):
            if isinstance(self.ways, str):
                raise InputError(f"`ways` is {self.ways!r}. Give 'mixed', 'rest' or a number of classes.")
            check_count("ways", self.ways, least=2, most=100)
        if len(self.support) != 2:
            raise InputError(f"`support` is {self.support}. Give a number of cells, or the fewest and the most.")
        check_count("support", self.support[0], most=500)
        check_count("support", self.support[1], least=self.support[0], most=500)
        check_count("queries", self.queries, most=500)
        check_count("tasks", self.tasks, most=256)
        check_count("steps", self.steps)
        check_count("inner_steps", self.inner_steps, least=0)
        check_count("side", self.side, least=16 if isinstance(self.network, str) else 4, most=256)
        check_count("random_state", self.seed, least=0)
        check_number("rate", self.rate, below=1)
        check_number("inner_rate", self.inner_rate)
        for name, most in {"flip": 1, "shuffle": 1, "rotate": 1, "gain": 3, "dropout": 0.9}.items():
            if not (isinstance(value := getattr(self, name), Real) and 0 <= float(value) <= most):
                raise InputError(f"`{name}` is {value!r}. Give a number from 0 to {most}.")

    @property
    def adapts_body(self) -> bool:
        """Whether a task changes the whole network, and not only its last layer."""
        return self.inner not in ("closed-form", "head")

    @property
    def takes_any_channels(self) -> bool:
        """Whether no weight belongs to one channel, as in the default."""
        return (self.network, self.inner) == ("markers", "closed-form")
