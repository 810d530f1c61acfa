"""Hand-written derivatives, against automatic ones of the loss as the manual states it."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from narrows import SeriesMap
from narrows.mapping.embedding import _training
from narrows.mapping.embedding._losses import LEAST_ERROR
from narrows.mapping.embedding._network import initial, jacobian
from narrows.mapping.options import MapOptions


def apply(layers, x):
    for layer in layers[:-1]:
        x = jnp.tanh(x @ layer[:-1] + layer[-1][None])
    return x @ layers[-1][:-1] + layers[-1][-1][None]


def network(sizes, rng):
    return [layer + 0.3 * rng.standard_normal(layer.shape) for layer in initial(sizes, rng)]


@pytest.mark.parametrize(("objective", "weight"), [("log", 3.0), ("coupled", 0.0)])
def test_gradients_of_the_whole_loss(objective, weight):
    rng = np.random.default_rng(0)
    net = _training.Autoencoder(network([5, 7, 6, 3], rng), network([3, 4, 8], rng))
    inputs, roots = rng.standard_normal((12, 5)), rng.standard_normal((4, 2, 9, 5))
    inputs[6] = inputs[0]  # Coincident neighbours, where a distance has no derivative.
    partner = np.roll(np.eye(12), 6, axis=1)

    def loss(net):
        z = apply(net.encoder, inputs)
        u = 0.7 * apply(net.decoder, z[:4]).reshape(4, 2, 1, 4)
        errors = jnp.sum((jnp.sum(roots[..., :4] * u, axis=-1) + roots[..., 4]) ** 2, axis=-1)
        errors = jnp.log(errors + LEAST_ERROR) if objective == "log" else errors
        q = 1 / (1 + jnp.sum((_training._MAP_GAIN * (z[:, None] - z[None])) ** 2, axis=-1))
        repulsion = jnp.log(jnp.sum(q * (1 - partner - np.eye(12))))
        return errors.mean() + weight * (repulsion - 4 * jnp.sum(partner * jnp.log(q)) / 12)

    options = MapOptions.of(SeriesMap(objective=objective, neighbor_weight=weight).get_params())
    found = _training.gradients(net, inputs, roots.swapaxes(2, 3) @ roots, 0.7, 4.0, options)
    with jax.enable_x64(True):
        expected = jax.tree.leaves(jax.jit(jax.grad(loss))(net))
    for mine, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(mine, theirs, rtol=1e-7, atol=1e-9)


def test_jacobian():
    rng = np.random.default_rng(0)
    layers, x = network([2, 5, 4, 3], rng), rng.standard_normal((1, 2))
    expected = jax.jit(jax.jacfwd(lambda x: apply(layers, x)))(x)[0, :, 0].T
    np.testing.assert_allclose(jacobian(layers, x)[0], expected, atol=1e-5)
