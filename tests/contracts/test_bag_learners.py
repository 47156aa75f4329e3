"""What every registered bag learner and bag embedding must do."""

from functools import cache
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import fewlabels.bags
from fewlabels.bags import BAG_EMBEDDINGS, BAG_LEARNERS
from fewlabels.bags.preparation import as_items
from fewlabels.bags.summary import LARGE
from fewlabels.core.errors import InputError
from fewlabels.learners.registry import LEARNERS, WRAPPERS
from fewlabels.modelfile.archive import open_archive, write_archive
from fewlabels.modelfile.methods import Methods

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs the torch extra")
each = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[needs_torch] * (name == "attention")) for name in BAG_LEARNERS]
)
each_embedding = pytest.mark.parametrize("name", list(BAG_EMBEDDINGS))


def make(name):
    learner = BAG_LEARNERS[name]()
    return learner.set_params(random_state=0) if "random_state" in learner.get_params() else learner


def problem(n=24, classes=2, seed=0):
    """Every class but the first has two instances of its own concept, at the start of the bag."""
    rng = np.random.default_rng(seed)
    bags, labels = [rng.normal(size=(rng.integers(4, 7), 3)) for _ in range(n)], np.arange(n) % classes
    for bag, label in zip(bags, labels, strict=True):
        if label:
            bag[:2] = 0.3 * bag[:2] + np.roll([7, 7, 0], label)
    return bags, labels


BAGS, LABELS = problem()
NEW, TRUTH = problem(seed=1)


@cache
def fitted(name, classes=2):
    bags, labels = problem(12 * classes, classes)
    return make(name).fit(bags, np.array(list("abc"))[labels])


def accuracy(model, bags):
    return (model.predict_proba(bags).argmax(axis=1) == TRUTH).mean()


def through_a_file(method, path):
    methods = Methods([LEARNERS, WRAPPERS, BAG_LEARNERS, BAG_EMBEDDINGS])
    write_archive(path, "model", {"method": methods.to_plain(method)})
    with open_archive(path) as (_, contents):
        return methods.from_plain(contents["method"])


@each
def test_is_exported_with_an_example(name):
    assert getattr(fewlabels.bags, BAG_LEARNERS[name].__name__) is BAG_LEARNERS[name]
    assert ">>>" in BAG_LEARNERS[name].__doc__


@each
def test_learns_a_clear_concept_and_answers_in_the_callers_labels(name):
    proba = fitted(name).predict_proba(NEW)
    assert (proba >= 0).all()
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    assert (fitted(name).predict(NEW) == np.array(["a", "b"])[TRUTH]).mean() > 0.9


@each
def test_a_clone_is_fresh_learns_the_same_and_changes_no_bag(name):
    fresh, bags = clone(fitted(name)), [bag.copy() for bag in BAGS]
    with pytest.raises(NotFittedError):
        fresh.predict(NEW)
    np.testing.assert_allclose(fresh.fit(bags, LABELS).predict_proba(NEW), fitted(name).predict_proba(NEW), atol=1e-6)
    np.testing.assert_array_equal(np.vstack(bags), np.vstack(BAGS))


@each
def test_works_in_a_pipeline_a_grid_search_and_cross_validation(name):
    pipeline = Pipeline([("same", FunctionTransformer()), ("bags", make(name))])
    grid = {f"bags__{key}": [value] for key, value in make(name).get_params(deep=False).items()}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="roc_auc", error_score="raise").fit(*problem(80))
    assert search.best_score_ > 0.85
    assert cross_val_score(make(name), *problem(80), cv=2, error_score="raise").mean() > 0.8


@each
def test_soft_targets_soften_the_probabilities(name):
    soft = make(name).learn(as_items(BAGS), np.arange(len(BAGS)), 0.4 * np.eye(2)[LABELS] + 0.3).proba(as_items(NEW))
    assert soft[TRUTH == 1, 1].mean() > soft[TRUTH == 0, 1].mean()
    assert soft.max(axis=1).mean() < fitted(name).predict_proba(NEW).max(axis=1).mean()


@each
@pytest.mark.parametrize("n", [0, 1, 2, 3])
def test_few_bags_and_an_unused_class(name, n):
    targets = np.eye(3)[2 * LABELS[:n]]
    proba = make(name).learn(as_items(BAGS), np.arange(n), targets).proba(as_items(NEW))
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    assert n == 0 or (proba[:, 1] == 0).all()


@each
def test_several_classes(name):
    bags, labels = problem(30, classes=3, seed=1)
    assert (fitted(name, 3).predict(bags) == np.array(list("abc"))[labels]).mean() > 0.8


