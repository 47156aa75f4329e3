"""The formats of slide scanners, through OpenSlide."""

import math
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from fewlabels.core.errors import missing_extra
from fewlabels.images.picture import BadImage, Pixels
from fewlabels.images.slides.scene import Box, LayeredScene, Only, chosen

_DAMAGED = "it is cut off, damaged or not a whole slide. Copy or export it again"
_TILE_MEMORY = 2**27


def openslide_for(path: Path) -> Any:
    """The OpenSlide module, which this file needs."""
    try:
        import openslide
    except (ImportError, OSError) as error:
        raise missing_extra(f"Reading {path} needs OpenSlide", "slides") from error
    return openslide


@cache
def _shared_memory(openslide: Any) -> Any:
    return openslide.OpenSlideCache(_TILE_MEMORY)


class ScannerScene(LayeredScene):
    """A slide in 8-bit colour. As in QuPath, the origin is the corner of the part that was scanned.

    Attributes
    ----------
    series : str
        The id that the files of one DICOM slide share.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._openslide = openslide_for(path)
        slide = self._slide = self._opened()
        said = slide.properties
        self.series = said.get("dicom.SeriesInstanceUID", "")
        with suppress(KeyError, ValueError):
            self.mpp = mpp if 0 < (mpp := float(said["openslide.mpp-x"])) < 1000 else None
        canvas = dict(zip(("x", "y", "width", "height"), (0, 0, *slide.dimensions), strict=True))
        x, y, width, height = (int(said.get(f"openslide.bounds-{name}", side)) for name, side in canvas.items())
        self._origin, self._steps = (x, y), slide.level_downsamples
        self._sizes = [(max(1, round(width / step)), max(1, round(height / step))) for step in self._steps]

    @property
    def layout(self) -> tuple[list[tuple[int, int]], np.dtype[Any], int]:
        return self._sizes, np.dtype(np.uint8), 3

    def _opened(self) -> Any:
        try:
            slide = self._openslide.OpenSlide(str(self.path))
        except self._openslide.OpenSlideError as error:
            if self.path.suffix.lower() == ".mrxs" and not self.path.with_suffix("").is_dir():
                raise BadImage(f"its folder {self.path.stem!r} is missing. Put that beside it") from error
            raise BadImage(_DAMAGED) from error
        with suppress(self._openslide.OpenSlideVersionError):
            slide.set_cache(_shared_memory(self._openslide))
        return slide

    def _stored(self, level: int, box: Box, only: Only) -> Pixels:
        step = self._steps[level]
        # A corner between two of the level's pixels would blur the result.
        corner = tuple(round((round(origin / step) + at) * step) for origin, at in zip(self._origin, box, strict=False))
        size = (box[2] - box[0], box[3] - box[1])
        try:
            region = self._slide.read_region(corner, level, size)
        except self._openslide.OpenSlideError:
            # One error spoils a handle for all threads, so only a handle of our own shows whose fault it was.
            self._slide, own = self._opened(), self._opened()
            try:
                region = own.read_region(corner, level, size)
            except self._openslide.OpenSlideError as error:
                raise BadImage(_DAMAGED) from error
        return chosen(_on_white(region), only)

    def glance(self, shrink: int) -> tuple[Pixels, list[Box]]:
        """Aperio keeps a thumbnail of just the scanned area, which is a level in all but name."""
        with suppress(KeyError, self._openslide.OpenSlideError):
            if self._slide.properties["openslide.vendor"] == "aperio":
                thumbnail = self._slide.associated_images["thumbnail"]
                across, down = np.divide(self.size, thumbnail.size)
                if self._steps[-1] < across <= shrink / 2 and abs(across / down - 1) < 0.01:
                    size = math.ceil(self.size[0] / shrink), math.ceil(self.size[1] / shrink)
                    pixels = _on_white(thumbnail)
                    padded = Image.fromarray(np.pad(pixels, ((0, shrink), (0, shrink), (0, 0)), "edge"))
                    box = 0, 0, size[0] * shrink / across, size[1] * shrink / down
                    return np.asarray(padded.resize(size, Image.Resampling.BOX, box)), []
        return super().glance(shrink)


def _on_white(region: Image.Image) -> Pixels:
    """What the scanner skipped is transparent."""
    if np.asarray(region.getchannel("A")).min() < 255:
        region = Image.alpha_composite(Image.new("RGBA", region.size, "white"), region)
    return np.frombuffer(region.tobytes("raw", "RGB"), np.uint8).reshape(region.height, region.width, 3)
