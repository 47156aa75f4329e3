"""Check the marker means and shapes of cells against scikit-image's regionprops, and time both.

Usage: python benchmarks/cell_means.py DATA

Both sides start from the files and end with a table. The cache is empty for each run. A time is the best of three.
The last table compares the default learner on the square roots of skewed means, as it gets them, and on plain means.
"""

import os
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import heading, timed
from skimage.measure import regionprops_table
from tifffile import imread, imwrite

from fewlabels import read_items
from fewlabels.images.cells.reading import read_cells
from fewlabels.images.imaging import Imaging
from fewlabels.learners.auto import AutoLearner

SHAPES = ("area", "axis_major_length", "axis_minor_length", "eccentricity")


def theirs(images: list[list[Path]], masks: list[Path]) -> np.ndarray:
    tables = []
    for files, mask in zip(images, masks, strict=True):
        channels = np.stack([imread(file) for file in files]) if len(files) > 1 else imread(files[0])
        table = regionprops_table(imread(mask), channels.transpose(1, 2, 0), ("intensity_mean", *SHAPES, "centroid"))
        tables.append(np.column_stack(list(table.values()))[:, :-2])
    return np.concatenate(tables)


def ours(path: Path, masks: Path) -> np.ndarray:
    with TemporaryDirectory() as os.environ["FEWLABELS_CACHE"]:
        return read_cells(path, Imaging(masks=masks)).values[:, :-1]


def best_of_three(work) -> tuple[np.ndarray, float]:
    runs = [timed(work) for _ in range(3)]
    return runs[0][0], min(cost.wall for _, cost in runs)


def dense(folder: Path) -> tuple:
    """2,048 px a side, with 40 channels of 16 bits and a cell every 14 px, stored without compression."""
    y, x = np.mgrid[:2048, :2048]
    mask = (y // 14 * 147 + x // 14 + 1) * ((y % 14 - 6.5) ** 2 + 1.3 * (x % 14 - 6.5) ** 2 < 45)
    imwrite(folder / "a.tif", np.random.default_rng(0).integers(0, 4000, (40, 2048, 2048), np.uint16))
    imwrite(folder / "a_mask.tif", mask.astype(np.uint32))
    return folder, folder, [[folder / "a.tif"]], [folder / "a_mask.tif"]


def agreement(data: Path, scratch: Path) -> None:
    imc, dcis = data / "cells/originals/pancreas_imc", data / "cells/originals/dcis_point2203"
    stack, mask = dcis / "Point2203_pt1072_31606.tiff", dcis / "Point2203_labels.tiff"
    cases = {
        "pancreas_imc": (imc, imc, [[f] for f in sorted(imc.glob("*_imc.tiff"))], sorted(imc.glob("*_mask.tiff"))),
        "dcis_point2203, one file": (stack, mask, [[stack]], [mask]),
        "dcis_point2203, a file a marker": (dcis / "markers", mask, [sorted(map(str, dcis.glob("markers/*")))], [mask]),
        "Generated, 2,048 px": dense(scratch),
    }
    heading("Images | Cells | Markers | Largest relative difference | fewlabels | regionprops_table | Ratio")
    for name, (path, masks, *files) in cases.items():
        (found, fast), (truth, slow) = map(best_of_three, (partial(ours, path, masks), partial(theirs, *files)))
        gap = (np.abs(found - truth) / np.maximum(np.abs(truth), 1e-3)).max()
        cells, markers = len(truth), truth.shape[1] - len(SHAPES)
        print(f"| {name} | {cells:,} | {markers} | {gap:.0e} | {fast:.3f} s | {slow:.3f} s | {slow / fast:.1f} |")


def transform(data: Path) -> None:
    rooted = read_items(data / "cells/dcis_multi.npz")
    plain = read_items(rooted.cells.raw.table.frame.select(rooted.names))
    codes = np.unique(rooted.labels.label, return_inverse=True)[1]
    heading("dcis_multi, accuracy on other images | 50 labels | 200 labels")
    for name, items in (("Square roots", rooted), ("Plain means", plain)):
        scores = np.empty((10, 2))
        for seed in range(10):
            rng = np.random.default_rng(seed)
            tested = np.isin(rooted.group, rng.permutation(np.unique(rooted.group))[:25])
            pool, test = rng.permutation(np.flatnonzero(~tested)), np.flatnonzero(tested)
            for column, rows in enumerate((pool[:50], pool[:200])):
                learner = AutoLearner().learn(items, rows, np.eye(codes.max() + 1)[codes[rows]])
                scores[seed, column] = (learner.proba(items, test).argmax(axis=1) == codes[test]).mean()
        print(f"| {name} | {' | '.join(f'{score:.3f}' for score in scores.mean(axis=0))} |")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        agreement(Path(sys.argv[1]), Path(scratch))
    transform(Path(sys.argv[1]))
