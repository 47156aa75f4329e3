"""From files to the places of their tiles, before anything is measured."""

import json
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from fewlabels.core.arrays import Bools, Ints
from fewlabels.core.cache import Cache
from fewlabels.core.errors import InputError, listing
from fewlabels.core.progress import track
from fewlabels.core.threads import mapped
from fewlabels.core.workers import spread
from fewlabels.images.contents import digests_of, joint_digest, size_of
from fewlabels.images.notes import sort_kinds
from fewlabels.images.picture import BadImage
from fewlabels.images.slides.cutting import Cut
from fewlabels.images.slides.grid import tissue_grid
from fewlabels.images.slides.opening import Scenes

MOST_NUMBERS = 2_000_000_000
"""A learner has all tiles' features in memory together. This many take 8 GB."""

_SMALL_FILE = 2**23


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
    slides, digests = [], digests_of((path for paths in files.values() for path in paths), cache)
    for name in track(files, "Opening slides", len(files)):
        try:
            digest = joint_digest(files[name], digests)
            if not (said := cache.get(digest)):
                cache.put(digest, said := json.dumps([scenes(name).mpp, scenes(name).channels]).encode())
        except BadImage as error:
            faults[name] = str(error)
            continue
        mpp, channels = json.loads(said)
        small = sum(map(size_of, files[name])) < _SMALL_FILE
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
    new = [slide for slide, packed in zip(slides, saved, strict=True) if not packed]
    # Large slides take turns, and each has all the cores for its pixels. A lone one has all of a cluster's.
    survey, reads = partial(_survey, scenes), [scenes.folder / slide.name for slide in new]
    if len(new) == 1:
        outcomes = mapped(survey, new, threaded=False)
    else:
        outcomes = spread(survey, new, threads=all(slide.small for slide in new), processes=False, reads=reads)
    found, tiles = [], 0
    with closing(outcomes):
        for slide, key, packed in zip(track(slides, "Finding tissue", len(slides)), keys, saved, strict=True):
            if not packed:
                if isinstance(outcome := next(outcomes), str):
                    faults[slide.name] = outcome
                    continue
                packed, damaged = outcome
                if not damaged:
                    cache.put(key, packed)
            grid = _unpacked(packed)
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


def _survey(scenes: Scenes, slide: Slide) -> tuple[bytes, bool] | str:
    """The packed grid and whether the view showed damage, or the fault."""
    try:
        grid, damaged = tissue_grid(scenes(slide.name), slide.side)
    except BadImage as error:
        return str(error)
    return np.array(grid.shape, "<u4").tobytes() + np.packbits(grid).tobytes(), damaged


def _unpacked(packed: bytes) -> Bools:
    rows, columns = np.frombuffer(packed[:8], "<u4").tolist()
    return np.unpackbits(np.frombuffer(packed[8:], np.uint8), count=rows * columns).view(bool).reshape(rows, columns)
