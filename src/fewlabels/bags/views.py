"""The descriptions of bags and of their instances that the default classifier learns from."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.extmath import randomized_svd

from fewlabels.bags.distances import by_blocks, nearest, spread_sample
from fewlabels.bags.statistics import STATISTICS
from fewlabels.core.arrays import Floats, chunks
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
    drawn = spread_sample(some, _PROTOTYPES, rng)
    rows = np.sort(drawn)
    landmarks = np.arcsinh(some.instances[drawn[:_LANDMARKS]])
    gamma = 0.5 / max(float(landmarks.var(axis=0).sum()), 1e-3)
    strengths, axes = np.linalg.eigh(gaussian(landmarks.astype(float), landmarks.astype(float), gamma))
    kept = strengths > 1e-4 * strengths[-1] / len(landmarks)
    wide = bags.instances.shape[1] > _WIDEST
    return {
        "axes": randomized_svd(np.arcsinh(some.instances[rows]), _AXES, n_iter=1, random_state=0)[2] if wide else None,
        "prototypes": some.instances[rows],
        "offsets": np.unique(np.searchsorted(rows, some.offsets)),
        "singly": np.searchsorted(rows, drawn[:_SINGLY]),
        "gamma": gamma,
        "basis": (axes[:, kept] / np.sqrt(strengths[kept])).astype(np.float32),
        "quantiles": np.quantile(_statistics(bags), np.linspace(0, 1, _QUANTILES), axis=0).astype(np.float32),
    }


def instance_views(views: Views) -> Views:
    """Only what `describe_instances` needs."""
    landmarks = views["prototypes"][views["singly"][:_LANDMARKS]]
    kept = {name: views[name] for name in ("axes", "gamma", "basis")}
    return {**kept, "prototypes": landmarks, "singly": np.arange(len(landmarks))}


def describe_instances(views: Views, instances: Floats) -> dict[str, Floats]:
    """The features as they are, with their tails drawn in, and as Nyström features of a Gaussian kernel on those."""
    straight, landmarks = np.arcsinh(instances), np.arcsinh(views["prototypes"][views["singly"][:_LANDMARKS]])
    curved = np.empty((len(instances), views["basis"].shape[1]), np.float32)
    for part in chunks(len(instances), _LANDMARKS):
        curved[part] = gaussian(straight[part], landmarks, views["gamma"]) @ views["basis"]
    if views["axes"] is not None:
        straight = straight @ views["axes"].T
    return {"mean": instances, "straight": straight, "curved": curved}


def describe_bags(views: Views, bags: Bags, instances: dict[str, Floats]) -> dict[str, Floats]:
    """A matrix for each description, with a row for each bag."""
    statistics, prototypes = _statistics(bags), Bags(views["prototypes"], views["offsets"])
    extremes, moments = np.hsplit(statistics, 2)

    def distances(block: Bags, squares: Floats) -> Floats:
        to_bags = prototypes.min(squares.T).T
        return np.hstack([block.mean(to_bags), block.min(to_bags), block.min(squares)[:, views["singly"]]])

    found = _root(by_blocks(bags, prototypes.instances, distances), bags.instances.shape[1])
    mean_min, min_min, singly = np.hsplit(found, [len(prototypes), 2 * len(prototypes)])
    directions = _unit(prototypes.instances[views["singly"]])
    blocks = (bags[part] for part in bags.blocks(bags.instances.shape[1]))
    angles = np.vstack([nearest(replace(block, instances=_unit(block.instances)), directions) for block in blocks])
    return {
        "mean": np.hsplit(moments, 2)[0],
        "extremes": np.arcsinh(extremes),
        "moments": moments,
        "ranks": sum((statistics > cut for cut in views["quantiles"]), np.zeros_like(statistics)),
        "mean-min": mean_min,
        "min-min": min_min,
        "nearest instances": singly,
        "nearest directions": _root(angles, 1),
        "set kernel": bags.mean(instances["curved"]),
    }


def _root(squares: Floats, usual: float) -> Floats:
    """Distances, rounded off near zero, where the root would magnify rounding errors."""
    return np.sqrt(squares + 0.01 * usual)


def _statistics(bags: Bags) -> Floats:
    def of(block: Bags) -> Floats:
        low, high, mean, variance = (STATISTICS[name](block) for name in ("min", "max", "mean", "variance"))
        return np.hstack([low, high, mean, np.sqrt(variance)])

    return np.vstack([of(bags[part]) for part in bags.blocks(bags.instances.shape[1], cells=2**20)])


def _unit(instances: Floats) -> Floats:
    return instances / np.sqrt(np.einsum("ij,ij->i", instances, instances) + 1e-6)[:, None]
