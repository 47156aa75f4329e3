"""Labels taken as given."""

import numpy as np

from fewlabels.core.arrays import Bools, Floats, Ints

TIE = 1e-9
"""Probabilities this close differ only by the order in which they were summed."""

SLIP = 0.01
"""How often a rater is taken to be wrong whom nothing else can check."""


def as_given(target: Ints, label: Ints | Floats, gold: Bools, n_targets: int, n_classes: int) -> Floats:
    """The soft vote on each target, or with no classes its mean and precision. Gold overrules the rest.

    >>> as_given(np.array([0, 0, 1, 1]), np.array([0, 1, 1, 0]), np.array([0, 0, 0, 1], bool), 2, 2).tolist()
    [[0.5, 0.5], [1.0, 0.0]]
    """
    if gold.any():
        kept = gold | ~np.isin(target, target[gold])
        target, label, gold = target[kept], label[kept], gold[kept]
    times = np.bincount(target, minlength=n_targets)
    if n_classes:
        votes = np.bincount(target.astype(np.intp) * n_classes + label, minlength=n_targets * n_classes)
        return votes.reshape(n_targets, n_classes) / times[:, None]
    mean = np.bincount(target, label, n_targets) / times
    scatter = np.square(label - mean[target]).sum()
    # Without repeats that differ there is no sign of error, and a measurement is as good as gold.
    precision = times * ((len(target) - n_targets) / scatter if scatter else np.inf)
    precision[target[gold]] = np.inf
    return np.column_stack([mean, precision])


def contradicted(vote: Floats, linked: Floats) -> Bools:
    """The targets on which the other level speaks against the labels."""
    return np.sum(vote * (linked.max(axis=1, keepdims=True) - linked), axis=1) > np.log(2)


def reconciled(vote: Floats, linked: Floats, gold: Ints) -> Floats:
    """The vote, with each label that the other level contradicts weighed against that evidence. Gold stands."""
    torn, belief = contradicted(vote, linked), vote.copy()
    torn[gold] = False
    odds = ((1 - SLIP) * vote[torn] + SLIP * (1 - vote[torn]) / max(vote.shape[1] - 1, 1)) * np.exp(linked[torn])
    belief[torn] = odds / odds.sum(axis=1, keepdims=True)
    return belief


def leaders(belief: Floats) -> Bools:
    """Whether each class is, perhaps with others, the likeliest for each target."""
    return belief >= belief.max(axis=1, keepdims=True, initial=0) - TIE


def sole_leader(belief: Floats) -> Ints:
    """The likeliest class of each target, or −1 for a tie, which would else go by the classes' names."""
    leading = leaders(belief)
    return np.where(leading.sum(axis=1) == 1, leading.argmax(axis=1), -1)


def hardened(belief: Floats) -> Floats:
    """All of the belief on the likeliest class, or shared evenly in a tie.

    >>> hardened(np.array([[0.6, 0.4], [0.5, 0.5]])).tolist()
    [[1.0, 0.0], [0.5, 0.5]]
    """
    leading = leaders(belief)
    return leading / leading.sum(axis=1, keepdims=True)
