"""Predictions at one level from a model of the other."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from fewlabels.core.arrays import Bools, Floats, Ints, Values
from fewlabels.core.bags import Bags
from fewlabels.core.errors import InputError
from fewlabels.core.ids import IdIndex
from fewlabels.core.items import Items, Recipe
from fewlabels.core.learner import Learner
from fewlabels.core.link import Link
from fewlabels.core.predictions import Predictions
from fewlabels.core.progress import track
from fewlabels.learners.logistic import softmax
from fewlabels.sources.instances import instances_of, origin_of
from fewlabels.sources.tiles import owners, tile_blocks

ODDS_RANGE = (-4.0, 4.0)
"""The log odds of a plain and of a telling instance."""

_FLOOR, _LEAST_HELD = 1e-6, 0.1


def instance_proba(learner: Learner, recipe: Recipe, items: Items) -> tuple[Values, Floats]:
    """The id and probabilities of every instance of some tiles, slides or bags, from a learner of instances."""
    parts = [(tiles.ids, learner.proba(tiles)) for tiles in tile_blocks(items, recipe)]
    return np.concatenate([ids for ids, _ in parts]), np.vstack([proba for _, proba in parts])


def pooled_proba(link: Link, owner: Ints, proba: Floats, n_bags: int) -> Floats:
    """Each bag's probabilities from those of its instances. An empty bag gets the mean of the others'."""
    order = np.argsort(owner, kind="stable")[np.count_nonzero(owner < 0) :]
    held, sizes = np.unique(owner[order], return_counts=True)
    found = link.pooled(Bags(proba[order], np.r_[0, sizes.cumsum()]))
    pooled = np.tile(found.mean(axis=0), (n_bags, 1))
    pooled[held] = found
    return pooled


def proba_from_scores(learner: Any, bags: Items, score_range: Floats | None, cause: int) -> tuple[Values, Floats]:
    """The id and probabilities of every instance, from a bag learner's scores.

    No instance has a label to calibrate them on, so the ends of the maps' colour scale stand for `ODDS_RANGE`.
    """
    if score_range is None:
        raise InputError(f"{type(learner).__name__} sees only whole bags, so it cannot score instances. Use auto.")
    instances, rows = instances_of(bags), track(range(len(bags)), "Scoring instances", len(bags))
    scores = np.vstack([learner.instance_scores(bags, row) for row in rows])
    odds = ODDS_RANGE[0] + np.ptp(ODDS_RANGE) * (scores - score_range[0]) / np.maximum(
        np.ptp(score_range, axis=0), _FLOOR
    )
    if odds.shape[1] == 2:
        odds[:, 1 - cause] = 0
    ids, proba = pl.concat([instances.members(row)["id"] for row in range(len(bags))]).to_numpy(), softmax(odds)
    if (tiles := origin_of(bags)).instances is not None:
        return ids, proba
    ordered = np.tile(proba.mean(axis=0), (len(tiles), 1))
    ordered[tiles.index.find(ids)] = proba
    return tiles.ids, ordered


def within_bags(made: Predictions, signs: Bools, bags: Items, plain: Floats) -> Predictions:
    """Instances' predictions, with the odds of a sign lowered in each bag that is likelier `plain` than not.

    A bag's model may be wrong, so the odds fall tenfold at most, and a clear sign still shows.
    """
    held = np.append(np.clip(2 * (1 - plain), _LEAST_HELD, 1), 1)[owners(bags, Items(made.ids, made.belief))]
    odds = made.belief * np.where(signs, held[:, None], 1)
    return replace(made, belief=odds / odds.sum(axis=1, keepdims=True))


class InstanceOdds:
    """Predictions for the instances of some bags, in the place of a bag learner. Its scores are log odds."""

    def __init__(self, made: Predictions, link: Link) -> None:
        self._index, self._shares = IdIndex(made.ids), (made.belief @ link.speaks).clip(_FLOOR, 1 - _FLOOR)

    def instance_scores(self, bags: Items, row: int) -> Floats:
        """The scores in one bag, of shape (instances, classes of bags)."""
        shares = self._shares[self._index.find(instances_of(bags).members(row)["id"].to_numpy())]
        return np.log(shares / (1 - shares))
