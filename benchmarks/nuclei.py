"""How well nuclei are found: python benchmarks/nuclei.py DATA.

DATA holds images/monuseg, with images/ and binary masks/. A nucleus is found if a detection's centre lies in it. A
second centre in it, or one in none, is false. The masks merge nuclei that touch, so there are two truths: the masks cut
at their waists, and their connected regions as they are, where splitting a true clump counts as an error.
"""

import sys
from pathlib import Path

import numpy as np
from measure import heading
from PIL import Image
from scipy import ndimage
from skimage.color import rgb2hed
from skimage.feature import peak_local_max
from skimage.filters import threshold_otsu
from skimage.segmentation import watershed

from fewlabels.images.nuclei.detection import find_nuclei
from fewlabels.images.nuclei.features import measure_nuclei
from fewlabels.images.nuclei.masks import split_touching


def otsu_watershed(pixels):
    """The usual scikit-image recipe, with sizes set for this magnification."""
    stain = ndimage.gaussian_filter(rgb2hed(pixels)[..., 0], 2)
    mask = ndimage.binary_opening(ndimage.binary_fill_holes(stain > threshold_otsu(stain)), iterations=3)
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask), 1)
    peaks = peak_local_max(depth, min_distance=8, exclude_border=False)
    seeds = np.zeros(mask.shape, int)
    seeds[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    return watershed(-depth, seeds, mask=mask)


def resized(pixels, side, how):
    return np.asarray(Image.fromarray(pixels).resize((side, side), how))


def magnified(zoom):
    def find(pixels):
        smaller = resized(pixels, round(zoom * len(pixels)), Image.Resampling.BOX)
        return resized(find_nuclei(smaller), len(pixels), Image.Resampling.NEAREST)

    return find


def stained(strength):
    return lambda pixels: find_nuclei(np.rint(255 * (pixels / 255) ** strength).astype(np.uint8))


METHODS = {
    "fewlabels": find_nuclei,
    "at half the magnification": magnified(0.5),
    "at a quarter": magnified(0.25),
    "with half the stain": stained(0.5),
    "with 1.5 times the stain": stained(1.5),
    "scikit-image: Otsu and watershed": otsu_watershed,
}


def scores(labels, mask, cut):
    """Precision, recall and F1 on the cut masks, F1 on the uncut, and the Dice overlap of the pixels."""
    centres = tuple(np.rint(measure_nuclei(labels)[0]).astype(int).T)
    found, uncut = len(centres[0]), ndimage.label(mask)[0]
    hits, uncut_hits = (len(set(truth[centres]) - {0}) for truth in (cut, uncut))
    dice = 2 * (mask & (labels > 0)).sum() / (mask.sum() + (labels > 0).sum())
    return hits / found, hits / cut.max(), 2 * hits / (found + cut.max()), 2 * uncut_hits / (found + uncut.max()), dice


def main(folder):
    results = {name: [] for name in METHODS}
    for path in sorted((folder / "images").iterdir()):
        pixels = np.asarray(Image.open(path))
        mask = np.asarray(Image.open(folder / "masks" / f"{path.stem}.png")) > 0
        cut = split_touching(mask)
        for name, method in METHODS.items():
            results[name].append(scores(method(pixels), mask, cut))
    heading("Method | Precision | Recall | F1 | F1, uncut masks | Dice | F1 on the four tuning images")
    for name, rows in results.items():
        tuning, held_out = np.mean(rows[::2], 0), np.mean(rows[1::2], 0)  # in the order of their names
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in (*held_out, tuning[2]))} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "images" / "monuseg")
