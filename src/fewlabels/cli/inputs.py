"""From the shared options to the library's objects, saying what was read."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fewlabels.cli.head_start import loading_beside
from fewlabels.cli.options import ItemOptions, LabelFiles, ModelOptions
from fewlabels.cli.terminal import tell
from fewlabels.core.answers import Answers
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.items import Items, Recipe
from fewlabels.core.outputs import check_writable
from fewlabels.sources import describe, read_items
from fewlabels.sources.answers import read_labels
from fewlabels.sources.folders import tables_in
from fewlabels.sources.roles import is_sheet
from fewlabels.tables.read import SUFFIXES, read_table

if TYPE_CHECKING:
    from fewlabels.active.loop import ActiveLearner
    from fewlabels.modelfile.model import Model


def names(text: str | None) -> list[str] | None:
    """A list typed as A,B. A name with a comma in it goes in double quotes."""
    return None if text is None else [name.strip() for name in next(csv.reader([text], skipinitialspace=True), [])]


def item_arguments(options: ItemOptions) -> dict[str, Any]:
    """The keywords of `read_items`."""
    return {**vars(options), "ignore": names(options.ignore) or (), "keep": names(options.keep) or ()}


def announce(items: Items) -> Items:
    """Say what was read."""
    for line in (describe(items), *items.notes):
        tell(line)
    return items


def tell_news(read: Items, items: Items) -> None:
    """Say what the labels made of the items that were announced, such as bags."""
    if items.ids is not read.ids:
        tell(f"By the labels, these are {count(len(items), items.noun)}.")
    for note in items.notes:
        if note not in read.notes:
            tell(note)


def open_items(path: Path, options: ItemOptions, recipe: Recipe | None = None) -> Items:
    """Read the items."""
    return announce(read_items(path, recipe=recipe, **item_arguments(options)))


def label_paths(files: LabelFiles) -> list[Path]:
    """The labels files, with each folder replaced by those in it."""
    return [path for given in files.labels for path in (tables_in(given)[0] if given.is_dir() else [given])]


def _label_arguments(files: LabelFiles, meta: Path | None) -> dict[str, Any]:
    """The keywords of `read_answers`."""
    return {"besides": [path for path in (meta, files.gold) if path is not None], **files.columns.keywords()}


def _label_sources(files: LabelFiles, items: Items) -> list[Any]:
    """The labels files, or without any the items' own column."""
    if not files.labels:
        return [] if items.labels is None else [items.labels]
    named = {path.resolve() for path in files.labels}
    if items.labels is not None and Path(items.source).resolve() not in named:
        tell(
            f"Not used, since --labels is given: {count(len(items.labels), 'label')} in {items.source}. To use "
            "them too, add that file to --labels."
        )
    return list(files.labels)


def open_answers(files: LabelFiles, items: Items, meta: Path | None = None) -> Answers:
    """The labels files' answers, or without such files those of the items' own column; and any gold."""
    parts = [read_labels(_label_sources(files, items), items=items, **_label_arguments(files, meta))]
    if files.gold is not None:
        parts.append(read_labels(files.gold, items=items, gold=True))
    for note in (note for part in parts for note in part.notes):
        tell(note)
    return Answers.joined([part.answers for part in parts])


def open_loop(path: Path, reading: ItemOptions, files: LabelFiles, model: ModelOptions, **more: Any) -> "ActiveLearner":
    """The loop, with all the labels so far."""
    with loading_beside(path):
        items = open_items(path, reading)
    from fewlabels.active.loop import ActiveLearner

    settings = {**vars(model), "classes": names(model.classes), **more}
    loop = ActiveLearner(items, random_state=settings.pop("seed"), **settings)
    loop.add(_label_sources(files, items), **_label_arguments(files, reading.meta))
    if files.gold is not None:
        loop.add(files.gold, gold=True)
    if len(loop.ratings):
        tell(f"Read {loop.ratings}.")
    tell_news(items, loop.items)
    unlabelled = () if loop.items.instances is None else np.delete(loop.items.ids, loop.ratings.target)
    if 0 < len(unlabelled) < len(loop.items):
        tell(f"No label for {count(len(unlabelled), 'bag')}: {listing(unlabelled)}.")
    return loop


def open_model(path: Path) -> "Model":
    """The model in a file that `train` or `ActiveLearner.save` wrote."""
    from fewlabels.active.loading import load
    from fewlabels.modelfile.model import Model

    saved = load(path)
    if not (isinstance(saved, Model) or hasattr(saved, "model")):
        raise InputError(f"{path} holds an estimator for Python's arrays. Give the model.fewlabels that train wrote.")
    return saved if isinstance(saved, Model) else saved.model()


def protect(outputs: Iterable[Path], *inputs: Path | None) -> None:
    """Refuse an output that cannot be written, that is one of the command's inputs, or that is a filled-in sheet."""
    outputs = list(outputs)
    for folder in sorted({output.parent for output in outputs}):
        check_writable(folder)
    for output in filter(Path.is_file, outputs):
        if any(path is not None and path.exists() and path.samefile(output) for path in inputs):
            raise InputError(f"{output} is an input of this command, and would be lost. Give another --out.")
        if _is_filled_sheet(output):
            raise InputError(f"{output} is a sheet with answers in it, which would be lost. Give another --out.")


def _is_filled_sheet(path: Path) -> bool:
    if path.suffix.lower() not in SUFFIXES or path.stat().st_size > 2**26:
        return False
    try:
        table = read_table(path)
    except InputError:
        return False
    label = table.find("label")
    return is_sheet(table) and (label is None or table.columns[label].count() > 0)
