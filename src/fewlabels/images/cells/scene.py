"""A multiplex image with its cells, read a part at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewlabels.core.errors import InputError
from fewlabels.images.cells.files import ImageFile, open_file, read_mask
from fewlabels.images.cells.finding import Multiplex
from fewlabels.images.cells.panel import Channels, Panel
from fewlabels.images.cells.segmentation import Segmentation
from fewlabels.images.channel_names import names_of_files
from fewlabels.images.picture import BadImage, Pixels, full_scale
from fewlabels.images.slides.scene import Box


@dataclass(frozen=True, eq=False)
class Opened:
    """A multiplex image whose headers have been read. `planes` has the file and the channel in it of each marker."""

    paths: Multiplex
    planes: list[tuple[ImageFile, int]]
    markers: Channels

    @classmethod
    def of(cls, paths: Multiplex, panel: Panel | None) -> Self:
        """Open the files, and name their channels."""
        if len(paths.files) == 1:
            file = open_file(paths.files[0], listed=panel is not None)
            planes, own = [(file, channel) for channel in range(len(file.channels))], file.channels
        else:
            planes = [(file, 0) for file in _marker_files(paths)]
            own = names_of_files(paths.markers, paths.files[0].parent.name)
        named = panel.channels(own, len(paths.files) == 1) if panel else {name: at for at, name in enumerate(own)}
        return cls(paths, planes, named)


def _marker_files(paths: Multiplex) -> Iterator[ImageFile]:
    size = None
    for path in paths.files:
        try:
            file = open_file(path)
        except BadImage as error:
            raise BadImage(f"of its file {path.name}, {error}") from error
        size = size or file.size
        if len(file.channels) > 1 or file.size != size:
            raise BadImage(
                f"its file {path.name} is not one channel of the same size as {paths.files[0].name}. Keep only the "
                "markers of one image in a folder"
            )
        yield file


class CellScene:
    """The `Scene` of a multiplex image, with the chosen markers in the chosen order."""

    def __init__(self, image: Opened, picked: Sequence[int], channels: tuple[str, ...], mpp: float | None) -> None:
        self.paths, self.channels = image.paths, channels
        self.planes = [image.planes[position] for position in picked]
        self.size = self.planes[0][0].size
        self.mpp = self.planes[0][0].mpp or mpp
        self.chunk = tuple(max(file.chunk[axis] for file, _ in self.planes) for axis in (0, 1))

    @cached_property
    def segmentation(self) -> Segmentation:
        """The cells."""
        return read_mask(self.paths.mask, self.size)

    def layers(self, box: Box, some: slice) -> list[Pixels]:
        """A box within the image, as an array of rows and columns for each of `some` of the markers."""
        return [layer for file, only in self._by_file(some) for layer in file.layers(box, only)]

    def _by_file(self, some: slice) -> Iterator[tuple[ImageFile, list[int]]]:
        for file, planes in groupby(self.planes[some], itemgetter(0)):
            yield file, [channel for _, channel in planes]

    def read(self, x: int, y: int, width: int, height: int, shrink: float = 1) -> Pixels:
        """A rectangle made `shrink` times smaller, with its channels last."""
        if shrink != 1:
            return np.dstack(
                [file.read(x, y, width, height, shrink, only) for file, only in self._by_file(slice(None))]
            )
        kind = np.result_type(*{file.dtype for file, _ in self.planes})
        pixels = np.full((len(self.planes), height, width), 0 if self.channels else full_scale(np.empty(0, kind)), kind)
        left, top, right, bottom = max(x, 0), max(y, 0), min(x + width, self.size[0]), min(y + height, self.size[1])
        if left < right and top < bottom:
            try:
                layers = self.layers((left, top, right, bottom), slice(None))
            except BadImage as error:
                raise InputError(f"Cannot read {self.paths.files[0]}: {error}.") from error
            np.stack(layers, out=pixels[:, top - y : bottom - y, left - x : right - x])
        return pixels.transpose(1, 2, 0)

    def mask(self, x: int, y: int, width: int, height: int, shrink: float = 1) -> NDArray[Any]:
        """The cell's number at each pixel of the same rectangle."""
        try:
            return self.segmentation.read(x, y, width, height, shrink)
        except BadImage as error:
            raise InputError(f"Cannot show the cells of {self.paths.files[0]}: {error}.") from error
