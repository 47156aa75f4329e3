"""The ellipse that has the second moments of a region."""

import numpy as np

from fewlabels.core.arrays import Floats

PIXEL_VARIANCE = 1 / 12
"""What a pixel adds to each axis by being a square and not a point. It gives even a line of pixels an ellipse."""


def axis_variances(xx: Floats, yy: Floats, xy: Floats) -> tuple[Floats, Floats]:
    """The variances along the long and the short axis: the eigenvalues of the covariance matrix.

    >>> np.array(axis_variances(2.0, 2.0, 1.0)).tolist()
    [3.0, 1.0]
    """
    middle, gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    return middle + gap, np.maximum(middle - gap, 0)
