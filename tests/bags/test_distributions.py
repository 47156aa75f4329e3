import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance_nd

from fewlabels.bags.whole.distributions import cauchy_schwarz, earth_movers, mahalanobis
from fewlabels.core.bags import Bags


def plain_mahalanobis(a, b):
    difference = a.mean(axis=0) - b.mean(axis=0)
    spread = (np.cov(a.T, bias=True) + np.cov(b.T, bias=True)) / 2 + np.eye(a.shape[1])
    return difference @ np.linalg.solve(spread, difference)


def plain_cauchy_schwarz(a, b):
    def overlap(u, v):
        return np.exp(-cdist(u, v, "sqeuclidean") / a.shape[1]).sum()

    return -np.log(overlap(a, b) / np.sqrt(overlap(a, a) * overlap(b, b)))


@pytest.mark.parametrize(
    ("measure", "plain"),
    [(mahalanobis, plain_mahalanobis), (cauchy_schwarz, plain_cauchy_schwarz), (earth_movers, wasserstein_distance_nd)],
)
def test_against_the_definition_where_rows_stand_for_several_instances(measure, plain):
    rng = np.random.default_rng(0)
    arrays = [rng.normal(size=(n, 4)) for n in (1, 2, 7, 3, 9)]
    counts = [rng.integers(1, 4, len(array)) for array in arrays]
    whole = [np.repeat(array, times, axis=0) for array, times in zip(arrays, counts, strict=True)]
    bags = Bags.of(arrays, counts)
    expected = np.array([[plain(a, b) for b in whole] for a in whole[:3]])
    assert measure(bags[:3], bags) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_moving_earth_is_an_assignment_of_copies_even_with_ties(seed):
    rng = np.random.default_rng(seed)
    a, b = (rng.integers(0, 4, (rng.integers(1, 13), 2)).astype(float) for _ in "ab")
    costs = cdist(np.repeat(a, len(b), axis=0), np.repeat(b, len(a), axis=0))
    assert earth_movers(Bags.of([a]), Bags.of([b])).item() == pytest.approx(costs[linear_sum_assignment(costs)].mean())


def test_distant_bags_have_a_finite_divergence():
    near, far = (Bags.of([np.full((2, 1), place, np.float32)]) for place in (0, 1000))
    assert cauchy_schwarz(near, far).item() == pytest.approx(1e6)
