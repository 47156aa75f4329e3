"""The image sources and feature sets, beside loops of scikit-image, OpenSlide, mahotas and h5py."""

import os

import h5py
import numpy as np
import tifffile
from PIL import Image
from skimage.measure import regionprops_table

from fewlabels import read_items
from fewlabels.images import haralick
from fewlabels.images.registry import DEFAULT_SET, FEATURE_SETS
from sweep import inputs
from sweep.case import Case, Family, call


def read(path, **options):
    os.environ["FEWLABELS_CACHE"] = str(inputs.scratch())
    return read_items(path, **options)


def folder(n):
    return (inputs.image_files(n),)


def cached_folder(n):
    read(*folder(n))
    return folder(n)


def folder_loop(path):
    from slide_speed import like_features

    return [like_features(np.asarray(Image.open(file))) for file in path.iterdir()]


def slide(n):
    return (inputs.slide_file(n, 64) / "slide.tif",)


def slide_loop(path):
    from slide_speed import like_features, loop

    with Image.open(path) as image:
        corners = [(x, y) for y in range(0, image.height, 64) for x in range(128, image.width - 128, 64)]
    return loop(path, corners, 64, like_features)


def cells(n):
    return (inputs.cell_files(n),)


def regionprops(path):
    wanted = "intensity_mean", "area", "axis_major_length", "axis_minor_length", "eccentricity", "centroid"
    return regionprops_table(
        tifffile.imread(path / "a_mask.tif"), tifffile.imread(path / "a.tif").transpose(1, 2, 0), wanted
    )


@inputs.kept
def hdf5_files(folder, n):
    features = np.random.default_rng(inputs.SEED).standard_normal((500, 256), np.float32)
    for number in range(n):
        with h5py.File(folder / f"{number}.h5", "w") as file:
            file["features"], file["coords"] = features + number / n, 256 * np.argwhere(np.ones((20, 25)))


def hdf5(n):
    return (hdf5_files(n),)


def h5py_loop(path):
    def summary(file):
        with h5py.File(file) as opened:
            features = opened["features"][:]
        return features.mean(axis=0), features.std(axis=0)

    return [summary(file) for file in path.iterdir()]


def grey(n):
    return (np.ascontiguousarray(inputs.tiles(n, 32)[..., 1]),)


def mahotas(tiles):
    from mahotas.features import haralick

    return [haralick(tile // 8).mean(axis=0) for tile in tiles]


def feature_set(name):
    peer = ("scikit-image", call(folder_loop, folder)) if name == DEFAULT_SET else ()
    return Case(f"folder, {name}", (10, 300), call(lambda path: read(path, features=name), folder), *peer)


FAMILY = Family(
    "Images",
    "`read_items` with an empty cache, on so many PNG files or tiles of 64 px, cells with 12 markers, or HDF5 files of "
    "500 × 256; and `haralick` on tiles of 32 px. `--embed` is left out, since its time is the network's.",
    [
        *map(feature_set, FEATURE_SETS),
        Case("folder, cached", (10, 300), call(read_items, cached_folder)),
        Case(
            "slide",
            (16, 400),
            call(lambda path: read(path, tile=64), slide),
            "OpenSlide + scikit-image",
            call(slide_loop, slide),
        ),
        Case(
            "cells",
            (100, 4000),
            call(lambda path: read(path, masks=path), cells),
            "scikit-image",
            call(regionprops, cells),
        ),
        Case("HDF5", (4, 50), call(read, hdf5), "h5py", call(h5py_loop, hdf5)),
        Case("haralick", (50, 2000), call(haralick, grey), "mahotas", call(mahotas, grey)),
    ],
)
