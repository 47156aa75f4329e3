"""What a bag model writes beside its predictions: instance scores and heat maps."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabels.core.arrays import Floats
from fewlabels.core.decision import decide
from fewlabels.core.errors import count, listing
from fewlabels.core.items import Items
from fewlabels.core.predictions import Predictions
from fewlabels.modelfile.model import Model
from fewlabels.report.map_files import SCORES, Map, MapFiles
from fewlabels.sources.instances import origin_of
from fewlabels.sources.places import Layout, layouts_of
from fewlabels.tables.spool import Spool
from fewlabels.tables.write import write_frames

Placed = tuple[str, pl.DataFrame, dict[str, Layout]]
"""A bag's name, its instances' scores, and their layout in each image."""


class BagMaps:
    """Gathers blocks of bags, and then writes `instances.csv` and, where there are places, heat maps and GeoJSON."""

    def __init__(self, model: Model, smooth: float) -> None:
        self._model, self._smooth = model, smooth
        self._scores, self._proba, self._placed = Spool(), list[Floats](), list[Placed]()
        self._scoring = model.map_range is not None or getattr(model.learner, "scores_instances", False)

    def add(self, bags: Items, made: Predictions) -> None:
        """Score the instances of a block."""
        if not self._scoring:
            return
        scored, columns = list(self._model.scored_bags(bags, self._smooth)), self._model.score_columns
        every = pl.concat(scored, how="diagonal")
        self._scores.append(every.select(*(name for name in every.columns if name not in columns), *columns))
        if "x" in every.columns and self._model.map_range is not None:
            self._proba.append(made.belief)
            for bag, members in zip(map(str, bags.ids), scored, strict=True):
                layouts = layouts_of(members, members["id"].to_numpy(), origin_of(bags))
                self._placed.append((bag, members.select(list(columns)), layouts))

    def write(self, files: MapFiles) -> None:
        """Write the files."""
        model, columns, files.of_bags = self._model, self._model.score_columns, True
        if not self._scoring:
            sees = f"{type(model.learner).__name__} sees only whole bags"
            files.said.append(f"{sees}, so there are no instance scores or heat maps. The learner auto gives them.")
            return
        write_frames(files.path(SCORES), self._scores)
        said = f"{files.path(SCORES).name} has a score for each of {count(self._scores.height, 'instance')}"
        if len(columns) == 1:
            said += f": the higher, the more it speaks for {listing([model.scale.classes[columns['score']]])}"
        files.said.append(f"{said}.")
        if self._placed:
            _draw(files, model, self._placed, np.vstack(self._proba))


def _draw(files: MapFiles, model: Model, bags: list[Placed], proba: Floats) -> None:
    from fewlabels.report.geojson import write_geojson
    from fewlabels.report.heat_maps import heat_map

    ranges = model.map_range
    assert ranges is not None
    columns = {code: name for name, code in model.score_columns.items()}
    drawn = decide(proba, model.class_weights)
    if len(columns) == 1:
        drawn[:] = next(iter(columns))
    # The report shows the clearest bags of each class in turn, so that the reader sees the contrast.
    predicted, turn = proba.argmax(axis=1), np.empty(len(bags), int)
    for code in np.unique(predicted):
        alike = np.flatnonzero(predicted == code)
        turn[alike[np.argsort(-proba[alike, code], kind="stable")]] = np.arange(len(alike))

    def write(row: int, name: str, layout: Layout, objects: Path) -> bytes:
        label = model.scale.classes[drawn[row]]
        title = f"{name[:60]}\nProbability of {label} for the whole bag: {proba[row, drawn[row]]:.3f}"
        scores = {column: bags[row][1][column].to_numpy()[layout.rows] for column in columns.values()}
        write_geojson(objects, layout, scores)
        return heat_map(layout, scores[columns[drawn[row]]], ranges[:, drawn[row]], title, f"Score for {label}")

    maps = []
    for row in np.lexsort((predicted != drawn, turn)).tolist():
        bag, _, layouts = bags[row]
        for file, layout in layouts.items():
            name = bag if file in (bag, "") else f"{bag}, {file}"
            maps.append(Map(file or bag, name, layout, partial(write, row, name)))
    files.draw(maps)


def cross_validated_columns(model: Model, proba: Floats) -> dict[str, Any]:
    """`cv_label` and `cv_p_CLASS`, empty where `proba` is NaN."""
    tested = ~np.isnan(proba[:, 0])
    labels = model.scale.values.astype(object)[decide(np.nan_to_num(proba), model.class_weights)]
    shares = {f"cv_p_{name}": proba[:, code].round(8) for code, name in enumerate(model.scale.classes)}
    return {"cv_label": np.where(tested, labels, np.array(None)), **shares}
