"""Slides as tiles, with ids, places and features."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.core.arrays import Bools, Floats, Values
from fewlabels.core.cache import Cache
from fewlabels.core.errors import InputError, count
from fewlabels.core.items import Places
from fewlabels.core.scene import Scene
from fewlabels.core.spill import let_go, spilled
from fewlabels.images.contents import digests_of
from fewlabels.images.describer import Describer
from fewlabels.images.extracted import Extracted
from fewlabels.images.finding import find_images, folder_of
from fewlabels.images.imaging import Imaging
from fewlabels.images.notes import cache_notes, left_out, shown_channels
from fewlabels.images.picture import BadImage, Pixels
from fewlabels.images.slides.cutting import VERSION, Cut
from fewlabels.images.slides.files import slide_files
from fewlabels.images.slides.grid import neighbour_means
from fewlabels.images.slides.measuring import Measurer
from fewlabels.images.slides.memory import forget_pixels
from fewlabels.images.slides.opening import OPEN_AT_ONCE, Scenes, open_scene
from fewlabels.images.slides.survey import Slide, of_one_kind, open_all, with_tiles


def read_slides(
    path: str | os.PathLike[str],
    imaging: Imaging,
    recipe: dict[str, Any] | None = None,
    *,
    like_images: dict[str, Any] | None = None,
) -> Extracted:
    """Find the tissue in a slide or a folder of slides, cut it into tiles, and measure those not measured before.

    Parameters
    ----------
    path : path
    imaging : Imaging
    recipe : dict, optional
        The recipe of an earlier reading, for new slides that must get the same tiles and features.
    like_images : dict, optional
        In its place, the recipe of a folder of images whose features the tiles must get.

    Raises
    ------
    InputError
        If no slide can be used. A bad file among good ones, or a damaged region, is only noted.

    Examples
    --------
    >>> from PIL import Image
    >>> path = getfixture("tmp_path") / "field.png"
    >>> Image.new("RGB", (70, 40), "purple").save(path)
    >>> read_slides(path, Imaging(tile=30)).ids.tolist()
    ['field.png:0:0', 'field.png:30:0']
    """
    if like_images is not None:
        imaging.check_against(neighbours=False)
        imaging = replace(imaging, neighbours=False)
    cut = Cut.of(imaging, recipe)
    describer = Describer.of(imaging, recipe["described"] if recipe else like_images)
    names, notes = find_images(Path(path), slides=True)
    folder, faults = folder_of(Path(path)).absolute(), dict[str, str]()
    scenes = Scenes(folder)

    def refuse_unless(usable: object) -> None:
        if not usable:
            first = min(faults)
            raise InputError(f"No slide in {path} can be used ({len(faults):,} found). {first}: {faults[first]}.")

    with Cache(f"slides-{VERSION}") as surveys, Cache(describer.key) as measures:
        names, masks = _with_masks(folder, names, describer, surveys, faults)
        slides = open_all(slide_files(folder, names, surveys), scenes, surveys, faults)
        slides = [replace(s, mpp=s.mpp or imaging.slide_mpp) for s in of_one_kind(slides, describer.channels, faults)]
        refuse_unless(slides)
        cut, on_scale = cut.settled({slide.name: slide.mpp for slide in slides})
        channels = slides[0].channels
        own = describer.names(channels, measures)
        features = (*own, *(f"around_{name}" for name in own if cut.neighbours))
        slides = with_tiles(slides, cut, len(features), scenes, surveys, faults)
        refuse_unless(slides)
        values = spilled(sum(len(slide.rows) for slide in slides), len(features))
        done = Measurer(describer, cut.tile, scenes, masks).measure(slides, values[:, : len(own)], measures, faults)

    forget_pixels()
    slides, values, on_damage = _without_damage(slides, values, done, faults)
    refuse_unless(slides)
    if cut.neighbours:
        for slide, part in zip(slides, _by_slide(slides, values), strict=True):
            neighbour_means(slide.rows, slide.columns, part[:, : len(own)], part[:, len(own) :])
    notes += [*left_out(faults), *on_damage, *on_scale, *(cache_notes(measures) or cache_notes(surveys))]
    notes += [f"Each slide is read as {shown_channels(channels)}."] * bool(channels)
    places = _places(slides)
    ids = np.array(list(map("{}:{}:{}".format, places.file, places.x.tolist(), places.y.tolist())), object)
    recipe = recipe or cut.recipe(describer.recipe(channels))
    columns = {**vars(places), "bag": places.file, "group": places.file}
    view = view_slides(path, imaging, recipe, ids, places)
    return replace(view, names=features, values=values, notes=tuple(notes), columns=columns, channels=channels)


def view_slides(
    path: str | os.PathLike[str], imaging: Imaging, recipe: dict[str, Any] | None, ids: Values, places: Places
) -> Extracted:
    """The pixels and the scenes of tiles that were cut before, with no features."""
    folder, tile = folder_of(Path(path)).absolute(), Cut.of(imaging, recipe).tile
    known = frozenset(places.file.tolist())

    @lru_cache(OPEN_AT_ONCE)
    def scene(name: str) -> Any:
        if name not in known:
            raise InputError(f"No tile of {path} lies in a slide called {name!r}. Check the name.")
        return open_scene(folder / name, imaging.slide_mpp)

    pixels = partial(_pixels, scene, places, tile)
    return Extracted(ids, (), np.empty((len(ids), 0), np.float32), recipe or {}, pixels, (), scenes=scene)


def _pixels(scenes: Callable[[str], Scene], places: Places, tile: int, row: int) -> Pixels:
    side = int(places.size[row])
    return scenes(places.file[row]).read(int(places.x[row]), int(places.y[row]), side, side, side / tile)


def _with_masks(
    folder: Path, names: list[str], describer: Describer, cache: Cache, faults: dict[str, str]
) -> tuple[list[str], dict[str, tuple[Path, bytes]]]:
    """The slides that can be measured, and for each any mask of nuclei with its digest."""
    if describer.masks is None:
        return names, {}
    from fewlabels.images.nuclei.masks import pair_nuclei

    names, mask_of = pair_nuclei(folder, names, describer.masks)
    paths, masks = {}, {}
    for position, name in enumerate(names):
        try:
            paths[name] = mask_of(position)
        except BadImage as error:
            faults[name] = str(error)
    digests = digests_of(paths.values(), cache)
    for name, path in paths.items():
        if isinstance(digest := digests[path], BadImage):
            faults[name] = f"its mask {path.name} cannot be used: {digest}"
        else:
            masks[name] = path, digest
    return list(masks), masks


def _by_slide(slides: list[Slide], rows: Any) -> list[Any]:
    return np.split(rows, np.cumsum([len(slide.rows) for slide in slides])[:-1])


def _without_damage(
    slides: list[Slide], values: Floats, done: Bools, faults: dict[str, str]
) -> tuple[list[Slide], Floats, list[str]]:
    """The slides and the rows of the tiles that were measured, and a note on each slide that lost some."""
    kept, notes = [], []
    for slide, intact in zip(slides, _by_slide(slides, done), strict=True):
        if slide.name in faults or not intact.any():
            faults.setdefault(slide.name, "it is cut off or damaged. Copy or export it again")
            intact[:] = False
            continue
        if not intact.all():
            x, y = slide.side * slide.columns[~intact], slide.side * slide.rows[~intact]
            notes.append(
                f"{slide.name} is cut off or damaged within x {x.min():,} to {x.max() + slide.side:,} and y "
                f"{y.min():,} to {y.max() + slide.side:,}. Left out {count(len(x), 'tile')} there. Copy or export "
                "it again."
            )
        kept.append(replace(slide, rows=slide.rows[intact], columns=slide.columns[intact]))
    if (n := int(done.sum())) < len(done):
        for column in values.T:  # in place, since a copy could be gigabytes
            column[:n] = column[done]
            let_go()
    return kept, values[:n], notes


def _places(slides: list[Slide]) -> Places:
    counts = [len(slide.rows) for slide in slides]
    file = np.repeat(np.array([slide.name for slide in slides], object), counts)
    size = np.repeat([slide.side for slide in slides], counts)
    columns, rows = np.concatenate([s.columns for s in slides]), np.concatenate([s.rows for s in slides])
    return Places(file, columns * size, rows * size, size)
