"""How soon the command line answers, beside importing scikit-learn: python benchmarks/help_speed.py"""

import sys

from measure import FEWLABELS, Figure, median, process, show


def figures(data):
    commands = (*FEWLABELS, "--help"), (sys.executable, "-c", "import sklearn.ensemble")
    ours, theirs = (median(process(*command) for _ in range(5)).wall for command in commands)
    yield Figure("`fewlabels --help`", ours, "`import sklearn.ensemble`", theirs)


if __name__ == "__main__":
    show(figures(None))
