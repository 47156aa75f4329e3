"""Which columns repeat some labels, and how often an honest feature would."""

from collections.abc import Iterator, Sequence
from math import exp, lgamma

import polars as pl

from fewlabels.core.spill import let_go
from fewlabels.sources.roles import NO_LABEL
from fewlabels.tables.table import Table

A_COPY = "a copy of the label. If it is none, use --keep"

LABEL_WORDS = {"label", "class", "target", "outcome", "truth", "diagnosis", "annotation"}

FEW = 12
"""Fewer labels than this say nothing of a column that matches them, unless it has their very words."""


def label_copies(table: Table, given: pl.Series, inputs: Sequence[str]) -> Iterator[str]:
    """The columns that repeat the label, as it is or in a code of their own, more than chance would."""
    labels = given.str.to_lowercase()
    known = (~labels.is_in(NO_LABEL)).arg_true()
    labels = labels.gather(known)
    classes = labels.n_unique()
    if classes < 2:
        return
    beyond_chance = len(labels) - labels.unique_counts().sort()[-1] >= 5 and len(labels) >= FEW
    worded = labels.str.contains(r"\p{L}{2}").any()
    first = known[:: max(1, len(known) // 200)]
    first_classes = given.gather(first).str.to_lowercase().n_unique()
    for name in inputs:
        some = table.columns[name].gather(first)
        if (some.str.to_lowercase() if some.dtype == pl.String else some).n_unique() != first_classes:
            let_go()
            continue
        cells = table.text(name).gather(known).str.to_lowercase()
        if cells.equals(labels) and (worded or beyond_chance):
            yield name
        elif beyond_chance and 2 * classes <= len(labels):
            pairs = pl.DataFrame({"cell": cells, "label": labels})
            if cells.n_unique() == classes == pairs.n_unique():
                yield name


def chance_of_match(counts: Sequence[int]) -> float:
    """The chance that a feature with a value for each class follows so many labels of each without a miss.

    The feature may be of any quality: within each class, the shares of its values are uniform on the simplex. That
    gives a class's n labels one given value with the Dirichlet-multinomial chance (k-1)! n! / (n+k-1)!.

    >>> round(1 / chance_of_match([14, 14]))
    112
    """
    k = len(counts)
    return min(1.0, exp(lgamma(k + 1) + sum(lgamma(k) + lgamma(n + 1) - lgamma(n + k) for n in counts)))
