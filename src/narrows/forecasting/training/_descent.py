"""Gradient descent on the RIB objective. The only module of the forecaster that uses JAX."""

import os
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.flatten_util import ravel_pytree

from narrows.data import InputError
from narrows.forecasting import network
from narrows.forecasting.network import Sizes, Weights
from narrows.forecasting.training._examples import Examples
from narrows.progress import track

_RATE, _WARM_UP, _BIAS_RATE = 3e-3, 30, 3
_CHECK_EVERY, _PATIENCE = 50, 300
# Held-out loss is noisy: a later state this close to the best is taken as no worse.
_TOLERANCE = 0.01
_OPTIMISER = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam(b2=0.99))


class TrainingState(NamedTuple):
    """The weights as one vector, their moving average, the optimiser's state, and steps taken."""

    weights: Any
    average: Any
    optimiser: Any
    steps: Any


def objective(weights: Weights, sizes: Sizes, examples: Examples, beta: float) -> jax.Array:
    """The decoder's mean loss, plus β times the mean KL of a step."""
    inputs = examples.inputs
    states, posteriors = network.recur(
        weights, sizes, inputs.x, inputs.seen, examples.noise, jax.lax.scan
    )
    nats = network.divergence(weights, sizes, states, posteriors) * inputs.seen[..., 0]
    read = states.reshape(-1, states.shape[-1])[inputs.slots]
    knots = network.decode(weights, sizes, read, inputs.members, inputs.side, examples.kept)
    losses = network.loss(knots, examples.targets, sizes.gaussian) * examples.weights
    fit = losses.sum() / jnp.maximum(examples.weights.sum(), 1)
    return fit + beta * nats.sum() / jnp.maximum(inputs.seen.sum(), 1)


class Trainer:
    """Trains one network: first until held-out data say stop, then on everything."""

    def __init__(self, sizes: Sizes, beta: float, decay: float, rng: np.random.Generator) -> None:
        if _first_process() != os.getpid():
            raise InputError(
                "A forecaster cannot be fitted in a process forked from one that has fitted one, "
                "because JAX's threads do not survive a fork. Start the workers with "
                "multiprocessing.get_context('spawn'), or use joblib."
            )
        self.sizes, self.beta, self.decay = sizes, float(beta), float(decay)
        weights = network.initial(sizes, rng)
        flat = np.concatenate([weights[name].ravel() for name in sorted(weights)])
        self.state = _start(flat)

    @property
    def weights(self) -> Weights:
        return _unflatten(np.array(self.state.average), self.sizes)

    def search(
        self, draw: Callable[[], Examples], judge: Callable[[Weights], float], most: int
    ) -> int:
        """Train until `judge` stops improving, go back to the best state, and return its steps."""
        best, lowest, steps = self.state, np.inf, 0
        for done in track(range(0, most, _CHECK_EVERY), "Training"):
            stop = min(done + _CHECK_EVERY, most)
            for step in range(done, stop):
                self._step(draw(), min((step + 1) / _WARM_UP, 1))
            # Later on the loss moves slowly, and every other check will do.
            if stop > 400 and stop % (2 * _CHECK_EVERY) and stop < most:
                continue
            if (score := judge(self.weights)) < lowest * (1 + _TOLERANCE):
                best, lowest, steps = self.state, min(score, lowest), stop
            if stop - steps >= min(_PATIENCE, 100 + steps):
                break
        self.state = best
        return steps

    def finish(self, draw: Callable[[], Examples], steps: int) -> None:
        """Train on, with a learning rate that falls to nothing."""
        for step in track(range(steps), "Finishing"):
            self._step(draw(), 1 - step / steps)

    def _step(self, examples: Examples, rate: float) -> None:
        # JAX runs this step while the next examples are drawn. Waiting keeps just one in flight.
        self.state.steps.block_until_ready()
        self.state = _update(self.state, self.sizes, examples, self.beta, _RATE * rate, self.decay)


@cache
def _first_process() -> int:
    """The process in which training started JAX. A forked one inherits the answer."""
    return os.getpid()


def _unflatten(flat: Any, sizes: Sizes) -> Weights:
    shapes = sorted(network.shapes(sizes).items())
    stops = np.cumsum([np.prod(shape) for _, shape in shapes])
    return {
        name: flat[stop - np.prod(shape) : stop].reshape(shape)
        for (name, shape), stop in zip(shapes, stops, strict=True)
    }


@jax.jit
def _start(weights: jax.Array) -> TrainingState:
    return TrainingState(weights, weights, _OPTIMISER.init(weights), jnp.zeros((), jnp.float32))


@partial(jax.jit, static_argnames="sizes")
def _update(
    state: TrainingState, sizes: Sizes, examples: Examples, beta: float, rate: float, decay: float
) -> TrainingState:
    gradients = jax.grad(objective)(_unflatten(state.weights, sizes), sizes, examples, beta)
    gradient = jnp.nan_to_num(ravel_pytree(gradients)[0], posinf=0, neginf=0)
    direction, optimiser = _OPTIMISER.update(gradient, state.optimiser)
    # Biases are free of decay, so scarce data give fixed weights on the candidates, not even ones.
    shapes = sorted(network.shapes(sizes).items())
    bias = np.concatenate([np.full(np.prod(shape), len(shape) == 1) for _, shape in shapes])
    change = jnp.where(bias, _BIAS_RATE * direction, direction + decay * state.weights)
    weights = state.weights - rate * change
    kept = jnp.minimum(state.steps / (state.steps + 8), 0.99)
    return TrainingState(
        weights, kept * state.average + (1 - kept) * weights, optimiser, state.steps + 1
    )
