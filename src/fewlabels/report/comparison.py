"""`fewlabels.compare`: which strategy and learner suit your data."""

import os
from pathlib import Path
from typing import Any

from fewlabels.core.decision import Objective
from fewlabels.core.errors import InputError
from fewlabels.core.outputs import check_writable, whole_folder
from fewlabels.core.scale import Kind
from fewlabels.core.workers import workers
from fewlabels.studies.comparison import Comparison, run_comparison
from fewlabels.studies.datasets import first_table, read_data_sets
from fewlabels.studies.design import Design, methods_of
from fewlabels.studies.splits import CrossValidation
from fewlabels.studies.teams import Raters


def compare(
    data: Any,
    strategies: Any = None,
    learners: Any = None,
    *,
    labels: Any = None,
    kind: Kind | None = None,
    costs: Any = None,
    accuracies: Any = None,
    replay: bool = False,
    budget: int | None = None,
    batch: int | None = None,
    folds: int = 5,
    repeats: int = 4,
    pool: int = 3000,
    audit: float = 0.0,
    objective: Objective = "accuracy",
    random_state: int = 0,
    jobs: int = -1,
    reuse: bool = True,
    out: str | os.PathLike[str] | None = None,
) -> Comparison:
    """Try each strategy with each learner on labelled data, by repeated cross-validation with the labels hidden.

    Parameters
    ----------
    data : source, (X, y) or (X, y, groups); or a list of those, or a dict of them by name
        A source is a path, a dataframe or `Items`, with a `label` column. Unlabelled items are left out. Labels
        may be those of bags.
    strategies, learners : name or object; or a list of those, or a dict of them by name
        The strategy "random" is added, as the baseline. A learner may be any scikit-learn classifier. By default
        they are "auto", "uncertainty", "pal" and "coa", with "auto" and "logistic"; for a team, "auto" with "auto".
    labels : path or dataframe, optional
        The labels of a single source, such as a folder of images.
    kind : {"categorical", "ordinal"}, optional
        For classes whose names are decimals.
    costs : dict or table, optional
        A team, as for `ActiveLearner.plan`. Planning is then compared with the usual ways to use it, by cost.
    accuracies : dict, optional
        How often each rater of the team is right, to simulate them.
    replay : bool
        Use the raters' real ratings, among the labels. With no `costs`, every rater costs 1.
    budget, batch : int, optional
        How many labels a run asks for in all, starting from none, and in each round: by default 100 and 10. For a
        team they are costs: by default that of 300 of the cheapest labels, in ten rounds.
    folds, repeats : int
        Each method has a run for each fold of each repeat.
    pool : int
        The most items that a run may choose from.
    audit : float
        The share of the labels that is drawn at random. `ActiveLearner` has 0.2, for its estimate of accuracy.
    objective : {"accuracy", "balanced"}
        What the loop aims at, and what methods are ranked by.
    random_state : int
    jobs : int
        How many cores to use, or -1 for all. The results do not depend on it. For a cluster, see `workers`.
    reuse : bool
        Whether to keep finished runs in the user's cache folder, and to take them from there.
    out : path, optional
        A folder for `curves.csv`, `wins.csv` and `report.html`.

    Returns
    -------
    Comparison
        With the tables `summary`, `curves`, `wins` and `runs`, and a `verdict`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> found = compare(load_iris(return_X_y=True), "pal", "parzen", budget=6, batch=1, repeats=2)
    >>> found.summary["strategy"].to_list()
    ['pal', 'random']
    """
    protocol = {"folds": folds, "repeats": repeats, "pool": pool, "audit": audit, "objective": objective}
    design = Design.of(budget, batch, Raters.of(costs, accuracies, replay), **protocol, seed=random_state)
    if strategies is None:
        strategies = "auto" if design.raters else ("auto", "uncertainty", "pal", "coa")
    methods_of(strategies, "auto" if learners is None else learners)
    if out is not None:
        check_out(Path(out))
    with workers(jobs):
        validations = [CrossValidation(data_set, design) for data_set in read_data_sets(data, labels, kind)]
        if learners is None:
            bags = any(validation.data.items.instances is not None for validation in validations)
            learners = "auto" if design.raters or bags else ("auto", "logistic")
        comparison = run_comparison(validations, methods_of(strategies, learners), design, reuse, first_table(data))
    if out is not None:
        from fewlabels.report.comparison_page import write_comparison

        with whole_folder(out) as draft:
            write_comparison(draft, comparison)
    return comparison


def check_out(out: Path) -> None:
    """Refuse, before the long work, a folder that cannot be written or whose report is of something else."""
    check_writable(out)
    if (out / "report.html").exists() and not (out / "wins.csv").exists():
        raise InputError(f"{out} holds another report, which would be lost. Give another --out.")
