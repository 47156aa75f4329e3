"""A source as plain data, with what its bags need."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels.core.bags import Bags
from fewlabels.core.errors import InputError
from fewlabels.core.items import Items
from fewlabels.sources.gathering import UNSCALED, unscaled
from fewlabels.sources.images import ImageSource
from fewlabels.sources.instances import instances_of
from fewlabels.sources.slides import open_slides
from fewlabels.sources.tabled import Cells

_IMAGES = "image source"


def source_to_plain(source: Items, gathered: bool, crops: bool = False) -> dict[str, Any]:
    """`gathered` says that its rows have been taken as bags. Of slides on disk, only the path is kept.

    With `crops`, pixels that are in no file are kept too.
    """
    plain = source.to_plain()
    images = source.cells.raw.images if isinstance(source.cells, Cells) else source.derived(_IMAGES, lambda: None)
    if images is not None:
        plain["images"] = images.to_plain(), source.channels
    elif crops and source.pixels is not None:
        plain["crops"] = np.stack([source.pixels(row) for row in range(len(source))]), source.channels
    if source.instances is None:
        if source.bag is not None or gathered:
            with suppress(InputError):  # there are no features
                plain["unscaled"] = unscaled(source)
    elif path := instances_of(source).path:
        plain["slides"] = path
    else:
        held = [np.asarray(bag, np.float32) for bag in source.instances]
        width = max(bag.shape[-1] for bag in held)
        bags = Bags.of(bag.reshape(-1, width) for bag in held)
        plain["slides"] = bags.instances, bags.offsets
    return plain


def source_from_plain(plain: dict[str, Any]) -> Items:
    """The source that `source_to_plain` described."""
    slides, features = plain.pop("slides", None), plain.pop("unscaled", None)
    images, crops = plain.pop("images", None), plain.pop("crops", None)
    source = Items.from_plain(plain) if images is None else _with_pixels(Items.from_plain(plain), *images)
    if crops is not None:
        source = replace(source, pixels=crops[0].__getitem__, channels=crops[1])
    if features is not None:
        source.derived(UNSCALED, lambda: features)
    if not isinstance(slides, str):
        return source if slides is None else replace(source, instances=Bags(*slides))
    found = open_slides(slides)
    if found is None or found.ids.tolist() != source.ids.tolist():
        raise InputError(f"The saved loop reads its slides from {slides}, which has changed or moved. Put it back.")
    return replace(source, instances=found.instances, source=found.source)


def _with_pixels(source: Items, plain: dict[str, Any], channels: tuple[str, ...]) -> Items:
    """The loop works without its images, so their absence is no fault."""
    images = source.derived(_IMAGES, lambda: ImageSource.from_plain(plain, Path()))
    if not images.holds(source.ids, source.places):
        return replace(source, channels=channels)
    pixels, scenes = images.view(source.recipe.get("measured", {}), source.ids, source.places)
    return replace(source, pixels=pixels, scenes=scenes, channels=channels)
