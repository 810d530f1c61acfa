"""Gradient descent on a whole network. The forecaster imports JAX only through this module."""

import os
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

# Unless told otherwise, JAX takes three quarters of a GPU's memory when it first computes.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
import jax.numpy as jnp
import optax

from narrows.data import InputError
from narrows.forecasting.network import Sizes, Weights
from narrows.forecasting.training._examples import Examples
from narrows.forecasting.training._objective import Noise, objective

_OPTIMISER = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam(b2=0.99))


class _State(NamedTuple):
    weights: Weights
    optimiser: Any


class Trainer:
    """AdamW on every weight of a network. `noisy` draws z_t, and otherwise its mean is taken.

    Biases do not decay, and learn `bias_rate` times as fast as the other weights. A step replaces
    the state and never changes it, so a shallow copy of a trainer is a checkpoint.
    """

    def __init__(
        self,
        weights: Weights,
        sizes: Sizes,
        beta: float,
        decay: float,
        noisy: bool,
        bias_rate: float,
    ) -> None:
        if _first_process() != os.getpid():
            raise InputError(
                "This network cannot be trained in a process forked from one that has trained one, "
                "because JAX's threads do not survive a fork. Start the workers with "
                "multiprocessing.get_context('spawn'), or use joblib."
            )
        self.sizes = sizes
        self.beta = float(beta)
        self.decay = float(decay)
        self.noisy = noisy
        self.bias_rate = float(bias_rate)
        self._state = _start(weights)

    @property
    def weights(self) -> Weights:
        return {name: np.array(array) for name, array in self._state.weights.items()}

    def step(self, examples: Examples, rate: float, rng: np.random.Generator) -> Any:
        """Returns the decoder's loss and the KL, which may still be being computed."""
        windows, steps = examples.x.shape[:2]
        latent = rng.standard_normal((steps, windows, self.sizes.latent), np.float32)
        noise = Noise(
            latent=latent if self.noisy else np.zeros_like(latent),
            uniform=rng.random(examples.targets.shape, np.float32),
        )
        # JAX runs a step while the next examples are drawn. Waiting keeps just one in flight.
        jax.block_until_ready(self._state)
        self._state, losses = _update(
            self._state, self.sizes, examples, noise, self.beta, rate, self.decay, self.bias_rate
        )
        return losses


@cache
def _first_process() -> int:
    """The process in which training started JAX. A forked one inherits the answer."""
    return os.getpid()


@jax.jit
def _start(weights: Weights) -> _State:
    return _State(weights, _OPTIMISER.init(weights))


@partial(jax.jit, static_argnames="sizes")
def _update(
    state: _State,
    sizes: Sizes,
    examples: Examples,
    noise: Noise,
    beta: float,
    rate: float,
    decay: float,
    bias_rate: float,
) -> tuple[_State, Any]:
    differentiate = jax.grad(objective, has_aux=True)
    gradient, losses = differentiate(state.weights, sizes, examples, noise, beta)
    gradient = jax.tree.map(partial(jnp.nan_to_num, posinf=0, neginf=0), gradient)
    directions, optimiser = _OPTIMISER.update(gradient, state.optimiser)

    def moved(name: str, weight: jax.Array) -> jax.Array:
        if name.endswith("_bias"):
            return weight - rate * bias_rate * directions[name]
        return weight - rate * (directions[name] + decay * weight)

    weights = {name: moved(name, weight) for name, weight in state.weights.items()}
    return _State(weights, optimiser), losses
