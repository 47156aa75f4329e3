"""TIFF and OME-TIFF files of any size, read a tile or a strip at a time."""

import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, BinaryIO, Self
from xml.etree import ElementTree

import numpy as np
from tifffile import RESUNIT, TiffFile, TiffPage, TiffPageSeries

from fewlabels.core.arrays import Ints
from fewlabels.images.channel_names import channel_names, unless_colours
from fewlabels.images.picture import ORIENTATION, BadImage, Pixels, not_single
from fewlabels.images.reading import opened
from fewlabels.images.slides.memory import Memory
from fewlabels.images.slides.scene import Box, LayeredScene, Only, chosen
from fewlabels.images.tiff import as_shown, check_single, is_grey, open_tiff, own_page

_TILES, _STRIPS = Memory(2**27), Memory(2**28)  # a band of a slide needs all its strips at once, but few of its tiles
_LARGEST_CHUNK = 2**31
_ASIDE_PIXELS = 2048**2  # a label or a photograph of the glass is smaller
_COARSEST = 15  # in µm. Beyond lie the dots per inch of screens and printers, which say nothing of the specimen
_MICRONS = {"nm": 1e-3, "µm": 1, "μm": 1, "um": 1, "\\u00b5m": 1, "micron": 1, "microns": 1, "mm": 1e3, "cm": 1e4}


@dataclass(frozen=True, eq=False)
class _Page:
    """Where the tiles or strips of one page are. `key` is the page that says how they are encoded."""

    key: TiffPage
    offsets: Ints
    lengths: Ints
    unpacked: bool
    broken: set[int] = field(default_factory=set)

    @classmethod
    def of(cls, page: Any) -> Self:
        made = cls(page.keyframe, np.array(page.dataoffsets), np.array(page.databytecounts), page.is_final)
        if not made.unpacked and math.prod(page.chunks) * page.dtype.itemsize > _LARGEST_CHUNK:
            raise BadImage("it is compressed in one piece of over 2 GB. Export it as a tiled TIFF")
        made.key.decode  # noqa: B018  (tifffile makes the decoder from the open file)
        return made

    @property
    def chunk(self) -> tuple[int, int]:
        key = self.key
        return (key.tilelength, key.tilewidth) if key.is_tiled else (key.rowsperstrip, key.imagewidth)


