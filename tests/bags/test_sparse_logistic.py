import numpy as np
import pytest
from scipy.special import expit

from fewlabels.bags.whole.sparse_logistic import fit_sparse_logistic


@pytest.mark.parametrize("seed", range(5))
def test_the_conditions_of_the_optimum_hold(seed):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(60, 400))
    chance = expit(3 * features[:, 7] - 3 * features[:, 9] + 1)
    weights, intercept = fit_sparse_logistic(features, np.c_[1 - chance, chance], penalty=2.0)
    errors = expit(features @ weights + intercept) - chance
    slopes, used = errors @ features, weights != 0
    assert abs(errors.sum()) < 0.02
    np.testing.assert_allclose(slopes[used], -2 * np.sign(weights[used]), atol=0.03)
    assert np.abs(slopes[~used]).max() < 2.05
    assert (weights.argmax(), weights.argmin()) == (7, 9)
