"""Telling the tables that narrows writes from users' data, which no one name can do."""

from collections.abc import Iterable

#: The sheet of a workbook that holds the table. Any others only show it in another way.
RESULT_SHEET = "narrows"
#: The column of a forecast's median.
FORECAST = "RIB"

# Names that stand together only in a result, whatever other columns it has.
_TIMED = (
    {FORECAST, "cutoff"},
    {FORECAST, "baseline"},
    {FORECAST, "sample_id"},
    {FORECAST, "tail", "bits"},
)
_TIMELESS = (
    {"z1", "novelty"},
    {"rank", "neighbor_id", "distance"},
    {"start", "end", "worst", FORECAST},
    {"start", "end", "regime", "evidence"},
)
# Everyday names, which mark a result only if it has no other column but its id.
_BARE_FORECAST = {"ds", FORECAST}
_BARE_TIMELESS = (
    {"start", "end", "regime"},
    {"label", "confidence"},
    {"start", "end", "label", "confidence"},
)


def is_result(columns: Iterable[str]) -> bool:
    names = set(columns)
    return is_timeless_result(names) or is_forecast(names)


def is_timeless_result(columns: Iterable[str]) -> bool:
    """Whether these are the columns of places, neighbours, incidents, regimes or labels."""
    names = set(columns)
    is_marked = any(marks <= names for marks in _TIMELESS)
    return "unique_id" in names and (is_marked or names - {"unique_id"} in _BARE_TIMELESS)


def is_forecast(columns: Iterable[str]) -> bool:
    """Whether these are the columns of forecasts, with bounds, effects or the true values."""
    names = set(columns)
    has_bounds = FORECAST in names and any(name.startswith(f"{FORECAST}-") for name in names)
    is_marked = any(marks <= names for marks in _TIMED)
    return has_bounds or is_marked or names - {"unique_id"} == _BARE_FORECAST
