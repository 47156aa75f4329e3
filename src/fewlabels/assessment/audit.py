"""The audit: a random share of the questions, from which accuracy can be estimated without bias.

Two draws in three take the next unlabelled item in the order of a keyed hash of the ids. The third picks a
predicted class at random and then an item of it, so that rare classes are seen. A draw's weight is the chance
that a plain random draw would have taken the item, over the chance that this mixture did.

An item that was labelled before its turn in the hash order came belongs to the sample too, at no cost. Leaving
such items out would leave out the hard ones that the strategy took first.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fewlabels.core.answers import Answers, Level, Selected
from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.items import Items
from fewlabels.core.ratings import Ratings

_CYCLE = 3
PLAIN = (_CYCLE - 1) / _CYCLE
_STRATA_SAMPLE = 3000
_MOSTLY_DONE = 2 / 3


@dataclass(frozen=True, eq=False)
class History:
    """What has become of each item of the pool.

    `settled` items are labelled, skipped, or audit questions that were left blank while later ones were
    answered. `blind` ones have a label that was given with no hint, and `hinted` ones only labels that followed
    a hint. `drawn` ones were put to the user as audit questions. `weight` is 0 but for those of them that are settled.
    """

    settled: Bools
    blind: Bools
    ours: Bools
    drawn: Bools
    weight: Floats
    hinted: Bools

    @classmethod
    def of(cls, answers: Answers, ratings: Ratings) -> "History":
        """Read the log."""
        n, gaps = len(ratings.ids), ratings.unanswered
        target = np.empty(len(answers), np.intp)
        target[ratings.answer], target[gaps.answer] = ratings.target, gaps.target
        replied = np.ones(len(answers), bool)
        replied[gaps.answer[~gaps.skipped]] = False
        audited = answers.selected == Selected.AUDIT
        counts = (replied | audited & _passed_over(answers, replied)) & (answers.level == Level.ITEM)
        (settled, blind, ours, drawn), weight = np.zeros((4, n), bool), np.zeros(n)
        drawn[target[audited & (answers.level == Level.ITEM)]] = True
        settled[target[counts]] = True
        blind[ratings.target[~ratings.hinted & (ratings.level == Level.ITEM)]] = True
        ours[target[counts & (answers.selected != Selected.GIVEN)]] = True
        weight[target[counts & audited]] = answers.weight[counts & audited]
        hinted = np.bincount(ratings.target[ratings.level == Level.ITEM], minlength=n).astype(bool) & ~blind
        return cls(settled, blind, ours, drawn, weight, hinted)


def _passed_over(answers: Answers, replied: Bools) -> Bools:
    """Which answers have a later reply in a file that is mostly done. A half-done sheet may have been sorted."""
    passed = np.zeros(len(answers), bool)
    for file in set(answers.file[~replied].tolist()):
        here = np.flatnonzero(answers.file == file)
        if replied[here].mean() >= _MOSTLY_DONE:
            passed[here] = np.cumsum(replied[here][::-1])[::-1] > 0
    return passed


def audit_order(items: Items, seed: int) -> Ints:
    """The order in which plain draws take the rows."""
    return items.shuffled(f"audit {seed}")


def audit_slots(history: History, n: int, share: float) -> Bools:
    """Which of the next `n` questions are audit draws: evenly spaced, and carrying on from earlier batches."""
    due = np.floor(share * (np.count_nonzero(history.ours) + np.arange(n + 1)) + 0.5)
    return np.diff(due) > 0


def draw_audit(
    items: Items, history: History, free: Bools, n: int, classify: Callable[[Ints], Ints] | None, seed: int
) -> tuple[Ints, Floats]:
    """Draw up to `n` of the `free` rows, with their weights. `classify` predicts a class for rows."""
    order = audit_order(items, seed)
    order = order[free[order]]
    n, drawn_before = min(n, len(order)), int(np.count_nonzero(history.weight))
    if classify is None or n == 0:
        return order[:n], np.ones(n)
    rng = np.random.default_rng([seed, drawn_before])
    sample = order[rng.choice(len(order), min(len(order), max(_STRATA_SAMPLE, n)), replace=False)]
    predicted = classify(sample)
    # Listed by first appearance, so that the draw does not depend on the classes' names.
    strata = {stratum: iter(sample[predicted == stratum].tolist()) for stratum in dict.fromkeys(predicted.tolist())}
    queues, plain = (
        list(strata.values()),
        iter(order.tolist() if len(order) < 4 * n else order[: 4 * n].tolist()),
    )
    drawn: dict[int, None] = {}
    for slot in range(drawn_before, drawn_before + n):
        queue = queues[rng.integers(len(queues))] if slot % _CYCLE == _CYCLE - 1 else plain
        drawn[next(row for source in (queue, plain) for row in source if row not in drawn)] = None
    rows = np.fromiter(drawn, np.intp, n)
    stratum = classify(rows)
    prevalence = np.bincount(predicted, minlength=stratum.max() + 1)[stratum] / len(sample)
    boost = np.divide(1, len(strata) * prevalence, out=np.zeros(n), where=prevalence > 0)
    return rows, 1 / (PLAIN + (1 - PLAIN) * boost)
