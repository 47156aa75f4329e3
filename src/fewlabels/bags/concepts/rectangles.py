"""Axis-parallel rectangles by iterated discrimination (Dietterich, Lathrop and Lozano-Pérez 1997)."""

from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from fewlabels.bags.concepts.base import ConceptLearner
from fewlabels.bags.concepts.starts import promising
from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.bags import Bags
from fewlabels.learners.settings import check_number

_THINNEST = 0.01


class Rectangles(ConceptLearner):
    """A box that holds an instance of every positive bag, and few negative instances.

    It grows the smallest box that touches every positive bag, keeps the features along which negative instances
    lie outside, and repeats until no feature is dropped. Each side then widens by a kernel density estimate.
    It starts once from the original's central instance and once from the most promising one, and keeps the box
    with fewer negative bags, or else fewer features. Inner validation turns the depth of a bag's best instance in
    that box into a probability.

    Parameters
    ----------
    margin : float
        A feature excludes an instance that lies this many standard deviations outside the box.
    tau : float
        The kernel's width: one at the centre of the tight box has this share of its mass inside.
    epsilon : float
        The share of the estimated density that the widened box leaves out, along each feature.
    positive : label, optional
        The class that holds the concept.

    Attributes
    ----------
    lower_, upper_ : arrays of shape (features,)
        The widened box, in the units of the features as given, and infinite along a dropped feature. With more
        than two classes, a row for each class.

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.2], [9.0]], [[0.1], [9.0]], [[0.3], [8.0]]]
    >>> box = Rectangles().fit(bags, [1, 1, 0, 0])
    >>> box.lower_.round(1).tolist(), box.upper_.round(1).tolist()
    ([4.9], [5.3])
    """

    _calibrates = True

    def __init__(self, margin: float = 1.0, tau: float = 0.999, epsilon: float = 0.01, positive: Any = None) -> None:
        self.margin = margin
        self.tau = tau
        self.epsilon = epsilon
        self.positive = positive

    @property
    def lower_(self) -> Floats:
        """The box's lower corner."""
        return self._in_given_features(lambda part: self._corner(part, 0), -np.inf)

    @property
    def upper_(self) -> Floats:
        """The box's upper corner."""
        return self._in_given_features(lambda part: self._corner(part, 1), np.inf)

    def _corner(self, part: "Rectangles", side: int) -> Floats:
        corner = np.full(len(self.scaling_["kept"]), np.inf if side else -np.inf)
        corner[part.columns_] = part.box_[side]
        return corner * self.scaling_["unit"] + self.scaling_["origin"]

    def _find(self, bags: Bags, targets: Floats) -> None:
        check_number("margin", self.margin)
        check_number("tau", self.tau, below=1)
        check_number("epsilon", self.epsilon, below=1)
        # A box cannot hold part of a bag, so each bag takes the class for which it is most typical.
        lean = targets[:, 1] / targets.sum(axis=1)
        cut = (lean.min() + lean.max()) / 2
        positives, negatives = bags[lean >= cut], bags[lean <= cut]
        best = promising(bags, np.c_[lean <= cut, lean >= cut].astype(float), seed=0)[0]
        best = np.searchsorted(bags.rows(lean >= cut), best)
        boxes = [self._iterate(positives, negatives.instances, seed) for seed in (None, best)]

        def faults(found: tuple[Ints, Floats]) -> tuple[int, int]:
            columns, box = found
            return int((negatives.max(_depths(negatives.instances[:, columns], box)) >= 0).sum()), len(columns)

        self.columns_, self.box_ = min(boxes, key=faults)

    def _iterate(self, positives: Bags, negatives: Floats, seed: int | None) -> tuple[Ints, Floats]:
        """The columns that are kept, and the widened box."""
        columns = np.arange(negatives.shape[1])
        while True:
            narrowed = Bags(positives.instances[:, columns], positives.offsets)
            box = grow(narrowed, _central(narrowed) if seed is None else seed)
            kept = discriminate(_outside(negatives[:, columns], box), self.margin)
            if len(kept) in (0, len(columns)):
                return columns, widen(narrowed.instances, box, self.tau, self.epsilon)
            columns = columns[kept]

    def _evidence(self, instances: Floats) -> Floats:
        """How deep inside the box each instance lies, which is below 0 outside. Far outliers are drawn in."""
        return np.arcsinh(_depths(instances[:, self.columns_], self.box_))


