"""The network of `Attention`, as functions of a dict of weights, over flat instances that are never padded."""

import math

import numpy as np
import torch
from torch import Tensor

from fewlabels.core.arrays import Floats
from fewlabels.core.bags import Bags
from fewlabels.core.progress import track

_BATCH = 16
_LEAST_BATCHES = 4
_DROPOUT = 0.25
_DECAY = 0.1


def train(bags: Bags, targets: Floats, width: int, epochs: int, rate: float, seed: int) -> dict[str, Floats]:
    """The weights, as numpy arrays. Neither torch's nor numpy's global random state is used."""
    rng, device = np.random.default_rng(seed), _device()
    half, d = width // 2, bags.instances.shape[1]
    shapes = {"embed": (d, width), "tanh": (width, half), "gate": (width, half), "attend": (half, 1)}
    # The last row of each layer is its bias.
    start = {name: rng.uniform(-1, 1, (n + 1, m)) / math.sqrt(n) for name, (n, m) in shapes.items()}
    start["classify"] = np.zeros((width + 1, targets.shape[1]))  # a random start would favour some class
    weights = {name: _tensor(values, device).requires_grad_() for name, values in start.items()}
    batches = math.ceil(len(bags) / _BATCH)
    epochs = math.ceil(epochs * max(1, _LEAST_BATCHES / batches))
    optimiser = torch.optim.AdamW(weights.values(), rate, weight_decay=_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs * batches)
    dropout, wanted = torch.Generator(device).manual_seed(seed), targets / targets.sum(axis=1).mean()
    for _ in track(range(epochs), "Training the network", epochs):
        for rows in np.array_split(rng.permutation(len(bags)), batches):
            scores = forward(weights, bags[rows], dropout)[0]
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(scores, _tensor(wanted[rows], device)).backward()
            optimiser.step()
            schedule.step()
    return {name: values.detach().cpu().numpy() for name, values in weights.items()}


def contributions(weights: dict[str, Floats], bags: Bags) -> Floats:
    """Each row's part of its bag's class scores, of shape (instances, classes)."""
    tensors = {name: _tensor(values, _device()) for name, values in weights.items()}
    blocks = bags.blocks(max(weights["embed"].shape))
    return np.vstack([forward(tensors, bags[part])[1].cpu().numpy() for part in blocks]).astype(float)


def forward(weights: dict[str, Tensor], bags: Bags, dropout: torch.Generator | None = None) -> tuple[Tensor, Tensor]:
    """The bags' class scores, and the instances' parts, which add up to those."""
    device = weights["embed"].device

    def layer(name: str, values: Tensor) -> Tensor:
        return torch.addmm(weights[name][-1], values, weights[name][:-1])

    def bag_sums(values: Tensor) -> Tensor:
        return values.new_zeros(len(bags), values.shape[1]).index_add(0, owner, values)

    owner = torch.tensor(bags.owner, device=device)
    hidden = layer("embed", _tensor(bags.instances, device)).relu()
    if dropout is not None:
        hidden = hidden * ((torch.rand(hidden.shape, generator=dropout, device=device) > _DROPOUT) / (1 - _DROPOUT))
    looks = layer("attend", layer("tanh", hidden).tanh() * layer("gate", hidden).sigmoid())
    peaks = looks.new_zeros(len(bags)).scatter_reduce(0, owner, looks.detach()[:, 0], "amax", include_self=False)
    attention = (looks - peaks[owner, None]).exp() * _tensor(bags.shares[:, None], device)
    parts = attention / bag_sums(attention).index_select(0, owner) * layer("classify", hidden)
    return bag_sums(parts), parts


def _device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _tensor(values: Floats, device: torch.device) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, device=device)
