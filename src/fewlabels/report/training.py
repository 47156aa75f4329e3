"""All that training leaves in a folder."""

from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.active.loop import ActiveLearner
from fewlabels.assessment.summary import Assessment
from fewlabels.core.answers import Selected
from fewlabels.core.errors import InputError, listing
from fewlabels.report.bags import cross_validated_columns
from fewlabels.report.maps import write_maps
from fewlabels.report.model import write_assessment
from fewlabels.sources import describe
from fewlabels.tables import write_table

_ORIGINS = {Selected.GIVEN: "given", Selected.CHOSEN: "chosen by the strategy", Selected.AUDIT: "drawn for the audit"}


def write_training(folder: Path, loop: ActiveLearner, smooth: float = 0, **page: Any) -> tuple[Assessment, list[str]]:
    """Write `model.fewlabels`, `predictions.csv`, `metrics.json`, `report.html` and, for a panel, `raters.csv`.

    Maps, and the scores of bags' instances, go with them. The result has sentences on those.
    """
    ratings, settings = loop.ratings, loop.settings
    if len(ratings) and np.ptp(ratings.label) == 0:
        only = ratings.scale.classes[ratings.label[0]] if ratings.scale.classes else ratings.label[0]
        raise InputError(
            f"Every label is {listing([only])}. Label more {loop.items.noun}s, until there are two different labels."
        )
    model = loop.model()
    model.save(folder / "model.fewlabels")
    labelled = np.isin(np.arange(len(loop.items)), ratings.target)
    made = loop.predictions()
    columns = {**model.columns(loop.items, made), "from": np.where(labelled, "label", "model")}
    if loop.items.instances is not None:
        columns |= cross_validated_columns(model, loop.cross_validated())
    write_table(folder / "predictions.csv", columns)
    instances = write_maps(folder, model, loop.items, made, smooth=smooth)
    assessment = loop.assess()
    origins = np.bincount(ratings.selected, minlength=len(Selected))
    facts = {
        f"{loop.items.noun.title()}s": describe(loop.items),
        "Labels": str(ratings),
        "Origin of the labels": ", ".join(f"{origins[how]:,} {text}" for how, text in _ORIGINS.items() if origins[how]),
        "Learner": f"{settings.learner}, seed {settings.seed}",
    }
    if len(np.unique(ratings.rater[~ratings.gold])) > 1:
        from fewlabels.raters.quality import Quality
        from fewlabels.raters.study import Study
        from fewlabels.report.rater_table import write_raters

        named = settings.goal.positive is not None and len(ratings.scale.classes) == 2
        positive = settings.goal.positive_in(ratings.scale) if named else None
        quality = Quality(Study(ratings, made.belief, loop.items.units, seed=settings.seed), positive)
        page["raters"] = write_raters(folder, quality)
    write_assessment(folder, assessment, loop.items, settings.goal, facts, instances=instances, **page)
    return assessment, instances.said
