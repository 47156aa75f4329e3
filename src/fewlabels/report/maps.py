"""Where in the images each class lies: heat maps, GeoJSON and counts."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.core.answers import Level
from fewlabels.core.arrays import Ints, Values
from fewlabels.core.cause import named_cause
from fewlabels.core.decision import Goal, decide
from fewlabels.core.errors import InputError
from fewlabels.core.ids import id_key
from fewlabels.core.items import Items, Places
from fewlabels.core.predictions import Predictions
from fewlabels.core.scene import Scene
from fewlabels.modelfile.model import Model
from fewlabels.report.bags import BagMaps
from fewlabels.report.map_files import COUNTS, Map, MapFiles
from fewlabels.sources.places import Layout, layouts
from fewlabels.tables import write_table

_FEWEST = 4
"""With fewer items to an image, on average, the places are not those of a map."""


def write_maps(
    folder: Path, model: Model, items: Items, made: Predictions, *, smooth: float = 0, prefix: str = ""
) -> MapFiles:
    """Write what goes beside the predictions: for bags their instances' scores, and for items with places, maps."""
    files, maps = MapFiles(folder, prefix), maps_for(model, smooth)
    maps.add(items, made)
    maps.write(files)
    return files


def maps_for(model: Model, smooth: float = 0) -> "BagMaps | ItemMaps":
    """What takes a model's predictions a block at a time, for `write_maps`."""
    return BagMaps(model, smooth) if model.level == Level.BAG else ItemMaps(model)


class ItemMaps:
    """Gathers the ids, places and beliefs of blocks of items, since an image may lie in several, and then maps them."""

    def __init__(self, model: Model) -> None:
        self._model, self._blocks = model, list[tuple[Values, ...]]()
        self._scenes: dict[str, Callable[[str], Scene]] = {}

    def add(self, items: Items, made: Predictions) -> None:
        """Keep what the maps need of a block."""
        if items.places is not None:
            self._blocks.append((items.ids, made.belief, *vars(items.places).values()))
            if items.scenes is not None:
                self._scenes |= dict.fromkeys(map(id_key, set(items.places.file.tolist())), items.scenes)

    def write(self, files: MapFiles) -> None:
        """Write the maps and the counts."""
        if not self._blocks:
            return
        model, (ids, belief, *places) = self._model, map(np.concatenate, zip(*self._blocks, strict=True))
        items = Items(ids, belief, recipe=model.recipe, places=Places(*places))
        images = [
            replace(layout, scene=cache(partial(self._scenes[file], file))) if file in self._scenes else layout
            for file, layout in layouts(items).items()
        ]
        if images and len(items) >= _FEWEST * len(images):
            made = Predictions(ids, belief, model.scale, model.class_weights)
            _draw(files, images, made, model.goal)
            write_table(files.path(COUNTS), _counts(images, made))
            files.said.append(f"{files.path(COUNTS).name} sums up each image.")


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
