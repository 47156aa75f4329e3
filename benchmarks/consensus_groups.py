"""Experts who agree, and raters who copy: python benchmarks/consensus_groups.py

Experts answer independently, beside novices who each repeat one shared opinion, of accuracy 0.7, 87% of the time.
Copiers repeat one opinion, of accuracy 0.65, beside independent raters of accuracy 0.8. Each figure is the accuracy on
400 items, as a mean of 5 seeds. A tie counts as half right.
"""

import numpy as np
from measure import heading

from fewlabels.raters import Consensus

ITEMS, SEEDS = 400, 5
METHODS = ("majority", "dawid-skene", "auto")
SIZES = ((3, 3), (2, 3), (3, 5))


def repeating(source, chance, raters, rng):
    return source ^ (rng.random((ITEMS, raters)) > chance)


def accuracies(kind, size, others, chance, seed):
    rng = np.random.default_rng(seed)
    truth = rng.random((ITEMS, 1)) < 0.4
    if kind == "experts":
        parts = repeating(truth, chance, size, rng), repeating(repeating(truth, 0.7, 1, rng), 0.87, others, rng)
    else:
        parts = repeating(repeating(truth, 0.65, 1, rng), chance, size, rng), repeating(truth, 0.8, others, rng)
    table = {"id": range(ITEMS), **{f"rater {j}": column for j, column in enumerate(np.hstack(parts).T)}}
    fits = [Consensus(method).fit(table) for method in METHODS]
    return [np.where(fit.ties_, 0.5, fit.labels_ == truth[:, 0]).mean() for fit in fits]


def main():
    print("Each cell is " + " / ".join(METHODS) + ".")
    heading("Group", *(f"{a} beside {b}" for a, b in SIZES))
    for kind, word, chances in (("experts", "right", (0.9, 0.95, 0.98)), ("copiers", "faithful", (0.9, 0.95, 0.98, 1))):
        for chance in chances:
            runs = [[accuracies(kind, *sizes, chance, seed) for seed in range(SEEDS)] for sizes in SIZES]
            cells = [" / ".join(f"{x:.2f}" for x in means) for means in np.mean(runs, axis=1)]
            print(f"| {kind.title()}, {chance:.0%} {word} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
