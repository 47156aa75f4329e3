"""The set of features for how many nuclei an image has, their shapes, and their arrangement."""

import numpy as np

from fewlabels.core.arrays import Floats, Ints
from fewlabels.images.ellipse import PIXEL_VARIANCE, axis_variances
from fewlabels.images.nuclei.detection import find_nuclei
from fewlabels.images.nuclei.graphs import STATISTICS, graph_quantities, summarise
from fewlabels.images.picture import BadImage
from fewlabels.images.tiles import Block, Tiles


def nuclear_features(tiles: Tiles) -> list[Block]:
    """67 features, from the masks if there are any, and otherwise from the nuclei found in H&E."""
    if tiles.channels and tiles.nuclei is None:
        raise BadImage(
            f"it has {len(tiles.channels)} channels, but nuclei are found only in H&E. Give masks in --nuclei-masks"
        )
    totals, summaries = [], []
    for labels in map(find_nuclei, tiles.pixels) if tiles.nuclei is None else tiles.nuclei:
        centres, areas, elongations = measure_nuclei(labels)
        quantities = {"area": areas, "elongation": elongations} | graph_quantities(centres, labels.shape)
        totals.append([len(areas), 10_000 * len(areas) / labels.size, areas.sum() / labels.size])
        summaries.append([summarise(values) for values in quantities.values()])
    return [
        ((("nuclei",), ("count", "density", "cover")), np.transpose(totals)),
        ((("nuclei",), tuple(quantities), STATISTICS), np.moveaxis(np.array(summaries), 0, -1)),
    ]


def measure_nuclei(labels: Ints) -> tuple[Floats, Floats, Floats]:
    """The centre (row, column), the area and the ratio of the axes of each numbered region."""
    y, x = np.nonzero(labels)
    _, owner, areas = np.unique(labels[y, x], return_inverse=True, return_counts=True)
    centres = np.array([np.bincount(owner, y), np.bincount(owner, x)]) / areas
    dy, dx = y - centres[0, owner], x - centres[1, owner]
    yy, xx, xy = (np.bincount(owner, moment) / areas for moment in (dy * dy, dx * dx, dx * dy))
    long, short = axis_variances(xx + PIXEL_VARIANCE, yy + PIXEL_VARIANCE, xy)
    return centres.T, areas.astype(float), np.sqrt(long / short)
