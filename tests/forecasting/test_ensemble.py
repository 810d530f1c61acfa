"""The pretrained network, and the default forecaster that starts from it."""

import subprocess
import sys

import jax
import numpy as np
import pytest

from narrows import Forecaster, InputError
from narrows.forecasting import network
from pretraining import __main__ as recipe
from pretraining.examples import batch


def test_the_decoders_gradient_is_jaxs():
    heads = {"gaussian": False, "hurdle": True, "reversion": True, "expands": True}
    sizes = network.Sizes(1, 1, 5, 2, 3, hidden=4, latent=2, width=9, **heads)
    rng = np.random.default_rng(0)
    weights = {
        k: rng.normal(0, 0.4, s).astype(np.float32) for k, s in network.shapes(sizes).items()
    }
    states, side, targets, shares = (
        rng.standard_normal(s, np.float32) for s in ((40, 6), (40, 10), 40, 40)
    )
    side[:10, :5] += 15  # Far candidates, whose mean is expanded.
    flags = (np.float32(np.arange(40) % period == 1) for period in (2, 4, 3, 9))
    outcomes = network.Outcomes(targets, *flags)

    def total(weights):
        decoded = network.decode(weights, sizes, states, None, jax.numpy.array(side))
        return shares @ network.loss(decoded, outcomes, gaussian=False)

    expected = jax.jit(jax.grad(total))(weights)
    for name, slope in network.decoder_gradient(
        weights, sizes, states, side, outcomes, shares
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


@pytest.mark.slow
def test_custom_sizes_are_trained_from_nothing(waves):
    y = waves(30, 162)
    model = Forecaster(hidden_size=6, decoder_size=24, window=5, max_steps=120, random_state=0)
    errors = model.fit(y[:, :150], 12).predict().RIB - y[:, 150:].ravel()
    assert errors.abs().mean() < 0.85 * np.abs(y[:, 138:150] - y[:, 150:]).mean()


@pytest.mark.slow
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
