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
from fewlabels.core.errors import InputError
from fewlabels.core.progress import track
from fewlabels.images.describer import Describer
from fewlabels.images.extracted import Extracted
from fewlabels.images.extraction import measure_files
from fewlabels.images.finding import find_images, folder_of
from fewlabels.images.imaging import Imaging
from fewlabels.images.notes import cache_notes, left_out, shown_channels, sort_kinds
from fewlabels.images.picture import BadImage, Pixels
from fewlabels.images.reading import read_image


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
    found, notes = find_images(Path(path))
    folder = folder_of(Path(path)).absolute()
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

        channels, others = sort_kinds({kind: len(rows) for kind, rows in kinds.items()}, describer.channels)
        kept = kinds.pop(channels, {})
        faults |= {row: others[kind] for kind, rows in kinds.items() for row in rows}
        if not kept:
            first = min(faults)
            raise InputError(f"No image in {path} can be used ({len(found):,} found). {found[first]}: {faults[first]}.")
        names = describer.names(channels, cache)

    notes += left_out({found[row]: fault for row, fault in faults.items()})
    notes += [f"Each image is read as {shown_channels(channels)}."] * bool(channels) + cache_notes(cache)
    order = sorted(kept)
    ids = np.array([found[row] for row in order], object)
    values = np.array([kept[row] for row in order], np.float32)
    pixels = partial(_pixels, folder, ids)
    return Extracted(ids, names, values, describer.recipe(channels), pixels, tuple(notes), channels=channels)


def _pixels(folder: Path, ids: Values, row: int) -> Pixels:
    return read_image(folder / ids[row]).pixels
