import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import narrows


@pytest.fixture(scope="session")
def curves():
    """Sixty series of unequal length, and one too short to use."""
    rng = np.random.default_rng(0)
    parts = []
    for i, n in enumerate([*rng.integers(100, 200, 60), 3]):
        y = lfilter([1], [1, 0.8 * (-1) ** i], rng.normal(size=n))
        parts.append(
            pd.DataFrame({"unique_id": f"{i:03d}", "ds": np.arange(n), "y": y, "label": i % 2})
        )
    return pd.concat(parts, ignore_index=True)


@pytest.fixture(scope="session")
def usable(curves):
    return curves[curves["unique_id"] != "060"]


@pytest.fixture(scope="session")
def series_map(usable):
    return narrows.SeriesMap(n_steps=50, random_state=0).fit(usable)


@pytest.fixture(scope="session")
def forecaster(usable):
    return narrows.Forecaster(max_steps=50, random_state=0).fit(usable, h=4)


@pytest.fixture
def assert_same():
    def check(actual, expected):
        keys = [name for name in ("unique_id", "ds", "start") if name in expected]
        actual, expected = (t.sort_values(keys, ignore_index=True) for t in (actual, expected))
        pd.testing.assert_frame_equal(actual, expected, check_dtype=False, rtol=1e-4, atol=1e-4)

    return check
