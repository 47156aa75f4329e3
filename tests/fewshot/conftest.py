import numpy as np
import pytest


@pytest.fixture(scope="session")
def cells():
    """Makes crops in which type t has marker t in a disc in the middle, and its neighbours have any marker."""

    def make(n=120, types=4, channels=4, side=16, seed=0):
        rng, kinds = np.random.default_rng(seed), np.arange(n) % types
        axis = np.linspace(-1, 1, side)
        inside = np.hypot(axis[:, None], axis) < 0.6
        own, around = (np.eye(channels)[codes, :, None, None] for codes in (kinds, rng.integers(channels, size=n)))
        return rng.poisson(0.05 + 2 * np.where(inside, own, around)).astype(np.uint8), kinds

    return make
