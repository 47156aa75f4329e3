"""Plays many runs: shared among the workers, and never twice."""

import json
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import joblib

from fewlabels.active.strategies import STRATEGIES
from fewlabels.core.cache import Cache
from fewlabels.core.progress import track
from fewlabels.core.release import release
from fewlabels.core.workers import spread
from fewlabels.learners import LEARNERS
from fewlabels.learners.registry import WRAPPERS
from fewlabels.modelfile.methods import Methods, Unsavable
from fewlabels.studies.runs import Figures, Run

_AHEAD = 8  # one method may take many times as long as the next
_METHODS = Methods([LEARNERS, WRAPPERS, STRATEGIES])


@dataclass(frozen=True)
class Planned:
    """A run that is made only if it must be played. `key` is equal for runs with equal figures, or None."""

    key: bytes | None
    make: Callable[[], Run]


def method_digest(strategy: Any, learner: Any) -> str | None:
    """A digest of a method's settings and code. None for the caller's own code, whose changes cannot be seen."""
    try:
        return joblib.hash((release(), _METHODS.to_plain((strategy, learner))), "sha1")
    except Unsavable:
        return None


def play_all(plan: Sequence[Planned], shared: bool) -> tuple[list[Figures], int]:
    """The figures of each run, in order, and how many of them an earlier comparison had kept.

    Runs that cannot be `shared` with other processes are all played in this one.
    """
    with Cache("comparisons") as store:
        kept = {place: run.key and store.get(run.key) for place, run in enumerate(plan)}
        figures = {place: json.loads(text) for place, text in kept.items() if text}
        left = [place for place in range(len(plan)) if place not in figures]
        runs = (plan[place].make() for place in left)
        with closing(spread(Run.play, runs, len(left), ahead=_AHEAD) if shared else (r.play() for r in runs)) as played:
            for outcome, place in zip(track(played, "Playing runs", len(left)), left, strict=True):
                figures[place] = outcome
                if key := plan[place].key:
                    store.put(key, json.dumps(outcome).encode())
    return [figures[place] for place in range(len(plan))], len(plan) - len(left)
