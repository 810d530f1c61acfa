"""The candidates and the past of each series, scaled for the network to read."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints, Singles
from narrows.forecasting.candidates._candidates import Candidates, find_candidates
from narrows.forecasting.candidates._cycles import CYCLE_NAMES, cycles
from narrows.forecasting.candidates._patches import PATCH_NAMES, patches
from narrows.forecasting.candidates._smoothed import SmoothedSeries
from narrows.forecasting.features import Inputs
from narrows.forecasting.history import Reading, Runs
from narrows.forecasting.network import FURTHEST_CANDIDATE, Columns

# A candidate is first clipped to this many scales, so that its square does not overflow.
_OVERFLOW = 1e6
# The size of an error is held between these multiples of the usual one.
_SMALLEST_SIZE = 0.03
_LARGEST_SIZE = 30
# These bring the logarithms of sizes, and the other values, to about the size of a candidate.
_SIZE_GAIN = 2
_VALUE_GAIN = 0.7
# No input without a unit is larger than this.
_LARGEST_PLAIN = 6

# One series of four values, and one lead from its end.
_SPECIMEN = Reading.as_recorded(
    Runs(np.arange(4.0), np.array([0, 4]), np.array([3]), np.array([0]))
)
_SPECIMEN_LEADS = np.ones((1, 1), np.int64)


def describe(
    smoothed: SmoothedSeries,
    leads: Ints,
    window: int,
    first_sales: Floats | float,
    signed: NDArray[np.bool_] | bool = False,
) -> Inputs:
    """Describe forecasts of `leads` (origins, leads) steps, with the past in `window` patches.

    `first_sales` is the size to expect, at each origin, of a series that has been 0 throughout.
    `signed` marks the origins whose series may be negative, even if it has not been.
    """
    return network_inputs(smoothed, find_candidates(smoothed, leads, first_sales, signed), window)


def network_inputs(smoothed: SmoothedSeries, found: Candidates, window: int) -> Inputs:
    """Scale what was `found`. A constant series gets its own value, and a scale of 0."""
    x, seen = patches(smoothed, window, found.least_error, found.one_step_error)
    x = np.concatenate([x, cycles(smoothed, window, found.one_step_error)], axis=-1)
    varies = found.varies[:, None]
    units = smoothed.units[:, None]
    last = smoothed.bank.y[smoothed.rows, None]
    return Inputs(
        x=x,
        seen=seen,
        side=_side_inputs(found),
        centre=smoothed.unscaled(np.where(varies, found.centre, last)),
        scale=np.where(varies, units * found.scale, 0),
        hurdle=found.hurdle,
        seasons=units[..., None] * found.seasons,
        gap=units * found.gap,
    )


def scale_forecasts(forecasts: NDArray, found: Candidates) -> NDArray:
    """`forecasts` (…, origins, leads) as distances from the centre, softly limited.

    z / √(1 + (z / furthest)²), where z = (max(forecast, lowest) − centre) / scale
    """
    allowed = np.maximum(forecasts, _single(found.lowest[:, None]))
    z = ((allowed - _single(found.centre)) / _single(found.scale)).clip(-_OVERFLOW, _OVERFLOW)
    return z / np.sqrt(1 + (z / FURTHEST_CANDIDATE) ** 2)


@cache
def column_names() -> Columns:
    """The name of each input that `describe` gives, in order."""
    groups = find_candidates(SmoothedSeries.of(_SPECIMEN, 1, 1), _SPECIMEN_LEADS, 0.0).named.groups
    forecasts = groups.pop("forecasts")
    context = [f"{group}.{name}" for group, named in groups.items() for name in named]
    return Columns(
        PATCH_NAMES + CYCLE_NAMES, list(forecasts), effects=[], context=context, calendar=[]
    )


def compile_kernels() -> None:
    """Fill Numba's cache, starting with the kernels that a forecast comes to last."""
    unsmoothed = SmoothedSeries.unsmoothed(_SPECIMEN, 1, 1)
    unsmoothed.bank.levels[:] = 0
    find_candidates(unsmoothed, _SPECIMEN_LEADS, 0.0)
    SmoothedSeries.of(_SPECIMEN, 1, 1)


def _side_inputs(found: Candidates) -> Singles:
    """(origins, leads, columns). What could not be had is 0: the centre, or the usual error."""
    groups = found.named.groups.values()
    columns = [column for named in groups for column in named.values()]
    side = np.empty((len(columns), *found.centre.shape), np.float32)
    for row, column in zip(side, columns, strict=True):
        row[:] = column if column.ndim == 2 else column[:, None]
    ends = np.cumsum([len(named) for named in groups])
    forecasts, sizes, values, changes, plain = np.split(side, ends[:-1])

    scale = _single(found.scale)
    ratios = (sizes + _single(found.least_error[:, None])) / _single(found.usual_error)
    forecasts[:] = scale_forecasts(forecasts, found)
    sizes[:] = _SIZE_GAIN * np.log(ratios.clip(_SMALLEST_SIZE, _LARGEST_SIZE))
    values[:] = _VALUE_GAIN * np.arcsinh((values - _single(found.centre)) / scale)
    changes[:] = np.arcsinh(changes / scale)
    plain[:] = plain.clip(-_LARGEST_PLAIN, _LARGEST_PLAIN)
    side[np.isnan(side)] = 0
    return np.ascontiguousarray(side.transpose(1, 2, 0))


def _single(array: NDArray) -> Singles:
    return array.astype(np.float32)
