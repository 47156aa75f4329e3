"""The networks, as functions of a dict of weights. Each turns crops into an embedding, which a linear head reads."""

import math
from copy import deepcopy
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call

from fewlabels.core.arrays import Floats
from fewlabels.core.errors import InputError
from fewlabels.fewshot.crops import CELL_RADIUS, radii

Weights = dict[str, Tensor]

HEAD = ("head.weight", "head.bias")
DISCS = {"radius": [0.45, CELL_RADIUS, CELL_RADIUS, 0.8], "half_way": np.log([1, 0.4, 2.5, 1]), "gain": [0.2] * 4}
"""The first weights of the discs in `Markers`."""

_PIXELS_A_BLOCK = 2**17
_EDGE = 0.075
_FIRST_SAY = 0.1
_BEFORE_A_NORM = 0.4  # a norm undoes the size of the weights, and smaller ones move further in one inner step


def _blocks(*widths: int, normed: bool = False) -> list[nn.Module]:
    """Pooling comes first, which leaves a quarter of the work to what follows. A norm is within each cell."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        norm = [nn.GroupNorm(4, outputs)] if normed else []
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.MaxPool2d(2), *norm, nn.ReLU()]
    return layers


class Markers(nn.Module):
    """Reads every channel with the same weights, so it takes any markers in any order.

    A channel gives its mean m over four discs of learnt size, each as m / (m + a learnt half-way point), and a few
    outputs of a small CNN. With few channels there is more to find in each, and the CNN is wider.
    """

    def __init__(self, channels: int, side: int) -> None:
        super().__init__()
        width, outputs = (64, 64) if channels == 1 else (32, 16) if channels <= 3 else (16, 4)
        self.cnn = nn.Sequential(*_blocks(1, width // 2, width, width), nn.Flatten())
        self.out = nn.Linear(width * (side // 8) ** 2, outputs, bias=False)
        self.radius, self.half_way, self.gain = (nn.Parameter(torch.empty(4)) for _ in range(3))

    def forward(self, crops: Tensor) -> Tensor:
        planes = crops.reshape(-1, 1, *crops.shape[2:])
        discs = torch.sigmoid((self.radius - torch.as_tensor(radii(crops.shape[2])).to(crops).reshape(-1, 1)) / _EDGE)
        means = (planes.flatten(1) @ (discs / discs.sum(0))).relu()
        saturated = means / (means + self.half_way.exp()) * self.gain.exp()
        # One channel is in both layouts at once. These strides are what makes torch choose channels-last.
        squashed = (3 * planes / (planes.abs() + 4)).squeeze(1).unsqueeze(3).permute(0, 3, 1, 2)
        return torch.cat([saturated, self.out(self.cnn(squashed))], dim=1).reshape(len(crops), -1)


class Whole(nn.Module):
    """A module that reads all channels together. It is given the inverse hyperbolic sine of the intensities."""

    def __init__(self, module: nn.Module, layout: torch.memory_format = torch.contiguous_format) -> None:
        super().__init__()
        self.module, self.layout = module, layout

    def forward(self, crops: Tensor) -> Tensor:
        return self.module(torch.asinh(crops / 2).contiguous(memory_format=self.layout)).flatten(1)


def best_device() -> torch.device:
    """A CUDA GPU where there is one."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Network:
    """A network without its weights. Make one for each job, since two threads cannot share it.

    It is always in evaluation mode, so no layer uses the statistics of a batch.
    """

    def __init__(self, kind: Any, channels: int, side: int) -> None:
        self.device, self._shape, self._own = best_device(), (channels, side, side), not isinstance(kind, str)
        if self._own:
            self.body: nn.Module = Whole(deepcopy(kind).float()).to(self.device)
        else:
            with torch.device("meta"):  # takes no memory, and draws nothing from torch's global generator
                self.body = Markers(channels, side) if kind == "markers" else _conv4(channels)
        self.body.eval()
        self.frozen = {name for name, weight in self.body.named_parameters() if not weight.requires_grad}

    def __call__(self, weights: Weights, crops: Tensor) -> Tensor:
        """The embedding of each crop."""
        body = {name: weight for name, weight in weights.items() if name not in HEAD}
        return functional_call(self.body, body, (crops,), tie_weights=self._own)

    def tensor(self, values: Floats) -> Tensor:
        """A copy on the device."""
        return torch.tensor(values, dtype=torch.float32, device=self.device)

    def tensors(self, arrays: dict[str, Floats]) -> Weights:
        """Copies on the device."""
        return {name: self.tensor(values) for name, values in arrays.items()}

    def start(self, ways: int, seed: int) -> dict[str, Floats]:
        """The weights before any training, with a head for `ways` classes. A user's module keeps its own."""
        rng, weights = np.random.default_rng(seed), {}
        for name, weight in self.body.named_parameters():
            if self._own:
                weights[name] = weight.detach().cpu().numpy().copy()
            elif weight.ndim > 1:  # He et al. 2015
                say = _FIRST_SAY if name == "out.weight" else _BEFORE_A_NORM if isinstance(self.body, Whole) else 1
                weights[name] = rng.normal(0, say * math.sqrt(2 / weight[0].numel()), tuple(weight.shape))
            else:
                weights[name] = np.array(DISCS.get(name, np.full(len(weight), name.endswith("weight"))))
        width = self._probed(self.tensors(weights), rng)
        weights |= {HEAD[0]: rng.normal(0, 0.1 / math.sqrt(width), (width, ways)), HEAD[1]: np.zeros(ways)}
        return {name: values.astype(np.float32) for name, values in weights.items()}

    def fits(self, weights: dict[str, Floats]) -> bool:
        """Whether these are weights for this network."""
        shapes = {name: values.shape for name, values in weights.items() if name not in HEAD}
        return shapes == {name: tuple(weight.shape) for name, weight in self.body.named_parameters()}

    @torch.no_grad()
    def _probed(self, weights: Weights, rng: np.random.Generator) -> int:
        """The length of the embedding, once the network is seen to take these crops one by one."""
        crops = self.tensor(rng.exponential(size=(3, *self._shape)))
        try:
            plain, beside_bright = self(weights, crops), self(weights, torch.cat([crops[:1], 50 * crops[1:]]))
        except (RuntimeError, TypeError, ValueError, AttributeError, IndexError) as error:
            raise InputError(
                f"The network cannot take crops of shape (cells, {', '.join(map(str, self._shape))}): {error}. Give a "
                "module that turns those into a row of numbers for each cell, or another `side`."
            ) from error
        if len(plain) != len(crops) or (plain[0] - beside_bright[0]).abs().max() > 1e-3 * plain[0].abs().max():
            raise InputError(
                "The network's output for a cell depends on the rest of its batch, or on chance. Use GroupNorm, or "
                "BatchNorm with running statistics."
            )
        return plain.shape[1]

    @torch.inference_mode()
    def embedded(self, weights: Weights, crops: Floats) -> Floats:
        """Embeddings, worked out in blocks of one shape, so that not even the rounding depends on a cell's batch."""
        size = max(1, _PIXELS_A_BLOCK * (1 if self.device.type == "cpu" else 8) // crops[0].size)
        *blocks, last = torch.as_tensor(crops, device=self.device).split(size)
        blocks.append(nn.functional.pad(last, (0, 0, 0, 0, 0, 0, 0, size - len(last))))
        return torch.cat([self(weights, block) for block in blocks])[: len(crops)].cpu().numpy()


def _conv4(channels: int) -> nn.Module:
    return Whole(nn.Sequential(*_blocks(channels, 32, 32, 32, 32, normed=True)), torch.channels_last)


def arrays(weights: Weights) -> dict[str, Floats]:
    """Copies off the device."""
    return {name: weight.detach().cpu().numpy().copy() for name, weight in weights.items()}
