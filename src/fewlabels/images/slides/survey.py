"""From files to the places of their tiles, before anything is measured."""

import json
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from fewlabels.core.arrays import Bools, Ints
from fewlabels.core.cache import Cache
from fewlabels.core.errors import InputError, listing
from fewlabels.core.progress import track
from fewlabels.core.threads import mapped
from fewlabels.images.notes import sort_kinds
from fewlabels.images.picture import BadImage
from fewlabels.images.slides.cutting import Cut
from fewlabels.images.slides.files import digest_of
from fewlabels.images.slides.grid import tissue_grid
from fewlabels.images.slides.scene import LayeredScene

MOST_NUMBERS = 2_000_000_000
"""A learner has all tiles' features in memory together. This many take 8 GB."""

_SMALL_FILE = 2**23

Scenes = Callable[[str], LayeredScene]


@dataclass(frozen=True, eq=False)
class Slide:
    """A slide that can be read. `side` is a tile's in its pixels, and `rows` and `columns` are on that grid."""

    name: str
    digest: bytes
    mpp: float | None
    channels: tuple[str, ...]
    small: bool
    side: int = 0
    rows: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    columns: Ints = field(default_factory=lambda: np.empty(0, np.intp))


def open_all(files: dict[str, list[Path]], scenes: Scenes, cache: Cache, faults: dict[str, str]) -> list[Slide]:
    """What each slide says of itself. One that cannot be opened goes to `faults`."""
    slides = []
    for name in track(files, "Opening slides", len(files)):
        try:
            digest = digest_of(files[name], cache)
            if not (said := cache.get(digest)):
                cache.put(digest, said := json.dumps([scenes(name).mpp, scenes(name).channels]).encode())
        except BadImage as error:
            faults[name] = str(error)
            continue
        mpp, channels = json.loads(said)
        small = sum(path.stat().st_size for path in files[name]) < _SMALL_FILE
        slides.append(Slide(name, digest, mpp, tuple(channels), small))
    return slides


def of_one_kind(slides: list[Slide], wanted: tuple[str, ...] | None, faults: dict[str, str]) -> list[Slide]:
    """The slides with the channels that a model wants, or else with the commonest."""
    channels, others = sort_kinds(Counter(slide.channels for slide in slides), wanted)
    faults |= {slide.name: others[slide.channels] for slide in slides if slide.channels != channels}
    return [slide for slide in slides if slide.channels == channels]


def with_tiles(
    slides: list[Slide], cut: Cut, features: int, scenes: Scenes, cache: Cache, faults: dict[str, str]
) -> list[Slide]:
    """The slides that hold tissue, with their tiles' places. Too many tiles are refused as soon as that is plain."""
    slides = [replace(slide, side=cut.side(slide.mpp)) for slide in slides]
    keys = [slide.digest + b"grid %d" % slide.side for slide in slides]
    saved = list(map(cache.get, keys))

    def grid_of(at: int) -> tuple[Bools, bool] | str:
        """The grid and whether to keep it, or the fault."""
        if packed := saved[at]:
            rows, columns = np.frombuffer(packed[:8], "<u4").tolist()
            bits = np.unpackbits(np.frombuffer(packed[8:], np.uint8), count=rows * columns)
            return bits.view(bool).reshape(rows, columns), False
        try:
            grid, damaged = tissue_grid(scenes(slides[at].name), slides[at].side)
        except BadImage as error:
            return str(error)
        return grid, not damaged

    found, tiles = [], 0
    # Large slides take turns, and each has all the cores for its pixels.
    threaded = saved.count(None) > 1 and all(slide.small for slide in slides)
    with closing(mapped(grid_of, range(len(slides)), threaded)) as outcomes:  # type: ignore[type-var]
        for outcome, slide, key in zip(track(outcomes, "Finding tissue", len(slides)), slides, keys, strict=True):
            if isinstance(outcome, str):
                faults[slide.name] = outcome
                continue
            grid, keep = outcome
            if keep:
                cache.put(key, np.array(grid.shape, "<u4").tobytes() + np.packbits(grid).tobytes())
            if (tiles := tiles + int(grid.sum())) > MOST_NUMBERS // features:
                raise InputError(
                    f"The slides up to {listing([slide.name])} have {tiles:,} tiles, and with {features:,} features "
                    f"the limit is {MOST_NUMBERS // features:,}. Give a larger --tile or --mpp, or fewer slides."
                )
            if grid.any():
                rows, columns = np.nonzero(grid)
                found.append(replace(slide, rows=rows, columns=columns))
            else:
                faults[slide.name] = "no tissue was found in it. Check that it is the right file"
    return found
