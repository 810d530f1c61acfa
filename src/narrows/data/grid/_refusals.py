"""Why some times lie on no one grid. `inside` marks the intervals that lie within a series."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.grid._rows import Rows
from narrows.data.time import DAY_NS, Step
from narrows.errors import InputError
from narrows.ragged import Ints, owners

# With this many intervals, a series shows a step of its own,
_TELLING = 7
# if this share of them
_ALIKE_SHARE = 0.85
# are within this factor of its shortest, as a month of 31 days is of February.
_ALIKE = 1.12
# Two series' steps differ if one is this many times the other.
_OTHER_STEP = 1.03
# An interval is named in months if it is a number of these,
_MONTH_DAYS = 30.4
# to within this many days.
_MONTH_SLACK = 3


def refuse_mixed(rows: Rows, inside: NDArray[np.bool_], gaps: Ints | None) -> None:
    """Refuse series that keep steadily to a step other than that of the collection's `gaps`."""
    series = owners(rows.offsets)[1:][inside]
    intervals = np.diff(rows.times)[inside] if gaps is None else gaps
    by_series = pd.Series(intervals).groupby(series)
    alike = pd.Series(intervals <= _ALIKE * by_series.transform("min")).groupby(series).mean()
    own = by_series.min()
    steady = own[(by_series.size() >= _TELLING) & (alike >= _ALIKE_SHARE)]
    finest = steady if gaps is None else own
    if len(steady) and steady.max() > _OTHER_STEP * finest.min():
        one, other = (_own_step(rows, int(i)) for i in (finest.idxmin(), steady.idxmax()))
        raise InputError(
            f"The series have different steps: {one}, and {other}. Put them on one step with "
            "resample=, or treat them apart."
        )


def _own_step(rows: Rows, series: int) -> str:
    start, stop = rows.offsets[series : series + 2]
    shortest = np.diff(rows.times[start:stop]).min()
    return f"{rows.name(start)} steps by {_length(rows, shortest)}"


def _length(rows: Rows, interval: float) -> Step:
    if rows.clock.numeric:
        return Step("number", interval)
    days, rest = divmod(int(interval), rows.clock.day)
    if rest:
        return Step("fixed", int(interval) * (DAY_NS // rows.clock.day))
    months = round(days / _MONTH_DAYS)
    is_months = months > 0 and abs(days - _MONTH_DAYS * months) < _MONTH_SLACK
    return Step("month", months) if is_months else Step("day", days)


def uneven_error(rows: Rows, inside: NDArray[np.bool_]) -> InputError:
    intervals = np.diff(rows.times)[inside]
    typical = np.quantile(intervals, 0.5, method="lower")
    steps = intervals / typical
    row = int(np.flatnonzero(inside)[np.abs(steps - np.maximum(np.rint(steps), 1)).argmax()])
    before, after = (rows.clock.show(time) for time in rows.times[row : row + 2])
    return InputError(
        f"The times are uneven: rows are typically {_length(rows, typical)} apart, but "
        f"{rows.name(row)} goes from {before} to {after}. Average them into even bins with "
        "resample=, or, to map periodic light curves, fold them with fold=True. If they lie on a "
        "grid with most rows absent, give its step as freq=."
    )
