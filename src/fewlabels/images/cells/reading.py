"""Multiplex images and their masks as items."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.core.arrays import Values
from fewlabels.core.cache import Cache
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.progress import track
from fewlabels.images.cells.arrays import load_arrays, read_crops
from fewlabels.images.cells.crops import Crops, corners, crop_for
from fewlabels.images.cells.finding import Found, find_multiplexes
from fewlabels.images.cells.measuring import Measured, measure_images
from fewlabels.images.cells.panel import Panel, positions, usual_markers
from fewlabels.images.cells.recipe import MAX_CROP, VERSION, CellRecipe
from fewlabels.images.cells.scene import CellScene, Opened
from fewlabels.images.cells.segmentation import SHAPES
from fewlabels.images.channel_names import numbered
from fewlabels.images.extracted import Extracted
from fewlabels.images.imaging import Imaging
from fewlabels.images.notes import cache_notes, left_out
from fewlabels.images.picture import BadImage
from fewlabels.tables.headers import name_key

_OPEN_SCENES = 16


def read_cells(path: Path, imaging: Imaging, recipe: dict[str, Any] | None = None) -> Extracted:
    """Measure every cell of the images at a path, or those of an .npz file of crops.

    Parameters
    ----------
    path : path
        An image, a folder with a file for each marker, or a folder of either.
    imaging : Imaging
        `masks` is needed. `tile` is the side of a crop.
    recipe : dict, optional
        That of an earlier reading, for new images that must get the same features.

    Raises
    ------
    InputError
        If no image can be used. A bad image among good ones is only noted.

    Examples
    --------
    >>> from tifffile import imwrite
    >>> folder = getfixture("tmp_path")
    >>> _ = imwrite(folder / "a.ome.tif", np.ones((2, 9, 9), "u2"), metadata={"Channel": {"Name": ["DNA", "CD3"]}})
    >>> _ = imwrite(folder / "a_mask.tif", np.pad(np.full((3, 3), 7, "u1"), 3))
    >>> cells = read_cells(folder, Imaging(masks=folder))
    >>> cells.ids.tolist(), cells.names[:3], cells.values[0, :3].tolist()
    (['a.ome.tif:7'], ('DNA', 'CD3', 'area'), [1.0, 1.0, 9.0])
    """
    if _holds_crops(path):
        return read_crops(load_arrays(path), str(path), imaging, recipe)
    made = None if recipe is None else CellRecipe.from_plain(recipe, imaging)
    if (imaging.tile or 0) > MAX_CROP:
        raise InputError(f"--tile is the side of a cell's crop here, and the limit is {MAX_CROP}. Give a smaller one.")
    found, panel = _found(path, imaging)
    markers, scenes = _scenes(found, panel, made)
    measured: dict[str, Measured] = {}
    with Cache(f"cells-{VERSION}") as cache:
        for name, outcome in measure_images(scenes, cache):
            if isinstance(outcome, BadImage):
                found.faults[name] = str(outcome)
            else:
                measured[name] = outcome
    if not measured:
        told = " ".join(f"{name}: {found.faults[name]}." for name in sorted(found.faults)[:3])
        raise InputError(f"No image in {path} can be used ({len(found.faults):,} found). {told}")
    images, parts = zip(*sorted(measured.items()), strict=True)
    if made is None:
        crop = imaging.tile or crop_for(np.concatenate([part.shapes[:, SHAPES.index("major_axis")] for part in parts]))
        made = CellRecipe(markers, crop, bool(imaging.normalise), bool(imaging.neighbours))
    values = np.concatenate([made.features(part.means, part.shapes, part.centres) for part in parts])
    ids = np.array([f"{name}:{number}" for name in images for number in measured[name].numbers.tolist()], object)
    file = np.repeat(np.array(images, object), [len(part.numbers) for part in parts])
    x, y = corners(np.concatenate([part.centres for part in parts]), made.crop).T
    # A pool that is all one group could never be split, and so would get no accuracy.
    columns = {"group": file, "bag": file} if len(images) > 1 or recipe else {}
    columns |= {"file": file, "x": x, "y": y, "size": np.full(len(ids), made.crop)}
    notes = (*found.notes, *left_out(found.faults), *_on_markers(markers, recipe), *cache_notes(cache))
    opener = _opener(found, panel, made, imaging)
    pixels = Crops(ids, opener, made.crop)
    return Extracted(
        ids, made.names(SHAPES), values, made.to_plain(), pixels, notes, columns, made.pixel_channels, opener
    )


def view_cells(path: Path, imaging: Imaging, recipe: dict[str, Any], ids: Values) -> Extracted:
    """The `pixels` and `scenes` of cells that were read before, with no features. Nothing is measured."""
    if _holds_crops(path):
        return read_cells(path, imaging, recipe)
    made = CellRecipe.from_plain(recipe, imaging)
    opener = _opener(*_found(path, imaging), made, imaging)
    pixels = Crops(ids, opener, made.crop)
    return Extracted(ids, (), np.empty((len(ids), 0)), recipe, pixels, (), {}, made.pixel_channels, opener)


def _holds_crops(path: Path) -> bool:
    return path.suffix.lower() == ".npz" and not path.is_dir()


def _found(path: Path, imaging: Imaging) -> tuple[Found, Panel | None]:
    if imaging.masks is None:
        raise InputError(f"The model is for cells, so {path} needs label masks. Give them with --masks.")
    return find_multiplexes(path, imaging.masks), Panel.read(imaging.channels) if imaging.channels else None


def _scenes(found: Found, panel: Panel | None, made: CellRecipe | None) -> tuple[tuple[str, ...], dict[str, CellScene]]:
    """The markers, and the images that have them all. The others join the faults."""
    opened, scenes = {}, {}
    for name, paths in track(found.images.items(), "Opening images", len(found.images)):
        try:
            opened[name] = Opened.of(paths, panel)
        except BadImage as error:
            found.faults[name] = str(error)
    if not opened:
        return (), {}
    markers = made.channels if made else usual_markers(image.markers for image in opened.values())
    for name, image in opened.items():
        try:
            picked = positions(image.markers, markers, "the model" if made else "the other images")
            scenes[name] = CellScene(image, picked, markers, None)
        except BadImage as error:
            found.faults[name] = str(error)
    others = {name_key(marker): marker for name in scenes for marker in opened[name].markers}
    if not made and (spare := [others[key] for key in others if key not in map(name_key, markers)]):
        found.notes.append(f"Left out {count(len(spare), 'marker')} that only some images have: {listing(spare)}.")
    return markers, scenes


def _opener(found: Found, panel: Panel | None, made: CellRecipe, imaging: Imaging) -> Callable[[str], CellScene]:
    @lru_cache(_OPEN_SCENES)
    def scene(name: str) -> CellScene:
        try:
            if name not in found.images:
                raise BadImage(found.faults.get(name, "it is not among the images. Put it back"))
            image = Opened.of(found.images[name], panel)
            picked = positions(image.markers, made.channels, "the items")
        except BadImage as error:
            raise InputError(f"Cannot show {name}: {error}.") from error
        return CellScene(image, picked, made.pixel_channels, imaging.slide_mpp)

    return scene


def _on_markers(markers: tuple[str, ...], recipe: dict[str, Any] | None) -> list[str]:
    if markers == numbered(len(markers)):
        return [f"The images have {count(len(markers), 'channel')} with no names. Name them with --channels FILE."]
    return [] if recipe else [f"Measured {count(len(markers), 'marker')}: {listing(markers)}."]
