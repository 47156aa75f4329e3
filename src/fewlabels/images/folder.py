"""A folder of images as ids and features."""

import os
import warnings
from collections import defaultdict
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.core.arrays import Floats, Values
from fewlabels.core.cache import Cache
from fewlabels.core.errors import InputError, count, listing
from fewlabels.core.progress import track
from fewlabels.images.describer import Describer
from fewlabels.images.extracted import Extracted
from fewlabels.images.extraction import measure_files
from fewlabels.images.finding import find_images
from fewlabels.images.imaging import Imaging
from fewlabels.images.picture import BadImage, Pixels
from fewlabels.images.reading import read_image

_MOST_NAMED = 50


def read_folder(
    path: str | os.PathLike[str], imaging: Imaging | None = None, recipe: dict[str, Any] | None = None
) -> Extracted:
    """Find the images below a folder, and measure those not measured before.

    Parameters
    ----------
    path : path
    imaging : Imaging, optional
        Of these options, `features`, `embed` and `nuclei_masks` apply.
    recipe : dict, optional
        The recipe of an earlier reading, for new images that must get the same features.

    Raises
    ------
    InputError
        If no image can be used, or the recipe is unknown. A bad file among good ones is only noted.

    Examples
    --------
    >>> from PIL import Image
    >>> folder = getfixture("tmp_path")
    >>> Image.new("RGB", (30, 30), "purple").save(folder / "tile.png")
    >>> images = read_folder(folder)
    >>> images.ids.tolist(), images.pixels(0).shape
    (['tile.png'], (30, 30, 3))
    """
    describer = Describer.of(imaging or Imaging(), recipe)
    wanted = describer.channels
    found, notes = find_images(Path(path))
    folder = Path(path).absolute()
    mask_of = None
    if describer.masks is not None:
        from fewlabels.images.nuclei.masks import pair_nuclei

        found, mask_of = pair_nuclei(folder, found, describer.masks)
    faults: dict[int, str] = {}
    kinds: dict[tuple[str, ...], dict[int, Floats]] = defaultdict(dict)
    with (
        Cache(describer.key) as cache,
        closing(measure_files([folder / name for name in found], describer, cache, mask_of)) as outcomes,
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", module="PIL")  # on metadata and sizes, and they name no file
        for row, outcome in track(outcomes, "Measuring images", len(found)):
            if isinstance(outcome, BadImage):
                faults[row] = str(outcome)
            else:
                kinds[outcome.channels][row] = outcome.values

        commonest = max(sorted(kinds), key=lambda kind: (len(kinds[kind]), len(kind)), default=())
        channels = commonest if wanted is None else wanted
        kept = kinds.pop(channels, {})
        usual = f"{'the other images have' if wanted is None else 'the model needs'} {_shown(channels)}"
        for kind, rows in kinds.items():
            faults |= dict.fromkeys(rows, f"it has {_shown(kind)}, but {usual}. Export all images alike")
        if not kept:
            first = min(faults)
            raise InputError(f"No image in {path} can be used ({len(found):,} found). {found[first]}: {faults[first]}.")
        names = describer.names(channels, cache)

    notes += [f"{found[row]} is left out: {faults[row]}." for row in sorted(faults)[:_MOST_NAMED]]
    if rest := [found[row] for row in sorted(faults)[_MOST_NAMED:]]:
        notes.append(f"Left out {count(len(rest), 'more image')}: {listing(rest)}.")
    if channels:
        notes.append(f"Each image is read as {_shown(channels)}.")
    if cache.failed:
        notes.append(
            f"The features could not be kept in {cache.path.parent}, so the next command measures the images "
            "again. Set FEWLABELS_CACHE to a folder with free space that you may write to."
        )
    order = sorted(kept)
    ids = np.array([found[row] for row in order], object)
    values = np.array([kept[row] for row in order], np.float32)
    pixels = partial(_pixels, folder, ids)
    return Extracted(ids, names, values, describer.recipe(channels), pixels, tuple(notes), channels=channels)


def _pixels(folder: Path, ids: Values, row: int) -> Pixels:
    return read_image(folder / ids[row]).pixels


def _shown(channels: tuple[str, ...]) -> str:
    return f"{len(channels)} channels ({listing(channels)})" if channels else "plain grey or colour"
