"""`fewlabels import` and `export`."""

from pathlib import Path
from typing import Literal

from fewlabels.cli.options import Smooth


def import_(
    project: Path,
    file: Path,
    /,
    *more: Path,
    rater: str | None = None,
    gold: bool = False,
    layout: Literal["long", "wide"] | None = None,
    labels_id_column: str | None = None,
    labels_column: str | None = None,
    rater_column: str | None = None,
    labels_sheet: str | None = None,
) -> None:
    """Add labels from files to a project. Those that it has already count once.

    Parameters
    ----------
    project
        The project's folder.
    file
        A labels file, QuPath's GeoJSON, Label Studio's JSON, or a folder of these.
    more
        Further files.
    rater
        Whose the labels are, where the file does not say. By default, the owner's.
    gold
        The labels are known to be right, such as biopsies.
    layout
        long has a row for each label; wide has a column for each rater. By default, whichever fits.
    labels_id_column
        The column of ids, if it is not called id.
    labels_column
        The column of labels, if it is not called label.
    rater_column
        The column of raters, if it is not called rater.
    labels_sheet
        The worksheet that holds the labels.
    """
    from fewlabels.cli.terminal import tell
    from fewlabels.project import Project, import_labels

    columns = {"id_column": labels_id_column, "label_column": labels_column, "rater_column": rater_column}
    with Project(project) as opened:
        result = import_labels(
            opened, [file, *more], rater=rater, gold=gold, layout=layout, sheet=labels_sheet, **columns
        )
    for line in (*result.notes, result):
        tell(line)


def export(project: Path, /, *, out: Path, smooth: Smooth = 0) -> None:
    """Write a project's labels, and the model that they give.

    Parameters
    ----------
    project
        The project's folder.
    out
        The folder for labels.csv and for all that train writes.
    """
    from fewlabels.cli.terminal import tell
    from fewlabels.project import Project, export_project

    with Project(project) as opened:
        for line in (*export_project(opened, out, smooth), f"The files are in {out}."):
            tell(line)
