"""Light curves in FITS files and Astropy tables."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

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
_RATES = ("(net)?rate1?", "countrate", "counts?")
_EXPOSURE = "fracexp|exposure"
_JD_OF_MJD_ZERO = 2_400_000.5
_MJD_ZERO = np.datetime64("1858-11-17")


def read_fits(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return the first table with a time column as columns of time and value, and its header."""
    try:
        from astropy.io import fits
    except ImportError:
        raise InputError("reading FITS needs Astropy, from the [astro] extra.") from None
    # Astropy warns of harmless slips in old headers; a file cut short fails when it is read.
    with warnings.catch_warnings(action="ignore"), fits.open(path, memmap=False) as file:
        tables = [hdu for hdu in file if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)]
        timed = [hdu for hdu in tables if options.time_col or matching(hdu.columns.names, *TIME)]
        # Evenly binned X-ray curves need no column of times.
        timed += [
            hdu
            for hdu in tables
            if "TIMEDEL" in hdu.header and matching(hdu.columns.names, *_RATES)
        ]
        if not timed:
            raise InputError("it has no table with a TIME column, as a light curve does.")
        table = timed[0]
        check_size(table.size, MAX_BYTES, "bytes")
        header = dict(file[0].header) | dict(table.header)
        try:
            columns = {one.name: _without_nulls(table.data[one.name], one) for one in table.columns}
        except (TypeError, ValueError):
            raise InputError("it is cut short. Fetch it again.") from None
        frame = flat_frame(_summed(columns, options))
    if not options.time_col and not matching(frame, *TIME):
        if "TIMEDEL" not in header:
            raise InputError("its column of times has several numbers a row, and not one time.")
        frame["TIME"] = np.arange(len(frame)) * _number(header, "TIMEDEL")
    return frame, header


def _without_nulls(values: NDArray, column: Any) -> NDArray:
    """Mask the integer that TNULL declares to be no value, as it is stored before scaling."""
    if not isinstance(column.null, int) or values.dtype.kind not in "iuf":
        return values
    return np.ma.masked_equal(values, column.null * (column.bscale or 1) + (column.bzero or 0))


def _summed(columns: dict[str, NDArray], options: ReadOptions) -> dict[str, NDArray]:
    """Add up columns with a vector in each row, such as a rate for each energy band.

    A time may be stored as two doubles for precision, as Astropy does, and is then their sum.
    """

    def total(name: str, values: NDArray) -> NDArray:
        if values.ndim == 1 or values.dtype.kind not in "iuf":
            return values
        values = np.ma.filled(values.astype(float), np.nan).reshape(len(values), -1)
        if matching([name], UNCERTAINTY):
            return np.sqrt(np.sum(values**2, axis=1))
        return values.min(axis=1) if matching([name], _EXPOSURE) else values.sum(axis=1)

    wanted = [*(options.target_col or ()), *matching(columns, *_RATES)]
    wanted += matching(columns, f"{UNCERTAINTY}|{_EXPOSURE}")
    times = options.time_col or matching(columns, *TIME)
    wanted += [name for name in columns if alike(name, times) and columns[name].shape[1:] == (2,)]
    return columns | {name: total(name, columns[name]) for name in columns if alike(name, wanted)}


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


class LightCurve(NamedTuple):
    """A table with its flagged values blank, and the names of its time and its values.

    `per_day` units of its time make a day, and `mjd` is the date of its zero, if the header says.
    """

    frame: pd.DataFrame
    time: str
    values: tuple[str, ...]
    per_day: float | None
    mjd: float | None


def light_curve(frame: pd.DataFrame, header: Mapping[str, Any], options: ReadOptions) -> LightCurve:
    times = options.time_col or matching(frame, "time", *TIME)
    values = options.target_col or tuple(matching(frame, "y", "flux", *BRIGHTNESS, *_RATES)[:1])
    if not times or not values:
        raise InputError(
            f"the columns {listing(list(frame), 20)} are not a light curve's. Name them with "
            "time_col= and target_col=. A list of X-ray events has to be binned first."
        )
    time = times[0]
    bad = _flagged(frame, header)
    frame = frame.assign(**{name: frame[name].astype(float).mask(bad) for name in values})
    units = None
    if frame[time].dtype.kind in "iuf":
        # TIMEUNIT is the unit of the header's times, and of the column unless that has its own.
        # X-ray missions count seconds where neither says.
        usual = per_day("s") if matching(values, *_RATES) and "TELESCOP" in header else None
        own = per_day(_unit_of(time, header))
        header_units = per_day(header.get("TIMEUNIT")) or own or usual
        units = own or header_units
        zero = _number(header, "TIMEOFFS") or _number(header, "TIMEZERO")
        if zero or frame[time].dtype.kind == "f":
            scale = units / header_units if units and header_units else 1
            frame[time] = frame[time].astype(float) + zero * scale
    mjd = _origin(header) if units else None
    return LightCurve(frame[frame[time].notna()], time, values, units, mjd)


def _origin(header: Mapping[str, Any]) -> float | None:
    """The modified Julian date of time 0, from the keywords in the standard's order of precedence.

    Kepler and TESS have a keyword of their own.
    """
    for key, mjd_zero in (("MJDREF", 0), ("JDREF", _JD_OF_MJD_ZERO), ("BJDREF", _JD_OF_MJD_ZERO)):
        if key in header or f"{key}I" in header:
            return _number(header, key) - mjd_zero
    if date := header.get("DATEREF"):
        return float((np.datetime64(date, "us") - _MJD_ZERO) / np.timedelta64(1, "D"))
    return None


def _flagged(frame: pd.DataFrame, header: Mapping[str, Any]) -> pd.Series:
    mission = str(header.get("MISSION") or header.get("TELESCOP")).strip().lower()
    bad_flags = BAD_QUALITY.get(mission, _ANY_FLAG)
    bad = pd.Series(False, frame.index)
    for name in matching(frame, "(sap)?quality"):
        bad |= (frame[name].fillna(0).astype("int64") & bad_flags) != 0
    for name in matching(frame, "fracexp"):
        bad |= ~(frame[name] > 0)
    for name in matching(frame, "exposure"):
        bad |= frame[name] == 0
    return bad


def _unit_of(column: str, header: Mapping[str, Any]) -> object:
    found = [key for key, name in header.items() if key.startswith("TTYPE") and name == column]
    return header.get(found[0].replace("TTYPE", "TUNIT")) if found else None


def _number(header: Mapping[str, Any], key: str) -> float:
    """A keyword's value, or 0. Where it is also split in a whole and a fraction, those hold."""
    stem = key[:7]  # A keyword has at most eight letters.
    parts = [header[name] for name in (f"{stem}I", f"{stem}F") if name in header]
    try:
        return sum(float(str(part).replace("D", "E")) for part in parts or [header.get(key) or 0])
    except ValueError:
        raise InputError(f"the header's {key} is not a number.") from None
