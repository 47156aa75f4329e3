"""Where in a bag the cause lies: a score for each instance, and the slide that decides for a patient."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.cause import learnt_cause
from fewlabels.core.errors import InputError
from fewlabels.core.items import Items
from fewlabels.core.learner import Learner
from fewlabels.core.progress import track
from fewlabels.sources.instances import instances_of
from fewlabels.sources.places import placed

MOST_SMOOTHING = 10.0

_BAGS_A_CLASS = 8


def check_smoothing(smooth: float, bags: Items) -> None:
    """Refuse a width that makes no sense for these items. Call it before long work."""
    if not 0 <= smooth <= MOST_SMOOTHING:
        raise InputError(f"The smoothing is {smooth}. Give a number of tiles from 0 to {MOST_SMOOTHING:g}, such as 1.")
    if smooth and bags.instances is None:
        raise InputError("Smoothing is for the instance scores of bags, and these are single items. Leave it out.")
    if smooth and "x" not in instances_of(bags).members(int(instances_of(bags).sizes.argmax())).columns:
        raise InputError(f"Smoothing needs places, and there are none in {bags.source}. Leave it out.")


def scored_bags(learner: Any, bags: Items, columns: dict[str, int], smooth: float = 0) -> Iterator[pl.DataFrame]:
    """For each bag in turn, its members with the scores of some classes. `columns` gives each its name and class."""
    from fewlabels.bags.smoothing import smooth_scores

    check_smoothing(smooth, bags)
    instances = instances_of(bags)
    for row in track(range(len(bags)), "Scoring instances", len(bags)):
        members = instances.members(row)
        scores = learner.instance_scores(bags, row)[:, list(columns.values())]
        for _, rows, places in placed(members) if smooth else ():
            scores[rows] = smooth_scores(scores[rows], places, smooth)
        yield members.with_columns(**dict(zip(columns, scores.T.astype(np.float32), strict=True)))


def score_scale(learner: Any, bags: Items, rows: Ints, belief: Floats) -> tuple[Floats | None, int]:
    """For each class, the scores of a plain and of a telling instance; and which of two classes has the cause.

    Both come from a few labelled bags of every class. Maps share this scale. One that was stretched to its own
    scores would show hot spots in a healthy slide.
    """
    if not getattr(learner, "scores_instances", False):
        return None, 1
    order = np.argsort(bags.index.lots("score range")[rows])
    rows, labels = rows[order], belief.argmax(axis=1)[order]
    samples = [rows[labels == label][:_BAGS_A_CLASS].tolist() for label in np.unique(labels)]
    scored = [[learner.instance_scores(bags, row) for row in sample] for sample in samples]
    scored = [held for each in scored if (held := [scores for scores in each if len(scores)])]
    if not scored:
        return None, 1
    peaks = [np.median([scores.max(axis=0) for scores in each], axis=0) for each in scored]
    low = np.quantile(np.vstack([scores for each in scored for scores in each]), 0.02, axis=0)
    return np.array([low, np.max([low, *peaks], axis=0)]), learnt_cause(learner, peaks)


def deciding_slides(learner: Learner, bags: Items, chosen: Ints) -> list[str | None] | None:
    """For each bag, the slide that on its own speaks most for the `chosen` class. None if the bags are the slides."""
    if not instances_of(bags).merged:
        return None
    instances, found = instances_of(bags), []
    for row in track(range(len(bags)), "Finding the deciding slides", len(bags)):
        slides = instances.members(row)["bag"]
        names, best = slides.unique(maintain_order=True).to_list(), 0
        if len(names) > 1:
            bag = instances[row]
            parts = [bag[(slides == name).to_numpy()] for name in names]
            alone = Items(np.array(names, object), np.empty((len(names), 0)), instances=parts)
            best = int(learner.proba(alone)[:, chosen[row]].argmax())
        found.append(names[best] if names else None)
    return found
