"""Images that can only be decoded whole: JPEG, PNG, BMP and WebP."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.images.picture import Pixels
from fewlabels.images.reading import decode_whole, opened
from fewlabels.images.slides.memory import Memory
from fewlabels.images.slides.scene import Box, LayeredScene, Only, chosen

_PICTURES = Memory(2**29)


class PictureScene(LayeredScene):
    """An ordinary image, upright and on white. It is decoded when its size or pixels are first asked for."""

    def __init__(self, path: Path) -> None:
        with opened(path):
            super().__init__(path)

    @cached_property
    def layout(self) -> tuple[list[tuple[int, int]], np.dtype[Any], int]:
        pixels = self._pixels()
        return [(pixels.shape[1], pixels.shape[0])], pixels.dtype, pixels.shape[2]

    def _pixels(self) -> Pixels:
        return _PICTURES.get(self._stamp, self._decoded)

    def _decoded(self) -> Pixels:
        with opened(self.path) as file:
            return decode_whole(file).pixels

    def _stored(self, level: int, box: Box, only: Only) -> Pixels:
        left, top, right, bottom = box
        return chosen(self._pixels()[top:bottom, left:right], only)