def _central(bags: Bags) -> int:
    """The row nearest to the middle of the span between the least of the bags' maxima and the greatest minimum."""
    points = bags.instances
    centre = (bags.max(points).min(axis=0) + bags.min(points).max(axis=0)) / 2
    return int(((points - centre) ** 2).sum(axis=1).argmin())


def grow(bags: Bags, seed: int) -> Floats:
    """The corners of a box with a small sum of sides that holds an instance of every bag.

    From a seed it adds, bag by bag, the instance that enlarges the box least. Whenever the number of bags has
    grown by a quarter, backfitting revisits each choice until no change makes the box smaller.
    """
    points, chosen = bags.instances, [seed]
    waiting, revisited = bags.owner != bags.owner[chosen[0]], 1
    while waiting.any():
        rows = np.flatnonzero(waiting)
        chosen.append(rows[_outside(points[rows], _around(points[chosen])).sum(axis=1).argmin()])
        waiting &= bags.owner != bags.owner[chosen[-1]]
        if len(chosen) >= 1.25 * revisited or not waiting.any():
            _backfit(bags, chosen)
            revisited = len(chosen)
    return _around(points[chosen])


def _backfit(bags: Bags, chosen: list[int]) -> None:
    points, changed = bags.instances, True
    while changed:
        changed = False
        for place, row in enumerate(chosen):
            first = bags.offsets[bags.owner[row]]
            growth = _outside(bags[bags.owner[row]], _around(points[np.delete(chosen, place)])).sum(axis=1)
            if growth.min() < 0.9999 * growth[row - first]:
                chosen[place], changed = first + growth.argmin(), True


def discriminate(gaps: Floats, margin: float) -> Ints:
    """A few columns that exclude every negative instance that can be excluded, chosen greedily.

    `gaps` says how far each instance lies outside the box along each column. A column excludes an instance if
    the gap exceeds the margin, or is that instance's largest.
    """
    excludes = (gaps > margin) | ((gaps == gaps.max(axis=1, keepdims=True)) & (gaps > 0))
    kept = []
    while excludes.any():
        kept.append(excludes.sum(axis=0).argmax())
        excludes = excludes[~excludes[:, kept[-1]]]
    return np.sort(np.array(kept, int))


def widen(positives: Floats, box: Floats, tau: float, epsilon: float) -> Floats:
    """Move each side out until a Gaussian kernel estimate from the values within has ε / 2 beyond it."""
    width = np.maximum(box[1] - box[0], _THINNEST).astype(float) / 2 / ndtri((1 + tau) / 2)
    within = _outside(positives, box) == 0
    widened = []
    for sign, side in zip((-1, 1), box.astype(float), strict=True):
        near, far = side, side - sign * width * ndtri(epsilon / 2)
        for _ in range(16):
            middle = (near + far) / 2
            beyond = (ndtr(sign * (positives - middle) / width) * within).sum(axis=0) / within.sum(axis=0)
            near, far = np.where(beyond > epsilon / 2, [middle, far], [near, middle])
        widened.append(far)
    return np.array(widened)


def _around(points: Floats) -> Floats:
    return np.array([points.min(axis=0), points.max(axis=0)])


def _depths(points: Floats, box: Floats) -> Floats:
    return np.minimum(points - box[0], box[1] - points).min(axis=1)


def _outside(points: Floats, box: Floats) -> Floats:
    return np.abs(points - np.clip(points, box[0], box[1]))
