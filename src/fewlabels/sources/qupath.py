"""QuPath's annotations as labels for the tiles or cells that they cover."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.core.answers import Answers, Selected
from fewlabels.core.errors import InputError, count, listing
from fewlabels.sources.places import ImageNames, Layout

OURS = "fewlabels"
"""In the objects that we write, the key of the predicted class in `metadata`, and the start of each measurement."""

_ADDED = re.compile(r"( - image\s*\d+)?([\s._-]+(annotations?|labels?|objects?|regions?|rois?|export|qupath))*$", re.I)
"""What QuPath and its users put after the image's name."""


@dataclass(frozen=True)
class _Mark:
    """A classified object. `number` counts from 1 in the file, and a `correction` is a prediction that was changed."""

    number: int
    label: str
    geometry: Any
    drawn: bool
    correction: bool


def is_geojson(contents: Any) -> bool:
    """Whether parsed JSON holds features."""
    first = contents[0] if isinstance(contents, list) and contents else contents
    return isinstance(first, dict) and first.get("type") in ("Feature", "FeatureCollection")


def read_annotations(
    path: Path, contents: Any, layouts: dict[str, Layout], alone: bool = True
) -> tuple[Answers, list[str]]:
    """The labels in a GeoJSON file, and notes. A file that is `alone` may have any name if there is one image."""
    import shapely
    from shapely.geometry import shape

    from fewlabels.sources.coverage import marked

    layout = _image_of(path, layouts, alone)
    try:
        marks, passed = _marks(contents)
        shapes = np.array([shape(mark.geometry) for mark in marks], object)
        if not np.isfinite(shapely.get_coordinates(shapes)).all():
            raise ValueError("a coordinate is not a number")
    except (AttributeError, LookupError, TypeError, ValueError, shapely.errors.ShapelyError) as error:
        raise InputError(f"{path} is damaged ({error}). In QuPath, use File > Export objects as GeoJSON.") from error
    notes = [f"In {path}, passed over {count(n, 'object')} {why}." for why, n in passed.items()]
    labels = np.array([mark.label for mark in marks], object)
    classes = np.unique(labels, return_inverse=True)[1]
    # What reaches beyond the items labels nothing, and a line of any length would be followed to its end.
    reach = (*(layout.corners.min(axis=0) - 1), *(layout.corners.max(axis=0) + layout.sizes.max() + 1))
    lines = shapely.get_dimensions(shapes) == 1
    shapes[lines] = shapely.clip_by_rect(shapes[lines], *reach)
    item, which = marked(layout, shapes, classes)
    noun = "cell" if layout.cells else "tile"
    if marks and not len(item):
        raise InputError(
            f"No object in {path} covers a {noun} of {layout.file}. Check that it was drawn on that image"
            + ("." if layout.cells else ". A region must cover more than half of a tile: use points, or smaller tiles.")
        )
    if len(idle := np.setdiff1d(classes, classes[which])):
        notes.append(f"In {path}, no {noun} is covered by {listing(np.unique(labels)[idle])}. Mark those with points.")
    notes.append(f"In {path}, {count(len(marks), 'object')} gave {count(len(item), 'label')} in {layout.file}.")
    changed = np.array([mark.correction for mark in marks], bool)[which]
    answers = Answers.of(
        layout.ids[item],
        labels[which],
        selected=np.where(changed, Selected.CHOSEN, Selected.GIVEN),
        hinted=changed,
        file=str(path),
        row=np.array([mark.number for mark in marks], int)[which],
    )
    return answers, notes


def _image_of(path: Path, layouts: dict[str, Layout], alone: bool) -> Layout:
    if not layouts:
        raise InputError(f"{path} holds regions, but the items have no places. Give slides with --tile, or --masks.")
    names, stem = ImageNames(layouts), path.absolute().with_suffix("").as_posix()
    file = names.find(stem) or names.find(_ADDED.sub("", stem))
    if file is None and not (alone and len(layouts) == 1):
        raise InputError(
            f"{path} is not named after any of the images {listing(layouts, 3)}. Give it its image's name, or move "
            "it away."
        )
    return layouts[file or next(iter(layouts))]


def _marks(contents: Any) -> tuple[list[_Mark], Counter[str]]:
    marks: list[_Mark] = []
    passed: Counter[str] = Counter()
    for number, feature in enumerate(_features(contents), start=1):
        said = feature.get("properties") or {}
        kind = str(said.get("objectType") or said.get("object_type") or feature.get("id", "")).casefold()
        label, predicted = _class_of(said.get("classification")), (said.get("metadata") or {}).get(OURS)
        ours = predicted is not None or f'"{OURS} ' in json.dumps(said.get("measurements"))
        if not label or not feature.get("geometry"):
            passed["with no class"] += 1
        elif label.endswith("*"):
            passed["of a class that QuPath ignores, ending in *"] += 1
        elif ours and (predicted is None or _class_of(predicted) == label):
            passed["that a model predicted, and nobody changed"] += 1
        else:
            drawn = not any(word in kind for word in ("detection", "cell", "tile"))
            marks.append(_Mark(number, label, feature["geometry"], drawn, ours))
    by_hand = [mark for mark in marks if mark.drawn or mark.correction]
    if 0 < len(by_hand) < len(marks):
        passed["that QuPath detected, since there are annotations"] = len(marks) - len(by_hand)
    return by_hand or marks, passed


def _features(contents: Any) -> Iterator[dict[str, Any]]:
    for each in contents if isinstance(contents, list) else [contents]:
        if each.get("type") == "FeatureCollection":
            yield from _features(each["features"])
        else:
            yield each
            yield from _features((each.get("properties") or {}).get("childObjects", []))


def _class_of(classification: Any) -> str:
    """A derived class is spelt as QuPath shows it, such as "Tumor: Positive"."""
    if isinstance(classification, dict):
        classification = classification.get("names") or classification.get("name")
    if classification is None:
        return ""
    names = classification if isinstance(classification, list) else str(classification).split(":")
    return ": ".join(str(name).strip() for name in names)
