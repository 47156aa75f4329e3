"""Time and memory of the consensus, beside crowd-kit.

Usage: python benchmarks/consensus_speed.py

The ratings are simulated: five classes, five ratings an item and 1,000 raters, in a pandas dataframe. Its ids,
raters and labels are whole numbers, or else all text. The clock runs from that dataframe to the labels. Each run has a
fresh process, with its imports done and its dataframe built. Added memory is the rise of the peak resident size.
Figures are the medians of three runs, or one run for a million ratings.
"""

import numpy as np
import pandas as pd
from measure import Figure, fresh, median, show, weighed

RATERS, CLASSES, EACH, ITERATIONS = 1000, 5, 5, 20


def simulated(n_ratings):
    rng = np.random.default_rng(0)
    truth = rng.integers(CLASSES, size=n_ratings // EACH)
    item = np.repeat(np.arange(len(truth)), EACH)
    steps = rng.integers(1, RATERS // EACH, size=(len(truth), EACH)).cumsum(axis=1)
    rater = ((rng.integers(RATERS, size=(len(truth), 1)) + steps) % RATERS).ravel()
    knows = rng.random(len(item)) < rng.uniform(0.3, 0.9, RATERS)[rater]
    label = np.where(knows, truth[item], rng.integers(CLASSES, size=len(item)))
    return pd.DataFrame({"id": item, "rater": rater, "label": label}).sample(frac=1, random_state=0), truth


def ours(**settings):
    from fewlabels.raters import Consensus

    def fit(frame):
        fitted = Consensus(**settings).fit(frame)
        return fitted.ids_, fitted.labels_

    return fit


def crowd_kit():
    from crowdkit.aggregation import DawidSkene

    def fit(frame):
        frame = frame.rename(columns={"id": "task", "rater": "worker"})
        labels = DawidSkene(n_iter=ITERATIONS, tol=-np.inf).fit_predict(frame)
        return labels.index.to_numpy(), labels.to_numpy()

    return fit


PEER = "crowd-kit, 20 iterations"
TOOLS = {
    PEER: crowd_kit,
    "Dawid-Skene": lambda: ours(method="dawid-skene", max_iter=ITERATIONS, tol=0),
    "The default consensus": ours,
}


def measure(tool, n_ratings, cells):
    fit = TOOLS[tool]()
    frame, truth = simulated(n_ratings)
    frame = frame.reset_index(drop=True)
    if cells == "text":
        frame = frame.apply(lambda column: column.name + column.astype(str))
        truth = pd.Series(truth).map("label{}".format).rename("id{}".format)
    (ids, labels), cost = weighed(fit, frame)
    return cost, np.mean(labels == np.asarray(truth[ids]))


def measured(tool, n_ratings, cells):
    costs, accuracies = zip(
        *(fresh(measure, tool, n_ratings, cells) for _ in range(3 if n_ratings < 10**6 else 1)), strict=True
    )
    return median(costs), accuracies[0]


def figures(data):
    for n_ratings, cells in (50_000, "numbers"), (1_000_000, "numbers"), (1_000_000, "text"):
        theirs, their_accuracy = measured(PEER, n_ratings, cells)
        for tool in list(TOOLS)[1:]:
            cost, accuracy = measured(tool, n_ratings, cells)
            note = f"Accuracy {accuracy:.4f} against {their_accuracy:.4f}"
            yield Figure(f"{tool}, {n_ratings:,} ratings as {cells}", cost.wall, PEER, theirs.wall, note=note)
            if n_ratings == 1_000_000:
                yield Figure("The same, added memory", cost.memory, PEER, theirs.memory, unit="MB")


if __name__ == "__main__":
    show(figures(None))
