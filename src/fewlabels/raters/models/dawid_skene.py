"""A confusion matrix for each rater (Dawid and Skene 1979)."""

from fewlabels.core.arrays import Floats
from fewlabels.raters.models.base import ClassModel
from fewlabels.raters.models.confusion import Confusion, default_counts
from fewlabels.raters.panel import Panel


class DawidSkene(ClassModel):
    """Each rater has a chance of each answer for each true class, and raters err independently.

    With two classes those chances are the sensitivity and the specificity.
    """

    def __init__(self, panel: Panel, start: Floats | None = None) -> None:
        super().__init__(panel, start)
        cells = panel.cells
        # The prior is the user's for a rater who has one, and otherwise the weak one.
        self._counts = cells.stated + default_counts(cells.right) * panel.default_prior[cells.rater]
        self._totals = cells.by_rater @ cells.stated + 3 * panel.default_prior

    def weigh(self, belief: Floats) -> Floats:
        counts = self.panel.cells.counted @ belief
        totals = self.panel.cells.by_rater @ counts + self._totals
        counts += self._counts
        self.confusion_ = Confusion(self.panel, counts, totals, belief)
        return self.confusion_.message()

    def held_out(self) -> Floats:
        return self.confusion_.held_out()
