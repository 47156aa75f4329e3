"""The page of a comparison of ways to use a team."""

from inspect import unwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fewlabels.report.canvas import plot
from fewlabels.report.model_plots import learning_curves
from fewlabels.report.page import write_page
from fewlabels.studies.comparison import Comparison
from fewlabels.studies.design import Method
from fewlabels.studies.policies import PLAN
from fewlabels.studies.results import Results
from fewlabels.studies.runs import SPENT
from fewlabels.studies.statistics import LEVEL


def write_team_page(path: Path, comparison: Comparison, data: dict[str, str]) -> None:
    """Write the report. `data` describes each data set."""
    raters, overall = comparison.design.raters, comparison.overall
    assert raters is not None
    several = len({method.learner for method in overall.methods}) > 1
    titles = {method: str(method) if several else method.strategy for method in overall.methods}
    plan = next((each.method for each in overall.standings if each.method.strategy.startswith(PLAN)), None)
    accuracies = [None] * len(raters.names) if raters.accuracies is None else raters.accuracies.tolist()
    team: list[dict[str, Any]] = [
        {"name": name, "cost": cost, "accuracy": accuracy, "spent": _spent(overall, plan, name)}
        for name, cost, accuracy in zip(raters.names.tolist(), raters.costs.tolist(), accuracies, strict=True)
    ]
    write_page(
        path,
        "team.html",
        design=comparison.design,
        verdict=comparison.verdict,
        measure=overall.measure.replace("_", " "),
        parts=[{"results": results, "plot": _curves(results, titles)} for results in comparison.results.values()],
        titles=titles,
        team=team,
        simulated=raters.accuracies is not None,
        modelled=comparison.validations[0].modelled,
        data=data,
        level=LEVEL,
    )


def _spent(results: Results, plan: Method | None, name: Any) -> float | None:
    """What a rater had cost by the end of a plan, on average."""
    if plan is None or f"{SPENT}{name}" not in results.notes(plan):
        return None
    return float(np.mean([runs[:, -1].mean() for runs in results.runs(plan, f"{SPENT}{name}")]))


@plot
def _curves(axes: Axes, results: Results, titles: dict[Method, str]) -> None:
    unwrap(learning_curves)(axes, {title: results.curve(method, results.measure) for method, title in titles.items()})
    axes.set(xscale="linear", xlabel="Cost", ylabel=results.measure.replace("_", " ").capitalize())
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter("{x:,.0f}")
