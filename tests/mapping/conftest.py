import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from narrows import SeriesMap


@pytest.fixture(scope="session")
def ringing():
    """Make AR(2) series, of which series i rings at the frequency of class ``i % 3``."""

    def make(count=60, length=300, seed=0):
        noise = np.random.default_rng(seed).standard_normal((count, 100 + length))
        angles = np.resize([0.4, 1.2, 2.2], count)
        rows = zip(angles, noise, strict=True)
        return np.array([lfilter([1], [1, -1.8 * np.cos(a), 0.81], e)[100:] for a, e in rows])

    return make


@pytest.fixture(scope="session")
def process():
    """Make (count, length) series of one named process."""

    def make(kind, count, length=300, seed=0):
        rng = np.random.default_rng([seed, *kind.encode()])
        noise = rng.standard_normal((count, 100 + length))
        phases = np.arange(100 + length) / 4 + rng.uniform(0, 7, (count, 1))
        return {
            "white": noise,
            "red": lfilter([0.6], [1, -0.8], noise),
            "ringing": lfilter([0.24], [1, -1.6, 0.9], noise),
            "sine": 1.35 * np.sin(phases) + 0.3 * noise,
            "counts": rng.poisson(0.5, noise.shape).astype(float),
        }[kind][:, 100:]

    return make


@pytest.fixture(scope="session")
def long_frame():
    def make(block, ids=None):
        ids = [f"s{i}" for i in range(len(block))] if ids is None else ids
        steps = np.tile(np.arange(block.shape[1]), len(block))
        return pd.DataFrame(
            {"unique_id": np.repeat(ids, block.shape[1]), "ds": steps, "y": block.ravel()}
        )

    return make


@pytest.fixture(scope="session")
def fitted(ringing, long_frame):
    """A default map of ``ringing()``, with ids s0, s1, ..."""
    return SeriesMap(random_state=0).fit(long_frame(ringing()))


@pytest.fixture(scope="session")
def quick():
    """Make a map that is barely trained, for tests that do not judge the picture."""
    return lambda **options: SeriesMap(**{"n_steps": 30, "random_state": 0} | options)
