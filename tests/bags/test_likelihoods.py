"""The losses of noisy-or, Diverse Density and EM-DD, against their definitions and finite differences."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from fewlabels.bags import EMDD, DiverseDensity, NoisyOr
from fewlabels.bags.concepts.diverse_density import descend
from fewlabels.bags.concepts.noisy_or import any_odds, noisy_or_loss
from fewlabels.core.bags import Bags

RNG = np.random.default_rng(0)
SIZES = (1, 4, 2, 3)
BAGS = Bags.of([RNG.normal(size=(n, 3)) for n in SIZES], [RNG.integers(1, 4, n).astype(float) for n in SIZES])
WHOLE = [np.repeat(bag, counts.astype(int), axis=0) for bag, counts in zip(BAGS, BAGS.split(BAGS.counts), strict=True)]
TARGETS = np.array([[0, 1], [1, 0], [0.3, 0.7], [1.5, 0.5]])
POWERS = np.hstack([BAGS.instances**2, BAGS.instances])
THETA = RNG.normal(size=(3, 6))


def cross_entropy(chances):
    return -TARGETS[:, 1] @ np.log(chances) - TARGETS[:, 0] @ np.log1p(-np.array(chances))


def any_of(chances):
    return 1 - np.prod(1 - chances)


@pytest.mark.parametrize(("method", "pool"), [(DiverseDensity, any_of), (EMDD, max)])
def test_every_restart_has_the_defined_loss_and_its_gradient(method, pool):
    def defined(row):
        point, scales = row[:3], row[3:]
        chances = [pool(np.exp(-((bag - point) ** 2) @ (scales**2 * 2 / 3))) for bag in WHOLE]
        return cross_entropy(chances) + 0.25 * ((scales - 1) ** 2).sum()

    values, gradients = method(penalty=0.5)._loss(THETA, BAGS, TARGETS, POWERS)
    assert values == pytest.approx([defined(row) for row in THETA])
    assert gradients == pytest.approx(np.array([approx_fprime(row, defined) for row in THETA]), abs=1e-4)


def test_noisy_or_has_the_defined_loss_and_its_gradient():
    def defined(row):
        return cross_entropy([any_of(1 / (1 + np.exp(-bag @ row[:3] - row[3]))) for bag in WHOLE]) + row[:3] @ row[:3]

    row = THETA[0, :4] / 2
    value, gradient = NoisyOr(penalty=2.0)._loss(row, BAGS, TARGETS)
    assert value == pytest.approx(defined(row))
    assert gradient == pytest.approx(approx_fprime(row, defined), abs=1e-4)


def test_a_bag_far_from_the_concept_keeps_its_loss_and_gradient():
    bags, odds = Bags.of([np.zeros((2, 1))]), np.array([[-5000.0], [-5001.0]], np.float32)
    value, slope = noisy_or_loss(odds, bags, np.array([[0.0, 1.0]]))
    assert value == pytest.approx([5000 - np.log1p(np.exp(-1))], abs=1e-3)
    assert slope[:, 0] == pytest.approx([-0.7311, -0.2689], abs=1e-3)
    assert any_odds(odds[:, 0], bags) == pytest.approx(-value)
    assert any_odds(-odds[:, 0], bags) == pytest.approx([10_001])


def test_restarts_do_not_affect_each_other():
    def loss(theta):
        return DiverseDensity()._loss(theta, BAGS, TARGETS, POWERS)

    together = descend(loss, THETA, 30)
    assert together[1:2] == pytest.approx(descend(loss, THETA[1:2], 30))
    assert (loss(together)[0] < loss(THETA)[0]).all()
