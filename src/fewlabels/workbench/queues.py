"""What a rater is asked next. The plan is the trainer's; this hands it out, and never waits for it."""

import math
import time
from collections.abc import Iterator
from itertools import chain

from fewlabels.assessment.audit import PLAIN
from fewlabels.core.answers import Level, Selected
from fewlabels.project.asked import AWAY, Question
from fewlabels.project.labels import Target
from fewlabels.workbench.desk import Desk
from fewlabels.workbench.fits import Queues

_PAUSE = 120
"""After this many seconds, another rater gets the audit questions that someone holds."""


def next_questions(desk: Desk, rater: int, n: int, audit_only: bool = False) -> list[Question]:
    """The head of a rater's queue, which stays the same until it is answered. Use it inside `reading`."""
    held = [q for q in desk.asked.open(rater) if desk.board.has(q.target)]
    held = [q for q in held if q.selected == Selected.AUDIT] if audit_only else held
    if len(held) >= n:
        return held[:n]
    dealer, share, new = _Dealer(desk, rater), desk.board.share, list[Question]()
    draws, chosen = dealer.draws(), iter(()) if audit_only else dealer.chosen()
    for turn in range(len(desk.asked.ever[rater]), len(desk.asked.ever[rater]) + n - len(held)):
        due = share and (audit_only or math.floor(share * (turn + 1) + 0.5) > math.floor(share * turn + 0.5))
        if (question := next(chain(draws, chosen) if due else chosen, None)) is None:
            break
        dealer.dealt.add(question.target)
        new.append(question)
    if new:
        with desk.writing(flush=False):  # the answer's own write flushes it
            desk.asked.add(rater, new)
    return held + new


class _Dealer:
    """Sources of questions for one request."""

    def __init__(self, desk: Desk, rater: int) -> None:
        self.desk, self.board, self.rater = desk, desk.board, rater
        self.queues = desk.background.queues or Queues(desk.board.level)
        self.others = [other for other in desk.asked.present() if other != rater]
        self.in_grids = set(in_others_grids(desk, rater))
        self.dealt: set[Target] = set()

    def _unasked(self, target: Target) -> bool:
        desk, rater = self.desk, self.rater
        asked = target in self.dealt or target in desk.asked.ever[rater] or target in desk.log.labels.own[rater]
        return not asked and self.board.has(target)

    def _opinions(self, target: Target, among: list[int] | None = None) -> float:
        """How many others have answered, or are about to among those at work. Gold needs no more."""
        said = self.desk.log.labels.standing.get(target, ())
        if any(label.gold and label.label is not None for label in said):
            return math.inf
        holders = self.desk.asked.holders(target, self.others if among is None else among)
        return len(said) + len(holders) + (target in self.in_grids)

    def _new(self, target: Target) -> bool:
        return self._unasked(target) and not self._opinions(target)

    def draws(self) -> Iterator[Question]:
        """The audit's questions. They go to whoever is due one, so that an absent rater leaves no gap in them."""
        desk, of_bags = self.desk, self.queues.level == Level.BAG
        bags = ((int(Level.BAG), name) for name in self.queues.bags)
        order = bags if of_bags else self.board.unchecked()
        busy = [other for other in desk.asked.present(_PAUSE) if other != self.rater]

        def free(target: Target) -> bool:
            return self._unasked(target) and not self._opinions(target, busy)

        # The plan's draws favour rare classes among all that is left. Once hints are about, what is left is the
        # hard part of the pool, and only the start of the order is still a fair sample.
        planned = {} if any(desk.shown.to.values()) else {q.target: q for q in self.queues.draws}
        rest = iter(planned.values())
        for target in filter(free, order):
            if desk.hinted(self.rater, target):
                if of_bags:
                    continue
                return
            if target not in planned:  # such as a hard one that the plan chose, too far down ever to be asked
                yield Question(*target, Selected.AUDIT, 1 / PLAIN)
                continue
            for question in rest:
                if free(question.target):
                    yield question
                if question.target == target:
                    break

    def chosen(self) -> Iterator[Question]:
        """The rater's own plan; while that is late, the others' and then random ones; at last, second opinions."""
        plans = self.queues.by_rater
        for question, others in plans.get(self.rater, ()):
            if self._unasked(question.target) and self._opinions(question.target) <= others:
                yield question
        for other in plans.keys() - {self.rater}:
            spare = reversed(plans[other]) if other in self.others else plans[other]
            yield from (question for question, _ in spare if self._new(question.target))
        board = self.board
        bags = [(Level.BAG, name) for name in board.bags] if self.queues.level == Level.BAG else []
        items = board.level == Level.ITEM
        for target in chain(bags, board.walk(board.spare_order, board.settled) if items else ()):
            if self._new(target):
                yield Question(*target, Selected.CHOSEN)
        answered = board.marked(self.desk.log.labels.own[self.rater])
        for target in chain(bags, board.walk(board.spare_order, answered) if items else ()):
            if self._unasked(target) and self._opinions(target) < math.inf:
                yield Question(*target, Selected.CHOSEN)


def in_others_grids(desk: Desk, rater: int) -> list[Target]:
    """The items that others are looking at in bulk."""
    since = time.monotonic() - AWAY
    return [t for other, (at, targets) in desk.grids.items() if other != rater and at > since for t in targets]
