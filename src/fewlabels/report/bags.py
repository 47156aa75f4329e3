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
from fewlabels.modelfile.model import Model
from fewlabels.report.map_files import SCORES, Map, MapFiles
from fewlabels.sources.instances import origin_of
from fewlabels.sources.places import Layout, layouts_of
from fewlabels.tables import write_table


def write_instances(files: MapFiles, model: Model, bags: Items, proba: Floats, smooth: float = 0) -> None:
    """Write `instances.csv` and, where there are places, heat maps and GeoJSON. `proba` is that of the bags."""
    files.of_bags = True
    if model.map_range is None and not getattr(model.learner, "scores_instances", False):
        sees = f"{type(model.learner).__name__} sees only whole bags"
        files.said.append(f"{sees}, so there are no instance scores or heat maps. The learner auto gives them.")
        return
    scored = list(model.scored_bags(bags, smooth))
    every = pl.concat(scored, how="diagonal")
    columns = model.score_columns
    order = [name for name in every.columns if name not in columns] + list(columns)
    write_table(files.path(SCORES), every.select(order).to_dict())
    said = f"{files.path(SCORES).name} has a score for each of {count(len(every), 'instance')}"
    if len(columns) == 1:
        said += f": the higher, the more it speaks for {listing([model.scale.classes[columns['score']]])}"
    files.said.append(f"{said}.")
    if "x" in every.columns and model.map_range is not None:
        _draw(files, model, bags, scored, proba)


def _draw(files: MapFiles, model: Model, bags: Items, scored: list[pl.DataFrame], proba: Floats) -> None:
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
        scores = {column: scored[row][column].to_numpy()[layout.rows] for column in columns.values()}
        write_geojson(objects, layout, scores)
        return heat_map(layout, scores[columns[drawn[row]]], ranges[:, drawn[row]], title, f"Score for {label}")

    maps = []
    for row in np.lexsort((predicted != drawn, turn)).tolist():
        bag, members = str(bags.ids[row]), scored[row]
        for file, layout in layouts_of(members, members["id"].to_numpy(), origin_of(bags)).items():
            name = bag if file in (bag, "") else f"{bag}, {file}"
            maps.append(Map(file or bag, name, layout, partial(write, row, name)))
    files.draw(maps)


def cross_validated_columns(model: Model, proba: Floats) -> dict[str, Any]:
    """`cv_label` and `cv_p_CLASS`, empty where `proba` is NaN."""
    tested = ~np.isnan(proba[:, 0])
    labels = model.scale.values.astype(object)[decide(np.nan_to_num(proba), model.class_weights)]
    shares = {f"cv_p_{name}": proba[:, code].round(8) for code, name in enumerate(model.scale.classes)}
    return {"cv_label": np.where(tested, labels, np.array(None)), **shares}
