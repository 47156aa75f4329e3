"""Peak memory on a very large slide: python benchmarks/slide_memory.py DATA [SIDE [TILE]].

DATA holds images/gleason/images, from which the tissue is taken. The slide is a tiled JPEG TIFF of SIDE by SIDE
pixels (50,000) with no pyramid, so that finding the tissue must read all of it.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import imagecodecs
import numpy as np
import polars as pl
import tifffile
from measure import FEWLABELS, heading, process
from PIL import Image

STORED = 256
SECTIONS = ((0.3, 0.32, 0.24), (0.7, 0.68, 0.24))  # the centre and the radius of each, as shares of the side


def write_slide(path, side, images):
    """Round sections on glass. A few hundred tiles are encoded, and written again and again."""
    rng = np.random.default_rng(0)
    fields = [np.asarray(Image.open(file)) for file in sorted(images.glob("*.jpg"))]
    crops = [field[STORED * y :, STORED * x :][:STORED, :STORED] for field in fields for y, x in np.ndindex(4, 4)]
    blanks = rng.normal(243, 1.5, (8, STORED, STORED, 3)).astype(np.uint8)
    tissue, glass = (
        [imagecodecs.jpeg_encode(np.array(t), 80, subsampling=(2, 2)) for t in ts] for ts in (crops, blanks)
    )
    y, x = (np.indices((-(-side // STORED),) * 2) + 0.5) * STORED / side
    inside = np.any([np.hypot(x - across, y - down) < radius for across, down, radius in SECTIONS], axis=0)
    tiles = (pool[rng.integers(len(pool))] for pool in (tissue if held else glass for held in inside.ravel()))
    tifffile.imwrite(
        *(path, tiles),
        shape=(side, side, 3),
        dtype=np.uint8,
        tile=(STORED, STORED),
        compression="jpeg",
        photometric="rgb",
        resolution=(20_000, 20_000),
        resolutionunit="centimeter",
        bigtiff=True,
    )
    return inside.mean()


def main(data, side=50_000, tile=256):
    with TemporaryDirectory() as folder:
        slide, out = Path(folder, "slide.tif"), Path(folder, "tiles.parquet")
        os.environ["FEWLABELS_CACHE"] = str(Path(folder, "cache"))
        share = write_slide(slide, side, data / "images" / "gleason" / "images")
        print(f"{side:,} × {side:,} px, {slide.stat().st_size / 1e6:,.0f} MB on disk, {share:.0%} tissue.")
        heading("`features` | Tiles | Time | Peak memory")
        for name in ("First run", "Again"):
            cost = process(*FEWLABELS, "features", slide, "--tile", tile, "--out", out)
            tiles = pl.scan_parquet(out).select(pl.len()).collect().item()
            print(f"| {name} | {tiles:,} of {tile} px | {cost.wall:.1f} s | {cost.memory / 1000:.2f} GB |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
