"""Instance scores smoothed over neighbouring positions."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from fewlabels.core.arrays import Floats, chunks
from fewlabels.core.errors import InputError, count
from fewlabels.learners.settings import check_number
from fewlabels.sources.places import spacing

_REACH = 3.01
"""Just over 3, so that rounding does not decide whether a tile three steps away counts."""


def smooth_scores(scores: Any, positions: Any, width: float = 1.0) -> Floats:
    """Each score of one bag as a Gaussian-weighted mean of the scores around it.

    This helps where the cause covers several neighbouring instances, as a tumour does tiles.

    Parameters
    ----------
    scores : array of shape (instances,) or (instances, classes)
    positions : array of shape (instances, dimensions), or (instances,) for times
    width : float
        The Gaussian's standard deviation, in steps of the usual distance to the nearest other position: in
        tiles, for a slide. Nothing further than three widths away counts.

    Examples
    --------
    >>> smooth_scores([0.0, 0.0, 1.0, 0.0, 1.0], [0, 10, 20, 30, 500]).round(2).tolist()
    [0.08, 0.26, 0.43, 0.35, 1.0]
    """
    check_number("width", width)
    scores, positions = np.array(scores, float), np.asarray(positions, float)
    if len(scores) != len(positions):
        raise InputError(
            f"There are {count(len(scores), 'score')} and {count(len(positions), 'position')}. "
            "Give the scores of one bag, and a position for each."
        )
    positions = positions[:, None] if positions.ndim == 1 else positions
    if len(lost := np.flatnonzero(~np.isfinite(positions).all(axis=1))):
        raise InputError(f"Instance {lost[0]} has no position. Give it one, or leave it out.")
    places, place, copies = np.unique(positions, axis=0, return_inverse=True, return_counts=True)
    if not len(places):
        return scores
    places /= width * spacing(places)[0]
    tree = KDTree(places)
    totals = np.zeros((len(places), scores[0].size))
    np.add.at(totals, place, scores.reshape(len(scores), -1))
    smoothed = np.empty_like(totals)
    for part in chunks(len(places), 1, cells=1024):
        weights = KDTree(places[part]).sparse_distance_matrix(tree, _REACH, output_type="coo_matrix")
        weights.data = np.exp(-0.5 * weights.data**2)
        smoothed[part] = weights @ totals / (weights @ copies)[:, None]
    return smoothed[place].reshape(scores.shape)
