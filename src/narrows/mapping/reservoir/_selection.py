"""Choosing the reservoir: its delayed inputs, and by cross-validation the paper's a and b."""

from itertools import product

import numpy as np

from narrows.compute import in_threads
from narrows.data import owners
from narrows.mapping.options import MapOptions
from narrows.mapping.reservoir._network import Reservoir, build
from narrows.mapping.reservoir._readouts import ridged_moments, solve
from narrows.mapping.series import SeriesBatch, Spans

# The candidates for a.
_COUPLINGS = (0.5, 0.7, 0.8, 0.9, 0.95)
# The candidates for b, over the root mean square of the data.
_INPUT_SCALES = (0.01, 0.03, 0.1, 0.3, 1.0)
# They are tried on this many series.
_VALIDATED_SERIES = 16
# Of each, at most this many steps are read after the washout.
_VALIDATED_STEPS = 5_000
# A delayed input is granted for every so many steps of the median series.
_STEPS_PER_LAG = 8
# Past this many channels they share the delayed inputs, whose cost in memory is a square.
_FULL_CHANNELS = 8


def supported_lags(spans: Spans, options: MapOptions) -> int:
    """How many of the delayed inputs asked for these series can support."""
    shared = options.n_lags * _FULL_CHANNELS // spans.n_channels
    return min(options.n_lags, shared, int(np.median(spans.lengths)) // _STEPS_PER_LAG)


def choose_reservoir(
    sample: Spans, options: MapOptions, seed: int, n_jobs: int | None
) -> Reservoir:
    """The reservoir that `options` ask for. Where a or b is None, the best is chosen."""
    lags = supported_lags(sample, options)
    wiring_seed = seed if options.reservoir == "random" else None

    def make(coupling: float, input_scale: float) -> Reservoir:
        return build(options.n_units, coupling, input_scale, options.bias, lags, wiring_seed)

    if options.coupling is not None and options.input_scale is not None:
        return make(options.coupling, options.input_scale)

    few = sample.take(slice(_VALIDATED_SERIES))
    few = few._replace(lengths=np.minimum(few.lengths, options.washout + _VALIDATED_STEPS))
    batch = few.batch(options.standardize)
    couplings = _COUPLINGS if options.coupling is None else [options.coupling]
    input_scales = [options.input_scale]
    if options.input_scale is None:
        input_scales = list(np.array(_INPUT_SCALES) / np.sqrt(np.mean(batch.y**2)))
    pairs = [(float(a), float(b)) for a, b in product(couplings, input_scales)]

    def error(pair: tuple[float, float]) -> float:
        return _held_out_error(make(*pair), batch, options.washout, options.ridge)

    errors = list(in_threads(error, pairs, n_jobs, "Choosing the reservoir"))
    return make(*pairs[np.argmin(errors)])


def _held_out_error(net: Reservoir, batch: SeriesBatch, washout: int, ridge: float) -> float:
    """How badly readouts fitted on two thirds of each series predict the rest."""
    series = owners(batch.offsets)
    splits = batch.offsets[:-1] + washout + (np.diff(batch.offsets) - washout) * 2 // 3
    is_early = np.arange(len(series)) < splits[series]
    early = batch._replace(weights=np.where(is_early, batch.weights, 0))
    late = batch._replace(weights=np.where(is_early, 0, batch.weights))

    # Each channel counts as a series of its own: (channels × series, size, size).
    fitted = np.concatenate(ridged_moments(net, early, [1], washout, ridge)[0])
    held_out = np.concatenate(ridged_moments(net, late, [1], washout, 0.0)[0])
    w = solve(fitted, net.width, np.zeros_like(fitted[0]))[:, 0]
    w = np.column_stack([w, -np.ones(len(w))])
    return float(np.einsum("si,sij,sj->", w, held_out, w))
