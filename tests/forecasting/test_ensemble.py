"""The default features and the pretrained weights, against slow answers and pinned ones."""

import json
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from narrows import Forecaster, InputError
from narrows.forecasting import network
from narrows.forecasting.candidates import History, column_names, describe
from narrows.forecasting.candidates._autoregression import autoregress
from narrows.forecasting.candidates._profiles import N_PROFILES, PROFILES
from narrows.forecasting.candidates._smoothers import LEVELS, N_SMOOTHERS, forecast, scratch
from pretraining import __main__ as recipe
from pretraining.examples import batch

PINNED = Path(__file__).parent / "ensemble_features.json"


def history_of(series, origins, seasons=(7, 28)):
    """`origins` are in the last series."""
    offsets = np.cumsum([0, *map(len, series)])
    return History.of(np.concatenate(series), offsets, offsets[-2] + np.array(origins), *seasons)


def smoother(history, level, profile, origin, lead):
    out = np.zeros(N_SMOOTHERS, np.float32)
    forecast(history.bank, 0, origin, lead, scratch()[0], out)
    k = list(LEVELS).index(level) * N_PROFILES + list(PROFILES).index(profile)
    return history.shifts[0] + history.units[0] * out[k]


@pytest.mark.parametrize("lead", [1, 5, 7])
def test_smoothers_are_what_their_names_say(lead):
    y = 50 + np.random.default_rng(0).standard_normal(120).cumsum()
    history, level, last = history_of([y], [119]), y[0], 119 + lead - 7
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
        assert smoother(history, *names, 119, lead) == pytest.approx(value, rel=1e-5), names


def test_an_autoregression_knows_its_own_error():
    shocks, y = np.random.default_rng(0).standard_normal(3000), np.zeros(3000)
    for t in range(1, 3000):
        y[t] = 0.8 * y[t - 1] + shocks[t]
    leads, out = np.array([[1, 2, 6]]), np.zeros((1, 3, 2), np.float32)
    autoregress(y, np.array([0]), np.array([2999]), leads, 0, 4, out)
    np.testing.assert_allclose(out[0, :, 0], 0.8 ** leads[0] * y[-1], atol=0.15)
    np.testing.assert_allclose(out[0, :, 1], np.sqrt((1 - 0.64 ** leads[0]) / 0.36), rtol=0.06)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([(1, 1), (4, 1), (7, 28)]), st.integers(4, 150))
def test_inputs_see_neither_the_future_nor_other_series(seed, seasons, origin):
    rng, leads = np.random.default_rng(seed), np.array([[1, 4, 30]])
    y, other = 30 + rng.standard_normal((2, 160)).cumsum(axis=1)
    y[rng.integers(1, 4)] = np.nan
    alone = describe(history_of([y[: origin + 1]], [origin], seasons), leads, 12, 0.0)
    y[origin + 1 :] *= -3
    among = describe(history_of([other, y], [origin], seasons), leads, 12, 0.0)
    for found, expected in zip(among, alone, strict=True):
        # Near twins among the smoothers may swap places by rounding.
        assert np.mean(~np.isclose(found, expected, rtol=1e-3, atol=3e-3)) < 0.02


def named_values():
    """Each feature, on series drawn from no generator, whose stream could change."""
    t, columns, tables = np.arange(400), column_names(), []
    wave = 20 + 0.02 * t + 3 * np.sin(2 * np.pi * t / 7) + np.sin(t**2 * 0.37)
    for y in (np.where(t % 97 == 50, np.nan, wave), wave - 25, np.maximum(np.rint(wave) - 26, 0)):
        found = describe(history_of([y], [399]), np.array([[9]]), 12, 1.0)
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


def test_the_decoders_gradient_is_jaxs():
    sizes = network.Sizes(1, 1, 5, 2, 3, hidden=4, latent=2, width=9, gaussian=False, hurdle=True)
    rng = np.random.default_rng(0)
    weights = {
        k: rng.normal(0, 0.4, s).astype(np.float32) for k, s in network.shapes(sizes).items()
    }
    states, side, targets, shares = (
        rng.standard_normal(s, np.float32) for s in ((40, 6), (40, 10), 40, 40)
    )
    outcomes = targets, np.float32(np.arange(40) % 2), np.float32(np.arange(40) % 4 == 1)

    def total(weights):
        decoded = network.decode(weights, sizes, states, None, jax.numpy.array(side))
        return shares @ network.loss(decoded, *outcomes, gaussian=False)

    expected = jax.jit(jax.grad(total))(weights)
    for name, slope in network.decoder_gradient(
        weights, sizes, states, side, *outcomes, shares
    ).items():
        np.testing.assert_allclose(slope, expected[name], rtol=1e-3, atol=1e-3, err_msg=name)


def test_the_recipe_is_seeded_and_matches_the_weights():
    first, second, other = (batch((0, i), 12) for i in (3, 3, 4))
    assert all(
        np.array_equal(a, b) and np.isfinite(a).all() for a, b in zip(first, second, strict=True)
    )
    assert not np.array_equal(first.targets, other.targets)
    assert network.pretrained().settings == recipe.SIZES | {"beta": recipe.BETA}
    assert sum(w.nbytes for w in network.pretrained().weights.values()) < 3e6


def test_one_short_series_is_not_trained_on_and_a_panel_is(fitted, waves):
    assert Forecaster().fit(waves(1, 100)).n_steps_ == 0
    assert fitted.n_steps_ > 0


@pytest.mark.parametrize("options", [{"hidden_size": 8}, {"output": "gaussian"}, {"lags": False}])
def test_only_the_pretrained_network_needs_no_training(waves, options):
    with pytest.raises(InputError, match="max_steps=0"):
        Forecaster(max_steps=0, **options).fit(waves(1, 100))


def test_custom_sizes_are_trained_from_nothing(waves):
    y = waves(30, 162)
    model = Forecaster(hidden_size=6, decoder_size=24, window=5, max_steps=120, random_state=0)
    errors = model.fit(y[:, :150], 12).predict().RIB - y[:, 150:].ravel()
    assert errors.abs().mean() < 0.85 * np.abs(y[:, 138:150] - y[:, 150:]).mean()


def test_the_default_never_imports_jax():
    script = """
import sys, numpy, narrows
y = numpy.random.default_rng(0).normal(size=(20, 100)).cumsum(axis=1)
narrows.Forecaster(max_steps=20).fit(y).simulate(5)
assert "jax" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("h", [3, 2_500])
def test_any_horizon_is_forecast_directly(fitted, seasonal, h):
    one = seasonal[:150]
    found = fitted.predict(h, df=one, level=[80])
    np.testing.assert_allclose(
        found.iloc[:3, 2:], fitted.predict(12, df=one, level=[80]).iloc[:3, 2:], rtol=1e-4
    )
    assert found.RIB.between(20, 80).all()
    assert np.isfinite(fitted.simulate(h, 2, df=one).RIB).all()
