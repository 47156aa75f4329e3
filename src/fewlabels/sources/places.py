"""The items of each image, and which image a name stands for."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
import polars as pl

from fewlabels.core.arrays import Floats, Ints, Values
from fewlabels.core.errors import InputError, listing
from fewlabels.core.ids import id_key
from fewlabels.core.items import Items
from fewlabels.core.scene import Scene
from fewlabels.images.finding import without_suffix
from fewlabels.sources.instances import instances_of, origin_of


@dataclass(frozen=True, eq=False)
class Layout:
    """Where the items of one image lie.

    Attributes
    ----------
    file : str
    rows : array of int
        Their positions among all the items, or among all the instances of the bags in turn.
    ids : array
    corners : array of shape (n, 2)
        The x and y of each square's top left corner.
    sizes : array of shape (n,)
    cells : bool
        Whether each item is an object at the centre of its square, and not a tile that fills it.
    scene : callable, optional
        Opens the image.
    """

    file: str
    rows: Ints
    ids: Values
    corners: Floats
    sizes: Floats
    cells: bool = False
    scene: Callable[[], Scene] | None = None

    @property
    def centres(self) -> Floats:
        """The x and y of each item's middle."""
        return self.corners + self.sizes[:, None] / 2

    @cached_property
    def numbers(self) -> Ints:
        """Each cell's number in its mask, which ends its id."""
        return np.array([int(name.rpartition(":")[2]) for name in self.ids.tolist()], np.int64)

    @cached_property
    def _by_number(self) -> Ints:
        return np.argsort(self.numbers)

    def in_mask(self, x: int, y: int, width: int, height: int, shrink: float = 1) -> Ints | None:
        """For each pixel of a rectangle, the position of its cell, or -1. None if there is no mask."""
        mask = self.scene().mask(x, y, width, height, shrink) if self.scene and self.cells else None
        if mask is None:
            return None
        found = self._by_number[np.searchsorted(self.numbers, mask, sorter=self._by_number) % len(self.ids)]
        return np.where(self.numbers[found] == mask, found, -1)


def layouts(items: Items) -> dict[str, Layout]:
    """The layout of each image. There is none where the items have no places.

    >>> from fewlabels.sources import read_items
    >>> tiles = read_items({"file": "a a b".split(), "x": [0, 30, 0], "y": [0, 0, 0], "tone": [1, 2, 4]})
    >>> layouts(tiles)["a"].centres.tolist()
    [[15.0, 15.0], [45.0, 15.0]]
    """
    source = origin_of(items)
    if source.instances is not None:
        instances = instances_of(source)
        members = pl.concat(map(instances.members, range(len(instances))), how="diagonal")
        return layouts_of(members, members["id"].to_numpy(), source)
    if (places := source.places) is None:
        return {}
    files = pl.Series(list(map(id_key, places.file.tolist())), dtype=pl.String)
    frame = pl.DataFrame({"file": files, "x": places.x, "y": places.y, "size": places.size})
    return layouts_of(frame, source.ids, source)


def layouts_of(frame: pl.DataFrame, ids: Values, source: Items) -> dict[str, Layout]:
    """The layouts of a frame with the columns file, x, y and size, whose rows are some of `source`."""
    found, masked = {}, "cells" in source.recipe.get("measured", {})
    for file, rows, corners in placed(frame):
        sizes, cells = frame["size"].gather(rows).cast(pl.Float64).fill_null(0).fill_nan(0).to_numpy(), masked
        if not sizes.all():
            step, regular = spacing(corners)
            if not (regular or sizes.any()):  # scattered places are the centres of objects
                corners, cells = corners - step / 2, True
            sizes = np.where(sizes > 0, sizes, step)
        scene = source.scenes and cache(partial(source.scenes, file))
        found[file] = Layout(file, rows, ids[rows], corners, sizes, cells, scene)
    return found


def placed(frame: pl.DataFrame) -> Iterator[tuple[str, Ints, Floats]]:
    """Each image in a frame's column `file`, with the rows that have a place in it, and their x and y."""
    if "x" in frame.columns:
        known = frame.with_row_index("at").filter(pl.col("x").is_finite() & pl.col("y").is_finite())
        for (file,), part in known.group_by("file", maintain_order=True):
            yield file, part["at"].to_numpy().astype(np.intp), part.select("x", "y").to_numpy().astype(float)


def spacing(positions: Floats) -> tuple[float, bool]:
    """The usual distance to the nearest other position, and whether most positions have just that.

    >>> spacing(np.array([[0, 0], [256, 0], [256, 256], [9000, 0]]))
    (256.0, True)
    """
    from scipy.spatial import KDTree

    distinct = np.unique(positions, axis=0)
    if len(distinct) < 2:
        return 1.0, True
    nearest = KDTree(distinct).query(distinct, k=2)[0][:, 1]
    step = float(np.median(nearest))
    return step, bool(np.isclose(nearest, step, rtol=0.02).mean() > 0.5)


class ImageNames:
    """Finds an image by its path, or by its name with another folder, letter case or suffix.

    >>> ImageNames(["2024/A.1.svs", "B.ome.tif"]).find(r"C:\\scans\\a.1")
    '2024/A.1.svs'
    """

    def __init__(self, files: Collection[str]) -> None:
        self._files = set(files)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for file in files:
            self._by_name[without_suffix(_parts(file)[-1])].append(file)

    def find(self, name: str) -> str | None:
        """The one image that `name` stands for, if any. A name that fits several is refused."""
        if len(best := self.fitting(name)) > 1:
            raise InputError(f"{name} may stand for any of the images {listing(best)}. Give it the image's folder too.")
        return best[0] if best else None

    def fitting(self, name: str) -> list[str]:
        """The images that fit `name` best."""
        if id_key(name) in self._files:
            return [id_key(name)]
        *folders, last = _parts(name)
        likeness = {}
        for file in self._by_name.get(without_suffix(last), ()):
            *own, leaf = _parts(file)
            shared = [a == b for a, b in zip(own[::-1], folders[::-1], strict=False)]
            likeness[file] = ([*shared, False].index(False), leaf == last)
        return [file for file, like in likeness.items() if like == max(likeness.values())]


def _parts(name: str) -> list[str]:
    return id_key(name).casefold().replace("\\", "/").split("/")
