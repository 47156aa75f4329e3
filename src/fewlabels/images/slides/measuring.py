"""The features of all tiles: from the cache where they are there, and otherwise a block to each worker."""

import hashlib
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fewlabels.core.arrays import Bools, Floats, Ints
from fewlabels.core.cache import Cache
from fewlabels.core.progress import track
from fewlabels.core.spill import let_go
from fewlabels.core.workers import spread
from fewlabels.images.describer import Describer
from fewlabels.images.finding import SLIDE_SUFFIXES
from fewlabels.images.picture import BadImage, Pixels
from fewlabels.images.registry import NUCLEI
from fewlabels.images.slides.grid import blocks, touched
from fewlabels.images.slides.memory import Memory
from fewlabels.images.slides.opening import Scenes
from fewlabels.images.slides.survey import Slide

_MASKS = Memory(2**28)


@dataclass(frozen=True, eq=False)
class _Block:
    """Some tiles of a slide, by their positions in it. `start` is the row of the slide's first tile."""

    slide: Slide
    tiles: Ints
    start: int
    key: bytes

    def alone(self) -> Slide:
        """The slide with only these tiles, which is all that a worker needs."""
        return replace(self.slide, rows=self.slide.rows[self.tiles], columns=self.slide.columns[self.tiles])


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

        # Threads share the decoded pixels, and so the memory. Only finding nuclei holds the GIL for most of its time.
        in_parts = all(
            slide.small or slide.name.lower().endswith((".tif", ".tiff", *SLIDE_SUFFIXES)) for slide in slides
        )
        processes = NUCLEI in self.describer.sets and in_parts and not (self.masks or self.describer.model)
        reads = [*self.describer.reads, *(self.scenes.folder / slide.name for slide in slides)]
        reads += [path for path, _ in self.masks.values()]
        jobs = (None if block.slide.name in faults else block.alone() for block in waiting)
        with closing(
            spread(self._tried, jobs, len(waiting), threads=True, processes=processes, reads=reads)
        ) as outcomes:
            for outcome, block in zip(track(outcomes, "Measuring blocks of tiles", len(waiting)), waiting, strict=True):
                if isinstance(outcome, str):
                    faults.setdefault(block.slide.name, outcome)
                elif outcome is not None:
                    values, intact = outcome
                    rows = block.start + block.tiles[intact]
                    let_go(scattered=True)
                    out[rows], done[rows] = values, True
                    if intact.all():  # a fault of the disk or the network may pass
                        cache.put(block.key, values.astype("<f4").tobytes())
        let_go()
        return done

    def _tried(self, slide: Slide | None) -> tuple[Floats, Bools] | str | None:
        try:
            return None if slide is None else self._measured(slide)
        except BadImage as error:
            return str(error)

    def _measured(self, slide: Slide) -> tuple[Floats, Bools]:
        """The features of the tiles that are intact, and which those are."""
        side, rows, columns = slide.side, slide.rows, slide.columns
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
        from fewlabels.images.nuclei.masks import read_nuclei

        (path, digest), size, step = self.masks[slide.name], self.scenes(slide.name).size, slide.side / self.tile
        down, across = (np.arange(at + step / 2, at + n, step).astype(np.intp) for at, n in ((y, height), (x, width)))
        return _MASKS.get((digest, size), lambda: read_nuclei(path, size[::-1]))[np.ix_(down, across)]
