"""Pixels as a picture on screen: channels in their colours, and the outlines of cells."""

import re
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fewlabels.core.errors import InputError
from fewlabels.images.channel_names import NUCLEAR_STAIN
from fewlabels.report.colours import rgb

_NUCLEUS = "#3366FF"
_MARKERS = ("#00FF00", "#FF00FF", "#FFC800", "#00FFFF", "#FF5030", "#FFFFFF")
"""Green with magenta, not with red, so that colour-blind raters can tell the first ones apart."""
_AT_FIRST = 3
_PART = re.compile(r"(\d{1,4}):#?([0-9a-fA-F]{6}):([-+.\deE]{1,30}):([-+.\deE]{1,30})")


class Channel(NamedTuple):
    """How one channel is shown: `low` is black and `high` is the full colour."""

    place: int
    colour: str
    low: float
    high: float
    most: float = 0
    on: bool = True


def parse_channels(text: str, n: int) -> list[Channel]:
    """The channels that a request asks for, of `n`.

    >>> parse_channels("1:ff0000:0:2.5", 2)[0][:4]
    (1, '#ff0000', 0.0, 2.5)
    """
    channels = {}
    for part in filter(None, text.split(",")):
        try:
            place, colour, low, high = _PART.fullmatch(part).groups()  # type: ignore[union-attr]
            channels[range(n)[int(place)]] = Channel(int(place), f"#{colour}", float(low), float(high))
        except (AttributeError, IndexError, ValueError):
            raise InputError(f"Give each channel as INDEX:RRGGBB:LOW:HIGH, with an index below {n}.") from None
    return list(channels.values())


def usual_channels(sample: NDArray[Any], names: tuple[str, ...]) -> list[Channel]:
    """A good start for each channel, from some pixels of shape (n, channels). Colour of 8 bits is left as it is."""
    n = sample.shape[1]
    values = np.nan_to_num(sample.astype(np.float32), posinf=0, neginf=0)
    if not names and n in (1, 3):  # all alike, which keeps the hues
        as_is = sample.dtype == np.uint8 and (n == 3 or values.max() >= 64)
        ends = (0.0, 255.0, 255.0) if as_is else _range(values)
        return [
            Channel(c, colour, *ends)
            for c, colour in enumerate(["#FF0000", "#00FF00", "#0000FF"] if n == 3 else ["#FFFFFF"])
        ]
    nucleus = next((c for c, name in enumerate(names) if NUCLEAR_STAIN.search(name)), None)
    ranges = [_range(values[:, c]) for c in range(n)]
    order = sorted(_telling(values, ranges, nucleus) if n > len(_MARKERS) else range(n), key=lambda c: c != nucleus)
    colours = {c: _MARKERS[turn % len(_MARKERS)] for turn, c in enumerate(c for c in order if c != nucleus)}
    return [
        Channel(c, colours.get(c, _NUCLEUS) if n > 1 else "#FFFFFF", *ranges[c], order.index(c) < _AT_FIRST)
        for c in range(n)
    ]


def _telling(values: NDArray[Any], ranges: list[tuple[float, float, float]], nucleus: int | None) -> list[int]:
    """The channels in turn by what each adds to the nucleus and to those before it. The first by name may be blank."""
    from scipy.linalg import qr

    low, high, _ = np.transpose(ranges)
    shown = np.clip((values - low) / (high - low), 0, 1)[:: 1 + len(values) // 20_000]
    first = np.where(np.arange(len(ranges)) == nucleus, 1e3, 1)
    return qr((shown - shown.mean(axis=0)) * first, mode="r", pivoting=True)[1].tolist()


def _range(values: NDArray[Any]) -> tuple[float, float, float]:
    """Black, full colour and the most. A rare marker is 0 nearly everywhere, so only what is above black counts."""
    low = float(np.quantile(values, 0.01))
    lit = values[values > low]
    return (low, float(np.quantile(lit, 0.995)), float(lit.max())) if len(lit) else (low, low + 1, low + 1)


def coloured(pixels: NDArray[Any], channels: list[Channel] | None) -> Image.Image:
    """The channels added up as light. With None, the pixels are 8-bit colour and stay as they are."""
    if channels is None:
        return Image.fromarray(pixels)
    with np.errstate(all="ignore"):
        low, high = np.array([(channel.low, channel.high) for channel in channels], np.float32).reshape(-1, 2).T
        shown = pixels[..., [channel.place for channel in channels]].astype(np.float32)
        shares = np.nan_to_num((shown - low) / np.maximum(high - low, 1e-12)).clip(0, 1)
    light = shares @ np.array([rgb(channel.colour) for channel in channels], np.float32).reshape(-1, 3)
    return Image.fromarray(np.rint(light.clip(0, 255)).astype(np.uint8))


def edges(numbers: NDArray[Any]) -> NDArray[np.bool_]:
    """The outermost pixels of each object in a mask.

    >>> edges(np.array([[0, 1, 1, 1, 2]])).tolist()
    [[False, True, False, True, True]]
    """
    wide = np.pad(numbers, 1, mode="edge")
    beside = wide[:-2, 1:-1], wide[2:, 1:-1], wide[1:-1, :-2], wide[1:-1, 2:]
    return np.logical_or.reduce([side != numbers for side in beside]) & (numbers != 0)


def encoded(image: Image.Image) -> tuple[bytes, str]:
    """A file and its media type: PNG where it is transparent, and else JPEG."""
    file = BytesIO()
    if image.mode == "RGBA":
        image.save(file, "PNG", compress_level=1)
        return file.getvalue(), "image/png"
    image.save(file, "JPEG", quality=90, subsampling=0)
    return file.getvalue(), "image/jpeg"
