"""A long frame as rows grouped by series and sorted by time."""

import re
import warnings
from dataclasses import dataclass, replace
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.grid._cells import as_covariate, as_numbers
from narrows.data.panel import Covariate, Schema
from narrows.data.time import Clock, read_times
from narrows.data.uneven import combined
from narrows.errors import InputError, NarrowsWarning
from narrows.io import localize
from narrows.io.cells import has_blanks
from narrows.io.options import listing
from narrows.ragged import Ints, offsets_of, owners, stable_order, within

_MOST_COLUMNS_SHOWN = 12
# Identical rows are a slip up to this share of all. More are events, such as sales.
_FEW_REPEATS_SHARE = 0.02
# A small table may have up to this many,
_FEW_REPEATS = 10
# if there are this many rows for each.
_ROWS_PER_REPEAT = 6
# Whether each id's rows lie together shows in this many rows.
_FIRST_ROWS = 1_000
# Whether times have a time of day shows in this many.
_FIRST_TIMES = 100
# Summer time ends at these hours.
_NIGHT_HOURS = (23, 0, 1, 2, 3)
# Of the zones whose clocks change at the same time, a message names one of these if it can.
_POPULOUS_ZONES = ("Europe/Berlin", "Europe/London", "America/New_York", "Australia/Sydney")


@dataclass(frozen=True)
class Rows:
    """Series not yet on a grid: none is empty, and times rise within each."""

    ids: pd.Index
    offsets: Ints
    times: NDArray
    clock: Clock
    values: NDArray[np.float64]
    covariates: dict[str, Covariate]
    static: pd.DataFrame

    def select(self, rows: Ints, offsets: Ints) -> "Rows":
        return replace(
            self,
            offsets=offsets,
            times=self.times[rows],
            values=self.values.take(rows, axis=0),
            covariates={name: column[rows] for name, column in self.covariates.items()},
        )

    def where(self, mask: NDArray[np.bool_]) -> "Rows":
        """The rows of a mask that leaves no series empty."""
        kept = np.flatnonzero(mask)
        return self.select(kept, np.searchsorted(kept, self.offsets))

    def repeats(self) -> NDArray[np.bool_]:
        """Whether each row has the series and the time of the one before it."""
        return np.append(False, (self.times[1:] == self.times[:-1]) & within(self.offsets))

    def has_value(self) -> NDArray[np.bool_]:
        """Whether each row has a value in any channel. With no channels, all rows count."""
        blank = np.isnan(self.values)
        return ~np.asarray(blank.all(axis=1)) if blank.any() else np.ones(len(blank), bool)

    def combine(self, how: str) -> "Rows":
        """One row for each series and time. Covariates are averaged."""
        firsts = np.flatnonzero(~self.repeats())
        return replace(
            self,
            offsets=np.searchsorted(firsts, self.offsets),
            times=self.times[firsts],
            values=combined(self.values, firsts, how),
            covariates={name: combined(c, firsts, "mean") for name, c in self.covariates.items()},
        )

    def pooled(self) -> "Rows":
        """The distinct times of all series, as one series with no values."""
        times = np.sort(pd.unique(self.times))
        offsets = np.array([0, len(times)])
        values = np.empty((len(times), 0))
        return Rows(self.ids[:1], offsets, times, self.clock, values, {}, self.static[:1])

    def name(self, row: int | np.integer) -> str:
        """The series of a row, for a message."""
        series = np.searchsorted(self.offsets, row, side="right") - 1
        return f"series {self.ids[series : series + 1].tolist()[0]!r}"


def read_rows(frame: pd.DataFrame, schema: Schema, quiet: bool = False) -> Rows:
    """Validate a long pandas frame. It is sorted only if it is out of order."""
    frame = _without_blank_rows(_with_keys(frame, schema), schema)
    if schema.timezone is not None:
        frame = _in_zone(frame, schema, schema.timezone)
    ids, offsets, series = _group(frame[schema.id_col])
    times, clock = read_times(frame[schema.time_col])
    order = _sorting(series, offsets, times)
    used = {schema.id_col, schema.time_col, *schema.targets}
    others = frame[[name for name in frame.columns.drop_duplicates(keep=False) if name not in used]]
    static = _static(others, ids, order, offsets, schema)
    channels = [as_numbers(frame[name]) for name in schema.targets]
    if len(channels) == 1:
        values = channels[0][:, None]
    else:
        values = np.column_stack([*channels, np.empty((len(frame), 0))])
    covariates = {name: as_covariate(frame[name]) for name in schema.covariates}
    rows = Rows(ids, offsets, times, clock, values, covariates, static)
    rows = rows if order is None else rows.select(order, offsets)
    if schema.fold or schema.resample is not None:
        return rows
    if schema.agg is not None:
        return rows.combine(schema.agg)
    return _without_repeats(rows, quiet) if order is not None and rows.repeats().any() else rows


