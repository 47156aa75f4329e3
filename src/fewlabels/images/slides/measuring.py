"""The features of all tiles: from the cache where they are there, and otherwise a block at a time on all cores."""

import hashlib
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fewlabels.core.arrays import Bools, Floats, Ints, chunks
from fewlabels.core.cache import Cache
from fewlabels.core.progress import track
from fewlabels.core.spill import let_go
from fewlabels.core.threads import mapped
from fewlabels.images.describer import Describer
from fewlabels.images.picture import BadImage, Pixels
from fewlabels.images.slides.grid import blocks, touched
from fewlabels.images.slides.memory import Memory
from fewlabels.images.slides.survey import Scenes, Slide

_MASKS = Memory(2**28)
_AHEAD = 96  # blocks, so that results do not pile up while a slow disk takes them


@dataclass(frozen=True, eq=False)
class _Block:
    """Some tiles of a slide, by their positions in it. `start` is the row of the slide's first tile."""

    slide: Slide
    tiles: Ints
    start: int
    key: bytes


@dataclass(frozen=True)
class Measurer:
    """Describes tiles of `tile` pixels. If the describer wants masks of nuclei, `masks` has each with its digest."""

    describer: Describer
    tile: int
    scenes: Scenes
    masks: dict[str, tuple[Path, bytes]]

    def measure(self, slides: list[Slide], out: Floats, cache: Cache, faults: dict[str, str]) -> Bools:
        """Write a row for each tile, slide after slide, and say which could be read."""
        done, waiting, start = np.zeros(len(out), bool), [], 0
        for slide in slides:
            content = slide.digest + self.masks.get(slide.name, (None, b""))[1]
            for tiles in blocks(slide.rows, slide.columns, self.tile, len(slide.channels)):
                places = np.concatenate([[slide.side, self.tile], slide.rows[tiles], slide.columns[tiles]])
                key = hashlib.sha256(content + places.astype("<i8").tobytes()).digest()
                if saved := cache.get(key):
                    let_go(scattered=True)
                    out[start + tiles] = np.frombuffer(saved, "<f4").reshape(len(tiles), -1)
                    done[start + tiles] = True
                else:
                    waiting.append(_Block(slide, tiles, start, key))
            start += len(slide.rows)

        def attempt(block: _Block) -> tuple[Floats, Bools] | None:
            try:
                return None if block.slide.name in faults else self._measured(block)
            except BadImage as error:
                faults[block.slide.name] = str(error)
                return None

        def attempts() -> Generator[tuple[Floats, Bools] | None, None, None]:
            for some in chunks(len(waiting), 1, _AHEAD):
                yield from mapped(attempt, waiting[some], threaded=len(waiting) > 1)

        with closing(attempts()) as outcomes:
            for outcome, block in zip(track(outcomes, "Measuring blocks of tiles", len(waiting)), waiting, strict=True):
                if outcome is not None:
                    values, intact = outcome
                    rows = block.start + block.tiles[intact]
                    let_go(scattered=True)
                    out[rows], done[rows] = values, True
                    if intact.all():  # a fault of the disk or the network may pass
                        cache.put(block.key, values.astype("<f4").tobytes())
        let_go()
        return done

    def _measured(self, block: _Block) -> tuple[Floats, Bools]:
        """The features of the block's tiles that are intact, and which those are."""
        slide, side = block.slide, block.slide.side
        rows, columns = slide.rows[block.tiles], slide.columns[block.tiles]
        row, column = int(rows.min()), int(columns.min())
        rows, columns = rows - row, columns - column
        shape = int(rows.max()) + 1, int(columns.max()) + 1
        area = column * side, row * side, shape[1] * side, shape[0] * side
        pixels, damage = self.scenes(slide.name).salvage(*area, side / self.tile)
        intact = ~touched(damage, side, shape, row, column)[rows, columns]

        def cut(image: Pixels) -> Pixels:
            return image.reshape(shape[0], self.tile, shape[1], self.tile, -1)[rows[intact], :, columns[intact]]

        nuclei = cut(self._nuclei(slide, *area))[..., 0] if self.masks else None
        return self.describer.describe(cut(pixels), slide.channels, nuclei), intact

    def _nuclei(self, slide: Slide, x: int, y: int, width: int, height: int) -> Ints:
        from fewlabels.images.nuclei.masks import read_mask

        (path, digest), size, step = self.masks[slide.name], self.scenes(slide.name).size, slide.side / self.tile
        down, across = (np.arange(at + step / 2, at + n, step).astype(np.intp) for at, n in ((y, height), (x, width)))
        return _MASKS.get((digest, size), lambda: read_mask(path, size[::-1]))[np.ix_(down, across)]
