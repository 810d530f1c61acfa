"""The recurrent information bottleneck, as pure functions of a dictionary of weights.

    z_t ~ enc(x_t, h_{t-1})        y_{t+lead} ~ dec(z_t, h_{t-1}, what is known of the target)
    h_t = GRU(z_t, h_{t-1})        and each step pays β · KL(enc ‖ prior(h_{t-1}))

The functions take JAX arrays in training and NumPy arrays afterwards, so a fitted model forecasts
with no compiling, in any thread or forked process.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from narrows.forecasting.network._weights import Array, Sizes, Weights, dense, squash


def loop(step: Callable, carry: Any, inputs: tuple[Array, ...]) -> tuple[Any, Any]:
    """What `jax.lax.scan` does, for NumPy."""
    outputs = []
    for row in zip(*inputs, strict=True):
        carry, output = step(carry, row)
        outputs.append(output)
    return carry, tuple(np.stack(part) for part in zip(*outputs, strict=True))


def recur(
    weights: Weights, sizes: Sizes, x: Array, seen: Array, noise: Array, scan: Callable = loop
) -> tuple[Array, Array]:
    """Run the cell over windows. A step that was not `seen` leaves the state as it was.

    Parameters
    ----------
    x : (steps, windows, members × inputs)
    seen : (steps, windows, 1)
    noise : (steps, windows, latent)
        Standard normal draws for z_t, or zeros for its mean.

    Returns
    -------
    states : (steps, windows, latent + hidden)
        (z_t, h_{t-1}), which the decoder reads.
    posteriors : (steps, windows, 2 × latent)
        The mean and the log standard deviation of z_t.
    """
    xp, n, k = x.__array_namespace__(), sizes.hidden, sizes.latent

    # Windows run along the last axis here, so that every slice of a layer is contiguous.
    def layer(name: str, inputs: Array) -> Array:
        return weights[name].T @ inputs + weights[f"{name}_bias"][:, None]

    def step(carry: tuple[Array, Array], inputs: tuple[Array, ...]) -> tuple[Any, Any]:
        (h, state), (drive, present, draw) = carry, inputs
        memory = layer("recurrent", h)
        posterior = layer("encoder", xp.maximum(drive + memory[:n], 0))
        z = posterior[:k] + xp.exp(xp.minimum(posterior[k:], 3)) * draw
        pushed = layer("gru_input", z)
        gates = 0.5 + 0.5 * xp.tanh((pushed[n:] + memory[n:]) * 0.5)
        candidate = xp.tanh(pushed[:n] + layer("gru_candidate", gates[:n] * h))
        state = xp.where(present, xp.concat([z, h]), state)
        h = h + (1 - gates[n:]) * present * (candidate - h)
        return (h, state), (state, posterior)

    x = squash(x) if sizes.candidates else x
    drives = layer("encoder_input", x.mT * sizes.members**-0.25)
    start = tuple(xp.zeros((size, x.shape[1]), dtype=x.dtype) for size in (n, k + n))
    states, posteriors = scan(step, start, (drives, seen.mT, noise.mT))[1]
    return states.mT, posteriors.mT


def divergence(weights: Weights, sizes: Sizes, states: Array, posteriors: Array) -> Array:
    """KL(enc ‖ prior) of each step, in nats, from what `recur` returns."""
    xp, k = states.__array_namespace__(), sizes.latent
    prior = dense(weights, "prior", xp.maximum(dense(weights, "prior_input", states[..., k:]), 0))
    log_ratio = xp.minimum(posteriors[..., k:], 3) - prior[..., k:]
    distance = (posteriors[..., :k] - prior[..., :k]) * xp.exp(-prior[..., k:])
    return ((xp.exp(2 * log_ratio) + distance**2 - 1) / 2 - log_ratio).sum(axis=-1)
