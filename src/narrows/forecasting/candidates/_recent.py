"""What the recent values alone say: their range, their zeros, and the least error to expect."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.candidates._named import NamedInputs
from narrows.forecasting.candidates._smoothed import SmoothedSeries

# The steps over which a series' zeros and mean step are taken, unless two seasons are more.
_RECENT = 256
# No error counts as less than this share of the mean step.
_LEAST_ERROR = 0.01
# Nor as less than this share of a sale that may not come, or of a series' only value.
_LEAST_SHARE_OF_VALUE = 0.3
# The steps over which the chance that a sale does not come is taken.
_LATEST_ZEROS = 12
# The size of a sale is the mean of this many of the last values that were not 0.
_SALES = 32
# In the mean that favours the latest sales, the weight falls as this power of the rank.
_SALES_DECAY = 1.5
# The range is read from this many values, spread over this many steps or two seasons.
_SAMPLED = 48
_SAMPLED_SPAN = 96
# The ranks among those values that the decoder reads: the extremes, and about 10% and 90%.
_RANKS = (0, 4, 43, 47)
# The plain mean is of this many steps, or this many seasons if that is more.
_MEAN_SPAN = 128
_MEAN_CYCLES = 8
#: A share of zeros is magnified by this, to be about as large as the other inputs.
ZEROS_GAIN = 3


class Recent(NamedTuple):
    """The recent past of each origin.

    Attributes
    ----------
    least_error : (origins,)
        The least that an error counts as. It is 0 for a series that has not varied.
    hurdle : (origins,)
        Whether the series has had zeros lately, and never a negative value.
    signed : (origins,)
        Whether it has had a negative value, or the user has stated that it may.
    """

    inputs: NamedInputs
    least_error: Floats
    hurdle: NDArray[np.bool_]
    signed: NDArray[np.bool_]


class _Sales(NamedTuple):
    """The values that were not 0: two means of their size, and the steps since the last."""

    lasting: Floats
    latest: Floats
    zero_run: Ints


def read_recent(
    smoothed: SmoothedSeries, first_sales: Floats, stated_signed: NDArray[np.bool_] | bool
) -> Recent:
    """`first_sales` (origins,) is the scaled size to expect of a series that has only been 0."""
    y = smoothed.bank.y
    span = max(_RECENT, 2 * smoothed.bank.season)
    zeros = smoothed.mean(y == 0, span)
    signed = stated_signed | (smoothed.mean(y < 0, len(y)) > 0)
    hurdle = (zeros > 0) & ~signed
    sales = _sales(smoothed, first_sales)
    # Half a sale is added, so that a series with none has a logarithm.
    nonzero = 1 - zeros + 0.5 / np.minimum(smoothed.counts, span)
    inputs = NamedInputs(
        forecasts={"nonzero.lasting": sales.lasting, "nonzero.latest": sales.latest},
        plain={
            "signed": signed,
            "hurdle": hurdle,
            "zeros": ZEROS_GAIN * zeros,
            "zero_run": np.log1p(sales.zero_run),
            "log_nonzero": np.log(nonzero),
        },
    )
    least_error = _least_error(smoothed, span, np.where(hurdle, sales.latest, 0))
    return Recent(inputs | _range(smoothed), least_error, hurdle, signed)


def _sales(smoothed: SmoothedSeries, first_sales: Floats) -> _Sales:
    y = smoothed.bank.y
    # A last entry is added so that there is one to read where no series has had a sale.
    sale_rows = np.append(np.flatnonzero(y != 0), 0)
    newest = np.searchsorted(sale_rows[:-1], smoothed.rows, side="right") - 1
    numbers = newest[:, None] - np.arange(_SALES)
    rows = sale_rows[np.maximum(numbers, 0)]  # (origins, sales), newest first
    known = (numbers >= 0) & (rows >= smoothed.firsts[:, None])
    sizes = np.where(known, y[rows], 0)
    has_sold = known[:, 0]

    def mean_size(weights: NDArray) -> Floats:
        mean = (weights * sizes).sum(axis=1) / np.maximum(weights.sum(axis=1), 1)
        return np.where(has_sold, mean, first_sales)

    return _Sales(
        lasting=mean_size(known),
        latest=mean_size(known / np.arange(1, _SALES + 1) ** _SALES_DECAY),
        zero_run=np.where(has_sold, smoothed.rows - rows[:, 0], smoothed.counts),
    )


def _least_error(smoothed: SmoothedSeries, span: int, sale_sizes: Floats) -> Floats:
    """A share of the mean step, and more where the series is short or a sale may not come."""
    y = smoothed.bank.y
    mean_step = smoothed.mean(abs(y - smoothed.before(y, 1)), span)
    from_steps = mean_step * (_LEAST_ERROR + 1 / smoothed.counts)
    from_zeros = _LEAST_SHARE_OF_VALUE * smoothed.mean(y == 0, _LATEST_ZEROS) * abs(sale_sizes)
    # One value tells only an order of magnitude.
    only_value = np.where(smoothed.counts == 1, abs(y[smoothed.rows]), 0)
    return from_steps + from_zeros + _LEAST_SHARE_OF_VALUE * only_value


def _range(smoothed: SmoothedSeries) -> NamedInputs:
    """The last value, the middle and the ends of the recent ones, and where zero lies."""
    y = smoothed.bank.y
    season = smoothed.bank.season
    ordered = np.sort(smoothed.sample(y, _SAMPLED, max(_SAMPLED_SPAN, 2 * season)), axis=1)
    ranked = {f"rank_{k}": ordered[:, k] for k in _RANKS}
    return NamedInputs(
        forecasts={
            "last": y[smoothed.rows],
            "median": ordered[:, _SAMPLED // 2],
            "mean": smoothed.mean(y, max(_MEAN_CYCLES * season, _MEAN_SPAN)),
        },
        values=ranked | {"zero": -smoothed.shifts / smoothed.units},
    )
