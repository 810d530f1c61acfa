"""The whole map on plain arrays: fitting it, placing series on it, and decoding it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.compute import in_threads
from narrows.mapping.analysis import Overlap
from narrows.mapping.decoding import Decoder
from narrows.mapping.embedding import (
    BlockScaler,
    Layers,
    Projection,
    distance_forms,
    forward,
    train,
)
from narrows.mapping.features import DecoderTarget, FeatureExtractor
from narrows.mapping.options import MapOptions
from narrows.mapping.points import Traits
from narrows.mapping.series import SeriesBatch, Spans, summarize

# Simulations may stray this many standard deviations from the mean, or as far as the data did.
_LEEWAY = 6
# The encoder reads this many series at a time.
_PLACED_TOGETHER = 512


class Reading(NamedTuple):
    """What a pass over the training sample gives.

    Attributes
    ----------
    encodings : (series, features)
    summaries : (series, columns)
        As `summarize` gives them.
    """

    encodings: NDArray
    summaries: NDArray
    target: DecoderTarget


@dataclass(frozen=True)
class MapModel:
    """All that a fit learns, and nothing of any one series.

    Attributes
    ----------
    scaler, projection
        None unless the metric is "balanced".
    traits
        The folded curves' traits that follow the features in an encoding.
    """

    extractor: FeatureExtractor
    traits: Traits
    scaler: BlockScaler | None
    projection: Projection | None
    encoder: Layers
    decoder: Decoder

    @classmethod
    def untrained(
        cls,
        sample: Spans,
        overlap: Overlap,
        traits: Traits,
        options: MapOptions,
        seed: int,
        dynamics: bool,
    ) -> tuple["MapModel", Reading]:
        """All but the autoencoder, from a shuffled sample; and what it reads in that sample."""
        extractor = FeatureExtractor.fit(sample, options, seed, dynamics, options.n_jobs)
        features, summaries, target, limits = _read(extractor, sample, options.n_jobs)
        balanced = options.metric == "balanced"
        scaler = BlockScaler.fit(features, extractor.blocks) if balanced else None
        features = _scaled(features, scaler)
        projection = Projection.fit(features.astype(np.float32), overlap) if balanced else None
        decoder = Decoder(layers=[], noise=np.empty(0), limits=limits)
        model = cls(extractor, traits, scaler, projection, encoder=[], decoder=decoder)
        encodings = np.hstack([features, sample.traits], dtype=np.float32)
        return model, Reading(encodings, summaries, target)

    def trained(
        self, encodings: NDArray, overlap: Overlap, target: DecoderTarget, rng: np.random.Generator
    ) -> "MapModel":
        """With an autoencoder that is trained on the sample's `encodings` (series, features)."""
        forms, spread = _objective(target, self.options)
        encoder, layers = train(self.project(encodings), overlap, forms, spread, self.options, rng)
        model = replace(self, encoder=encoder)
        decoder = Decoder.fit(layers, self.decoder.limits, model.place(encodings), target.forms)
        return replace(model, decoder=decoder)

    def encode(self, batch: SeriesBatch) -> NDArray:
        """The vectors between which distance is measured, (series, features)."""
        features = _scaled(self.extractor.features(batch), self.scaler)
        return np.hstack([features, batch.traits], dtype=np.float32)

    def place(self, encodings: NDArray, n_jobs: int | None = 1) -> NDArray:
        """Coordinates on the map, (series, components)."""

        def work(part: NDArray) -> NDArray:
            return forward(self.encoder, self.project(part))[-1]

        parts = np.array_split(encodings, 1 + len(encodings) // _PLACED_TOGETHER)
        places = map(work, parts) if n_jobs == 1 else in_threads(work, parts, n_jobs, "Placing")
        return np.vstack(list(places))

    @property
    def options(self) -> MapOptions:
        return self.extractor.options

    @property
    def n_features(self) -> int:
        return len(self.extractor.columns) + len(self.traits)

    def project(self, encodings: NDArray) -> NDArray:
        """What the encoder's trained layers read."""
        if self.projection is None:
            return encodings.astype(np.float64)
        return self.projection(encodings)


def _scaled(features: NDArray, scaler: BlockScaler | None) -> NDArray:
    """A profile is NaN for a series that has no dates, and then counts as a flat one."""
    return np.nan_to_num(features) if scaler is None else scaler(features)


def _read(
    extractor: FeatureExtractor, sample: Spans, n_jobs: int | None
) -> tuple[NDArray, NDArray, DecoderTarget, NDArray]:
    """The sample's features, its summary, its target, and the limits of simulations."""

    def work(batch: SeriesBatch) -> tuple[NDArray, NDArray, DecoderTarget, list[NDArray]]:
        ranges = [measure(batch.y, axis=1) for measure in (np.min, np.max, np.mean, np.std)]
        return extractor.features(batch), summarize(batch), extractor.target(batch), ranges

    batches = extractor.each(work, sample, n_jobs, "Reading")
    features, summaries, targets, ranges = zip(*batches, strict=True)
    # Each of these is (batches, channels).
    lows, highs, means, deviations = np.swapaxes(ranges, 0, 1)
    mean = means.mean(axis=0)
    radius = np.vstack([mean - lows, highs - mean, _LEEWAY * deviations]).max(axis=0)
    target = DecoderTarget(*map(np.concatenate, zip(*targets, strict=True)))
    limits = np.array([mean - radius, mean + radius])
    return np.vstack(features), np.vstack(summaries), target, limits


def _objective(target: DecoderTarget, options: MapOptions) -> tuple[NDArray, float]:
    """The forms of the loss that was asked for, and the size of a readout's coordinates."""
    forms, own, rows = target
    spread = float(np.sqrt(np.mean(own * own))) or 1.0
    if options.objective in ("log", "detached"):
        return forms, spread
    if options.objective == "l2":
        return distance_forms(own) / (spread**2 * own.shape[-1]), spread
    # Equation 6 is a sum over rows, so a longer series counts for more.
    weights = rows / (np.mean(rows * forms[..., -1, -1]) or 1.0)
    return forms * weights[..., None, None].astype(forms.dtype), spread
