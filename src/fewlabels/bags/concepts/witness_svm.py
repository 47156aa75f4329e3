"""MI-SVM (Andrews, Tsochantaridis and Hofmann 2002)."""

import numpy as np

from fewlabels.bags.concepts.instance_classifier import MOST_ROUNDS, InstanceLearner
from fewlabels.core.arrays import Floats
from fewlabels.core.bags import Bags
from fewlabels.core.progress import track


class WitnessSVM(InstanceLearner):
    """MI-SVM: train a classifier on one witness from each positive bag, and choose the witnesses again with it.

    The first witnesses are chosen by a fit to the labels of the whole bags. A bag's score is that of its best
    instance.

    Parameters
    ----------
    learner : str or classifier, optional
        A learner's name or any scikit-learn classifier. By default, a support vector machine.
    cost : float
        The default machine's C, for a whole bag.
    sharpness : float
        The default machine's kernel is exp(−sharpness · ‖x − y‖² / features), on standardised features.
    positive : label, optional
        The class that holds the concept.
    random_state : int, optional

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.2], [1.0]], [[0.1], [1.0]], [[0.3], [0.0]]]
    >>> WitnessSVM().fit(bags, [1, 1, 0, 0]).predict([[[0.0], [5.1]], [[1.0], [0.0]]]).tolist()
    [1, 0]
    """

    def _find(self, bags: Bags, targets: Floats) -> None:
        train = self._trainer(bags)
        labels = targets[bags.owner] * bags.shares[:, None]
        positives = np.flatnonzero(targets[:, 1])
        scores, witnesses = train(labels), None
        for _ in track(range(MOST_ROUNDS), "Choosing witnesses", MOST_ROUNDS):
            before, witnesses = witnesses, bags.argmax(scores)[positives]
            if before is not None and np.array_equal(witnesses, before):
                break
            labels[:, 1] = 0
            labels[witnesses, 1] = targets[positives, 1]
            scores = train(labels)
