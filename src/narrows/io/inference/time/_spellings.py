"""Turning one column into times, under one spelling for all its cells."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import CLOCK, YEAR, cast, is_text, refuse
from narrows.io.inference._numbers import decimal_shown, to_numbers
from narrows.io.inference.time._periods import PERIOD_CODES, from_period_codes, from_period_names
from narrows.io.options import ReadOptions

_OFFSET = r"([0-9]:[0-9.]+) ?(?:Z|UTC|GMT|(?:UTC|GMT)?[-+][0-9]{2}(?::?[0-9]{2})?)$"
_NUMBER = r"\s*[-+]?\d*(?:[.,]\d{3})*(?:[.,]\d*)?(?:[eE][-+]?\d+)?\s*"
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H")
# Spellings that pandas does not guess.
_DAYS = [
    *(
        f"{a}{m}{b}{m}{y}"
        for a, b in (("%d", "%m"), ("%m", "%d"))
        for y in ("%Y", "%y")
        for m in "/.-"
    ),
    *(f"{y}{m}%m{m}%d" for y in ("%Y", "%y") for m in "/.-"),
    *(f"%d{m}{b}{m}{y}" for b in ("%b", "%B") for y in ("%Y", "%y") for m in ("-", " ", "/", "")),
    *(f"{b}{m}%d{m}{y}" for b in ("%b", "%B") for y in ("%Y", "%y") for m in "- "),
    *("%Y-%b-%d", "%Y%m%d", "%Y年%m月%d日", "%G-W%V-%u"),
]
_MONTHS = [
    *(f"{b}{m}{y}" for b in ("%b", "%B") for y in ("%Y", "%y") for m in ("-", " ", "/", "")),
    *("%Y %b", "%Y-%b", "%Y %B", "%y-%b", "%m/%Y", "%m-%Y", "%m.%Y", "%Y.%m", "%Y/%m", "%Y年%m月"),
]
_LAST_SHORT_YEAR = 2045
_UNIX = {"unix-s": 1, "unix-ms": 10**3, "unix-us": 10**6, "unix-ns": 10**9}
_DIGITS = {"%Y%m%d%H%M%S": 14, "%Y%m%d%H%M": 12, "%Y%m%d%H": 10, "%Y%m%d": 8, "%Y%j": 7}
# What says that a column counts something other than days, or days of another era.
_COUNTER = r"step|idx|index|sample|frame|jd|julian|(?<![a-z])(?:[mun]?s|sec|seconds|min|h)\b"


def to_times(column: pd.Series, options: ReadOptions) -> tuple[pd.Series, str | None]:
    """Return a column as datetimes, durations or numbers, and the `time_format` that reads it."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(column.cat.categories.dtype)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    elif column.dtype == object:  # Times of day, which Arrow hands over as Python's.
        column = column.astype("string[pyarrow]")
    times, spelling = column, options.time_format
    numeric = column.dtype.kind in "iuf"
    if is_text(column) and spelling in (None, "ISO8601"):
        numeric = _are_numbers(column)
        if not numeric and (iso := cast(column, pa.timestamp("us"))) is not None:
            times, spelling = iso, "ISO8601"
    if numeric or (is_text(times) and spelling in ("number", "serial", *_UNIX, *PERIOD_CODES)):
        times, spelling = _from_numbers(column, options)
    elif is_text(times):
        codes, distinct = column.factorize()
        parsed, spelling = _from_text(distinct, options, str(column.name))
        times = pd.Series(parsed.array.take(codes, allow_fill=True), column.index)
    if times.hasnans:
        hint = ", or give the spelling with time_format=" if times.isna().mean() > 0.5 else ""
        refuse(column, times.isna(), f"is not a time. Correct or remove that row{hint}.")
    return times, spelling


