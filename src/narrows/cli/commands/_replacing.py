"""A new fit that is to be saved over a forecaster, as when a nightly job forgets --model."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import narrows
from narrows.data import InputError, Panel
from narrows.data.time import Clock, read_times

#: The word of --accept that lets a new fit replace any model.
LOSS = "loss"
_MOST_LOST = 0.5


def saved_history(path: Path | None) -> Panel | None:
    """That of the forecaster in a file, if it holds one."""
    if path is None or not path.is_file():
        return None
    try:
        return getattr(narrows.load(path), "history_", None)
    except InputError:
        return None


def ends_of_series(panel: Panel) -> pd.DataFrame:
    """The first and the last row of each series, as `refuse_loss` takes them."""
    series = np.tile(np.arange(len(panel)), 2)
    positions = np.append(np.zeros_like(panel.lengths), panel.lengths - 1)
    return pd.DataFrame({"unique_id": panel.ids[series], "ds": panel.stamps(series, positions)})


def refuse_loss(path: Path, saved: Panel, rows: pd.DataFrame) -> None:
    """Refuse `rows` whose series and times leave out most of the `saved` values."""
    rows = rows.dropna(subset="ds")
    times = pd.Series(_comparable(*read_times(rows["ds"])))
    own = times.groupby(rows["unique_id"].astype(str).to_numpy()).agg(["min", "max"])
    own = own.reindex(saved.ids.astype(str))
    if own["min"].isna().all():  # The series go by other names, such as that of another file.
        own = own.fillna({"min": times.min(), "max": times.max()})
    series, positions = (part[np.nan_to_num(saved.values[:, 0]) != 0] for part in saved.rows())
    stored = _comparable(saved.raw_times(series, positions), saved.timeline.clock)
    firsts, lasts = own.to_numpy()[series].T
    lost = np.count_nonzero(~((firsts <= stored) & (stored <= lasts)))
    if lost > _MOST_LOST * len(stored):
        raise InputError(
            f"{path} holds a forecaster, and a new fit on these rows would lose "
            f"{lost / len(stored):.0%} of its history. To add them to it, give --model {path} too. "
            f"To replace it, give --accept {LOSS}."
        ) from None


def _comparable(raw: NDArray, clock: Clock) -> NDArray[np.float64]:
    return raw.astype(np.float64) if clock.numeric else raw / clock.day
