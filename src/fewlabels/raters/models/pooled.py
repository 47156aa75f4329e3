"""Confusion matrices that borrow from the whole panel's."""

import numpy as np
from scipy.special import logit

from fewlabels.core.arrays import Floats
from fewlabels.raters.models.base import ClassModel
from fewlabels.raters.models.confusion import Confusion
from fewlabels.raters.panel import Panel

# Each is the weight of a prior, in imagined ratings.
ROW_PRIOR = 8.0
_SKILL_PRIOR = 4.0
_PANEL_PRIOR = 2.0


class Pooled(ClassModel):
    """Dawid-Skene with a prior in three tiers, for raters with few ratings or many classes.

    The panel has one confusion matrix, measured against the start. A rater's skill multiplies its odds of a right
    answer. The rater's own matrix has that as the mean of its Dirichlet prior.

    Attributes
    ----------
    typical_ : array of shape (answers, classes)
        The panel's matrix.
    confusion_ : Confusion
    """

    def __init__(self, panel: Panel, start: Floats | None = None) -> None:
        super().__init__(panel, start)
        self._anchor_shares()
        self.typical_ = typical_confusion(panel, self.start)

    def weigh(self, belief: Floats) -> Floats:
        cells = self.panel.cells
        counts = cells.counted @ belief + cells.stated
        totals = cells.by_rater @ counts
        odds = skill(self.panel, [counts], [totals], [self.typical_])
        counts += ROW_PRIOR * tilted(self.panel, self.typical_, odds)
        self.confusion_ = Confusion(self.panel, counts, totals + ROW_PRIOR, belief)
        return self.confusion_.message()

    def held_out(self) -> Floats:
        return self.confusion_.held_out()


def typical_confusion(panel: Panel, belief: Floats) -> Floats:
    """The chance of each answer (row) for each class (column) over all raters. A lone rating proves nothing."""
    k, checked = panel.n_classes, panel.times > 1
    checked[panel.known] = True
    if panel.linked is not None:
        checked |= np.ptp(panel.linked, axis=1) > 1
    counts = panel.cells.by_label @ (panel.cells.counted @ (belief * checked[:, None]))
    accuracy = (np.trace(counts) + 2) / (counts.sum() + 3)
    counts += _PANEL_PRIOR * k * np.where(np.eye(k), accuracy, (1 - accuracy) / (k - 1))
    return counts / counts.sum(axis=0)


def skill(panel: Panel, counts: list[Floats], totals: list[Floats], typical: list[Floats]) -> Floats:
    """Each rater's odds of a right answer over a typical rater's on the same targets, summed over their types."""
    cells = panel.cells
    right = cells.by_rater @ sum(part.take(cells.diagonal) for part in counts)
    seen = sum(part @ np.ones(panel.n_classes) for part in totals)
    usual = sum(part @ np.diag(matrix) for part, matrix in zip(totals, typical, strict=True))
    expected = (usual + 1e-6) / (seen + 2e-6)
    return np.exp(logit((right + _SKILL_PRIOR * expected) / (seen + _SKILL_PRIOR)) - logit(expected))


def tilted(panel: Panel, typical: Floats, odds: Floats) -> Floats:
    """The typical chance of each cell for each class, with the odds of a right answer multiplied by rater."""
    cells = panel.cells
    chance = typical.take(cells.label, axis=0)
    chance.reshape(-1)[cells.diagonal] *= odds[cells.rater]
    chance /= (1 + np.outer(odds - 1, np.diag(typical))).take(cells.rater, axis=0)
    return chance
