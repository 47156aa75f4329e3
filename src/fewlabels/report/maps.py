"""Where in the images each class lies: heat maps, GeoJSON and counts."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.core.arrays import Ints
from fewlabels.core.cause import named_cause
from fewlabels.core.decision import Goal, decide
from fewlabels.core.errors import InputError
from fewlabels.core.items import Items
from fewlabels.core.predictions import Predictions
from fewlabels.modelfile.model import Model
from fewlabels.report.bags import write_instances
from fewlabels.report.map_files import COUNTS, Map, MapFiles
from fewlabels.sources.places import Layout, layouts
from fewlabels.tables import write_table

_FEWEST = 4
"""With fewer items to an image, on average, the places are not those of a map."""


def write_maps(
    folder: Path, model: Model, items: Items, made: Predictions, *, smooth: float = 0, prefix: str = ""
) -> MapFiles:
    """Write what goes beside the predictions: for bags their instances' scores, and for items with places, maps."""
    files = MapFiles(folder, prefix)
    if items.instances is not None:
        write_instances(files, model, items, made.belief, smooth)
    elif (images := list(layouts(items).values())) and len(items) >= _FEWEST * len(images):
        _draw(files, images, made, model.goal)
        write_table(files.path(COUNTS), _counts(images, made))
        files.said.append(f"{files.path(COUNTS).name} sums up each image.")
    return files


def _draw(files: MapFiles, images: list[Layout], made: Predictions, goal: Goal) -> None:
    from fewlabels.report.geojson import write_geojson
    from fewlabels.report.heat_maps import class_map, heat_map

    classes, belief = made.scale.classes, made.belief
    codes = None if made.scale.kind == "continuous" else decide(belief, made.class_weights)
    limits = np.quantile(belief[:, 0], (0.01, 0.99)) if codes is None else (0, 1)
    sought = _sought(made, codes, goal) if codes is not None and len(classes) == 2 else 0

    def write(layout: Layout, objects: Path) -> bytes:
        rows, title = layout.rows, layout.file[-70:]
        if codes is None:
            write_geojson(objects, layout, {"prediction": belief[rows, 0]})
            return heat_map(layout, belief[rows, 0], limits, title, "Prediction")
        shares = {f"p {name}": belief[rows, code] for code, name in enumerate(classes)}
        write_geojson(objects, layout, shares, classes, codes[rows])
        if len(classes) == 2 and not layout.cells:
            return heat_map(layout, belief[rows, sought], limits, title, f"Probability of {classes[sought]}")
        return class_map(layout, codes[rows], belief[rows], classes, title)

    files.draw([Map(layout.file, layout.file[-70:], layout, write) for layout in images])


def _sought(made: Predictions, codes: Ints, goal: Goal) -> int:
    """Which of two classes the heat stands for: the one that is named, and else the rarer."""
    named = named_cause(made.scale, goal)
    return int(codes.mean() <= 0.5) if named is None else named


def _resolution(layout: Layout) -> float | None:
    with suppress(InputError):  # the map has named the image
        return layout.scene().mpp if layout.scene and not layout.cells else None
    return None


def _counts(images: list[Layout], made: Predictions) -> dict[str, Any]:
    """A row for each image: each class's number and share of the items, and for tiles its area."""
    table: dict[str, Any] = {"file": [each.file for each in images], "items": [len(each.rows) for each in images]}
    if made.scale.kind == "continuous":
        values = [made.belief[each.rows, 0] for each in images]
        return table | {"mean": list(map(np.mean, values)), "sd": list(map(np.std, values))}
    codes, classes = decide(made.belief, made.class_weights), made.scale.classes
    counts = np.array([np.bincount(codes[each.rows], minlength=len(classes)) for each in images])
    parts = {"n": counts, "share": (counts / counts.sum(axis=1, keepdims=True)).round(6)}
    pixels = list(map(_resolution, images))
    if any(pixels):
        areas = [np.bincount(codes[each.rows], each.sizes**2, len(classes)) for each in images]
        parts["mm2"] = (areas * (np.array(pixels, float)[:, None] / 1000) ** 2).round(6)
    return table | {f"{kind}_{name}": part[:, c] for kind, part in parts.items() for c, name in enumerate(classes)}
