"""The default bag learner and its parts."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from fewlabels.bags import BagClassifier
from fewlabels.bags.default import views
from fewlabels.bags.default.blend import fit_blend
from fewlabels.bags.default.ridge import fit_ridge, predict_ridge


def generate(n, rule, seed, width=6, gap=5.0):
    """Bags that hold either, both or neither of two concepts, their labels, and which concept each instance is."""
    rng = np.random.default_rng(seed)
    bags, labels, kinds = [], [], []
    for i in range(n):
        held = (i % 2 == 1, i % 4 > 1)
        kind = np.zeros(rng.integers(8, 16), int)
        kind[:2], kind[2:4] = held[0], 2 * held[1]
        bags.append(rng.normal(size=(len(kind), width)) + gap * np.eye(3, width, -1)[kind])
        labels.append(rule(*held))
        kinds.append(kind)
    return bags, np.array(labels), kinds


def first(a, b):
    return a


def instance_auc(model, bags, labels, truth, **settings):
    scores = model.score_instances([bags[i] for i in np.flatnonzero(labels)], **settings)
    return roc_auc_score(np.concatenate([truth[i] for i in np.flatnonzero(labels)]), np.concatenate(scores))


@pytest.mark.parametrize("rule", [np.logical_and, np.logical_or, np.logical_xor])
def test_combinations_of_two_concepts(rule):
    model = BagClassifier().fit(*generate(120, rule, seed=0)[:2])
    bags, labels, kinds = generate(120, rule, seed=1)
    assert model.score(bags, labels) > 0.93
    if rule is np.logical_or:
        assert instance_auc(model, bags, labels, [kind > 0 for kind in kinds]) > 0.97


def test_a_concept_in_the_midst_of_the_background():
    rng = np.random.default_rng(0)
    bags, labels = rng.uniform(-1, 1, size=(160, 8, 4)), np.arange(160) % 2
    bags[1::2, 0] *= 0.05
    model = BagClassifier().fit(bags[:100], labels[:100])
    assert model.score(bags[100:], labels[100:]) > 0.85
    assert instance_auc(model, bags[100:], labels[100:], [np.arange(8) == 0] * 60) > 0.95


def test_the_cause_is_found_whichever_class_sorts_first():
    bags, labels, _ = generate(60, first, seed=0, width=20)
    model = BagClassifier().fit(bags, np.where(labels, "cancer", "normal"))
    bags, labels, kinds = generate(60, first, seed=1, width=20)
    assert instance_auc(model, bags, labels, [kind == 1 for kind in kinds], label="cancer") > 0.97


def test_a_cause_too_faint_to_pick_out_is_found_through_the_mean():
    rng = np.random.default_rng(0)
    bags, labels = rng.normal(size=(100, 200, 10)) + rng.normal(size=(100, 1, 1)), np.arange(100) % 2
    bags[1::2, :40, 0] += 1.2
    model = BagClassifier().fit(bags[:60], labels[:60])
    assert roc_auc_score(labels[60:], model.predict_proba(bags[60:])[:, 1]) > 0.9
    assert instance_auc(model, bags[60:], labels[60:], [np.arange(200) < 40] * 40) > 0.7


def test_probabilities_are_calibrated():
    model = BagClassifier().fit(*generate(200, first, seed=0, gap=2.0)[:2])
    bags, labels, _ = generate(800, first, seed=1, gap=2.0)
    confidence, accuracy = model.predict_proba(bags).max(axis=1).mean(), model.score(bags, labels)
    assert 0.7 < accuracy < 0.95
    assert confidence == pytest.approx(accuracy, abs=0.05)


def test_a_patients_bags_do_not_vouch_for_each_other():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(40), 3)
    bags = rng.normal(size=(40, 1, 10))[patients] + 0.2 * rng.normal(size=(120, 5, 10))
    strangers = rng.normal(size=(200, 1, 10)) + 0.2 * rng.normal(size=(200, 5, 10))
    grouped, ungrouped = (
        BagClassifier().fit(bags, patients % 2, groups=groups).predict_proba(strangers).max(axis=1).mean()
        for groups in (patients, None)
    )
    assert grouped < 0.62 < ungrouped


def test_known_instances_tell_the_cause_from_what_always_comes_with_it():
    def together(seed):
        bags, _, kinds = generate(160, first, seed)
        kept = [i for i in range(160) if i % 4 in (0, 3)]
        return [bags[i] for i in kept], np.arange(80) % 2, [kinds[i] for i in kept]

    bags, labels, _ = together(0)
    new, _, kinds = together(1)
    for cause, marks in (1, {0: 1, 2: 0, 5: 0}), (2, {0: 0, 2: 1, 5: 0}):
        model = BagClassifier().fit(bags, labels, instance_labels=[None, marks] * 4 + [None] * 72)
        assert instance_auc(model, new, labels, [kind == cause for kind in kinds]) > 0.97


def test_very_many_features(monkeypatch):
    monkeypatch.setattr(views, "_WIDEST", 20)
    monkeypatch.setattr(views, "_AXES", 10)
    bags, labels, kinds = generate(80, first, seed=0, width=30, gap=8.0)
    bags = [bag @ np.random.default_rng(0).normal(size=(30, 30)) for bag in bags]
    model = BagClassifier().fit(bags[:40], labels[:40], instance_labels=[None, {0: 1, 5: 0}] + [None] * 38)
    assert instance_auc(model, bags[40:], labels[40:], [kind == 1 for kind in kinds[40:]]) > 0.95


def test_held_out_predictions_are_those_of_refitting_without_each_unit(monkeypatch):
    monkeypatch.setattr("fewlabels.bags.default.ridge._LINEAR_PENALTIES", np.array([0.5]))
    rng = np.random.default_rng(0)
    features, weights, units = rng.normal(size=(30, 4)), rng.uniform(0.5, 2, 30), rng.integers(18, size=30)
    shares = rng.dirichlet([1, 1, 1], 30)
    ridge, held_out = fit_ridge(features, shares * weights[:, None], units, np.arange(30), linear=True)
    prior = np.average(shares, axis=0, weights=weights)
    theirs = Ridge(alpha=0.5 * np.trace(np.cov(features.T, aweights=weights, bias=True)))
    for unit in np.unique(units):
        out = units == unit
        theirs.fit(features[~out], shares[~out], weights[~out])
        np.testing.assert_allclose(held_out[out] + prior, theirs.predict(features[out]), atol=1e-4)
    theirs.fit(features, shares, weights)
    np.testing.assert_allclose(predict_ridge(ridge, features) + prior, theirs.predict(features), atol=1e-4)


def test_the_blend_drops_a_member_that_is_at_chance():
    rng = np.random.default_rng(0)
    labels = np.arange(400) % 2
    # Means of ±0.2 with a deviation of 0.2 give log-odds of 10 times the value, and so a weight of 5.
    members = np.c_[0.4 * labels - 0.2, np.zeros(400)] + 0.2 * rng.normal(size=(400, 2))
    weights, _ = fit_blend(np.stack([-members, members], axis=1), np.eye(2)[labels])
    assert weights == pytest.approx([4.5, 0.3], abs=0.7)
