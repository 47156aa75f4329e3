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
    shapes = [json.dumps({"type": "Point", "coordinates": centre}) for centre in layout.centres.round(2).tolist()]
    for at, outline in _outlines(layout, layout.scene()) if layout.scene else ():
        shapes[at] = json.dumps({"type": "Polygon", "coordinates": [outline.tolist()]}, separators=(",", ":"))
    return pl.Series(shapes)


def _outlines(layout: Layout, scene: Scene) -> Iterator[tuple[int, Floats]]:
    """Each cell's position and the closed outline of its largest part. The mask is read a block at a time."""
    from scipy.ndimage import find_objects
    from skimage.measure import find_contours

    blocks = np.unique(layout.centres // _BLOCK, axis=0, return_inverse=True)[1].ravel()
    for block in range(blocks.max() + 1):
        here, margin = np.flatnonzero(blocks == block), 4 * layout.sizes.max()
        low = np.maximum(layout.centres[here].min(axis=0) - margin, 0).astype(int)
        high = np.minimum(layout.centres[here].max(axis=0) + margin, scene.size).astype(int)
        places = layout.in_mask(*low.tolist(), *(high - low).tolist())
        if places is None:
            return
        boxes = find_objects(places + 1, len(layout.ids))
        for at in (at for at in here.tolist() if boxes[at] is not None):
            inside = np.pad(places[boxes[at]] == at, 1)
            ring = max(find_contours(inside, 0.5, fully_connected="high"), key=len)[:-1, ::-1]
            before, after = ring - np.roll(ring, 1, axis=0), np.roll(ring, -1, axis=0) - ring
            ring = ring[before[:, 0] * after[:, 1] != before[:, 1] * after[:, 0]]
            # Less the padding, plus the half pixel from an index to a pixel's middle.
            yield at, np.r_[ring, ring[:1]] + low + (boxes[at][1].start, boxes[at][0].start) - 0.5
