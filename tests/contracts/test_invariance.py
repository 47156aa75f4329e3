"""Results do not depend on the order of rows, or on what classes and raters are called."""

from dataclasses import astuple

import numpy as np
import polars as pl
import pytest

from fewlabels import ActiveLearner, load
from fewlabels.active.strategies import STRATEGIES
from fewlabels.bags import BAG_LEARNERS
from fewlabels.learners import LEARNERS
from fewlabels.raters import Consensus

CLASSES, RATERS = ["blast", "lymph", "mono"], ["Ann", "Bo", "Cy"]
CHANGES = {"rows": {"shuffle": True}, "classes": {"classes": ["z", "x", "y"]}, "raters": {"raters": ["R", "Q", "P"]}}
EVERY_CHANGE = {name: value for change in CHANGES.values() for name, value in change.items()}
changes = pytest.mark.parametrize("change", list(CHANGES))


def told(seed, *, classes=CLASSES, raters=RATERS, shuffle=False, opinions=1, bags=False, **settings):
    """A loop over 70 items or 30 bags, whose labels are right nine times in ten."""
    rng, n, size, k = np.random.default_rng(seed), *((30, 4, 2) if bags else (70, 1, 3))
    truth, features = np.arange(n) % k, rng.normal(size=(n, size, 3))
    features[:, 0] += 3 * (truth[:, None] if bags else np.eye(3)[truth])
    items = pl.DataFrame(features.reshape(-1, 3)).with_columns(id=pl.int_range(n * size))
    item, rater = np.divmod(np.arange(n * 2 // 3 * opinions), opinions)
    said = (truth[item] + (rng.random(len(item)) < 0.1)) % k
    labels = pl.DataFrame({"id": item, "rater": np.take(raters, rater), "label": np.take(classes, said)})
    if bags:
        items, labels = items.with_columns(bag=pl.col("id") // size), labels.rename({"id": "bag"})
    loop = ActiveLearner(items[rng.permutation(len(items))] if shuffle else items, **settings)
    loop.add(labels[rng.permutation(len(labels))] if shuffle else labels)
    return loop


def proba(loop, classes=CLASSES, **_):
    """By id, with the classes in their first order."""
    made, known = loop.predictions(), loop.classes_.tolist()
    assert (made.proba >= 0).all()
    np.testing.assert_allclose(made.proba.sum(axis=1), 1, atol=1e-6)
    return made.proba[np.argsort(made.ids)][:, [known.index(name) for name in classes if name in known]]


def shift(change, **settings):
    return abs(proba(told(0, **CHANGES[change], **settings), **CHANGES[change]) - proba(told(0, **settings)))


@pytest.mark.parametrize("change", ["rows", "classes"])
@pytest.mark.parametrize("name", [name for name in LEARNERS if name != "agile"])
def test_a_learner(name, change):
    assert shift(change, learner=name).max() < 1e-6


@pytest.mark.parametrize("change", ["rows", "classes"])
@pytest.mark.parametrize("name", list(BAG_LEARNERS))
def test_a_bag_learner(name, change):
    if name == "attention":
        pytest.importorskip("torch")
    assert shift(change, learner=name, bags=True).max() < 1e-4


@pytest.mark.parametrize("change", ["rows", "classes"])
def test_labels_of_bags_and_of_instances(change):
    def both(classes=CLASSES, **more):
        loop, ids = told(0, bags=True, classes=classes, **more), np.arange(60, 100)
        loop.tell(ids, np.take(classes, ids % 8 == 4), level="item")
        made = [loop.predictions(level=level) for level in ("bag", "item")]
        return np.concatenate([each.proba[np.argsort(each.ids), each.scale.code(classes[1])] for each in made])

    np.testing.assert_allclose(both(**CHANGES[change]), both(), atol=1e-3)


@changes
@pytest.mark.parametrize("bags", [False, True])
def test_a_panel_with_features(change, bags):
    assert shift(change, opinions=3, bags=bags).max() < 1e-6


@pytest.mark.parametrize("change", ["rows", "classes"])
@pytest.mark.parametrize("name", list(STRATEGIES))
def test_the_questions(name, change):
    def asked(classes=CLASSES, **more):
        strategy = STRATEGIES[name](wanted=classes[0]) if name == "hunt" else name
        return told(0, strategy=strategy, classes=classes, **more).ask(5).tolist()

    assert asked(**CHANGES[change]) == asked()


@changes
def test_the_plan(change):
    def plan(raters=RATERS, **more):
        made = told(1, opinions=2, raters=raters, **more).plan(10, dict(zip(raters, [1, 2, 3], strict=True)))
        return sorted(zip(made["id"], map(raters.index, made["rater"]), strict=True))

    assert plan(**CHANGES[change]) == plan()


@changes
@pytest.mark.parametrize("opinions", [1, 3])
def test_the_estimate(change, opinions):
    plain, changed = (told(1, opinions=opinions, **more).estimate() for more in ({}, CHANGES[change]))
    assert plain.accuracy > 0.5
    for figure in ("accuracy", "low", "high"):
        assert getattr(changed, figure) == pytest.approx(getattr(plain, figure), abs=1e-6)


def rated(k, *, classes=CLASSES, raters=RATERS, shuffle=False, opinions=3):
    """A study of 60 items with uneven raters, gold for a few items, a prior for one rater, and a score."""
    rng, truth = np.random.default_rng(0), np.arange(60) % k
    item, rater = np.divmod(np.arange(60 * opinions), opinions)
    said = (truth[item] + (rng.random(len(item)) < 0.1 + 0.1 * rater) * rng.integers(1, k, len(item))) % k
    chance = rng.dirichlet(np.ones(k), 60) * 0.7 + 0.3 * np.eye(k)[truth]
    scores = {"id": range(60), **{f"p_{classes[code]}": chance[:, code] for code in range(k)}}
    labels = pl.DataFrame({"id": item, "rater": np.take(raters, rater), "label": np.take(classes, said)})
    consensus = Consensus(positive=classes[1] if k == 2 else None, priors={raters[0]: (8, 2)} if opinions > 2 else None)
    gold = {i: classes[truth[i]] for i in range(4)}
    return consensus.fit(labels[rng.permutation(len(labels))] if shuffle else labels, gold=gold), scores


@pytest.mark.parametrize(("k", "opinions"), [(2, 3), (3, 3), (3, 2)])
def test_every_figure_of_a_reader_study(k, opinions):
    def figures(classes=CLASSES, raters=RATERS, **more):
        found, scores = rated(k, classes=classes, raters=raters, opinions=opinions, **more)
        order = [found.classes_.tolist().index(name) for name in classes[:k]]
        tested, gap = found.evaluate(scores), found.compare(raters[0], "model", scores=scores)["accuracy"]
        matrices = [found.confusion(name)[:, 2:].to_numpy().reshape(k, k, 3) for name in raters[:opinions]]
        each = [tested.accuracy, gap, found.agreement_.fleiss_kappa, *(tested.by_class[code].auc for code in order)]
        parts = [found.proba_[np.argsort(found.ids_)][:, order], *(matrix[order][:, order] for matrix in matrices)]
        return np.concatenate([*parts, *map(astuple, each)], axis=None)

    np.testing.assert_allclose(figures(**EVERY_CHANGE), figures(), atol=1e-5)


@pytest.mark.parametrize("change", ["rows", "raters"])
def test_the_bias_and_noise_of_measurements(change):
    def figures(raters=RATERS, shuffle=False):
        rng, (item, rater) = np.random.default_rng(0), np.divmod(np.arange(120), 3)
        said = rng.normal(size=40)[item] + 0.2 * rater + rng.normal(0, 0.3, 120)
        labels = pl.DataFrame({"id": item, "rater": np.take(raters, rater), "label": said})
        table = Consensus().fit(labels[rng.permutation(120)] if shuffle else labels).raters_
        return [table.row(by_predicate=pl.col("rater") == name)[1:] for name in raters]

    np.testing.assert_allclose(figures(**CHANGES[change]), figures(), rtol=1e-6)


def test_sensitivity_is_for_the_disease_however_it_sorts():
    def positives(ill):
        loop = told(0, opinions=3, bags=True, classes=["normal", ill])
        ratings = loop.ratings
        rows = {"id": ratings.target, "rater": ratings.rater, "label": ratings.scale.values[ratings.label].tolist()}
        found = Consensus().fit(rows).quality_
        return [each.scale.classes[each.positive] for each in (found, loop.quality())]

    for name in ("cancer", "tumour"):
        assert positives(name) == [name, name]


@pytest.mark.parametrize("bags", [False, True])
def test_a_panels_loop_is_the_same_after_saving(bags, tmp_path):
    loop = told(0, opinions=3, bags=bags)
    loop.save(tmp_path / "loop")
    again = load(tmp_path / "loop")
    np.testing.assert_array_equal(proba(again), proba(loop))
    assert (again.estimate(), again.ask(5).tolist()) == (loop.estimate(), loop.ask(5).tolist())
