"""Making a project, whole or not at all."""

import os
import secrets
import shutil
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from fewlabels.core.errors import InputError
from fewlabels.core.outputs import draft_in
from fewlabels.core.scale import Scale, check_declared
from fewlabels.project.classes import Classes
from fewlabels.project.folder import Project
from fewlabels.project.importing import import_own_labels
from fewlabels.project.intake import write_items
from fewlabels.project.learning import Snapshot
from fewlabels.project.log import Log
from fewlabels.project.names import checked_name
from fewlabels.project.store import create_store


def create_project(
    folder: str | os.PathLike[str],
    source: Any,
    classes: Sequence[Any] | None = None,
    *,
    owner: str = "owner",
    reading: Mapping[str, Any] | None = None,
    **model: Any,
) -> Project:
    """Make a project in a new folder, and open it. The items' own labels, if any, become the owner's.

    Parameters
    ----------
    folder : path
    source, reading
        The items, and the options of `read_items`. Their features are kept in the project; images stay outside.
    classes : list, optional
        They can be added later.
    owner : str
        The name under which the project's maker labels.
    **model
        The arguments of `ActiveLearner`, with methods given by name. A learner's file is copied into the project.

    Examples
    --------
    >>> with create_project(getfixture("tmp_path") / "study", {"size": [1, 2, 4]}, ["small", "large"]) as project:
    ...     project.items
    Items(3 rows, 1 features)
    """
    folder, owner = Path(folder).expanduser(), checked_name(owner, "rater")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already. Give the name of a new folder for the project.")
    names = Classes().fresh(check_declared(classes, model.get("kind")))
    model = _checked(model, names)
    place = folder.resolve()
    try:
        # Beside its final place, so that relative paths to the images hold. Only its maker can enter it.
        with draft_in(place.parent) as draft:
            _fill(draft, source, names, owner, dict(reading or {}), model)
            if place.exists():
                place.rmdir()
            draft.rename(place)
    except (OSError, sqlite3.OperationalError) as error:
        raise InputError(
            f"Cannot make {folder}: {getattr(error, 'strerror', None) or error}. Give a new folder where you may "
            "write, on a disk with room, with: fewlabels new PROJECT ITEMS"
        ) from error
    return Project(folder)


def _checked(model: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """The arguments as the log keeps them, once the loop has taken them: measuring images may take hours."""
    from fewlabels.active.loop import ActiveLearner

    if model.get("kind") == "continuous":
        raise InputError("The workbench labels classes. For measurements, use suggest and train.")
    if not names and (model.get("positive"), model.get("threshold")) != (None, None):
        raise InputError("A positive class or a threshold needs the classes. Give them with --classes.")
    # The learner has to wait for the real items, since it may need their pixels or bags.
    settings = ActiveLearner([[0.0]], names or None, **{**model, "learner": "auto"}).settings
    positive = None if model.get("positive") is None else Scale("categorical", tuple(names)).code(model["positive"])
    return {**model, "positive": positive, "audit": settings.audit, "random_state": settings.seed}


def _fill(
    draft: Path, source: Any, names: list[str], owner: str, reading: dict[str, Any], model: dict[str, Any]
) -> None:
    from fewlabels.learners.registry import is_network_file

    if is_network_file(model.get("learner", "auto")):
        network = Path(model.pop("learner")).expanduser()
        if not network.is_file():
            raise InputError(f"There is no file {network}. Give a learner's name, or the file that meta-train wrote.")
        model["learner_file"] = shutil.copyfile(network, draft / "network.safetensors").name
    items, kept = write_items(draft, source, reading)
    create_store(draft)
    log = Log(draft)
    with closing(log.store), log.writing():
        log.append("settings", id=secrets.token_hex(8), model=model, items=kept)
        log.append("rater", name=owner)
        log.append("classes", names=names)
    with Project(draft) as project:
        import_own_labels(project, items)
        Snapshot.of(project).loop().assignments(0)  # a learner that does not suit the items is refused now
