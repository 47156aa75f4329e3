"""The page around a map: its title, rulers, key and colour bar.

It is drawn with Pillow. A matplotlib figure takes three times as long, and threads cannot share the work.
"""

import math
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.ticker import MaxNLocator
from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from fewlabels.images.picture import Pixels
from fewlabels.report.map_files import PICTURE_MARK

SIDE = 660
"""The longer side of a map. Like every length here, it is in pixels."""

SCORES = matplotlib.colormaps["viridis"](np.arange(256), bytes=True)[:, :3]
"""From dark to light, which colour-blind readers can follow."""

_LEFT, _TOP, _GAP, _LINE = 84, 70, 16, 24
_NARROWEST, _BAR, _TICK = 300, 20, 5


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size)


class MapPage:
    """Some pictures of a `window` (x, y, width and height) side by side, and below them any `small` ones."""

    def __init__(self, title: str, window: tuple[int, ...], pictures: list[Pixels], small: int = 0) -> None:
        x, y, width, height = window
        self.title, self.shape = title, np.array([width, height]) / max(width, height)
        wide, high = self._size(SIDE)
        self.high, self.right = max(high, _NARROWEST), _LEFT + len(pictures) * (max(wide, _NARROWEST) + _GAP)
        self.columns = min(4, max(3, small))
        self.cell = (self.right - _LEFT) // self.columns
        self.small_side = min(SIDE / 1.5, (self.cell - _GAP) / self.shape[0])
        self.row = max(self._size(self.small_side)[1], 100) + 2 * _LINE
        bottom = _TOP + self.high + 2 * _LINE + math.ceil(small / self.columns) * self.row
        self.image = Image.new("RGB", (self.right + 300, max(bottom, _TOP + 21 * _LINE)), "white")
        self.pen, self.used = ImageDraw.Draw(self.image), [self.right, bottom]
        for number, line in enumerate(title.split("\n")):
            self._text(_LEFT, 10 + number * _LINE, line, "la", 19)
        for place, picture in enumerate(pictures):
            left = _LEFT + place * (max(wide, _NARROWEST) + _GAP)
            self._paste(picture, left, _TOP, (wide, high))
            for share, name in _ticks(x, x + width, wide // 150):
                self.pen.rectangle((at := left + round(share * wide), _TOP + high, at, _TOP + high + _TICK), "black")
                if share < 0.92 or place == len(pictures) - 1:  # it would run into the next picture's first
                    self._text(at, _TOP + high + 2 * _TICK, name, "mt")
        for share, name in _ticks(y, y + height, high // 150):
            self.pen.rectangle((_LEFT - _TICK, at := _TOP + round(share * high), _LEFT, at), "black")
            self._text(_LEFT - 2 * _TICK, at, name, "rm")

    def small(self, place: int, picture: Pixels, title: str) -> None:
        """One of the small maps of probabilities. The first brings their colour bar."""
        row, column = divmod(place, self.columns)
        left, top = _LEFT + column * self.cell, _TOP + self.high + 3 * _LINE + row * self.row
        self._text(left, top - _TICK, title[: self.cell // 8], "ls")
        self._paste(picture, left, top, self._size(self.small_side))
        if not place:
            self.colour_bar((0, 1), "Probability", top, self.row - 2 * _LINE)

    def colour_bar(self, limits: Any, meaning: str, top: int = _TOP, high: int = 0) -> None:
        """The scale of the scores, at the right."""
        high, end = high or self.high, self.right + _BAR
        self._paste(SCORES[::-1, None], self.right, top, (_BAR, high))
        for share, name in _ticks(limits[0], limits[1], max(2, high // 100)):
            self.pen.rectangle((end, at := top + round((1 - share) * high), end + _TICK, at), "black")
            self._text(end + 2 * _TICK, at, name, "lm")
        label = Image.new("RGB", (math.ceil(_font(16).getlength(meaning[:60])) + 1, _LINE), "white")
        ImageDraw.Draw(label).text((0, 0), " ".join(meaning[:60].split()), "black", _font(16))
        self.image.paste(label.rotate(90, expand=True), (end + 80, max(2 * _LINE, top + (high - label.width) // 2)))
        self.used[0] = max(self.used[0], end + 80 + _LINE)

    def key(self, names: list[str], colours: Pixels) -> None:
        """The classes' colours, at the right."""
        for number, (name, colour) in enumerate(zip(names, colours.tolist(), strict=True)):
            top = _TOP + number * _LINE
            self.pen.rectangle((self.right, top, self.right + _BAR, top + 14), tuple(colour))
            self._text(self.right + _BAR + 2 * _TICK, top + 7, name, "lm")

    def png(self) -> bytes:
        """The file."""
        file, about = BytesIO(), PngInfo()
        about.add_text("Software", PICTURE_MARK)
        about.add_text("Title", self.title)
        right, bottom = np.minimum(np.add(self.used, _GAP), self.image.size).tolist()
        self.image.crop((0, 0, right, bottom)).save(file, "PNG", compress_level=1, pnginfo=about)
        return file.getvalue()

    def _size(self, longer: float) -> tuple[int, int]:
        wide, high = np.rint(self.shape * longer).clip(1).astype(int).tolist()
        return wide, high

    def _paste(self, picture: Pixels, left: int, top: int, size: tuple[int, int]) -> None:
        self.pen.rectangle((left - 1, top - 1, left + size[0], top + size[1]), outline="black")
        self.image.paste(Image.fromarray(picture).resize(size, Image.Resampling.NEAREST), (left, top))

    def _text(self, x: int, y: int, text: str, anchor: str, size: int = 14) -> None:
        text = " ".join(text.split())
        self.pen.text((x, y), text, "black", _font(size), anchor)
        end = x + _font(size).getlength(text) * (anchor[0] == "l")
        self.used = [max(self.used[0], math.ceil(end)), max(self.used[1], y + size)]


def _ticks(low: float, high: float, about: int) -> list[tuple[float, str]]:
    """Round numbers between two others, each with its share of the way.

    >>> _ticks(0, 4100, 3)
    [(0.0, '0'), (0.4878048780487805, '2,000'), (0.975609756097561, '4,000')]
    """
    if not high > low:
        return [(0.0, f"{low:,.6g}")]
    values = np.asarray(MaxNLocator(max(1, about), steps=[1, 2, 5, 10]).tick_values(low, high)).tolist()
    return [(float((value - low) / (high - low)), f"{value:,.7g}") for value in values if low <= value <= high]
