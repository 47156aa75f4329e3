"""Model-agnostic meta-learning (Finn, Abbeel and Levine 2017): the inner loops, and the loss through them."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.func import grad
from torch.nn.functional import cross_entropy

from fewlabels.core.arrays import Floats, Ints
from fewlabels.fewshot.networks import HEAD, Network, Weights, arrays
from fewlabels.fewshot.settings import Settings
from fewlabels.fewshot.tasks import Task

Loss = Callable[[Weights], Tensor]

_FINE_TUNING_BATCH, _ADAPTING_BATCH = 32, 512


def descend(loss: Loss, weights: Weights, steps: int, rate: float, first_order: bool = False) -> Weights:
    """The weights after some steps of gradient descent, as a differentiable function of the first ones.

    With `first_order`, each step's gradient counts as a constant.

    >>> start = torch.tensor(1.0, requires_grad=True)
    >>> end = descend(lambda w: w["x"] ** 2, {"x": start}, steps=2, rate=0.25)["x"]
    >>> end.item(), torch.autograd.grad(end, start)[0].item()
    (0.25, 0.25)
    """
    for _ in range(steps):
        with torch.set_grad_enabled(torch.is_grad_enabled() and not first_order):
            slopes = grad(loss)(weights)
        weights = {name: weight - rate * slopes[name] for name, weight in weights.items()}
    return weights


def closed_form(support: Tensor, targets: Tensor, steps: int) -> Tensor:
    """The weights of logistic regression with a unit penalty on centred rows, after some Newton steps.

    Böhning's (1992) bound stands in for the Hessian, so one small inverse serves every step. The first step is
    ridge regression, as in Bertinetto et al. (2019).
    """
    kernel, dual = support @ support.T, torch.zeros_like(targets)
    inverse = torch.linalg.inv(kernel / 2 + torch.eye(len(kernel), dtype=kernel.dtype, device=kernel.device))
    for _ in range(steps):
        dual = dual + inverse @ (targets - (kernel @ dual).softmax(1) - dual)
    return support.T @ dual


def with_head_for(weights: Weights, classes: int) -> Weights:
    """With a number of classes that the head was not made for, each starts from the mean of its columns."""
    if len(weights[HEAD[1]]) == classes:
        return weights
    return weights | {name: weights[name].mean(-1, keepdim=True).repeat_interleave(classes, -1) for name in HEAD}


class Learning:
    """A network with its settings and its source of chance."""

    def __init__(self, network: Network, settings: Settings, rng: np.random.Generator) -> None:
        self.network, self.settings, self.rng = network, settings, rng

    def meta_loss(self, weights: Weights, crops: Floats, tasks: Sequence[Task]) -> Tensor:
        """The mean loss on the tasks' queries, once the weights have adapted to each task's support."""
        like = weights[HEAD[1]]
        if self.settings.adapts_body:

            def inputs(task: Task, rows: Ints) -> Tensor:
                return torch.as_tensor(task.view.of(crops[rows.ravel()])).to(like)

        else:
            used = np.unique(np.concatenate([rows.ravel() for task in tasks for rows in (task.support, task.query)]))
            embedded = self.network(weights, torch.as_tensor(tasks[0].view.of(crops[used])).to(like))

            def inputs(task: Task, rows: Ints) -> Tensor:
                return embedded.index_select(0, torch.as_tensor(used.searchsorted(rows.ravel()), device=like.device))

        def targets(rows: Ints) -> Tensor:
            return torch.as_tensor(np.eye(len(rows)).repeat(rows.shape[1], axis=0)).to(like)

        scores = [
            self._adapted_scores(weights, inputs(t, t.support), targets(t.support), inputs(t, t.query)) for t in tasks
        ]
        return torch.stack([cross_entropy(s, targets(t.query)) for s, t in zip(scores, tasks, strict=True)]).mean()

    def _adapted_scores(self, weights: Weights, support: Tensor, targets: Tensor, query: Tensor) -> Tensor:
        if self.settings.inner == "closed-form":
            centre = support.mean(0)
            return self._dropped(query - centre) @ closed_form(support - centre, targets, self.settings.inner_steps)
        weights = with_head_for(weights, targets.shape[1])
        return self._scores(self._adapted(weights, lambda: (support, targets)), query)

    def plain_loss(self, weights: Weights, crops: Floats, members: Sequence[Ints]) -> Tensor:
        """The loss of ordinary training to tell the types apart, on a batch in which each is as likely."""
        types = self.rng.integers(len(members), size=_FINE_TUNING_BATCH)
        batch = self.network.tensor(crops[[self.rng.choice(members[code]) for code in types]])
        return cross_entropy(self._scores(weights, batch), torch.as_tensor(types, device=batch.device))

    def fitted(self, start: dict[str, Floats], inputs: Callable[[Ints], Floats], targets: Floats) -> dict[str, Floats]:
        """The weights for a real task. `inputs` gives crops by position, or embeddings if only the head adapts."""
        size = _FINE_TUNING_BATCH if self.settings.inner == "fine-tune" else _ADAPTING_BATCH
        worth, tensor = targets.sum(axis=1), self.network.tensor
        whole = (tensor(inputs(np.arange(len(worth)))), tensor(targets / worth.mean())) if len(worth) <= size else None

        def batch() -> tuple[Tensor, Tensor]:
            if whole is not None:
                return whole
            drawn = self.rng.choice(len(worth), size, p=worth / worth.sum())
            return tensor(inputs(drawn)), tensor(targets[drawn] / worth[drawn, None])

        weights = with_head_for(self.network.tensors(start), targets.shape[1])
        if self.settings.inner != "fine-tune":
            return arrays(self._adapted(weights, batch))
        optimiser = torch.optim.Adam(self.trainable(weights).values(), self.settings.inner_rate, fused=True)
        with torch.enable_grad():
            for _ in range(self.settings.inner_steps):
                crops, wanted = batch()
                optimiser.zero_grad()
                cross_entropy(self._scores(weights, crops), wanted).backward()
                optimiser.step()
        return arrays(weights)

    def trainable(self, weights: Weights) -> Weights:
        """The weights that an optimiser may change, marked as such."""
        fixed = self.network.frozen | set(HEAD if self.settings.inner == "closed-form" else ())
        return {name: weight.requires_grad_() for name, weight in weights.items() if name not in fixed}

    def _adapted(self, weights: Weights, batch: Callable[[], tuple[Tensor, Tensor]]) -> Weights:
        settings = self.settings
        names = [name for name in weights if name not in self.network.frozen] if settings.adapts_body else HEAD

        def loss(moving: Weights) -> Tensor:
            inputs, targets = batch()
            return cross_entropy(self._scores(weights | moving, inputs), targets)

        moving, first_order = {name: weights[name] for name in names}, settings.inner == "first-order"
        return weights | descend(loss, moving, settings.inner_steps, settings.inner_rate, first_order)

    def _scores(self, weights: Weights, inputs: Tensor) -> Tensor:
        embedded = self.network(weights, inputs) if self.settings.adapts_body else inputs
        return torch.addmm(weights[HEAD[1]], self._dropped(embedded), weights[HEAD[0]])

    def _dropped(self, embedded: Tensor) -> Tensor:
        share = self.settings.dropout
        return embedded * torch.as_tensor((self.rng.random(embedded.shape) >= share) / (1 - share)).to(embedded)
