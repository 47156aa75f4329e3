"""What a family of cases declares."""

from collections.abc import Callable
from typing import NamedTuple

from measure import Cost, weighed


class Case(NamedTuple):
    """`ours` and `theirs` give the cost at a size. `sizes` are the small and the large one, or the only one."""

    name: str
    sizes: tuple[int, ...]
    ours: Callable[[int], Cost]
    peer: str = ""
    theirs: Callable[[int], Cost] | None = None

    @property
    def steps(self):
        """The size for each step."""
        return dict(zip(("small", "large", "tenfold"), (*self.sizes, *(10 * n for n in self.sizes[1:])), strict=False))


class Family(NamedTuple):
    """Cases that run `together` share a process, and take each size in turn."""

    title: str
    about: str
    cases: list[Case]
    together: bool = False


def call(work, inputs):
    """From a size to the cost of `work` on the `inputs` of that size. Making those is not counted."""
    return lambda n: weighed(work, *inputs(n))[1]
