"""A long frame of light curves as a panel: which columns say what, and folding."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.grid import Rows, read_rows
from narrows.data.panel import Panel, Schema
from narrows.data.time import Clock, Step, Timeline
from narrows.data.uneven import FOLD_COLUMNS, LightCurves, fold, format1, wavelength_rank
from narrows.errors import InputError
from narrows.io import Facts, LongFrame
from narrows.io.cells import TEXT
from narrows.io.names import BAND, error_of, matching, per_day
from narrows.io.options import listing
from narrows.ragged import Ints, owners

MAX_BANDS = 64
# Names for working columns, which no user's column is likely to have.
_ERRORS = " errors"
_BANDS = " bands"
# No Julian date has come near this.
_LATEST_DAY = 2_600_000
# No survey lasts this many days.
_LONGEST_SURVEY = 100_000
# Magnitudes lie within this of 0, so unnamed values that mostly lie beyond it are fluxes.
_MAGNITUDES = 40
# So are those that mostly lie within this of 0, as fluxes in physical units do,
_TINY = 1e-4
# and those whose levels are within this of 1, as normalised fluxes are.
_NORMALISED = 0.02


def band_by_band(long: LongFrame, schema: Schema) -> tuple[pd.DataFrame, Schema]:
    """Make each band a series, such as ``1234/g``, unless folding is to join them.

    Bands differ in level, so nothing else may mix them. An `id_col` of several names joins those.
    """
    frame = long.frame
    if isinstance(schema.id_col, list | tuple):
        keys = list(schema.id_col)
        schema = replace(schema, id_col=Schema.id_col)
        if long.facts.layout == "nested":  # Unnesting has joined them.
            return frame, schema
        if absent := [key for key in keys if key not in frame]:
            raise InputError(f"There is no column {absent[0]!r}, which id_col= names.")
    else:
        keys = [schema.id_col, _band_to_part(long, schema)]
        if not all(key in frame for key in keys) or frame[keys[1]].nunique() < 2:
            return frame, schema
    first, *rest = (frame[key].astype(TEXT).fillna("") for key in keys)
    ids = first.str.cat([part.array for part in rest], sep="/") if rest else first
    return frame.assign(**{schema.id_col: ids}), schema


def _band_to_part(long: LongFrame, schema: Schema) -> str | None:
    """The column that `read` took for the band, or else one of filters that vary within an id."""
    if schema.fold and not schema.format1_:
        return None
    if long.facts.band or schema.format1_:
        return long.facts.band
    frame = long.frame
    free = [name for name in frame if isinstance(name, str) and name not in schema.described]
    for name in matching(free, BAND) if schema.id_col in frame else ():
        filters = all(wavelength_rank(str(band)) < np.inf for band in frame[name].dropna().unique())
        if filters and frame.groupby(schema.id_col, observed=True)[name].nunique().max() > 1:
            return name
    return None


def folded(frame: pd.DataFrame, facts: Facts, schema: Schema) -> Panel:
    """A series for each object, with its observations as `curves`."""
    if schema.format1_:
        return _as_in_format1(read_rows(frame, schema))
    value = facts.value if facts.value and schema.targets == ["y"] else str(schema.targets[0])
    free = [str(name) for name in frame if name not in (schema.id_col, *schema.targets)]
    errors = [facts.error] if facts.error in free else error_of(value, free)
    error_col = schema.error_col or _only(errors, "the error", "error_col")
    band_col = schema.band_col or _only(matching(free, BAND), "the band", "band_col")
    for option, name in ("error_col", error_col), ("band_col", band_col):
        if name is not None and name not in frame:
            raise InputError(f"There is no column {name!r}, which {option}= names.")
    extra = {_ERRORS: _errors(frame, error_col), _BANDS: _bands(frame, band_col)}
    rows = read_rows(frame.assign(**extra), replace(schema, past_cols=list(extra)))
    band = pd.Categorical(rows.covariates[_BANDS])
    curves = LightCurves(
        _days(rows, facts, schema.time_col),
        rows.values[:, 0],
        np.asarray(rows.covariates[_ERRORS]),
        band.codes.astype(np.int64),
        rows.offsets,
        tuple(band.categories),
        _are_magnitudes(rows, schema, f"{value} {error_col}"),
        rows.clock.dated,
    )
    values, offsets, curves = fold(
        curves, rows.values[:, 1:], _periods(rows, schema), schema.n_jobs
    )
    static = rows.static.drop(columns=error_col or [], errors="ignore")
    return _panel(rows, values, offsets, static.assign(**curves.traits[FOLD_COLUMNS]), curves)


def _as_in_format1(rows: Rows) -> Panel:
    days = rows.times if rows.clock.numeric else rows.times / rows.clock.day
    values, offsets, traits = format1.fold(days.astype(np.float64), rows.values, rows.offsets)
    return _panel(rows, values, offsets, rows.static.assign(**traits), None)


def _panel(
    rows: Rows, values: NDArray, offsets: Ints, static: pd.DataFrame, curves: LightCurves | None
) -> Panel:
    timeline = Timeline.starting(Step(), Clock(), np.zeros(len(rows.ids), dtype=np.int64))
    return Panel(values, offsets, rows.ids, timeline, static, curves=curves)


def _only(found: list[str], role: str, option: str) -> str | None:
    if len(found) > 1:
        raise InputError(f"Any of {listing(found)} could be {role}. Name one with {option}=.")
    return found[0] if found else None


def _errors(frame: pd.DataFrame, name: str | None) -> NDArray | float:
    if name is None:
        return np.nan
    try:
        return frame[name].to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(f"Column {name!r} is to hold errors, but not all are numbers.") from None


def _bands(frame: pd.DataFrame, name: str | None) -> pd.Categorical:
    """Each row's band by name. Rows without one form a band of their own, whose name is empty."""
    if name is None:
        return pd.Categorical.from_codes(np.zeros(len(frame), np.int8), [""])
    codes, found = pd.factorize(frame[name], use_na_sentinel=False)
    if len(found) > MAX_BANDS:
        raise InputError(
            f"Column {name!r} has {len(found):,} bands, and the limit is {MAX_BANDS}. Name the "
            "right column with band_col=."
        )
    names = [_band_name(band) for band in found]
    in_order = sorted(set(names), key=lambda band: (wavelength_rank(band), band))
    return pd.Categorical(names, in_order)[codes]


