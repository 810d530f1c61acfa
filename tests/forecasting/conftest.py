import numpy as np
import pandas as pd
import pytest

from narrows import Forecaster


@pytest.fixture(scope="session")
def long():
    """Turn series into a long frame with integer steps."""

    def convert(series, ids=None):
        ids = [f"s{i}" for i in range(len(series))] if ids is None else ids
        lengths = [len(y) for y in series]
        steps = np.concatenate([np.arange(n) for n in lengths])
        values = np.concatenate(series).astype(float)
        return pd.DataFrame({"unique_id": np.repeat(ids, lengths), "ds": steps, "y": values})

    return convert


@pytest.fixture(scope="session")
def waves():
    """Draw series with a season of 12, a level of 50, and AR(1) noise of unit innovations."""

    def draw(count, length, seed=0):
        rng = np.random.default_rng(seed)
        noise = rng.standard_normal((count, length))
        for t in range(1, length):
            noise[:, t] += 0.7 * noise[:, t - 1]
        angles = 2 * np.pi * np.arange(length) / 12 + rng.uniform(0, 7, (count, 1))
        return 50 + rng.uniform(4, 10, (count, 1)) * np.sin(angles) + noise

    return draw


@pytest.fixture(scope="session")
def seasonal(long, waves):
    return long(waves(60, 150))


@pytest.fixture(scope="session")
def fitted(seasonal):
    return Forecaster(max_steps=300, random_state=0).fit(seasonal, h=12)


@pytest.fixture(scope="session")
def poster(seasonal):
    return Forecaster.paper(max_steps=500, random_state=0).fit(seasonal)
