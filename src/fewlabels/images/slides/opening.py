"""Which reader takes which file."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from fewlabels.core.errors import InputError
from fewlabels.images.channel_names import numbered
from fewlabels.images.finding import SLIDE_SUFFIXES
from fewlabels.images.picture import BadImage
from fewlabels.images.reading import is_tiff, opened
from fewlabels.images.slides.picture_scene import PictureScene
from fewlabels.images.slides.scanner_scene import ScannerScene, openslide_for
from fewlabels.images.slides.scene import LayeredScene

OPEN_AT_ONCE = 16

_PLAIN_TIFFS = (".btf", ".qptiff")


class Scenes:
    """From a name below a folder to its scene, as `scene_of` gives it. Each process keeps its latest ones open."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._scene = folder, lru_cache(OPEN_AT_ONCE)(scene_of)

    def __call__(self, name: str) -> LayeredScene:
        return self._scene(self.folder / name)

    def __reduce__(self) -> tuple[object, ...]:
        return Scenes, (self.folder,)


def open_scene(path: str | os.PathLike[str], slide_mpp: float | None = None) -> LayeredScene:
    """Open a slide or an image of any size, to read it a part at a time.

    Parameters
    ----------
    path : path
    slide_mpp : float, optional
        Its resolution in µm a pixel, in case it states none.

    Examples
    --------
    >>> from PIL import Image
    >>> path = getfixture("tmp_path") / "field.png"
    >>> Image.new("RGB", (300, 200), "purple").save(path)
    >>> scene = open_scene(path)
    >>> scene.size, scene.read(0, 0, 300, 200, shrink=4).shape
    ((300, 200), (50, 75, 3))
    """
    try:
        scene = scene_of(Path(path).expanduser())
        scene.layout  # noqa: B018  (a damaged JPEG is to fail here, with its name)
    except BadImage as error:
        raise InputError(f"Cannot read {path}: {error}.") from error
    scene.mpp = scene.mpp or slide_mpp
    return scene


def scene_of(path: Path) -> LayeredScene:
    """The scene, with no pixels decoded yet. A fault in the file raises `BadImage`."""
    with opened(path) as file:
        tiff = is_tiff(file)
    scanned = path.suffix.lower() in SLIDE_SUFFIXES and path.suffix.lower() not in _PLAIN_TIFFS
    if not tiff:
        return ScannerScene(path) if scanned else PictureScene(path)
    vendor = None
    with suppress(*() if scanned else (InputError,)):
        vendor = openslide_for(path).OpenSlide.detect_format(str(path))
    # OpenSlide would turn the channels of any other TIFF into 8-bit colour.
    if vendor not in (None, "generic-tiff"):
        return ScannerScene(path)
    from fewlabels.images.slides.tiff_scene import TiffScene
    from fewlabels.images.tiff import ChannelsLast

    scene = PictureScene(path)
    try:
        stored = TiffScene(path)
    except ChannelsLast:
        scene.channels = numbered(scene.layout[2]) if scene.layout[2] > 1 else ()
        return scene
    if not stored.turned:
        return stored
    scene.mpp, scene.channels = stored.mpp, stored.channels
    return scene
