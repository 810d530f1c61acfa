"""Training the autoencoder: on equation 6, and on keeping neighbours together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.adam import Adam
from narrows.mapping.analysis import Overlap, rank_odds
from narrows.mapping.embedding._losses import neighbor_slope, readout_slope
from narrows.mapping.embedding._network import Layers, backward, forward, initial
from narrows.mapping.options import MapOptions
from narrows.progress import track

# A batch is this many pairs of neighbours.
_PAIRS = 128
# This many of its series are also decoded.
_DECODED = 64
# Adam's rate at its highest. It falls to 0 over the second half of training.
_RATE = 0.01
# It rises over this many steps.
_WARM_UP = 20
# The encoder's inputs have this length in training.
_INPUT_GAIN = 3.0
# Its outputs are multiplied by this, since a neighbour map is tens of units wide. With less, the
# units saturate to span it, and then put all the rare kinds on one spot.
_MAP_GAIN = 15.0
# Neighbours attract hard for this share of training, which forms clusters.
_EARLY_SHARE = 0.25
_EARLY_EXAGGERATION = 2.0
# Then they attract softly, so that clusters open up.
_LATE_EXAGGERATION = 0.9
# A series' partner is itself or one of this many nearest.
_NEIGHBORS = 6
# Its jitter is as large as the mean distance to this many.
_JITTER_NEIGHBORS = 3
# The share of the jitter that follows the differences between real neighbours.
_ALONG_DATA = 0.3
# Noise is drawn from a pool of this many rows, which is far quicker than making it afresh.
_NOISE_POOL = 32 * _PAIRS


class Autoencoder(NamedTuple):
    encoder: Layers
    decoder: Layers


def train(
    x: NDArray,
    overlap: Overlap,
    forms: NDArray,
    spread: float,
    options: MapOptions,
    rng: np.random.Generator,
) -> Autoencoder:
    """Fit networks from inputs `x` (series, features) to the map, and from there to readouts.

    `forms` (series, channels, directions + 1, directions + 1) is the readout loss, as
    `readout_errors` takes it, and `spread` is the size of a typical coordinate of a readout.
    """
    gain = _INPUT_GAIN / (float(np.sqrt(np.mean(np.sum(x * x, axis=1)))) or 1.0)
    forms = np.ascontiguousarray(forms)  # Or else each `take` would copy all of them.
    outputs = forms.shape[1] * (forms.shape[2] - 1)
    net = Autoencoder(
        initial([x.shape[1], *options.hidden, options.n_components], rng),
        initial([options.n_components, *options.hidden[::-1], outputs], rng),
    )
    adam = Adam(net.encoder + net.decoder)
    steps = options.n_steps
    batches = _batches((x * gain).astype(np.float32), overlap, options, rng)
    for step in track(range(steps), "Training"):
        series, inputs = next(batches)
        exaggeration = _EARLY_EXAGGERATION if step < _EARLY_SHARE * steps else _LATE_EXAGGERATION
        slopes = gradients(net, inputs, forms.take(series, axis=0), spread, exaggeration, options)
        adam.step(slopes, _RATE * min(1, (step + 1) / _WARM_UP, 2 * (1 - step / steps)))
    # The gains go into the weights, so that the networks can be used without them.
    net.encoder[0][:-1] *= gain
    net.encoder[-1] *= _MAP_GAIN
    net.decoder[0][:-1] /= _MAP_GAIN
    net.decoder[-1] *= spread
    return net


def gradients(
    net: Autoencoder,
    inputs: NDArray,
    forms: NDArray,
    spread: float,
    exaggeration: float,
    options: MapOptions,
) -> Layers:
    """The loss's gradient for every layer. Only the first ``len(forms)`` inputs are decoded."""
    count = len(forms)
    encoded = forward(net.encoder, inputs)
    decoded = forward(net.decoder, encoded[-1][:count])
    u = spread * decoded[-1].reshape(*forms.shape[:2], -1)
    slope = readout_slope(u, forms, log=options.objective in ("log", "detached"))
    slope = (spread * slope.reshape(count, -1)).astype(inputs.dtype)
    of_decoder, slope = backward(net.decoder, decoded, slope)
    at_map = np.zeros_like(encoded[-1])
    if options.objective != "detached":
        at_map[:count] = slope @ net.decoder[0][:-1].T
    if options.neighbor_weight:
        slope = neighbor_slope(_MAP_GAIN * encoded[-1], exaggeration)
        at_map += options.neighbor_weight * _MAP_GAIN * slope
    return backward(net.encoder, encoded, at_map)[0] + of_decoder


def _batches(
    x: NDArray, overlap: Overlap, options: MapOptions, rng: np.random.Generator
) -> Iterator[tuple[NDArray, NDArray]]:
    """Draw series to decode, and inputs: theirs, some more, then a partner for each.

    Inputs are jittered by about the distance between neighbours, which teaches the encoder where
    the series between the fitted ones belong. A partner is a neighbour or the series itself;
    without the latter, a cluster with no inner structure would shrink to a dot. Windows that
    overlap are not neighbours, or noise would be drawn as a thread for each recording.
    """
    count, features = x.shape
    near, distances = overlap.neighbors(x, _NEIGHBORS)
    partners = np.column_stack([np.arange(count), near])
    odds = np.cumsum(rank_odds(partners.shape[1]))
    radii = distances[:, :_JITTER_NEIGHBORS].mean(axis=1, keepdims=True) / np.sqrt(features)
    radii = radii.astype(x.dtype)
    jitter = float(options.jitter)
    noise = jitter * rng.standard_normal((_NOISE_POOL, features), dtype=x.dtype)
    moves = rng.permutation((x[:, None] - x[near]).reshape(-1, features))
    moves = jitter * _ALONG_DATA * np.resize(moves, (len(moves) + 2 * _PAIRS, features))
    while True:
        series = rng.integers(count, size=_PAIRS if options.neighbor_weight else _DECODED)
        if options.neighbor_weight:
            picks = np.searchsorted(odds, odds[-1] * rng.random(_PAIRS))
            series = np.concatenate([series, partners[series, picks]])
        inputs = _any_run(noise, len(series), rng) * radii.take(series, axis=0)
        inputs += _any_run(moves, len(series), rng)
        inputs += x.take(series, axis=0)
        yield series[:_DECODED], inputs


def _any_run(pool: NDArray, count: int, rng: np.random.Generator) -> NDArray:
    return pool[rng.integers(len(pool) - count) :][:count]
