"""Light curves in FITS files and Astropy tables."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from narrows.errors import InputError
from narrows.io.cells import as_frame
from narrows.io.names import BRIGHTNESS, TIME, UNCERTAINTY, alike, matching, per_day
from narrows.io.options import MAX_BYTES, ReadOptions, check_size, listing

# The flags that lightkurve masks by default: pointing, safe modes, desaturation, lost data.
BAD_QUALITY = {"kepler": 1130799, "k2": 1130799, "tess": 17087}
# X-ray files flag with any value but 0, and say how much of each bin was exposed.
_ANY_FLAG = -1
_RATES = ("(net)?rate1?", "counts?")


def read_fits(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return the first table with a time column as columns of time and value, and its header."""
    try:
        from astropy.io import fits
    except ImportError:
        raise InputError("reading FITS needs Astropy, from the [astro] extra.") from None
    # Astropy warns of harmless slips in old headers; a file cut short fails when it is read.
    with warnings.catch_warnings(action="ignore"), fits.open(path, memmap=False) as file:
        tables = [hdu for hdu in file if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)]
        timed = [t for t in tables if options.time_col or matching(t.columns.names, *TIME)]
        # Evenly binned X-ray curves need no column of times.
        timed += [t for t in tables if "TIMEDEL" in t.header and matching(t.columns.names, *_RATES)]
        if not timed:
            raise InputError("it has no table with a TIME column, as a light curve does.")
        check_size(timed[0].size, MAX_BYTES, "bytes")
        header = dict(file[0].header) | dict(timed[0].header)
        try:
            columns = {c.name: _without_nulls(timed[0].data[c.name], c) for c in timed[0].columns}
        except (TypeError, ValueError):
            raise InputError("it is cut short. Fetch it again.") from None
        frame = flat_frame(_summed(columns, options))
    if not options.time_col and not matching(frame, *TIME):
        frame["TIME"] = np.arange(len(frame)) * _number(header, "TIMEDEL")
    return frame, header


def _without_nulls(values: NDArray, column: Any) -> NDArray:
    """Mask the integer that TNULL declares to be no value, as it is stored before scaling."""
    if not isinstance(column.null, int) or values.dtype.kind not in "iuf":
        return values
    return np.ma.masked_equal(values, column.null * (column.bscale or 1) + (column.bzero or 0))


def _summed(columns: dict[str, NDArray], options: ReadOptions) -> dict[str, NDArray]:
    """Add up columns with a vector in each row, such as a rate for each energy band."""

    def total(name: str, values: NDArray) -> NDArray:
        if values.ndim == 1 or values.dtype.kind not in "iuf":
            return values
        values = np.ma.filled(values.astype(float), np.nan).reshape(len(values), -1)
        if matching([name], UNCERTAINTY):
            return np.sqrt(np.sum(values**2, axis=1))
        return values.min(axis=1) if matching([name], "fracexp") else values.sum(axis=1)

    wanted = [*(options.target_col or ()), *matching(columns, *_RATES)]
    wanted += matching(columns, f"{UNCERTAINTY}|fracexp")
    return columns | {n: total(n, columns[n]) for n in columns if alike(n, wanted)}


def table_frame(table: Any) -> pd.DataFrame:
    """Return an Astropy table's columns without their units, and with its times in days."""
    from astropy.time import Time, TimeDelta

    def plain(column: Any) -> Any:
        if not isinstance(column, Time | TimeDelta):
            return column
        if isinstance(column, TimeDelta):
            return column.to_value("jd")
        in_days = column.format in ("jd", "mjd", "bkjd", "btjd")
        return column.value if in_days else column.mjd

    return flat_frame({name: plain(table[name]) for name in table.colnames})


def flat_frame(columns: Mapping[str, Any]) -> pd.DataFrame:
    """Return the one-dimensional columns in native byte order, with masked cells blank."""
    flat = {}
    for name, column in columns.items():
        values = np.asarray(getattr(column, "unmasked", column))
        if values.ndim == 1 and values.dtype.kind != "O":
            native = values.astype(
                str if values.dtype.kind == "S" else values.dtype.newbyteorder("=")
            )
            mask = np.broadcast_to(getattr(column, "mask", False), values.shape)
            flat[name] = pa.array(native, mask=np.array(mask))
    return as_frame(pa.table(flat))


def light_curve(
    frame: pd.DataFrame, header: Mapping[str, Any], options: ReadOptions
) -> tuple[pd.DataFrame, str, tuple[str, ...], dict[str, float]]:
    """Return a light curve with flagged values blank, and the names of its time and values.

    Also returns what the header says of the clock: its units "per_day", and the "mjd" of its zero.
    """
    times = options.time_col or matching(frame, "time", *TIME)
    values = options.target_col or matching(frame, "y", "flux", *BRIGHTNESS, *_RATES)
    if not times or not values:
        raise InputError(
            f"the columns {listing(list(frame), 20)} are not a light curve's. Name them with "
            "time_col= and target_col=. A list of X-ray events has to be binned first."
        )
    time, values = times[0], tuple(values if options.target_col else values[:1])
    mission = str(header.get("MISSION") or header.get("TELESCOP")).strip().lower()
    bad = pd.Series(False, frame.index)
    for name in matching(frame, "(sap)?quality"):
        bad |= frame[name].fillna(0).astype("int64") & BAD_QUALITY.get(mission, _ANY_FLAG) != 0
    for name in matching(frame, "fracexp"):
        bad |= ~(frame[name] > 0)
    frame = frame.assign(**{name: frame[name].astype(float).mask(bad) for name in values})
    clock = {}
    if frame[time].dtype.kind in "iuf":
        # TIMEUNIT is the unit of the header's times, and of the column unless that has its own.
        usual = per_day("s") if matching(values, *_RATES) and "TELESCOP" in header else None
        own = per_day(_unit_of(time, header))
        keywords = per_day(header.get("TIMEUNIT")) or own or usual
        if units := own or keywords:
            clock = {"per_day": units, "mjd": _number(header, "MJDREF")}
        if (zero := _number(header, "TIMEZERO")) or frame[time].dtype.kind == "f":
            scale = units / keywords if units and keywords else 1
            frame[time] = frame[time].astype(float) + zero * scale
    return frame[frame[time].notna()], time, values, clock


def _unit_of(column: str, header: Mapping[str, Any]) -> object:
    found = [key for key, name in header.items() if key.startswith("TTYPE") and name == column]
    return header.get(found[0].replace("TTYPE", "TUNIT")) if found else None


def _number(header: Mapping[str, Any], key: str) -> float:
    """A keyword's value, or 0. Where it is also split in a whole and a fraction, those hold."""
    parts = [header[name] for name in (f"{key[:7]}I", f"{key[:7]}F") if name in header]
    try:
        return sum(float(str(part).replace("D", "E")) for part in parts or [header.get(key) or 0])
    except ValueError:
        raise InputError(f"the header's {key} is not a number.") from None
