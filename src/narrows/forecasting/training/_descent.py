"""Gradient descent on the whole RIB objective. The only module of the forecaster that uses JAX."""

import os
from functools import cache, partial
from typing import Any

import numpy as np

# Unless told otherwise, JAX takes three quarters of a GPU's memory when it first computes.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
import jax.numpy as jnp
import optax
from jax.scipy.special import ndtr, ndtri

from narrows.data import InputError
from narrows.forecasting import network
from narrows.forecasting.distribution import SCORES, kernels
from narrows.forecasting.network import Decoded, Sizes, Weights
from narrows.forecasting.training._examples import Examples

_OPTIMISER = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam(b2=0.99))
# The weight of the loss on the dependence between leads.
_DEPENDENCE = 0.15
# A forecast this many units wide counts for 1/√2, so that wild ones do not rule the gradient.
_WIDE = 6


def objective(
    weights: Weights, sizes: Sizes, examples: Examples, noise: Any, beta: float
) -> tuple[jax.Array, tuple[jax.Array, jax.Array]]:
    """The decoder's mean loss plus β times the mean KL of a step; and those two means.

    `noise` is standard normal draws for z_t, then uniform ones for each query.
    """
    seen, shape = examples.seen.swapaxes(0, 1), examples.targets.shape
    x, side = examples.x.swapaxes(0, 1).astype(jnp.float32), examples.side.astype(jnp.float32)
    states, posteriors = network.recur(weights, sizes, x, seen, noise[0], jax.lax.scan)
    nats = network.divergence(weights, sizes, states, posteriors) * seen[..., 0]
    if sizes.hurdle:  # Each window has one origin, at its end.
        read = states[-1, :, None].repeat(shape[1], axis=1)
    else:
        read = states[len(x) - 1 - examples.backs, jnp.arange(shape[0])[:, None]]
    flat = [part.reshape(examples.targets.size, -1) for part in (read, side)]
    decoded = network.decode(weights, sizes, flat[0], examples.members.ravel(), flat[1])
    outcomes = examples.outcomes
    width = jax.lax.stop_gradient(decoded.knots[:, -3] - decoded.knots[:, 2])
    shares = examples.weights.ravel() / jnp.sqrt(1 + sizes.hurdle * width / _WIDE)
    fit = (
        shares @ network.loss(decoded, *outcomes, sizes.gaussian) / (examples.weights.sum() + 1e-6)
    )
    rate = nats.sum() / jnp.maximum(seen.sum(), 1)
    total = fit + beta * rate
    if sizes.hurdle:
        scores = _scores(jax.lax.stop_gradient(decoded), *outcomes, noise[1].ravel()).reshape(shape)
        total += _DEPENDENCE * _pair_loss(network.dependence(weights, states[-1]), scores, examples)
    return total, (fit, rate)


def _scores(decoded: Decoded, targets: Any, hurdle: Any, zero: Any, uniform: Any) -> jax.Array:
    """The normal score of each outcome. A zero takes a random place within its probability."""
    passed = (targets[:, None] - decoded.knots[:, :-1]) / (jnp.diff(decoded.knots) + 1e-6)
    above = ndtr(float(SCORES[0]) + passed.clip(0, 1) @ np.diff(SCORES).astype(np.float32))
    chance = hurdle * jax.nn.sigmoid(decoded.zero)
    return ndtri(
        jnp.where(zero, chance * uniform, chance + (1 - chance) * above).clip(0.005, 0.995)
    )


def _pair_loss(copula: jax.Array, scores: jax.Array, examples: Examples) -> jax.Array:
    """The mean negative log density of pairs of scores from one origin, up to a constant."""
    basis = jax.vmap(kernels)(examples.leads, examples.seasons)
    correlation = 0.99 * jnp.einsum("wk,wkij->wij", copula, basis)
    pairs = (examples.leads[:, None] > examples.leads[..., None]) * (
        examples.members[:, None] == examples.members[..., None]
    )
    pairs *= (examples.weights[:, None] * examples.weights[..., None]) > 0
    a, b, rest = scores[:, None], scores[..., None], 1 - correlation**2
    losses = jnp.log(rest) + (a**2 + b**2 - 2 * correlation * a * b) / rest
    return (pairs * losses).sum() / jnp.maximum(2 * pairs.sum(), 1)


class Trainer:
    """AdamW on every weight of a network. `noisy` draws z_t, and otherwise its mean is taken."""

    def __init__(
        self, weights: Weights, sizes: Sizes, beta: float, decay: float, noisy: bool = True
    ) -> None:
        if _first_process() != os.getpid():
            raise InputError(
                "This network cannot be trained in a process forked from one that has trained one, "
                "because JAX's threads do not survive a fork. Start the workers with "
                "multiprocessing.get_context('spawn'), or use joblib."
            )
        self.sizes, self.beta, self.decay, self.noisy = sizes, float(beta), float(decay), noisy
        self._state = jax.jit(_start)(weights)

    @property
    def weights(self) -> Weights:
        return {name: np.array(array) for name, array in self._state[0].items()}

    def step(self, examples: Examples, rate: float, rng: np.random.Generator) -> Any:
        """Returns the decoder's loss and the KL, which may still be being computed."""
        steps, windows = examples.x.shape[1::-1]
        latent = self.noisy * rng.standard_normal((steps, windows, self.sizes.latent), np.float32)
        noise = latent, rng.random(examples.targets.shape, np.float32)
        # JAX runs a step while the next examples are drawn. Waiting keeps just one in flight.
        jax.block_until_ready(self._state)
        self._state, losses = _update(
            self._state, self.sizes, examples, noise, self.beta, rate, self.decay
        )
        return losses


@cache
def _first_process() -> int:
    """The process in which training started JAX. A forked one inherits the answer."""
    return os.getpid()


def _start(weights: Weights) -> tuple[Weights, Any]:
    return weights, _OPTIMISER.init(weights)


@partial(jax.jit, static_argnames="sizes")
def _update(
    state: Any, sizes: Sizes, examples: Examples, noise: Any, beta: float, rate: float, decay: float
) -> Any:
    weights, optimiser = state
    gradient, losses = jax.grad(objective, has_aux=True)(weights, sizes, examples, noise, beta)
    gradient = jax.tree.map(partial(jnp.nan_to_num, posinf=0, neginf=0), gradient)
    direction, optimiser = _OPTIMISER.update(gradient, optimiser)
    moved = {k: w - rate * (direction[k] + decay * (w.ndim > 1) * w) for k, w in weights.items()}
    return (moved, optimiser), losses
