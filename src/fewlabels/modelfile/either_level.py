"""A model's predictions for items or for bags, whichever of those it had labels for."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fewlabels.core.answers import Level
from fewlabels.core.items import Items
from fewlabels.core.link import Link
from fewlabels.core.predictions import Predictions
from fewlabels.modelfile.levels import instance_proba, pooled_proba, proba_from_scores, within_bags
from fewlabels.sources.gathering import as_bags
from fewlabels.sources.instances import origin_of
from fewlabels.sources.slides import open_slides
from fewlabels.sources.tiles import owners

if TYPE_CHECKING:
    from fewlabels.modelfile.model import Model


def predictions_at(model: "Model", source: Any, level: Any) -> Predictions:
    """See `Model.predictions`."""
    own = model if level is None else model.at(level)
    if own is None and model.level == Level.ITEM:
        return _from_instances(model, _slides_of(source) or model.read(source))
    if own is None:
        items = model.read(source)
        ids, proba = proba_from_scores(model.learner, items, model.score_range, model.score_columns.get("score", 1))
        return _within(model, Predictions(ids, proba, model.scale, np.ones(proba.shape[1])), items)
    if level is not None and own.level == Level.ITEM and (slides := _slides_of(source)) is not None:
        items, (ids, proba) = slides, instance_proba(own.learner, own.recipe, slides)
    else:
        items = own.read(source)
        ids, proba = items.ids, own.proba(items)
    made = Predictions(ids, proba, own.scale, own.class_weights)
    return within_their_bags(own, made, source if isinstance(source, Items) else items)


def within_their_bags(model: "Model", made: Predictions, items: Items) -> Predictions:
    """The predictions of a model's own learner. Those of items heed the model of their bags, if there is one."""
    return made if model.level == Level.BAG or (whole := model.at(Level.BAG)) is None else _within(whole, made, items)


def _within(whole: "Model", made: Predictions, items: Items) -> Predictions:
    if (link := _bounding_link(whole)) is None or not len(items.bag_ids) or None in items.bag_ids.tolist():
        return made
    bags = whole.read(items)
    return within_bags(made, link.signs, bags, whole.proba(bags)[:, link.plain])


def _from_instances(model: "Model", items: Items) -> Predictions:
    """For bags, from a model that had no label of one."""
    link, bags, made = model.checked_link(), as_bags(items), model.predictions(items, Level.ITEM)
    proba = pooled_proba(link, owners(bags, Items(made.ids, made.belief)), made.belief, len(bags))
    return Predictions(bags.ids, proba, model.scale, np.ones(proba.shape[1]))


def _bounding_link(whole: "Model") -> Link | None:
    """The link, if a model of bags has seen enough of them to have a say in its instances' classes."""
    from fewlabels.assessment.sample import MIN_LABELS

    link = whole.link
    if link is None and len(whole.scale.classes) == 2:
        cause = whole.score_columns["score"]
        link = Link(1 - cause, np.arange(2) == cause, np.eye(2))
    return link if link is not None and link.binds and len(whole.seen.items) >= MIN_LABELS else None


def _slides_of(source: Any) -> Items | None:
    """A source that has an array for each slide, unread."""
    found = origin_of(source) if isinstance(source, Items) else open_slides(source)
    return found if found is not None and found.instances is not None else None
