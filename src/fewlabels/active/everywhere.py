"""Predictions for every instance or every bag, whichever of them have labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewlabels.active.fitted import Fitted
from fewlabels.core.answers import Level
from fewlabels.core.items import Items
from fewlabels.core.predictions import Predictions
from fewlabels.modelfile.levels import pooled_proba
from fewlabels.sources.tiles import owners


def pool_predictions(fitted: Fitted, labelled: bool) -> Predictions:
    """For a level of the pool. Unless `labelled`, they are the model's own, with no label written over them."""
    items, mix, has_labels = fitted.items, fitted.mix, bool(len(fitted.ratings))
    alone = has_labels and fitted.whole and not (fitted.level == Level.ITEM and fitted.bounded)
    if mix is None or alone or not (len(mix.of_bags) or len(mix.of_instances)):
        return fitted.predictions(None if labelled else items)
    if fitted.level == Level.BAG:
        tiles = fitted.other
        made = pool_predictions(tiles, labelled)
        link = tiles.model().checked_link()
        proba = pooled_proba(link, owners(items, _named(made.ids)), made.belief, len(items))
        if labelled:  # one sign that a rater saw is enough, among however many instances
            proba = replace(mix, lone=link).informed(Level.BAG, items, proba)
        return Predictions(items.ids, proba, made.scale, np.ones(proba.shape[1]))
    made = fitted.model().predictions(mix.pool.items, level="item")
    if not labelled:
        return made
    every = _named(made.ids)
    belief = mix.informed(Level.ITEM, every, made.belief)
    if has_labels:
        belief[every.index.find(items.ids[fitted.evidence.rows])] = fitted.evidence.belief
    return replace(made, belief=belief)


def _named(ids: Any) -> Items:
    return Items(ids, np.empty((len(ids), 0)))