@each
def test_a_bags_result_does_not_depend_on_the_others_or_on_its_order(name):
    together = fitted(name).predict_proba(NEW)
    alone = np.vstack([fitted(name).predict_proba([bag[::-1]]) for bag in NEW[:6]])
    np.testing.assert_allclose(alone, together[:6], atol=1e-4)


@each
def test_the_order_of_the_training_bags_and_of_their_instances_changes_nothing(name):
    rng, (bags, labels) = np.random.default_rng(0), problem(12)
    bags[0], groups = rng.normal(size=(LARGE + 20, 3)).astype(np.float32), np.arange(12) // 2

    def proba(order, turn):
        known = [{int(np.arange(len(bags[i]))[turn][j]): labels[i] * (j < 2) for j in range(3)[turn]} for i in order]
        model = make(name).set_params(**{"steps": 10} if name in ("diverse-density", "em-dd") else {})
        model.fit(
            [bags[i][turn] for i in order], labels[order], known if model.scores_instances else None, groups[order]
        )
        return model.predict_proba(NEW)

    as_given = proba(np.arange(12), slice(None))
    np.testing.assert_allclose(proba(rng.permutation(12), slice(None, None, -1)), as_given, atol=1e-6)


@each
def test_scores_the_concept_highest_or_says_that_it_cannot(name):
    if not fitted(name).scores_instances:
        with pytest.raises(InputError, match="cannot score instances"):
            fitted(name).score_instances(NEW)
        return
    scores = fitted(name).score_instances(NEW)
    assert [score.shape for score in scores] == [(len(bag),) for bag in NEW]
    assert np.mean([score.argmax() < 2 for score in scores[1::2]]) > 0.9
    assert fitted(name, 3).score_instances(NEW)[0].shape == (len(NEW[0]), 3)


@each
@pytest.mark.parametrize("classes", [2, 3])
def test_round_trip_through_the_model_file(name, classes, tmp_path):
    model = fitted(name, classes)
    loaded = through_a_file(model, tmp_path / "model")
    np.testing.assert_allclose(loaded.predict_proba(NEW), model.predict_proba(NEW), atol=1e-6)
    assert loaded.predict(NEW).tolist() == model.predict(NEW).tolist()
    if model.scores_instances:
        np.testing.assert_allclose(loaded.score_instances(NEW[:1])[0], model.score_instances(NEW[:1])[0], atol=1e-5)


@each
def test_duplicated_instances_and_constant_columns(name):
    def padded(bags):
        return [np.c_[np.full(2 * len(bag), 0.1), np.vstack([bag, bag]), np.zeros(2 * len(bag))] for bag in bags]

    assert accuracy(make(name).fit(padded(BAGS), LABELS), padded(NEW)) >= accuracy(fitted(name), NEW) - 0.05


@each
def test_one_five_among_zeros(name):
    bags, labels = [[[0], [0], [0], [5]]] * 5 + [[[0], [0], [0], [0]]] * 5, [1] * 5 + [0] * 5
    model = make(name).fit(bags, labels)
    assert model.predict(bags).tolist() == labels
    if model.scores_instances:
        scores = model.score_instances(bags)[0]
        assert scores[3] > scores[:3].max()


@each
def test_bags_of_one_three_fifty_and_no_instances(name):
    rng = np.random.default_rng(0)
    bags = [rng.normal(size=(size, 2)) for size in (1, 3, 50, 0)]
    with pytest.warns(UserWarning, match="empty: bags '3'"):
        model = make(name).fit(bags, [0, 1, 0, 1])
    proba = model.predict_proba(bags)
    assert np.isfinite(proba).all()
    np.testing.assert_allclose(proba[3], [2 / 3, 1 / 3])


@each
def test_bags_that_are_all_alike(name):
    proba = make(name).fit(np.ones((8, 3, 2)), [0, 1] * 4).predict_proba(np.ones((1, 3, 2)))
    np.testing.assert_allclose(proba.sum(axis=1), 1)


@each_embedding
def test_an_embedding_feeds_any_classifier(name):
    assert ">>>" in BAG_EMBEDDINGS[name].__doc__
    pipeline = make_pipeline(BAG_EMBEDDINGS[name](), StandardScaler(), LogisticRegression())
    assert cross_val_score(pipeline, *problem(80), cv=2, error_score="raise").mean() > 0.8


@each_embedding
def test_an_embedding_is_saved_and_takes_bags_one_by_one(name, tmp_path):
    embedding = BAG_EMBEDDINGS[name]().fit(BAGS)
    loaded = through_a_file(embedding, tmp_path / "embedding")
    alone = np.vstack([loaded.transform([bag]) for bag in NEW])
    np.testing.assert_allclose(alone, embedding.transform(NEW), atol=1e-4)
    np.testing.assert_allclose(embedding.transform([[]])[0], embedding.transform(BAGS).mean(axis=0), atol=1e-4)
