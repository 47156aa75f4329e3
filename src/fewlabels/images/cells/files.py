"""The files of a multiplex image: its channels, and its mask."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from fewlabels.images.cells.recipe import COLOURS
from fewlabels.images.cells.segmentation import Segmentation
from fewlabels.images.channel_names import channel_names, numbered
from fewlabels.images.picture import ORIENTATION, BadImage, Pixels, upright
from fewlabels.images.reading import is_tiff, opened
from fewlabels.images.slides.picture_scene import PictureScene
from fewlabels.images.slides.scene import Box, Only
from fewlabels.images.slides.tiff_scene import TiffScene
from fewlabels.images.tiff import ChannelsLast, check_flat, check_last_page, open_tiff

BAND = 2**24
"""About how many values one thread reads at a time."""


class _Samples(TiffScene):
    """A TIFF's numbers as they are stored. Many writers call any four channels RGBA, and give a mask a palette."""

    def __init__(self, path: Path, listed: bool) -> None:
        super().__init__(path, flat=False)
        self._options, depth = (listed,), self.depth
        with opened(path) as file:
            tiff = open_tiff(file)
            check_last_page(tiff)
            names = numbered(1) if depth == 1 else self.channels or channel_names(tiff, depth)
            # ImageJ stacks markers as slices, and CODEX its cycles as time points. Names show that they are markers.
            if depth > 1 and names == numbered(depth) and not listed:
                try:
                    check_flat(tiff.series[0])
                except BadImage as error:
                    raise BadImage(f"{error}. If they are markers, name them with --channels FILE") from error
        self.channels = COLOURS if names == numbered(3) and self.interleaved == 3 else names

    @property
    def layout(self) -> tuple[list[tuple[int, int]], np.dtype[Any], int]:
        return super().layout[0], np.dtype("u1" if self.stored_type.kind == "b" else self.stored_type), self.depth

    def layers(self, box: Box, only: Sequence[int], level: int = 0) -> list[Pixels]:
        """Some channels of a box that lies within the image."""
        return [sample.view(self.dtype) for sample in self.samples(box, only, level)]

    def _stored(self, level: int, box: Box, only: Only) -> Pixels:
        return np.dstack(self.layers(box, range(len(self.channels)) if only is None else only, level))


class _Whole(PictureScene):
    """A file that can only be decoded whole."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.chunk, self.interleaved = self.size[::-1], self.layout[2]
        self.channels = COLOURS if self.layout[2] == 3 else numbered(self.layout[2])

    def layers(self, box: Box, only: Sequence[int]) -> list[Pixels]:
        """Some channels of a box that lies within the image."""
        return list(np.moveaxis(self._stored(0, box, only), 2, 0))


ImageFile = _Samples | _Whole


def open_file(path: Path, listed: bool = False) -> ImageFile:
    """A file whose `channels` all have names, or `BadImage`. `listed` says that the user has named them."""
    with opened(path) as file:
        if not is_tiff(file):
            return _Whole(path)
    try:
        tiff = _Samples(path, listed)
    except ChannelsLast:
        return _Whole(path)
    if tiff.turned:
        raise BadImage("it asks to be shown turned, so it may not line up with its partner. Save it upright")
    return tiff


def bands(file: ImageFile) -> range:
    """The first row of each band in which to read a file. No strip or tile lies in two bands."""
    (width, height), rows = file.size, file.chunk[0]
    return range(0, height, rows * max(1, BAND // (width * file.interleaved * rows)))


def read_mask(path: Path, size: tuple[int, int]) -> Segmentation:
    """The cells in a mask, which must have its image's width and height."""
    try:
        return Segmentation.of(_mask_bands(path, size)).separated().checked()
    except BadImage as error:
        raise BadImage(f"of its mask {path.name}, {error}") from error


def _mask_bands(path: Path, size: tuple[int, int]) -> Iterator[Pixels]:
    file = open_file(path)
    if file.size != size:
        raise BadImage(
            f"it is {file.size[0]:,} × {file.size[1]:,} pixels, but the image {size[0]:,} × {size[1]:,}. Give the "
            "mask that was made for this image, at full size"
        )
    if isinstance(file, _Whole):
        with opened(path) as picture, Image.open(picture) as image:
            if image.format == "JPEG":
                raise BadImage("it is a JPEG, which blurs the cells' numbers. Save the mask as TIFF or PNG")
            if image.mode == "P":  # the numbers are the positions in the palette
                yield upright(np.asarray(image), image.getexif().get(ORIENTATION))
                return
    rows = bands(file)
    for top in rows:
        first, *others = file.layers((0, top, size[0], min(top + rows.step, size[1])), range(len(file.channels)))
        if any((other != first).any() for other in others):
            raise BadImage("it has several channels or colours. Give one channel, in which each cell has a number")
        yield first
