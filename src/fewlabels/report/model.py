"""The report on a model, and its `metrics.json`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.assessment.summary import Assessment
from fewlabels.core.arrays import as_values
from fewlabels.core.cause import named_cause
from fewlabels.core.decision import Goal
from fewlabels.core.items import Items
from fewlabels.report.model_plots import agreement, learning_curves, roc_curves
from fewlabels.report.page import data_url, write_page

_SUSPECTS = 30
_CURVES = 21
_MATRIX = 40


def write_assessment(
    folder: Path,
    assessment: Assessment,
    items: Items,
    goal: Goal,
    facts: Mapping[str, str],
    template: str = "model.html",
    **more: Any,
) -> None:
    """Write `metrics.json` and `report.html`. `facts` says what was read and how the model was made."""
    metrics = {**assessment.as_dict(), **vars(goal)}
    (folder / "metrics.json").write_text(json.dumps(metrics, indent=1, default=str), encoding="utf-8")

    scale, measured = assessment.scale, assessment.scale.kind == "continuous"
    curved = [result for result in assessment.by_class if result.roc]
    if len(scale.classes) == 2 and curved:
        # The two curves mirror each other. Unless one class is named, the rarer is the likelier to be sought.
        rarer = min(reversed(curved), key=lambda result: result.tested)
        named = None if goal.positive is None and items.instances is None else named_cause(scale, goal)
        curved = [rarer if named is None else curved[named]]
    suspects = assessment.suspects[:_SUSPECTS]
    counts = np.array(assessment.confusion)
    write_page(
        folder / "report.html",
        template,
        assessment=assessment,
        estimate=assessment.estimate,
        measured=measured,
        goal=goal,
        facts=facts,
        items=items,
        curved=curved[:_CURVES],
        roc=roc_curves(curved[:_CURVES]) if curved else None,
        curve=learning_curves({"": assessment.curve}, measured) if len(assessment.curve) > 1 else None,
        scatter=agreement(assessment.pairs) if assessment.pairs else None,
        confusion=counts.tolist() if len(counts) <= _MATRIX else [],
        suspects=list(zip(suspects, pictures(items, [suspect.id for suspect in suspects]), strict=True)),
        **more,
    )


def pictures(items: Items, ids: list[Any]) -> list[str | None]:
    """A thumbnail's `src` for each id, where the items have pixels."""
    if items.pixels is None:
        return [None] * len(ids)
    from fewlabels.images.display import item_thumbnail

    rows = items.index.find(as_values(ids)).tolist()
    return [data_url(item_thumbnail(items, row, 96), "image/jpeg") for row in rows]
