from itertools import product

import numpy as np
import pytest
from scipy.stats import norm

from fewlabels.bags.concepts.rectangles import discriminate, grow, widen
from fewlabels.core.bags import Bags


@pytest.mark.parametrize("seed", range(5))
def test_the_box_touches_every_bag_and_the_best_seed_gives_the_smallest(seed):
    arrays = np.random.default_rng(seed).normal(size=(5, 3, 2))
    boxes = [grow(Bags.of(arrays), row) for row in range(15)]
    for lower, upper in boxes:
        assert ((lower <= arrays) & (arrays <= upper)).all(axis=2).any(axis=1).all()
    smallest = min(np.ptp(choice, axis=0).sum() for choice in product(*arrays))
    assert min(np.ptp(box, axis=0).sum() for box in boxes) == pytest.approx(smallest)


def test_a_column_is_kept_only_for_what_the_others_leave():
    gaps = np.array([[2, 3, 0, 0], [2, 0, 0, 0], [5, 0, 0.5, 0], [0, 0.1, 0, 0.2], [0, 0, 0, 0]])
    assert discriminate(gaps, margin=1).tolist() == [0, 3]


def test_the_widened_box_leaves_out_epsilon_of_the_density():
    values = np.array([0.0, 0.5, 0.6, 2.0])
    lower, upper = widen(np.append(values, 9)[:, None], np.array([[0.0], [2.0]]), tau=0.99, epsilon=0.02)[:, 0]
    kernels = norm(values, 1 / norm.ppf(0.995))
    assert [kernels.cdf(lower).mean(), kernels.sf(upper).mean()] == pytest.approx([0.01, 0.01], abs=1e-5)
