"""A quick first look for odd values, so that the network need judge only a few of them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from narrows.data import Panel
from narrows.forecasting._arrays import Floats
from narrows.forecasting.features import FeatureBuilder

# The latest steps that a value is regressed on, beside those a season or two before it.
_LAGS = 8
# A series with fewer values than this for each lag has every value judged.
_VALUES_PER_LAG = 10
# A value is odd if its error is this many times the mean one: of all, of its phase, or nearby.
_ODD = 2.3
# The steps that count as nearby.
_NEARBY = 49
# In those means, no error counts as more than this quantile of them.
_LARGEST_USUAL = 0.98


def odd_values(builder: FeatureBuilder, panel: Panel) -> NDArray[np.bool_]:
    """The rows that an autoregression of each series, less its effects, does not explain."""
    odd = np.ones(len(panel.values), bool)
    adjusted = builder.read(panel).adjusted_values()
    if adjusted is None:
        return odd
    around = [s + d for s in builder.seasons for d in (-1, 0, 1)]
    lags = np.setdiff1d([*range(1, _LAGS + 1), *around, 2 * builder.season], [0])
    for start, stop in zip(panel.offsets[:-1], panel.offsets[1:], strict=True):
        y = adjusted[start:stop]
        if np.count_nonzero(~np.isnan(y)) >= _VALUES_PER_LAG * len(lags):
            odd[start:stop] = _odd(y, lags[lags < len(y) // 3], builder.season)
    return odd


def _odd(y: Floats, lags: NDArray, season: int) -> NDArray[np.bool_]:
    seen = ~np.isnan(y)
    y = np.interp(np.arange(len(y)), np.flatnonzero(seen), y[seen] - y[seen].mean())
    y /= abs(y).max() or 1
    x = sliding_window_view(np.pad(y, (lags[-1], 0), "edge"), lags[-1] + 1)[:, lags[-1] - lags]
    errors = np.ones(len(y))
    # The second fit weighs large errors down, so that a fault does not blunt the first.
    for _ in range(2):
        weighted = x.T * (seen / np.maximum(errors, np.median(errors) + 1e-9))
        errors = abs(y - x @ np.linalg.lstsq(weighted @ x, weighted @ y, 1e-10)[0])
    usual = errors.clip(0, np.quantile(errors, _LARGEST_USUAL))
    phases = np.arange(len(y)) % season
    by_phase = np.bincount(phases, usual) / np.bincount(phases)
    least = np.minimum(by_phase[phases], uniform_filter1d(usual, _NEARBY)).clip(0, usual.mean())
    # After a blank there was nothing to regress on.
    return seen & ((errors > _ODD * least) | ~np.roll(seen, 1))
