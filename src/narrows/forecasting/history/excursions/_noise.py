"""How far a series' values usually are from what was expected, and how far is too far."""

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, inlined, subroutine
from narrows.forecasting.history.excursions._expectation import Expectation, expect, median
from narrows.forecasting.history.excursions._series import Series, known_rows, move_anchors

# A value is far if its residual passes this many mean residuals, which is 4.2 standard deviations,
# and this many times the spread of its predictions.
_MEAN_RESIDUALS = 5.2
_SPREADS = 4.0
# It is never under this share of the expected root.
_LEAST_SHARE = 0.01
# Where no other cycle shows the season, a root may also differ by this many times the expected one.
_UNKNOWN_SEASON = 1.0
# Noise of a steady size is larger in low roots. The limit allows for that up to this factor.
_LOW_ROOT = 3.0
# A residual under this share of the value is rounding, and tells nothing of the noise.
_ROUNDING = 1e-9
# The noise is unknown until this many residuals show it.
_FEWEST_RESIDUALS = 4
# The mean of normal residuals' sizes over their median.
_MEAN_PER_MEDIAN = 1.18
# A residual is a departure if it is over this many times the spread of its predictions.
_CLEAR = 1.5
# The limit in mean residuals is doubled where it rests on this few residuals.
_FEW_RESIDUALS = 3
# The mean residual is of about this many steps, each clipped at so many times the mean so far.
_MEMORY = 48
_CLIP = 3.5


@subroutine
def find_residuals(series: Series, anchors: Ints, room: Floats) -> None:
    for t, value in enumerate(series.y):
        if not np.isnan(value):
            known = series.y[: known_rows(series, t)]
            expected = expect(known, t, anchors, series.season, t, room)
            residual = value - expected.value
            if abs(residual) > _ROUNDING * abs(value):
                series.residuals[t] = residual
            if abs(residual) > _CLEAR * expected.spread:
                series.departures[t] = series.residuals[t]
            move_anchors(anchors, t)


@subroutine
def opening_noise(series: Series, room: Floats) -> tuple[float, int]:
    """The mean size of the first residuals that are not 0, by their median, and their count."""
    count = 0
    for residual in series.residuals[: series.opening]:
        if residual != 0:
            room[count] = abs(residual)
            count += 1
    if count < _FEWEST_RESIDUALS:
        return 0.0, 0
    return _MEAN_PER_MEDIAN * median(room, count), count


@inlined
def updated_noise(noise: float, count: int, size: float) -> tuple[float, int]:
    """The mean size of residuals and their count, after one more of this `size`."""
    count = min(count + 1, _MEMORY)
    clipped = min(size, _CLIP * noise) if noise > 0 else size
    return noise + (clipped - noise) / count, count


@inlined
def limit_of(noise: float, count: int) -> float:
    """The residual past which a value is far, if its predictions agree."""
    return _MEAN_RESIDUALS * noise * (1 + _FEW_RESIDUALS / max(count, 1))


@inlined
def tolerance_of(expected: Expectation, limit: float, level: float) -> float:
    """The same, given how much they disagree and whether they know the season.

    `level` is the series' mean root, or 0 if no roots were taken.
    """
    if abs(expected.value) < level:
        limit *= level / max(abs(expected.value), level / _LOW_ROOT)
    share = _LEAST_SHARE if expected.informed else _UNKNOWN_SEASON
    least = share * abs(expected.value) if limit == 0 or not expected.informed else 0.0
    return max(limit, _SPREADS * expected.spread) + least
