"""The whole map on plain arrays: fitting it, placing series on it, and decoding it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from narrows.mapping._batch import Batch, Spans
from narrows.mapping._describe import Describer, Target
from narrows.mapping._losses import LEAST_ERROR, distance_forms, readout_errors
from narrows.mapping._metric import Balance, Lens
from narrows.mapping._network import Layers, forward, jacobian
from narrows.mapping._options import Options
from narrows.mapping._simulation import simulate
from narrows.mapping._training import train

# Simulations may stray this many standard deviations from the mean, or as far as the data did.
_LEEWAY = 6
_PLACED_TOGETHER = 512


@dataclass(frozen=True)
class Model:
    """All that a fit learns, and nothing of any one series.

    Attributes
    ----------
    balance, lens
        None unless the metric is "balanced".
    noise : (hidden + 1, channels)
        A second last layer for the decoder: the log variance that the readout leaves unexplained.
    limits : (2, channels)
        The bounds of simulations, equally far below and above the mean of the values read.
    """

    describer: Describer
    balance: Balance | None
    lens: Lens | None
    encoder: Layers
    decoder: Layers
    noise: NDArray
    limits: NDArray

    @classmethod
    def untrained(
        cls, sample: Spans, options: Options, seed: int, n_jobs: int | None
    ) -> tuple["Model", NDArray, Target]:
        """All but the networks, from a shuffled sample; with its codes and its target."""
        describer = Describer.fit(sample, options, seed, n_jobs)
        blocks, target, limits = _read(describer, sample, n_jobs)
        features, balance, lens = np.hstack(blocks), None, None
        if options.metric == "balanced":
            balance = Balance.fit(features, [b.shape[1] for b in blocks], describer.n_whitened)
            features = balance(features)
            lens = Lens.fit(features.astype(np.float32))
        codes = np.hstack([features, sample.traits], dtype=np.float32)
        return cls(describer, balance, lens, [], [], np.empty(0), limits), codes, target

    def trained(self, codes: NDArray, target: Target, rng: np.random.Generator) -> "Model":
        options = self.describer.options
        encoder, decoder = train(self._inputs(codes), *_objective(target, options), options, rng)
        model = replace(self, encoder=encoder, decoder=decoder)
        return replace(model, noise=model._fit_noise(model.place(codes), target.forms))

    def codes(self, batch: Batch) -> NDArray:
        """The vectors between which distance is measured, (series, features)."""
        features = np.hstack(self.describer.blocks(batch))
        features = features if self.balance is None else self.balance(features)
        return np.hstack([features, batch.traits], dtype=np.float32)

    def place(self, codes: NDArray) -> NDArray:
        """Coordinates on the map, (series, components)."""
        parts = np.array_split(codes, 1 + len(codes) // _PLACED_TOGETHER)
        return np.vstack([forward(self.encoder, self._inputs(part))[-1] for part in parts])

    def decode(self, z: NDArray) -> tuple[NDArray, NDArray]:
        """Readouts (channels, places, width), and the deviations of their errors, at `z`."""
        basis, (*_, hidden, u) = self.describer.decoded, forward(self.decoder, z)
        u = u.reshape(len(z), *basis.colour.shape[::2]).swapaxes(0, 1)
        readouts = basis.centre[:, :1] + u @ basis.colour.swapaxes(1, 2)
        return readouts, np.exp(0.5 * forward([self.noise], hidden)[-1]).T

    def simulate(self, z: NDArray, length: int, rng: np.random.Generator) -> NDArray:
        """Run the models decoded at `z` on their own output; (places, channels, length)."""
        models = zip(*self.decode(z), self.limits.T, strict=True)
        y = np.stack([simulate(self.describer.reservoir, *one, length, rng) for one in models], 1)
        if self.describer.options.scale != "raw":
            y -= y.mean(axis=2, keepdims=True)
            y /= np.maximum(y.std(axis=2, keepdims=True), 1e-300)
            y = y.clip(*self.limits[..., None])
        return y[..., :length]

    @property
    def n_features(self) -> int:
        squeezed = 0 if self.lens is None else len(self.lens.axes) - self.lens.axes.shape[1]
        return len(self.encoder[0]) - 1 + squeezed

    def magnification(self, z: NDArray) -> NDArray:
        """√det(J G Jᵀ), for the decoder's Jacobian J and the mean XᵀX of equation 6."""
        basis = self.describer.decoded
        channels, width, directions = basis.colour.shape
        gram = basis.colour.swapaxes(1, 2) @ basis.pooled[:, :width, :width] @ basis.colour
        slopes = jacobian(self.decoder, z).reshape(*z.shape, channels, directions).swapaxes(1, 2)
        metric = np.sum(slopes @ gram @ slopes.swapaxes(2, 3), axis=1)
        return np.sqrt(np.maximum(np.linalg.det(metric), 0))

    def _inputs(self, codes: NDArray) -> NDArray:
        return codes.astype(np.float64) if self.lens is None else self.lens(codes)

    def _fit_noise(self, z: NDArray, forms: NDArray) -> NDArray:
        """Regress the log of each series' error under its decoded readout on the hidden layer."""
        *_, hidden, u = forward(self.decoder, z)
        errors, _ = readout_errors(u.reshape(*forms.shape[:2], -1), forms)
        targets = np.log(np.maximum(errors, 0) + LEAST_ERROR * errors.mean() + 1e-300)
        x = hidden - hidden.mean(axis=0)
        weights = np.linalg.solve(x.T @ x + 1e-3 * len(x) * np.eye(x.shape[1]), x.T @ targets)
        return np.vstack([weights, targets.mean(axis=0) - hidden.mean(axis=0) @ weights])


def _read(
    describer: Describer, sample: Spans, n_jobs: int | None
) -> tuple[list[NDArray], Target, NDArray]:
    """The sample's blocks of features, its target, and the limits of simulations."""

    def work(batch: Batch) -> tuple[list[NDArray], Target, list[NDArray]]:
        summary = [measure(batch.y, axis=1) for measure in (np.min, np.max, np.mean, np.std)]
        return describer.blocks(batch), describer.target(batch), summary

    blocks, targets, summaries = zip(*describer.each(work, sample, n_jobs, "Reading"), strict=True)
    lows, highs, means, deviations = np.swapaxes(summaries, 0, 1)
    mean = means.mean(axis=0)
    reach = np.vstack([mean - lows, highs - mean, _LEEWAY * deviations]).max(axis=0)
    return (
        [np.vstack(same) for same in zip(*blocks, strict=True)],
        Target(*map(np.concatenate, zip(*targets, strict=True))),
        np.array([mean - reach, mean + reach]),
    )


def _objective(target: Target, options: Options) -> tuple[NDArray, float]:
    """The forms of the loss that was asked for, and the size of a readout's coordinates."""
    forms, own, rows = target
    spread = float(np.sqrt(np.mean(own * own))) or 1.0
    if options.objective == "log":
        return forms, spread
    if options.objective == "l2":
        return distance_forms(own) / (spread**2 * own.shape[-1]), spread
    # Equation 6 is a sum over rows, so a longer series counts for more.
    weights = rows / (np.mean(rows * forms[..., -1, -1]) or 1.0)
    return forms * weights[..., None, None].astype(forms.dtype), spread