def _band_name(band: object) -> str:
    if isinstance(band, bytes):
        band = band.decode(errors="replace")
    return "" if pd.isna(band) else str(band).strip().removesuffix(".0")


def _days(rows: Rows, facts: Facts, column: str) -> NDArray[np.float64]:
    """The times in days. Numbers are days, unless a header or their column's name says not."""
    if not rows.clock.numeric:
        return rows.times / rows.clock.day
    name = facts.time or column
    if units := facts.per_day or per_day(name):
        return rows.times / units
    days = rows.times.astype(np.float64)
    firsts = days[rows.offsets[:-1]]
    lasts = days[rows.offsets[1:] - 1]
    if (odd := (lasts > _LATEST_DAY) | (lasts - firsts > _LONGEST_SURVEY)).any():
        at = odd.argmax()
        raise InputError(
            f"With fold=True, numbers in {name!r} are days, but {rows.name(rows.offsets[at])} runs "
            f"from {firsts[at]:.10g} to {lasts[at]:.10g}. Give days or dates, or put the unit in "
            "the column's name, as in 'time (s)'."
        )
    return days


def _are_magnitudes(rows: Rows, schema: Schema, names: str) -> bool:
    """As the user says, or the columns' names, or the fitted map, or else the values' sizes."""
    if schema.magnitudes is not None:
        return bool(schema.magnitudes)
    if named := re.search("mag|flux|rate|count", names.casefold()):
        return named[0] == "mag"
    if schema.magnitudes_ is not None:
        return schema.magnitudes_
    values = pd.Series(rows.values[:, 0])
    levels = values.groupby(owners(rows.offsets)).median()
    size = values.abs().quantile(0.75)
    return not (size > _MAGNITUDES or size < _TINY or (levels - 1).abs().median() < _NORMALISED)


def _periods(rows: Rows, schema: Schema) -> NDArray[np.float64]:
    """The user's periods, with NaN for those that are left to the search."""
    if schema.period_col is None:
        return np.full(len(rows.ids), np.nan)
    if schema.period_col not in rows.static:
        raise InputError(
            f"period_col= names {schema.period_col!r}, which has to be a column with one value "
            "for each object."
        )
    column = rows.static[schema.period_col]
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    periods = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if (bad := column.notna().to_numpy() & ~((periods > 0) & (periods < np.inf))).any():
        raise InputError(
            f"{rows.name(rows.offsets[bad.argmax()]).capitalize()} has the period "
            f"{column.iloc[bad.argmax()]} in {schema.period_col!r}. Give a positive number of "
            "days, or leave it blank to have it sought."
        )
    return periods
