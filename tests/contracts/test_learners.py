"""What every registered learner must do."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewlabels import ActiveLearner, Items, load
from fewlabels.learners import LEARNERS, make_learner

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs the torch extra")
each = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[needs_torch] * (name == "agile")) for name in LEARNERS]
)


def pictured(features):
    """Items for any learner: each feature is also the brightness of one channel."""
    return replace(Items.ready(features), pixels=lambda row: np.exp(features[row, None, None] / 2))


# Those checks give tables, and AGILE takes images.
@parametrize_with_checks([make_learner(name) for name in LEARNERS if name != "agile"])
def test_scikit_learn_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture
def problem(blobs):
    features, labels = blobs(300)
    codes = np.unique(labels, return_inverse=True)[1]
    return pictured((features - features.mean(axis=0)).astype(np.float32)), np.eye(3)[codes]


@each
def test_has_an_example(name):
    assert ">>>" in LEARNERS[name].__doc__


@each
def test_learns_clear_classes(name, problem):
    items, truth = problem
    proba = make_learner(name).learn(items, np.arange(60), truth[:60]).proba(items)
    assert (proba >= 0).all()
    np.testing.assert_allclose(proba.sum(axis=1), 1, atol=1e-6)
    assert (proba.argmax(axis=1) == truth.argmax(axis=1))[60:].mean() > 0.93


@each
def test_soft_targets_soften_the_probabilities(name, problem):
    items, truth = problem
    hard, soft = (
        make_learner(name).learn(items, np.arange(90), targets).proba(items).max(axis=1).mean()
        for targets in (truth[:90], 0.4 * truth[:90] + 0.2)
    )
    assert soft < hard - 0.05


@each
@pytest.mark.parametrize("n", [1, 2, 3, 20])
def test_few_labels_and_an_unused_class(name, n, problem):
    items, truth = problem
    proba = make_learner(name).learn(items, np.arange(n), np.insert(truth[:n], 1, 0, axis=1)).proba(items)
    assert proba.shape == (300, 4)
    assert (proba[:, 1] == 0).all()
    np.testing.assert_allclose(proba.sum(axis=1), 1, atol=1e-6)


@each
def test_identical_rows_with_opposite_labels(name):
    items = pictured(np.zeros((8, 2), np.float32))
    proba = make_learner(name).learn(items, np.arange(8), np.eye(2)[np.arange(8) % 2]).proba(items)
    np.testing.assert_allclose(proba, 0.5, atol=0.2)


@each
def test_depends_on_its_arguments_alone_and_leaves_them_be(name, problem):
    items, truth = problem
    items.features.flags.writeable = truth.flags.writeable = False
    used = make_learner(name).learn(items, np.arange(100, 170), truth[100:170])
    again, fresh = (learner.learn(items, np.arange(40), truth[:40]) for learner in (used, make_learner(name)))
    np.testing.assert_array_equal(again.proba(items), fresh.proba(items))


@each
def test_a_row_does_not_depend_on_its_batch(name, problem):
    items, truth = problem
    learner = make_learner(name).learn(items, np.arange(40), truth[:40])
    alone = [learner.proba(pictured(items.features[[row]]))[0] for row in range(40, 50)]
    np.testing.assert_allclose(alone, learner.proba(items)[40:50], atol=1e-4)


@each
def test_survives_the_model_file(name, blobs, tmp_path):
    features, labels = blobs(gap=2)
    if name == "agile":
        features = np.exp(features / 2)[:, :, None, None] * np.ones((8, 8))
    loop = ActiveLearner(features, learner=name)
    loop.tell(range(50), labels[:50])
    loop.model().save(tmp_path / "model.fewlabels")
    np.testing.assert_array_equal(
        load(tmp_path / "model.fewlabels").predict_proba(features), loop.predict_proba(features)
    )
