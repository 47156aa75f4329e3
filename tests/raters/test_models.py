"""The rater models against formulas worked the slow way, and against simulated raters whose habits are known."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.metrics import cohen_kappa_score

from fewlabels.raters import Consensus
from fewlabels.raters.suspects import pairwise_kappa


def fit(table, method="auto", gold=None, **settings):
    item, rater = np.indices(table.shape).reshape(2, -1)
    return Consensus(method, **settings).fit({"id": item, "rater": rater, "label": table.ravel()}, gold=gold)


def right(fitted, truth):
    return np.mean(fitted.labels_ == truth)


def flipped(truth, accuracies, rng):
    return truth[:, None] ^ (rng.random((len(truth), np.shape(accuracies)[-1])) > accuracies)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_dawid_skene_with_no_prior_reaches_the_maximum_likelihood(rng):
    says = flipped(rng.integers(2, size=150), [0.9, 0.8, 0.7, 0.65], rng)

    def loss(theta):
        share, sensitivity, specificity = expit(theta[0]), expit(theta[1:5]), expit(theta[5:])
        ill = np.where(says, sensitivity, 1 - sensitivity).prod(axis=1)
        well = np.where(says, 1 - specificity, specificity).prod(axis=1)
        return -np.log(share * ill + (1 - share) * well).sum()

    best = minimize(loss, np.r_[0, np.ones(8)])
    assert fit(says, "dawid-skene", priors="none", max_iter=1000).log_likelihood_ == pytest.approx(-best.fun, abs=1e-3)


def test_one_step_with_beta_priors_is_raykars_formula(rng):
    says = flipped(rng.integers(2, size=30), [0.9, 0.8, 0.7], rng)
    mu = says.mean(axis=1)
    alpha = (5 - 1 + mu @ says) / (5 + 2 - 2 + mu.sum())
    beta = (4 - 1 + (1 - mu) @ (1 - says)) / (4 + 3 - 2 + (1 - mu).sum())
    odds = says @ np.log(alpha / (1 - beta)) + (1 - says) @ np.log((1 - alpha) / beta)
    odds += np.log((mu.sum() + 1) / ((1 - mu).sum() + 1))
    priors = {rater: {"sensitivity": (5, 2), "specificity": (4, 3)} for rater in range(3)}
    np.testing.assert_allclose(fit(says, "dawid-skene", priors=priors, max_iter=1).proba_[:, 1], expit(odds))


def test_bwa_follows_its_formula(rng):
    says = rng.integers(3, size=(40, 4))
    votes = np.eye(3)[says]
    z = votes.mean(axis=1)
    rate = 4 * 15 * np.mean(z * (1 - z)) * (1 - 1 / 3)
    for _ in range(5):
        v = (15 + 40) / (rate + np.square(z[:, None] - votes).sum(axis=0))
        z = (z.mean(axis=0) + (v * votes).sum(axis=1)) / (1 + v.sum(axis=0))
    np.testing.assert_allclose(fit(says, "bwa", max_iter=5, tol=0).proba_, z / z.sum(axis=1, keepdims=True))


def test_pairwise_kappa_is_cohens(rng):
    says = flipped(rng.integers(2, size=80), [0.9, 0.8, 0.3], rng)
    kappa = pairwise_kappa(fit(says, "pooled").evidence_.model.panel, np.array([2, 0]))[0]
    assert kappa[0, 1] == pytest.approx(cohen_kappa_score(says[:, 2], says[:, 0]))


@pytest.mark.parametrize("copies", [2, 3, 4])
@pytest.mark.parametrize(("faithful", "least"), [(1.0, 0.86), (0.993, 0.8)])
def test_raters_who_copy_each_other_are_discounted(rng, copies, faithful, least):
    truth = rng.integers(2, size=500)
    shared = flipped(truth, [0.65], rng)[:, 0]
    says = np.c_[flipped(truth, [0.8] * 3, rng), flipped(shared, [faithful] * copies, rng)]
    fitted = fit(says)
    assert [sorted(group) for group in fitted.evidence_.model.groups_] == [list(range(3, 3 + copies))]
    assert right(fitted, truth) > least > right(fit(says, "dawid-skene"), truth)


@pytest.mark.parametrize(
    ("experts", "skill", "lead"), [(3, 0.9, 0.05), (3, 0.95, 0.05), (3, 0.98, 0.05), (2, 0.95, -0.04)]
)
def test_experts_who_agree_are_not_taken_for_copiers(rng, experts, skill, lead):
    truth = rng.integers(2, size=500)
    says = np.c_[flipped(truth, [skill] * experts, rng), flipped(flipped(truth, [0.7], rng)[:, 0], [0.87] * 3, rng)]
    share = says.mean(axis=1)
    vote = np.mean(np.where(share == 0.5, 0.5, (share > 0.5) == truth))
    assert right(fit(says), truth) > vote + lead


def test_gold_tells_agreeing_experts_from_copiers(rng):
    truth = rng.integers(2, size=500)
    says = np.c_[flipped(truth, [0.96] * 3, rng), flipped(flipped(truth, [0.7], rng)[:, 0], [0.85] * 3, rng)]
    assert right(fit(says, gold=dict(enumerate(truth[:30].tolist()))), truth) > 0.97


def test_independent_raters_get_the_simple_model(rng):
    assert fit(flipped(rng.integers(2, size=500), [0.9, 0.85, 0.7, 0.6, 0.6], rng)).method_ == "pooled"


def test_hard_items_are_found_and_temper_the_confidence(rng):
    truth, hard = rng.integers(2, size=800), rng.random(800) < 0.3
    says = flipped(truth, np.where(hard[:, None], 0.55, np.full(9, 0.96)), rng)
    fitted, plain = fit(says), fit(says, "dawid-skene")
    assert "difficulty" in fitted.method_
    assert np.log(fitted.proba_[range(800), truth]).mean() > np.log(plain.proba_[range(800), truth]).mean() + 0.05
    model = fit(says, "difficulty").evidence_.model
    easy = model.within_[-1, range(800), truth]
    assert easy[~hard].mean() > easy[hard].mean() + 0.4


def test_readers_who_all_miss_cases_are_not_held_to_the_vote(rng):
    truth = (rng.random(3000) < 0.4).astype(int)
    says = flipped(truth, np.where(truth[:, None], [0.6, 0.55, 0.7], 0.97), rng)
    assert right(fit(says), truth) > right(fit(says, "majority"), truth) + 0.03


@pytest.mark.parametrize("method", ["auto", "dawid-skene"])
@pytest.mark.parametrize("told", ["gold", "priors"])
def test_outside_knowledge_overturns_a_wrong_majority(rng, method, told):
    truth = rng.integers(2, size=400)
    says = flipped(truth, [0.9, 0.85, 0.15, 0.15, 0.1], rng)
    known = {"gold": dict(enumerate(truth[:10].tolist())), "priors": {0: (19, 3)}}
    assert right(fit(says, method, **{told: known[told]}), truth) > 0.95


def test_ordinal_cuts_that_cross_give_no_negative_chance(rng):
    says = np.c_[rng.choice([0, 4], 300), rng.integers(5, size=300), rng.integers(1, 4, size=300)]
    proba = fit(says, kind="ordinal").proba_
    assert proba.min() >= 0
    np.testing.assert_allclose(proba.sum(axis=1), 1)


def measured(rng, n=500):
    truth = rng.normal(20, 5, n)
    return truth, [3, -3, 0, 0] + np.outer(truth, [1.2, 0.8, 1, 1]) + rng.normal(size=(n, 4)) * [1, 1, 2, 4]


def test_each_raters_offset_scale_and_precision_are_recovered(rng):
    truth, says = measured(rng)
    fitted = fit(says)
    model = fitted.evidence_.model
    np.testing.assert_allclose(model.scale_, [1.2, 0.8, 1, 1], atol=0.08)
    np.testing.assert_allclose(model.offset_ + 20 * model.scale_, [27, 13, 20, 20], atol=0.4)
    np.testing.assert_allclose(model.precision_**-0.5, [1, 1, 2, 4], rtol=0.2)
    assert np.std(fitted.labels_ - truth) == pytest.approx(fitted.std_.mean(), rel=0.2)
    assert np.std(fitted.labels_ - truth) < 0.7 * np.std(says.mean(axis=1) - truth)


@pytest.mark.parametrize("fault", ["slips", "opposite", "guesses"])
def test_measurements_survive_a_bad_rater(rng, fault):
    truth, says = measured(rng)
    says[:, 2] = {
        "slips": says[:, 2] * np.where(rng.random(500) < 0.02, 10, 1),
        "opposite": 40 - says[:, 2],
        "guesses": rng.permutation(says[:, 2]),
    }[fault]
    assert np.sqrt(np.mean(np.square(fit(says).labels_ - truth))) < 0.85


def test_gold_removes_a_bias_that_all_raters_share(rng):
    truth, says = measured(rng)
    fitted = fit(1.3 * says + 4, gold=dict(enumerate(truth[:15].tolist())))
    assert np.sqrt(np.mean(np.square(fitted.labels_ - truth))) < 1


def test_the_units_of_measurement_do_not_matter(rng):
    says = measured(rng, 50)[1]
    np.testing.assert_allclose(fit(says * 1e-9 + 1e-6, kind="continuous").labels_, fit(says).labels_ * 1e-9 + 1e-6)
