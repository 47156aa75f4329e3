"""The Hoeffding tree beside river's: python benchmarks/hoeffding.py DATA

Both learn the same shuffled stream with their defaults, and are tested on a held-out 30%. Both have run once
before, so neither pays for imports. A split counts as shared when both trees have it at the same place, with the
same feature and threshold.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Figure, show, timed
from river.datasets import synth
from river.tree import HoeffdingTreeClassifier
from table_data import read

from fewlabels.learners.hoeffding import HoeffdingTree

TABLES = ("vertebral", "cardiotocography", "segment", "mammography", "dcis_cells")
STREAMS = synth.SEA(noise=0.1, seed=0), synth.Waveform(seed=0), synth.Sine(seed=0)


def problems(data):
    for name in TABLES:
        features, labels, _ = read(data, name)
        order = np.random.default_rng(0).permutation(len(labels))
        yield features.drop(columns="group", errors="ignore").to_numpy(float)[order], labels[order]
    for stream in STREAMS:
        rows, labels = zip(*stream.take(40_000), strict=True)
        yield pd.DataFrame(rows).to_numpy(float), np.array(labels, int)


def our_splits(nodes, at=0, path=""):
    node = nodes[at]
    if "feature" in node:
        yield path, node["feature"], round(node["threshold"], 6)
        for side in (0, 1):
            yield from our_splits(nodes, node["left"] + side, path + str(side))


def their_splits(node, path=""):
    if hasattr(node, "children"):
        yield path, node.feature, round(node.threshold, 6)
        for side, child in enumerate(node.children):
            yield from their_splits(child, path + str(side))


def compare(features, labels):
    cut = int(0.7 * len(labels))
    rows, listed = [dict(enumerate(row)) for row in features.tolist()], labels.tolist()
    ours, theirs = HoeffdingTree(), HoeffdingTreeClassifier()

    def by_river():
        for row, label in zip(rows[:cut], listed, strict=False):
            theirs.learn_one(row, label)
        return np.array([theirs.predict_one(row) for row in rows[cut:]])

    predicted, cost = timed(lambda: ours.fit(features[:cut], labels[:cut]).predict(features[cut:]))
    their_predicted, their_cost = timed(by_river)
    splits, their = set(our_splits(ours.nodes_)), set(their_splits(theirs._root_for_inspection()))
    return {
        "seconds": cost.wall,
        "their seconds": their_cost.wall,
        "accuracy": np.mean(predicted == labels[cut:]),
        "their accuracy": np.mean(their_predicted == labels[cut:]),
        "splits": len(splits),
        "their splits": len(their),
        "shared": len(splits & their),
    }


def figures(data):
    compare(*next(problems(data)))
    each = pd.DataFrame(compare(features, labels) for features, labels in problems(data))
    total, mean = each.sum(), each.mean()
    note = (
        f"{(each['their seconds'] / each['seconds']).min():.1f} times on the worst stream. "
        f"Mean accuracy {mean['accuracy']:.3f} against {mean['their accuracy']:.3f}. "
        f"Of {total['splits']:.0f} and {total['their splits']:.0f} splits, {total['shared']:.0f} are shared"
    )
    yield Figure(
        f"A Hoeffding tree on {len(each)} streams", total["seconds"], "river", total["their seconds"], note=note
    )


if __name__ == "__main__":
    show(figures(Path(sys.argv[1])))
