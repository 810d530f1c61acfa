"""Small tanh networks and their gradients.

They are so small that NumPy trains one in less time than JAX takes to load and compile, and the
map then works in forked processes. The tests hold these gradients against JAX's.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

# A layer is (inputs + 1, outputs): its weights, and below them its biases.
Layers = list[NDArray]

# The last layer starts this much smaller than the others.
_OUTPUT_SCALE = 0.1


def initial(sizes: Sequence[int], rng: np.random.Generator) -> Layers:
    """A network whose outputs start near zero."""
    layers = [
        np.vstack([rng.standard_normal((a, b)) / np.sqrt(a), np.zeros(b)], dtype=np.float32)
        for a, b in pairwise(sizes)
    ]
    layers[-1] *= _OUTPUT_SCALE
    return layers


def forward(layers: Layers, x: NDArray) -> list[NDArray]:
    """The input `x` (points, inputs) and the activations of each layer. The last is linear."""
    activations = [x]
    for layer in layers:
        x = x @ layer[:-1]
        x += layer[-1]
        activations.append(x if layer is layers[-1] else _tanh(x))
    return activations


def _tanh(x: NDArray) -> NDArray:
    """In place. By way of exp it takes under half the time of NumPy's own."""
    x *= 2
    with np.errstate(over="ignore"):
        np.exp(x, out=x)
    x += 1
    return np.subtract(1, np.divide(2, x, out=x), out=x)


def backward(layers: Layers, activations: list[NDArray], slope: NDArray) -> tuple[Layers, NDArray]:
    """From a loss's gradient at the output, those at the layers and at the first one's output."""
    gradients: Layers = []
    ones = np.ones(len(slope), slope.dtype)
    for depth in reversed(range(len(layers))):
        x = activations[depth]
        gradient = np.empty_like(layers[depth])
        np.matmul(x.T, slope, out=gradient[:-1])
        np.matmul(ones, slope, out=gradient[-1])
        gradients.insert(0, gradient)
        if depth:
            slope = slope @ layers[depth][:-1].T
            slope *= 1 - x * x
    return gradients, slope


def jacobian(layers: Layers, x: NDArray) -> NDArray:
    """The derivatives of the outputs, shape (points, inputs, outputs)."""
    tangents = np.tile(np.eye(x.shape[1]), (len(x), 1, 1))
    for layer, hidden in zip(layers[:-1], forward(layers, x)[1:], strict=False):
        tangents = tangents @ layer[:-1] * (1 - hidden * hidden)[:, None]
    return tangents @ layers[-1][:-1]
