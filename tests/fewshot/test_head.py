import numpy as np
from sklearn.linear_model import LogisticRegression

from fewlabels.fewshot.head import fit_head


def test_with_no_pool_it_is_balanced_logistic_regression(blobs):
    rows, labels = blobs(30, gap=2, shares=[0.6, 0.2, 0.2])
    head = fit_head(rows, 1.0 * (labels[:, None] == list("abc")), rows[:0])
    expected = LogisticRegression(class_weight="balanced", tol=1e-8).fit(rows, labels)
    np.testing.assert_allclose(head.coef, expected.coef_.T, atol=1e-3)


def test_the_pool_mends_a_boundary_that_odd_labels_tilt_and_shows_a_class_to_be_rare():
    truth = np.arange(1000) < 100
    pool = np.random.default_rng(0).normal(0, 0.3, (1000, 2)) + np.outer(truth, [2, 0])
    labelled = np.array([[0.2, -0.5], [1.2, 0.5]]).repeat(4, axis=0), np.eye(2).repeat(4, axis=0)
    alone, helped = fit_head(*labelled, pool[:0]), fit_head(*labelled, pool)
    errors = [(((pool - h.centre) @ h.coef + h.intercept).argmax(axis=1) != truth).sum() for h in (alone, helped)]
    assert errors[1] < errors[0] / 2
    assert 0.08 < helped.prior[1] < 0.2
