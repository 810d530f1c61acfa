"""The objective of the recurrent information bottleneck, in JAX."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtr, ndtri

from narrows.forecasting import network
from narrows.forecasting.distribution import SCORES, kernels
from narrows.forecasting.network import Array, Decoded, Sizes, Weights
from narrows.forecasting.training._examples import Examples

# The weight of the loss on the dependence between leads.
_DEPENDENCE = 0.15
# Quantiles this many units wide count for 1/√2, so that wild forecasts do not rule the gradient.
_WIDE = 6
# The knots at 10% and 90%, between which that width is taken.
_LOW_DECILE = 2
_HIGH_DECILE = -3
# An outcome's probability is held this far from 0 and 1, so that its normal score is finite.
_LEAST_PROBABILITY = 0.005
# No two leads are more correlated than this, so that their density is finite.
_LARGEST_CORRELATION = 0.99
# This keeps a divisor above zero.
_TINY = 1e-6


class Noise(NamedTuple):
    """The random numbers of a training step.

    Attributes
    ----------
    latent : (steps, windows, latent)
        Standard normal draws for z_t, or zeros for its mean.
    uniform : (windows, queries)
        Where within its probability each zero falls.
    """

    latent: Array
    uniform: Array


def objective(
    weights: Weights, sizes: Sizes, examples: Examples, noise: Noise, beta: float
) -> tuple[jax.Array, tuple[jax.Array, jax.Array]]:
    """The decoder's mean loss plus β times the mean KL of a step; and those two means."""
    x = examples.x.swapaxes(0, 1).astype(jnp.float32)
    seen = examples.seen.swapaxes(0, 1)
    states, posteriors = network.recur(weights, sizes, x, seen, noise.latent, jax.lax.scan)
    nats = jnp.where(seen[..., 0], network.divergence(weights, sizes, states, posteriors), 0)
    rate = nats.sum() / jnp.maximum(seen.sum(), 1)

    decoded = _decode_queries(weights, sizes, states, examples)
    distortion = _distortion(decoded, examples, sizes.gaussian)
    total = distortion + beta * rate
    if sizes.copula:
        scores = _normal_scores(jax.lax.stop_gradient(decoded), examples, noise.uniform)
        total += _DEPENDENCE * _pair_loss(network.dependence(weights, states[-1]), scores, examples)
    return total, (distortion, rate)


def _decode_queries(weights: Weights, sizes: Sizes, states: Array, examples: Examples) -> Decoded:
    """The forecast for each query, from the state (steps, windows, …) at its origin."""
    steps, windows = states.shape[:2]
    at_origins = states[steps - 1 - examples.backs, jnp.arange(windows)[:, None]]
    queries = examples.targets.size
    side = examples.side.astype(jnp.float32).reshape(queries, -1)
    members = examples.members.ravel()
    return network.decode(weights, sizes, at_origins.reshape(queries, -1), members, side)


def _distortion(decoded: Decoded, examples: Examples, gaussian: bool) -> jax.Array:
    """The decoder's loss, as a weighted mean over the queries."""
    shares = examples.weights.ravel()
    if not gaussian:  # The pinball loss grows with a forecast's width, as a log density does not.
        knots = jax.lax.stop_gradient(decoded.knots)
        width = knots[:, _HIGH_DECILE] - knots[:, _LOW_DECILE]
        shares = shares / jnp.sqrt(1 + width / _WIDE)
    losses = network.loss(decoded, examples.outcomes, gaussian)
    return shares @ losses / (examples.weights.sum() + _TINY)


def _normal_scores(decoded: Decoded, examples: Examples, uniform: Array) -> jax.Array:
    """The normal score (windows, queries) of each outcome under its forecast."""
    targets, hurdle, zero, _, _ = examples.outcomes
    gaps_passed = (targets[:, None] - decoded.knots[:, :-1]) / (jnp.diff(decoded.knots) + _TINY)
    score = float(SCORES[0]) + gaps_passed.clip(0, 1) @ np.diff(SCORES).astype(np.float32)
    chance_of_zero = hurdle * jax.nn.sigmoid(decoded.zero)
    probability = jnp.where(
        zero,
        chance_of_zero * uniform.ravel(),
        chance_of_zero + (1 - chance_of_zero) * ndtr(score),
    )
    probability = probability.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    return ndtri(probability).reshape(uniform.shape)


def _pair_loss(copula: jax.Array, scores: jax.Array, examples: Examples) -> jax.Array:
    """The mean negative log density of pairs of scores from one origin, up to a constant.

    `copula` has the shape (windows, kernels), and the pairs (windows, queries, queries).
    """
    basis = jax.vmap(kernels)(examples.leads, examples.seasons)
    correlation = _LARGEST_CORRELATION * jnp.einsum("wk,wkij->wij", copula, basis)
    ordered = examples.leads[:, None] > examples.leads[..., None]
    same_series = examples.members[:, None] == examples.members[..., None]
    counts = (examples.weights > 0) & (examples.reverted == 0)
    both_count = counts[:, None] & counts[..., None]
    pairs = ordered & same_series & both_count
    later = scores[:, None]
    earlier = scores[..., None]
    unexplained = 1 - correlation**2
    distance = later**2 + earlier**2 - 2 * correlation * later * earlier
    losses = jnp.log(unexplained) + distance / unexplained
    return jnp.where(pairs, losses, 0).sum() / jnp.maximum(2 * pairs.sum(), 1)
