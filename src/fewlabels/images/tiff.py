"""TIFF files, which hold anything from a photograph to forty markers."""

import math
import re
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from fewlabels.core.errors import count
from fewlabels.images.channel_names import channel_names, numbered, unless_colours
from fewlabels.images.picture import (
    MAX_CHANNELS,
    ORIENTATION,
    BadImage,
    Header,
    Picture,
    Pixels,
    full_scale,
    not_single,
    on_white,
    upright,
)

_OME_FILE = re.compile(r'FileName="([^"]*)"')
_STACKS = {"Z": "slice", "T": "time point"}
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_GREYS = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)


class ChannelsLast(BadImage):
    """An array of shape (height, width, channels) that was saved with each row as a page. It can only be read whole."""


def open_tiff(file: BinaryIO) -> TiffFile:
    """A file on its own. Where each marker has a file, the OME description in each may be that of them all."""
    tiff = TiffFile(file)
    if tiff.is_ome and len(set(_OME_FILE.findall(tiff.ome_metadata or ""))) > 1:
        file.seek(0)
        return TiffFile(file, is_ome=False)
    return tiff


def tiff_header(file: BinaryIO) -> Header:
    """Take one grey or colour page as an image, and several grey pages or samples as its channels."""
    tiff = open_tiff(file)
    parts = [part for part in tiff.series if not part.keyframe.is_reduced] or tiff.series[:1]
    page = parts[0].keyframe
    if _has_channels_last(parts[0]):
        return Header(math.prod(parts[0].shape[:2]), parts[0].size, partial(_decode_rows, tiff))
    header = Header(page.imagelength * page.imagewidth, sum(p.size for p in parts), partial(_decode, tiff, parts))
    check_single(parts)
    return header


def check_flat(part: TiffPageSeries) -> None:
    """Refuse slices and time points."""
    for axis, size in zip(part.axes, part.shape, strict=True):
        if axis in _STACKS and size > 1:
            raise not_single(count(size, _STACKS[axis]))


def check_single(parts: list[TiffPageSeries], flat: bool = True) -> None:
    """Refuse series that are not the channels of one image. Unless it must be `flat`, any page is a channel."""
    first, page = parts[0], parts[0].keyframe
    pixels, values = page.imagelength * page.imagewidth, sum(part.size for part in parts)
    if _has_channels_last(first):
        raise ChannelsLast("its channels come last. Save them first")
    if flat:
        check_flat(first)
    if any((part.shape, part.dtype) != (first.shape, first.dtype) for part in parts):
        raise not_single(f"{len(parts)} different images")
    pages = values // page.size
    if pages > 1 and not is_grey(page):
        raise not_single(f"{pages:,} colour pages")
    if values // pixels > MAX_CHANNELS:
        raise not_single(f"{values // pixels:,} pages or channels, and the limit is {MAX_CHANNELS}")
    if first.dtype.kind not in "buif":
        raise BadImage(f"its values are {first.dtype}. Export it with whole or real numbers")


def _has_channels_last(part: TiffPageSeries) -> bool:
    return part.kind == "shaped" and part.axes == "QYX" and part.shape[2] <= MAX_CHANNELS < part.shape[0]


def _decode_rows(tiff: TiffFile) -> Picture:
    check_last_page(tiff)
    pixels = tiff.series[0].asarray(maxworkers=1)
    return Picture(pixels, numbered(pixels.shape[2]) if pixels.shape[2] > 1 else ())


def _decode(tiff: TiffFile, parts: list[TiffPageSeries]) -> Picture:
    _check_whole(tiff, parts)
    page = parts[0].keyframe
    pixels = np.concatenate([_channels_last(part) for part in parts], axis=2)
    pixels, plain = as_shown(page, upright(pixels, page.tags.valueof(ORIENTATION)))
    return Picture(pixels, () if plain else unless_colours(channel_names(tiff, pixels.shape[2])))


def as_shown(page: TiffPage, pixels: Pixels) -> tuple[Pixels, bool]:
    """Stored samples as grey, as red, green and blue, or as channels; and whether they are one of the first two."""
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None and not is_grey(page):
        palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        return palette.astype(np.uint8)[pixels[..., 0]], True
    if page.bitspersample in range(1, 8):
        pixels = pixels.astype(np.uint8) * np.uint8(255 // (2**page.bitspersample - 1))
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels = (full_scale(pixels) - pixels).astype(pixels.dtype)
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        white = np.float32(full_scale(pixels))
        light = (white - pixels[..., :3]) * (1 - pixels[..., 3:4] / white)
        pixels = np.dstack([(light + 0.5 * (white > 1)).astype(pixels.dtype), pixels[..., 4:]])
    elif not is_grey(page) and not _is_rgb(page):
        raise BadImage(f"its colours are stored as {PHOTOMETRIC(page.photometric).name}. Export it as RGB")

    colours = 1 if is_grey(page) else 3
    if pixels.shape[2] == colours + 1 and page.extrasamples and page.extrasamples[-1] in _ALPHAS:
        pixels = on_white(pixels, premultiplied=page.extrasamples[-1] == EXTRASAMPLE.ASSOCALPHA)
    return pixels, pixels.shape[2] == colours


def own_page(page: Any, tiff: TiffFile) -> Any:
    """A page of one of the file's series, unless it lies elsewhere."""
    if page is None or page.parent is not tiff:
        raise BadImage("some of its pages are missing or in other files. Export it as one file")
    return page


def _check_whole(tiff: TiffFile, parts: list[TiffPageSeries]) -> None:
    """tifffile reads what is left of a cut-off file, with fewer pages or with zeros."""
    for page in (own_page(page, tiff) for part in parts for page in part.pages):
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > tiff.filehandle.size:
            raise EOFError
    check_last_page(tiff)


def check_last_page(tiff: TiffFile) -> None:
    """Raise `EOFError` if the file was cut off between two pages."""
    if tiff.pages.next_page_offset is not None:
        tiff.filehandle.seek(tiff.pages.next_page_offset)
        if any(tiff.filehandle.read(tiff.tiff.offsetsize)):  # the last page must point to no other
            raise EOFError


def _channels_last(part: TiffPageSeries) -> Pixels:
    pixels = np.moveaxis(part.asarray(maxworkers=1), (part.axes.index("Y"), part.axes.index("X")), (0, 1))
    return pixels.reshape(*pixels.shape[:2], math.prod(pixels.shape[2:]))


def is_grey(page: TiffPage) -> bool:
    """ImageJ stores the tint that it shows a channel in as a palette, and the values are still grey."""
    return page.photometric in _GREYS or (page.photometric == PHOTOMETRIC.PALETTE and page.is_imagej)


def _is_rgb(page: TiffPage) -> bool:
    """The JPEG decoder turns luma and chroma into RGB."""
    jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    return page.photometric == PHOTOMETRIC.RGB or (page.photometric == PHOTOMETRIC.YCBCR and jpeg)
