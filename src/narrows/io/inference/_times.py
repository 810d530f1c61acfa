"""Turning a column into times: dates in the usual spellings, or plain numbers."""

from __future__ import annotations

import re
import warnings

import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from narrows.errors import InputError
from narrows.io.cells import cast, is_text, kind_of, refuse, to_numbers
from narrows.io.options import Options

_OFFSET = r"([0-9]:[0-9.]+) ?(?:Z|UTC|[-+][0-9]{2}(?::?[0-9]{2})?)$"
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
# Spellings that pandas does not guess.
_SPELLINGS = (
    *(
        f"{a}{mark}{b}{mark}{year}{clock}"
        for a, b in (("%d", "%m"), ("%m", "%d"), ("%d", "%b"))
        for year in ("%Y", "%y")
        for mark in "/.-"
        for clock in _CLOCKS
    ),
    *("%b-%y", "%b %Y", "%B %Y", "%b-%Y", "%Y %b", "%Y-%b", "%m/%Y", "%m-%Y", "%YM%m"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%G-W%V-%u"),
)
_LAST_SHORT_YEAR = 2045


def to_times(column: pd.Series, options: Options) -> pd.Series:
    """Return a column as datetimes, durations or numbers, or refuse the first cell that is none."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(column.cat.categories.dtype)
    if isinstance(column.dtype, pd.PeriodDtype):
        times = column.dt.to_timestamp()
    elif not is_text(column):
        times = column
    elif kind_of(column) == "number":
        times = cast(column, pa.int64())
        times = _whole(to_numbers(column, options.decimal)) if times is None else times
    else:
        times = cast(column, pa.timestamp("us"))
        times = _parse(column, options.dayfirst) if times is None else times
    if times.hasnans:
        refuse(column, times.isna(), "is not a time. Correct or remove that row.")
    return _coded_dates(times, str(column.name).lower()) if times.dtype.kind in "iuf" else times


def _whole(numbers: pd.Series) -> pd.Series:
    return (
        numbers.astype("int64") if ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all() else numbers
    )


def _coded_dates(numbers: pd.Series, name: str) -> pd.Series:
    """Decode numbers that spell dates (20240131) or that a date column counts, else keep them."""
    low, high = numbers.min(), numbers.max()
    dated = re.search("date|datum|stamp|unix|month", name)
    # A spreadsheet's days for 1954 to 2036. Modified Julian dates have been larger since 1995.
    if dated and low >= 20_000 and high < 50_000 and "stamp" not in name:
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30").dt.round("s")
    for spelling, scale in (("%Y%m%d%H", 10**6), ("%Y%m%d", 10**4), ("%Y%m", 100)):
        if 1700 * scale <= low and high < 2200 * scale and (dated or scale == 10**4):
            codes, distinct = numbers.factorize()
            dates = pd.to_datetime(distinct.astype(str), format=spelling, errors="coerce")
            if not dates.hasnans:
                return pd.Series(dates[codes], numbers.index)
    for unit, scale in (("s", 1), ("ms", 10**3), ("us", 10**6), ("ns", 10**9)):
        if dated and 3e8 * scale <= low and high < 4e9 * scale:
            return pd.to_datetime(numbers, unit=unit)
    return numbers


def _parse(column: pd.Series, dayfirst: bool | None) -> pd.Series:
    """Parse each distinct text once, all under one spelling."""
    codes, distinct = column.factorize()
    text = distinct.str.strip().str.replace(r"^(\d{4})-?W(\d\d)$", r"\1-W\2-1", regex=True)
    if text.str.fullmatch(r"[0-9]+ days?|(?:[0-9]+ days? )?[0-9]+:[0-9]{2}(?::[0-9.]+)?").all():
        times = pd.to_timedelta(text.str.replace(r"^(\d+:\d+)$", r"\1:00", regex=True))
    elif text.str.fullmatch(r"[0-9]{4}[- ]?[Qq][1-4]|[Qq][1-4][- ][0-9]{4}").all():
        quarters = text.str.replace(r"^([Qq].).(.*)", r"\2\1", regex=True).str.replace(" ", "")
        times = pd.PeriodIndex(quarters, freq="Q").to_timestamp()
    else:
        times = _dates(text.str.replace(_OFFSET, r"\1", regex=True), dayfirst, column.name)
        times = _with_zone(times, text)
    return pd.Series(times.take(codes, allow_fill=True, fill_value=pd.NaT), column.index)


def _dates(text: pd.Index, dayfirst: bool | None, name: object) -> pd.DatetimeIndex:
    """Parse under the spelling that fits most cells, with NaT for the others."""
    readings = {
        spelling: _read_as(text, spelling)
        for spelling in _spellings(text[0], dayfirst)
        if spelling == "ISO8601" or not _read_as(text[:1], spelling).hasnans
    }
    fewest = min(times.isna().sum() for times in readings.values())
    best, *others = (times for times in readings.values() if times.isna().sum() == fewest)
    for other in others:
        if not fewest and (differ := best != other).any():
            raise InputError(
                f"column {name!r}: {text[differ.argmax()]!r} could have the day or the month "
                "first. Say which with dayfirst=True or dayfirst=False."
            )
    return best


def _spellings(first: str, dayfirst: bool | None) -> list[str]:
    with warnings.catch_warnings(action="ignore"):  # It warns when the order is not as asked.
        guesses = [guess_datetime_format(first, dayfirst=order) for order in (False, True)]
    if re.match(r"\d{4}", first):
        dayfirst = False
    elif dayfirst is None and re.match(r"\d\d?\.\d\d?\.", first):
        dayfirst = True
    barred = {None: "$^", True: "%m.%d", False: "%d.%m"}[dayfirst]
    return ["ISO8601", *(s for s in (*guesses, *_SPELLINGS) if s and not re.search(barred, s))]


def _read_as(text: pd.Index, spelling: str) -> pd.DatetimeIndex:
    times = pd.to_datetime(text, format=spelling, errors="coerce", utc=True).tz_localize(None)
    if " %H" in spelling or " %I" in spelling:  # Spreadsheets leave the clock off at midnight.
        days = _read_as(text, re.split(" %[HI]", spelling)[0])
        times = times.where(times.notna(), days)
    if "%y" in spelling:
        times = times.where(times.year <= _LAST_SHORT_YEAR, times - pd.DateOffset(years=100))
    return times


def _with_zone(local: pd.DatetimeIndex, text: pd.Index) -> pd.DatetimeIndex:
    """Apply the offsets from UTC that the text carries, if it does."""
    zoned = text.str.contains(_OFFSET.replace("(", "(?:", 1))
    if not zoned.any():
        return local
    suffixes = text.str.replace(r"^.*[0-9]:[0-9.]+ ?(Z|UTC|[-+])", r"\1", regex=True)
    zones = {
        suffix: pd.to_datetime(f"2000-01-01 00:00{suffix}", errors="coerce").tzinfo
        for suffix in suffixes[zoned].unique()
    }
    shifts = pd.to_timedelta(suffixes.map({s: z.utcoffset(None) for s, z in zones.items() if z}))
    instants = (local - shifts).tz_localize("UTC")
    if instants.hasnans:
        return instants
    if shifts.nunique() == 1:
        return instants.tz_convert(next(iter(zones.values())))
    # One local time of day under changing offsets is a local calendar; anything else steps in UTC.
    daily = local.is_unique and (local - local.normalize()).nunique() == 1
    return local if daily else instants
