"""The model of a series that each place on the map stands for."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.decoding._simulation import simulate
from narrows.mapping.embedding import LEAST_ERROR, Layers, forward, jacobian, readout_errors
from narrows.mapping.features import FeatureExtractor

# The ridge of the regression that gives the noise, for each series.
_NOISE_RIDGE = 1e-3
# Keeps a logarithm or a quotient finite, in any units.
_TINY = 1e-300


class Decoder(NamedTuple):
    """The autoencoder's second half. Its methods take the extractor whose readouts it gives.

    Attributes
    ----------
    noise : (hidden + 1, channels)
        A second last layer: the log variance that the readout leaves unexplained.
    limits : (2, channels)
        The bounds of simulations, equally far below and above the mean of the values read.
    """

    layers: Layers
    noise: NDArray
    limits: NDArray

    @classmethod
    def fit(cls, layers: Layers, limits: NDArray, z: NDArray, forms: NDArray) -> "Decoder":
        """Regress the log of each series' error under its decoded readout on the hidden layer."""
        *_, hidden, u = forward(layers, z)
        errors, _ = readout_errors(u.reshape(*forms.shape[:2], -1), forms)
        targets = np.log(np.maximum(errors, 0) + LEAST_ERROR * errors.mean() + _TINY)
        x = hidden - hidden.mean(axis=0)
        ridge = _NOISE_RIDGE * len(x) * np.eye(x.shape[1])
        weights = np.linalg.solve(x.T @ x + ridge, x.T @ targets)
        noise = np.vstack([weights, targets.mean(axis=0) - hidden.mean(axis=0) @ weights])
        return cls(layers, noise, limits)

    def readouts(self, extractor: FeatureExtractor, z: NDArray) -> tuple[NDArray, NDArray]:
        """Readouts (channels, places, width), and the deviations of their errors, at `z`."""
        basis = extractor.decoded
        channels, _, directions = basis.unwhiten.shape
        hidden, u = forward(self.layers, z)[-2:]
        u = u.reshape(len(z), channels, directions).swapaxes(0, 1)
        readouts = basis.centre[:, :1] + u @ basis.unwhiten.swapaxes(1, 2)
        return readouts, np.exp(0.5 * forward([self.noise], hidden)[-1]).T

    def simulate(
        self, extractor: FeatureExtractor, z: NDArray, length: int, rng: np.random.Generator
    ) -> NDArray:
        """Run the models decoded at `z` on their own output; (places, channels, length)."""
        models = zip(*self.readouts(extractor, z), self.limits.T, strict=True)
        y = np.stack([simulate(extractor.reservoir, *one, length, rng) for one in models], 1)
        if extractor.options.standardize:
            y -= y.mean(axis=2, keepdims=True)
            y /= np.maximum(y.std(axis=2, keepdims=True), _TINY)
            y = y.clip(*self.limits[..., None])
        return y[..., :length]

    def magnification(self, extractor: FeatureExtractor, z: NDArray) -> NDArray:
        """√det(J G Jᵀ), for the decoder's Jacobian J and the mean XᵀX of equation 6."""
        basis = extractor.decoded
        channels, width, directions = basis.unwhiten.shape
        gram = basis.unwhiten.swapaxes(1, 2) @ basis.pooled[:, :width, :width] @ basis.unwhiten
        slopes = jacobian(self.layers, z).reshape(*z.shape, channels, directions).swapaxes(1, 2)
        metric = np.sum(slopes @ gram @ slopes.swapaxes(2, 3), axis=1)
        return np.sqrt(np.maximum(np.linalg.det(metric), 0))
