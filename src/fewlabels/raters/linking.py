"""What the labels of instances say of their bags, and those of bags of their instances.

A plain bag holds no sign. In any other, an unknown share of the labelled instances are signs. So a few marks among
many may be a poor rater's slips, while the same marks from a rater who never slips overturn the bag's label.
"""

import numpy as np
from scipy.special import expit, logit, logsumexp

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.link import Link
from fewlabels.core.ratings import Ratings
from fewlabels.raters.evidence import Evidence, fit_evidence
from fewlabels.raters.vote import SLIP

_SHARES = np.array([0.02, 0.1, 0.3, 0.6, 0.95])
_FINDS = 0.9  # how often a rater whom nothing checks knows a sign for one
_IMAGINED = 20.0  # instances of plain bags, on which a rater only slipped
_ROUNDS = 5
_CERTAIN = 30.0  # log odds
_SURE = 0.998
_BELIEVED = 0.8


def weigh_levels(
    instances: Ratings, owner: Ints, bags: Ratings, link: Link, method: str = "auto"
) -> tuple[Floats, Floats]:
    """For each of `instances.ids` and of `bags.ids`, the log-likelihood of each class from the other level's labels.

    `owner` has the bag of each instance. The results are what `fit_evidence` takes as `linked`.

    Examples
    --------
    >>> from fewlabels.sources import read_ratings
    >>> tiles = read_ratings([("t1", "Ann", "tumour"), ("t2", "Ann", "normal")])
    >>> slides = read_ratings([("a", "Bo", "normal"), ("b", "Bo", "tumour")])
    >>> to_tiles, to_slides = weigh_levels(tiles, np.array([0, 1]), slides, Link(0, np.array([False, True]), np.eye(2)))
    >>> bool(to_tiles[0, 1] < 0 < to_slides[0, 1]), to_slides[1].tolist()
    (True, [0.0, 0.0])
    """
    n, others = len(bags.ids), np.arange(len(bags.scale.classes)) != link.plain
    own, labelled = _own_odds(bags, others, method)
    marks = fit_evidence(instances, method=method)
    sign = np.zeros(len(instances.ids))
    sign[marks.rows] = marks.opinion @ link.signs
    gold = np.bincount(instances.target[instances.gold], minlength=len(sign)) > 0
    blind = np.bincount(instances.target[~instances.hinted], minlength=len(sign)) > 0
    plain, spotless = expit(-own) * labelled, gold.copy()
    for _ in range(1 if marks.models else _ROUNDS):
        if marks.models:
            odds = _judged_odds(marks, sign)
        else:
            odds, spotless = _lone_odds(instances, owner, link.signs, plain)
        odds *= blind  # a guess of the model's that was waved through must not overturn a diagnosis
        odds[gold] = _CERTAIN * np.sign(sign[gold] - 0.5)
        found = _bag_odds(odds, owner, n)
        plain = expit(-own - found) * labelled
    # Where nothing speaks against it, one good mark is enough, however many other instances are plain.
    trusted = np.unique(owner[(spotless & blind | gold) & (sign == 1)])
    trusted = trusted[~labelled[trusted]]
    found[trusted] = np.maximum(found[trusted], -logit(SLIP))
    held = np.interp(1 - plain, [0, 0.5, _BELIEVED], [1e-9, 0.5, 1])[owner]
    sign = sign.clip(SLIP, 1 - SLIP)
    # This takes an instance's chance of being a sign to that chance times its bag's of holding one.
    against = np.log(held * (1 - sign) / (1 - held * sign))
    return np.outer(against, link.signs), np.outer(found, others)


def _own_odds(bags: Ratings, others: Bools, method: str) -> tuple[Floats, Bools]:
    """Each bag's log odds of not being plain from its own labels, and whether it has any."""
    odds, labelled = np.zeros(len(bags.ids)), np.zeros(len(bags.ids), bool)
    if len(bags):
        evidence = fit_evidence(bags, method=method)
        most = _SURE if evidence.models else 1 - SLIP
        odds[evidence.rows], labelled[evidence.rows] = logit((evidence.opinion @ others).clip(1 - most, most)), True
        gold = bags.target[bags.gold]
        odds[gold] = 100 * _CERTAIN * np.sign(odds[gold])
    return odds, labelled


def _judged_odds(marks: Evidence, sign: Floats) -> Floats:
    """Each instance's log-likelihood ratio for being a sign, where raters have checked each other."""
    odds = np.zeros(len(sign))
    usual = (sign[marks.rows].sum() + 1) / (len(marks.rows) + 2)
    odds[marks.rows] = logit(sign[marks.rows].clip(1 - _SURE, _SURE)) - logit(usual)
    return odds


def _lone_odds(instances: Ratings, owner: Ints, signs: Bools, plain: Floats) -> tuple[Floats, Bools]:
    """The same where only plain bags show how often a rater sees signs that are not there.

    A rater is judged on the other bags, or marks could never overturn a bag's label. The second result has the
    instances marked by a rater who has not been caught out.
    """
    said, bag = signs[instances.label.astype(np.intp)], owner[instances.target]
    weight = plain[bag] * ~(instances.gold | instances.hinted)
    pair = np.unique(instances.rater.astype(np.int64) * len(plain) + bag, return_inverse=True)[1]
    false, seen = (
        np.bincount(instances.rater, each)[instances.rater] - np.bincount(pair, each)[pair]
        for each in (weight * said, weight)
    )
    rate = np.minimum((false + _IMAGINED * SLIP) / (seen + _IMAGINED), _FINDS)
    each = np.where(said, np.log(_FINDS / rate), np.log((1 - _FINDS) / (1 - rate)))
    spotless = np.bincount(instances.target, said & (rate < 2 * SLIP), len(owner)) > 0
    return np.bincount(instances.target, each, len(owner)).astype(float), spotless


def _bag_odds(odds: Floats, owner: Ints, n_bags: int) -> Floats:
    """Each bag's log-likelihood ratio for holding a sign.

    It is never below 0. Nobody marks instances at random, so plain ones say nothing of the rest of their bag.
    """
    totals = [np.bincount(owner, np.logaddexp(np.log1p(-share), np.log(share) + odds), n_bags) for share in _SHARES]
    found = np.clip(logsumexp(totals, axis=0) - np.log(len(_SHARES)), 0, _CERTAIN).round(9)
    found[owner[odds >= _CERTAIN]] = _CERTAIN
    return found
