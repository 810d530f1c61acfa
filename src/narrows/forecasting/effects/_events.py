"""Events that dwarf the rest of a series, such as an order on one day of each month.

No factor lifts a base of 0, and a large one magnifies the base's noise. So such an event is
forecast from its own earlier values, and is kept out of the base.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from narrows.data import Panel
from narrows.forecasting._arrays import Floats, Ints, Mask
from narrows.forecasting.days import times_of_day
from narrows.forecasting.effects._design import Design
from narrows.forecasting.effects._likelihood import LARGEST_LOG, LEAST_FACTOR
from narrows.forecasting.effects._terms import RARE, Rows

# An effect is an event if it usually multiplies by more than this.
_DWARFING = 50
# The gain of the running means of an event's size and of its chance of being missed.
_GAIN = 0.3
# The deviation of the logarithm of its size starts from this, with the weight of one value.
_FIRST_DEVIATION = 0.2


class Events(NamedTuple):
    """What is expected of each row from the like events before it. All are (rows,).

    Attributes
    ----------
    is_event
    sizes, deviations
        The median of a value that is not 0, and the deviation of its logarithm. They are NaN
        outside events, and before an event's first such value.
    zero
        The chance of 0.
    """

    is_event: Mask
    sizes: Floats
    deviations: Floats
    zero: Floats

    @classmethod
    def none(cls, count: int) -> Self:
        return cls(np.zeros(count, bool), *np.full((3, count), np.nan))

    @classmethod
    def of(cls, panel: Panel, rows: Rows, design: Design, logs: Floats, ratio: Mask) -> Self:
        """`logs` (rows, columns) are the columns' effects, which multiply where `ratio` (rows,)."""
        events = cls.none(len(logs))
        totals = np.where(ratio, logs.sum(axis=1), 0)
        if not (totals > np.log(_DWARFING)).any():
            return events
        causes = _causes(rows, design, logs, totals)
        at = np.flatnonzero(causes >= 0)
        # Other effects, such as a price or a closure, still act on an event.
        is_other = design.shares @ design.shares[causes[at]].T == 0
        others = np.exp((logs[at] * is_other.T).sum(axis=1).clip(-LARGEST_LOG, LARGEST_LOG))
        y = np.full(len(logs), np.nan)
        y[rows.past] = panel.values[:, 0]
        values = pd.Series(np.where(others < LEAST_FACTOR, np.nan, y[at] / others))

        kinds = [rows.series[at], causes[at]]
        if panel.dated:
            kinds.append(times_of_day(panel, rows.series[at], rows.positions[at]))
        kind = values.groupby(kinds).ngroup()
        log_sizes = np.log(values.where(values > 0))
        expected = _mean_before(log_sizes, kind)
        events.is_event[at] = True
        events.sizes[at] = others * np.exp(expected)
        events.deviations[at] = _deviation_before(log_sizes - expected, kind)
        events.zero[at] = _mean_before((values == 0).astype(float).where(values.notna()), kind)
        return events

    @classmethod
    def joined(cls, parts: "tuple[Events, ...]") -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def _causes(rows: Rows, design: Design, logs: Floats, totals: Floats) -> Ints:
    """The column (rows,) whose event each row is, or −1."""
    main = np.where(design.refines, 0, logs)
    causes = np.where(main.max(axis=1) > 0, main.argmax(axis=1), -1)
    alike = pd.Series(np.where(rows.past, totals, np.nan)).groupby([rows.series, causes])
    dwarfs = alike.transform("median") > np.log(_DWARFING)
    lengths = np.bincount(rows.series, rows.past)[rows.series]
    is_rare = alike.transform("count") < RARE * lengths
    return np.where(dwarfs & is_rare, causes, -1)


def _mean_before(values: pd.Series, kind: pd.Series) -> pd.Series:
    """The running mean of the earlier values of each kind."""
    means = values.groupby(kind).ewm(alpha=_GAIN, ignore_na=True).mean().droplevel(0).sort_index()
    return means.groupby(kind).shift()


def _deviation_before(errors: pd.Series, kind: pd.Series) -> pd.Series:
    """The root mean square of the earlier errors of each kind."""
    squares = (errors**2).fillna(0).groupby(kind).cumsum().groupby(kind).shift(fill_value=0)
    counts = errors.notna().groupby(kind).cumsum().groupby(kind).shift(fill_value=0)
    return np.sqrt((_FIRST_DEVIATION**2 + squares) / (1 + counts))
