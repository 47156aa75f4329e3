"""Which of two classes has a cause to look for. Instance scores and heat maps point to it."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from fewlabels.core.arrays import Floats
from fewlabels.core.decision import Goal
from fewlabels.core.ids import id_key
from fewlabels.core.scale import Scale

_ABSENCE = re.compile(
    r"-1|0|false|neg(ative)?|normal|healthy|well|benign|controls?|absent|background|other|no(ne|t)?|no[nt]?[ _-].+",
    re.IGNORECASE,
)
_CLEARLY = 2


def named_cause(scale: Scale, goal: Goal) -> int | None:
    """The position of the positive class of two: the user's choice, else the one opposite "normal" or the like.

    >>> named_cause(Scale("categorical", ("cancer", "normal")), Goal())
    0
    """
    if len(scale.classes) != 2:
        return None
    if goal.positive is not None:
        return goal.positive_in(scale)
    return plain_cause(scale.classes)


def plain_cause(pair: Sequence[Any]) -> int | None:
    """The position of the class whose partner, and not itself, is called "normal", 0 or the like."""
    absent = absence(pair)
    return None if absent is None else 1 - absent


def absence(classes: Sequence[Any]) -> int | None:
    """The position of the one class that is called "normal", 0 or the like."""
    found = [code for code, name in enumerate(classes) if _ABSENCE.fullmatch(id_key(name))]
    return found[0] if len(found) == 1 else None


def learnt_cause(learner: Any, peaks: Sequence[Floats]) -> int:
    """The class whose bags hold instances that the other's lack, and the second unless that is clear.

    `peaks` has, for the bags of each class, the usual highest score for each class.
    """
    if hasattr(learner, "side_"):
        return int(learner.side_)
    if np.shape(peaks) != (2, 2):
        return 1
    first, second = (peaks[0] - peaks[1]) * [1, -1]
    return int(first <= _CLEARLY * max(second, 0))