def _are_numbers(column: pd.Series) -> bool:
    """Whether times are plain numbers, and not dotted, as 01.2024, 2024.10 or 31.01, or noted."""
    # Cell by cell, since a strided slice would first join all of the column's chunks.
    rows = [*range(len(column))[:24], *range(0, len(column), len(column) // 20 + 1)]
    some = [cell for row in rows if isinstance(cell := column.iloc[row], str)]

    def are(pattern: str, share: float = 0.99) -> bool:
        return sum(bool(re.fullmatch(pattern, cell)) for cell in some) > share * len(some)

    unpadded = are(rf"{YEAR}\.(?:[1-9]|1[0-2])") and are(r".*\.10", 0)
    dotted = are(rf"\d\d?\.{YEAR}") or (are(r"\d\d\.\d\d") and are("0.*", 0)) or unpadded
    return are(_NUMBER, 0.5) and not dotted and not (are(YEAR) and column.str.len().max() > 4)


def _from_numbers(column: pd.Series, options: ReadOptions) -> tuple[pd.Series, str]:
    """Decode numbers that spell dates or count from an epoch, and keep any others."""
    numbers = cast(column, pa.int64()) if is_text(column) else column
    if numbers is None:
        numbers = to_numbers(
            column, ReadOptions(decimal=decimal_shown(column[:1000].dropna()) or options.decimal)
        )
        if ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all():
            numbers = numbers.astype("int64")
    if numbers.hasnans:
        return numbers, "number"
    given = options.time_format
    for spelling in [given] if given else _number_spellings(numbers, str(column.name)):
        if spelling != "number":
            codes, distinct = numbers.factorize()
            times = _decode(distinct, spelling)
            if given or not times.hasnans:
                return pd.Series(times[codes], column.index), spelling
    if (
        not given
        and numbers.dtype.kind == "i"
        and names.is_called(str(column.name), ".*date|week|month|year")
    ):
        gaps = np.diff(np.unique(numbers))
        coded = (
            numbers.max() < 100
            if names.part_called(str(column.name)) == "year"
            else numbers.min() > 1000
        )
        if coded and len(gaps) and gaps.max() > 40 * gaps.min():
            raise InputError(
                f"column {column.name!r}: numbers such as {numbers.iloc[0]} seem to spell dates. "
                "Say how, as with time_format='%y%m%d', or give time_format='number'."
            )
    return numbers, "number"


def _number_spellings(numbers: pd.Series, name: str) -> Iterator[str]:
    low, high, words = numbers.min(), numbers.max(), name.lower().replace("_", " ")
    counts, part = re.search(_COUNTER, words), names.part_called(name)
    for spelling, digits in _DIGITS.items():
        if 1700 <= low / 10 ** (digits - 4) <= high / 10 ** (digits - 4) < 2200:
            # A few Unix times of the 2020s can pass for hours of the 1700s.
            yield from [] if counts or (digits == 10 and low < 1.9e9) else [spelling]
    for spelling, scale in _UNIX.items():
        unit = counts[0] if counts and counts[0] in ("ms", "us", "ns") else spelling[5:]
        if 3e8 * scale <= low <= high < 4e9 * scale and spelling == f"unix-{unit}":
            yield spelling
    if not counts:
        # Week 1 to 12 of one year could be months, unless the name says otherwise.
        yield from (code for code in PERIOD_CODES if part != "week" or code != "yyyymm")
        # A spreadsheet's days for 1954 to 2036. Modified Julian dates have been larger since 1995.
        least = 367 if names.is_called(name, ".*date") else 20_000
        if least <= low and 20_000 <= high < 50_000 and not names.is_unnamed(name):
            yield "serial"


def _decode(numbers: pd.Index, spelling: str) -> pd.DatetimeIndex:
    if spelling in PERIOD_CODES:
        return from_period_codes(numbers.to_numpy(float), spelling)
    if spelling == "serial":
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30", errors="coerce").round("s")
    if spelling in _UNIX:
        times = pd.to_datetime(numbers, unit=spelling[5:], errors="coerce")
        return times.round("us") if numbers.dtype.kind == "f" else times
    width = len(pd.Timestamp(0).strftime(spelling))  # A leading zero is lost in a number.
    return _read_as(numbers.astype(str).str.zfill(width), spelling)


def _from_text(text: pd.Index, options: ReadOptions, name: str) -> tuple[pd.Index, str]:
    """Parse each distinct text, with NaT for those that resist."""
    given, text = options.time_format, text.str.strip()
    if given and "%" in given and not (exact := _read_as(text, given)).hasnans:
        return exact, given
    # A span stands for its start, and a weekday or an ordinal's ending adds nothing.
    text = text.str.replace(r" (?:-|–|to) .*[0-9].*", "", regex=True)
    text = text.str.replace(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "", regex=True)
    if given in (None, "duration") and (durations := _durations(text)) is not None:
        return durations, "duration"
    if given in (None, "period") and (periods := from_period_names(text)) is not None:
        return periods, "period"
    local = text.str.replace(_OFFSET, r"\1", regex=True)
    local = local.str.replace(r"([0-9])(?:st|nd|rd|th)\b|(?i:(sep)t\b)|,( )", r"\1\2\3", regex=True)
    local = local.str.replace(r"([a-z])\. ", r"\1 ", regex=True)
    # The end of a day may be written as its hour 24.
    late = local.str.contains(r"[ T]24:00(?::00)?$")
    local = local.str.replace(r"([ T])24(:00(?::00)?)$", r"\g<1>00\2", regex=True)
    spelling = given or _find_spelling(local, options.dayfirst, name)
    times = _read_as(local, spelling) + pd.to_timedelta(late.astype(int), "D").as_unit("s")
    return _with_zone(times, text), spelling


def _durations(text: pd.Index) -> pd.TimedeltaIndex | None:
    """Read durations, and times of day as the time since midnight."""
    if not text.str.fullmatch(rf"(?i)\d+ days?|(?:\d+ days?,? )?{CLOCK}(?:-{CLOCK})?").mean() > 0.5:
        return None
    text = text.str.replace("-.*", "", regex=True).str.lower()
    late, twelve = text.str.endswith("pm"), text.str.contains(r"^12\D*(?::.*)?m$")
    text = text.str.replace(" ?[ap]m$|,( )", r"\1", regex=True).str.replace(",", ".")
    text = text.str.replace(r"^(\d+)$", r"\1:00", regex=True)
    text = text.str.replace(r"^(\d+:\d+)$", r"\1:00", regex=True)
    hours = pd.to_timedelta(12 * (late.astype(int) - twelve), "h").as_unit("s")
    return pd.to_timedelta(text, errors="coerce") + hours


def _find_spelling(text: pd.Index, dayfirst: bool | None, name: str) -> str:
    """Of the spellings that fit most cells, take the one under which the times are even."""
    readings = {spelling: _read_as(text, spelling) for spelling in _spellings(text, dayfirst)}
    fewest = min(times.isna().sum() for times in readings.values())
    readings = {s: times for s, times in readings.items() if times.isna().sum() == fewest}
    if fewest:
        return next(iter(readings))
    even = {spelling: times for spelling, times in readings.items() if _are_even(times)}
    usual = {spelling: times for spelling, times in readings.items() if spelling[:2] != "%y"}
    (spelling, best), *others = (even or usual or readings).items()
    for other, times in others:
        if (differ := best != times).any():
            swapped = (best.year == times.year).all()
            raise InputError(
                f"column {name!r}: {text[differ.argmax()]!r} could "
                + (
                    "have the day or the month first. Say which with dayfirst=True or "
                    "dayfirst=False."
                    if swapped
                    else f"be read in two ways. Give time_format={spelling!r} or {other!r}."
                )
            )
    days_as_years = (np.abs(np.diff(best.year)) == 1) & (np.diff(best.month) == 0)
    if (
        "%y" in spelling
        and "%d" not in spelling
        and 2 * days_as_years.sum() >= len(best)
        and best.year.min() > 2000
    ):
        raise InputError(
            f"column {name!r}: the number in {text[0]!r} could be a year or a day. Give "
            f"time_format={spelling!r} for years, or {spelling.replace('%y', '%d')!r} for days."
        )
    return spelling


def _are_even(times: pd.DatetimeIndex) -> bool:
    """Whether days follow each other with no long jump, and not yearly on some odd day."""
    days = times.normalize().unique().sort_values()
    gaps = np.diff(days.to_numpy("M8[D]")).astype(int)
    if len(gaps) == 0 or (np.median(gaps) > 300 and not days.day.isin([1, 30, 31]).all()):
        return False
    return bool(gaps.max() <= max(15, 3 * np.median(gaps) * (len(times) < 3 * len(days))))


def _spellings(text: pd.Index, dayfirst: bool | None) -> Iterator[str]:
    """ISO, and those that fit a cell near the middle: one near an end may be a slip."""
    yield "ISO8601"
    cell = max(text[max(0, len(text) // 2 - 1) :][:3], key=len)
    with warnings.catch_warnings(action="ignore"):  # It warns when the order is not as asked.
        guesses = [guess_datetime_format(cell, dayfirst=order) for order in (False, True)]
    barred = {None: r"^%m\.%d", True: "^%m.%d|^%y.%m", False: "^%d.%m|^%y.%m"}[dayfirst]
    listed = [*(day + clock for day in _DAYS for clock in _CLOCKS), *_MONTHS]
    marks = set(re.findall(r"[^\w\s]", cell))
    for spelling in dict.fromkeys(filter(None, [*guesses, *listed])):
        alike = set(re.findall(r"[^\w\s%]", spelling)) == marks
        if alike and re.search("%[yYG]", spelling) and not re.search(f"{barred}|%Y.?%d", spelling):
            with suppress(ValueError):
                pd.to_datetime(cell, format=spelling)
                yield spelling


def _read_as(text: pd.Index, spelling: str) -> pd.DatetimeIndex:
    if "%" in spelling and not re.search("%[yYG]", spelling):
        return _without_year(text, spelling)
    try:
        times = pd.to_datetime(text, format=spelling, errors="coerce", utc=True)
    except ValueError as error:
        raise InputError(f"time_format={spelling!r} cannot be used: {error}") from None
    times = times if "%z" in spelling else times.tz_localize(None)
    if times.hasnans and re.search(" %[HI]", spelling):  # Spreadsheets leave midnight off.
        times = times.where(times.notna(), _read_as(text, re.split(" %[HI]", spelling)[0]))
    if "%y" in spelling:
        times = times.where(times.year <= _last_year(times), times - pd.DateOffset(years=100))
    return times


def _last_year(times: pd.DatetimeIndex) -> int:
    """The latest year that two digits stand for. Years that run on through 45 are all past."""
    first = _LAST_SHORT_YEAR - 99
    years = np.unique((times.dropna().year - first) % 100)
    gaps = np.diff(years, append=years[:1] + 100)
    if len(years) < 2 or 5 * gaps[-1] > gaps.max():
        return _LAST_SHORT_YEAR
    return int(first + years[gaps.argmax()])


def _without_year(text: pd.Index, spelling: str) -> pd.DatetimeIndex:
    """Put days into 2001, or into 2000 if one is 29 February, and go on after each December."""
    leap = _read_as("2000 " + text, f"%Y {spelling}")
    turns = np.cumsum(np.diff(leap.month, prepend=leap.month[0]) < -6)
    extra = turns[(leap.month == 2) & (leap.day == 29)]
    years = pd.Index((2000 - extra[0] if len(extra) else 2001) + turns).astype(str)
    return _read_as(years + " " + text, f"%Y {spelling}")


def _with_zone(local: pd.DatetimeIndex, text: pd.Index) -> pd.DatetimeIndex:
    """Apply the offsets from UTC that the text carries, if it does."""
    zoned = text.str.contains(_OFFSET.replace("(", "(?:", 1))
    if not zoned.any():
        return local
    suffixes = text.str.replace(r"^.*?[0-9]:[0-9:.]+ ?(?:UTC|GMT|Z)?", "", regex=True).where(zoned)
    zones = {
        suffix: pd.to_datetime(f"2000-01-01 00:00{suffix or 'Z'}", errors="coerce").tzinfo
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


def localize(times: pd.Series, ids: pd.Series, zone: str) -> pd.Series:
    """Put times in a zone. Of an hour that occurs twice, a series' earlier row is summer time."""
    if times.dtype.kind != "M":
        raise InputError("timezone= needs dates with times of day, and these times are not dates.")
    if times.dt.tz is not None:
        return times.dt.tz_convert(zone)
    summer = times.dt.tz_localize(zone, ambiguous="NaT", nonexistent="shift_forward").notna()
    twice = pd.DataFrame({"id": ids.array, "time": times.array})[~summer.to_numpy()]
    backwards = len(times) > 1 and times.iloc[0] > times.iloc[-1]
    summer[~summer] = ~twice.duplicated(keep="last" if backwards else "first").to_numpy()
    local = times.dt.tz_localize(zone, ambiguous=summer.to_numpy(), nonexistent="NaT")
    if (absent := local.isna() & times.notna()).any():
        if (times.dropna() == times.dropna().dt.normalize()).all():  # Days start when they can.
            return times.dt.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
        raise InputError(
            f"{times[absent].iloc[0]} does not exist in {zone}, where clocks go forward then. "
            "If the times do not follow the clock changes, leave timezone= out."
        )
    return local
