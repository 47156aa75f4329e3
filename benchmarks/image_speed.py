"""Haralick's features beside mahotas's, on tiles of the Gleason images: python benchmarks/image_speed.py DATA."""

import sys
from pathlib import Path

import mahotas
import numpy as np
from image_data import read_truth
from measure import Figure, show, timed

from fewlabels.images import haralick
from fewlabels.images.reading import read_image


def figures(data):
    grid = read_truth(data, "gleason")[:12_000]
    images = {name: read_image(data / "images/gleason/images" / name).pixels for name in grid["file"].unique()}
    tiles = np.array([images[cell.file][cell.y : cell.y + 30, cell.x : cell.x + 30] for cell in grid.itertuples()])
    grey = tiles.mean(3).astype(np.uint8)
    haralick(grey[:2])  # compiles, or loads the compiled loops
    ours, cost = timed(haralick, grey)
    theirs, their_cost = timed(lambda: [mahotas.features.haralick(tile // 8).mean(0) for tile in grey])
    note = f"The largest difference is {abs(ours - theirs).max():.0e}"
    yield Figure(f"`haralick`, {len(grey):,} tiles of 30 px", cost.wall, "mahotas", their_cost.wall, note=note)


if __name__ == "__main__":
    show(figures(Path(sys.argv[1])))
