"""How often each rater is right, for labels that are classes."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.raters.resampling import Figures, is_among
from fewlabels.raters.study import Study

_NEGLIGIBLE, _USELESS = 0.1, 0.25  # of informedness


class RaterAccuracy:
    """Figures for all raters at once, in the order of `ratings.raters`.

    Only a rating that gold or another rater can check counts, so a rater who shares no item has no figure.
    """

    def __init__(self, study: Study) -> None:
        self._truths = truths = study.truths
        item = truths.positions(study.blind.target)
        blind = study.blind[item >= 0]
        self._item, self._rater, self._label = item[item >= 0], blind.rater, blind.label.astype(np.intp)
        self._ordinal, self._k = blind.scale.kind == "ordinal", truths.n_classes
        self._stated = study.stated
        self._sensitivities: dict[bytes, Figures] = {}
        self.checked = np.bincount(self._rater, minlength=len(blind.raters))
        self._rated = self._counting(self._rater, len(self.checked))

    def _counting(self, row: Ints, n_rows: int, kept: Bools | slice = slice(None)) -> sparse.csr_array:
        """A matrix with a column for each item, which counts each of the `kept` ratings in its `row`."""
        places, shape = (row[kept], self._item[kept]), (n_rows, len(self._truths.rows))
        return sparse.csr_array((np.ones(len(places[0]), np.float32), places), shape=shape)

    def _imagined(self, cells: Bools) -> Floats:
        counts = np.zeros(len(self.checked))
        for rater, stated in self._stated.items():
            counts[rater] = stated[cells].sum()
        return counts

    def _shares(self, said: sparse.csr_array, rated: sparse.csr_array, classes: Bools, stated: Any) -> Figures:
        """Row by row, the counts of `said` over those of `rated`, on the items that are truly of the `classes`."""

        def tally(truth: Ints, weights: Floats) -> tuple[Floats, Floats]:
            members = weights * is_among(truth, classes)
            return said @ members, rated @ members

        return self._truths.shares(tally, self._truths.belief @ classes, stated)

    def sensitivity(self, classes: Bools) -> Figures:
        """How often each rater names one of the `classes`, for items that are truly of one of them."""
        if (key := classes.tobytes()) not in self._sensitivities:
            said = self._counting(self._rater, len(self.checked), classes[self._label])
            stated = self._imagined(np.outer(classes, classes)), self._imagined(np.outer(classes, ~classes))
            self._sensitivities[key] = self._shares(said, self._rated, classes, stated)
        return self._sensitivities[key]

    def answers(self, rater: int, true: int) -> Figures:
        """How often a rater gives each answer, for items of one class."""
        said, rated = self._counting(self._label, self._k, self._rater == rater), self._rated[[rater] * self._k]
        stated = self._stated.get(rater, np.zeros((self._k, self._k)))[true]
        return self._shares(said, rated, np.arange(self._k) == true, (stated, stated.sum() - stated))

    def operating(self, positive: Bools) -> tuple[Figures, Figures]:
        """Sensitivity and specificity, when some of the classes are taken as positive."""
        return self.sensitivity(positive), self.sensitivity(~positive)

    @property
    def recall(self) -> list[Figures]:
        """The sensitivity for each class: the diagonal of the confusion matrices."""
        return [self.sensitivity(own) for own in np.eye(self._k, dtype=bool)]

    @cached_property
    def accuracy(self) -> Figures:
        """The share of right answers, on the items that each rater saw."""
        places = (self._rater, self._item.astype(np.intp) * self._k + self._label)
        pairs, column = np.unique(places[1], return_inverse=True)
        said = sparse.csr_array(
            (np.ones(len(column), np.float32), (self._rater, column)), (len(self.checked), len(pairs))
        )
        item, label = np.divmod(pairs, self._k)

        def tally(truth: Ints, weights: Floats) -> tuple[Floats, Floats]:
            return said @ (weights[item] * (truth[item] == label.astype(truth.dtype)[:, None])), self._rated @ weights

        return self._truths.shares(tally)

    def counts(self, rater: int) -> Floats:
        """A rater's expected counts, with a row for each true class and a column for each answer."""
        own, counts = self._rater == rater, np.zeros((self._k, self._k))
        np.add.at(counts, self._label[own], self._truths.belief[self._item[own]])
        return counts.T + self._stated.get(rater, 0)

    @property
    def _cuts(self) -> list[tuple[Figures, Figures]]:
        return [self.operating(np.arange(self._k) > cut) for cut in range(self._k - 1)]

    @cached_property
    def informedness(self) -> Figures:
        """Sensitivity + specificity − 1, for any number of classes: 1 if perfect, 0 for a guess, less if opposite.

        For ordered classes it is the mean over the cuts. The interval joins those of its parts (Zou and Donner 2008).
        """
        parts = [part for cut in self._cuts for part in cut] if self._ordinal and self._k > 2 else self.recall
        value, low, high = (np.array([vars(part)[name] for part in parts]) for name in ("value", "low", "high"))
        seen = ~np.isnan(value)
        if len(parts) > self._k:
            seen = np.repeat(seen[::2] & seen[1::2], 2, axis=0)
            guess = terms = seen.sum(axis=0) / 2
            overlap = np.sqrt(terms)  # the cuts rest on the same items, so their errors add up
        else:
            guess, terms, overlap = np.ones(seen.shape[1]), seen.sum(axis=0) - 1.0, np.ones(seen.shape[1])
        terms = np.where(terms > 0, terms, np.nan)
        total = np.sum(value, axis=0, where=seen) - guess
        down, up = (overlap * np.sqrt(np.sum(np.square(end - value), axis=0, where=seen)) for end in (low, high))
        return Figures(*(np.clip(x / terms, -1, 1) for x in (total, total - down, total + up)))

    @cached_property
    def spammer_score(self) -> Floats:
        """How much the answers depend on the truth, from 0 for a guess to 1 (Raykar and Yu 2012).

        It is the informedness squared. For three or more unordered classes it is half the mean squared distance
        between the rows of the confusion matrix, which is the same thing for two.
        """
        if self._k <= 2 or self._ordinal:
            return self.informedness.value**2
        cells, cell = np.unique(self._rater.astype(np.intp) * self._k + self._label, return_inverse=True)
        rater, counts = cells // self._k, self._counting(cell, len(cells)) @ self._truths.belief
        totals = self._rated @ self._truths.belief
        seen = totals >= 0.5
        rows = counts * (seen / np.maximum(totals, 0.5))[rater]
        n = seen.sum(axis=1)
        apart = np.bincount(rater, n[rater] * np.square(rows).sum(axis=1) - np.square(rows.sum(axis=1)), len(n))
        return np.clip(apart / np.where(n > 1, n * (n - 1), np.nan), 0, 1)

    @property
    def verdict(self) -> list[str]:
        """What the interval of the informedness shows of each rater."""
        found = self.informedness
        cases = {
            "not checked": np.isnan(found.value) & (self.checked == 0),
            "opposite": (found.high < 0) & (found.low < -_NEGLIGIBLE),
            "informative": (found.low > 0) & (found.high > _NEGLIGIBLE),
            "guessing": found.high < _USELESS,
        }
        return np.select(list(cases.values()), list(cases), "unclear").tolist()
