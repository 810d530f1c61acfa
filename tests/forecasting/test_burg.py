"""The compiled autoregression against Burg's method in plain NumPy, and what it buys."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from narrows import Forecaster
from narrows.forecasting.candidates.kernels import autoregress
from narrows.forecasting.format1._autoregression import ORDER, SPAN, extrapolate, scratch


def run(y, lag=0, order=ORDER, leads=30):
    out = np.empty(leads)
    return out, extrapolate(y, 1.0, lag, order, scratch(leads), out)


def plainly(y, lag, order, leads):
    """Errors come from filtering the series afresh at each order, and not from a lattice."""
    x = (y[lag:] - y[:-lag] if lag else y)[-SPAN:]
    mean, polynomial, variance = x.mean(), np.ones(1), x.var()
    x = x - mean
    for _ in range(min(order, len(x) // 4)):
        forward = np.convolve(x, polynomial, "valid")[1:]
        backward = np.convolve(x, polynomial[::-1], "valid")[:-1]
        raw = 2 * forward @ backward / (forward @ forward + backward @ backward)
        k = raw * raw**2 / (raw**2 + 2 * (1 - raw**2) / len(forward))
        polynomial = np.r_[polynomial, 0] - k * np.r_[0, polynomial[::-1]]
        variance *= 1 - 2 * k * raw + k**2
    for _ in range(leads):
        x = np.r_[x, -polynomial[1:] @ x[::-1][: len(polynomial) - 1]]
        y = np.r_[y, mean + x[-1] + (y[-lag] if lag else 0)]
    return y[-leads:], np.sqrt(variance)


@given(st.integers(0, 2**32), st.integers(15, 400), st.sampled_from([0, 1, 12]))
def test_it_is_burgs_method(seed, length, lag):
    y = 20 + lfilter([1], [1, -1.2, 0.6], np.random.default_rng(seed).normal(size=length))
    (path, deviation), expected = run(y, lag), plainly(y, lag, ORDER, 30)
    np.testing.assert_allclose(path, expected[0], atol=2e-3)
    assert deviation == pytest.approx(expected[1], rel=1e-4)


@given(st.integers(0, 2**32), st.integers(15, SPAN), st.sampled_from([0, 1, 12]))
def test_the_candidates_autoregression_is_burgs_method(seed, length, lag):
    y = 20 + lfilter([1], [1, -1.2, 0.6], np.random.default_rng(seed).normal(size=length))
    leads = np.arange(1, 31)[None]
    means, deviations = autoregress(y, np.array([0]), np.array([length - 1]), leads, lag, ORDER)
    path, deviation = plainly(y, lag, ORDER, 30)
    count = length - lag
    inflation = 1 + (2 + min(ORDER, count // 4) / 2) / count
    np.testing.assert_allclose(means[0], path, atol=2e-3)
    assert deviations[0, 0] == pytest.approx(deviation * np.sqrt(inflation), rel=1e-4)


@pytest.mark.parametrize("lag", [0, 1, 7])
@pytest.mark.parametrize(
    "y",
    [np.zeros(300), np.arange(300.0), (-1.0) ** np.arange(300), np.sin(np.arange(300) / 3)],
    ids=["constant", "line", "zigzag", "sine"],
)
def test_series_with_no_noise_stay_bounded(y, lag):
    for length in (2, 3, 9, 300):
        path, deviation = run(y[:length], lag, leads=1_024)
        assert np.isfinite(deviation)
        assert np.abs(path).max() <= 1_100 * (1 + np.abs(y).max())


@pytest.mark.slow
def test_series_that_each_ring_at_their_own_pitch_are_forecast_nearly_as_well_as_can_be():
    rng = np.random.default_rng(0)
    pulls, noise = 1.9 * np.cos(rng.uniform(0.3, 2.8, 30)), rng.normal(size=(30, 400))
    y = np.array([lfilter([1], [1, -a, 0.9], e) for a, e in zip(pulls, noise, strict=True)])
    model = Forecaster(1, max_steps=400, random_state=0).fit(y[:, :300], h=1)
    late = model.surprise(y).query("ds >= 300")
    assert (late.y - late.RIB).abs().mean() < 1.1 * np.abs(noise[:, 300:]).mean()
