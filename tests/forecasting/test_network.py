"""The network against the poster's formulas, written out one step at a time."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, stats

from narrows.forecasting import distribution, network
from narrows.forecasting.training._examples import Examples
from narrows.forecasting.training._objective import Noise, objective

SIZES = network.Sizes(1, 1, 0, 0, 1, hidden=5, latent=2, width=7, gaussian=True)
STEPS = 6


def random_weights(sizes, seed=0):
    rng = np.random.default_rng(seed)
    shapes = network.shapes(sizes).items()
    return {name: rng.normal(0, 0.4, shape).astype(np.float32) for name, shape in shapes}


def by_the_poster(weights, x, noise):
    """For each step: the decoder's mean and deviation, and the KL by numerical integration."""

    def layer(name, v):
        return v @ weights[name].astype(float) + weights[f"{name}_bias"]

    def relu(v):
        return np.maximum(v, 0)

    h = np.zeros(5)
    for x_t, draw in zip(x, noise, strict=True):
        to_encoder, to_reset, to_update = np.split(layer("recurrent", h), 3)
        mean, log_sd = np.split(layer("encoder", relu(layer("encoder_input", x_t) + to_encoder)), 2)
        prior_mean, prior_log_sd = np.split(layer("prior", relu(layer("prior_input", h))), 2)
        z = mean + np.exp(log_sd) * draw
        first = relu(layer("decoder_state", np.r_[z, h]) + layer("decoder_side", np.zeros(1)))
        mu, raw = layer("head", first + relu(layer("decoder", first)))
        nats = sum(map(integrated_kl, mean, np.exp(log_sd), prior_mean, np.exp(prior_log_sd)))
        yield mu, 1.3 * np.log1p(np.exp(raw)) + 1e-3, nats
        for_candidate, for_reset, for_update = np.split(layer("gru_input", z), 3)
        r = 1 / (1 + np.exp(-for_reset - to_reset))
        u = 1 / (1 + np.exp(-for_update - to_update))
        h = u * h + (1 - u) * np.tanh(for_candidate + layer("gru_candidate", r * h))


def integrated_kl(mean, sd, prior_mean, prior_sd):
    z = np.linspace(mean - 10 * sd, mean + 10 * sd, 2001)
    log_p, log_q = stats.norm.logpdf(z, mean, sd), stats.norm.logpdf(z, prior_mean, prior_sd)
    return integrate.simpson(np.exp(log_p) * (log_p - log_q), x=z)


@pytest.fixture
def window():
    rng = np.random.default_rng(1)
    x, noise = (rng.standard_normal((STEPS, 1, k), np.float32) for k in (1, 2))
    return x, np.ones((STEPS, 1, 1), bool), noise


def test_kl_equals_its_integral(window):
    weights, (x, _, noise) = random_weights(SIZES), window
    nats = network.divergence(weights, SIZES, *network.recur(weights, SIZES, *window))
    expected = [step[2] for step in by_the_poster(weights, x[:, 0], noise[:, 0])]
    np.testing.assert_allclose(nats[:, 0], expected, rtol=1e-4)


@pytest.mark.parametrize("beta", [0.0, 0.7])
def test_objective_is_the_posters(window, beta):
    weights, (x, seen, noise) = random_weights(SIZES), window
    y, slots = np.linspace(-1, 1, STEPS, dtype=np.float32), np.arange(STEPS)
    none, backs = np.zeros((1, STEPS), np.float32), STEPS - 1 - slots[None]
    windows = x.swapaxes(0, 1), seen.swapaxes(0, 1), none[..., None]
    examples = Examples(
        *windows, backs, 0 * backs, 1 + 0 * backs, y[None], *[none] * 4, none + 1, np.ones(1)
    )
    mu, sd, nats = np.transpose(list(by_the_poster(weights, x[:, 0], noise[:, 0])))
    expected = np.mean(-stats.norm.logpdf(y, mu, sd) + beta * nats) - np.log(2 * np.pi) / 2
    found = jax.jit(objective, static_argnums=1)(
        weights, SIZES, examples, Noise(noise, none), beta
    )[0]
    assert found == pytest.approx(expected, rel=1e-4)


def test_numpy_and_jax_agree():
    sizes = network.Sizes(2, 3, 4, 2, 3, hidden=5, latent=2, width=7, gaussian=False)
    rng = np.random.default_rng(2)
    x, noise, side = (rng.standard_normal(s, np.float32) for s in ((6, 4, 6), (6, 4, 2), (4, 9)))
    inputs = random_weights(sizes), x, rng.random((6, 4, 1)) < 0.7, noise, side

    def forward(weights, x, seen, noise, side, scan=network.loop):
        states = network.recur(weights, sizes, x, seen, noise, scan)[0]
        return network.decode(weights, sizes, states[-1], np.arange(4) % 3, side).knots

    compiled = jax.jit(lambda *a: forward(*a, scan=jax.lax.scan))(*jax.tree.map(jnp.array, inputs))
    assert forward(*inputs).dtype == np.float32
    np.testing.assert_allclose(forward(*inputs), compiled, rtol=1e-4, atol=1e-5)
    assert (np.diff(compiled) > 0).all()


def test_a_blank_step_leaves_the_state_alone(window):
    weights, (x, seen, noise) = random_weights(SIZES), window
    seen[2] = False
    skipped = network.recur(weights, SIZES, *(np.delete(part, 2, axis=0) for part in window))[0]
    np.testing.assert_allclose(
        network.recur(weights, SIZES, x, seen, noise)[0][-1], skipped[-1], atol=1e-6
    )


def test_pinball_loss_is_least_at_the_true_quantiles():
    draws = stats.expon.ppf((np.arange(4000) + 0.5) / 4000)
    truth = np.tile(stats.expon.ppf(distribution.PROBABILITIES), (len(draws), 1))
    losses = [
        distribution.pinball(draws[:, None] - truth * k, distribution.PROBABILITIES).mean()
        for k in (0.9, 1, 1.1)
    ]
    assert losses[1] < min(losses[0], losses[2])
