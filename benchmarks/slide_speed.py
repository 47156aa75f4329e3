"""Slide to features, beside a loop of OpenSlide and scikit-image: python benchmarks/slide_speed.py DATA.

DATA holds images/slides with SVS files. fewlabels starts from the file and an empty cache, finds the tissue and
measures every tile. The loops are handed its tiles, and are timed on a run of them. Both sides have run
once before, so neither pays for imports or compiling.
"""

import os
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openslide
from measure import Figure, show, timed
from scipy.stats import skew
from skimage import color, feature, filters

from fewlabels.images.imaging import Imaging
from fewlabels.images.slides import read_slides

SAMPLES = {30: 200, 256: 25}
ANGLES = np.arange(4) * np.pi / 4
PROPERTIES = ("ASM", "contrast", "correlation", "dissimilarity", "entropy", "homogeneity", "mean", "variance")


def one_scale(rgb):
    """Colour, stains, co-occurrence and binary patterns: about a third of fewlabels's default features."""
    red, green, blue = np.moveaxis(rgb / 255, 2, 0)
    colours = [(red + green + blue) / 3, red - green, (red + green) / 2 - blue]
    haematoxylin, eosin, _ = np.moveaxis(color.rgb2hed(rgb), 2, 0)
    values = [np.percentile(plane, (1, 10, 50, 90, 99)) for plane in colours]
    values += [np.histogram(stain, 8, (0, 0.2))[0] for stain in (haematoxylin, eosin)]
    levels = (haematoxylin - haematoxylin.mean()) / (haematoxylin.std() + 1e-9) * 32 / 6 + 16
    matrix = feature.graycomatrix(levels.clip(0, 31).astype(np.uint8), [1], ANGLES, 32, symmetric=True, normed=True)
    values.append([feature.graycoprops(matrix, name).mean() for name in PROPERTIES])
    patterns = feature.local_binary_pattern(colours[0], 8, 1, "uniform")
    values.append(np.bincount(patterns.astype(int).ravel(), minlength=10))
    return values, [haematoxylin, *colours]


def like_features(rgb):
    """Those, and at four scales the detail of each colour and the local shapes of haematoxylin and brightness."""
    values, planes = one_scale(rgb)
    for _ in range(4):
        smooth = [filters.gaussian(plane, 1, truncate=2) for plane in planes]
        for plane, blurred in zip(planes[1:], smooth[1:], strict=True):
            detail = (plane - blurred).ravel()
            values.append([np.abs(detail).mean(), skew(detail), detail.max(), detail.min()])
        for plane in smooth[:2]:
            dy, dx = np.gradient(plane)
            (dyy, dxy), dxx = np.gradient(dy), np.gradient(dx, axis=1)
            bowl, bend = dxx + dyy, np.hypot(dxx - dyy, 2 * dxy)
            contrasts = np.stack(
                [1.5 * np.hypot(dx, dy), bowl, -bowl, (bend + bowl) / 2**0.5, (bend - bowl) / 2**0.5, bend]
            )
            shapes = contrasts.argmax(0).ravel()
            values += [np.bincount(shapes, weights, 6) for weights in (None, contrasts.max(0).ravel(), plane.ravel())]
            strong, weak = feature.structure_tensor_eigenvalues(feature.structure_tensor(plane))
            values.append([(strong - weak).sum() / (strong + weak + 1e-12).sum(), bend.mean(), np.abs(bowl).mean()])
        planes = [plane[::2, ::2] for plane in smooth]
    return values, planes


def loop(path, corners, tile, describe):
    with openslide.OpenSlide(path) as slide:
        regions = (slide.read_region(corner, 0, (tile, tile)).convert("RGB") for corner in corners)
        return np.array([np.concatenate(describe(np.asarray(region))[0]) for region in regions])


def ours(path, tile):
    with TemporaryDirectory() as cache:
        os.environ["FEWLABELS_CACHE"] = cache
        return read_slides(path, Imaging(tile=tile))


def seconds(path, tile, sample):
    """The number of tiles, our seconds, and those of the two loops."""
    tiles, cost = timed(ours, path, tile)
    corners = list(zip(tiles.columns["x"].tolist(), tiles.columns["y"].tolist(), strict=True))
    # A run of neighbours, so that OpenSlide's cache serves the loop as it would on the whole slide.
    start = np.random.default_rng(0).integers(max(1, len(corners) - sample))
    some = corners[start : start + sample]
    loops = (timed(loop, path, some, tile, f)[1].wall * len(corners) / len(some) for f in (like_features, one_scale))
    return len(corners), cost.wall, *loops


def figures(data):
    warnings.simplefilter("ignore")  # scikit-image and scipy warn of every blank tile
    paths = sorted((data / "images" / "slides").glob("*.svs"))
    ours(paths[0], 256), ours(paths[0], 64), loop(paths[0], [(0, 0)], 30, like_features)
    for tile, sample in SAMPLES.items():
        each = np.array([seconds(path, tile, sample) for path in paths])
        tiles, own, like, plain = each.sum(axis=0)
        worst = [f"{ratio:.1f} times on the worst slide" for ratio in (each[:, 2:] / each[:, 1:2]).min(axis=0)]
        job = f"{len(paths)} slides to features, {tiles:,.0f} tiles of {tile} px"
        yield Figure(job, own, "OpenSlide + scikit-image, like features", like, note=worst[0])
        yield Figure("The same", own, "The same, a third of the features", plain, note=worst[1])


if __name__ == "__main__":
    show(figures(Path(sys.argv[1])))