class TiffScene(LayeredScene):
    """One colour page, or grey pages or samples as channels, with any pyramid. No file is kept open.

    Attributes
    ----------
    chunk : (rows, columns)
        The shape of the file's tiles or strips, or one pixel if any part can be read alone.
    stored_type, depth, interleaved
        The number type of the samples, how many a pixel has, and how many of those are stored together.
    turned : bool
        Whether the file asks to be shown turned or mirrored, which is not done here.
    """

    def __init__(self, path: Path, flat: bool = True) -> None:
        with opened(path) as file:
            super().__init__(path)
            self._options = (flat,)
            tiff = open_tiff(file)
            self._levels = [_pages(parts, tiff) for parts in _pyramid(tiff, flat)]
            key = self._levels[0][0].key
            samples = len(self._levels[0]) * key.samplesperpixel
            shown, plain = as_shown(key, np.zeros((1, 1, samples), key.dtype))
            sizes = [(pages[0].key.imagewidth, pages[0].key.imagelength) for pages in self._levels]
            self._layout = sizes, shown.dtype, shown.shape[2]
            self._separable = is_grey(key) and not plain
            self.channels = () if plain else unless_colours(channel_names(tiff, shown.shape[2]))
            self.mpp = _resolution(tiff, key)
            self.chunk = (1, 1) if self._levels[0][0].unpacked else self._levels[0][0].chunk
            self.stored_type, self.depth, self.interleaved = np.dtype(key.dtype), samples, key.shaped[-1]
            self.turned = key.tags.valueof(ORIENTATION) in range(2, 9)

    @property
    def layout(self) -> tuple[list[tuple[int, int]], np.dtype[Any], int]:
        return self._layout

    def samples(self, box: Box, only: Sequence[int], level: int = 0) -> list[Pixels]:
        """Some samples of a box that lies within a level, as the numbers that are stored."""
        pages = self._levels[level]
        separate, *_, together = pages[0].key.shaped
        with opened(self.path) as file:
            planes = {
                plane: self._plane(file, pages[plane // separate], plane % separate, box)
                for plane in dict.fromkeys(sample // together for sample in only)
            }
        return [planes[sample // together][..., sample % together] for sample in only]

    def _stored(self, level: int, box: Box, only: Only) -> Pixels:
        pages = self._levels[level]
        key = pages[0].key
        if only is not None and self._separable:
            return np.dstack([as_shown(key, sample[..., None])[0] for sample in self.samples(box, only, level)])
        with opened(self.path) as file:
            read = [self._plane(file, page, plane, box) for page in pages for plane in range(key.shaped[0])]
        return chosen(as_shown(key, read[0] if len(read) == 1 else np.concatenate(read, axis=2))[0], only)

    def _plane(self, file: BinaryIO, page: _Page, plane: int, box: Box) -> Pixels:
        left, top, right, bottom = box
        key, (high, wide) = page.key, page.chunk
        _, _, height, width, samples = key.shaped
        assert key.dtype is not None
        if page.unpacked:
            stored = key.dtype.newbyteorder(key.parent.byteorder)
            start = int(page.offsets[0]) + (plane * height + top) * width * samples * stored.itemsize
            rows = np.memmap(file, stored, "r", start, (bottom - top, width, samples))
            return np.array(rows[:, left:right], key.dtype)
        pixels = np.empty((bottom - top, right - left, samples), key.dtype)
        down, across = math.ceil(height / high), math.ceil(width / wide)
        for y, x in product(range(top - top % high, bottom, high), range(left - left % wide, right, wide)):
            index = (plane * down + y // high) * across + x // wide
            y0, y1, x0, x1 = max(y, top), min(y + high, bottom), max(x, left), min(x + wide, right)
            part = pixels[y0 - top : y1 - top, x0 - left : x1 - left]
            if page.lengths[index]:
                name = self._stamp, key.offset, int(page.offsets[index]), min(high, height - y)
                memory = _TILES if key.is_tiled else _STRIPS
                part[:] = memory.get(name, partial(_decoded, file, page, index))[y0 - y : y1 - y, x0 - x : x1 - x]
            else:  # a scanner need not store the empty glass
                part[:] = self._background
        return pixels


def _decoded(file: BinaryIO, page: _Page, index: int) -> Pixels:
    """A piece that will not decode is tried only once, since cornering the damage asks for it many times."""
    # The JPEG decoder would fill the rest of a cut-off piece with grey.
    if index in page.broken or page.offsets[index] + page.lengths[index] > os.fstat(file.fileno()).st_size:
        raise EOFError
    file.seek(page.offsets[index])
    data, key = file.read(page.lengths[index]), page.key
    try:
        pixels = key.decode(data, index, jpegtables=key.jpegtables, jpegheader=key.jpegheader)[0]
    except (RuntimeError, ValueError):
        page.broken.add(index)
        raise
    assert pixels is not None
    return pixels[0]


def _pages(parts: list[TiffPageSeries], tiff: TiffFile) -> list[_Page]:
    pages = [_Page.of(own_page(page, tiff)) for part in parts for page in part.pages]
    key = pages[0].key
    if (expected := sum(part.size for part in parts) // key.size) > len(pages):
        if not (len(pages) == 1 and pages[0].unpacked):
            raise EOFError
        # Past 4 GB, ImageJ describes the first page alone, and the others follow it.
        return [_Page(key, pages[0].offsets + k * key.nbytes, pages[0].lengths, True) for k in range(expected)]
    return pages


def _pyramid(tiff: TiffFile, flat: bool) -> list[list[TiffPageSeries]]:
    """For each level, the series that hold its channels. A slide's label and photographs are passed over."""
    by_size: dict[tuple[int, int], list[TiffPageSeries]] = {}
    for part in (level for series in tiff.series for level in series.levels):
        by_size.setdefault((part.keyframe.imagewidth, part.keyframe.imagelength), []).append(part)
    sizes = sorted(by_size, key=math.prod, reverse=True)
    (width, height), full = sizes[0], by_size[sizes[0]]
    check_single(full, flat)
    levels = [full]
    for size in sizes[1:]:
        parts = by_size[size]
        same_shape = abs(size[0] * height - size[1] * width) <= 1.5 * max(width, height)
        same_depth = sum(part.size for part in parts) * width * height == sum(p.size for p in full) * math.prod(size)
        same_kind = parts[0].dtype == full[0].dtype and is_grey(parts[0].keyframe) == is_grey(full[0].keyframe)
        # Another image of the same proportions must not be taken for a smaller copy.
        declared = parts[0].keyframe.is_reduced or parts[0].keyframe.is_tiled or parts[0] in full[0].levels
        if same_shape and same_depth and same_kind and declared:
            levels.append(parts)
        elif math.prod(size) > _ASIDE_PIXELS and not _is_aside(parts[0], full[0]):
            raise not_single("several large images")
    return levels


def _is_aside(part: TiffPageSeries, full: TiffPageSeries) -> bool:
    return (
        part.keyframe.is_reduced or part in full.levels or bool(re.search("(?i)label|macro|overview|thumb", part.name))
    )


def _resolution(tiff: TiffFile, page: TiffPage) -> float | None:
    """The side of a pixel in µm, from the OME, Aperio or ImageJ description, or else from the TIFF tags."""
    found = None
    with suppress(ElementTree.ParseError, ArithmeticError, KeyError, TypeError, ValueError):
        described = ElementTree.fromstring(tiff.ome_metadata or "<OME/>").find(".//{*}Pixels[@PhysicalSizeX]")
        if described is not None:
            found = float(described.attrib["PhysicalSizeX"]) * _MICRONS[described.get("PhysicalSizeXUnit", "µm")]
        elif aperio := re.search(r"\|\s*MPP = ([\d.]+)", page.description):
            found = float(aperio[1])
        else:
            pixels, units = page.tags.valueof("XResolution")
            named = _MICRONS.get((tiff.imagej_metadata or {}).get("unit", "").lower())
            tagged = {RESUNIT.INCH: 25400, RESUNIT.CENTIMETER: 1e4, RESUNIT.MILLIMETER: 1e3, RESUNIT.MICROMETER: 1}
            found = (named or tagged[RESUNIT(page.resolutionunit)]) * units / pixels
    return round(found, 6) if found and 0.001 <= found <= _COARSEST else None
