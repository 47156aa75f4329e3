"""The generated inputs. No default was chosen on them."""

import tempfile
from functools import wraps
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import tifffile
from PIL import Image
from scipy import ndimage

SEED = 7919
CLASSES = np.array(["fat", "gland", "stroma", "tumour"])
FEATURES, MARKERS = 24, 12


def scratch():
    """A new folder, which goes when the sweep ends."""
    return Path(tempfile.mkdtemp())


def kept(write):
    """Turn `write(folder, *sizes)` into a function from the sizes to the folder, which is written once in a sweep."""

    @wraps(write)
    def folder(*sizes):
        path = Path(tempfile.gettempdir(), "-".join(map(str, (write.__name__, *sizes))))
        if not path.exists():
            write(draft := scratch(), *sizes)
            draft.rename(path)
        return path

    return folder


def rows(n, classes=4):
    """Features and class codes: twelve overlapping clumps of unequal size, with every third column skewed."""
    chance = np.random.default_rng(SEED)
    centres, mixing = chance.normal(0, 0.7, (12, FEATURES)), chance.normal(0, 0.12, (FEATURES, FEATURES))
    clump = chance.choice(12, n, p=np.arange(12, 0, -1) / 78)
    features = chance.standard_normal((n, FEATURES)) @ (np.eye(FEATURES) + mixing) + centres[clump]
    features[:, ::3] = np.exp(features[:, ::3] / 2)
    return features, clump % classes


def ratings(n, classes=4):
    """`n` ratings of n / 4 items by 40 raters of unequal skill, with class codes as labels."""
    chance, truth = np.random.default_rng(SEED), rows(n // 4, classes)[1]
    item, rater = np.repeat(np.arange(n // 4), 4), chance.integers(1, 11, (n // 4, 4)).cumsum(axis=1)
    rater = (rater + chance.integers(40, size=(n // 4, 1))).ravel() % 40
    knows = chance.random(n) < np.linspace(0.35, 0.9, 40)[rater]
    label = np.where(knows, truth[item], chance.integers(classes, size=n))
    return pd.DataFrame({"id": item, "rater": np.char.add("rater ", rater.astype(str)), "label": label})


def bags(n):
    """Bags of 10 to 30 rows, and their labels. In a positive bag, three rows are moved."""
    sizes, labels = np.random.default_rng(SEED).integers(10, 31, n), np.arange(n) % 2
    parts = np.split(rows(sizes.sum())[0], sizes.cumsum()[:-1])
    for part in parts[1::2]:
        part[:3, 1:6] += 2
    return parts, labels


def crops(n):
    """Crops of 32 px with seven channels, and which of four types each is."""
    types, glow = np.arange(n) % 4, np.exp(-((np.indices((32, 32)) - 15.5) ** 2).sum(axis=0) / 60)
    means = 0.3 + 3 * np.eye(4, 7)[:, :, None, None] * glow
    return np.random.default_rng(SEED).poisson(means[np.arange(400) % 4]).astype(np.uint8)[np.arange(n) % 400], types


def tissue(side):
    """Pink fibres with purple nuclei. A field of 1,000 px is repeated, under noise that is not."""
    chance = np.random.default_rng(SEED)
    fibres, blobs = (ndimage.gaussian_filter(chance.standard_normal((1000, 1000)), s, mode="wrap") for s in (1.5, 4))
    nuclei = (3 * (blobs / blobs.std() - 1.1)).clip(0, 1)[..., None]
    field = (np.array([220, 160, 195]) + 70 * fibres[..., None]) * (1 - nuclei) + np.array([85, 55, 135]) * nuclei
    repeated = np.pad(field.clip(0, 247).astype(np.uint8), [(0, max(0, side - 1000))] * 2 + [(0, 0)], "wrap")
    return repeated[:side, :side] + chance.integers(8, size=(side, side, 3), dtype=np.uint8)


def tiles(n, side):
    """Squares of tissue."""
    across = int(np.ceil(n**0.5))
    return tissue(across * side).reshape(across, side, across, side, 3).swapaxes(1, 2).reshape(-1, side, side, 3)[:n]


@kept
def table_files(folder, n):
    """items.csv, labels.csv for one row in 100 (at least 40), and as many other items with labels in test.csv."""
    features, codes = rows(2 * n)
    frame = pl.DataFrame(features.round(4)).with_row_index("id").with_columns(label=CLASSES[codes])
    frame.head(n).drop("label").write_csv(folder / "items.csv")
    frame.head(max(40, n // 100)).select("id", "label").write_csv(folder / "labels.csv")
    frame.tail(n).write_csv(folder / "test.csv")
    frame.tail(n // 10).drop("label").write_csv(folder / "more.csv")


@kept
def image_files(folder, n):
    """PNG files of 64 px."""
    for number, tile in enumerate(tiles(n, 64)):
        Image.fromarray(tile).save(folder / f"{number}.png", compress_level=1)


@kept
def slide_file(folder, n, tile):
    """slide.tif, a tiled JPEG TIFF at 0.5 µm a pixel, with tissue for about `n` tiles between margins of glass."""
    pixels = np.pad(tissue(round(n**0.5) * tile), [(0, 0), (2 * tile, 2 * tile), (0, 0)], constant_values=243)
    scale = {"resolution": (20_000, 20_000), "resolutionunit": "centimeter"}
    tifffile.imwrite(folder / "slide.tif", pixels, tile=(256, 256), compression="jpeg", photometric="rgb", **scale)


@kept
def cell_files(folder, n):
    """A multiplex image and its mask, with about `n` cells."""
    across = round(n**0.5)
    y, x = np.indices((12 * across,) * 2, np.int32)
    mask = (y // 12 * across + x // 12 + 1) * ((y % 12 - 5.5) ** 2 + 1.4 * (x % 12 - 5.5) ** 2 < 33)
    markers = np.random.default_rng(SEED).integers(3000, size=(MARKERS, *mask.shape), dtype=np.uint16)
    tifffile.imwrite(folder / "a.tif", markers)
    tifffile.imwrite(folder / "a_mask.tif", mask.astype(np.uint32))
