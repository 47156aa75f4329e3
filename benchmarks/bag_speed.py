"""Speed of the default on slides beside torchmil, and of MILES beside mil: python benchmarks/bag_speed.py DATA

For the peers, see run.py.

Slides. 200 training and 100 test slides of 5,000 x 512 are written to a temporary folder (3 GB), and both sides
read them from there one at a time. A tile is one of eight tissues, in shares that differ by slide, plus the
slide's stain and correlated noise. In a positive slide 1% to 5% of the tiles are moved by 4 in one
direction; a tile's own noise has a length of about 30. torchmil's ABMIL has its default size, and is trained by
Adam at 1e-3 with one slide a step. Each side runs in a fresh process, whose peak resident size is the memory.

MILES. Ten folds of Musk2. mil gets standardised features and our σ², since its default σ² is for
another scale, and C = 2.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
from bag_data import load
from measure import Figure, fresh, peak, show, timed
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from fewlabels.bags import MILES, BagClassifier

TRAIN, TEST, TILES, FEATURES = 200, 100, 5000, 512
SHIFT, EPOCHS = 4.0, 20
LABELS = np.arange(TRAIN + TEST) % 2


class Slides(Sequence):
    def __init__(self, folder, numbers):
        self.paths = [Path(folder) / f"{i}.npy" for i in numbers]

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, i):
        return np.load(self.paths[i])


def write_slides(folder):
    chance = np.random.default_rng(0)

    def normal(*shape):
        return chance.standard_normal(shape, np.float32)

    tissues, stains, cause = 0.6 * normal(8, FEATURES), 0.15 * normal(6, FEATURES), normal(FEATURES)
    textures = 0.35 * normal(32, FEATURES) / np.sqrt(np.arange(1, 33, dtype=np.float32))[:, None]
    for i, label in enumerate(LABELS):
        tiles = normal(TILES, FEATURES) + normal(TILES, 32) @ textures
        tiles += tissues[chance.choice(8, TILES, p=chance.dirichlet(np.ones(8)))]
        tiles += normal(6) @ stains + 0.05 * normal(FEATURES)
        tiles[: label * int(chance.uniform(0.01, 0.05) * TILES)] += SHIFT * cause / np.linalg.norm(cause)
        np.save(Path(folder) / f"{i}.npy", tiles)


def our_slides(train, test):
    model, cost = timed(BagClassifier(random_state=0).fit, train, LABELS[:TRAIN])
    return cost, model.predict_proba(test)[:, 1]


def torchmil_slides(train, test):
    import torch
    from torchmil.models import ABMIL

    torch.manual_seed(0)
    model = ABMIL(in_shape=(FEATURES,))
    optimiser = torch.optim.Adam(model.parameters(), lr=1e-3)

    def fit():
        for _ in range(EPOCHS):
            for i in torch.randperm(TRAIN).tolist():
                optimiser.zero_grad()
                _, losses = model.compute_loss(torch.tensor(LABELS[i : i + 1]), torch.from_numpy(train[i])[None])
                sum(losses.values()).backward()
                optimiser.step()

    cost = timed(fit)[1]
    with torch.no_grad():
        return cost, [model(torch.from_numpy(slide)[None]).item() for slide in test]


def measure(side, folder):
    cost, scores = side(Slides(folder, range(TRAIN)), Slides(folder, range(TRAIN, TRAIN + TEST)))
    return cost.wall, peak(), 100 * roc_auc_score(LABELS[TRAIN:], scores)


def slides():
    with tempfile.TemporaryDirectory() as folder:
        write_slides(folder)
        theirs, ours = (fresh(measure, side, folder) for side in (torchmil_slides, our_slides))
    peer, note = f"torchmil's ABMIL, {EPOCHS} epochs", f"AUC {ours[2]:.1f} against {theirs[2]:.1f}"
    yield Figure(f"Training on {TRAIN} slides of {TILES:,} × {FEATURES}", ours[0], peer, theirs[0], note=note)
    yield Figure("The same, peak memory", ours[1], peer, theirs[1], unit="MB")


def our_miles(train, labels, test):
    return MILES().fit(train, labels).predict(test)


def mil_miles(train, labels, test):
    from mil.models import MILES as TheirMILES

    scaler = StandardScaler().fit(np.vstack(train))
    train, test = ([scaler.transform(bag) for bag in bags] for bags in (train, test))
    return TheirMILES(sigma2=scaler.n_features_in_, C=2.0).fit(train, labels).predict(test)


def miles(data):
    sys.modules["mil.models.bag_level.deep_attention"] = MagicMock()  # it needs TensorFlow, and MILES does not
    import mil.models  # noqa: F401  (so that it is not timed)

    bags, labels, _ = load(data, "musk2")
    splits = list(StratifiedKFold(10, shuffle=True, random_state=0).split(bags, labels))

    def accuracy(side):
        right = [side([bags[i] for i in a], labels[a], [bags[i] for i in b]) == labels[b] for a, b in splits]
        return np.concatenate(right).mean()

    (right, ours), (their_right, theirs) = timed(accuracy, our_miles), timed(accuracy, mil_miles)
    note = f"Accuracy {right:.3f} against {their_right:.3f}"
    return Figure("MILES, a fold of Musk2", ours.wall / len(splits), "mil", theirs.wall / len(splits), note=note)


def figures(data):
    yield miles(data)
    yield from slides()


if __name__ == "__main__":
    show(figures(Path(sys.argv[1])))
