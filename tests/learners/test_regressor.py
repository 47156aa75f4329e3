import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeCV
from sklearn.neighbors import KNeighborsRegressor

from fewlabels.core.errors import InputError
from fewlabels.core.items import Items
from fewlabels.learners.registry import WRAPPERS
from fewlabels.learners.regressor import _PENALTIES, _ridge, make_regressor
from fewlabels.modelfile.methods import Methods

FEATURES, VALUES = make_friedman1(800, noise=0.5, random_state=0)
ITEMS = Items.ready((FEATURES - 0.5) * 12**0.5)
TRAIN, TEST = np.arange(300), np.arange(300, 800)


def exact(values):
    return np.column_stack([values, np.full(len(values), np.inf)])


def rmse(learner):
    return np.sqrt(np.mean(np.square(learner.proba(ITEMS, TEST)[:, 0] - VALUES[TEST])))


def test_the_default_beats_a_line_on_a_curve_and_knows_its_error():
    auto, line = (make_regressor(given).learn(ITEMS, TRAIN, exact(VALUES[TRAIN])) for given in ("auto", RidgeCV()))
    assert rmse(auto) < 0.8 * rmse(line)
    assert auto.proba(ITEMS)[0, 1] ** -0.5 == pytest.approx(rmse(auto), rel=0.3)


def test_row_order_does_not_matter():
    one, other = (make_regressor("auto").learn(ITEMS, rows, exact(VALUES[rows])) for rows in (TRAIN, TRAIN[::-1]))
    np.testing.assert_allclose(one.proba(ITEMS), other.proba(ITEMS))


@pytest.mark.parametrize("values", [[2.5], [2.0, 3.0], [2.5] * 9])
def test_too_few_or_equal_measurements_give_their_mean(values):
    predicted = make_regressor("auto").learn(ITEMS, np.arange(len(values)), exact(values)).proba(ITEMS)
    np.testing.assert_allclose(predicted[:, 0], 2.5)
    assert np.isfinite(predicted).all()


@pytest.mark.parametrize("given", ["auto", LinearRegression()])
def test_vague_measurements_count_for_little(given):
    targets = exact(VALUES[TRAIN])
    targets[::5] = 60, 1e-4
    assert rmse(make_regressor(given).learn(ITEMS, TRAIN, targets)) < 4


@pytest.mark.parametrize("given", ["auto", KNeighborsRegressor()])
def test_a_fitted_regressor_is_plain_data(given):
    fitted, methods = make_regressor(given).learn(ITEMS, TRAIN, exact(VALUES[TRAIN])), Methods([WRAPPERS])
    np.testing.assert_array_equal(methods.from_plain(methods.to_plain(fitted)).proba(ITEMS), fitted.proba(ITEMS))


@pytest.mark.parametrize("given", ["logistic", LogisticRegression()])
def test_a_classifier_is_refused(given):
    with pytest.raises(InputError, match="labels are measurements"):
        make_regressor(given)


def test_a_regressor_that_fails_says_so():
    with pytest.raises(InputError, match="KNeighborsRegressor could not predict from 2 measurements"):
        make_regressor(KNeighborsRegressor()).learn(ITEMS, TRAIN[:2], exact([1.0, 2.0])).proba(ITEMS)


@pytest.mark.parametrize(("rows", "columns"), [(200, 10), (8, 10)])
def test_the_line_is_scikit_learns_ridge_at_the_best_penalty(rows, columns):
    design, values = FEATURES[:rows, :columns], VALUES[:rows]
    weights = np.random.default_rng(0).uniform(0.5, 1.5, rows)
    peer = RidgeCV(_PENALTIES).fit(design, values, sample_weight=weights)
    assert _ridge(design, values, weights) == pytest.approx(np.r_[peer.coef_, peer.intercept_])
