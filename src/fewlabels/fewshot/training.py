"""Meta-training. A step's chance follows from the seed and the step's number, so a run can resume at any step."""

import math
from collections.abc import Sequence
from pathlib import Path
from time import monotonic

import numpy as np
import torch

from fewlabels.core.arrays import Floats, Ints
from fewlabels.core.errors import InputError
from fewlabels.core.progress import track
from fewlabels.fewshot.files import digest, read_arrays, write_arrays
from fewlabels.fewshot.known import trust_from
from fewlabels.fewshot.maml import Learning
from fewlabels.fewshot.networks import DISCS, Network, arrays
from fewlabels.fewshot.settings import Settings
from fewlabels.fewshot.tasks import draw_tasks

CHECKPOINT_SECONDS = 5.0

_LARGEST_GRADIENT = 10.0
_MOMENTS = ("exp_avg", "exp_avg_sq", "step")


class MetaTraining:
    """The outer loop: Adam, at a rate that falls to 0 along a cosine. `members` has the rows of each type."""

    def __init__(self, settings: Settings, crops: Floats, members: Sequence[Ints]) -> None:
        self.settings, self.crops, self.members = settings, crops, members
        self.network = Network(settings.network, crops.shape[1], settings.side)
        ways = len(members) if settings.inner == "fine-tune" else 2 if isinstance(settings.ways, str) else settings.ways
        self._start = self.network.start(ways, settings.seed)
        self.weights = self.network.tensors(self._start)
        self.losses: list[float] = []
        self._moving = self._learning().trainable(self.weights)
        if not self._moving:
            raise InputError("The network has no weights to train. Leave out `meta_fit`, and call `fit`.")
        self._optimiser = torch.optim.Adam(self._moving.values(), fused=True)

    def _learning(self) -> Learning:
        return Learning(self.network, self.settings, np.random.default_rng([self.settings.seed, len(self.losses), 1]))

    def step(self) -> None:
        """One update of the weights, from one batch of tasks."""
        settings, learning = self.settings, self._learning()
        with torch.enable_grad():
            if settings.inner == "fine-tune":
                loss = learning.plain_loss(self.weights, self.crops, self.members)
            else:
                tasks = draw_tasks(self.members, self.crops.shape[1], settings, learning.rng)
                loss = learning.meta_loss(self.weights, self.crops, tasks)
        self._optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._moving.values(), _LARGEST_GRADIENT)
        share = (1 + math.cos(math.pi * len(self.losses) / settings.steps)) / 2
        self._optimiser.param_groups[0]["lr"] = settings.rate * share
        self._optimiser.step()
        self.losses.append(loss.item())

    def run(self, checkpoint: Path | None = None) -> dict[str, Floats]:
        """Train to the end, from where the checkpoint left off if there is one."""
        steps, job = self.settings.steps, self._job() if checkpoint else ""
        if checkpoint is not None and checkpoint.exists():
            self._resume(checkpoint, job)
        what = f"Meta-training on from step {len(self.losses):,}" if self.losses else "Meta-training"
        saved_at = -math.inf  # saving after the first step shows at once whether the folder can be written to
        for _ in track(range(len(self.losses), steps), what, steps - len(self.losses)):
            self.step()
            if not math.isfinite(self.losses[-1]):
                if checkpoint is not None:
                    checkpoint.unlink(missing_ok=True)  # it would only diverge again
                raise InputError(
                    f"Meta-training diverged at step {len(self.losses):,}. Lower the rate or the inner rate."
                )
            if checkpoint is not None and monotonic() - saved_at >= CHECKPOINT_SECONDS:
                self._save(checkpoint, job)
                saved_at = monotonic()
        return self._tempered(arrays(self.weights)) if self.settings.takes_any_channels else arrays(self.weights)

    def _tempered(self, weights: dict[str, Floats]) -> dict[str, Floats]:
        """The CNN, taken part of the way back to its start. What a few types teach it holds mostly for them alone."""
        trust = trust_from(len(self.members))
        return {
            name: w if name in DISCS else trust * w + (1 - trust) * self._start[name] for name, w in weights.items()
        }

    def _job(self) -> str:
        cells = {"crops": self.crops, **{f"type {code}": rows for code, rows in enumerate(self.members)}}
        return digest(cells | self._start, vars(self.settings))

    def _save(self, path: Path, job: str) -> None:
        state = self._optimiser.state
        moments = {f"{key} {name}": state[w][key] for name, w in self._moving.items() if w in state for key in _MOMENTS}
        write_arrays(
            path, "checkpoint", {**arrays(self.weights | moments), "losses": np.array(self.losses)}, {"job": job}
        )

    def _resume(self, path: Path, job: str) -> None:
        saved, facts = read_arrays(path, "checkpoint")
        if facts["job"] != job:
            raise InputError(
                f"{path} is from a run with other cells, labels or settings. Repeat that run to finish it, or delete "
                "the file to start again."
            )
        self.losses = saved.pop("losses").tolist()
        tensors = self.network.tensors(saved)
        for name, weight in self._moving.items():
            weight.detach().copy_(tensors[name])
            if f"step {name}" in tensors:
                self._optimiser.state[weight] = {key: tensors[f"{key} {name}"] for key in _MOMENTS}
