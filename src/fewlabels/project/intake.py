"""A project's items: keeping their features, and taking in new ones."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewlabels.core.answers import Level
from fewlabels.core.arrays import Ints
from fewlabels.core.errors import InputError, count
from fewlabels.project.folder import OVERTAKEN, Project, checksum
from fewlabels.project.importing import import_own_labels

if TYPE_CHECKING:
    from fewlabels.core.items import Items
    from fewlabels.sources.images import ImageSource

_OF_TABLES = ("meta", "id_column", "label_column", "group_column", "bag_column", "ignore", "keep", "sheet")


def images_of(items: "Items") -> "ImageSource | None":
    """Where the items' images are, if they have some that can be found."""
    from fewlabels.sources.tabled import cells_of

    return cells_of(items).raw.images


def write_items(folder: Path, source: Any, reading: dict[str, Any], **more: Any) -> tuple["Items", dict[str, Any]]:
    """Write the features under a new name. The result has the items as they were read, and the log's entry."""
    from fewlabels.sources import write_features
    from fewlabels.sources.slides import open_slides
    from fewlabels.sources.tabled import cells_of

    name = f"items-{secrets.token_hex(4)}.parquet"
    items = write_features(source, folder / name, **reading, **more)
    images = images_of(items)
    options = {key: reading[key] for key in _OF_TABLES if reading.get(key)}
    if "meta" in options:
        options["meta"] = str(Path(options["meta"]).resolve())
    return items, {
        "file": name,
        "crc32": checksum(folder / name),
        "images": images and images.to_plain()["path"],
        "imaging": images.to_plain()["options"] if images else {},
        "reading": options,
        "numbered": not cells_of(items).roles.get("id"),
        "bags": open_slides(source) is not None,
        "notes": list(items.notes),
    }


def take_in(project: Project, source: Any = None, **reading: Any) -> str:
    """Read the items again, and say what changed. No label is lost, and images that were measured before are quick.

    Parameters
    ----------
    project : Project
    source : path, optional
        A table with further rows, or the images' new place. By default, their folder as it is now.
    **reading
        Options of `read_items`, such as the masks' new place. The project's own hold for the rest.

    Examples
    --------
    >>> from fewlabels.project import create_project
    >>> with create_project(getfixture("tmp_path") / "study", {"id": ["a", "b"], "size": [1, 2]}) as project:
    ...     take_in(project, {"id": ["c"], "size": [4]})
    'Took in 1 new item. The project has 3.'
    """
    with project.log.reading():
        old, before = project.items, project.log.settings["items"]
    images = images_of(old)
    if source is None and images is None:
        raise InputError(
            project.warning or f"The items came from a table. Add rows with: fewlabels update {project.folder} TABLE"
        )
    given = {name: value for name, value in reading.items() if value not in (None, ())}
    reading = {**before["reading"], **(images.imaging.given if images else _moved(before, source)), **given}
    same_way = {"recipe": old.recipe} if before["images"] else {}
    new, kept = write_items(project.folder, images.path if source is None and images else source, reading, **same_way)
    try:
        again = old.index.find(new.ids)
        if not (before["images"] or before["numbered"] or kept["numbered"]):
            _check_same(old, new, again)
        total = _join(project, old, before, new, kept, again[again >= 0])
        with project.log.writing():
            if project.log.settings["items"] != before:
                raise InputError(OVERTAKEN)
            project.log.append("settings", items=kept)
    finally:
        # Only the log knows whether the write was kept, since Ctrl-C may come just after it.
        with project.log.reading(), suppress(OSError):
            unused = before if project.log.settings["items"]["file"] == kept["file"] else kept
            project.folder.joinpath(Path(unused["file"]).name).unlink()
    import_own_labels(project, new)
    notes = new.notes if before["images"] else ()  # such as files that could not be read
    added = int((again < 0).sum())
    gone = f" Left out {count(len(old) + added - total, 'item')} whose files are gone." * (len(old) + added > total)
    return " ".join([f"Took in {count(added, 'new item')}.{gone} The project has {total:,}.", *notes])


def _check_same(old: "Items", new: "Items", again: Ints) -> None:
    """A second batch that is numbered from 1 again would take the place of the first, and inherit its labels."""
    import numpy as np

    from fewlabels.sources.joining import check_same_items
    from fewlabels.sources.tabled import cells_of

    why = (
        "They have the same id. Give new items new ids or, if they were measured again, make a new project and "
        "import this one's labels."
    )
    theirs = cells_of(new)
    check_same_items(cells_of(old), again, theirs.raw.table, np.arange(len(new)), theirs.roles, why)


def _moved(before: dict[str, Any], source: Any) -> dict[str, Any]:
    """The options for images that are now at `source`. Masks that are gone are taken to have moved with them."""
    from fewlabels.images.imaging import PATHS

    options = dict(before["imaging"])
    for name in options.keys() & set(PATHS):
        if not Path(options[name]).exists():
            options[name] = os.path.normpath(Path(source).absolute() / os.path.relpath(options[name], before["images"]))
    return options


def _join(
    project: Project, old: "Items", before: dict[str, Any], new: "Items", kept: dict[str, Any], replaced: Ints
) -> int:
    """Add to the new file the rows that must not go: a table's, and those of images with a label. Count all.

    `replaced` has the old rows that the new file has too.
    """
    import polars as pl

    from fewlabels.sources import read_items
    from fewlabels.tables import write_table
    from fewlabels.tables.headers import name_key

    path = project.folder / kept["file"]
    earlier, later = pl.read_parquet(project.file(before["file"])), pl.read_parquet(path)
    stays = pl.repeat(True, len(old), eager=True).scatter(replaced, False)
    spelt = {name_key(name): name for name in set(later.columns) - set(earlier.columns)}
    lacking = set(earlier.columns) - set(later.columns)
    later = later.rename({spelt[key]: name for name in lacking if (key := name_key(name)) in spelt})
    if not before["images"] and (lost := lacking & {"group", "bag"}):
        raise InputError(
            f"The project's items have a {min(lost)}, but {new.source} gives none. Add the column, or name it with "
            f"--{min(lost)}-column."
        )
    if differing := (set(earlier.columns) ^ set(later.columns)) - {"label", "rater", "group", "bag"}:
        raise InputError(
            f"The columns of {new.source} are not those of the project's items, such as {min(differing)!r}. Give "
            "items of the same kind, or make a new project."
        )
    same = [name for name in earlier.columns if name in later.columns and name != "label"]
    if (before["numbered"] or kept["numbered"]) and not later.head(len(old))[same].equals(earlier[same]):
        raise InputError(
            f"Without a column of ids, {new.source} has to start with the project's {count(len(old), 'row')}, "
            "unchanged, or the labels would go to other items. Put the new rows after them."
        )
    if before["images"]:
        if stays.all():
            raise InputError(f"{new.source} holds none of the project's images. Give the folder that they are in.")
        with project.log.reading():
            rated = set(project.log.labels.standing)
        names = [(Level.ITEM, old.index.keys), *([] if old.bag is None else [(Level.BAG, old.bag.tolist())])]
        stays &= pl.Series(map(any, zip(*([(level, i) in rated for i in ids] for level, ids in names), strict=True)))
    if stays.any():
        later = pl.concat([earlier.filter(stays), later], how="diagonal_relaxed")
        metadata = {"fewlabels": pl.read_parquet_metadata(path)["fewlabels"]}
        write_table(path, later.to_dict(), metadata=metadata)
        read_items(path)
        kept["crc32"] = checksum(path)
    return len(later)
