"""`fewlabels import` and `export`."""

from pathlib import Path

from fewlabels.cli.options import COLUMN_DEFAULTS, LabelColumns, Smooth


def import_(
    project: Path,
    file: Path,
    /,
    *more: Path,
    rater: str | None = None,
    gold: bool = False,
    columns: LabelColumns = COLUMN_DEFAULTS,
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
    """
    from fewlabels.cli.terminal import tell
    from fewlabels.project import Project, import_labels

    with Project(project) as opened:
        result = import_labels(opened, [file, *more], rater=rater, gold=gold, **columns.keywords())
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
