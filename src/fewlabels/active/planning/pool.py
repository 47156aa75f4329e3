"""The rows of the pool as `Targets`: the strategy's new ones with the audit draws among them, and the rated ones."""

from dataclasses import replace

import numpy as np

from fewlabels.active.fitted import Fitted
from fewlabels.active.planning.skills import doubt
from fewlabels.active.planning.targets import Targets
from fewlabels.active.questions import next_questions
from fewlabels.active.strategies import Situation
from fewlabels.assessment.audit import History
from fewlabels.core.answers import Selected
from fewlabels.core.arrays import Bools, Ints

_AGAIN = 0.65  # with no model an unrated item has no label at all, and the shares that guess it may be far off
_AUDIT_WORTH = 2.0  # its label both teaches the model and tests it


def pool_targets(fitted: Fitted, situation: Situation, closed: Bools, waiting: Ints, history: History) -> Targets:
    """Up to `situation.n` new rows that are not `closed`, then the rated rows and those `waiting` for an answer."""
    items, level, ratings, settings = fitted.items, fitted.level, fitted.ratings, fitted.settings
    order = items.shuffled(f"ask {settings.seed}")
    begun = np.zeros(len(items), bool)
    begun[ratings.target] = begun[waiting] = True
    if not items.features.shape[1]:
        rows = order[(begun | ~closed)[order]]
        return Targets(level, ratings, rows, None, np.where(begun[rows], _AGAIN, 1))
    asked = next_questions(settings.strategy, situation, closed | begun, lambda: history, settings.audit)
    rows, queue = np.r_[asked.rows, order[begun[order]]], len(asked.rows)
    audit = np.zeros(len(rows))
    audit[:queue] = np.where(asked.selected == Selected.AUDIT, asked.weights, 0)
    targets = Targets(level, ratings, rows, None, np.ones(len(rows)), queue, audit)
    if situation.learner is None:
        return targets
    evidence = fitted.evidence
    prior = np.tile(evidence.belief.mean(axis=0), (len(rows), 1))
    place = np.empty(len(items), np.intp)
    place[rows] = np.arange(len(rows))
    # Were an audit label checked only when the model disputes it, the estimate would flatter the model.
    audited = history.weight[rows] > 0
    if fitted.unseen is not None:
        judged = history.weight[evidence.rows] == 0
        prior[place[evidence.rows[judged]]] = fitted.unseen[judged]
    # An audit draw is asked of whom, and when, any other new row would be.
    if (chosen := np.flatnonzero(asked.selected != Selected.AUDIT)).size:
        prior[chosen] = situation.learner.proba(items, rows[chosen])
    worth = 2 * doubt(prior) + 0.01
    usual = worth[chosen].mean() if len(chosen) else 1
    worth[:queue], worth[audited] = usual, _AUDIT_WORTH * usual
    return replace(targets, prior=prior, worth=worth)
