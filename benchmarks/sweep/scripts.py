"""What a data scientist would write in place of a command: python scripts.py NAME PATHS."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd


def suggest(items, labels, out):
    from sklearn.ensemble import RandomForestClassifier

    sys.modules["torch"] = None  # scikit-activeml would import it if it is there, which takes seconds
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling

    del sys.modules["torch"]
    pool = pd.read_csv(items, index_col="id")
    codes, classes = pd.factorize(pd.read_csv(labels, index_col="id")["label"].reindex(pool.index))
    forest = SklearnClassifier(RandomForestClassifier(), classes=range(len(classes)), missing_label=-1)
    rows = UncertaintySampling("margin_sampling", missing_label=-1).query(pool.to_numpy(), codes, forest, batch_size=20)
    pool.iloc[rows].to_csv(out / "sheet.csv")


def train(items, labels, out):
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import cross_val_predict

    pool, told = pd.read_csv(items, index_col="id"), pd.read_csv(labels, index_col="id")["label"]
    _report(told, cross_val_predict(RandomForestClassifier(), pool.loc[told.index], told), out)
    forest = RandomForestClassifier().fit(pool.loc[told.index], told)
    (out / "model.pickle").write_bytes(pickle.dumps(forest))
    _write_predictions(forest, pool, out)


def predict(model, items, out):
    table = pd.read_csv(items, index_col="id")
    return table["label"], _write_predictions(pickle.loads(model.read_bytes()), table.drop(columns="label"), out)


def evaluate(model, items, out):
    _report(*predict(model, items, out), out)


def consensus(labels, out):
    from crowdkit.aggregation import DawidSkene

    fitted = DawidSkene().fit(pd.read_csv(labels).rename(columns={"id": "task", "rater": "worker"}))
    fitted.probas_.assign(label=fitted.labels_).to_csv(out / "consensus.csv")
    fitted.errors_.to_csv(out / "raters.csv")


def _write_predictions(forest, features, out):
    proba = forest.predict_proba(features)
    labels = forest.classes_[np.argmax(proba, axis=1)]
    pd.DataFrame(proba, features.index, forest.classes_).assign(label=labels).to_csv(out / "predictions.csv")
    return labels


def _report(truth, predicted, out):
    from sklearn.metrics import ConfusionMatrixDisplay, classification_report

    (out / "report.txt").write_text(classification_report(truth, predicted))
    ConfusionMatrixDisplay.from_predictions(truth, predicted).figure_.savefig(out / "confusion.svg")


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(Path, sys.argv[2:]))
