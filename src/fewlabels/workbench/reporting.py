"""A loop's figures, as the progress page and the review queue need them."""

from typing import Any

import numpy as np

from fewlabels.active.loop import ActiveLearner
from fewlabels.core.answers import Level
from fewlabels.core.ids import id_key
from fewlabels.project.learning import Snapshot
from fewlabels.workbench.fits import Report, Suspect, no_report


def report_on(now: Snapshot, loop: ActiveLearner, learns: bool) -> Report:
    """The figures of the leading level. With no model, as for items that are ids alone, only the raters have any."""
    if not learns:
        featured = now.items.features.shape[1]
        empty = no_report("a model needs labels of two classes." if featured else "the items have no features.")
        return Report(empty.estimate, empty.advice, raters=_raters(loop))
    found, number = loop.assess(), {name: number for number, name in now.classes.items()}
    estimate = {name: getattr(found.estimate, name) for name in ("accuracy", "low", "high", "labels")}
    level = Level.ITEM if loop.items.instances is None else Level.BAG
    return Report(
        {**estimate, "text": str(found.estimate)},
        {"stop": bool(found.advice and found.advice.stop), "text": str(found.advice)},
        [{"labels": point.labels, **vars(point.figure)} for point in found.curve],
        _raters(loop),
        [Suspect(level, id_key(s.id), number[s.predicted], s.confidence or 0) for s in found.suspects],
    )


def _raters(loop: ActiveLearner) -> dict[str, dict[str, Any]]:
    ratings = loop.ratings
    if not len(ratings) or np.bincount(ratings.target[~ratings.hinted | ratings.gold], minlength=1).max() < 2:
        return {}
    columns = loop.quality().columns
    figures = zip(*(columns[name].tolist() for name in ("accuracy", "accuracy_low", "accuracy_high")), strict=True)
    return {
        name: {"checked": checked, **dict(zip(("accuracy", "low", "high"), figure, strict=True))}
        for name, checked, figure in zip(columns["rater"].tolist(), columns["checked"].tolist(), figures, strict=True)
        if np.isfinite(figure).all()
    }
