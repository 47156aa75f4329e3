"""AGILE: task-augmented, active meta-learning. torch is imported only to train, adapt or embed."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from fewlabels.core.arrays import Floats, Values, narrowed
from fewlabels.core.errors import InputError
from fewlabels.core.items import Items
from fewlabels.fewshot.adapting import Adapting
from fewlabels.fewshot.crops import as_crops
from fewlabels.fewshot.embedding import network_for
from fewlabels.fewshot.extra import needing_torch
from fewlabels.fewshot.files import read_arrays, write_arrays
from fewlabels.fewshot.known import Known, coded

_ARRAYS = ("floor", "unit", "losses")


class AGILE(Adapting):
    """A network that learns from cells of known types how to learn a new type from a few labels.

    It is also a learner, for `ActiveLearner` and the commands. It needs the `torch` extra, and runs on a CUDA GPU
    where there is one. For the form in Yuan's talk and its baselines, see `talk_method`.

    Parameters
    ----------
    network : {"markers", "conv4"} or torch.nn.Module
        "markers" reads every channel with the same weights. "conv4" is four convolutional blocks over all channels.
        Your own module turns (cells, channels, side, side) into a row for each cell, and is never changed.
    inner : {"closed-form", "head", "first-order", "second-order", "fine-tune"}
        How a task is learnt: by logistic regression on the embedding; by gradient steps on the last layer; by
        gradient steps on every layer, with approximate or exact meta-gradients; or by ordinary training.
    inner_steps, inner_rate : optional
        By default 1 step, at 0.03, or at 1 for the "head" of "markers". For "fine-tune", 100 steps of Adam at 0.001;
        for "closed-form", 4 Newton steps in meta-training.
    steps, rate
        The number of meta-steps, and Adam's first learning rate.
    tasks : int
        Tasks in each meta-step.
    ways : {"mixed", "rest"} or int
        Each task is one type against the "rest", or tells this many types apart. "mixed" has both, with up to 5.
    support : int or (int, int)
        The labelled cells of each class in a task, or the range from which their number is drawn.
    queries : int
        The cells of each class that test it.
    flip, shuffle, rotate : float
        The probability that a task's labels are flipped, its channels shuffled, or its crops turned at random.
    gain : float
        The standard deviation of the logarithm of a random factor on each channel of a task.
    dropout : float
        The share of the embedding that is dropped, in meta-training and by `dropout_proba`.
    side : int
        Crops are resized to this many pixels a side.
    random_state : int, optional
        None means 0. On a CPU, the same seed gives the same result.

    Examples
    --------
    Each type here is bright in a channel of its own. Two are known, and two are new.

    >>> types = np.arange(200) % 4
    >>> images = np.random.default_rng(0).poisson(0.1 + np.eye(4)[types, :, None, None], (200, 4, 16, 16))
    >>> agile = AGILE(steps=20).meta_fit(images[types < 2], types[types < 2])
    >>> agile.fit(images[[2, 3]], ["mast", "B cell"]).predict(images[[6, 7]]).tolist()
    ['mast', 'B cell']
    """

    def __init__(
        self,
        network: Any = "markers",
        inner: str = "closed-form",
        *,
        inner_steps: int | None = None,
        inner_rate: float | None = None,
        steps: int = 600,
        rate: float = 3e-3,
        tasks: int = 4,
        ways: int | str = "mixed",
        support: int | tuple[int, int] = (1, 8),
        queries: int = 8,
        flip: float = 0.5,
        shuffle: float = 1.0,
        rotate: float = 1.0,
        gain: float = 0.7,
        dropout: float = 0.1,
        side: int = 16,
        random_state: int | None = None,
    ) -> None:
        self.network, self.inner, self.inner_steps, self.inner_rate = network, inner, inner_steps, inner_rate
        self.steps, self.rate, self.tasks, self.ways = steps, rate, tasks, ways
        self.support, self.queries = support, queries
        self.flip, self.shuffle, self.rotate, self.gain = flip, shuffle, rotate, gain
        self.dropout, self.side, self.random_state = dropout, side, random_state

    def __sklearn_clone__(self) -> Self:
        """A copy that has forgotten its task, but not its meta-training."""
        fresh = type(self)(**self.get_params(deep=False))
        if hasattr(self, "meta_"):
            fresh.meta_ = self.meta_
        return fresh

    def meta_fit(
        self,
        images: Any,
        cell_types: Any,
        channels: Sequence[str] | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Meta-train from the start, on cells of known types.

        Parameters
        ----------
        images : array of shape (cells, channels, height, width), or Items
            Raw intensities, with each cell in the middle of its crop.
        cell_types : array of shape (cells,)
            A cell with None is left out.
        channels : list of str, optional
            The names of an array's channels. With none, channels match by position.
        checkpoint : path, optional
            Progress is kept there every few seconds. The same call carries on from it, to the same result.
        """
        settings = self._settings()
        with needing_torch():
            from fewlabels.fewshot.training import MetaTraining
        known = Known.of(as_crops(images, channels), cell_types, settings)
        training = MetaTraining(settings, known.crops, known.members)
        weights = training.run(None if checkpoint is None else Path(checkpoint))
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.meta_ = {"weights": weights, **vars(known.levels), "losses": np.array(training.losses)}
        self.meta_ |= {"channels": list(known.channels), "types": known.types, "made_as": self._made_as()}
        return self

    def fit(self, images: Any, y: Any, channels: Sequence[str] | None = None) -> Self:
        """Learn a task, starting again from the meta-trained weights. Cells whose `y` is None help as unlabelled."""
        items = as_crops(images, channels)
        rows, classes, codes = coded(items, y)
        if not len(rows):
            raise InputError("There are no labels. Give at least one cell of each class.")
        self.learn(items, rows, np.eye(len(classes))[codes])
        self.classes_, self.recipe_ = narrowed(classes), items.recipe
        return self

    def predict_proba(self, images: Any, channels: Sequence[str] | None = None) -> Floats:
        """A probability for each cell and each of `classes_`."""
        if isinstance(images, Items) and images.recipe and getattr(self, "recipe_", None):
            from fewlabels.sources import read_items

            images = read_items(images, recipe=self.recipe_)  # or their features would be on another scale
        return self.proba(as_crops(images, channels))

    def predict(self, images: Any, channels: Sequence[str] | None = None) -> Values:
        """The likeliest class of each cell."""
        likeliest = self.predict_proba(images, channels).argmax(axis=1)
        return self.classes_[likeliest]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the meta-trained network as a safetensors file, which `AGILE.load` and `--learner` take."""
        if (meta := self._meta()) is None:
            raise InputError("This AGILE is not meta-trained, so there is nothing to save. Call `meta_fit` first.")
        arrays = {name: meta[name] for name in _ARRAYS} | {f"weights.{k}": v for k, v in meta["weights"].items()}
        settings = self.get_params(deep=False) | {"network": self._made_as()[0]}
        write_arrays(
            path, "network", arrays, {"settings": settings, "channels": meta["channels"], "types": meta["types"]}
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str], network: Any = None) -> Self:
        """Open what `save` or `fewlabels meta-train` wrote. A file holds no code, so give your own `network` again."""
        arrays, facts = read_arrays(path, "network")
        agile = cls(**facts["settings"])
        agile.support = agile.support if isinstance(agile.support, int) else (agile.support[0], agile.support[1])
        if agile.network == "own":
            if network is None:
                raise InputError(
                    f"{path} holds the weights of your own module, and a file holds no code. In Python, open it with "
                    "`AGILE.load(path, network=module)`."
                )
            agile.network = network
        meta: dict[str, Any] = {name: arrays.pop(name) for name in _ARRAYS}
        meta["weights"] = {name.removeprefix("weights."): values for name, values in arrays.items()}
        expected = network_for(agile._settings().network, len(facts["channels"]), agile.side)
        if not expected.fits(meta["weights"]):
            raise InputError(f"The weights in {path} do not fit the network. Give the one that was meta-trained.")
        agile.meta_ = meta | {"channels": facts["channels"], "types": facts["types"], "made_as": agile._made_as()}
        return agile
