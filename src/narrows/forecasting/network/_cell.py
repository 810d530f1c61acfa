"""The recurrent information bottleneck, as pure functions of a dictionary of weights.

    z_t ~ enc(x_t, h_{t-1})        y_{t+lead} ~ dec(z_t, h_{t-1}, what is known of the target)
    h_t = GRU(z_t, h_{t-1})        and each step pays β · KL(enc ‖ prior(h_{t-1}))

The functions take JAX arrays in training and NumPy arrays afterwards, so a fitted model forecasts
with no compiling, in any thread or forked process.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from narrows.forecasting.network._weights import Array, Sizes, Weights, dense, relu, squash

# The log of the largest standard deviation of z_t, which keeps an untrained encoder finite.
_LARGEST_LOG_DEVIATION = 3
# A vector of series is multiplied by its length to this power, since they partly move as one.
_MEMBERS_POWER = -0.25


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
    xp = x.__array_namespace__()

    # Windows run along the last axis within a step, so that every slice of a layer is contiguous.
    def step(carry: tuple[Array, Array], inputs: tuple[Array, ...]) -> tuple[Any, Any]:
        h, state = carry
        from_x, present, draw = inputs
        # One product serves the encoder and the GRU's two gates.
        from_h = _layer(weights, "recurrent", h)
        posterior = _encoder(weights, from_x, from_h[: sizes.hidden])
        z = _draw_latent(posterior, draw)
        state = xp.where(present, xp.concat([z, h]), state)
        h = xp.where(present, _gru(weights, z, h, from_h[sizes.hidden :]), h)
        return (h, state), (state, posterior)

    if sizes.candidates:  # These inputs are in units of a typical error, and have long tails.
        x = squash(x)
    from_x = _layer(weights, "encoder_input", x.mT * sizes.members**_MEMBERS_POWER)
    windows = x.shape[1]
    first_h = xp.zeros((sizes.hidden, windows), dtype=x.dtype)
    first_state = xp.zeros((sizes.latent + sizes.hidden, windows), dtype=x.dtype)
    _, (states, posteriors) = scan(step, (first_h, first_state), (from_x, seen.mT, noise.mT))
    return states.mT, posteriors.mT


def divergence(weights: Weights, sizes: Sizes, states: Array, posteriors: Array) -> Array:
    """KL(enc ‖ prior) of each step, in nats, from what `recur` returns."""
    xp = states.__array_namespace__()
    mean = posteriors[..., : sizes.latent]
    log_deviation = xp.minimum(posteriors[..., sizes.latent :], _LARGEST_LOG_DEVIATION)
    prior_mean, prior_log_deviation = _prior(weights, states[..., sizes.latent :])
    log_ratio = log_deviation - prior_log_deviation
    distance = (mean - prior_mean) * xp.exp(-prior_log_deviation)
    return ((xp.exp(2 * log_ratio) + distance**2 - 1) / 2 - log_ratio).sum(axis=-1)


def _encoder(weights: Weights, from_x: Array, from_h: Array) -> Array:
    """μ_enc(x_t, h_{t-1}) above log σ_enc(x_t, h_{t-1}), given each argument's linear layer."""
    return _layer(weights, "encoder", relu(from_x + from_h))


def _draw_latent(posterior: Array, draw: Array) -> Array:
    """z_t = μ_enc + σ_enc ε, for a standard normal `draw` ε."""
    xp = posterior.__array_namespace__()
    latent = len(posterior) // 2
    log_deviation = xp.minimum(posterior[latent:], _LARGEST_LOG_DEVIATION)
    return posterior[:latent] + xp.exp(log_deviation) * draw


def _gru(weights: Weights, z: Array, h: Array, gates_from_h: Array) -> Array:
    """h_t = u ⊙ h_{t-1} + (1 − u) ⊙ c, with c = tanh(W z_t + U (r ⊙ h_{t-1}) + b)."""
    xp = h.__array_namespace__()
    hidden = len(h)
    from_z = _layer(weights, "gru_input", z)
    gates = _sigmoid(from_z[hidden:] + gates_from_h)
    reset = gates[:hidden]
    update = gates[hidden:]
    candidate = xp.tanh(from_z[:hidden] + _layer(weights, "gru_candidate", reset * h))
    return h + (1 - update) * (candidate - h)


def _prior(weights: Weights, h: Array) -> tuple[Array, Array]:
    """μ_prior(h_{t-1}) and log σ_prior(h_{t-1}), for `h` of shape (…, hidden)."""
    moments = dense(weights, "prior", relu(dense(weights, "prior_input", h)))
    latent = moments.shape[-1] // 2
    return moments[..., :latent], moments[..., latent:]


def _layer(weights: Weights, name: str, inputs: Array) -> Array:
    """`dense`, for inputs of shape (…, features, windows)."""
    return weights[name].T @ inputs + weights[f"{name}_bias"][:, None]


def _sigmoid(values: Array) -> Array:
    """By way of tanh, which both array libraries have and which never overflows."""
    return 0.5 + 0.5 * values.__array_namespace__().tanh(values * 0.5)
