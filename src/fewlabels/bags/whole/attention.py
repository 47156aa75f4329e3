"""Gated attention pooling (Ilse, Tomczak and Welling 2018). torch is imported only to fit or predict."""

from types import ModuleType

from scipy.special import softmax

from fewlabels.bags.base import BagLearner
from fewlabels.bags.training import Training
from fewlabels.core.arrays import Floats
from fewlabels.core.bags import Bags
from fewlabels.core.errors import missing_extra
from fewlabels.learners.settings import check_count, check_number


class Attention(BagLearner):
    """A small network that learns how much each instance counts in its bag. It needs the `torch` extra.

    Each instance becomes h = relu(W x). The bag is Σ a h, with a = softmax(w · (tanh(V h) ⊙ σ(U h))) over its
    instances, and a linear layer classifies that. It runs on a CUDA GPU where there is one. On a CPU, the same
    seed gives the same result.

    Attention says where the network looks, but not for which class. An instance's score is therefore its signed
    part of the bag's log-odds, times the size of the bag.

    Parameters
    ----------
    width : int
        The length of h. The attention layers have half of it.
    epochs : int
        Passes over the bags, in batches of 16. With few bags there are more, to make 4 steps for each.
    rate : float
        AdamW's first learning rate, which falls to 0 along a cosine.
    random_state : int, optional

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.2], [1.0]], [[0.1], [1.0]], [[0.3], [0.0]]]
    >>> Attention().fit(bags, list("bbaa")).predict([[[0.0], [5.1]], [[1.0]]]).tolist()  # doctest: +SKIP
    ['b', 'a']
    """

    def __init__(self, width: int = 128, epochs: int = 30, rate: float = 3e-3, random_state: int | None = None) -> None:
        self.width = width
        self.epochs = epochs
        self.rate = rate
        self.random_state = random_state

    def _learn(self, training: Training) -> None:
        check_count("width", self.width, least=2, most=4096)
        check_count("epochs", self.epochs)
        check_number("rate", self.rate, below=1)
        self.weights_ = _network().train(
            training.bags, training.targets, self.width, self.epochs, self.rate, self.random_state or 0
        )

    def _proba(self, bags: Bags) -> Floats:
        return softmax(bags.sum(_network().contributions(self.weights_, bags)), axis=1)

    def _instance_scores(self, bags: Bags) -> Floats:
        parts = _network().contributions(self.weights_, bags) / bags.shares[:, None]
        return parts[:, 1] - parts[:, 0] if parts.shape[1] == 2 else parts - parts.mean(axis=1, keepdims=True)


def _network() -> ModuleType:
    try:
        from fewlabels.bags.whole import attention_network
    except ModuleNotFoundError as error:
        raise missing_extra("Attention needs PyTorch", "torch") from error
    return attention_network
