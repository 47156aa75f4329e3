"""The labelled image sets, and their splits into a folder to train on and a folder to test on."""

import shutil
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold


def read_truth(data, name):
    """The columns file and label by id, and split or group."""
    truth = pd.read_csv(data / "images" / name / "truth.csv")
    if "id" in truth:
        return truth.assign(file=truth["id"]).set_index("id")
    ids = truth["file"] + ":" + truth["x"].astype(str) + ":" + truth["y"].astype(str)
    return truth.assign(id=ids, group=truth["file"]).set_index("id")


def cancer_or_not(grid):
    return grid.assign(label=np.where(grid["label"].isin(["G3", "G4"]), "cancer", "other"))


def splits(truth):
    """The published split, or else five folds with no patient or image on both sides."""
    if "split" in truth:
        return [(truth[truth["split"] == "train"], truth[truth["split"] == "test"])]
    return [(truth.iloc[train], truth.iloc[test]) for train, test in GroupKFold(5).split(truth, groups=truth["group"])]


@contextmanager
def folders(data, name, train, test):
    """A temporary folder with the images in train/ and test/, so that training cannot see the test images."""
    with TemporaryDirectory() as root:
        for part, rows in (("train", train), ("test", test)):
            Path(root, part).mkdir()
            for file in rows["file"].unique():
                shutil.copyfile(data / "images" / name / "images" / file, Path(root, part, file))
        yield Path(root)