def _with_keys(frame: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Check the columns, and supply an id or a time where its absence can mean only one thing."""
    keys = [schema.id_col, schema.time_col]
    if levels := [name for name in keys if name in frame.index.names and name not in frame]:
        frame = frame.reset_index(levels)
    timed = pd.DatetimeIndex | pd.TimedeltaIndex | pd.PeriodIndex
    if schema.time_col not in frame and isinstance(frame.index, timed):
        frame = frame.reset_index(names=schema.time_col)
    named = [*schema.targets, *schema.covariates, *schema.statics]
    if repeated := [name for name in named if [*keys, *named].count(name) > 1]:
        raise InputError(f"Column {repeated[0]!r} is named for two roles. Give it one.")
    if len(frame) == 0:
        raise InputError("The data has no rows.")
    for name in [*keys, *named]:
        if (frame.columns == name).sum() > 1:
            raise InputError(f"The frame has several columns called {name!r}. Rename all but one.")
    for name in schema.targets:
        _require(frame, name, "target_col")
    _require_others(frame, schema)
    unexplained = [str(name) for name in frame if name not in (*keys, *named)]
    if schema.id_col not in frame:
        id_like = any(re.search(r"(^|[_ ])(id|series)$", name, re.I) for name in unexplained)
        if schema.id_col != Schema.id_col or id_like:
            _require(frame, schema.id_col, "id_col")
        frame = frame.assign(**{schema.id_col: schema.targets[0] if schema.targets else "y"})
    if schema.time_col not in frame:
        if schema.time_col != Schema.time_col or unexplained:
            _require(frame, schema.time_col, "time_col")
        frame = frame.assign(**{schema.time_col: frame.groupby(schema.id_col).cumcount().array})
    return frame


def _require(frame: pd.DataFrame, name: str, option: str) -> None:
    if name not in frame:
        shown = ", ".join(map(repr, frame.columns[:_MOST_COLUMNS_SHOWN]))
        more = ", ..." if frame.shape[1] > _MOST_COLUMNS_SHOWN else ""
        remedy = f" Name the right one with {option}=."
        if option == "target_col":
            remedy += " A frame holds one value a row: melt a wide one, or pass it as an array."
        raise InputError(f"There is no column {name!r}; the columns are {shown}{more}.{remedy}")


def _require_others(frame: pd.DataFrame, schema: Schema) -> None:
    """A reader renames the id, the time and the values, so the message does not list those."""
    for name in (*schema.covariates, *schema.statics):
        if name not in frame:
            main = (schema.id_col, schema.time_col, *schema.targets)
            others = [column for column in frame if column not in main]
            raise InputError(
                f"There is no column {name!r}, which the model needs. Add it. Besides ids, times "
                f"and values, the columns are: {listing(others, _MOST_COLUMNS_SHOWN) or 'none'}."
            )


def _without_blank_rows(frame: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    for name in (schema.id_col, schema.time_col):
        if not has_blanks(frame[name]):
            continue
        blank = frame[name].isna().to_numpy()
        orphans = blank & frame[schema.targets].notna().any(axis=1).to_numpy()
        if orphans.any() or blank.all():
            raise InputError(
                f"Row {frame.index[orphans.argmax()]} has no {name!r}. Fill it in or drop the row."
            )
        frame = frame[~blank]
    return frame


def _in_zone(frame: pd.DataFrame, schema: Schema, zone: str) -> pd.DataFrame:
    times, clock = read_times(frame[schema.time_col])
    is_blank = frame[schema.targets].isna().all(axis=1)
    local = localize(pd.Series(clock.index(times)), frame[schema.id_col], zone, is_blank)
    frame = frame.copy(deep=False)
    frame[schema.time_col] = local.array
    return frame[local.notna().to_numpy()]


def _changes(column: pd.Series) -> NDArray[np.bool_]:
    """Whether each row differs from the one before it. Blanks equal each other."""
    items = column.array
    if not has_blanks(column):
        return np.asarray(items[1:] != items[:-1], dtype=bool)
    codes, _ = column.factorize()
    return codes[1:] != codes[:-1]


def _group(column: pd.Series) -> tuple[pd.Index, Ints, Ints | None]:
    """The ids, their offsets, and the series of each row (None if those of each are together)."""
    # Runs of one id are cheaper to find than to hash.
    if _changes(column.iloc[:_FIRST_ROWS]).sum() < _FIRST_ROWS / 2:
        starts = np.flatnonzero(np.concatenate([[True], _changes(column)]))
        if (ids := pd.Index(column.iloc[starts]).rename(None)).is_unique:
            return ids, np.append(starts, len(column)), None
    codes, ids = pd.factorize(column)
    return ids.rename(None), offsets_of(np.bincount(codes)), codes


def _static(
    frame: pd.DataFrame, ids: pd.Index, order: Ints | None, offsets: Ints, schema: Schema
) -> pd.DataFrame:
    """The columns that are constant within every series."""
    static = {}
    for name, column in frame.items():
        if name in schema.covariates or not pd.api.types.is_scalar(column.iloc[0]):
            continue
        column = column if order is None else column.iloc[order]
        # Most columns that vary do so in the first series already.
        varies = _changes(column.iloc[: offsets[1]]).any()
        if not (varies or (_changes(column) & within(offsets)).any()):
            static[name] = column.array[offsets[:-1]]
        elif name in schema.kept:
            raise _changing_error(column, ids, offsets, schema)
    return pd.DataFrame(static, index=pd.RangeIndex(len(offsets) - 1))


def _changing_error(column: pd.Series, ids: pd.Index, offsets: Ints, schema: Schema) -> InputError:
    """Why a column that has to be constant within each series is not."""
    row = int((_changes(column) & within(offsets)).argmax())
    name = ids[owners(offsets)[[row]]].tolist()[0]
    option = "static_cols=" if column.name in schema.statics else "hierarchy="
    cells = column.iloc[row : row + 2]
    if cells.hasnans:
        return InputError(
            f"Series {name!r} has a blank {column.name!r} in some rows, and {option} needs it in "
            "all. Fill it in."
        )
    before, after = cells.tolist()
    return InputError(
        f"Column {column.name!r} changes within a series, so it cannot be in {option}: {name!r} "
        f"goes from {before!r} to {after!r}. Correct it, or name it in future_cols= or past_cols=."
    )


def _sorting(series: Ints | None, offsets: Ints, times: NDArray) -> Ints | None:
    """The stable order by series and time; None if the rows are in it, and no time repeats."""
    if series is None:
        if not ((times[1:] <= times[:-1]) & within(offsets)).any():
            return None
        series = owners(offsets)
    elif (times[1:] >= times[:-1]).all():
        return stable_order(series)
    ranks, distinct = pd.factorize(times, sort=True)
    return stable_order(series * len(distinct) + ranks)


def _without_repeats(rows: Rows, quiet: bool) -> Rows:
    """Drop a few identical rows. Refuse many, or any that differ."""
    rows = _without_blank_twins(rows)
    mask = rows.repeats()
    if not mask.any():
        return rows
    repeats = np.flatnonzero(mask)
    differ = np.zeros(len(repeats), dtype=bool)
    for column in [*rows.values.T, *rows.covariates.values()]:
        first, second = (pd.Series(column[repeats - back]) for back in (1, 0))
        differ |= (first.ne(second) & (first.notna() | second.notna())).to_numpy()
    row = repeats[differ.argmax()]
    where = f"{rows.name(row)} at {rows.clock.show(rows.times[row])}"
    if differ.any() and (zone := _zone_repeating(rows, repeats[differ])):
        raise InputError(
            f"There are two rows for {where}, as at the clock change that ends summer time. Name "
            f"the zone, such as timezone={zone!r}, or combine such rows with agg=."
        )
    few = max(1, min(_FEW_REPEATS, len(mask) / _ROWS_PER_REPEAT), _FEW_REPEATS_SHARE * len(mask))
    if differ.any() or len(repeats) > few:
        which = "different rows" if differ.any() else "rows"
        raise InputError(
            f"There are two {which} for {where}, and "
            f"{len(repeats):,} such repeats in all. Combine them with agg=, such as agg='sum' if "
            "a row is a sale, or agg='first' if it is a copy. If they are of different series, "
            "name the column that says so with id_col=."
        )
    if not quiet:
        message = f"Left out {len(repeats):,} rows that repeat others, such as that of {where}."
        warnings.warn(message, NarrowsWarning, stacklevel=6)
    return rows.where(~mask)


def _without_blank_twins(rows: Rows) -> Rows:
    """Drop the rows with no value, such as a log's notes, at a time that has a row with one."""
    is_first = ~rows.repeats()
    has_value = rows.has_value()
    time_has_value = np.logical_or.reduceat(has_value, np.flatnonzero(is_first))
    return rows.where(has_value | ~time_has_value[is_first.cumsum() - 1])


def _zone_repeating(rows: Rows, repeats: Ints) -> str | None:
    """A zone whose clocks show all these local times twice, if there is one."""
    clock = rows.clock
    if not clock.dated or clock.zone or not (rows.times[:_FIRST_TIMES] % clock.day).any():
        return None
    times = clock.index(pd.unique(rows.times[repeats]))
    if not times.hour.isin(_NIGHT_HOURS).all():
        return None
    for zone in (*_POPULOUS_ZONES, *sorted(available_timezones())):
        if times.tz_localize(zone, ambiguous="NaT", nonexistent="shift_forward").isna().all():
            return zone
    return None
