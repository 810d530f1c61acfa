"""Reasons for the alerts of maps from format 2 files, which hold no measurements of cycles.

Their encodings do hold how loudly each resonator rang, from which amplitudes can be compared.
"""

from typing import cast

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.alerts import UNLIKE_FITTED
from narrows.mapping.features import FREQUENCIES
from narrows.mapping.measures import FEWEST_CYCLES, Plan, cycle_words, figure
from narrows.mapping.model import MapModel
from narrows.mapping.points import Placement

# An amplitude is named if it lies this factor outside these quantiles of the training series'.
_LEAST_FACTOR, _USUAL = 1.25, (0.05, 0.95)


def name_cycles(
    model: MapModel,
    placed: Placement,
    spreads: NDArray,
    reference: NDArray,
    reference_spreads: NDArray,
) -> None:
    """Say where the amplitude differs most, in each reason that names nothing.

    `reference` holds the training series' encodings. Spreads are (series, channels).
    """
    reasons = cast(NDArray, placed.reason)
    rows = np.flatnonzero(reasons == UNLIKE_FITTED)
    known = [model.extractor.known_columns[name] for name in model.extractor.columns]
    columns = [at for at, column in enumerate(known) if column.kind == "loudness"]
    if not len(rows) or not columns or model.scaler is None or model.options.fold:
        return
    _, channels, resonators = map(np.array, zip(*(known[at] for at in columns), strict=True))

    def log_amplitudes(encodings: NDArray, spreads: NDArray) -> NDArray:
        assert model.scaler is not None
        loudness = model.scaler.inverse(encodings[:, : len(known)])[:, columns]
        return loudness + np.log(spreads[:, channels] + 1e-300) * model.options.standardize

    usual = log_amplitudes(reference, reference_spreads)
    found = log_amplitudes(placed.encodings[rows], spreads[rows])
    changes = found - np.median(usual, axis=0)
    low, high = np.quantile(usual, _USUAL, axis=0)
    repeats = np.outer(placed.points.spans.lengths[rows], FREQUENCIES[resonators])
    named = np.maximum(found - high, low - found) > np.log(_LEAST_FACTOR)
    named &= repeats >= FEWEST_CYCLES
    plan = Plan.of(placed.points)
    for row, change, is_named in zip(rows, changes, named, strict=True):
        if is_named.any():
            at = np.argmax(np.abs(change) * is_named)
            reasons[row] = _clause(plan, channels[at], resonators[at], np.exp(change[at]))


def _clause(plan: Plan, channel: int, resonator: int, ratio: float) -> str:
    noun, unit = cycle_words(plan)
    where = f"{figure(float(plan.shown(FREQUENCIES[resonator])))}{unit}"
    where = where if unit == " Hz" else f"a {noun} of {where}"
    return f"{plan.prefix(channel)}{figure(ratio)} times the usual amplitude near {where}"
