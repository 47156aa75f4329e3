"""mi-SVM (Andrews, Tsochantaridis and Hofmann 2002)."""

import numpy as np

from fewlabels.bags.concepts.instance_classifier import MOST_ROUNDS, InstanceLearner
from fewlabels.core.arrays import Floats
from fewlabels.core.bags import Bags
from fewlabels.core.progress import track


class RelabellingSVM(InstanceLearner):
    """mi-SVM: train a classifier and relabel the instances of positive bags with it, until the labels settle.

    All start positive, and each positive bag keeps at least one positive instance. A bag's score is that of its
    best instance. The settings are those of `WitnessSVM`.

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.2], [1.0]], [[0.1], [1.0]], [[0.3], [0.0]]]
    >>> (RelabellingSVM().fit(bags, [1, 1, 0, 0]).score_instances(bags)[0] > 0).tolist()
    [False, True]
    """

    def _find(self, bags: Bags, targets: Floats) -> None:
        train = self._trainer(bags)
        negative, positive = (targets[bags.owner] * bags.shares[:, None]).T
        labels = positive > 0
        for _ in track(range(MOST_ROUNDS), "Relabelling instances", MOST_ROUNDS):
            scores = train(np.c_[negative + positive * ~labels, positive * labels])
            before, labels = labels, scores > 0
            labels[bags.argmax(scores)] = True
            labels &= positive > 0
            if np.array_equal(labels, before):
                break
