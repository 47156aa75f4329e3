"""The cells, task splits and tasks that the few-shot benchmarks share. The splits were fixed before any result."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fewlabels import Items, read_items

CHANNELS = ["HH3", "CD45", "PanKRT", "Tryptase", "CD8", "CD31", "CD20"]
# The second split swaps the new types with two of the known ones, as the talk's does.
SPLITS = {
    1: (["tumour", "mast", "CD8 T"], ["endothelial", "B cell"]),
    2: (["tumour", "endothelial", "B cell"], ["mast", "CD8 T"]),
}
TASKS_A_TYPE = 20


@dataclass(frozen=True)
class Cells:
    images: np.ndarray
    types: np.ndarray
    items: Items
    means: np.ndarray


@dataclass(frozen=True)
class Task:
    """One new type against the others. `order` has the pool's rows of each class in a random order."""

    seed: int
    truth: np.ndarray
    order: tuple[np.ndarray, np.ndarray]
    test: np.ndarray
    test_truth: np.ndarray

    def drawn(self, labels):
        return np.concatenate([rows[: labels // 2] for rows in self.order])


def load(data, seed=0):
    """The cells of the five types in 60% of the images, and those in the others."""
    arrays = dict(np.load(data / "cells" / "dcis_multi.npz"))
    names = np.random.default_rng(seed).permutation(np.unique(arrays["group"]))
    learning = np.isin(arrays["group"], names[: round(0.6 * len(names))])
    wanted = np.isin(arrays["labels"], [name for types in SPLITS[1] for name in types])
    return divided(arrays, wanted & learning, wanted & ~learning, CHANNELS)


def divided(arrays, learning, testing, channels):
    """The pool and the test cells. The test's features are put on the pool's scale."""
    picked, parts = [arrays["channels"].tolist().index(name) for name in channels], []
    for rows in (learning, testing):
        images, masks = arrays["images"][rows][:, picked], arrays["masks"][rows]
        with tempfile.TemporaryDirectory() as folder:
            np.savez(Path(folder, "cells.npz"), images=images, masks=masks, channels=channels)
            items = read_items(Path(folder, "cells.npz"), recipe=parts[0].items.recipe if parts else None)
        means = (images * masks[:, None]).sum(axis=(2, 3)) / masks.sum(axis=(1, 2))[:, None]
        parts.append(Cells(images, arrays["labels"][rows], items, means))
    return parts


def known(pool, split):
    """The arguments of `meta_fit`. No cell of a new type is among them, not even as one of the rest."""
    rows = np.isin(pool.types, SPLITS[split][0])
    return pool.images[rows], pool.types[rows], CHANNELS


def tasks(pool, test, split, new=None):
    """A task is tested on every cell of its type in the test images, and on as many others drawn at random."""
    for seed, name in enumerate(np.repeat(new or SPLITS[split][1], TASKS_A_TYPE)):
        rng, truth = np.random.default_rng([split, seed]), (pool.types == name).astype(int)
        order = tuple(rng.permutation(np.flatnonzero(truth == label)) for label in (0, 1))
        members = np.flatnonzero(test.types == name)
        rows = np.r_[members, rng.choice(np.flatnonzero(test.types != name), len(members), replace=False)]
        yield Task(seed, truth, order, rows, np.repeat([1, 0], len(members)))
