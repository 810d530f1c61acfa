"""Incidents as a table, and the options that choose among them."""

import re
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from narrows.data import InputError, Panel
from narrows.forecasting.incidents._describing import Incident
from narrows.options import check, number, one_of

# These kinds have no direction, so every direction lists them.
_UNDIRECTED = ("stuck", "missing")
# Text such as "36h" or "2 days", which no date looks like.
_DURATION = re.compile(r"\d+(\.\d+)?\s*[a-zA-Z]+")
_SENSITIVITY = number(0.1, 10)


def check_options(sensitivity: Any, direction: Any) -> None:
    check("sensitivity", sensitivity, _SENSITIVITY)
    check("direction", direction, one_of("both", "up", "down"))


def first_time(panel: Panel, since: Any) -> Any:
    """`since` as a time like the panel's. A duration is counted back from the panel's last time."""
    if since is None:
        return None
    last = panel.stamps(np.arange(len(panel)), panel.lengths - 1).max()
    try:
        time = _dated(since, last) if panel.dated else _undated(since, last)
    except (ValueError, TypeError):
        time = None
    if time is None or pd.isna(time):
        duration = ", or a duration such as '36h'" if panel.dated else ""
        raise InputError(f"since must be a time such as {last}{duration}, not {since!r}.")
    return time


def _undated(since: Any, last: Any) -> Any:
    return pd.Timedelta(since) if isinstance(last, pd.Timedelta) else float(since)


def _dated(since: Any, last: pd.Timestamp) -> pd.Timestamp | None:
    if isinstance(since, str) and _DURATION.fullmatch(since):
        return last - pd.Timedelta(since.lower().replace("d", "D").replace("w", "W"))
    if hasattr(since, "total_seconds") or isinstance(since, np.timedelta64):
        return last - pd.Timedelta(since)
    if isinstance(since, Real):
        return None
    # Other spellings leave the order of day and month open.
    time = (
        pd.to_datetime(since, format="ISO8601") if isinstance(since, str) else pd.Timestamp(since)
    )
    if time.tz is None:
        return time.tz_localize(last.tz, ambiguous=True, nonexistent="shift_forward")
    return time if last.tz is not None else None


def incident_table(
    panel: Panel, incidents: Sequence[Incident], direction: str = "both", since: Any = None
) -> pd.DataFrame:
    """A row for each incident that goes in `direction` and ends from `since` on, worst first."""
    found = pd.DataFrame(incidents, columns=Incident._fields)
    series, starts, stops, worst = found[["series", "start", "stop", "worst"]].to_numpy(np.int64).T
    numbers = {"RIB": "expected", "RIB-lo-99": "low", "RIB-hi-99": "high"}
    numbers |= {"excess": "excess", "size": "size"}
    columns = {
        "start": panel.stamps(series, starts),
        "end": panel.stamps(series, stops - 1),
        "worst": panel.stamps(series, worst),
        panel.schema.targets[0]: panel.values[panel.offsets[series] + worst, 0],
        **{name: found[field].to_numpy(np.float64) for name, field in numbers.items()},
        "kind": found["kind"].astype("string"),
    }
    table = panel.table(series, columns)
    if direction != "both":
        rises = table["excess"] > 0
        table = table[(rises == (direction == "up")) | table["kind"].isin(_UNDIRECTED)]
    if since is not None:
        table = table[table["end"] >= since]
    return table.sort_values("size", ascending=False, kind="stable").reset_index(drop=True)
