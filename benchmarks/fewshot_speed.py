"""A meta-step beside higher, and Monte Carlo dropout beside baal: python benchmarks/fewshot_speed.py DATA

For the peers, see run.py.

Both sides have the default network, with its channels-last layout and pooling before the ReLU, and one thread.

Meta-steps. Each side meta-trains for 600 steps on the same four augmented tasks a step, from the first task split,
and is then tested on the 40 tasks of fewshot_talk.py with 16 random labels and no unlabelled cells. higher takes one
inner step, at the best of three rates on the learning images.

Dropout. From 1,000 raw crops that neither side has seen to the entropies, with dropout before the head. The time is
the best of three, and baal has the best of three batch sizes. Its MCCachingModule is an option that keeps the
outputs of convolutions from pass to pass.
"""

import sys
from pathlib import Path
from unittest.mock import MagicMock

import higher
import numpy as np
import torch
from fewshot_data import CHANNELS, known, load, tasks
from measure import Figure, show, timed
from scipy.special import entr
from torch import nn
from torch.nn.functional import cross_entropy

from fewlabels.fewshot import AGILE
from fewlabels.fewshot.crops import as_crops, read
from fewlabels.fewshot.known import Known
from fewlabels.fewshot.networks import HEAD, Markers, Network
from fewlabels.fewshot.tasks import draw_tasks
from fewlabels.fewshot.training import MetaTraining

# baal's logging, metrics and data sets play no part in a prediction.
for unused in ("structlog", "torchmetrics", "baal.utils.log_configuration", "baal.active", "baal.active.dataset"):
    sys.modules[unused] = sys.modules[f"{unused}.base"] = MagicMock()

INNER_RATE = 1.0
CELLS, PASSES = 1000, 20


def as_module(weights, ways):
    body = Markers(len(CHANNELS), 16)
    body.load_state_dict({name: torch.tensor(values) for name, values in weights.items() if name not in HEAD})
    return nn.Sequential(body, nn.Dropout(0.1), nn.Linear(len(weights[HEAD[0]]), ways))


def prepared(images, cells):
    crops = read(as_crops(images), np.arange(len(images)), range(len(CHANNELS)), 16)
    return torch.from_numpy(cells.levels.applied(crops))


def by_higher(settings, cells):
    """The meta-trained module, and the cost of its steps."""
    module = as_module(Network("markers", len(CHANNELS), 16).start(2, 0), len(cells.members))
    outer = torch.optim.Adam(module.parameters(), settings.rate, fused=True)
    inner, schedule = torch.optim.SGD(module.parameters(), INNER_RATE), torch.optim.lr_scheduler.CosineAnnealingLR

    def loss(adapted, task, rows):
        scores = adapted(torch.from_numpy(task.view.of(cells.crops[rows.ravel()])))[:, : len(rows)]
        return cross_entropy(scores, torch.arange(len(rows)).repeat_interleave(rows.shape[1]))

    def train(falling):
        for step in range(settings.steps):
            outer.zero_grad()
            for task in draw_tasks(cells.members, len(CHANNELS), settings, np.random.default_rng([0, step, 1])):
                with higher.innerloop_ctx(module, inner, copy_initial_weights=False) as (adapted, descent):
                    descent.step(loss(adapted, task, task.support))
                    (loss(adapted, task, task.query) / settings.tasks).backward()
            nn.utils.clip_grad_norm_(module.parameters(), 10)
            outer.step()
            falling.step()
        return module.eval()

    return timed(train, schedule(outer, settings.steps))


def meta_steps(agile, pool, test, cells):
    settings, ours, theirs = agile._settings(), [], []
    cost = timed(MetaTraining(settings, cells.crops, cells.members).run)[1]
    module, their_cost = by_higher(settings, cells)
    for task in tasks(pool, test, 1):
        rows = task.drawn(16)
        images, labels, new = pool.images[rows], task.truth[rows], test.images[task.test]
        ours.append(agile.fit(images, labels).score(new, task.test_truth))
        descent = torch.optim.SGD(module.parameters(), INNER_RATE)
        with higher.innerloop_ctx(module, descent, track_higher_grads=False) as (adapted, descent):
            descent.step(cross_entropy(adapted(prepared(images, cells))[:, :2], torch.tensor(labels)))
            with torch.no_grad():
                theirs.append(np.mean(adapted(prepared(new, cells))[:, :2].argmax(1).numpy() == task.test_truth))
    step, their_step = (1000 * each.wall / settings.steps for each in (cost, their_cost))
    note = f"Accuracy {np.mean(ours):.3f} against {np.mean(theirs):.3f}"
    return Figure("A meta-step", step, "higher, second-order MAML", their_step, "ms", note)


def best_time(work, *arguments, repeats=3):
    return min(timed(work, *arguments)[1].wall for _ in range(repeats))


def dropout(agile, images, cells):
    from baal.bayesian.caching_utils import MCCachingModule
    from baal.bayesian.dropout import MCDropoutModule
    from baal.modelwrapper import ModelWrapper, TrainingArgs

    def by_baal(wrapper, batch):
        scores = torch.cat([wrapper.predict_on_batch(part, PASSES) for part in prepared(images, cells).split(batch)])
        return entr(scores.softmax(1).mean(2).numpy()).sum(axis=1)

    ours = best_time(lambda: entr(agile.dropout_proba(as_crops(images), passes=PASSES)).sum(axis=1))
    for name, caching in (("baal", False), ("baal with MCCachingModule", True)):
        module = as_module(agile.weights_, 2)
        module = MCDropoutModule(MCCachingModule(module) if caching else module).eval()
        wrapper = ModelWrapper(module, TrainingArgs(use_cuda=False, replicate_in_memory=not caching))
        batch = min((4, 32, 128), key=lambda batch: best_time(by_baal, wrapper, batch, repeats=1))
        yield Figure(f"{PASSES} dropout passes over {CELLS:,} cells", ours, name, best_time(by_baal, wrapper, batch))


def figures(data):
    torch.set_num_threads(1)
    torch.manual_seed(0)
    pool, test = load(data)
    images, types, channels = known(pool, 1)
    agile = AGILE().meta_fit(images, types, channels)
    cells = Known.of(as_crops(images, channels), types, agile._settings())
    yield meta_steps(agile, pool, test, cells)
    yield from dropout(agile, pool.images[:CELLS], cells)


if __name__ == "__main__":
    show(figures(Path(sys.argv[1])))
