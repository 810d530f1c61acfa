"""Adapting the pretrained decoder to a user's series, in NumPy. The cell stays as it is."""

from typing import Self

import numpy as np

from narrows.adam import Adam
from narrows.forecasting import network
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.network import Sizes, Weights
from narrows.forecasting.training._examples import Examples

# The cell runs over this many windows at a time.
_WINDOWS = 2_048
# This keeps the total weight of a step's examples above zero.
_TINY = 1e-6


class DecoderTrainer:
    """Adam on the decoder, for examples whose `x` is already the cell's last state."""

    def __init__(self, weights: Weights, sizes: Sizes) -> None:
        self.sizes = sizes
        self._weights = {name: array.copy() for name, array in weights.items()}
        self._adam: Adam | None = None

    @classmethod
    def of(cls, model: ForecastModel, examples: Examples) -> tuple[Examples, Self]:
        """The examples with the cell already run over them, and a trainer for those."""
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
        shares = examples.weights.ravel() / np.float32(examples.weights.sum() + _TINY)
        side = examples.side.reshape(len(states), -1)
        gradient = network.decoder_gradient(
            self._weights, self.sizes, states, side, examples.outcomes, shares
        )
        if self._adam is None:  # The first gradient tells which weights are the decoder's.
            self._adam = Adam([self._weights[name] for name in gradient])
        self._adam.step(list(gradient.values()), rate)
