"""Label Studio's annotations as labels: a choice for an item or a slide, and regions for tiles or cells."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from fewlabels.core.answers import Answers, Level
from fewlabels.core.arrays import as_values
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.ids import id_key
from fewlabels.core.items import Items
from fewlabels.sources.places import ImageNames, Layout, layouts
from fewlabels.sources.roles import Options
from fewlabels.sources.studio_tasks import Task, annotations_in, classes_in

_UPLOAD = re.compile(r"^.*/upload/(\d+/)?([0-9a-f]{8}-)?")
"""What Label Studio puts before the name of an uploaded file."""

Row = tuple[Any, Level, str, Task]


def read_label_studio(path: Path, contents: Any, items: Items | None, options: Options) -> tuple[Answers, list[str]]:
    """The labels in an export, and notes. The options name the field with the id, and the control with the label."""
    try:
        tasks = annotations_in(contents, options["label"])
        control = _control(path, tasks, options["label"])
        tasks = [task for task in tasks if task.skipped or control in task.results]
        find = _finder(items)
        field = options["id"] or _id_field(tasks, find)
        images, rows = layouts(items) if items else {}, list[Row]()
        for task in tasks:
            if task.data.get(field) is None:
                raise InputError(
                    f"{path}, task {task.number} has no {field!r}. Name the field with --labels-id-column."
                )
            rows += _rows(f"{path}, task {task.number}", task, find(task.data[field]), control, images)
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}). In Label Studio, export it again as JSON.") from error
    answers = Answers.of(
        as_values(row[0] for row in rows),
        as_values(row[2] for row in rows),
        level=[row[1] for row in rows],
        rater=as_values(row[3].rater for row in rows),
        gold=[row[3].gold for row in rows],
        hinted=[row[3].hinted for row in rows],
        file=str(path),
        row=[row[3].number for row in rows],
    )
    taken = f"{count(len(tasks), 'annotation')} of {control!r} gave {count(len(rows), 'label')}"
    return answers, [f"In {path}, {taken}, joined by the field {field!r}."]


def _control(path: Path, tasks: list[Task], wanted: str | None) -> str:
    controls = list(dict.fromkeys(name for task in tasks for name in task.results))
    if wanted in controls or (wanted is None and len(controls) == 1):
        return wanted or controls[0]
    if fields := controls or list(dict.fromkeys(name for task in tasks for name in task.data)):
        raise InputError(f"Say which field of {path} has the labels, with --labels-column: {listing(fields)}.")
    raise InputError(f"{path} has no annotations. Submit some in Label Studio, and export it again.")


def _finder(items: Items | None) -> Callable[[Any], tuple[str, Level | None]]:
    """From an id, or the address of a file, to the name of an item or a bag. An unknown one has no level."""
    levels: dict[str, Level] = {}
    if items is not None:
        levels = dict.fromkeys(items.bag_index.keys, Level.BAG)
        levels |= dict.fromkeys(items.index.keys, Level.ITEM if items.instances is None else Level.BAG)
    # Label Studio spells the spaces in an uploaded file's name as underscores.
    spelt = {name.replace(" ", "_"): name for name in levels} | {name: name for name in levels}
    names = ImageNames(spelt)

    def find(value: Any) -> tuple[str, Level | None]:
        if (name := id_key(value)) not in levels and "/" in name:
            address = name.partition("?d=")[2] or name.partition("?")[0]
            name = _UPLOAD.sub("", unquote(address))
            name = spelt.get(names.find(name) or "", name) if levels else name.rpartition("/")[2]
        return name, levels.get(name)

    return find


def _id_field(tasks: list[Task], find: Callable[[Any], tuple[str, Level | None]]) -> str:
    """A field that is called id, or else the one whose text names most items. Numbers may do so by chance."""
    fields = list(dict.fromkeys(name for task in tasks for name in task.data))

    def named(field: str) -> int:
        values = (task.data.get(field) for task in tasks[:200])
        return sum(isinstance(v, str) and not v.isdigit() and find(v)[1] is not None for v in values)

    known = {field: named(field) for field in fields}
    if "id" in fields and any(find(task.data.get("id"))[1] is not None for task in tasks[:200]):
        return "id"
    fields = [field for field in fields if known[field] or field in ("id", "image")]
    return max(fields, key=lambda field: (known[field], field == "id"), default="id")


def _rows(
    where: str, task: Task, found: tuple[str, Level | None], control: str, images: dict[str, Layout]
) -> list[Row]:
    name, level = found
    if task.skipped:
        return [(name, level or Level.ITEM, "skip", task)]
    values = task.results[control]
    regions = [value for value in values if value.keys() & {"x", "points", "rle", "start"}]
    classes = [classes_in(value) for value in values]
    if any(len(each) != 1 for each in classes) or (not regions and len(values) > 1):
        raise InputError(f"{where} has several classes at once. An item has one class: choose it in Label Studio.")
    if not regions:
        return [(name, level or Level.ITEM, classes[0][0], task)]
    if name not in images or images[name].scene is None:
        raise InputError(
            f"{where} has regions on {listing([name])}, where no tiles or cells lie. Give that image with --tile or "
            "--masks, or label whole images with Choices."
        )
    from fewlabels.sources.coverage import marked

    layout, labels = images[name], np.array([classes_in(region)[0] for region in regions], object)
    shapes = np.array([_shape(where, region, layout) for region in regions], object)
    item, which = marked(layout, shapes, np.unique(labels, return_inverse=True)[1])
    return [(each, Level.ITEM, label, task) for each, label in zip(layout.ids[item], labels[which], strict=True)]


def _shape(where: str, region: dict[str, Any], layout: Layout) -> Any:
    """Places are in percent of the image's sides, so regions drawn on a smaller copy fit too."""
    import shapely
    from shapely import affinity

    assert layout.scene is not None
    unit = np.array(layout.scene().size) / 100
    for key in region.keys() & {"points", "x", "y", "width", "height", "radiusX", "radiusY", "rotation"}:
        if not (np.abs(np.array(region[key] or 0, float)) < 1e6).all():
            raise ValueError(f"a region's {key} is out of range")
    if "points" in region:
        return shapely.make_valid(shapely.Polygon(np.array(region["points"], float) * unit))
    if "x" not in region:
        raise InputError(f"{where} has a brush or a span. Only polygons, rectangles, ellipses and points can be read.")
    x, y = unit * (region["x"], region["y"])
    if "radiusX" in region:
        shape = affinity.scale(shapely.Point(x, y).buffer(1), *(unit * (region["radiusX"], region["radiusY"])))
    elif "height" in region:
        shape = shapely.box(x, y, x + unit[0] * region["width"], y + unit[1] * region["height"])
    else:
        return shapely.Point(x, y)
    return affinity.rotate(shape, region.get("rotation") or 0, origin=(x, y))
