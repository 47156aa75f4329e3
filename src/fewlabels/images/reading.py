"""From an image file to its pixels, as they look on screen."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from fewlabels.core.errors import InputError
from fewlabels.images.picture import (
    ORIENTATION,
    BadImage,
    Header,
    Picture,
    not_single,
    on_white,
    too_large,
    upright,
)

MAX_WHOLE_PIXELS = 400_000_000

_LARGE_KINDS = {b"\xff\xd8\xff": JpegImageFile, b"\x89PN": PngImageFile}
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_DEPTH = 24  # the place of the byte that gives the bits a sample

# The decoders log faults without naming the file, and Python prints what no handler takes.
for _library in ("imagecodecs", "tifffile"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


def read_image(path: Path) -> Picture:
    """Read one file upright, with white where it is transparent."""
    try:
        with opened(path) as file:
            return read_header(file).decode()
    except BadImage as error:
        raise InputError(f"Cannot read {path}: {error}.") from error


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Open a file to read and decode. Any fault in the block becomes a `BadImage`."""
    try:
        with path.open("rb") as file:
            yield file
    except (BadImage, ImportError, MemoryError):
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise too_large() from error
    except UnidentifiedImageError as error:
        raise BadImage("it is empty, damaged or not an image. Copy or export it again") from error
    except FileNotFoundError as error:
        raise BadImage("it is gone, or links to a file that is gone. Put it back") from error
    except PermissionError as error:
        raise BadImage("you may not read it. Check its permissions") from error
    except Exception as error:  # decoders meet damage with errors of every type
        raise BadImage("it is cut off or damaged. Copy or export it again") from error


def read_header(file: BinaryIO) -> Header:
    """Learn the size without decoding. The content decides the format, whatever the file is called."""
    if is_tiff(file):
        from fewlabels.images.tiff import tiff_header

        return tiff_header(file)
    image = Image.open(file, formats=("JPEG", "PNG", "BMP", "WEBP"))
    pixels = image.width * image.height
    return Header(pixels, 3 * pixels, _decoder(image, file))


def decode_whole(file: BinaryIO) -> Picture:
    """Decode an image that is to be cut into tiles. A JPEG or a PNG may then be far larger than an item may."""
    # Image.open refuses large images, and its limit is a setting of the whole process.
    kind = _LARGE_KINDS.get(_start(file)[:3])
    if kind is None:
        return read_header(file).decode()
    image = kind(file)
    if image.width * image.height > MAX_WHOLE_PIXELS:
        raise BadImage(f"it is over the limit of {MAX_WHOLE_PIXELS:,} pixels for a JPEG or PNG. Export it as a TIFF")
    return _decoder(image, file)()


def is_tiff(file: BinaryIO) -> bool:
    """Whether the content is that of a TIFF."""
    return _start(file)[:4] in _TIFF_STARTS


def _start(file: BinaryIO) -> bytes:
    file.seek(0)
    start = file.read(_PNG_DEPTH + 1)
    file.seek(0)
    return start


def _decoder(image: Image.Image, file: BinaryIO) -> Callable[[], Picture]:
    # A camera's JPEG may carry previews as further frames.
    if image.format != "MPO" and (frames := getattr(image, "n_frames", 1)) > 1:
        raise not_single(f"{frames} frames")
    deep = image.format == "PNG" and _start(file)[_PNG_DEPTH] == 16
    return partial(_deep_png, image, file) if deep else partial(_shallow, image)


def _shallow(image: Image.Image) -> Picture:
    clear = image.has_transparency_data
    mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + ("A" if clear else "")
    pixels = np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))
    return Picture(upright(on_white(pixels) if clear else pixels, image.getexif().get(ORIENTATION)))


def _deep_png(image: Image.Image, file: BinaryIO) -> Picture:
    """Pillow keeps only 8 bits of each colour."""
    from imagecodecs import png_decode

    orientation = image.getexif().get(ORIENTATION)
    file.seek(0)
    pixels = np.atleast_3d(png_decode(file.read()))
    return Picture(upright(on_white(pixels) if pixels.shape[2] in (2, 4) else pixels, orientation))
