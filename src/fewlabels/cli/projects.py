"""`fewlabels new`, `update` and `invite`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from fewlabels.cli.options import ITEM_DEFAULTS, MODEL_DEFAULTS, ItemOptions, ModelOptions

if TYPE_CHECKING:
    from fewlabels.project import Project

Owner = Annotated[str, Parameter(help="The name under which you label.")]
Audit = Annotated[float, Parameter(help="The share of the questions that is drawn at random, to measure accuracy.")]


def new(
    project: Path,
    items: Path,
    /,
    *,
    owner: Owner = "owner",
    strategy: str = "auto",
    audit: Audit = 0.2,
    model: ModelOptions = MODEL_DEFAULTS,
    reading: ItemOptions = ITEM_DEFAULTS,
) -> None:
    """Make a project, to be labelled in the browser.

    Parameters
    ----------
    project
        A new folder, for the labels and the items' features. Images stay where they are.
    items
        A table, a folder of images, slides with --tile, or multiplex images with --masks.
    strategy
        How to choose what to ask.
    """
    from fewlabels.cli.terminal import tell

    make(project, items, model, reading, owner=owner, strategy=strategy, audit=audit).close()
    tell(f"Label it with: fewlabels serve {project}")


def make(folder: Path, items: Path, model: ModelOptions, reading: ItemOptions, **more: object) -> "Project":
    """Make a project from the shared options, saying what was read."""
    from dataclasses import replace

    from fewlabels.cli.inputs import announce, item_arguments, names
    from fewlabels.cli.terminal import tell
    from fewlabels.project import create_project

    settings = {**vars(model), "classes": names(model.classes), **more}
    project = create_project(
        folder, items, reading=item_arguments(reading), random_state=settings.pop("seed"), **settings
    )
    announce(replace(project.items, source=str(items), notes=tuple(project.log.settings["items"]["notes"])))
    tell(f"Made the project {folder}.")
    return project


def update(
    project: Path, items: Path | None = None, /, *, classes: str | None = None, reading: ItemOptions = ITEM_DEFAULTS
) -> None:
    """Add items or classes to a project, or say where its images have moved.

    Parameters
    ----------
    project
        The project's folder.
    items
        A table with further rows, or the images' new place. With neither this nor --classes, new files are taken in
        from the images' folder.
    classes
        Classes to add, as A,B.
    """
    from fewlabels.cli.inputs import item_arguments, names
    from fewlabels.cli.terminal import tell
    from fewlabels.core.errors import listing
    from fewlabels.project import Project, take_in

    with Project(project) as opened:
        if classes is not None:
            opened.add_classes(names(classes) or [])
        if items or classes is None or reading != ITEM_DEFAULTS:
            tell(take_in(opened, items, **item_arguments(reading)))
        if known := opened.log.classes.names.values():
            tell(f"The classes are {listing(known, 50)}.")


def invite(project: Path, name: str, /, *, cost: float | None = None) -> None:
    """Print a rater's own link to a project. Whoever has it can label under that name.

    Parameters
    ----------
    project
        The project's folder.
    name
        The rater. The owner's name (owner, unless you chose another) gives a link with the owner's rights.
    cost
        The price of their label beside the others', which is 1. Dear raters are asked the hard questions.
    """
    from fewlabels.cli.terminal import tell
    from fewlabels.project import Project

    with Project(project) as opened:
        tell(opened.invite(name, cost))
