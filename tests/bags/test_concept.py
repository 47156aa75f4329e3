"""The methods that look for a concept, on bags in which one was planted."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from fewlabels.bags import EMDD, DiverseDensity, Naive, NoisyOr, Rectangles, RelabellingSVM, WitnessSVM
from fewlabels.core.errors import InputError

METHODS = [
    DiverseDensity(restarts=8),
    EMDD(restarts=8),
    Rectangles(),
    NoisyOr(),
    Naive("max"),
    RelabellingSVM(),
    WitnessSVM(),
]
each_method = pytest.mark.parametrize("method", METHODS, ids=lambda method: type(method).__name__)


def planted(n=40, size=5, seed=0, concept=(3.0, -3.0)):
    """Every other bag has the concept as its first instance. The last two features are noise."""
    rng = np.random.default_rng(seed)
    bags, labels = rng.normal(size=(n, size, 4)), np.arange(n) % 2
    bags[1::2, 0, :2] = concept + 0.2 * rng.normal(size=(n // 2, 2))
    return bags, labels


def found(model, bags, **which):
    return np.mean([scores.argmax() == 0 for scores in model.score_instances(bags, **which)])


@each_method
@pytest.mark.parametrize("names", [(0, 1), ("normal", "tumour"), ("normal", "cancer")])
def test_the_concept_is_found_however_its_class_sorts(method, names):
    (bags, labels), (new, truth), names = planted(), planted(seed=1), np.array(names)
    model = clone(method).fit(bags, names[labels])
    assert np.mean(model.predict(new) == names[truth]) >= 0.85
    assert found(model, new[1::2], label=names[1]) >= 0.95


def test_the_positive_class_can_be_named():
    bags, labels = planted()
    assert DiverseDensity(positive=0).fit(bags, 1 - labels).concept_[:2] == pytest.approx([3, -3], abs=0.3)
    with pytest.raises(InputError, match=r"'ill'.*'0', '1'"):
        DiverseDensity(positive="ill").fit(bags, labels)


@pytest.mark.parametrize("method", [DiverseDensity(), EMDD()], ids=repr)
def test_the_point_and_scales_are_in_the_given_units(method):
    bags, labels = planted(n=60)
    units = np.array([10, 0.1, 1, 1])
    bags = np.dstack([np.full((60, 5), 7.0), bags * units + 100])
    model = method.fit(bags, labels)
    assert (model.concept_[1:3] - 100) / units[:2] == pytest.approx([3, -3], abs=0.4)
    assert np.isnan(model.concept_[0])
    assert model.scales_[0] == 0
    assert (model.scales_[1:3] * units[:2]).min() > 3 * model.scales_[3:].max()

    chances = np.exp(-np.nansum((model.scales_ * (bags - model.concept_)) ** 2, axis=2))
    by_formula = chances.max(axis=1) if isinstance(model, EMDD) else 1 - (1 - chances).prod(axis=1)
    assert model.predict_proba(bags)[:, 1] == pytest.approx(by_formula, abs=1e-4)


def test_a_rare_concept_in_large_bags_is_found():
    bags, labels = planted(n=16, size=400, concept=(5.0, -5.0))
    assert DiverseDensity(restarts=4).fit(bags, labels).concept_[:2] == pytest.approx([5, -5], abs=0.5)


def test_a_start_that_negative_bags_also_hold_is_left():
    bags = np.ones((6, 3, 2))
    assert DiverseDensity().fit(bags, [0, 1] * 3).predict_proba(bags) == pytest.approx(0.5, abs=0.05)


def test_each_of_three_classes_has_its_own_concept():
    concepts = [(4.0, 0.0), (-4.0, 0.0), (0.0, 4.0)]
    bags = np.concatenate([planted(seed=k, concept=concept)[0][1::2] for k, concept in enumerate(concepts)])
    model = DiverseDensity(restarts=8).fit(bags, np.repeat(list("abc"), 20))
    assert model.concept_[:, :2] == pytest.approx(np.array(concepts), abs=0.7)


def test_the_box_holds_the_concept_and_no_negative_instance():
    bags, labels = planted()
    box = Rectangles().fit(bags, labels)
    inside = ((box.lower_ <= bags) & (bags <= box.upper_)).all(axis=2)
    assert inside.any(axis=1).tolist() == (labels == 1).tolist()
    assert np.isinf(box.lower_[2:]).all()


@each_method
def test_known_instances_tell_the_concept_from_its_companion(method):
    bags, labels = planted(n=30)
    bags[1::2, 1, :2] = -bags[1::2, 0, :2]
    for concept, companion in ((0, 1), (1, 0)):
        known = [{concept: 1, companion: 0} if label and i < 24 else None for i, label in enumerate(labels)]
        scores = np.array(clone(method).fit(bags, labels, instance_labels=known).score_instances(bags[25::2]))
        assert (scores[:, concept] > scores[:, companion]).all()


@pytest.mark.parametrize("method", [Naive, RelabellingSVM, WitnessSVM])
@pytest.mark.parametrize(
    "learner", ["logistic", SVC(), KNeighborsClassifier(), ExtraTreesClassifier(5, min_samples_leaf=3)], ids=str
)
def test_any_classifier_serves(method, learner):
    (bags, labels), (new, _) = planted(n=24), planted(seed=1)
    scores = np.array(method(learner=learner).fit(bags, labels).score_instances(new[1::2]))
    assert roc_auc_score(np.tile(np.arange(5) == 0, 20), scores.ravel()) > 0.9


@pytest.mark.parametrize("method", [RelabellingSVM(), WitnessSVM()], ids=repr)
def test_relabelling_clears_the_background_of_positive_bags(method):
    bags, labels = planted()
    scores = np.array(method.fit(bags, labels).score_instances(bags[1::2]))
    assert (scores[:, 0] > 0).all()
    unrelabelled = np.array(Naive().fit(bags, labels).score_instances(bags[1::2]))
    assert np.mean(scores[:, 1:] > 0) < np.mean(unrelabelled[:, 1:] > 0) - 0.1


@pytest.mark.parametrize(
    ("rule", "combine"),
    [
        ("max", lambda odds: odds.max(axis=1)),
        ("mean", lambda odds: (1 / (1 + np.exp(-odds))).mean(axis=1)),
        ("vote", lambda odds: (odds > 0).mean(axis=1)),
        ("quantile", lambda odds: np.median(odds, axis=1)),
    ],
)
def test_a_naive_bag_follows_its_rule(rule, combine):
    bags, labels = planted()
    model = Naive(rule, quantile=0.5, learner="logistic").fit(bags, labels)
    odds = np.diff(np.log(model.predict_proba(bags)))[:, 0]
    assert np.corrcoef(odds, combine(np.array(model.score_instances(bags))))[0, 1] == pytest.approx(1)


@pytest.mark.parametrize(
    "method",
    [
        Naive("median"),
        Naive(quantile=2),
        DiverseDensity(restarts=0),
        Rectangles(tau=1),
        NoisyOr(-1),
        WitnessSVM(cost=0),
    ],
    ids=repr,
)
def test_a_bad_setting_is_refused(method):
    with pytest.raises(InputError, match=r"Give a|Choose from"):
        method.fit(*planted(n=8))
