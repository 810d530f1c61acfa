"""Adam in NumPy, for networks that are trained sooner than JAX is imported and has compiled."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# How much of the running sums of the gradient, and of its square, is kept at each step.
_BETA_1 = 0.9
_BETA_2 = 0.99
# Added to each squared gradient, so that a weight with no gradient stays where it is.
_EPSILON_SQUARED = 1e-16


class Adam:
    """Kingma and Ba's optimiser, which changes the arrays in `weights` in place.

    Both moments are kept as decaying sums in one flat array each, which takes the fewest calls.
    """

    def __init__(self, weights: Sequence[NDArray]) -> None:
        self._weights = weights
        self._ends = np.cumsum([array.size for array in weights])
        self._gradient_sum = np.zeros(self._ends[-1], weights[0].dtype)
        self._square_sum = np.zeros_like(self._gradient_sum)
        self._steps = 0

    def step(self, gradients: Sequence[NDArray], rate: float) -> None:
        """Move each array of weights against its gradient, by about `rate` at most."""
        self._steps += 1
        gradient = np.concatenate(gradients, axis=None)
        self._gradient_sum *= _BETA_1
        self._gradient_sum += gradient
        self._square_sum *= _BETA_2
        self._square_sum += gradient * gradient + _EPSILON_SQUARED

        # These turn the sums into weighted means, which is Adam's correction for bias.
        to_mean = (1 - _BETA_1) / (1 - _BETA_1**self._steps)
        to_mean_square = (1 - _BETA_2) / (1 - _BETA_2**self._steps)
        rate *= to_mean / to_mean_square**0.5
        moves = rate * self._gradient_sum / np.sqrt(self._square_sum)
        for array, end in zip(self._weights, self._ends, strict=True):
            array -= moves[end - array.size : end].reshape(array.shape)
