"""The default feature set: colour, and texture at four scales.

Model files and the cache rely on these numbers: any change to them, or to how files are read, needs a new
`VERSION` in `describer`.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fewlabels.core.arrays import Bools, Floats
from fewlabels.images.cooccurrence import cooccurrence_features
from fewlabels.images.outline import find_objects, interior, measure_outline
from fewlabels.images.pyramid import binary_patterns, octaves
from fewlabels.images.texture import HARALICK
from fewlabels.images.tiles import Block, Tiles, as_colour, separate_stains

_PERCENTILES = {"p1": 0.01, "p10": 0.1, "median": 0.5, "p90": 0.9, "p99": 0.99}
_SCALES = ("1px", "2px", "4px", "8px")
_SHAPES = ("slope", "dark_spot", "light_spot", "dark_line", "light_line", "saddle")
_COLOURS = ("brightness", "redness", "yellowness")
_STAIN_LEVELS = 8


def colour_texture(tiles: Tiles) -> list[Block]:
    """190 features of grey or colour, or 11 for each other channel and 31 for all of them."""
    planes = tiles.planes
    if tiles.channels:
        return list(_marker_blocks(planes, tiles.channels))
    objects = find_objects(planes.max(0))
    if planes.shape[1] == 1:
        return list(_colour_blocks(planes, objects.get(0)))
    blocks = [(axes, np.array(values)) for axes, values in _colour_blocks(planes, None)]
    for tile, shape in objects.items():
        for (_, values), (_, alone) in zip(blocks, _colour_blocks(planes[:, tile, None], shape), strict=True):
            values[..., tile] = alone[..., 0]
    return blocks


def _colour_blocks(planes: Floats, shape: Bools | None) -> Iterator[Block]:
    """Grey or colour. Cube roots stand in for logarithms: they take zero, and need no unit."""
    inside = np.ones(planes.shape[2:], bool) if shape is None else interior(shape)
    outline = measure_outline(inside if shape is None else shape)
    yield (("outline",), ("area", "elongation", "fullness")), outline[:, None].repeat(planes.shape[1], 1)
    if shape is not None:  # otherwise the cut would be the strongest texture
        planes = np.where(inside, planes, _percentiles(_within(planes, inside))[:, 2, :, None, None])

    red, green, blue = planes = as_colour(planes)
    stack = np.empty((4, *red.shape), np.float32)
    colours = np.stack([(red + green + blue) / 3, red - green, (red + green) / 2 - blue], out=stack[1:])
    values = _within(colours, inside)
    tones = _percentiles(values)
    yield (_COLOURS, tuple(_PERCENTILES)), tones
    yield (_COLOURS, ("centre",)), (_centre(colours) - tones[:, 2, :, None, None]).mean((2, 3))
    ends = (values[0] <= tones[0, 1, :, None], values[0] >= tones[0, 3, :, None])
    yield (("darkest", "lightest"), _COLOURS[1:]), np.array([(values[1:] * end).sum(2) / end.sum(1) for end in ends])

    stains = separate_stains(planes)
    haematoxylin, eosin = _within(stains, inside)
    levels = np.array([_shares(5 * haematoxylin), _shares(10 * eosin + 1)])
    yield (("haematoxylin", "eosin"), [f"level{k}" for k in range(_STAIN_LEVELS)]), np.sqrt(levels)

    # Haematoxylin is negated so that "dark" means the same in both. Blank planes become exactly zero.
    stack[0] = -stains[0]
    stack -= stack[..., :1, :1].copy()
    found = octaves(stack, inside, len(_SCALES), shaped=2)
    yield from _detail_blocks(found.detail[1:], _COLOURS)
    yield (_COLOURS, _SCALES[1:3], ("highest", "lowest")), np.cbrt(found.detail[1:, 1:3, 2:])
    yield (("haematoxylin",), _SCALES, _SHAPES), np.sqrt(found.weights[0])
    yield (("brightness",), _SCALES, _SHAPES), np.sqrt(found.shares[1])
    yield (("brightness",), _SCALES[:3], _SHAPES, ("tone",)), found.tones[1, :3]
    yield (("haematoxylin", "brightness"), _SCALES, ("alignment", "curvature", "roundness")), found.geometry
    yield (("haematoxylin",), HARALICK), normalised_haralick(stack[0], inside)
    yield (("brightness",), [f"pattern{k}" for k in range(10)]), np.sqrt(binary_patterns(stack[1], inside))


def _marker_blocks(planes: Floats, channels: tuple[str, ...]) -> Iterator[Block]:
    """Channels that are not colours: a few features of each, and the texture of their mean."""
    inside = np.ones(planes.shape[2:], bool)
    yield (channels, tuple(_PERCENTILES)[1:]), np.cbrt(_percentiles(_within(planes, inside))[:, 1:])
    yield (channels, ("centre",)), np.cbrt(_centre(planes).mean((2, 3)))
    stack = np.concatenate([planes.mean(0, keepdims=True), planes])
    stack -= stack[..., :1, :1].copy()
    found = octaves(stack, inside, 3, shaped=1)
    yield from _detail_blocks(found.detail[1:], channels)
    yield (("overall",), _SCALES[:3], _SHAPES), np.sqrt(found.weights[0])
    yield (("overall",), HARALICK), normalised_haralick(stack[0], inside)


def _detail_blocks(detail: Floats, planes: Sequence[str]) -> Iterator[Block]:
    scales = _SCALES[: detail.shape[1]]
    yield (planes, scales, ("detail",)), np.cbrt(detail[:, :, 0])
    yield (planes, scales, ("skew",)), np.arcsinh(detail[:, :, 1])


def _within(planes: Floats, inside: Bools) -> Floats:
    flat = planes.reshape(*planes.shape[:-2], -1)
    return flat if inside.all() else flat.compress(inside.ravel(), -1)


def _percentiles(values: Floats) -> Floats:
    """From the axes (plane, tile, pixel) to (plane, percentile, tile)."""
    return np.sort(values)[..., [int(share * values.shape[2]) for share in _PERCENTILES.values()]].swapaxes(1, 2)


def _shares(levels: Floats) -> Floats:
    steps = levels.clip(0, _STAIN_LEVELS - 1).astype(np.uint8)
    counts = [(steps == step).view(np.uint8).sum(1, np.uint32) for step in range(_STAIN_LEVELS)]
    return np.array(counts) / levels.shape[1]


def _centre(planes: Floats) -> Floats:
    """The middle third of each side, where a crop has its subject."""
    height, width = planes.shape[2:]
    return planes[..., height // 3 : height - height // 3, width // 3 : width - width // 3]


def normalised_haralick(stack: Floats, inside: Bools) -> Floats:
    """Shape (13, tiles), with the 32 levels spread over three standard deviations either way, at any bit depth."""
    values = _within(stack, inside)[..., None]
    mean, deviation = values.mean(1, keepdims=True), values.std(1, keepdims=True)
    grey = (stack - mean) * (256 / 6 / (deviation + np.float32(1e-30))) + 128
    return cooccurrence_features(grey.clip(0, 255).astype(np.uint8), 32, inside).T
