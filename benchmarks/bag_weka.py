"""Diverse Density and EM-DD beside Weka's, on the same folds of Musk1: python benchmarks/bag_weka.py DATA.

It needs Java and Weka 3.6 (`apt-get install weka`, or set WEKA_JAR). Both sides keep their defaults. A time covers
training and predicting. Weka's start-up and reading, measured with a classifier that learns nothing, are taken off.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from bag_data import load
from measure import Figure, show, timed
from sklearn.model_selection import StratifiedKFold

from fewlabels.bags import EMDD, DiverseDensity

JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
PAIRS = {"Diverse Density": (DiverseDensity, "mi.MIDD"), "EM-DD": (EMDD, "mi.MIEMDD")}


def write_arff(path, bags, labels, rows):
    lines = ["@relation bags", f"@attribute id {{{','.join(map(str, range(len(bags))))}}}", "@attribute bag relational"]
    lines += [f"@attribute f{k} numeric" for k in range(bags[0].shape[1])]
    lines += ["@end bag", "@attribute class {0,1}", "@data"]
    for i in rows:
        instances = "\\n".join(",".join(map(str, instance)) for instance in bags[i].tolist())
        lines.append(f'{i},"{instances}",{labels[i]}')
    path.write_text("\n".join(lines))


def weka(classifier, folder):
    files = ["-t", folder / "train.arff", "-T", folder / "test.arff", "-p", "0"]
    command = ["java", "-XX:+UseSerialGC", "-cp", JAR, f"weka.classifiers.{classifier}", *files]
    rows = map(str.split, subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines())
    return [int(row[2].partition(":")[2]) for row in rows if row and row[0].isdigit()]


def ours(method, bags, labels, train, test):
    return method().fit([bags[i] for i in train], labels[train]).predict([bags[i] for i in test])


def figures(data):
    bags, labels, _ = load(data, "musk1")
    folds = list(StratifiedKFold(10, shuffle=True, random_state=100).split(labels, labels))
    right, seconds = ({name: np.zeros(2) for name in PAIRS} for _ in range(2))
    with TemporaryDirectory() as temporary:
        for train, test in folds:
            write_arff((folder := Path(temporary)) / "train.arff", bags, labels, train)
            write_arff(folder / "test.arff", bags, labels, test)
            start_up = timed(weka, "rules.ZeroR", folder)[1].wall
            for name, (method, peer) in PAIRS.items():
                predicted, cost = timed(ours, method, bags, labels, train, test)
                their_predicted, their_cost = timed(weka, peer, folder)
                right[name] += (np.array([predicted, their_predicted]) == labels[test]).sum(axis=1)
                seconds[name] += cost.wall, their_cost.wall - start_up
    for name in PAIRS:
        own, theirs = seconds[name] / len(folds)
        note = "Accuracy {:.3f} against {:.3f}".format(*right[name] / len(bags))
        yield Figure(f"{name}, a fold of Musk1", own, "Weka", theirs, note=note)


if __name__ == "__main__":
    show(figures(Path(sys.argv[1])))
