"""Forecasts from past cycles: the analogs of the present one, and the target's own phase."""

import numpy as np

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.candidates import kernels
from narrows.forecasting.candidates._named import NamedInputs
from narrows.forecasting.candidates._recent import ZEROS_GAIN
from narrows.forecasting.candidates._smoothed import SmoothedSeries

# The past cycles in which the target's phase is read.
_CYCLES = 8
# A phase's trend is taken over each of these numbers of cycles.
_TREND_CYCLES = (1, 3)
# This share of what that trend missed at the origin is expected to last.
_LASTING_MISS = 0.5


def analogs(smoothed: SmoothedSeries, leads: Ints, least_error: Floats) -> NamedInputs:
    """What followed the cycles that most resemble the present one, and how unlike it they were."""
    bank = smoothed.bank
    found = kernels.analogs(
        bank.y, bank.sums, smoothed.firsts, smoothed.origins, leads, bank.season, least_error
    )
    inputs = NamedInputs()
    for w, weighting in enumerate(kernels.WEIGHTINGS):
        for f, field in enumerate(kernels.FIELDS):
            group = inputs.sizes if field == "mismatch" else inputs.forecasts
            group[f"analog.{weighting}.{field}"] = found[..., w, f]
    return inputs


def same_phase(smoothed: SmoothedSeries, leads: Ints) -> NamedInputs:
    """What the target's phase held in the last cycles, and that phase's own trend carried on."""
    y = smoothed.bank.y
    season = smoothed.bank.season
    rows = smoothed.rows[:, None]
    firsts = smoothed.firsts[:, None]
    cycles_ahead = (leads - 1) // season + 1
    cycles_back = cycles_ahead + np.arange(_CYCLES)[:, None, None]
    past = rows + leads - cycles_back * season  # (cycles, origins, leads), newest first
    known = past >= firsts
    reach = max(season // kernels.PHASE_PARTS, 1)
    before, at, after = (y[np.clip(past + step, firsts, rows)] for step in (-reach, 0, reach))
    values = np.where(known, at, np.nan)
    counts = np.maximum(known.sum(axis=0), 1)

    def mean(array: Floats) -> Floats:
        return array.sum(axis=0, where=known) / counts

    trends = {}
    for k in _TREND_CYCLES:
        trend = cycles_ahead * (values[0] - values[k]) / k
        trends[f"phase_trend_{k}"] = values[0] + trend + _LASTING_MISS * _missed(smoothed, k)
    return NamedInputs(
        forecasts=trends,
        values={"phase_low": np.fmin.reduce(values), "phase_high": np.fmax.reduce(values)},
        changes={
            "phase_slope": mean(after - before),
            "phase_unrest": mean(abs(after - at) + abs(at - before)) / 2,
        },
        plain={"phase_zeros": ZEROS_GAIN * (values == 0).sum(axis=0) / counts},
    )


def _missed(smoothed: SmoothedSeries, cycles: int) -> Floats:
    """The error (origins, 1), at the origin, of its own phase's trend over `cycles` cycles."""
    y = smoothed.bank.y
    season = smoothed.bank.season
    rows = smoothed.rows
    last = y[np.maximum(rows - season, smoothed.firsts)]
    oldest_rows = rows - (1 + cycles) * season
    oldest = y[np.maximum(oldest_rows, smoothed.firsts)]
    missed = y[rows] - last - (last - oldest) / cycles
    return np.where(oldest_rows >= smoothed.firsts, missed, 0)[:, None]
