"""What each rater has been asked, and what hints they have been shown."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from fewlabels.core.answers import Selected
from fewlabels.project.labels import Target
from fewlabels.project.log import Log

AWAY = 15 * 60
"""After this many seconds with no new question, a rater's open ones may go to others."""

SCENE = 2
"""Beside the levels: a whole image, whose guesses were shown at once."""


class Question(NamedTuple):
    """A target with how it was `Selected`, and its audit weight."""

    level: int
    id: str
    selected: int
    weight: float = 1.0

    @property
    def target(self) -> Target:
        """What is asked about."""
        return self.level, self.id


class Asked:
    """The questions that were handed out. They are stored, so that an answer sent after a restart keeps its weight.

    Use it inside the log's `reading` or `writing`, and `catch_up` first.
    """

    def __init__(self, log: Log) -> None:
        self.ever: defaultdict[int, dict[Target, Question]] = defaultdict(dict)
        self.drawn: defaultdict[int, set[Target]] = defaultdict(set)
        """Each rater's audit questions."""
        self.last = 0
        self._log, self._seen = log, 0
        self._open: defaultdict[int, dict[Target, int]] = defaultdict(dict)
        self._turns: defaultdict[Target, dict[int, int]] = defaultdict(dict)
        self._times: dict[int, float] = {}

    def catch_up(self) -> None:
        """Take in new questions, and close or reopen those whose answers have changed."""
        labels, news = self._log.labels, "SELECT * FROM asked WHERE number > ? ORDER BY number"
        changed, self._seen = labels.changed[self._seen :], len(labels.changed)
        for self.last, rater, *fields, at in self._log.store.execute(news, (self.last,)).fetchall():  # noqa: B020
            question = Question(*fields)
            self.ever[rater][question.target], self._times[rater] = question, at
            self._turns[question.target][rater] = self.last
            changed.append(question.target)
            if question.selected == Selected.AUDIT:
                self.drawn[rater].add(question.target)
        for target in changed:
            for rater, turn in self._turns.get(target, {}).items():
                if target in labels.own[rater]:
                    self._open[rater].pop(target, None)
                else:
                    self._open[rater][target] = turn

    def add(self, rater: int, questions: Iterable[Question]) -> None:
        """Store questions, which are open after the next `catch_up`."""
        rows = [(rater, *question, time.time()) for question in questions]
        self._log.store.executemany("INSERT INTO asked VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)

    def open(self, rater: int) -> list[Question]:
        """Those that the rater has yet to answer, in the order of their asking."""
        return [self.ever[rater][target] for target in sorted(self._open[rater], key=self._open[rater].__getitem__)]

    def present(self, within: float = math.inf) -> list[int]:
        """The raters who are at work, and have taken a question within so many seconds."""
        since = time.time() - min(within, AWAY)
        return [rater.number for rater in self._log.people.active if self._times.get(rater.number, 0) > since]

    def holders(self, target: Target, among: Iterable[int]) -> set[int]:
        """Which of these raters have the target open."""
        return {rater for rater in among if target in self._open[rater]}


class Shown:
    """The targets and the scenes for which each rater has been shown a guess or another's label."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.to: defaultdict[int, set[Target]] = defaultdict(set)
        with log.reading():
            for rater, level, name in log.store.execute("SELECT * FROM shown"):
                self.to[rater].add((level, name))

    def add(self, rater: int, targets: Iterable[Target]) -> None:
        """Put hints on record, before they are sent."""
        if new := set(targets) - self.to[rater]:
            with self._log.writing():
                self._log.store.executemany("INSERT OR IGNORE INTO shown VALUES (?, ?, ?)", [(rater, *t) for t in new])
            self.to[rater] |= new
