"""A project's labels and results as files."""

import os
from pathlib import Path

import numpy as np

from fewlabels.core.answers import Level, Selected
from fewlabels.core.errors import InputError, count
from fewlabels.core.outputs import whole_folder
from fewlabels.project.folder import Project
from fewlabels.project.learning import Snapshot


def write_labels(path: Path, now: Snapshot) -> None:
    """Write the labels that stand, as a labels file that gives `train` all that the project knows of them."""
    import polars as pl

    from fewlabels.tables import write_table

    answers = now.answers
    texts = {
        "id": answers.id,
        "label": answers.label,
        "rater": answers.rater,
        "level": np.array([level.name.lower() for level in Level])[answers.level],
        "selected": np.array([how.name.lower() for how in Selected])[answers.selected],
        "hinted": np.where(answers.hinted, "yes", "no"),
        # Not yes and no: with classes of those names, the column would be read as the true labels.
        "gold": np.where(answers.gold, "gold", np.array(None)),
        "group": answers.group,
        "time": np.array(now.times),
    }
    columns = {name: pl.Series(values.tolist(), dtype=pl.String) for name, values in texts.items()}
    columns = {name: column for name, column in columns.items() if name not in ("gold", "group") or column.count()}
    write_table(path, {**columns, "audit_weight": np.where(answers.selected == Selected.AUDIT, answers.weight, np.nan)})


def export_project(project: Project, out: str | os.PathLike[str], smooth: float = 0) -> list[str]:
    """Write `labels.csv` and, if a model can be fitted, all that `train` writes. The result says what was done.

    Examples
    --------
    >>> from fewlabels.project import create_project
    >>> folder = getfixture("tmp_path")
    >>> with create_project(folder / "study", {"size": [1, 2, 4]}, ["small", "large"]) as project:
    ...     export_project(project, folder / "results")[-1]
    'There is no model: There are no labels yet.'
    """
    from fewlabels.report.training import OF_A_LEVEL, earlier_results, write_training

    out, now = Path(out), Snapshot.of(project)
    of_a_fit = [out / name for name in ("model.fewlabels", *OF_A_LEVEL)]
    stale = [*of_a_fit, *earlier_results(out)] if _exported_before(out / "labels.csv") else []
    # First, so that no fault in the fit can keep the labels from their owner. An earlier fit would not match them.
    with whole_folder(out, stale) as draft:
        write_labels(draft / "labels.csv", now)
    said = [f"Wrote labels.csv, with {count(len(now.answers), 'answer')}."]
    try:
        loop = now.loop()
        said += filter(None, [project.warning])
        if not loop.levels:
            raise InputError("There are no labels yet.")
        with whole_folder(out) as draft:
            assessment, more = write_training(draft, loop, smooth)
            written = sorted(path.name for path in draft.iterdir())
    except Exception as error:  # a learner may fail in any way
        if isinstance(error.__cause__, OSError):
            raise
        return [*said, f"There is no model: {error}"]
    return [*said, str(assessment.estimate), str(assessment.advice), f"Wrote {', '.join(written)}.", *more]


def _exported_before(path: Path) -> bool:
    """A user's own file of that name is refused: it may hold labels that the project has not."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if b"id,label,rater,level,selected,hinted," not in file.readline(1000).replace(b'"', b""):
            raise InputError(f"{path} was not written by export, and would be lost. Give another --out.")
    return True
