"""The candidates stage, against slow answers and pinned ones."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from narrows.forecasting import network
from narrows.forecasting.candidates import SmoothedSeries, column_names, describe, find_candidates
from narrows.forecasting.candidates.kernels import fit_breaks, typical_values
from narrows.forecasting.candidates.kernels._autoregression import autoregress
from narrows.forecasting.candidates.kernels._bank import LEVELS, N_SMOOTHERS, Terms, forecast
from narrows.forecasting.candidates.kernels._profiles import N_PROFILES, PROFILES
from narrows.forecasting.history import Reading, Runs

PINNED = Path(__file__).parent / "ensemble_features.json"


def smoothed_of(series, origins, seasons=(7, 28)):
    """`origins` are in the last series."""
    offsets = np.cumsum([0, *map(len, series)])
    return smoothed_at(np.concatenate(series), offsets, offsets[-2] + np.array(origins), seasons)


def smoothed_at(values, offsets, rows, seasons):
    reading = Reading.as_recorded(Runs(values, offsets, rows, np.arange(len(rows))))
    return SmoothedSeries.of(reading, *seasons)


def smoother(smoothed, level, profile, origin, lead):
    out = np.zeros(N_SMOOTHERS, np.float32)
    forecast(smoothed.bank, 0, origin, lead, Terms.zeros(), out)
    k = list(LEVELS).index(level) * N_PROFILES + list(PROFILES).index(profile)
    return smoothed.shifts[0] + smoothed.units[0] * out[k]


@pytest.mark.parametrize("lead", [1, 5, 7])
def test_smoothers_are_what_their_names_say(lead):
    y = 50 + np.random.default_rng(0).standard_normal(120).cumsum()
    smoothed, level, last = smoothed_of([y], [119]), y[0], 119 + lead - 7
    for t in range(1, 120):
        level += max(0.25, 1 / (t + 1 if t < 7 else t - 3)) * (y[t] - level)
    expected = {
        ("last", "none"): y[-1],
        ("medium", "none"): level,
        ("still", "last_cycle"): y[last],
        ("last", "last_cycle"): y[last] + y[-1] - y[-8],
        ("still", "median_cycle"): np.median(y[last::-7][:7]),
        ("last", "last_long_cycle"): y[119 + lead - 28] + y[-1] - y[-29],
    }
    for names, value in expected.items():
        assert smoother(smoothed, *names, 119, lead) == pytest.approx(value, rel=1e-5), names


def test_candidates_have_names_and_come_back_in_the_series_own_units():
    y = 1e6 + np.random.default_rng(0).standard_normal(60)
    smoothed = smoothed_of([y], [59])
    forecasts = find_candidates(smoothed, np.array([[1, 9]]), 0.0).named.forecasts
    assert list(forecasts) == column_names().candidates
    for name, expected in (("last", y[-1]), ("mean", y.mean())):
        found = smoothed.unscaled(forecasts[name][:, None])
        assert found.item() == pytest.approx(expected, abs=1e-6)


def test_cycles_that_repeat_are_carried_on_through_blanks_and_ahead():
    pattern = np.random.default_rng(0).uniform(10, 20, 7)
    truth = np.tile(pattern, 22)
    y = truth[:140].copy()
    y[[30, 31, 100]] = np.nan
    smoothed = smoothed_of([y], [139], (7, 1))
    np.testing.assert_allclose(smoothed.unscaled(smoothed.bank.y)[0], truth[:140])
    forecasts = find_candidates(smoothed, np.arange(1, 15)[None], 0.0).named.forecasts
    for name in ("pool.weighted", "analog.cycles.plain", "ar.seasonal", "phase_trend_3"):
        found = smoothed.unscaled(forecasts[name])[0]
        np.testing.assert_allclose(found, truth[140:], rtol=1e-3, err_msg=name)


def test_an_autoregression_knows_its_own_error():
    shocks, y = np.random.default_rng(0).standard_normal(3000), np.zeros(3000)
    for t in range(1, 3000):
        y[t] = 0.8 * y[t - 1] + shocks[t]
    leads = np.array([[1, 2, 6]])
    means, deviations = autoregress(y, np.array([0]), np.array([2999]), leads, 0, 4)
    np.testing.assert_allclose(means[0], 0.8 ** leads[0] * y[-1], atol=0.15)
    np.testing.assert_allclose(deviations[0], np.sqrt((1 - 0.64 ** leads[0]) / 0.36), rtol=0.06)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([(1, 1), (4, 1), (7, 28)]), st.integers(4, 150))
def test_inputs_see_neither_the_future_nor_other_series(seed, seasons, origin):
    rng, leads = np.random.default_rng(seed), np.array([[1, 4, 30]])
    y, other = 30 + rng.standard_normal((2, 160)).cumsum(axis=1)
    y[rng.integers(1, 4)] = np.nan
    alone = describe(smoothed_of([y[: origin + 1]], [origin], seasons), leads, 12, 0.0)
    y[origin + 1 :] *= -3
    among = describe(smoothed_of([other, y], [origin], seasons), leads, 12, 0.0)
    for found, expected in zip(among[:-1], alone[:-1], strict=True):
        # Near twins among the smoothers may swap places by rounding.
        assert np.mean(~np.isclose(found, expected, rtol=1e-3, atol=3e-3)) < 0.02


def named_values():
    """Each feature, on series drawn from no generator, whose stream could change."""
    t, columns, tables = np.arange(400), column_names(), []
    wave = 20 + 0.02 * t + 3 * np.sin(2 * np.pi * t / 7) + np.sin(t**2 * 0.37)
    for y in (np.where(t % 97 == 50, np.nan, wave), wave - 25, np.maximum(np.rint(wave) - 26, 0)):
        found = describe(smoothed_of([y], [399]), np.array([[9]]), 12, 1.0)
        tables.append(
            [*found.x[[3, -1], 0].sum(axis=0), *found.side[0, 0], *found.centre[0], *found.scale[0]]
        )
    names = [f"encoder {k}" for k in columns.encoder] + [*columns.side, "centre", "scale"]
    assert len(set(names)) == len(names)
    return dict(zip(names, np.round(np.transpose(tables).astype(float), 4).tolist(), strict=True))


def test_features_keep_their_names_and_values():
    """Pretrained and saved weights read these numbers, so a changed one needs a new name."""
    pinned, found = json.loads(PINNED.read_text()), named_values()
    for name, values in pinned.items():
        np.testing.assert_allclose(found[name], values, rtol=2e-3, atol=2e-3, err_msg=name)
    assert network.pretrained().columns == column_names()


@pytest.mark.parametrize("length", [1, 2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_the_shortest_series_do_not_see_the_one_before_them(seed, length):
    rng = np.random.default_rng(seed)
    other = 30 + rng.standard_normal(80).cumsum()
    y = rng.uniform(1, 9, length)
    offsets = np.array([0, 80, 80 + length])
    both = smoothed_at(np.r_[other, y], offsets, offsets[1:] - 1, (7, 28))
    among = describe(both, np.array([[1, 4]] * 2), 12, 0.0)
    alone = describe(smoothed_of([y], [length - 1]), np.array([[1, 4]]), 12, 0.0)
    np.testing.assert_allclose(among.side[1], alone.side[0], atol=3e-3)


def least_squares(y, season, regressors, leads):
    """The squared errors and the forecasts of a regression on phases and on functions of time."""

    def design(t):
        return np.column_stack(
            [t[:, None] % season == np.arange(season), *(f(t) for f in regressors)]
        )

    past = design(np.arange(len(y))).astype(float)
    coefficients = np.linalg.lstsq(past, y)[0]
    return ((y - past @ coefficients) ** 2).sum(), design(len(y) - 1 + leads) @ coefficients


@pytest.mark.parametrize("season", [1, 4, 7, 12])
@pytest.mark.parametrize("seed", range(3))
def test_a_bend_is_the_best_of_all_least_squares_fits(seed, season):
    rng = np.random.default_rng(seed)
    t = np.arange(rng.integers(40, 90))
    # The season is so strong that none of it is shrunk away.
    y = 1e3 * np.resize(rng.normal(size=season), len(t)) + abs(t - 30) + rng.normal(size=len(t))
    leads = np.array([1, 5, 20])
    bends = [(lambda t: t, lambda t, at=at: np.maximum(t - at, 0)) for at in range(2, len(t) - 3)]
    _, expected = min((least_squares(y, season, bend, leads) for bend in bends), key=lambda f: f[0])
    found, _ = fit_breaks(y, np.array([0]), t[-1:], leads[None], season)
    np.testing.assert_allclose(found[0, :, 2], expected, atol=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_a_step_is_followed_and_noise_has_none(seed):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=60)
    age = rng.integers(4, 25)
    for size in (0, 8, -8):
        y = noise + size * (np.arange(60) >= 60 - age)
        found, statistics = fit_breaks(y, np.array([0]), np.array([59]), np.array([[6]]), 1)
        assert found[0, 0, 0] == pytest.approx(size, abs=1.5)
        assert (statistics[0, 2] > 5) == (size != 0)


def test_the_typical_value_is_a_median_of_the_last_cycles():
    y = np.random.default_rng(0).normal(size=300)
    origins = np.array([2, 10, 40, 299, 299])
    targets = origins + np.array([1, 2, 3, 1, 30])
    found = typical_values(y, np.zeros(5, np.int64), origins, targets, 4, 28)
    expected = [np.nan, np.median(y[[0, 4, 8]]), y[15], np.median(y[272::-28][:7])]
    np.testing.assert_allclose(found, [*expected, np.median(y[273::-28][:7])])
