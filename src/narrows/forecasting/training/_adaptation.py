"""Adapting the pretrained decoder to a user's series, in NumPy. The cell stays as it is."""

from typing import Self

import numpy as np

from narrows.forecasting import network
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.network import Sizes, Weights
from narrows.forecasting.training._examples import Examples

# Adam's memories of the gradient and of its square.
_MOMENTUM, _SCALING = 0.9, 0.99
_WINDOWS = 2_048


class DecoderTrainer:
    """Adam on the decoder, for examples whose `x` is already the cell's last state."""

    def __init__(self, weights: Weights, sizes: Sizes) -> None:
        self.sizes, self._steps = sizes, 0
        self._weights = {name: array.copy() for name, array in weights.items()}
        self._moments = {
            name: np.zeros((2, *array.shape), np.float32) for name, array in weights.items()
        }

    @classmethod
    def of(cls, model: ForecastModel, examples: Examples) -> tuple[Examples, Self]:
        parts = (
            examples.take(slice(at, at + _WINDOWS)) for at in range(0, len(examples.x), _WINDOWS)
        )
        states = [
            model.encode(part.x.swapaxes(0, 1), part.seen.swapaxes(0, 1)).states for part in parts
        ]
        return examples._replace(x=np.concatenate(states)), cls(model.weights, model.sizes)

    @property
    def weights(self) -> Weights:
        return {name: array.copy() for name, array in self._weights.items()}

    def step(self, examples: Examples, rate: float, rng: np.random.Generator) -> None:
        states = examples.x.repeat(examples.side.shape[1], axis=0)
        shares = examples.weights.ravel() / np.float32(examples.weights.sum() + 1e-6)
        side = examples.side.reshape(len(states), -1)
        gradient = network.decoder_gradient(
            self._weights, self.sizes, states, side, *examples.outcomes, shares
        )
        self._steps += 1
        rate *= (1 - _SCALING**self._steps) ** 0.5 / (1 - _MOMENTUM**self._steps)
        for name, slope in gradient.items():
            mean, square = self._moments[name]
            mean += (1 - _MOMENTUM) * (slope - mean)
            square += (1 - _SCALING) * (slope * slope + 1e-16 - square)
            self._weights[name] -= rate * mean / np.sqrt(square)
