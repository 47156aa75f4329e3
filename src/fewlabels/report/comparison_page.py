"""The files of a comparison."""

from collections.abc import Mapping, Sequence
from inspect import unwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fewlabels.active.strategies import STRATEGIES
from fewlabels.assessment.curve import CurvePoint
from fewlabels.bags.registry import BAG_LEARNERS
from fewlabels.core.errors import count
from fewlabels.learners import LEARNERS
from fewlabels.learners.registry import is_network_file
from fewlabels.report.canvas import legend, plot
from fewlabels.report.model_plots import learning_curves
from fewlabels.report.page import write_page
from fewlabels.report.team_comparison import write_team_page
from fewlabels.studies.comparison import Comparison
from fewlabels.studies.design import Method
from fewlabels.studies.results import Results
from fewlabels.studies.runs import MEASURES
from fewlabels.studies.splits import MOST_TESTED, CrossValidation
from fewlabels.studies.statistics import LEVEL
from fewlabels.studies.verdict import DEFAULT, verdict
from fewlabels.tables import write_table
from fewlabels.tables.frames import to_polars

_TITLES = {"auc": "AUC", "eligible": "Items called ambiguous"}
_UNPLOTTED = {"union"}
_INSIDE = 7


def write_comparison(folder: Path, comparison: Comparison) -> None:
    """Write `curves.csv`, `wins.csv` and `report.html`."""
    for name, table in (("curves.csv", comparison.curves), ("wins.csv", comparison.wins)):
        columns = to_polars({column: table[column] for column in table.columns})
        write_table(folder / name, {c.name: c.round_sig_figs(6) if c.dtype.is_float() else c for c in columns})
    data = {validation.data.name: _described(validation) for validation in comparison.validations}
    if comparison.design.raters:
        write_team_page(folder / "report.html", comparison, data)
        return
    overall, design, chosen = comparison.overall, comparison.design, comparison.verdict.standing.method
    write_page(
        folder / "report.html",
        "comparison.html",
        design=design,
        verdict=comparison.verdict,
        options=_options(chosen, design.objective),
        opening=_curves(
            {str(m): overall.curve(m, overall.measure) for m in (chosen, chosen.baseline)}, overall.measure
        ),
        measure=_title(overall.measure).lower(),
        parts=[_part(results) for results in comparison.results.values()],
        data=data,
        level=LEVEL,
        most_tested=MOST_TESTED,
    )


def _title(name: str) -> str:
    return _TITLES.get(name, name.replace("_", " ").capitalize())


def _options(method: Method, objective: str) -> dict[str, list[str]]:
    """What to add to each command. Nothing for a caller's own objects, which commands cannot take."""
    if method.strategy not in STRATEGIES or not (
        method.learner in (*LEARNERS, *BAG_LEARNERS) or is_network_file(method.learner)
    ):
        return {}
    strategy = [f"--strategy {method.strategy}"] * (method.strategy != DEFAULT.strategy)
    model = [f"--learner {method.learner}"] * (method.learner != DEFAULT.learner)
    model += [f"--objective {objective}"] * (objective != "accuracy")
    return {command: words for command, words in (("suggest", strategy + model), ("train", model)) if words}


@plot
def _curves(axes: Axes, curves: Mapping[str, Sequence[CurvePoint]], name: str) -> None:
    """A line with no figures is left out of the legend, but keeps its colour, so that colours match across plots."""
    unwrap(learning_curves)(axes, curves, measured=name not in ("accuracy", "balanced_accuracy"))
    drawn = {title: line for title, line in zip(curves, axes.lines, strict=True) if np.isfinite(line.get_ydata()).any()}
    legend(axes, list(drawn.values()), list(drawn))
    if len(drawn) <= _INSIDE and (box := axes.get_legend()):
        box.set_bbox_to_anchor(None)
        box.set_loc("best")
    axes.set_ylabel(_title(name))
    if name not in MEASURES:
        axes.set_ylim(bottom=min(0, *(np.nanmin(line.get_ydata()) for line in drawn.values())))


def _part(results: Results) -> dict[str, Any]:
    """What the page shows of one data set, or of all together."""
    learners = []
    for learner in dict.fromkeys(method.learner for method in results.methods):
        methods = [method for method in results.methods if method.learner == learner]
        notes = dict.fromkeys(name for method in methods for name in results.notes(method) if name not in _UNPLOTTED)
        plots = {}
        for name in (results.measure, "auc", *notes):
            curves = {method.strategy: results.curve(method, name) for method in methods}
            if any(np.isfinite(point.figure.value) for curve in curves.values() for point in curve):
                plots[name] = {"title": _title(name), "src": _curves(curves, name)}
        duels = {
            labels: [
                [results.duel(a, b, results.measure, labels) if a != b else None for b in methods] for a in methods
            ]
            for labels in results.checkpoints
        }
        learners.append(
            {
                "name": learner,
                "strategies": [method.strategy for method in methods],
                "curves": [drawn for name, drawn in plots.items() if name in MEASURES],
                "notes": [drawn for name, drawn in plots.items() if name not in MEASURES],
                "duels": duels,
            }
        )
    return {"results": results, "verdict": verdict(results), "learners": learners}


def _described(validation: CrossValidation) -> str:
    data, folds = validation.data, validation.folds
    pool, test = (np.mean([len(getattr(fold, part)) for fold in folds]) for part in ("pool", "test"))
    units = len(np.unique(data.items.units[data.rows]))
    groups = f" in {count(units, 'group')}" if units < len(data.rows) else ""
    labelled = count(len(data.rows), f"labelled {data.items.noun}")
    summary = (
        f"{labelled}{groups}, {count(data.items.features.shape[1], 'feature')}, "
        f"{data.scale}. {count(len(folds), 'run')} a method, with on average {pool:,.0f} to choose from and "
        f"{test:,.0f} to test on."
    )
    return " ".join([summary, *data.items.notes, *data.notes, *validation.notes])
