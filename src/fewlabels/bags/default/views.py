"""The descriptions of bags and of their instances that the default classifier learns from."""

from typing import Any

import numpy as np

from fewlabels.bags.ordering import draw
from fewlabels.bags.whole.statistics import STATISTICS
from fewlabels.core.arrays import Floats, Ints, chunks
from fewlabels.core.bags import Bags
from fewlabels.learners.kernels import gaussian

Views = dict[str, Any]

_PROTOTYPE_BAGS = 256
_PROTOTYPES = 2048
_SINGLY = 768
_LANDMARKS = 256
_QUANTILES = 33
_WIDEST, _AXES = 3000, 512
"""A filter's cost grows with the cube of the features, so beyond this many it gets principal components."""


def fit_views(bags: Bags, rng: np.random.Generator) -> Views:
    """What the descriptions need of the training bags. No label is used."""
    some = bags[rng.permutation(len(bags))[:_PROTOTYPE_BAGS]]
    drawn = draw(some, _PROTOTYPES, int(rng.integers(2**32)))
    rows = np.sort(drawn)
    landmarks = np.arcsinh(some.instances[drawn[:_LANDMARKS]])
    gamma = 0.5 / max(float(landmarks.var(axis=0).sum()), 1e-3)
    strengths, axes = np.linalg.eigh(gaussian(landmarks.astype(float), landmarks.astype(float), gamma))
    kept = strengths > 1e-4 * strengths[-1] / len(landmarks)
    return {
        "axes": _axes(some.instances[rows]) if bags.instances.shape[1] > _WIDEST else None,
        "prototypes": some.instances[rows],
        "offsets": np.unique(np.searchsorted(rows, some.offsets)),
        "singly": np.searchsorted(rows, drawn[:_SINGLY]),
        "gamma": gamma,
        "basis": (axes[:, kept] / np.sqrt(strengths[kept])).astype(np.float32),
        "quantiles": np.quantile(_statistics(bags), np.linspace(0, 1, _QUANTILES), axis=0).astype(np.float32),
    }


def _axes(instances: Floats) -> Floats:
    from sklearn.utils.extmath import randomized_svd

    return randomized_svd(np.arcsinh(instances), _AXES, n_iter=1, random_state=0)[2]


def instance_views(views: Views) -> Views:
    """Only what `describe_instances` needs."""
    landmarks, kept = _landmarks(views), {name: views[name] for name in ("axes", "gamma", "basis")}
    return {**kept, "prototypes": landmarks, "singly": np.arange(len(landmarks))}


def describe_instances(views: Views, instances: Floats, curved: bool = True) -> dict[str, Floats]:
    """The features as they are, with their tails drawn in, and as Nyström features of a Gaussian kernel on those."""
    straight = np.arcsinh(instances)
    described = {"mean": instances, "straight": straight if views["axes"] is None else straight @ views["axes"].T}
    if curved:
        landmarks = np.arcsinh(_landmarks(views))
        described["curved"] = np.empty((len(instances), views["basis"].shape[1]), np.float32)
        for part in chunks(len(instances), _LANDMARKS):
            described["curved"][part] = gaussian(straight[part], landmarks, views["gamma"]) @ views["basis"]
    return described


def _landmarks(views: Views) -> Floats:
    return views["prototypes"][views["singly"][:_LANDMARKS]]


def describe_bags(views: Views, bags: Bags, instances: dict[str, Floats]) -> dict[str, Floats]:
    """A matrix for each description, with a row for each bag."""
    statistics, prototypes = _statistics(bags), Bags(views["prototypes"], views["offsets"])
    extremes, moments = np.hsplit(statistics, 2)
    blocks = bags.blocks(len(prototypes.instances), cells=2**21)
    found = (_distances(bags[part], prototypes, views["singly"]) for part in blocks)
    mean_min, min_min, singly, angles = map(np.vstack, zip(*found, strict=True))
    return {
        "mean": np.hsplit(moments, 2)[0],
        "extremes": np.arcsinh(extremes),
        "moments": moments,
        "ranks": sum((statistics > cut for cut in views["quantiles"]), np.zeros_like(statistics)),
        "mean-min": mean_min,
        "min-min": min_min,
        "nearest instances": singly,
        "nearest directions": angles,
        "set kernel": bags.mean(instances["curved"]),
    }


def _distances(bags: Bags, prototypes: Bags, singly: Ints) -> list[Floats]:
    """Mean-min and min-min to each prototype bag, and to some single prototypes the least distance and angle.

    All four come from one product, which is most of the time of a fit.
    """
    own, theirs = (np.einsum("ij,ij->i", some.instances, some.instances) for some in (bags, prototypes))
    squares = (-2 * prototypes.instances) @ bags.instances.T
    # Between directions the squared distance is that between vectors of length 1, or of 0 at the origin.
    own_unit, their_unit = (1 / np.sqrt(lengths + 1e-6) for lengths in (own, theirs[singly]))
    turns = squares[singly] * own_unit * their_unit[:, None] + own * own_unit**2
    angles = _root(bags.min(turns.T) + theirs[singly] * their_unit**2, 1)
    squares += theirs[:, None]
    to_bags, to_some = prototypes.min(squares).T + own[:, None], bags.min((squares[singly] + own).T)
    return [
        *(_root(each, bags.instances.shape[1]) for each in (bags.mean(to_bags), bags.min(to_bags), to_some)),
        angles,
    ]


def _root(squares: Floats, usual: float) -> Floats:
    """Distances, rounded off near zero, where the root would magnify rounding errors."""
    return np.sqrt(np.maximum(squares, 0) + 0.01 * usual)


def _statistics(bags: Bags) -> Floats:
    def of(block: Bags) -> Floats:
        low, high, mean, variance = (STATISTICS[name](block) for name in ("min", "max", "mean", "variance"))
        return np.hstack([low, high, mean, np.sqrt(variance)])

    return np.vstack([of(bags[part]) for part in bags.blocks(bags.instances.shape[1], cells=2**20)])
