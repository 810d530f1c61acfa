"""Light curves in FITS files and Astropy tables."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from narrows.errors import InputError
from narrows.io.cells import as_frame
from narrows.io.names import BRIGHTNESS, TIME, matching
from narrows.io.options import MAX_BYTES, ReadOptions, check_size, listing

# The flags that lightkurve masks by default: pointing, safe modes, desaturation, lost data.
BAD_QUALITY = {"kepler": 1130799, "k2": 1130799, "tess": 17087}
# X-ray files flag with any value but 0, and say how much of each bin was exposed.
_ANY_FLAG = -1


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
        if not timed:
            raise InputError("it has no table with a TIME column, as a light curve does.")
        check_size(timed[0].size, MAX_BYTES, "bytes")
        header = dict(file[0].header) | dict(timed[0].header)
        try:
            columns = {name: timed[0].data[name] for name in timed[0].columns.names}
        except (TypeError, ValueError):
            raise InputError("it is cut short. Fetch it again.") from None
        frame = flat_frame(columns)
    return frame, header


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
) -> tuple[pd.DataFrame, str, tuple[str, ...]]:
    """Return a light curve with flagged values blank, and the names of its time and values."""
    times = options.time_col or matching(frame, "time", *TIME)
    values = options.target_col or matching(
        frame, "y", "flux", *BRIGHTNESS, "(net)?rate1?", "counts?"
    )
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
    if frame[time].dtype.kind == "f":
        # In X-ray files times may count from the start of each observation.
        zero = header.get("TIMEZERO", header.get("TIMEZERI", 0) + header.get("TIMEZERF", 0))
        frame[time] = frame[time].astype(float) + zero
    return frame[frame[time].notna()], time, values
