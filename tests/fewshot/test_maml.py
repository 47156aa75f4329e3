import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

torch = pytest.importorskip("torch")

from fewlabels.fewshot import AGILE, networks  # noqa: E402
from fewlabels.fewshot.maml import Learning, closed_form  # noqa: E402
from fewlabels.fewshot.networks import HEAD, Network  # noqa: E402
from fewlabels.fewshot.tasks import draw_tasks  # noqa: E402
from fewlabels.fewshot.training import MetaTraining  # noqa: E402

CROPS = np.random.default_rng(0).exponential(size=(12, 4, 16, 16)).astype(np.float32)
MEMBERS = list(np.arange(12).reshape(3, 4))


def problem(**given):
    """The meta-loss as a function of the weights, in double precision and with the same chance each time."""
    settings = AGILE(tasks=2, support=2, queries=2, **given)._settings()
    network = Network(settings.network, 4, 16)
    tasks = draw_tasks(MEMBERS, 4, settings, np.random.default_rng(1))
    weights = {name: w.double().requires_grad_() for name, w in network.tensors(network.start(2, 0)).items()}
    return weights, lambda at: Learning(network, settings, np.random.default_rng(2)).meta_loss(at, CROPS, tasks), tasks


def slopes(weights, loss):
    """Along one random direction: by the meta-gradient, and by central differences."""
    rng = np.random.default_rng(3)
    along = {name: torch.tensor(rng.normal(size=w.shape), device=w.device) for name, w in weights.items()}
    loss(weights).backward()
    with torch.no_grad():
        up, down = (loss({name: w + h * along[name] for name, w in weights.items()}) for h in (1e-9, -1e-9))
    return sum((w.grad * along[k]).sum() for k, w in weights.items() if w.grad is not None).item(), (
        up - down
    ).item() / 2e-9


@pytest.mark.parametrize("network", ["markers", "conv4"])
@pytest.mark.parametrize(
    ("inner", "steps"), [("second-order", 1), ("second-order", 3), ("head", 3), ("closed-form", 4)]
)
def test_exact_meta_gradients_match_finite_differences(network, inner, steps):
    exact, numerical = slopes(*problem(network=network, inner=inner, inner_steps=steps)[:2])
    assert exact == pytest.approx(numerical, rel=1e-4)


def test_first_order_is_the_querys_gradient_at_the_adapted_weights():
    weights, loss, tasks = problem(network="conv4", inner="first-order", inner_steps=2, dropout=0, ways="rest")
    loss(weights).backward()
    network, expected = Network("conv4", 4, 16), dict.fromkeys(weights, 0)

    def gradient(at, task, rows):
        scores = (
            network(at, torch.tensor(task.view.of(CROPS[rows.ravel()])).to(at[HEAD[0]])) @ at[HEAD[0]] + at[HEAD[1]]
        )
        plain = torch.nn.functional.cross_entropy(scores, torch.tensor([0, 0, 1, 1], device=scores.device))
        return dict(zip(at, torch.autograd.grad(plain, list(at.values())), strict=True))

    for task in tasks:
        at = weights
        for _ in range(2):
            at = {name: at[name] - 0.03 * slope for name, slope in gradient(at, task, task.support).items()}
        expected = {name: expected[name] + slope / 2 for name, slope in gradient(at, task, task.query).items()}
    torch.testing.assert_close({name: w.grad for name, w in weights.items()}, expected)


def test_the_closed_form_goes_from_ridge_to_logistic_regression():
    rows, codes = np.random.default_rng(0).normal(size=(9, 20)), np.arange(9) % 3
    rows -= rows.mean(axis=0)
    first, last = (closed_form(torch.tensor(rows), torch.tensor(np.eye(3)[codes]), steps) for steps in (1, 500))
    np.testing.assert_allclose(first, 2 * Ridge(alpha=2).fit(rows, np.eye(3)[codes]).coef_.T, atol=1e-9)
    np.testing.assert_allclose(
        last, LogisticRegression(fit_intercept=False, tol=1e-10).fit(rows, codes).coef_.T, atol=1e-5
    )


class OneDevice(torch.overrides.TorchFunctionMode):
    """Refuses what a GPU would: an operation on tensors from two devices."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        tensors = [a for a in torch.utils._pytree.tree_leaves((args, kwargs)) if torch.is_tensor(a) and a.ndim]
        assert function is torch.Tensor.to or len({tensor.device for tensor in tensors}) < 2, function
        return function(*args, **kwargs or {})


@pytest.mark.parametrize("network", ["markers", "conv4"])
@pytest.mark.parametrize("inner", ["closed-form", "head", "second-order", "fine-tune"])
def test_every_tensor_of_a_step_follows_the_weights_to_their_device(network, inner, monkeypatch):
    settings = AGILE(network, inner, tasks=1)._settings()
    start = MetaTraining(settings, CROPS, MEMBERS).weights
    monkeypatch.setattr(networks, "best_device", lambda: torch.device("meta"))
    learning = Learning(Network(network, 4, 16), settings, np.random.default_rng(0))
    weights = learning.network.tensors(networks.arrays(start))
    with OneDevice():
        if inner == "fine-tune":
            loss = learning.plain_loss(weights, CROPS, MEMBERS)
        else:
            loss = learning.meta_loss(weights, CROPS, draw_tasks(MEMBERS, 4, settings, learning.rng))
    assert loss.device.type == "meta"
