"""The methods that Yuan compared in "Active Bayesian meta-learning for brain cell classification" (MICCAI 2021)."""

from typing import Any

from fewlabels.core.errors import InputError, listing
from fewlabels.fewshot.agile import AGILE

_MAML = {"inner": "second-order", "inner_steps": 1, "ways": "rest", "gain": 0.0}

TALK_METHODS: dict[str, dict[str, Any]] = {
    "scratch": {"inner": "fine-tune"},
    "transfer": {"inner": "fine-tune"},
    "maml": {**_MAML, "support": 8, "flip": 0.0, "shuffle": 0.0, "rotate": 0.0},
    "agile": _MAML,
}


def talk_method(name: str, **settings: Any) -> AGILE:
    """One of the talk's methods, on four convolutional blocks. `settings` are those of `AGILE`.

    Parameters
    ----------
    name : {"scratch", "transfer", "maml", "agile"}
        "scratch" is ordinary training for 100 steps: call `fit` with no `meta_fit`. With "transfer", `meta_fit` is
        ordinary training on the known types. "maml" is second-order MAML with one inner step, on each type against
        the rest. "agile" adds the task augmentations and the random support size. Its second phase is the strategy
        "mc-dropout".

    Examples
    --------
    >>> talk_method("maml", steps=2000).inner
    'second-order'
    """
    if name not in TALK_METHODS:
        raise InputError(f"The talk has no method {name!r}. Choose from {listing(TALK_METHODS)}.")
    return AGILE(**{"network": "conv4", "rate": 1e-3, **TALK_METHODS[name], **settings})
