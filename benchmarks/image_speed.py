"""How fast image features are, on one thread: python benchmarks/image_speed.py DATA."""

import sys
import time
from pathlib import Path

import mahotas
import numpy as np
from image_data import read_truth

from fewlabels.images import haralick
from fewlabels.images.describer import Describer
from fewlabels.images.reading import read_image
from fewlabels.images.registry import FEATURE_SETS


def timed(function, tiles):
    function(tiles[:2])  # compiles, or loads the compiled loops
    start = time.process_time()
    return function(tiles), time.process_time() - start


def main(data):
    grid = read_truth(data, "gleason")[:12_000]
    images = {name: read_image(data / "images/gleason/images" / name).pixels for name in grid["file"].unique()}
    small = np.array([images[cell.file][cell.y : cell.y + 30, cell.x : cell.x + 30] for cell in grid.itertuples()])
    large = np.array([read_image(path).pixels for path in sorted((data / "images/colon5/images").iterdir())[:100]])

    print("| Set | Milliseconds for a tile of 30 px | Of 224 px |\n|---|---|---|")
    for name in FEATURE_SETS:
        each = [1000 * timed(Describer((name,)).describe, tiles)[1] / len(tiles) for tiles in (small[:2000], large)]
        print(f"| {name} | {each[0]:.3f} | {each[1]:.1f} |")

    grey = small.mean(3).astype(np.uint8)
    ours, seconds = timed(haralick, grey)
    theirs, their_seconds = timed(lambda tiles: [mahotas.features.haralick(tile // 8).mean(0) for tile in tiles], grey)
    print("\n| Haralick, 12,000 tiles | mahotas | Times faster | Largest difference |\n|---|---|---|---|")
    ratio, difference = their_seconds / seconds, abs(ours - theirs).max()
    print(f"| {seconds:.3f} s | {their_seconds:.2f} s | {ratio:.0f} | {difference:.1e} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
