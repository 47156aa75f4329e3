"""Whether `estimate` is honest when raters err: python benchmarks/estimate_raters.py DATA

Each run splits a table 70/30, has 150 items labelled by simulated raters with the default audit, and compares the
estimate with the model's true accuracy on the other 30%.
"""

import argparse
from pathlib import Path

import numpy as np
from measure import heading
from table_data import read, split

from fewlabels import ActiveLearner
from fewlabels.core.answers import Selected

TABLES = ("breast_wisconsin", "pima", "cardiotocography")
ACCURACIES = {"Ann": 0.65, "Bo": 0.78, "Cy": 0.9, "Expert": 0.98}
NOVICES = ("Ann", "Bo", "Cy")
ROUNDS, BATCH = 3, 50

# Who labels a chosen item and who an audit item. "any" is the novices in turn.
DESIGNS = {
    "One novice alone": (["Bo"], ["Bo"]),
    "Novices, one each": (["any"], ["any"]),
    "One each, and gold for 30 chosen items": (["any", "some gold"], ["any"]),
    "Three each": (NOVICES, NOVICES),
    "One each, three on the audit": (["any"], NOVICES),
    "One each, the expert too on the audit": (["any"], ["any", "Expert"]),
    "One each, gold on the audit": (["any"], ["any", "gold"]),
    "Planned, novices": None,
    "Shared mistakes, three each": (NOVICES, NOVICES),
    "Shared mistakes, gold on the audit": (NOVICES, ["gold"]),
}


def answers_of(features, truth, shared, rng):
    """What each rater would say. With `shared`, all novices give one class to the top 15% by a feature."""
    classes, codes = np.unique(truth, return_inverse=True)
    column = features[:, rng.integers(features.shape[1])] + 1e-6 * rng.random(len(truth))
    misread = shared & (column > np.quantile(column, 0.85))
    seen = np.where(misread, np.bincount(codes[misread], minlength=len(classes)).argmin(), codes)
    said = {"gold": truth}
    for name, accuracy in ACCURACIES.items():
        slips = (rng.random(len(truth)) > accuracy) * rng.integers(1, len(classes), len(truth))
        said[name] = classes[((seen if name in NOVICES else codes) + slips) % len(classes)]
    return said


def label(loop, said, design):
    if design is None:
        for _ in range(2 * ROUNDS):
            plan = loop.plan(BATCH, costs=dict.fromkeys(NOVICES, 1))
            rows = loop.items.index.find(plan["id"].to_numpy())
            loop.tell(
                plan["id"], [said[name][row] for name, row in zip(plan["rater"], rows, strict=True)], plan["rater"]
            )
        return
    for _ in range(ROUNDS):
        asked, told = loop.questions(BATCH), []
        for turn, (row, selected) in enumerate(zip(asked.rows, asked.selected, strict=True)):
            for name in design[int(selected == Selected.AUDIT)]:
                if name != "some gold" or turn % 4 == 0:
                    name = {"any": NOVICES[turn % 3], "some gold": "gold"}.get(name, name)
                    told.append((loop.items.ids[row], said[name][row], name))
        ids, labels, raters = zip(*told, strict=True)
        loop.tell(ids, labels, raters, gold=[name == "gold" for name in raters])


def run(table, name, seed):
    """Whether the interval covered the truth, the error, the width, and whether it was called agreement."""
    pool, truth, test, test_truth = split(*table, seed)
    loop = ActiveLearner(pool, learner="logistic", random_state=seed)
    label(loop, answers_of(loop.items.features, truth, "Shared" in name, np.random.default_rng(seed)), DESIGNS[name])
    true, estimate = np.mean(loop.predict(test) == test_truth), loop.estimate()
    if estimate.interval is None:
        return [np.nan] * 4
    covered, width = estimate.low <= true <= estimate.high, estimate.high - estimate.low
    return [covered, estimate.accuracy - true, width, "agreement with" in estimate.note]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--designs", type=int, nargs="*", default=range(len(DESIGNS)), help="rows of the table, from 0")
    options = parser.parse_args()
    tables = [read(options.data, name) for name in TABLES]
    heading("Who labels | Runs with a number | Called agreement | Covered | Mean error, points | Width")
    for name in np.array(list(DESIGNS))[list(options.designs)]:
        runs = 100 * np.array([run(table, name, seed) for table in tables for seed in range(options.seeds)])
        covered, error, width, agreement = np.nanmean(runs, axis=0)
        counted = f"{np.isfinite(runs[:, 0]).sum()} of {len(runs)}"
        print(f"| {name} | {counted} | {agreement:.0f}% | {covered:.0f}% | {error:+.1f} | {width:.0f} |", flush=True)


if __name__ == "__main__":
    main()
