"""All that training leaves in a folder."""

from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.active.loop import ActiveLearner
from fewlabels.assessment.summary import Assessment
from fewlabels.core.answers import Level, Selected
from fewlabels.core.errors import InputError, listing
from fewlabels.core.ratings import rater_key
from fewlabels.report.bags import cross_validated_columns
from fewlabels.report.map_files import COUNTS, SCORES, MapFiles, earlier_maps
from fewlabels.report.maps import write_maps
from fewlabels.report.model import write_assessment
from fewlabels.sources import describe
from fewlabels.sources.folders import is_ours
from fewlabels.tables import write_table

_ORIGINS = {Selected.GIVEN: "given", Selected.CHOSEN: "chosen by the strategy", Selected.AUDIT: "drawn for the audit"}
OF_A_LEVEL = ("predictions.csv", "metrics.json", "report.html", "raters.csv")


def level_folder(folder: Path, level: Level) -> Path:
    """Where the results of the level that does not lead go."""
    return folder / f"by_{level.name.lower()}"


def earlier_results(folder: Path) -> list[Path]:
    """The maps, the raters' table and the second level's results that an earlier run left."""
    inner = [level_folder(folder, level) for level in Level]
    inner = [each for each in inner if (each / "metrics.json").is_file()]
    tables = [each / name for each in inner for name in OF_A_LEVEL if (each / name).is_file()]
    if all((folder / name).is_file() for name in ("metrics.json", "raters.csv")) and is_ours(folder / "raters.csv"):
        tables.append(folder / "raters.csv")
    return [*tables, *(path for each in (folder, *inner) for path in earlier_maps(each))]


def planned_results(folder: Path, loop: ActiveLearner) -> list[Path]:
    """The files that `write_training` may write, but for the maps. Finding them needs no fit."""
    views, paths = [loop.at(level) for level in loop.levels], [folder / "model.fewlabels"]
    for second, view in enumerate(views):
        names = [name for name in OF_A_LEVEL if name != "raters.csv" or _is_panel(views)]
        names += [SCORES] if view.items.instances is not None else [COUNTS] * (view.items.places is not None)
        paths += map((level_folder(folder, view.items.level) if second else folder).joinpath, names)
    return paths


def _is_panel(views: list[ActiveLearner]) -> bool:
    ratings = [view.ratings for view in views]
    return len({rater_key(name) for each in ratings for name in each.raters[each.rater[~each.gold]]}) > 1


def write_training(folder: Path, loop: ActiveLearner, smooth: float = 0, **page: Any) -> tuple[Assessment, list[str]]:
    """Write `model.fewlabels`, `predictions.csv`, `metrics.json`, `report.html` and, for a panel, `raters.csv`.

    Maps, and the scores of bags' instances, go with them. Where both bags and instances have labels, the level that
    does not lead gets the same in a subfolder. The result has sentences on those.
    """
    views = [loop.at(level) for level in loop.levels] or [loop]
    said = {str(view.ratings.scale.values[code]) for view in views for code in _classes_used(view)}
    if len(said) == 1 or (not said and len(loop.ratings) and np.ptp(loop.ratings.label) == 0):
        raise InputError(
            f"Every label is {listing(said or loop.ratings.label[:1])}. Label more {loop.items.noun}s, until there "
            "are two different labels."
        )
    views[0].model().save(folder / "model.fewlabels")
    panel, facts, more = _is_panel(views), {}, []
    for view in views[1:]:
        inner, noun = level_folder(folder, view.items.level), view.items.noun
        inner.mkdir()
        estimate = _write_level(inner, view, smooth, panel, {}, leads=False)[0].estimate
        more.append(f"The folder {inner.name} has the same for {noun}s, from {view.ratings}. {estimate}")
        facts[f"{noun.title()}s too"] = more[-1]
    assessment, files = _write_level(folder, views[0], smooth, panel, facts, leads=True, **page)
    return assessment, [*files.said, *more]


def _classes_used(loop: ActiveLearner) -> list[int]:
    return np.unique(loop.ratings.label).tolist() if loop.ratings.scale.classes else []


def _write_level(
    folder: Path, loop: ActiveLearner, smooth: float, panel: bool, more: dict[str, str], leads: bool, **page: Any
) -> tuple[Assessment, MapFiles]:
    ratings, settings, items, model = loop.ratings, loop.settings, loop.items, loop.model()
    made = loop.predictions()
    whole = len(made.ids) == len(items)  # the rows may be a sample of large slides
    labelled = np.isin(np.arange(len(items)) if whole else items.index.find(made.ids), ratings.target)
    columns = {**model.columns(items, made), "from": np.where(labelled, "label", "model")}
    if items.instances is not None:
        columns |= cross_validated_columns(model, loop.cross_validated())
    write_table(folder / "predictions.csv", columns)
    # The bags' maps come from the model of instances. Only classes of their own call for more.
    own_classes = items.instances is None and model.other is not None and model.other.scale != model.scale
    mapped = whole and (leads or own_classes)
    files = write_maps(folder, model, items, made, smooth=smooth * leads) if mapped else MapFiles(folder)
    assessment = loop.assess()
    origins = np.bincount(ratings.selected, minlength=len(Selected))
    facts = {
        f"{items.noun.title()}s": describe(items),
        "Labels": str(ratings),
        "Origin of the labels": ", ".join(f"{origins[how]:,} {text}" for how, text in _ORIGINS.items() if origins[how]),
        **more,
        "Learner": f"{settings.learner}, seed {settings.seed}",
    }
    if panel and not ratings.gold.all() and len(ratings.scale.classes) != 1:
        from fewlabels.report.rater_table import write_raters

        page["raters"] = write_raters(folder, loop.quality())
    write_assessment(folder, assessment, items, model.goal, facts, instances=files, **page)
    return assessment, files
