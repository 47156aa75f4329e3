"""Tiles and cells as GeoJSON, for QuPath's File > Import objects."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabels.core.arrays import Floats, Ints, chunks
from fewlabels.core.scene import Scene
from fewlabels.report.colours import class_colours, rgb
from fewlabels.report.map_files import OBJECTS_MARK
from fewlabels.sources.places import Layout
from fewlabels.sources.qupath import OURS

_BLOCK = 2048


def write_geojson(
    path: Path,
    layout: Layout,
    measurements: Mapping[str, Floats],
    classes: Sequence[Any] = (),
    codes: Ints | None = None,
) -> None:
    """Write an object for each item, with its measurements and, given `codes`, its class."""
    kind = f'"objectType":"{"detection" if layout.cells else "tile"}"'
    said = [kind]
    if codes is not None:
        # QuPath refuses a class without a colour. The metadata lets a later reading tell which classes were changed.
        said = [
            f'{kind},"classification":{json.dumps({"name": str(name), "color": rgb(colour)})},'
            f'"metadata":{json.dumps({OURS: str(name)})}'
            for name, colour in zip(classes, class_colours(len(classes)), strict=True)
        ]
    geometries = _geometries(layout)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(OBJECTS_MARK)
        for part in chunks(len(geometries), 64):
            numbers = pl.DataFrame({f"{OURS} {name}": values[part] for name, values in measurements.items()})
            features = numbers.select(
                pl.concat_str(
                    pl.lit('{"type":"Feature","geometry":'),
                    geometries[part],
                    pl.lit(',"properties":{'),
                    pl.lit(said[0]) if codes is None else pl.Series(said).gather(codes[part]),
                    pl.lit(',"measurements":'),
                    pl.struct(pl.all().cast(pl.Float64).round(5)).struct.json_encode(),
                    pl.lit("}}"),
                ).str.join(",\n")
            )
            file.write((",\n" if part.start else "") + features.item())
        file.write("\n]}\n")


def _geometries(layout: Layout) -> pl.Series:
    """A square for a tile. For a cell, its outline, or without a mask its centre."""
    if not layout.cells:
        edges = np.c_[layout.corners, layout.corners + layout.sizes[:, None]].round(2)
        left, top, right, bottom = (pl.lit(pl.Series(edge)) for edge in edges.T)
        ring = (left, top, right, top, right, bottom, left, bottom, left, top)
        form = '"type":"Polygon","coordinates":[[' + ",".join(["[{},{}]"] * 5) + "]]"
        return "{" + pl.select(pl.format(form, *ring)).to_series() + "}"
    shapes = '{"type":"Point","coordinates":' + _points(layout.centres.round(2)) + "}"
    for at, rings in _outlines(layout, layout.scene()) if layout.scene else ():
        shapes.scatter(at, '{"type":"Polygon","coordinates":[[' + rings + "]]}")
    return shapes


def _points(points: Floats) -> pl.Series:
    return pl.select(pl.format("[{},{}]", *(pl.lit(pl.Series(axis)) for axis in points.T))).to_series()


def _outlines(layout: Layout, scene: Scene) -> Iterator[tuple[Ints, pl.Series]]:
    """Some cells' positions, and the outline of each one's largest part. The mask is read a block at a time."""
    from fewlabels.report.outlines import outlines

    centres, margin = layout.centres, 4 * layout.sizes.max()
    blocks = (centres // _BLOCK) @ (1, 2**20)
    for block in np.unique(blocks):
        here = blocks == block
        low = np.maximum(centres[here].min(axis=0) - margin, 0).astype(int)
        high = np.minimum(centres[here].max(axis=0) + margin, scene.size).astype(int)
        places = layout.in_mask(*low.tolist(), *np.maximum(high - low, 1).tolist())
        if places is None:
            return
        points, counts = outlines(np.where(here[places], places, -1), len(here))
        if len(points):
            rings = pl.DataFrame({"cell": np.repeat(np.arange(len(here)), counts), "point": _points(points + low)})
            rings = rings.group_by("cell", maintain_order=True).agg(pl.col("point").str.join(","))
            yield rings["cell"].to_numpy(), rings["point"]
