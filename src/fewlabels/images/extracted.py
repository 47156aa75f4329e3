"""What every source of images gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fewlabels.core.arrays import Floats, Values
from fewlabels.core.scene import Scene
from fewlabels.images.picture import Pixels


@dataclass(frozen=True, eq=False)
class Extracted:
    """Images, tiles or cells, with their raw features.

    Attributes
    ----------
    ids : object array of shape (n,)
        An image's path below the folder, with forward slashes. A tile adds `:X:Y`, and a cell `:NUMBER`.
    names : tuple of str
        A name for each feature.
    values : float32 array of shape (n, d)
        Finite, and not scaled.
    recipe : dict
        Plain JSON. Given back to the same reader, it yields the same features.
    pixels : callable
        From a row to that item's image, of shape (height, width, channels), read when asked for.
    notes : tuple of str
        What the user should know, such as files left out.
    columns : mapping
        Any of file, x, y, size, bag, group and label.
    channels : tuple of str
        The names of the channels of `pixels`, or none for grey and colour.
    scenes : callable, optional
        From a name in the column file to that image.
    """

    ids: Values
    names: tuple[str, ...]
    values: Floats
    recipe: dict[str, Any]
    pixels: Callable[[int], Pixels]
    notes: tuple[str, ...]
    columns: Mapping[str, Values] = field(default_factory=dict)
    channels: tuple[str, ...] = ()
    scenes: Callable[[str], Scene] | None = None
