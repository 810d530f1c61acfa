"""Codes such as -999, which instruments and climate records write for a missing value."""

import numpy as np
import pandas as pd

from narrows.errors import InputError

_NINES = [float("9" * count + tail) for count in range(2, 9) for tail in ("", ".9", ".99", ".999")]
_CODES = np.array(
    [
        *(-nines for nines in _NINES),
        *(nines for nines in _NINES if nines > 100),  # 99 and 99.99 are common prices and shares.
        *(-888, -7777, -8888),
        *(-32768, -32767, 32767, 65535),  # The limits of 16-bit integers.
        *(1e20, -1e30, 1e30, 9.96921e36),  # The fill values of climate models and netCDF.
        *(-3.4028235e38, 3.4028235e38),  # The limits of single precision.
    ]
)
_FILLS = np.append(_CODES, _CODES.astype(np.float32))
# Past this many values, only the two extremes are looked up among those codes.
_FULL_SEARCH = 2_000_000
# A series needs this many other values to show its range.
_FEWEST_OTHERS = 5
# With fewer, only codes from this one down are refused, and only if they are most of the series.
_SURE_CODE = -999
# Peaks are commoner than troughs. So a high code has to pass this many times the highest value,
_HIGHS = 2
# by this many times the range.
_RANGES = 3


def refuse_fill_values(long: pd.DataFrame, channel: str) -> None:
    """Refuse a code that lies far outside the rest of its series."""
    values = long[channel].to_numpy(float)
    if len(values) > _FULL_SEARCH:
        extremes = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
        if not np.isin(extremes, _FILLS).any():
            return
    coded = pd.Series(values).isin(_FILLS).to_numpy()
    if not coded.any():
        return
    series, _ = pd.factorize(long["unique_id"])
    others = pd.Series(values).mask(coded).groupby(series)
    # From here on, each array has an entry for each coded row.
    rows = np.flatnonzero(coded)
    owner = series[rows]
    code = values[rows]
    low = others.min().to_numpy()[owner]
    high = others.max().to_numpy()[owner]
    count = others.count().to_numpy()[owner]
    spread = high - low
    too_low = (code < low - spread) | ((code < 0) & (low >= 0))
    too_high = code > _HIGHS * high + _RANGES * spread
    mostly_sure_codes = (code <= _SURE_CODE) & (np.bincount(owner)[owner] > count)
    refused = np.where(count >= _FEWEST_OTHERS, too_low | too_high, mostly_sure_codes)
    if refused.any():
        at = refused.argmax()
        raise InputError(
            f"the value {code[at]:.8g} lies far outside the rest of series "
            f"{long['unique_id'].iloc[rows[at]]!r}, and is a common code for a missing value. "
            f"Give na_values={code[at]:.8g} if it is one, or na_values='' if it is data."
        )
