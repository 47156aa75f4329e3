"""A cell as a person can read it: a named panel for each telling marker, with the cell's outline."""

import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

from fewlabels.core.arrays import Bools, Floats
from fewlabels.core.items import Items
from fewlabels.images.channel_names import NUCLEAR_STAIN

_SAMPLE = 20_000
_SMALLEST_PANEL = 80
_HEADROOM = 1.5  # a bright cell's pixels vary about its mean
_BLUR = 0.7  # in pixels. A single count would otherwise look as bright as a stained cell
_GAMMA = 0.7
_OUTLINE, _NAME = (255, 200, 0), (110, 230, 255)


def gallery(items: Items, row: int, size: int) -> Image.Image:
    """Up to nine panels, `size` pixels wide in all. Of more markers, the nucleus and those highest in this cell."""
    pixels = np.nan_to_num(items.pixels(row).astype(np.float32), posinf=0, neginf=0)  # type: ignore[misc]
    own, markers = own_pixels(items, row), items.channels
    across = min(math.ceil(math.sqrt(len(markers))), 3 if size >= 3 * _SMALLEST_PANEL else 2)
    shown = list(range(len(markers))) if len(markers) <= across**2 else _telling(items, row)[: across**2]
    side = size // across
    sheet = Image.new("RGB", (size, side * math.ceil(len(shown) / across)), "dimgrey")
    edge = None if own is None else _edge(own, side - 2)
    font = ImageFont.load_default(max(9, side // 6))
    for place, channel in enumerate(shown):
        layer = pixels[..., channel]
        black, white = _range(items, row, markers[channel], layer, own)
        level = gaussian_filter((layer - black) / (white - black), _BLUR * (len(markers) > 1))
        smooth = np.asarray(Image.fromarray(level).resize((side - 2, side - 2), Image.Resampling.BILINEAR))
        panel = Image.fromarray(np.rint(255 * np.clip(smooth, 0, 1) ** _GAMMA).astype(np.uint8)).convert("RGB")
        if edge is not None:
            panel.paste(_OUTLINE, mask=edge)
        if len(markers) > 1:
            ImageDraw.Draw(panel).text((2, 0), markers[channel], _NAME, font, stroke_width=2, stroke_fill="black")
        sheet.paste(panel, (place % across * side + 1, place // across * side + 1))
    return sheet


def own_pixels(items: Items, row: int) -> Bools | None:
    """Which pixels of a cell's crop are the cell itself, where that is known."""
    if items.scenes is None or items.places is None:
        masks = getattr(items.pixels, "masks", None)
        return None if masks is None else masks[row]
    x, y, side = (int(column[row]) for column in (items.places.x, items.places.y, items.places.size))
    numbers = items.scenes(items.places.file[row]).mask(x, y, side, side)
    return None if numbers is None else numbers == int(items.ids[row].rpartition(":")[2])


def _telling(items: Items, row: int) -> list[int]:
    """The channels, with a nuclear stain first and then by how far this cell stands above the others."""
    scores = dict(zip(items.names, items.features[row].tolist(), strict=True))
    means = items.cells(np.array([row])) if items.cells else {}
    scores |= {name: -np.inf for name in items.channels if means.get(name) == [0]}
    nuclear = next(filter(NUCLEAR_STAIN.search, items.channels), None)
    ranks = [np.inf if name == nuclear else scores.get(name, -np.inf) for name in items.channels]
    return np.argsort(np.negative(ranks), kind="stable").tolist()


def _range(items: Items, row: int, marker: str, layer: Floats, own: Bools | None) -> tuple[float, float]:
    """The values shown as black and white. They follow from all the cells, so a faint marker looks faint."""

    def spread() -> dict[str, Floats]:
        means = items.cells(items.shuffled("display")[:_SAMPLE]) if items.cells else {}
        return {name: np.quantile(means[name], (0.01, 0.99)) for name in items.channels if name in means}

    low, high = items.derived("marker ranges", spread).get(marker, (0.0, 0.0))
    if high > low and items.cells and items.recipe["measured"]["cells"]["normalise"]:
        relative, raw = items.cells(np.array([row]))[marker][0], (layer if own is None else layer[own]).mean()
        low, high = (low * raw / relative, high * raw / relative) if relative else (0.0, 0.0)
    if high > low and len(items.channels) > 1:
        return float(low), float(low + _HEADROOM * (high - low))
    return float(layer.min()), float(layer.max() if np.ptp(layer) else layer.min() + max(1, abs(layer.min())))


def _edge(own: Bools, side: int) -> Image.Image:
    large = Image.fromarray(own.astype(np.float32)).resize((side, side), Image.Resampling.BILINEAR)
    inside = np.pad(np.asarray(large) >= 0.5, 1, mode="edge")
    beside = inside[:-2, 1:-1] | inside[2:, 1:-1] | inside[1:-1, :-2] | inside[1:-1, 2:]
    return Image.fromarray(beside & ~inside[1:-1, 1:-1])
